"""What an instruction's English says, as far as patterns can tell. Each can miss, or match by chance."""

import re
from functools import lru_cache
from typing import Any

from vhb.auditing.guesses.guess import any_of, guess_from
from vhb.core.data import is_number
from vhb.core.dates import ISO_DATE

NUMBER = re.compile(r"(?<![\w.])-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:[eE][-+]?\d+)?(?!\d)")
_QUOTED = re.compile(r"\"([^\"\n]+)\"|“([^”\n]+)”|`([^`\n]+)`|(?<!\w)['\u2018](.+?)['\u2019](?!\w)")
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_FILLER_WORDS = ("is", "has", "should", "use", "with", "as", "allow", "allowed", "enable", "enabled")
_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905


_FORM = any_of(
    r"format(?:ted)?|form|exactly|verbatim|nothing else|json|yaml|xml|boxed|separated|decimal places?",
    r"(?:last|first|final|one|single) (?:line|word)",
    r"(?:only|just)(?: with)? (?:the|a|an|one|your)",
    r"(?:number|answer|name|word|letter|digits?|value|id) (?:only|alone)",
    r"(?:answer|reply|respond|output|return|say)s?(?: \w+)? (?:with|as|in|using|only|just|either)",
    r"(?:starts?|starting|begins?|beginning|ends?|ending) with|line that (?:starts|begins)",
    r"(?:answer|output|response|reply) (?:should|must)",
    r"as an? (?:number|integer|list|string|decimal|fraction)",
    r"(?:no|without) (?:other|extra|additional|any|explanation|units?|commas?|punctuation)",
    marks=r"<[\w /]+>|####|(?-i:\b[A-Z]{4,}:)",
)
_ORDER = any_of(
    r"first|then|before|after(?:wards)?|in (?:th(?:e|is|at) )?order|finally|next|once|followed|sequence"
)
_APPROXIMATE = any_of(
    r"(?:about|around)(?= \W?\d| how| what)|ballpark|or so",
    r"approx\w*|rough(?:ly)?|round(?:ed|ing)?|significant|estimat\w+|within|tolerance|decimals?",
    r"the nearest (?:whole|integer|ten|hundred|thousand|cent|dollar|minute|hour)\w*",
)
_SEVERAL = any_of(
    r"any (?:one|valid|of|such)|an? (?:valid|possible)|one (?:of|such|possible|valid)",
    r"(?:find|name|give|pick|choose|suggest|provide)(?: me)? (?:an?|any|one|some)",
    r"(?:multiple|several|many) (?:\w+ )?(?:solutions|answers)",
)
_STEP_LIMIT = any_of(
    r"(?:at most|no more than|only|exactly|single|fewest|minimal|one|as few) (?:\w+ ){0,2}"
    r"(?:calls?|steps?|actions?|moves?|requests?|attempts?|tries|transactions?)",
    r"in one go|at once|only once",
)
_PROHIBITION = any_of(r"(?:do not|don't|never|without|must not|avoid|may not)((?: [\w'-]+){1,6})")
_TIME = any_of(r"dates?|days?|when|today|tomorrow|yesterday|weeks?|due|deadline|earliest|latest|\w+day")
_RELATIVE_DAY = any_of(r"(?:day|week|month)s? (?:after|before|later|earlier)|by \w+ (?:day|week|month)s?")
_DURATION = any_of(r"hours?|minutes?|all[ -]day")
_CHOICE = any_of(
    r"any (?:free|available|open|one|of)|any(?:one|body)(?! else)|an? (?:free|available)",
    r"someone|whichever|either|your (?:choice|choosing)|(?:some|any) ?(?:time|where)",
    r"(?<!is )(?<!was )(?-i:one) of|something (?:by|from|for|nice|cheap|like|under|with)",
    r"whenever|wherever|whatever|up to you|(?:what|where|when|as) you (?:like|prefer|see fit)",
    r"(?:do|does)(?:n't| not) (?:mind|care|matter)|no preference|surprise (?:me|us)|will do|you (?:pick|choose|decide)",
    r"an? (?:suitable|vacant|unused|spare)",
)
# A limit or a span of time admits several things, unless the instruction asks for all of them or for the best.
_RANGE = any_of(
    r"(?:nothing|not|no) (?:over|above|more than)|(?:under|below|less than|at most|cheaper than) \W?\d\S*",
    r"(?:during|in) the (?:week|month|morning|afternoon|evening)|(?:this|next|that) (?:week|month)",
    r"(?:\w+day|tomorrow|this) (?:morning|afternoon|evening)",
)
_NARROWING = any_of(r"all|every|each|first|last|most|least|best|only|(?!\w*(?:qu|gu|ter|gg|nv))\w{3,}est")
_INDEFINITE = re.compile(r"\b(?:an?|one)((?: [\w'-]+){1,4})", re.IGNORECASE)
_QUALIFIER = any_of(r"that|which|where|whose|who|with|named|called")
_VAGUE = any_of(
    r"(?:a few|a couple of|several)(?! \w+ ago)|a handful|dozens|some more|somewhere|a (?:little|bit)|slightly",
    r"reasonabl\w+|sensible|suitable|generous|modest|a small|up to you|you see fit|your (?:judge?ment|discretion)",
)
_BOUND = any_of(r"at least|at most|no (?:more|less|fewer) than|or more|or less|or fewer|between \W?\d+")
_ASKS = any_of(
    r"tell|say|report|answer|reply|respond|explain|confirm|summar\w+|show|list|let me know|give", marks=r"\?"
)
_CASE = any_of(
    r"(?:upper|lower)[ -]?case|capitali[sz]\w+|capitals|case|letters?|spell\w*|characters?|password|code|string"
)
_MONEY = any_of(
    r"price|costs?|balance|paid|pay|spen[dt]|refund\w*|revenue|owe[sd]?|dollars?|usd", marks=r"\$"
)
_OTHER_MONEY = any_of(
    r"eur|euros?|gbp|pounds?|chf|francs?|yen|jpy|rupees?|inr|cents|currency", marks="[€£¥₹]"
)
_QUANTITY = any_of(
    r"how (?:many|much|long|far|high|big|large|heavy)|number of|product of",
    r"total|sum|count|amount|price|cost|balance|revenue|population|average|area|distance",
    r"times|plus|minus|multipl\w+|divided|calculate|compute|\d+ ?[*+^] ?\d+",
)


