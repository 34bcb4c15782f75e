"""Whether a step returned what it returned in the reference. State that is hidden from `state()` shows there."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from vhb.core.data import leaves
from vhb.core.steps import Step
from vhb.runs.masking import is_now, without_clocks
from vhb.spec.study.reference import Reference
from vhb.text.numerals import exact, shortest

_WORD = re.compile(r"[\w-]+(?:\.\d+)?")


class Outputs:
    def __init__(self, reference: Reference) -> None:
        self._steps, self._again = reference.position.steps, reference.again.steps

    def agree(self, index: int, step: Step, renamed: Mapping[str, str]) -> bool:
        """Apart from order, the spelling of numbers, clocks, and the generated ids that `renamed` pairs up."""
        if step.output == self._steps[index].output:
            return True
        ours, again, theirs = (_words(s.output) for s in (self._steps[index], self._again[index], step))
        # What the reference's second play did not repeat may be anything, as may as many words of this one.
        volatile = (ours - again).total()
        steady = ours & again
        lost, new = steady - theirs, theirs - steady
        for old, name in renamed.items():
            if count := min(lost[old], new[name]):
                lost[old] -= count
                new[name] -= count
        return not lost.total() and new.total() <= volatile


def _words(output: Any) -> Counter[str]:
    words: Counter[str] = Counter()
    for _, value in leaves(output):
        text = "" if is_now(value) and not isinstance(value, str) else without_clocks(str(value))
        for word in _WORD.findall(text):
            number = exact(word)
            words[word if number is None else shortest(number)] += 1
    return words
