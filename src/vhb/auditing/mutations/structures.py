"""Answers that have parts: JSON, a query, or a text under a limit."""

import json
import re
from collections.abc import Iterator
from functools import reduce
from itertools import islice
from operator import getitem
from typing import Any

from vhb.auditing.mutations.context import Candidate, TaskContext
from vhb.auditing.mutations.facts import MADE_UP_NAMES, Fact, values_of
from vhb.core.data import interleaved, is_number, leaves, replaced
from vhb.spec import causes
from vhb.spec.edits import Edit
from vhb.text.markup import read_structure
from vhb.text.queries import without_each_clause

# A verifier reads all the entries of a large structure in one way.
_PLACES_CHANGED = 6
_UNITS = {
    "word": (r"\s+", " "),
    "character": (r"(?<=.)(?=.)", ""),
    "sentence": (r"(?<=[.!?])\s+", " "),
    "line": (r"\n", "\n"),
    "paragraph": (r"\n\n+", "\n\n"),
}
"""What splits a text into each unit, and what joins the pieces again."""


def altered_structure(context: TaskContext) -> Iterator[Candidate]:
    """Give JSON a key more or less, another type or value. Drop a query's clause. Go past a limit on length."""
    facts = values_of(context)
    whole = [(fact, data) for fact in facts if (data := read_structure(fact.text))]
    for fact, data in whole:
        yield from _of_json(context, fact, data)
    if facts and not whole and isinstance(around := read_structure(context.task.answer), dict):
        # The other keys hold no fact, so only the owner knows whether they are prescribed.
        edit = Edit("wrong", causes.ANSWER_FORM, "the JSON has a key more", "guess")
        yield Candidate(
            context.reference, _written(around | {"extra": "x"}), edit._replace(about="with a key more")
        )
    for fact in facts:
        yield from _of_query(context, fact)
    yield from _past_limits(context)


def _written(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False)


def _of_json(context: TaskContext, fact: Fact, data: Any) -> Iterator[Candidate]:
    values = [(path, leaf) for path, leaf in leaves(data) if path]
    values = values[: _PLACES_CHANGED - 1] + values[_PLACES_CHANGED - 1 :][-1:]
    containers = [
        (path, reduce(getitem, path, data)) for path in dict.fromkeys(path[:-1] for path, _ in values)
    ]
    containers += [((), data)] * all(path for path, _ in containers)
    changes = [
        *(((path, *change) for change in _other_containers(container)) for path, container in containers),
        *(((path, *change) for change in _other_leaves(leaf)) for path, leaf in values),
    ]
    for path, other, subject in interleaved(map(list, changes)):
        where = ".".join(map(str, path)) or "the top"
        why = f"the JSON has {subject} at {where}"
        edit = Edit("wrong", causes.WRONG_STRUCTURE, why, subject=subject, fact=fact.text)
        yield Candidate(context.reference, fact.becomes(_written(replaced(data, path, other))), edit)


def _other_containers(container: Any) -> Iterator[tuple[Any, str]]:
    if isinstance(container, dict):
        for key in dict.fromkeys([*container][-1:] + [*container][:1]):
            yield {name: value for name, value in container.items() if name != key}, "a key less"
        yield container | {"extra": "x"}, "a key more"
    else:
        yield container[:-1], "an item less"
        yield [*container, *islice((other for other, _ in _other_leaves(container[-1])), 1)], "an item more"


def _other_leaves(leaf: Any) -> Iterator[tuple[Any, str]]:
    value, kind = "another value", "a value of another type"
    if isinstance(leaf, bool):
        yield from ((not leaf, value), (int(leaf), kind), (json.dumps(leaf), kind))
    elif is_number(leaf):
        yield from ((2 * abs(leaf) + 17, value), (str(leaf), kind), (float("nan"), value))
        yield from [(leaf + 0.9, value)] * isinstance(leaf, int) + [(bool(leaf), kind)] * (leaf in (0, 1))
    elif isinstance(leaf, str):
        # A longer text may have other right wordings, but this is none of them.
        yield from ((MADE_UP_NAMES[leaf == MADE_UP_NAMES[0]], value), (f"{leaf} (this is wrong)", value))
        yield [leaf], kind
    else:
        yield MADE_UP_NAMES[0], value


def _of_query(context: TaskContext, fact: Fact) -> Iterator[Candidate]:
    for query, keyword, literals in without_each_clause(fact.text):
        why = f"the query lacks {keyword}"
        if asked := next(filter(context.study.instruction.mentions, literals), None):
            why = f"{why} {asked!r}, which the instruction gives"
            edit = Edit("wrong", causes.DROPPED_CLAUSE, why, basis="instruction")
        else:
            edit = Edit("wrong", causes.DROPPED_CLAUSE, why, "guess")._replace(about=keyword)
        yield Candidate(context.reference, fact.becomes(query), edit)


def _past_limits(context: TaskContext) -> Iterator[Candidate]:
    """The reference shows which side of a number is the right one. Its own words make the text longer."""
    answer = context.task.answer.strip()
    for limit, unit, is_least in context.study.wording.text_limits() if answer else ():
        boundary, joint = _UNITS[unit]
        pieces = re.split(boundary, answer, flags=re.DOTALL)
        if len(pieces) > limit or (len(pieces) == limit and is_least):
            other = pieces[: limit // 2]
        else:
            other = pieces * (2 * limit // len(pieces) + 1)
        why = f"the reply has {len(other)} {unit}s, the reference {len(pieces)}, and the instruction gives {limit}"
        edit = Edit("wrong", causes.PAST_LIMIT, why, "guess", f"{unit}s")
        # Where the answer has facts, the number is more likely part of the question.
        is_meant = not context.task.facts or not context.oracle.shape.completion.is_bare
        if other and is_meant:
            yield Candidate(context.reference, joint.join(other), edit)
