"""Splits a seed into statements as psql does, and carries out the commands that only psql knows."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from psycopg.sql import Identifier, quote

from vhb.core.errors import InputError
from vhb.systems.places import locate
from vhb.systems.stores.seeds import Seed

# A semicolon ends a statement unless it is inside one of these.
_TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|/\*)
    | (?<![\w$])(?: e'(?:[^'\\]+|\\.|'')*+'? | (?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?:(?P=tag)|\Z) )
    | '[^']*'? | "[^"]*"? | ::
    | (?<![\w$.])(?P<word>begin\s+atomic|case|end)(?![\w$])
    | :(?P<quote>['"]?)(?P<variable>\w+)(?P=quote)
    | \\(?P<command>\w+|\S?)(?P<arguments>[^\n]*)
    | [();]""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_WORD = re.compile(r"'(?:[^']|'')*'|[^\s']+")
_COMMENT_MARK = re.compile(r"/\*|\*/")
_FROM_STDIN = re.compile(r"COPY\b.*\bFROM\s+STDIN\b", re.DOTALL | re.IGNORECASE)
_ROWS = re.compile(r"[^\n]*\n?(.*?)(?:^\\\.[ \t]*\r?$|\Z)", re.DOTALL | re.MULTILINE)
_FROM_FILE = re.compile(r"(.*?\bFROM\s+)(?!PROGRAM\b)('(?:[^']|'')*'|[^\s;]+)(.*)", re.IGNORECASE)
# These change only what psql prints, but for `restrict`, which guards a dump against the commands in it.
_WITHOUT_EFFECT = re.compile(r"[atxl]|d\w*|q?echo|warn|pset|timing|encoding|conninfo|(?:un)?restrict")
CONNECT = "\\connect"
"""In place of SQL, where the seed goes on in a new session."""


class Statement(NamedTuple):
    sql: str
    """Without comments. It starts with its first word, and keeps its line breaks."""
    file: str
    line: int
    rows: str | None = None
    """What a `COPY ... FROM stdin` reads."""


class Script:
    def __init__(self, seed: Seed) -> None:
        self._seed = seed
        self._variables: dict[str, str] = {}
        self.files: list[Path] = []
        """Those that it has read besides the seed."""

    def __iter__(self) -> Iterator[Statement]:
        return self._statements(self._seed, ())

    def _statements(self, seed: Seed, within: tuple[Path, ...]) -> Iterator[Statement]:
        text = seed.script()
        if (place := text.find("\0")) >= 0:  # The client would drop the rest without a word.
            line = text.count("\n", 0, place) + 1
            raise InputError(
                f"{seed.name}, line {line}: a NUL character; the seed must be plain SQL in UTF-8"
            )
        counted, line = 0, 1
        for start, sql, command, rows in self._split(text):
            line += text.count("\n", counted, start)
            counted = start
            if not command:
                yield Statement(sql, seed.name, line, rows)
                continue
            try:
                yield from self._carry_out(command, Statement(sql, seed.name, line, rows), seed, within)
            except ValueError as error:  # An included file's own error is one too, and so gains this place.
                raise InputError(f"{seed.name}, line {line}: \\{command}: {error}") from None

    def _split(self, text: str) -> Iterator[tuple[int, str, str, str | None]]:
        """Each statement's start, its SQL, no command and its rows. Of a command, the arguments stand for the SQL."""
        pieces: list[str] = []
        start = position = parentheses = blocks = 0
        while found := _TOKEN.search(text, position):
            before, token = text[position : found.start()], found[0]
            if not pieces:
                before = before.lstrip()
                start = found.start() - len(before)
            position = found.end()
            if found["command"] is not None:
                rows, position = _rows_after(f"{found['command']}{found['arguments']}", text, position)
                yield found.start(), found["arguments"].strip(), found["command"] or " ", rows
                token = ""
            elif found["comment"] and (end := _end_of_comment(found)):
                position = end
                token = " " + "\n" * text.count("\n", found.start(), position)
            elif found["variable"]:
                token = self._value(found)
            elif word := (found["word"] or "").lower():
                # Only the body of a function in standard SQL has semicolons that are in no quotes.
                if word.startswith("begin") or blocks:
                    blocks += -1 if word == "end" else 1
            elif token in "()":
                parentheses += 1 if token == "(" else -1
            elif token == ";" and parentheses <= 0 and not blocks:
                sql = "".join([*pieces, before]).lstrip()
                rows, position = _rows_after(sql, text, position)
                if sql:
                    yield start, sql, "", rows
                pieces, parentheses = [], 0
                continue
            if pieces or before or token.strip():
                pieces += before, token
        rest = text[position:] if pieces else text[position:].lstrip()
        if pieces or rest:  # The last statement needs no semicolon.
            yield start if pieces else len(text) - len(rest), "".join([*pieces, rest]).lstrip(), "", None

    def _value(self, found: re.Match[str]) -> str:
        """A name that is no variable stays, as in the slice `a[1:n]`."""
        if (value := self._variables.get(found["variable"])) is None:
            return found[0]
        return str({"": value, "'": quote(value), '"': Identifier(value).as_string()}[found["quote"]])

    def _carry_out(
        self, command: str, given: Statement, seed: Seed, within: tuple[Path, ...]
    ) -> Iterator[Statement]:
        if command in ("i", "include", "ir", "include_relative"):
            file = self._file(given.sql.rstrip(";"), seed, is_relative=command in ("ir", "include_relative"))
            if file.resolve() in within:
                raise ValueError(f"{file} includes itself")
            yield from self._statements(Seed(file), (*within, file.resolve()))
        elif command.lower() == "copy" and given.rows is not None:
            yield given._replace(sql=f"COPY {given.sql}")
        elif command.lower() == "copy" and (found := _FROM_FILE.fullmatch(given.sql)):
            rows = Seed(self._file(found[2], seed, is_relative=False)).script()
            yield given._replace(sql=f"COPY {found[1]}STDIN{found[3]}", rows=rows)
        elif command == "set" and "`" not in given.sql:  # Backquotes would run a shell.
            name, *values = _words(given.sql) or [""]
            self._variables[name] = "".join(
                self._variables.get(v[1:], v) if v[:1] == ":" else v for v in values
            )
        elif command == "unset":
            self._variables.pop(given.sql, None)
        elif command in ("c", "connect"):
            yield given._replace(sql=CONNECT)
        elif not _WITHOUT_EFFECT.fullmatch(command):
            raise ValueError(
                "vhb does not run this command; run the seed with psql, and use its pg_dump as the seed"
            )

    def _file(self, name: str, seed: Seed, *, is_relative: bool) -> Path:
        """psql has one working folder for all of its files. Here that is the seed's folder."""
        self.files.append(file := locate("".join(_words(name)), (seed if is_relative else self._seed).folder))
        return file


def _words(arguments: str) -> list[str]:
    return [word[1:-1].replace("''", "'") if word[0] == "'" else word for word in _WORD.findall(arguments)]


def _rows_after(sql: str, text: str, position: int) -> tuple[str | None, int]:
    """The rows that a COPY reads from the script, and where the script goes on."""
    if _FROM_STDIN.match(sql) and (found := _ROWS.match(text, position)):
        return found[1], found.end()
    return None, position


def _end_of_comment(opening: re.Match[str]) -> int | None:
    """Comments nest. One that never ends is left for PostgreSQL to refuse."""
    if opening[0] != "/*":
        return opening.end()
    depth = 0
    for mark in _COMMENT_MARK.finditer(opening.string, opening.start()):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return None
