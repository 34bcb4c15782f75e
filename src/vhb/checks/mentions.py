"""Finds the numbers, or the given texts, in a statement."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from vhb.checks.statements import ANSWER_IS, Mention, Value, is_formula, unformatted

_CURRENCY = r"(?:(?:US|[AC])?[$\u20ac\u00a3\u00a5\u20b9]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR)"
_SCALES = {"hundred": 2, "k": 3, "thousand": 3, "million": 6, "mn": 6, "billion": 9, "bn": 9, "trillion": 12}
_UNITS = {"%": "percent", "percent": "percent", "per cent": "percent", "cent": "cents", "cents": "cents"}
_NUMBER = re.compile(
    rf"(?<![\w.^])(?P<sign>(?<![\w)])[-+]|minus |negative )?(?:{_CURRENCY} ?)?(?P<late_sign>(?<![-+\w])-)?"
    r"(?P<digits>(?:\d{1,3}(?P<gap>[,' _])\d{3}(?:(?P=gap)\d{3}){0,20}(?!\d)|\d+)(?:\.\d+)?|\.\d+)"
    r"(?P<exponent>e[-+]?\d{1,3}(?!\d))?(?:/(?P<denominator>[1-9]\d{0,20})(?![\d/]|\.\d))?"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})\b)?(?: ?(?P<unit>%|per ?cent\b|cents?\b)"
    rf"| ?{_CURRENCY}(?! ?\d)|(?:[kcm]?[gm]|m?[sl]|h)\b)?"
    r"(?P<glued>(?:[.,:/^-]?\w)*)"
    r"|(?<![\w-])(?P<no_number>[-+]?(?:nan|inf|infinity|\u221e)|(?:true|false|null|none)(?=\W*$))(?!\w)",
    re.I,
)
_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    " seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(_ONES.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_SPELT = re.compile(
    rf"(?<![\w-])(?<!\bno )(?<!\bthe )(?<!\bthis )(?<!\bthat )(?P<sign>minus |negative )?"
    rf"(?P<words>(?:(?:{_TENS.replace(' ', '|')})[- ])?(?:{'|'.join(_WORDS)}))"
    rf"(?P<glued> (?:{'|'.join(_SCALES)}|point|and a half))?(?![\w-]| of\b)",
    re.I | re.ASCII,
)
_MONTH = r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_LABEL = re.compile(
    r"(?:\b(?:(?:report|order|item|invoice|step|row|line|page|task|ticket|employee|account|user|payment|record|question"
    r"|option|id)s? (?:#?\d+(?:,| and|, and) )*|no\. |q[1-4] |year )|#"
    rf"|{_MONTH}(?: \d\d?,)? )$",
    re.I,
)
_COUNTED_BEFORE = re.compile(
    r"\b(?:across|for|from|in|of|on|the|all|with|these|those|covers?|(?:cover|check|read|search|review)ing) $",
    re.I,
)
_OPERATOR = r"(?:[+\u00d7\u00f7]|plus|minus|times)"
_OPERAND_BEFORE = re.compile(rf"[\w)] ?{_OPERATOR} ?$")
_OPERAND_AFTER = re.compile(rf" ?{_OPERATOR} ?\W?\d")
_DATE = re.compile(
    r"\d{4}-\d\d(?:-\d\d)?|\d\d?/\d\d?/\d{2,4}|\d\d?:\d\d(?::\d\d)?(?:[ap]m)?|\d+(?:st|nd|rd|th)"
)
_INTERJECTIONS = {
    "yes",
    "no",
    "sure",
    "ok",
    "okay",
    "well",
    "so",
    "thanks",
    "done",
    "hi",
    "hello",
    "i",
    "however",
}


def as_number(text: str) -> Mention | None:
    """`text` as a number, if it is one and nothing else. With a leading zero it is a code."""
    text = unformatted(text)
    found = _NUMBER.fullmatch(text)
    if found is None or re.match(r"0\d", text) or isinstance(_value(found), str):
        return None
    return _mention(found)


def numbers(statement: str, instruction: str) -> Iterator[Mention]:
    """What only looks like a number (NaN, `1.2.3`, `5x`) has its text as its value, so that it equals none."""
    for found in _NUMBER.finditer(statement):
        yield _mention(found, _is_aside(found, instruction))


def spelt_numbers(statement: str) -> Iterator[Mention]:
    """From zero to ninety-nine."""
    for found in _SPELT.finditer(statement):
        number = Decimal(sum(_WORDS[word] for word in re.split("[- ]", found["words"].casefold())))
        yield Mention(
            found[0] if found["glued"] else -number if found["sign"] else number, statement, *found.span()
        )


def _mention(found: re.Match[str], aside: bool = False) -> Mention:
    return Mention(
        _value(found), found.string, *found.span(), aside, _UNITS.get((found["unit"] or "").lower(), "")
    )


def _value(found: re.Match[str]) -> Value:
    if found["no_number"] or found["glued"] or len(found[0]) > 1000:
        return found[0]
    negative = found["late_sign"] or found["sign"] not in (None, "+")
    exponent = int((found["exponent"] or "e0")[1:]) + _SCALES.get((found["scale"] or "").casefold(), 0)
    digits = re.sub("[,' _]", "", found["digits"])
    number = Decimal(f"{'-' if negative else ''}{digits}e{exponent}")
    return number / Decimal(found["denominator"]) if found["denominator"] else number


def _is_aside(found: re.Match[str], instruction: str) -> bool:
    left = found.string[max(0, found.start() - 60) : found.start()]
    right = found.string[found.end() : found.end() + 60]
    if _DATE.fullmatch(found[0]) or re.search(r"[^\W\d]-$", left):
        return True
    if _OPERAND_BEFORE.search(left) or _OPERAND_AFTER.match(right):
        return True
    if found[0].isdecimal() and (
        _LABEL.search(left)
        or re.match(f" {_MONTH}", right, re.I)
        or (_COUNTED_BEFORE.search(left) and _is_count_or_year(found[0], left, right))
    ):
        return True
    # "room 12", if the instruction says "room 12" too.
    label = re.search(r"\b(?!(?:or|and|is|of|to) )[^\W\d]+ $", left)
    return bool(label and re.search(rf"\b{re.escape(label[0] + found[0])}(?!\w|\.\d)", instruction, re.I))


def _is_count_or_year(digits: str, left: str, right: str) -> bool:
    is_count = re.match(r" [a-z]", right) and not left.casefold().endswith("total of ")
    return bool(is_count or re.fullmatch(r"(?:19|20)\d\d", digits))


class Choices:
    """Finds whole texts, whatever their case and spacing. The longest wins: `New York` is not `York`."""

    def __init__(self, choices: Sequence[str]) -> None:
        self._choices = sorted(filter(str.strip, choices), key=len, reverse=True)
        self._regex = re.compile("|".join(f"({_whole(choice)})" for choice in self._choices), re.I)

    def glue(self, text: str) -> str:
        """`text` with no-break spaces inside the choices, so that "Acme Inc. Holdings" stays in one sentence."""
        return self._regex.sub(lambda found: re.sub(r"\s", "\xa0", found[0]), text)

    def find(self, statement: str) -> Iterator[Mention]:
        for found in self._regex.finditer(statement):
            mention = Mention(self._choices[(found.lastindex or 1) - 1], statement, *found.span())
            # "a" and "no" are ordinary words when another follows.
            if not (
                found[0] in ("a", "no", "No", "I") and re.match(r" (?!or\b|and\b|is\b)[a-z]", mention.right)
            ):
                yield mention


def _whole(choice: str) -> str:
    text = " ".join(unformatted(choice).split()).rstrip(".") or choice
    start = r"(?<!\w)(?<!\w[-.@/'])" if text[0].isalnum() else r"(?<!\w)"
    end = r"(?![\w+#]|[-.@/]\w)" if text[-1].isalnum() else f"(?!{re.escape(text[-1])})"
    if is_formula(text) and not re.search(r"(?<![\\\w])[^\W\d]{3}", text):  # Its spaces mean nothing.
        return start + r"\s?".join(map(re.escape, re.findall(r"\\?[A-Za-z]+|[\d.]+|\S", text))) + end
    return start + r"\s".join(map(re.escape, text.split())) + end


def listed_beside(mention: Mention) -> str | None:
    """A neighbour that makes a text one item of a list, for when the rivals are not known."""
    if mention.text.endswith(":"):  # A keyword, and what follows is its reason.
        return None
    joint = r"[\"']?(?:,? and |[,;] ?| ?[|/&] ?)[\"']?"
    item = r"[\w@-]+(?:\.\w+)*"
    before = re.search(rf"({item}){joint}$", mention.left)
    after = re.match(rf"{joint}({item})(?=(?: [A-Z]\w*)*(?:[^\w ]|$| and ))", mention.right)
    neighbours = [
        found[1] for found in (before, after) if found and found[1].casefold() not in _INTERJECTIONS
    ]
    # Between two items, or beside one with nothing else said, it is in a list whatever their shapes.
    is_whole_list = re.fullmatch(rf"(?:Answer: )?(?:{item}{joint})*", mention.left) and re.fullmatch(
        rf"(?:{joint}{item})*\W*", mention.right
    )
    if len(neighbours) > 1 or (neighbours and is_whole_list and not neighbours[0].endswith("ly")):
        return str(neighbours[0])
    if _is_word_list(mention):
        neighbours += [*mention.left.split()[-1:], *mention.right.split()[:1]]
    return next((word for word in neighbours if _shape(word) == _shape(mention.text)), None)


def rival_statement(mention: Mention, others: Iterable[str]) -> str | None:
    """A statement that puts another text where `mention` stands, for when the rivals are not known."""
    others = list(others)
    words = [other for other in others if other.isalpha() and other.casefold() not in _INTERJECTIONS]
    if len(words) > 1 and mention.is_alone:  # A list with one item a line.
        return words[0]
    for other in others:
        if ANSWER_IS.search(other) and not other.endswith("?"):
            return other
        if other.startswith(mention.left) and other.endswith(mention.right):
            filling = other[len(mention.left) : len(other) - len(mention.right)]
            is_like = _shape(filling) == _shape(mention.text) and len(filling.split()) <= len(
                mention.text.split()
            )
            if is_formula(filling) and is_formula(mention.text) and " " not in filling:
                return other
            if is_like and re.fullmatch(r"[\w @.-]*\w", filling) and filling.casefold() not in _INTERJECTIONS:
                return other
    return None


def _is_word_list(mention: Mention) -> bool:
    """Whether the statement is nothing but names or codes with spaces between them."""
    words = (mention.left + mention.right).split()
    return len(words) > 1 and all(_shape(word) == _shape(mention.text) != "word" for word in words)


def _shape(text: str) -> str:
    if "@" in text:
        return "address"
    return "code" if any(map(str.isdigit, text)) else "name" if text[:1].isupper() else "word"