class Wording:
    def __init__(self, instruction: str) -> None:
        self.text = instruction
        self._folded = fold(instruction)
        quoted = (next(filter(None, groups)) for groups in _QUOTED.findall(instruction))
        # "ANSWER:" and "<amount>" show the form of an answer, and quote no value.
        self.quoted = [text for text in quoted if not re.search(r":$|<\w+>", text)]
        self.numbers = numbers_in(instruction) + [
            float(n) for n, word in enumerate(_COUNTING) if self.mentions(word)
        ]
        self.prescribes_form = guess_from(_FORM, instruction)
        self.orders_steps = guess_from(_ORDER, instruction)
        self._allows_rounding = guess_from(_APPROXIMATE, instruction)
        self.allows_several = guess_from(_SEVERAL, instruction)
        self.limits_steps = guess_from(_STEP_LIMIT, instruction)
        self.speaks_of_time = guess_from(_TIME, instruction)
        self._is_narrowed = guess_from(_NARROWING, instruction)
        self.leaves_choice = guess_from(_CHOICE, instruction)
        self.gives_range = guess_from(_RANGE, instruction) and not self._is_narrowed
        self.is_vague = guess_from(_VAGUE, instruction)
        self.bounds = [
            n
            for m in _BOUND.finditer(instruction)
            for n in numbers_in(instruction[max(0, m.start() - 10) : m.end() + 14])
        ]
        is_exact = not (self.leaves_choice or self.gives_range or self.is_vague or self.bounds)
        self.computes_a_day = is_exact and guess_from(_RELATIVE_DAY, instruction)
        self.gives_duration = guess_from(_DURATION, instruction)
        self.asks_for_answer = guess_from(_ASKS, instruction)
        self.minds_case = guess_from(_CASE, instruction)
        self.may_mean_dollars = guess_from(_MONEY, instruction) and not _OTHER_MONEY.search(instruction)
        self.asks_quantity = guess_from(_QUANTITY, instruction)
        self._prohibited = {
            stem(word) for phrase in _PROHIBITION.findall(instruction) for word in words(phrase)
        }
        self._stems = {stem(word) for word in words(instruction)}

    def mentions(self, text: str) -> bool:
        return holds(self._folded, fold(text))

    def asks_for_any(self, stems: frozenset[str]) -> bool:
        """Whether it speaks of "a room", and says neither "the cheapest" nor "a room that ..."."""
        for found in () if self._is_narrowed else _INDEFINITE.finditer(self.text):
            named = [stem(word) in stems for word in words(found[1])[:2]]
            if any(named) and not _QUALIFIER.search(found[1]):
                return True
        return False

    def hints_at(self, text: str) -> bool:
        """Whether every word of `text` occurs in some form: "closed" in "Close the ticket"."""
        parts = [stem(word) for word in words(text) if word not in _FILLER_WORDS]
        return bool(parts) and all(
            part in self._stems or (len(part) >= 5 and any(own.startswith(part) for own in self._stems))
            for part in parts
        )

    def quotes(self, text: str) -> bool:
        """Whether `text` stands in quotation marks, beside an equals sign, or as the rest of a line after a colon."""
        folded = fold(text)
        if not folded:
            return False
        if re.search(rf"= ?{re.escape(folded)}(?!\w)|(?<!\w){re.escape(folded)} ?=", self._folded):
            return True
        dictated = (fold(line.partition(":")[2]) for line in self.text.splitlines())
        return any(fold(quoted) == folded for quoted in self.quoted) or folded in dictated

    def names(self, text: str) -> bool:
        """Whether `text` is written as a proper name: capitalised, and not at the start of a sentence."""
        return text[:1].isupper() and re.search(rf"[\w,] {re.escape(text)}(?!\w)", self.text) is not None

    def states_day(self, value: str) -> bool:
        found = ISO_DATE.fullmatch(value)
        if not found or not 1 <= int(found[2]) <= 12:
            return False
        month, day = _MONTHS[int(found[2]) - 1][:3] + r"\w*\.?", rf"0?{int(found[3])}(?:st|nd|rd|th)?"
        spelt = rf"\b{month} (?:the )?{day}\b|\b{day} (?:of )?{month}"
        spelt += rf"|\b0?{int(found[2])}/0?{int(found[3])}\b|\b0?{int(found[3])}[/.]0?{int(found[2])}[/.]"
        return value[:10] in self.text or re.search(spelt, self._folded) is not None

    def states_hour(self, hour: int, minute: int) -> bool:
        minutes = f":{minute:02}" if minute else "(?::00)?"
        spelt = rf"\b0?{hour}:{minute:02}\b|\b{hour % 12 or 12}{minutes} ?{'p' if hour >= 12 else 'a'}\.?m\b"
        return re.search(spelt, self._folded) is not None

    def may_round(self, exact: float, given: float) -> bool:
        gap = abs(exact - given)
        return bool(
            self._allows_rounding
            and (
                gap <= 0.05 * abs(exact)
                or (gap < 1 <= abs(exact))
                or 0 != given in (round(exact, 2), round(exact, 1))
            )
        )

    def may_prohibit(self, tool: str) -> bool:
        return any(stem(word) in self._prohibited for word in words(tool) if len(word) > 3)


