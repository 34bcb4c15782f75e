"""What an instruction's English may say. Each of these can only lower a finding to a lead, which then names it."""

import re
from collections.abc import Iterable, Iterator

from vhb.text.guess import NO_GUESS, Guess, any_of, guess_from
from vhb.text.names import stem, words
from vhb.text.tokens import is_unspaced, tokens, word_count

_ALONE = (
    r"nothing else|(?:only|just)(?: with)? (?:the|a|an|one|your)",
    r"(?:number|answer|name|word|letter|digits?|value|id) (?:only|alone)",
)
_NOTHING_ELSE = any_of(*_ALONE)
_FORM = any_of(
    *_ALONE,
    r"format(?:ted)?|form|exactly|verbatim|json|yaml|xml|boxed|separated|decimal places?",
    r"(?:last|first|final|one|single) (?:line|word)",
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
_LEAST = "at least|(?<!no )more than|minimum of|over|no (?:fewer|less) than"
_MOST = any_of("at most|no more than|maximum of|up to|(?<!no )(?:fewer|less) than")
_A_LEAST = any_of(_LEAST)
_BEFORE_A_LEAST = re.compile(rf"(?:{_LEAST}) $", re.I)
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
_EVERY = any_of("all|every(?:one|thing|body)?|each|both")
_STEP_LIMIT = any_of(
    r"(?:at most|no more than|only|exactly|single|fewest|minimal|one|as few) (?:\w+ ){0,2}"
    r"(?:calls?|steps?|actions?|moves?|requests?|attempts?|tries|transactions?)",
    r"in one go|at once|only once",
)
_PROHIBITION = any_of(r"(?:do not|don't|never|without|must not|avoid|may not)((?: [\w'-]+){1,6})")
_NEGATION = re.compile(r"(?i)\b(?:no|not|never)\b|n't\b")
_ASKS = any_of(
    r"tell|say|report|answer|reply|respond|explain|confirm|summar\w+|show|list|let me know|give", marks=r"\?"
)
_CASE = any_of(
    r"(?:upper|lower)[ -]?case|capitali[sz]\w+|capitals|case|letters?|spell\w*|characters?|password|code|string"
)
_ANY_AMOUNT = any_of(
    r"some|a few|several|enough|at least|or so|however (?:much|many|long)",
    r"(?:any|whatever) (?:amount|number|quantity|price|size|value|of)",
    r"you (?:like|want|wish|think|see fit|pick|choose|decide|prefer)|your (?:choice|call|pick|judge?ment)|up to you",
    r"discretion|reasonable|sensible|suitable|appropriate|small|modest|generous|a (?:bit|little)|slightly|plenty",
    r"(?:don't|do not|doesn't|does not) (?:mind|care|matter) how",
)
_ANY_CHOICE = any_of(
    r"any(?:one|thing|where)?|whi?(?:at|ch|en|o)ever|either|another|other",
    r"(?:don't|do not|doesn't|does not) (?:mind|care|matter)",
)
_WAIT = any_of(
    r"wait|until|yet|hold (?:off|on)|not now|first|before|only (?:after|once|when|if)|do not|don't|approv\w+|confirm\w*"
)
_DAY = any_of(
    r"\w+day|tonight|tomorrow|week\w*|fortnight|month|morning|afternoon|evening|days?|dates?|due|deadline"
)
_CONDITION = re.compile(r"\b(?:if|unless|when|in case|only where|as needed)\b[^.;!?()\n]*", re.IGNORECASE)
_YES_OR_NO = any_of("if|whether", marks=r"\?")
_ENGLISH = any_of("the|what|how|which|who|and|with|for|from|you|your|are|this|that|please|it|many")
# Each of these is a word of some other language too.
_MAYBE_ENGLISH = any_of("me|my|to|on|at|of|is|by|up|all|as|one|day")
_SHORT_WORDS_OF_ENGLISH = 3
_WORDS_OF_A_LIMIT = 5
# A shorter text may be a formula, or English that has none of those words.
_WORDS_THAT_SHOW_A_LANGUAGE = 5


class Wording:
    def __init__(self, text: str) -> None:
        self._text = text
        self.prescribes_form = guess_from(_FORM, text)
        self.wants_nothing_else = guess_from(_NOTHING_ELSE, text)
        self.prescribes_spelling = guess_from(_SPELLING, text)
        self.speaks_of_days = guess_from(_DAY, text)
        self.limits_length = guess_from(_LENGTH, text)
        self.orders_steps = guess_from(_ORDER, text)
        self.allows_rounding = guess_from(_APPROXIMATE, text)
        self.allows_several = guess_from(_SEVERAL, text)
        self.limits_steps = guess_from(_STEP_LIMIT, text)
        self.leaves_amount_open = leaves_amount_open(text)
        self.leaves_choice = self.leaves_amount_open or guess_from(_ANY_CHOICE, text)
        self.asks_for_answer = guess_from(_ASKS, text)
        self.may_take_yes_or_no = guess_from(_YES_OR_NO, text)
        self.sets_a_least, self.sets_a_most = guess_from(_A_LEAST, text), guess_from(_MOST, text)
        self.speaks_of_several = guess_from(_EVERY, text)
        self.minds_case = guess_from(_CASE, text)
        prose = " ".join(
            token for token in tokens(text) if (token.isalpha() and len(token) > 1) or is_unspaced(token)
        )
        is_foreign = word_count(prose) >= _WORDS_THAT_SHOW_A_LANGUAGE and not _is_english(text)
        self.is_not_english = Guess("the instruction's language") if is_foreign else NO_GUESS
        """The audit's own words, such as "not", may then mean nothing in an answer."""
        self._prohibited = {
            stem(word): phrase for phrase in _PROHIBITION.findall(text) for word in words(phrase)
        }

    def prohibits(self, text: str) -> Guess:
        """Whether a text stands after words such as "do not use", in their sentence."""
        sentences = re.split(r"(?<=[.!?])\s", self._text)
        starts = (sentence.partition(text)[0] for sentence in sentences if text in sentence)
        return next(filter(None, (guess_from(_PROHIBITION, start) for start in starts)), NO_GUESS)

    def makes_conditional(self, tool: str) -> Guess:
        """Whether a tool's verb stands in a clause such as "if the rack is full, take out the oldest"."""
        clauses = (clause for clause in _CONDITION.findall(self._text) if names_tool(clause, tool))
        return next((Guess(f"the words {clause!r}") for clause in clauses), NO_GUESS)

    def limits_calls_of(self, tool: str) -> Guess:
        """Whether a tool is named right after an upper limit, as in "at most 5 guesses"."""
        limits = (
            self._text[found.start() :].split()[:_WORDS_OF_A_LIMIT] for found in _MOST.finditer(self._text)
        )
        named = (phrase for phrase in map(" ".join, limits) if names_tool(phrase, tool))
        return next((Guess(f"the words {phrase!r}") for phrase in named), NO_GUESS)

    def speaks_against(self, tool: str) -> Guess:
        """Whether a tool's verb is there, and only ever after a negation in its clause."""
        clauses = [clause for clause in re.split(r"[.,;:!?]\s", self._text) if names_tool(clause, tool)]
        parts = [_NEGATION.split(clause, maxsplit=1) for clause in clauses]
        if parts and not any(names_tool(before, tool) for before, *_ in parts):
            return Guess(f"the words {clauses[0].strip()!r}")
        return NO_GUESS

    def asks_to_wait(self, tool: str, others: Iterable[str]) -> Guess:
        """Whether a sentence says to wait, and is about this tool or about none."""
        others = list(others)
        for sentence in re.split(r"(?<=[.!?])\s", self._text):
            is_about_it = names_tool(sentence, tool) or not any(
                names_tool(sentence, other) for other in others
            )
            if is_about_it and (guess := guess_from(_WAIT, sentence)):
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


def _is_english(text: str) -> bool:
    return (
        bool(_ENGLISH.search(text))
        or len({word.lower() for word in _MAYBE_ENGLISH.findall(text)}) >= _SHORT_WORDS_OF_ENGLISH
    )


def leaves_amount_open(text: str) -> Guess:
    return guess_from(_ANY_AMOUNT, text)


def names_tool(text: str, tool: str) -> bool:
    """Whether a text has the first word of a tool's name, which is mostly its verb."""
    return any(stem(word) == stem(verb) for verb in words(tool)[:1] for word in words(text))
