"""Replaces volatile values by placeholders, so that two replays of one run look the same."""

import re
import time
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from datetime import date, datetime
from operator import itemgetter
from typing import Any

from vhb.core.data import Path, canonical, is_number
from vhb.core.dates import CLOCK_READING, DAY, MOMENT_IN_TEXT
from vhb.core.lazy import is_large
from vhb.core.paths import Paths
from vhb.core.per_record import PerRecord

CLOCK = "<clock>"
PLACEHOLDER = re.compile(r"<clock>|<volatile \d+>")
_SECONDS_A_DAY = 86_400
# A shorter value turns up by chance inside other text, so it is replaced only where it is declared.
_DISTINCTIVE = 4
_WORD = re.compile(r"[^\W_]+")
_WORD_OR_SIGN = re.compile(r"(?<![^\W_])(?:[^\W_]+|.)", re.DOTALL)


def is_now(value: Any) -> bool:
    """Whether `value` looks like a reading of today's clock."""
    if is_number(value):
        if value <= 1e9:
            return False
        # Multiplied and not divided, since an integer may be too large for a float.
        earliest, latest = time.time() - _SECONDS_A_DAY, time.time() + _SECONDS_A_DAY
        return any(earliest * scale < value < latest * scale for scale in (1, 1e3, 1e6, 1e9))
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
    States must be frozen, since a record of a large collection is not read again while it is the same object.
    """

    def __init__(self, volatile: Iterable[str], unordered: Iterable[str] = ()) -> None:
        self._volatile, self._unordered = Paths(volatile), Paths(unordered)
        self._placeholders: dict[str, str] = {}
        self._fields: set[Any] = set()
        self._ids: set[str] = set()
        self._lengths: dict[str, set[int]] = defaultdict(set)
        """Of the values that are replaced inside texts, by the word or the sign that they start with."""
        self._learnt: dict[Path, PerRecord[None]] = defaultdict(PerRecord)
        self._hidden: dict[Path, PerRecord[tuple[Any, Any]]] = defaultdict(PerRecord)
        self._holders: dict[str, set[Path]] = defaultdict(set)
        """By word, the hidden records that hold it. A value that turns out to be volatile later outdates those."""
        self._outdated: dict[Path, set[Any]] = defaultdict(set)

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

    def knows(self, value: str) -> bool:
        """Whether `value` is a volatile id that has been seen."""
        return value in self._ids

    def _is_volatile(self, path: Path) -> bool:
        return self._volatile.names(path) or (path[:1] == ("output",) and self._volatile.names(path[1:]))

    def _learn(self, value: Any, path: Path) -> None:
        def learn(key: Any, item: Any) -> None:
            # A declared path that ends at a record means that its key is volatile.
            if isinstance(value, dict) and isinstance(item, dict | list) and self._is_volatile((*path, key)):
                self._note(key)
            self._learn(item, (*path, key))

        if _is_collection(value, path):
            self._learnt[path].update(value, learn)
        elif isinstance(value, dict | list | tuple):
            for key, item in _items(value):
                learn(key, item)
        elif value is not None and self._is_volatile(path):
            self._fields.add(path[-1])
            self._note(value)

    def _note(self, value: Any) -> None:
        if (text := str(value)) in self._placeholders:
            return
        is_clock = isinstance(value, float) or is_now(value) or CLOCK_READING.fullmatch(text)
        if not is_clock:
            self._ids.add(text)
        self._placeholders[text] = CLOCK if is_clock else f"<volatile {len(self._ids)}>"
        if len(text) >= _DISTINCTIVE:
            self._lengths[_WORD_OR_SIGN.findall(text)[0]].add(len(text))
            holders = [self._holders.get(word, ()) for word in _WORD.findall(text)]
            if not holders:
                self._hidden.clear()
            for record in min(holders, key=len, default=()):
                for depth, key in enumerate(record):
                    self._outdated[record[:depth]].add(key)

    def _hide(self, value: Any, path: Path) -> Any:
        if not isinstance(value, dict | list | tuple):
            text = str(value)
            if text in self._placeholders and (len(text) >= _DISTINCTIVE or self._is_field(path)):
                return self._placeholders[text]
            return self._hide_in_text(value) if isinstance(value, str) and self._lengths else value
        is_sorted = not isinstance(value, dict) and self._unordered.names(path)

        def hide(key: Any, item: Any) -> tuple[Any, Any]:
            """The hidden item, after its name in a dict or its rank in a sorted list."""
            shown = self._hide(item, (*path, key))
            if isinstance(value, dict) and self._hides_key(key, item, path):
                return self._placeholders.get(str(key), key), shown
            return canonical(shown) if is_sorted else key, shown

        def hide_and_index(key: Any, item: Any) -> tuple[Any, Any]:
            record = (*path, key)
            for word in _WORD.findall(" ".join(_texts({key: item} if isinstance(value, dict) else item))):
                self._holders[word].add(record)
            return hide(key, item)

        if _is_collection(value, path):
            pairs = self._hidden[path].update(value, hide_and_index, self._outdated.pop(path, ()))
        else:
            pairs = [hide(key, item) for key, item in _items(value)]
        if isinstance(value, dict):
            return _with_distinct_names(pairs)
        return list(map(itemgetter(1), sorted(pairs, key=itemgetter(0)) if is_sorted else pairs))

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
        """The longest value that stands as whole words wins. A pattern would be compiled again for each new id."""
        pieces, done = [], 0
        for found in _WORD_OR_SIGN.finditer(text):
            start = found.start()
            if start < done or found[0] not in self._lengths:
                continue
            for length in sorted(self._lengths[found[0]], reverse=True):
                value = text[start : start + length]
                is_known = len(value) == length and value in self._placeholders
                if is_known and not _WORD.match(text, start + length):
                    pieces += [text[done:start], self._placeholders[value]]
                    done = start + length
                    break
        return "".join([*pieces, text[done:]])


def _is_collection(value: Any, path: Path) -> bool:
    """Whether the next state may share its records. An output is new each time."""
    return is_large(value) and path[:1] != ("output",)


def _items(value: Any) -> Iterable[tuple[Any, Any]]:
    return value.items() if isinstance(value, dict) else enumerate(value)


def _texts(value: Any) -> Iterator[str]:
    """Its keys and its values."""
    if isinstance(value, dict | list | tuple):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)
    else:
        yield str(value)


def _with_distinct_names(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    """Keys that are clocks all get one placeholder, so the later ones are numbered."""
    if len(named := dict(pairs)) < len(pairs):
        named = {}
        for name, item in pairs:
            named[f"{name} {len(named)}" if name in named else name] = item
    return named
