"""A SQLite file as its pages, which show where two states of a database differ without reading any row.

The layout is the one in SQLite's "Database File Format", which is stable.
"""

import struct
from collections.abc import Iterable, Iterator
from itertools import compress
from operator import ne
from typing import NamedTuple

_HEADER = 100
# The first byte of a page. A page that continues a long value, or lists free pages, starts with 0.
_INDEX_INTERIOR, _TABLE_INTERIOR = 2, 5


class Image(NamedTuple):
    header: bytes
    """It counts commits, so it differs between equal databases."""
    pages: tuple[bytes, ...]
    """The first is without the header."""

    @classmethod
    def of(cls, file: bytes, previous: "Image | None" = None) -> "Image":
        """Shares each page that `previous` has in the same place."""
        size = int.from_bytes(file[16:18])
        size = 65536 if size == 1 else size
        pages = [file[_HEADER:size], *(file[start : start + size] for start in range(size, len(file), size))]
        if previous:
            kept = [old if old == new else new for old, new in zip(previous.pages, pages, strict=False)]
            pages[: len(kept)] = kept
        # Bytes 18 and 19 mark write-ahead logging, which a copy in memory cannot use.
        return cls(file[:18] + b"\x01\x01" + file[20:_HEADER], tuple(pages))

    def file(self) -> bytes:
        return b"".join((self.header, *self.pages))

    def tree(self, root: int) -> tuple[frozenset[bytes], frozenset[bytes]]:
        """The interior pages and the leaves of the table whose root is the page of this number."""
        interior: list[bytes] = []
        level = [self.pages[root - 1]]
        while level[0][0] in (_INDEX_INTERIOR, _TABLE_INTERIOR):
            interior += level
            level = [self.pages[child - 1] for page in level for child in _children(page)]
        return frozenset(interior), frozenset(level)

    def keeps_long_values_of(self, old: "Image") -> bool:
        """A long value runs on in pages outside its table's tree, and can be overwritten there alone."""
        replaced = compress(old.pages, map(ne, old.pages, self.pages))
        return all(page[0] for page in replaced)


def rowids(leaves: Iterable[bytes]) -> list[list[int]]:
    """Of each leaf that holds any rows, in ascending order."""
    found = ([_rowid(leaf, cell) for cell in _cells(leaf, 8)] for leaf in leaves)
    return [ids for ids in found if ids]


def _cells(page: bytes, header: int) -> tuple[int, ...]:
    return struct.unpack_from(f">{int.from_bytes(page[3:5])}H", page, header)


def _children(page: bytes) -> Iterator[int]:
    return (int.from_bytes(page[start : start + 4]) for start in (8, *_cells(page, 12)))


def _rowid(leaf: bytes, at: int) -> int:
    """A cell starts with its size and its rowid, each in bytes of seven bits. A ninth byte has eight."""
    while leaf[at] & 0x80:
        at += 1
    number = 0
    for byte in leaf[at + 1 : at + 9]:
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            return number
    return int.from_bytes((number << 8 | leaf[at + 9]).to_bytes(8), signed=True)
