"""Runs that make a record anew where the reference amends it, as a booking may be cancelled and made again."""

from collections.abc import Iterator
from typing import Any

from vhb.auditing.mutations.context import Candidate, TaskContext
from vhb.core.steps import Action
from vhb.spec.state.arguments import value_at
from vhb.spec.state.records import Record
from vhb.text.names import nouns
from vhb.text.replies import may_be_void


def remake_record(context: TaskContext) -> Iterator[Candidate]:
    """Make a record again with the new values, and cancel the old one or leave it."""
    final = context.oracle.reference.position.state.data
    for argument in context.arguments(context.writes):
        changed = {c.path[:-1] for c in context.steps[argument.step].changes if c.kind == "changed"}
        for record, _ in context.study.clues.named_by(argument):
            amended = value_at(final, record.path)
            if record.path not in changed or not isinstance(amended, dict) or may_be_void(argument.tool):
                continue
            for maker in _makers(context, record, amended):
                for cancel in _cancels(context, argument.value):
                    yield Candidate(context.instead(argument.step, cancel, maker))
                yield Candidate(context.instead(argument.step, maker))


def _makers(context: TaskContext, record: Record, fields: dict[Any, Any]) -> Iterator[Action]:
    """Calls that add an item beside the record, with its fields as their arguments."""
    adders = (
        call.action.tool
        for call in context.moves
        if any(
            change.kind == "added" and change.path[:-1] == record.path[:-1] for change in call.step.changes
        )
    )
    by_nouns = {nouns(str(name)): value for name, value in fields.items() if nouns(str(name))}
    for tool in dict.fromkeys(adders):
        parameters = context.trial.tools[tool].fields
        args = {part.name: fields.get(part.name, by_nouns.get(nouns(part.name))) for part in parameters}
        if all(args[part.name] is not None for part in parameters if part.required):
            yield Action(tool, {name: value for name, value in args.items() if value is not None})


def _cancels(context: TaskContext, name: Any) -> Iterator[Action]:
    named = context.study.clues.records.named
    sorts = {record.sort for record, _ in named(name)}
    for tool, base in context.study.survey.bases.items():
        # A write that needs only the record may end it, whatever its name.
        if tool in context.writing_tools and (may_be_void(tool) or len(base.args) == 1):
            for parameter, value in base.args.items():
                if any(record.sort in sorts for record, _ in named(value)):
                    yield Action(tool, base.args | {parameter: name})
