"""Reads a Dockerfile into its instructions."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from vhb.core.errors import InputError, unknown
from vhb.terminal.tasks.text import read_text

_KEYWORDS = ("FROM", "RUN", "COPY", "ADD", "WORKDIR", "ENV", "ARG", "USER", "SHELL", "ENTRYPOINT", "CMD", "EXPOSE",
             "LABEL", "VOLUME", "HEALTHCHECK", "STOPSIGNAL", "ONBUILD", "MAINTAINER")  # fmt: skip
_CONTINUED = re.compile(r"\\[ \t]*$")
_OPTION = re.compile(r"--([\w-]+)(?:=(\S*))?\s+")
# Quoted text is matched too, so that a `<<` inside it is passed over.
_HEREDOC = re.compile(r"""(?<![<\w(])<<(-?)(["']?)([A-Za-z_]\w*)\2|"(?:\\.|[^"\\])*"|'[^']*'""")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?([-+])([^}]*))?\})")
_PIECE = re.compile(r"""\s+|'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$\{[^}]*\}|[^\s'"\\$]+|\$\w*|.""")


class Heredoc(NamedTuple):
    name: str
    text: str
    expands: bool


class Instruction(NamedTuple):
    keyword: str
    text: str
    options: Mapping[str, str] = {}
    heredocs: tuple[Heredoc, ...] = ()
    line: int = 0


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How a container's files come about."""

    instructions: tuple[Instruction, ...]
    context: Path
    """The folder that `COPY` reads."""
    shown: str
    """The Dockerfile's name in messages."""
    withheld: tuple[str, ...] = ()
    """Names in `context` that a `COPY` of the whole folder leaves out."""
    variables: Mapping[str, str] = field(default_factory=dict)
    workdir: str = ""
    """These two are set for the running container."""


def read_dockerfile(path: Path, shown: str) -> tuple[Instruction, ...]:
    instructions = tuple(_instructions(read_text(path, shown), shown))
    if next((one.keyword for one in instructions if one.keyword != "ARG"), "") != "FROM":
        raise InputError(f"{shown} does not start with FROM")
    return instructions


def _instructions(content: str, shown: str) -> Iterator[Instruction]:
    lines = enumerate(content.split("\n"), 1)
    spoken = ((number, line) for number, line in lines if line.strip() and not line.lstrip().startswith("#"))
    for number, line in spoken:
        while _CONTINUED.search(line):
            line = _CONTINUED.sub("", line) + next(spoken, (0, ""))[1]
        keyword, text = [*line.split(maxsplit=1), "", ""][:2]
        if (keyword := keyword.upper()) not in _KEYWORDS:
            raise InputError(f"{shown}, line {number}: {unknown('instruction', keyword[:40], _KEYWORDS)}")
        if not text.strip():
            raise InputError(f"{shown}, line {number}: {keyword} has no arguments")
        options, heredocs = {}, []
        while option := _OPTION.match(text):
            options[option[1]], text = option[2] or "", text[option.end() :]
        for strips, quote, name in _HEREDOC.findall(text) if keyword in ("RUN", "COPY", "ADD") else ():
            if name:
                heredocs.append(
                    Heredoc(name, _body(lines, name, strips, f"{shown}, line {number}"), not quote)
                )
        yield Instruction(keyword, text.strip(), options, tuple(heredocs), number)


def _body(lines: Iterator[tuple[int, str]], name: str, strips: str, place: str) -> str:
    body = ""
    for _, line in lines:
        if (line := line.lstrip("\t") if strips else line).rstrip() == name:
            return body
        body += line + "\n"
    raise InputError(f"{place}: no line {name} ends the text that starts here")


def expand(text: str, variables: Mapping[str, str]) -> str:
    def value_of(found: re.Match[str]) -> str:
        value = variables.get(found[1] or found[2], "")
        return {"-": value or found[4], "+": value and found[4]}.get(found[3], value)

    return _VARIABLE.sub(value_of, text)


def words_of(text: str, variables: Mapping[str, str]) -> list[str]:
    """Split and unquoted as Docker does it, with variables filled in."""
    words = [""]
    for piece in _PIECE.findall(text):
        if piece.isspace():
            words.append("")
        elif piece[0] == "'" and len(piece) > 1:
            words[-1] += piece[1:-1]
        elif piece[0] == '"' and len(piece) > 1:
            parts = re.split(r'\\(["\\$])', piece[1:-1])
            words[-1] += "".join(part if i % 2 else expand(part, variables) for i, part in enumerate(parts))
        else:
            words[-1] += piece[1:] if piece[0] == "\\" else expand(piece, variables)
    return words
