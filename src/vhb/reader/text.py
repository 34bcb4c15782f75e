"""Streams a file as text, whatever its encoding and whether or not it is gzipped."""

import codecs
import gzip
import io
import logging
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Any, TextIO

from vhb.core.errors import InputError

MAX_CHARACTERS = 256 << 20
"""Of what is held in one piece: a line, a record or a document."""
MAX_EXPANSION = 500
"""Real data packs to a hundredth at best. Only one short pattern, repeated, gets near gzip's own 1,030."""
UNDECODED = "\udcff"
"""Stands for bytes that the encoding does not allow, so that a reader can name the record and go on."""
_ALWAYS_UNPACKED = 32 << 20
_START_BYTES = 256
_SAMPLE_BYTES = 1 << 16
_MARK_UNDECODED = "vhb.undecoded"
codecs.register_error(_MARK_UNDECODED, lambda error: (UNDECODED, error.end))


class Source:
    """A file that can be read from its start any number of times. `where` names it in errors."""

    def __init__(self, file: IO[bytes], where: object, encoding: str | None = None) -> None:
        self.file, self.where, self._named_encoding = file, where, encoding

    def binary(self) -> IO[bytes]:
        return io.BufferedReader(_Unpacked(self.file, self.where), _SAMPLE_BYTES)

    def text(self, newline: str | None = "") -> TextIO:
        """With `UNDECODED` in place of bad bytes. `newline` is that of `open`, and by default changes none."""
        encoding = self.encoding  # Finding it moves the file, so it comes before the stream is opened.
        return io.TextIOWrapper(self.binary(), encoding, _MARK_UNDECODED, newline=newline)

    def lines(self) -> Iterator[str]:
        text = self.text()
        for number, line in enumerate(iter(lambda: text.readline(MAX_CHARACTERS + 1), ""), 1):
            # Files that were joined have a byte order mark in the middle too.
            yield self._checked(line, number, f"line {number}").removeprefix("\ufeff")

    def read(self) -> str:
        return self._checked(self.text().read(MAX_CHARACTERS + 1), 1, "the file").removeprefix("\ufeff")

    def _checked(self, text: str, line: int, what: str) -> str:
        if len(text) > MAX_CHARACTERS:
            raise InputError(
                f"{self.where}: {what} is longer than the limit of {MAX_CHARACTERS:,} characters"
            )
        if (at := text.find(UNDECODED)) >= 0:
            line += text.count("\n", 0, at)
            raise InputError(f"{self.where}: line {line} is {self.undecoded}")
        return text

    @property
    def undecoded(self) -> str:
        """What to say of text that holds `UNDECODED`."""
        return f"not {self.encoding.upper()} text; save the file as UTF-8"

    @property
    def is_guessed(self) -> bool:
        """Unicode shows itself. Any other encoding is only the likeliest, so the user should be told."""
        return not (self._named_encoding or self.encoding.lower().startswith("utf"))

    def warn_if_guessed(self, name: object) -> None:
        if self.is_guessed:
            logging.getLogger("vhb").warning(f"Warning: {name} is not UTF-8, and was read as {self.encoding}")

    @cached_property
    def encoding(self) -> str:
        if self._named_encoding:
            return self._named_encoding
        sample = self._sample()
        if _is_utf8(sample):
            return "utf-8"
        import chardet

        found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, prefer_superset=True)
        if not found["encoding"]:
            raise InputError(f"{self.where}: this is not a text file ({found['mime_type']})")
        return found["encoding"]

    def _sample(self) -> bytes:
        """The start, which shows the language, and then the lines that are not ASCII, however late they come."""
        stream, sample = self.binary(), b""
        with suppress(InputError):  # The reading itself reports the damage, after all that comes before it.
            sample = stream.read(_START_BYTES)
            if b"\0" in sample[:4]:  # In UTF-16 and UTF-32, one byte does not end a line.
                return sample + stream.read(_SAMPLE_BYTES)
            sample += stream.readline(_SAMPLE_BYTES)
            while len(sample) <= _SAMPLE_BYTES and (chunk := stream.read(_SAMPLE_BYTES)):
                chunk += stream.readline(_SAMPLE_BYTES)
                if not chunk.isascii():
                    sample += b"".join(line for line in chunk.splitlines(keepends=True) if not line.isascii())
        return sample


def _is_utf8(sample: bytes) -> bool:
    """chardet takes UTF-8 with one damaged byte for another encoding, which would garble all the rest."""
    text = sample.decode(errors=_MARK_UNDECODED)
    return "\0" not in text[:4] and 2 * text.count(UNDECODED) <= len(re.findall(r"[^\0-\x7f]", text))


@contextmanager
def open_source(path: Path, encoding: str | None = None, *, where: object = None) -> Iterator[Source]:
    where = where or path
    with ExitStack() as stack:
        try:
            file: IO[bytes] = stack.enter_context(path.open("rb"))
            if not file.seekable():  # A pipe can be read only once.
                pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(pipe, file)
            yield Source(file, where, encoding)
        except OSError as error:
            raise InputError(f"{where}: {error.strerror or error}") from None


def read_text(path: Path, where: object = None, *, quiet: bool = False) -> str:
    """`quiet` is for a first look at a file that is read again later."""
    with open_source(path, where=where) as source:
        if not quiet:
            source.warn_if_guessed(source.where)
        return source.read()


def decode(content: bytes, where: object, *, quiet: bool = False) -> str:
    source = Source(io.BytesIO(content), where)
    if not quiet:
        source.warn_if_guessed(where)
    return source.read()


class _Unpacked(io.RawIOBase):
    """A file's bytes from its start, unpacked if it is gzipped. Closing this leaves the file open."""

    def __init__(self, file: IO[bytes], where: object) -> None:
        file.seek(0)
        is_packed = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        self._file, self._where, self._given = file, where, 0
        self._read = gzip.GzipFile(fileobj=file, mode="rb").read1 if is_packed else file.read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            content = self._read(len(buffer))
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self._where}: the gzip file is damaged or cut short ({error})") from None
        self._given += len(content)
        if self._given > max(_ALWAYS_UNPACKED, MAX_EXPANSION * self._file.tell()):
            raise InputError(
                f"{self._where}: the gzip file expands more than the limit of {MAX_EXPANSION} times; "
                "if that is meant, unpack it first"
            )
        buffer[: len(content)] = content
        return len(content)
