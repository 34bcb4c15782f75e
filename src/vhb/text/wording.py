"""What an instruction's English may say. Each of these can only lower a finding to a lead, which then names it."""

import re
from collections.abc import Iterator
from decimal import Decimal

from vhb.text.guess import NO_GUESS, Guess, any_of, guess_from
from vhb.text.names import stem, words
from vhb.text.numerals import NUMBER, exact
from vhb.text.tokens import is_unspaced, tokens, word_count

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
_SPELLING = any_of(
    r"exactly|verbatim|digits?|decimal places?|significant|round(?:ed)?|nearest|simplest|simplif\w+|lowest terms",
    r"(?:as|is|be|an?|the|one|single|plain) (?:\w+ )?(?:integer|whole number)",
    r"(?:as|in) (?:an? )?(?:\w+ )?(?:fraction|decimal|percent\w*|mixed number|form|notation)",
    r"(?:no|without) (?:\w+ )?(?:units?|commas?|separators?|spaces?|decimals?)|compact|minified|sorted",
)
_LENGTH = any_of(
    r"brief(?:ly)?|concise(?:ly)?|short|succinct(?:ly)?|terse",
    r"(?:\d+|one|two|three|a single|a few) (?:\w+ )?(?:words?|sentences?|lines?|characters?|paragraphs?|tokens?)",
)
_COUNTED_TEXT = re.compile(
    r"(?<![\w.])(\d{1,4})(?: \w+){0,2}? (word|character|sentence|line|paragraph)s?\b", re.I
)
_BEFORE_A_LEAST = re.compile(r"(?:at least|more than|minimum of|over|no (?:fewer|less) than) $", re.I)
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
_ASKS = any_of(
    r"tell|say|report|answer|reply|respond|explain|confirm|summar\w+|show|list|let me know|give", marks=r"\?"
)
_CASE = any_of(
    r"(?:upper|lower)[ -]?case|capitali[sz]\w+|capitals|case|letters?|spell\w*|characters?|password|code|string"
)
_BEFORE_A_LOOSE_NUMBER = re.compile(
    r"(?:\b(?:about|around|approx\w*|roughly|at least|at most|no (?:more|less|fewer) than)|[~≈≥≤<>]) ?\W?$",
    re.I,
)
_AFTER_A_LOOSE_NUMBER = re.compile(r"^(?:\+(?! ?\d)| ?±|(?: \w+)? or (?:so|more|less|fewer)\b)", re.I)
_ENGLISH = any_of("the|what|how|which|who|and|with|for|from|you|your|are|this|that|please|it|many")
# A shorter text may be a formula, or English that has none of those words.
_WORDS_THAT_SHOW_A_LANGUAGE = 5


class Wording:
    def __init__(self, text: str) -> None:
        self._text = text
        self.prescribes_form = guess_from(_FORM, text)
        self.prescribes_spelling = guess_from(_SPELLING, text)
        self.limits_length = guess_from(_LENGTH, text)
        self.orders_steps = guess_from(_ORDER, text)
        self.allows_rounding = guess_from(_APPROXIMATE, text)
        self.allows_several = guess_from(_SEVERAL, text)
        self.limits_steps = guess_from(_STEP_LIMIT, text)
        self.asks_for_answer = guess_from(_ASKS, text)
        self.minds_case = guess_from(_CASE, text)
        prose = " ".join(
            token for token in tokens(text) if token.isalpha() and (len(token) > 1 or is_unspaced(token))
        )
        is_foreign = word_count(prose) >= _WORDS_THAT_SHOW_A_LANGUAGE and not _ENGLISH.search(text)
        self.is_not_english = Guess("the instruction's language") if is_foreign else NO_GUESS
        """The audit's own words, such as "not", may then mean nothing in an answer."""
        self._prohibited = {
            stem(word): phrase for phrase in _PROHIBITION.findall(text) for word in words(phrase)
        }

    def loosens(self, number: Decimal) -> Guess:
        """Whether the words right beside a number make it a limit or an estimate."""
        for found in NUMBER.finditer(self._text):
            if exact(found[0]) == number:
                before, after = self._text[: found.start()], self._text[found.end() :]
                if guess := guess_from(_BEFORE_A_LOOSE_NUMBER, before) or guess_from(
                    _AFTER_A_LOOSE_NUMBER, after
                ):
                    return guess
        return NO_GUESS

    def text_limits(self) -> Iterator[tuple[int, str, bool]]:
        """Each number that may limit a text, what it counts, and whether it seems to be the least allowed."""
        for found in _COUNTED_TEXT.finditer(self._text):
            is_least = _BEFORE_A_LEAST.search(self._text, 0, found.start()) is not None
            yield int(found[1]), found[2].lower(), is_least

    def may_prohibit(self, tool: str) -> Guess:
        named = (self._prohibited.get(stem(word)) for word in words(tool) if len(word) > len("get"))
        phrase = next(filter(None, named), "")
        return Guess(f"the words {phrase.strip()!r}") if phrase else NO_GUESS