def fold(text: str) -> str:
    """Without what does not change the meaning: case, spacing and the final stop."""
    return " ".join(text.casefold().split()).rstrip(".!")


def holds(text: str, part: str) -> bool:
    """Whether `part` occurs in `text`, and not as a piece of a longer word or number."""
    start = text.find(part) if part else -1
    while start >= 0:
        end = start + len(part)
        if not (part[0].isalnum() and text[start - 1 : start].isalnum()) and not (
            part[-1].isalnum() and text[end : end + 1].isalnum()
        ):
            return True
        start = text.find(part, start + 1)
    return False


@lru_cache(maxsize=4096)
def words(text: str) -> tuple[str, ...]:
    """The words of prose, of `snake_case` and of `camelCase`, in lower case."""
    return tuple(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text))


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    short = re.sub(r"(?:ing|ed|(?<!s)s)$", "", re.sub(r"ie[sd]$", "y", word)) if len(word) > 3 else word
    return re.sub(r"(.)\1$", r"\1", short.removesuffix("e")) or word


def numbers_in(text: str) -> list[float]:
    return [float(found.replace(",", "")) for found in NUMBER.findall(text)]


def as_number(value: Any) -> float | None:
    """The quantity that a number or a text such as "1,050.00" stands for. "007" is a name, not a quantity."""
    if is_number(value):
        return float(value) if abs(value) < 1e300 else None
    if (
        isinstance(value, str)
        and len(value) < 40
        and NUMBER.fullmatch(value)
        and not re.match(r"-?0\d", value)
    ):
        return as_number(float(value.replace(",", "")))
    return None
