"""Picks the rows of a large data set that get the full search."""

import re
from collections.abc import Hashable, Mapping

SAMPLE_SIZE = 100
_SHAPES = {
    "whole": r"\A\d+\Z",
    "zero": r"\A0\Z",
    "long number": r"\d{5}",
    "very long number": r"\d{16}",
    "decimal": r"\d\.\d",
    "long decimal": r"\.\d{4}",
    "grouped": r"\d,\d{3}",
    "negative": r"\A-",
    "leading zero": r"\A0\d",
    "exponent": r"\d[eE][-+]?\d",
    "one letter": r"\A[^\W\d]\Z",
    "one word": r"\A[^\W\d]{2,}\Z",
    "words": r"[^\W\d]{2} [^\W\d]{2}",
    "with a unit": r"\d ?[^\W\d]",
    "not ASCII": r"[^\x00-\x7f]",
    "long": r"(?s).{80}",
}


def covering(answers: Mapping[str, tuple[Hashable, str]]) -> list[str]:
    """Of rows given as id: (group, answer), each that is the first of its group to have some trait."""
    seen: set[Hashable] = set()
    chosen = []
    for row, (group, answer) in answers.items():
        traits = {(group, trait) for trait in _traits(answer)}
        if not traits <= seen:
            seen |= traits
            chosen.append(row)
    return chosen


def sample_of(answers: Mapping[str, tuple[Hashable, str]]) -> list[str]:
    """The covering rows, then the first ones, so that rows added at the end leave a baseline as it was."""
    chosen = dict.fromkeys(covering(answers))
    for row in answers:
        if len(chosen) < SAMPLE_SIZE:
            chosen[row] = None
    return list(chosen)


def _traits(answer: str) -> set[str]:
    """Its shapes, its LaTeX commands and its symbols."""
    shapes = {name for name, pattern in _SHAPES.items() if re.search(pattern, answer)}
    return {"any", *shapes, *re.findall(r"\\[A-Za-z]+|[\n!-/:-@\[-`{-~]", answer)}
