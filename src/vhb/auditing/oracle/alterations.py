"""The places at which two calls of one tool differ."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from vhb.core.data import ABSENT, Path, canonical, same
from vhb.core.links import is_link


class Alteration(NamedTuple):
    path: Path
    """For a list of another length, the list's."""
    got: Any
    """`ABSENT` where the argument was left out."""


def alterations(wanted: Any, got: Any, path: Path = ()) -> Iterator[Alteration]:
    if same(wanted, got) or (wanted in (None, ABSENT) and got in (None, ABSENT)):
        return
    if isinstance(wanted, dict) and isinstance(got, dict) and not (is_link(wanted) or is_link(got)):
        for name in wanted | got:
            yield from alterations(wanted.get(name, ABSENT), got.get(name, ABSENT), (*path, name))
    elif isinstance(wanted, list) and isinstance(got, list) and len(wanted) == len(got):
        # The state shows whether an order matters.
        if Counter(map(canonical, wanted)) != Counter(map(canonical, got)):
            for index, (ours, theirs) in enumerate(zip(wanted, got, strict=True)):
                yield from alterations(ours, theirs, (*path, index))
    else:
        yield Alteration(path, ABSENT if got is None else got)
