"""Replaces volatile values by placeholders, so that two replays of one run look the same."""

import re
import time
from collections.abc import Container, Iterable
from datetime import date, datetime
from typing import Any

from vhb.core.data import Path, canonical, is_number
from vhb.core.dates import CLOCK_READING, DAY, MOMENT_IN_TEXT
from vhb.core.paths import Paths

CLOCK = "<clock>"
PLACEHOLDER = re.compile(r"<clock>|<volatile \d+>")
_SECONDS_A_DAY = 86_400
# A shorter value turns up by chance inside other text, so it is replaced only where it is declared.
_DISTINCTIVE = 4


def is_now(value: Any) -> bool:
    """Whether `value` looks like a reading of today's clock."""
    if is_number(value):
        now = time.time() if value > 1e9 else 0
        return now > 0 and any(abs(value / scale - now) < _SECONDS_A_DAY for scale in (1, 1e3, 1e6, 1e9))
    if isinstance(value, datetime | date):
        value = value.isoformat()
    if not isinstance(value, str) or not (found := re.search(rf"(?<!\d)(?=20){DAY}", value)):
        return False
    try:
        return abs((date.fromisoformat(found[0]) - date.today()).days) <= 1
    except ValueError:
        return False


def is_timestamp(value: Any) -> bool:
    """Whether `value` is a reading of today's clock and nothing else. A bare date may have been chosen."""
    return is_now(value) and (
        is_number(value) or (len(str(value)) > 10 and bool(CLOCK_READING.fullmatch(str(value))))
    )


def without_clocks(text: str) -> str:
    """`text` with a placeholder for each reading of today's clock."""

    def hide(found: re.Match[str]) -> str:
        return CLOCK if is_now(found[0] if "-" in found[0] else float(found[0])) else found[0]

    return MOMENT_IN_TEXT.sub(hide, text)


def hidden(value: Any, volatile: Container[str] = ()) -> Any:
    """`value` for a report: without readings of the clock, and without the texts in `volatile`."""
    if isinstance(value, dict):
        return {hidden(key, volatile): hidden(item, volatile) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(hidden(item, volatile) for item in value)
    if is_timestamp(value):
        return CLOCK
    return "<volatile>" if isinstance(value, str | int | float) and str(value) in volatile else value


class Mask:
    """One run's placeholders. Ids are numbered as they first appear.

    Clocks all get one placeholder, because two readings may be equal in one replay and not in the next.
    """

    def __init__(self, volatile: Iterable[str], unordered: Iterable[str] = ()) -> None:
        self._volatile, self._unordered = Paths(volatile), Paths(unordered)
        self._placeholders: dict[str, str] = {}
        self._fields: set[Any] = set()
        self._numbers: dict[str, int] = {}
        self._in_text: re.Pattern[str] | None = None

    def __bool__(self) -> bool:
        return bool(self._volatile or self._unordered)

    def state(self, state: Any) -> Any:
        if not self:
            return state
        self._learn(state, ())
        return self._hide(state, ())

    def output(self, output: Any) -> Any:
        if not self._volatile:
            return output
        self._learn(output, ("output",))
        return self._hide(output, ("output",))

    @property
    def ids_seen(self) -> int:
        return len(self._numbers)

    def knows(self, value: Any, among: int | None = None) -> bool:
        """Whether `value` is a volatile id that has been seen, or one of the first `among`."""
        number = self._numbers.get(str(value))
        return number is not None and (among is None or number <= among)

    def _is_volatile(self, path: Path) -> bool:
        return self._volatile.names(path) or (path[:1] == ("output",) and self._volatile.names(path[1:]))

    def _learn(self, value: Any, path: Path) -> None:
        if isinstance(value, dict):
            for key, item in value.items():
                # A declared path that ends at a record means that its key is volatile.
                if isinstance(item, dict | list) and self._is_volatile((*path, key)):
                    self._note(key)
                self._learn(item, (*path, key))
        elif isinstance(value, list | tuple):
            for index, item in enumerate(value):
                self._learn(item, (*path, index))
        elif value is not None and self._is_volatile(path):
            self._fields.add(path[-1])
            self._note(value)

    def _note(self, value: Any) -> None:
        if str(value) not in self._placeholders:
            is_clock = isinstance(value, float) or is_now(value) or CLOCK_READING.fullmatch(str(value))
            if not is_clock:
                self._numbers[str(value)] = self.ids_seen + 1
            self._placeholders[str(value)] = CLOCK if is_clock else f"<volatile {self.ids_seen}>"
            self._in_text = None

    def _hide(self, value: Any, path: Path) -> Any:
        if isinstance(value, dict):
            hidden: dict[Any, Any] = {}
            for key, item in value.items():
                name = self._placeholders.get(str(key), key) if self._hides_key(key, item, path) else key
                hidden[f"{name} {len(hidden)}" if name in hidden else name] = self._hide(item, (*path, key))
            return hidden
        if isinstance(value, list | tuple):
            items = [self._hide(item, (*path, index)) for index, item in enumerate(value)]
            return sorted(items, key=canonical) if self._unordered.names(path) else items
        text = str(value)
        if text in self._placeholders and (len(text) >= _DISTINCTIVE or self._is_field(path)):
            return self._placeholders[text]
        return self._hide_in_text(value) if isinstance(value, str) and self._placeholders else value

    def _is_field(self, path: Path) -> bool:
        return self._is_volatile(path) or (path[:1] == ("output",) and path[-1] in self._fields)

    def _hides_key(self, key: Any, item: Any, path: Path) -> bool:
        if len(str(key)) >= _DISTINCTIVE or (
            isinstance(item, dict | list) and self._is_volatile((*path, key))
        ):
            return True
        own = item.items() if isinstance(item, dict) else ()
        return any(str(value) == str(key) and self._is_volatile((*path, key, name)) for name, value in own)

    def _hide_in_text(self, text: str) -> str:
        if self._in_text is None:
            values = sorted((v for v in self._placeholders if len(v) >= _DISTINCTIVE), key=len, reverse=True)
            self._in_text = re.compile(
                rf"(?<![^\W_])(?:{'|'.join(map(re.escape, values)) or '(?!)'})(?![^\W_])"
            )
        return self._in_text.sub(lambda found: self._placeholders[found[0]], text)
