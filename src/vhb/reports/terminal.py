"""What all terminal output shares. Text from runs, tasks and verifiers is untrusted and stays text."""

import os
import re
import shlex
import sys
from functools import cached_property
from typing import TYPE_CHECKING

from vhb.core.credentials import masked

if TYPE_CHECKING:
    from rich.console import Console

# Control characters, lone surrogates, and the marks that reverse the direction of text.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """`text` without credentials, and with escape codes spelt out so that they show and do nothing."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), masked(text))


def one_line(text: str, limit: int = 200) -> str:
    text = visible(masked(text)[: limit + 1]).replace("\n", "\\n").replace("\t", " ")
    return text if len(text) <= limit else text[: limit - 3] + "..."


def command(*words: str) -> str:
    """A command that is safe to paste into a shell."""
    return shlex.join(visible(word).replace("\n", "\\n") for word in words)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class Terminal:
    """Prints without ever reading markup. Rich leaves out colour under NO_COLOR, and a pipe does not import it."""

    def __init__(self, *, stderr: bool = False) -> None:
        self._stream = sys.stderr if stderr else sys.stdout
        self._is_plain = not (self._stream.isatty() or os.environ.keys() & {"FORCE_COLOR", "TTY_COMPATIBLE"})

    @cached_property
    def console(self) -> "Console":
        from rich.console import Console

        width = None if self._stream.isatty() else 120
        return Console(file=self._stream, markup=False, emoji=False, highlight=False, width=width)

    def line(self, *parts: str | tuple[str, str]) -> None:
        """Print one line. A part is text, or text with its style."""
        safe = [visible(part) if isinstance(part, str) else (visible(part[0]), part[1]) for part in parts]
        if self._is_plain:
            text = "".join(part if isinstance(part, str) else part[0] for part in safe)
            print(text.expandtabs(), file=self._stream, flush=True)
            return
        from rich.text import Text

        self.console.print(Text.assemble(*safe), soft_wrap=True)

    def table(self, header: list[str], rows: list[list[str]], *, left: int = 1) -> None:
        """Print columns. The first `left` are text, and the others are counts."""
        cells = [[one_line(cell) for cell in row] for row in (header, *rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for number, row in enumerate(cells):
            padded = (
                cell.ljust(widths[i]) if i < left else cell.rjust(widths[i]) for i, cell in enumerate(row)
            )
            self.line(("   ".join(padded).rstrip(), "" if number else "bold"))
