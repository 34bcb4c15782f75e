"""Dates and times of day in their numeric spellings. Names of months would need a language, so they are not read."""

import re
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

YEARS = range(1900, 2200)
_TIME_FORMATS = ("%H:%M", "%H:%M:%S", "%Hh%M")
_DAY_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y")
_FORMATS = (
    *_DAY_FORMATS,
    *_TIME_FORMATS,
    *(f"{day}{space}{hour}" for day in _DAY_FORMATS for space in "T " for hour in _TIME_FORMATS),
)
_BY_PUNCTUATION: dict[str, list[str]] = {}
for _format in _FORMATS:
    _BY_PUNCTUATION.setdefault(re.sub("%.", "", _format), []).append(_format)
_SHAPE = re.compile(r"(\d[\d./:Th -]{2,17}\d)((?:(?<=:\d\d)\.\d+)?(?:Z|(?<=:\d\d)[+-]\d\d:\d\d)?)")
DAY_IN_TEXT = re.compile(r"(?<![\d.])(?:\d{4}([-/])\d\d?\1\d\d?|\d\d?([-./])\d\d?\2\d{4})(?!\d)")
TIME_IN_TEXT = re.compile(
    r"(?<![\d:.])(\d\d?)(?:[:h](\d\d))?(?::\d\d)?(?!\d) ?(?:([ap])\.?m\b)?", re.IGNORECASE
)


class Moment(NamedTuple):
    """A day, a time of day or both, and how it was written."""

    at: datetime
    format: str
    zone: str = ""

    @property
    def day(self) -> date | None:
        return self.at.date() if "%d" in self.format else None

    @property
    def time(self) -> time | None:
        return self.at.time() if "%H" in self.format else None

    def spell(self, at: datetime) -> str:
        return at.strftime(self.format) + self.zone

    def shifted(self, **span: float) -> str | None:
        try:
            return self.spell(self.at + timedelta(**span))
        except OverflowError:
            return None

    def respellings(self) -> list[str]:
        """The same moment, in the spellings that a model falls into."""
        formats = [self.format.replace("T", " ") if "T" in self.format else self.format.replace(" ", "T")]
        if self.time is not None and not self.at.second:
            formats.append(self.format.removesuffix(":%S") if "%S" in self.format else self.format + ":%S")
        if self.day is None or self.time is None:
            formats.append("%H:%M" if self.day is None else "%Y-%m-%d")
        spellings = [self.at.strftime(other) + self.zone for other in formats if "h%M:" not in other]
        return [*spellings, self.spell(self.at).removeprefix("0")]


def read_moment(value: Any) -> Moment | None:
    return next(iter(readings(value)), None) if isinstance(value, str) else None


@lru_cache(maxsize=4096)
def _readings(text: str, zone: str) -> tuple[Moment, ...]:
    found = []
    # Each try of another format compiles a pattern, so only those with the text's punctuation are tried.
    for format in _BY_PUNCTUATION.get(re.sub(r"\d", "", text), ()):
        try:
            found.append(Moment(datetime.strptime(text, format), format, zone))
        except ValueError:
            continue
    return tuple(found)


def readings(text: str) -> tuple[Moment, ...]:
    """03/04/2031 has two."""
    shape = _SHAPE.fullmatch(text)
    return _readings(shape[1], shape[2]) if shape and not shape[1].isdigit() else ()
