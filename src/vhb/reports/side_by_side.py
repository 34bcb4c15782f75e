"""Lines up a case with its task's reference, so that what differs stands out."""

import sys
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from vhb.core.data import brief
from vhb.core.steps import Action

_VALUE_LIMIT = 400


class Part(NamedTuple):
    text: str
    differs: bool = False


class Row(NamedTuple):
    """A side has no parts where the other has a line of its own."""

    reference: list[Part]
    case: list[Part]
    same: bool


def step_rows(reference: Sequence[Action], case: Sequence[Action]) -> list[Row]:
    """Equal calls share a row. Between them, calls of one tool do, with the arguments that differ marked."""
    rows = []
    calls = SequenceMatcher(None, [a.spelling for a in reference], [a.spelling for a in case], autojunk=False)
    for tag, start, end, first, last in calls.get_opcodes():
        ours, theirs = reference[start:end], case[first:last]
        tools = SequenceMatcher(None, [a.tool for a in ours], [a.tool for a in theirs], autojunk=False)
        for _, left, left_end, right, right_end in tools.get_opcodes():
            for one, other in zip_longest(ours[left:left_end], theirs[right:right_end]):
                rows.append(Row(_call(one, other), _call(other, one), tag == "equal"))
    return rows


def line_rows(reference: Sequence[str], case: Sequence[str], limit: int) -> list[Row]:
    def side(line: str | None) -> list[Part]:
        return [] if line is None else [Part(clipped(line, limit))]

    return [
        Row(side(one), side(other), tag == "equal")
        for tag, start, end, first, last in SequenceMatcher(
            None, reference, case, autojunk=False
        ).get_opcodes()
        for one, other in zip_longest(reference[start:end], case[first:last])
    ]


def clipped(text: str, limit: int) -> str:
    """Keeps the end too, where an answer commits and where a near miss often differs."""
    if len(text) <= limit + 40:
        return text
    tail = limit // 4
    return f"{text[: limit - tail]} [... {len(text) - limit:,} characters left out ...] {text[-tail:]}"


def _call(action: Action | None, other: Action | None) -> list[Part]:
    if action is None:
        return []
    if action.script:
        return [Part(clipped(action.script, 10 * _VALUE_LIMIT))]
    rival = other.args if other is not None and other.tool == action.tool else action.args
    parts = [Part(f"{clipped(action.tool, _VALUE_LIMIT)}(")]
    for number, (name, value) in enumerate(action.args.items()):
        text = brief(value, sys.maxsize)
        differs = name not in rival or brief(rival[name], sys.maxsize) != text
        parts += [Part(", " if number else ""), Part(clipped(f"{name}={text}", _VALUE_LIMIT), differs)]
    return [*parts, Part(")")]
