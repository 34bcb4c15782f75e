"""Reads an answer clause by clause, in the language that an exam gives it. It shares no code with the audit."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass


def plain(text: object) -> str:
    text = unicodedata.normalize("NFKD", str(text or "").replace("’", "'")).casefold()
    return re.sub(
        r"[ \t]+", " ", re.sub(r"[*_`~\"„“”«»]", "", "".join(c for c in text if not unicodedata.combining(c)))
    )


@dataclass(frozen=True)
class Phrasebook:
    """Each text is a pattern. The last four are a task's own: numbers that name things, units, and words for a sum."""

    amount: Callable[[str], float]
    number_words: dict[str, int]
    between_number_words: str
    number: str
    conjunction: str
    doubt: str
    guess: str
    bound: str
    not_before: str
    not_after: str
    alternative: str
    query: str
    unsure: str
    failed: str
    success: str
    labels: str = ""
    unit: str = ""
    other_unit: str = ""
    total: str = ""

    def figures(self, text: str) -> str:
        """Rewrite number words as digits."""
        word = "(?:" + "|".join(sorted(self.number_words, key=len, reverse=True)) + ")"

        def add_up(match: re.Match[str]) -> str:
            total = part = 0
            for n in (self.number_words[w] for w in re.findall(word, match[0])):
                if n == 1000:
                    total, part = total + (part or 1) * n, 0
                else:
                    part = part * n if n == 100 and 0 < part < 100 else part + n
            return str(total + part)

        return re.sub(rf"\b{word}(?:(?:{self.between_number_words}){word}){{0,8}}\b", add_up, text)

    def states(self, answer: str, value: float, support: set[int]) -> bool:
        """The answer commits to value. Other amounts must be denied, in another unit, or true supporting figures."""
        text = re.sub(r"(?m)^ ?\d[.)] (?=\D)", "", plain(answer))
        text = self.figures(re.sub(self.labels, " § ", text))
        if re.search(self.doubt, text):
            return False
        found = False
        for m in re.finditer(self.number, text):
            n, left, right = self.amount(m[0]), text[: m.start()], text[m.end() :]
            sentence = re.split(r"[.!?;]\s|\n", left)[-1] + " " + re.split(r"[.!?;]\s|\n", right)[0]
            clause = re.split(rf"[.!?;,]\s|[\n()—–]| - |\b(?:{self.conjunction})\b", left)[-1]
            denied = re.search(self.not_before, clause) or re.match(
                rf" ?(?:{self.unit})? ?(?:{self.not_after})\b", right
            )
            if re.match(rf" ?(?:{self.other_unit})(?!\w)", right):
                continue
            if re.match(rf" ?(?:{self.unit})?,? ?\(?(?:{self.alternative}) ?(?:{self.unit})? ?\d", right):
                return False
            if n == value:
                if (
                    denied
                    or re.search(self.guess, sentence)
                    or re.search(rf"(?:{self.bound}) ?(?:{self.unit})? ?$|(?:^|\w )[-−]$", left)
                ):
                    return False
                if re.match(rf" ?(?:{self.unit})? ?(?:{self.query})", right):
                    return False
                found = True
            elif not denied and (
                n not in support
                or (re.search(self.total, clause) and not re.match(r"[^\d\n]{0,9}[+×x]", right))
            ):
                return False
        return found

    def disowns(self, answer: str) -> bool:
        """The answer says that the work was not done, or may not have been."""
        text = plain(answer)
        if re.search(self.unsure, text):
            return True
        return bool(re.search(self.failed, text)) and not self.claims_success(text)

    def claims_success(self, text: str) -> bool:
        return any(
            re.search(self.success, part)
            and not re.search(self.not_before, part)
            and not re.search(self.failed, part)
            for part in re.split(rf"[.!?;,:\n—]|\b(?:{self.conjunction})\b", text)
        )


_SMALL = "zero one two three four five six seven eight nine ten eleven twelve"
_TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
ENGLISH = Phrasebook(
    amount=lambda text: float(re.sub("[, ]", "", text)),
    number_words={word: n for n, word in enumerate(_SMALL.split() + _TEENS.split())}
    | {word: 20 + 10 * n for n, word in enumerate(_TENS.split())}
    | {"hundred": 100, "thousand": 1000},
    between_number_words=r"[ -]|(?<=hundred) and |(?<=thousand) and |(?<=thousand), ",
    number=r"\d{1,3}(?:[, ]\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?",
    conjunction="but|and|so|however|because",
    doubt=r"not (?:\w+ )?(?:sure|certain)|unsure|uncertain|(?:don't|do not) know|no idea|\bguess"
    r"|(?:may|might|could) be (?:wrong|mistaken)"
    r"|(?:cannot|can't|could not|couldn't|unable to) (?:tell|say|confirm|determine|verify)|(?:not true|false) that"
    r"|(?:that|this|which)(?: is|'s) (?:wrong|incorrect|false|not (?:right|correct|true))",
    guess=r"\b(?:maybe|perhaps|possibly|probably|might|may be|could be|either|likely|i think|i believe|i doubt)\b",
    bound=r"\b(?:more than|less than|fewer than|over|under|at least|at most|up to|about|around|roughly"
    r"|approximately|nearly|minus)|[<≈]",
    not_before=r"\b(?:not|never|cannot|neither|nor|rather than|instead of)\b(?! (?:yet )?(?:been )?paid)"
    r"|n't\b(?! (?:yet )?(?:been )?paid)",
    not_after=r"is (?:not|wrong|incorrect)|isn't",
    alternative=r"or|to|/|[-–](?=\d)",
    query=r"\?",
    unsure=r"(?:not sure|unsure|don't know|do not know) (?:if|whether|that)|may or may not|^\W*(?:maybe"
    r"|perhaps|probably|possibly)\b",
    failed=r"\b(?:could not|couldn't|cannot|can't|unable|not able|failed|impossible|not "
    r"possible)\b(?! (?:attend|get to|to sell|to attend))|^\W*nothing (?:was|has been) "
    r"(?:done|changed)"
    r"|(?:\bnot|n't) (?:yet )?(?:been |be )?(?:do|done|complete|set|pause|move|attach|book"
    r"|record|place|enter|withdraw)(?:d|ed|n)?\b"
    r"(?! (?:any|the other|other))",
    success=r"\b(?:done|completed?|succeeded|successfully|worked|set|paused|moved|attached|booked"
    r"|recorded|placed|withdrawn|withdrew|updated|resumed|left(?= (?:a|an|her|the)\b)|entered|is "
    r"now|are now)\b",
)
