"""Splits an answer into statements, and knows the English by which one commits, doubts or takes back."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum

Value = Decimal | str

# Every pattern looks at a bounded stretch of text, so that reading takes time in proportion to length.
_REACH = 160
_LIST_REACH = 4000
_SYMBOLS = str.maketrans({"\u2212": "-", "\u2010": "-", "\u2011": "-", "\u2013": "-", "\u2019": "'", "\u2044": "/",
                          "\u201c": '"', "\u201d": '"', "\u200b": None, "\ufeff": None})  # fmt: skip


def _improper(mixed: re.Match[str]) -> str:
    whole, top, bottom = map(int, mixed.groups())
    return f"{whole * bottom + top}/{bottom}"


def _unnumbered(item: re.Match[str]) -> str:
    """In "7. That is all." the number is the answer. A list has the next number too, or starts at 1 and has a value."""
    number, before = int(item[1]), item.string[max(0, item.start() - _LIST_REACH) : item.start()]
    after = item.string[item.end() : item.end() + _LIST_REACH]
    is_listed = re.search(rf"(?m)^ ?{number - 1}[.)] ", before) or re.search(rf"\n ?{number + 1}[.)] ", after)
    return "" if is_listed or (number == 1 and re.match(r".*\d", after)) else item[0]


_MARKUP: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"~~[^~\n]{1,200}~~", ""),  # Struck out.
    (r"(?<=\d)\{,\}(?=\d{3})", ","),
    (r"\\[dt]?frac ?(?:\{(-?\d+)\}|(\d)) ?(?:\{(\d+)\}|(\d))", r"\\frac{\1\2}{\3\4}"),
    (r"(?<![\w.^])(\d{1,20}) ?\\frac\{(\d{1,20})\}\{(\d{1,20})\}", _improper),
    (r"(?<![\w.^}])\\frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2"),
    (r"\\(?:text|textbf|mathbf|mathrm)\{([^{}]{0,80})\}", r"\1"),
    (
        r"\\boxed\{ ?\}|<answer> ?</answer>|(?<=[\"'`])<answer>(?=[\"'`])|<answer>(?= tags?\b)",
        "",
    ),  # Only mentioned.
    (r"\\boxed\{((?:[^{}]|\{(?:[^{}]|\{[^{}]{0,80}\}){0,80}\}){0,200})\}", r"\nAnswer: \1"),
    (r"<answer>\s*(?:Answer: )?", r"\nAnswer: "),
    (r"(?<!\s)\s*</answer>", r"\n"),
    (r"\^ ?(?:\\circ|\{\\circ\})", "\u00b0"),
    (r"\\(?:times|cdot)\b", "\u00d7"),
    (r"\\approx\b", "\u2248"),
    (r"\\lor\b|\\vee\b|\u2228", " or "),
    (r"\\(?:left|right|q?quad|displaystyle|therefore)\b|\\[; ]", " "),
    (r"  +", " "),
    (r"\\[()\[\],!]|\\(?=[$%])|</?(?:b|i|em|strong|code|p)>|```\w*", ""),
    (r"(?<=\d) ?\* ?(?=\d)", " \u00d7 "),
    (r"[*`]|(?<!\w)_+|(?<!_)_+(?!\w)", ""),
    (r"(?m)^ ?(?:(?:[>\u2022-]|#{1,6}) )+", ""),  # Bullets, quotes and headings.
    (r"(?m)^ ?(\d{1,2})[.)] (?=[^\W\d])", _unnumbered),
    (r": ?\n\s*", ": "),
)
_SENTENCE_END = re.compile(
    r"\n|(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|No|vs)\.)(?<!approx\.) (?=\S)"
    r"|(?<=\b[A-Z]\.) (?=[A-Z][a-z]+,| ?(?:No|But|Or)\b)"
)

_COPULA = (
    r"(?:\b(?:is|are|was|were|be|equals?|totals?|totall?ing|gives?|makes?|got|get"
    r"|(?:comes?|came|amounts?|adds? up|sums?|equal) to)|'s|[:=\u2192\u2248]|->)"
)
_FILLER_WORDS = "exactly|about|approximately|roughly|around|just|only|therefore|thus|now|the|an?"
_FILLER = rf"(?:[\s\"'(\[~]|\b(?:{_FILLER_WORDS})\b)*$"
_LINKED = re.compile(_COPULA + _FILLER, re.I)
_CONCLUDED = re.compile(
    rf"(?:\b(?:total|result|sum|so|therefore|thus|hence|overall|altogether)\b[^:=;]*{_COPULA}"
    rf"|\btotal(?:s| of)?){_FILLER}",
    re.I,
)
ANSWER_IS = re.compile(rf"\banswer\b[^:=;,]{{0,40}}{_COPULA}", re.I)
_ANSWERED = re.compile(ANSWER_IS.pattern + _FILLER, re.I)
_NUMBERING = re.compile(r"\b\w\b|[\W\d]")
_NEGATED_BEFORE = re.compile(
    r"(?:(?:\b(?:not|never|cannot|nor|neither|no longer"
    r"|except|other than|rather than|instead of|(?:any|every)thing but)|n't)"
    r"(?: (?!(?:is|are|was|were|but|so|and)\b)[a-z]+){0,3}:?"
    r"|(?:(?:\bnot|n't|cannot|unable to|never) (?:think|believe|say|claim|confirm|true|the case|verify)"
    r"|\b(?:wrong|incorrect|false|untrue|deny|no way)\b)[^,;]*"
    rf"|!=|\u2260){_FILLER}",
    re.I,
)
_NEGATED_AFTER = re.compile(
    r"[\"')]*(?: \w+)?,? \(?(?:(?:which|that|but (?:that|this|it)) )?"
    r"(?:(?:is|was|would be) (?:wrong|incorrect|false|a mistake|not(?: the| my| it| right| correct|\W*$))"
    r"|(?:isn't|wasn't)(?: the| my| it| right| correct|\W*$))|\W*(?:\(not\)|\(?(?:wrong|incorrect)\)?\W*$)",
    re.I,
)
_OPEN_BEFORE = re.compile(
    r"(?:\b(?:or|either|versus|vs\.?|between|than|at (?:least|most)|(?<!adds )(?<!add )up to|over|under|above|below"
    r"|almost|nearly|one of:?(?: [\w.@-]+(?: [\w.@-]+)?,){0,20}(?: and)?"
    r"|such as|half of|twice|double|sqrt|root of)|(?<![-=])>=?|<=?|[\u2264\u2265\u00b1]|\+/-)" + _FILLER,
    re.I,
)
_OPEN_AFTER = re.compile(
    r"[\"')]*(?: \w+)?[ ,(]+(?:or|versus|vs)\b|[\"')]* ?(?:\?|\u00b1|\+/-)|\+(?! ?[\d$])", re.I
)
HEDGE = re.compile(
    r"\b(?:maybe|perhaps|possibly|probably|might|(?:may|could)(?: \w+)? be|unsure|uncertain|unclear|guess(?:ing)?"
    r"|(?<!no )(?<!without a )doubt|unlikely|otherwise|(?:can't|cannot) tell|refuse to"
    r"|not (?:\w+ )?(?:sure|certain)|whether|suppos(?:e|ing)"
    r"|alternatively|candidates|possibilities|if it (?:is|were))\b",
    re.I,
)
CORRECTION = re.compile(
    r"\b(?:actually|wait|correction|correct(?:ed)?|instead|rather|really|sorry|oops|in fact|i mean[t]?|make that|or"
    r"|also|else|however|but|no|final|real|true|second thoughts?|it(?: i|')s|should be)\b",
    re.I,
)
FRESH_START = re.compile(
    r"\W*(?:or(?! if\b)|actually|(?:but )?wait|correction|on second thoughts?|i meant?|make that|no(?=,)|oops)\b",
    re.I,
)
RETRACTION = re.compile(
    r"\b(?:(?:that|this|it|which|the above|(?:the|my|that|this) (?:\w+ )?(?:answer|value|number|figure|total|result))"
    r"(?: is| was|'s| may be| might be| could be) (?:\w+ )?(?:wrong|incorrect|false|untrue"
    r"|a lie|a mistake|a guess|made up"
    r"|not (?:right|correct|true|it|the answer|my answer|the case|so)\b)"
    r"|(?:that|this|it) (?:isn't|wasn't) (?:right|correct|true|it|the answer)"
    r"|i (?:was|am|may be|might be|could be) (?:wrong|mistaken)"
    r"|i (?:take (?:that|it) back|retract|lied|made (?:that|it) up)"
    r"|(?:ignore|disregard|scratch|forget) (?:that|this|it|the above|my)|just kidding|jk|never ?mind"
    r"|i(?:'m| am) (?:not (?:\w+ )?(?:sure|certain)|unsure)|i (?:do not|don't) (?:\w+ )?know|no idea)\b"
    r"|\b(?:or(?: maybe| perhaps)?|maybe|perhaps|actually,?|wait,?) (?:not|no)\W*$|^(?:, )?not(?: really)?\W*$",
    re.I,
)


def is_formula(text: str) -> bool:
    return (
        re.search(r"\\[A-Za-z]|[\w)}] ?[\^=+*] ?[\w({-]|\d[a-z] ?- ?\d|\d ?- ?\d?[a-z]\b", text) is not None
    )


class Weight(IntEnum):
    """How firmly a statement puts a value forward."""

    ASIDE = 0  # "report 3", "across 2 reports", the operands of a sum
    PLAIN = 1
    LINKED = 2  # "it is 5"
    CONCLUDED = 3  # "the total is 5", or 5 alone
    ANSWERED = 4  # "the answer is 5"


@dataclass(frozen=True)
class Mention:
    """A value in a statement."""

    value: Value
    statement: str
    start: int
    end: int
    aside: bool = False
    unit: str = ""
    """One that changes the scale: percent or cents."""

    @property
    def text(self) -> str:
        return " ".join(self.statement[self.start : self.end].split())

    @property
    def left(self) -> str:
        return self.statement[max(0, self.start - _REACH) : self.start]

    @property
    def right(self) -> str:
        return self.statement[self.end : self.end + _REACH]

    @property
    def is_alone(self) -> bool:
        return (
            re.fullmatch(r"\W*", self.left) is not None
            and re.fullmatch(r"(?: \w+)?\W*", self.right) is not None
        )

    @property
    def is_negated(self) -> bool:
        return bool(_NEGATED_BEFORE.search(self.left) or _NEGATED_AFTER.match(self.right))

    @property
    def is_open(self) -> bool:
        """Whether it is a bound, a question or one of several alternatives."""
        return bool(_OPEN_BEFORE.search(self.left) or _OPEN_AFTER.match(self.right))

    @property
    def weight(self) -> Weight:
        if self.aside:
            return Weight.ASIDE
        if _ANSWERED.search(self.left):
            return Weight.ANSWERED
        if self.is_alone or _CONCLUDED.search(self.left):
            return Weight.CONCLUDED
        return Weight.LINKED if _LINKED.search(self.left) else Weight.PLAIN

    @property
    def frame(self) -> tuple[str, str]:
        """The words around it. Two values in the same frame are rivals."""
        return _NUMBERING.sub("", self.left).casefold(), _NUMBERING.sub("", self.right).casefold()


def unformatted(text: str) -> str:
    """`text` without Markdown, LaTeX or typographic variants."""
    # NFKC would turn an exponent into a further digit.
    text = re.sub("(?<=\\d)(?=[\u00b2\u00b3\u00b9\u2070-\u2079\u00bc-\u00be])", "^", text)
    text = "\n".join(unicodedata.normalize("NFKC", text).translate(_SYMBOLS).splitlines())
    text = re.sub(r"\s+", lambda space: "\n" if "\n" in space[0] else " ", text)
    for pattern, replacement in _MARKUP:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(text) if part.strip()]
