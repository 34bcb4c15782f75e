"""The settings that follow `?` in an address."""

import contextlib
import math
from collections.abc import Collection, Mapping

from vhb.core.errors import InputError, unknown


def check_names(settings: Mapping[str, str], valid: Collection[str]) -> None:
    for key in settings:
        if key not in valid:
            raise InputError(unknown("setting", key, valid))


def number_of(settings: Mapping[str, str], key: str, default: float) -> float:
    if key not in settings:
        return default
    with contextlib.suppress(ValueError):
        if 0 < (number := float(settings[key])) < math.inf:
            return number
    raise InputError(f"{key} must be a number above 0, not {settings[key]!r}")
