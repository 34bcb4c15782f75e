"""Rewrites a web run of the first release, in memory, so that it sends the fields that it sent then.

That release sent every value of a form or a query as its Python text, such as `True` or `None`, and
never added a form's hidden fields.
"""

from typing import Any

import msgspec

from vhb.core.links import is_link
from vhb.core.steps import Action
from vhb.core.suite import Suite
from vhb.runs.format import Run
from vhb.runs.player import Player, Position


def migrated(suite: Suite, run: Run) -> Run | None:
    """None if the run sends the same fields whichever release wrote it."""
    filled_in_fields = getattr(suite.environment, "filled_in_fields", None)
    if filled_in_fields is None:
        return None
    player = Player(suite.environment, suite.task(run.task))
    position, steps = player.start(), []
    for step, action in zip(run.steps, run.actions, strict=True):
        # Only sending the request shows whether it goes as a form, and which hidden fields go with it.
        after = player.advance(position, action)
        args = action.args
        if not action.is_message and (hidden := filled_in_fields()) is not None:
            args = {name: _as_field(value) for name, value in args.items()} | dict.fromkeys(hidden)
        position = after if args == action.args else player.advance(position, Action(action.tool, args))
        steps.append(msgspec.structs.replace(step, args=args))
    return None if steps == run.steps else msgspec.structs.replace(run, steps=steps)


def show_stored_arguments(position: Position, run: Run) -> Position:
    """Verifiers may read a step's arguments, so the migrated run's steps get back those of the file."""
    steps = []
    for step, stored in zip(position.steps, run.steps, strict=False):
        args = {
            name: stored.args[name] if value == _as_field(stored.args[name]) else value
            for name, value in step.action.args.items()
            if name in stored.args
        }
        steps.append(msgspec.structs.replace(step, action=Action(step.action.tool, args)))
    position.steps = tuple(steps)
    return position


def _as_field(value: Any) -> Any:
    """A list was sent as one field for each item, and a dict as one for each key."""
    if isinstance(value, list | dict) and not is_link(value):
        return [_as_text(item) for item in value]
    return _as_text(value)


def _as_text(value: Any) -> Any:
    """Texts and numbers are sent as they were, and a link is replaced by its value before it is sent."""
    return value if type(value) in (str, int, float) or is_link(value) else str(value)
