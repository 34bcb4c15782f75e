"""What a word list concludes, and the words that it went by."""

import re
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Guess:
    """False if it rests on nothing."""

    rests_on: str = ""

    def __bool__(self) -> bool:
        return bool(self.rests_on)


NO_GUESS = Guess()


def any_of(*phrases: str, marks: str = "(?!)") -> re.Pattern[str]:
    """Whole words and phrases in any case, or `marks` anywhere."""
    return re.compile(rf"(?<!\w)(?:{'|'.join(phrases)})(?!\w)|{marks}", re.IGNORECASE)


def guess_from(pattern: re.Pattern[str], text: str) -> Guess:
    found = pattern.search(text)
    return Guess(f"the words {found[0].strip()!r}") if found else NO_GUESS
