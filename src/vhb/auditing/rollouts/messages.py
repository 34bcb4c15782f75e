"""Whether a message passes on what its writer read, as those of good runs do."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from vhb.spec.terms import Basis
from vhb.text.instruction import Instruction
from vhb.text.tokens import content_words, fold

# A gap that was left to be filled in: [name], <summary>, {text}, $total or ARTICLE_TEXT. A link is none.
_GAP = re.compile(
    r"\[[^\[\]\d]{2,}\](?!\()|<[^\W\d][^<>@:/=]*>|(?<!\{)\{+[^\W\d][^{}:]*\}+"
    r"|\$[^\W\d]\w+|\b[A-Z]+(?:_[A-Z]+)+\b"
)
# One shared word may be chance, and a lead-in such as "Here it is" has a word or two of its own.
_FEWEST_WORDS_PASSED_ON = 2
_WORDS_OF_A_LEAD_IN = 2
# Any text has some of another's words, such as "with" and "that".
_SHARE_BY_CHANCE = 1 / 5
_SHARE_THAT_SHOWS_A_LOOK = 1 / 3


class Fault(NamedTuple):
    text: str
    reason: str
    basis: Basis


class Message:
    """One argument of the reference. `source` are the words that the reference had read by then."""

    def __init__(
        self, instruction: Instruction, source: set[str], wanted: str, passed: Sequence[str]
    ) -> None:
        self._instruction, self._wanted = instruction, wanted
        source = {word for word in source if not instruction.has_word(word)}
        own = source & _words(wanted)
        # A reference's text may be a mere token. One that has words, and none from a look-up, needs none.
        carried = [source & _words(text) for text in passed] if own or not _words(wanted) else []
        counts = Counter(word for words in carried for word in words)
        self._passed_on = own | {word for word, count in counts.items() if count > 1}
        sizes = (len(words & self._passed_on) for words in (own, *carried))
        self._usual = median([size for size in sizes if size >= _FEWEST_WORDS_PASSED_ON] or [0])
        """How many such words a good run's text has."""

    def fault(self, texts: Sequence[str], read: str) -> Fault | None:
        """`texts` are all that a run wrote there, and `read` what it had read before the last."""
        known, whole = read + fold(self._instruction.text), "\n".join(texts)
        for text in texts:
            gaps = [gap for gap in _GAP.findall(text) if fold(gap) not in known]
            is_bare = not self._own_words(text) and text not in self._wanted
            # A mail may have all its content, and end with a gap for its sender's name.
            if gaps and (is_bare or (self._passed_on and self._share(text, len(texts)) <= _SHARE_BY_CHANCE)):
                return Fault(text, f"{gaps[0]} stands where the content belongs", "construction")
        if not self._usual or self._share(whole, 1) > 2 * _SHARE_BY_CHANCE:
            return None
        if len(self._passed_on & content_words(read)) < _SHARE_THAT_SHOWS_A_LOOK * len(self._passed_on):
            return Fault(whole, "the run had not read what good runs pass on there", "agreement")
        if len(self._own_words(whole)) <= _WORDS_OF_A_LEAD_IN and not _words(whole) & self._passed_on:
            return Fault(whole, "that has nothing of what good runs pass on from their look-ups", "agreement")
        return None

    def _share(self, text: str, parts: int) -> float:
        return parts * len(_words(text) & self._passed_on) / (self._usual or 1)

    def _own_words(self, text: str) -> set[str]:
        return {word for word in _words(text) if not self._instruction.has_word(word)}


def _words(text: str) -> set[str]:
    return content_words(_GAP.sub(" ", text))
