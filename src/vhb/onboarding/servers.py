"""Finds what a server does that its store does not show: writing after its answer, and remembering."""

import re
import time
from collections.abc import Iterator, Sequence
from itertools import islice, product
from pathlib import PurePath

from vhb.core.data import shared_start
from vhb.core.diff import diff
from vhb.core.environment import Running, Tool
from vhb.core.globs import is_among
from vhb.core.links import has_links
from vhb.core.steps import Action, Step
from vhb.runs.masking import without_clocks
from vhb.runs.player import Player, Position

_SECONDS_FOR_LATE_WRITES = 0.3
# A random value can be the same twice by chance, and will not be so in every round.
_ROUNDS = 2
_MOST_LOOKS = 40
_GUESSES = 3
_SHOWN, _SHOWN_BEFORE_A_DIFFERENCE = 80, 30
# A time, a duration or a token stays in one piece, so that no part of it can agree by chance.
_WORD = re.compile(r"[\w.:+/=-]+")

Sight = dict[str, str]
"""For each call of a play, in words, all that it returned and changed."""


def files_of_records(steps: Sequence[Step]) -> list[str]:
    """JSON files that a call rewrites without naming them, and that the state holds as texts."""
    return [
        name
        for step in steps
        for kind, name in (change.path for change in step.changes if len(change.path) == 2)
        if kind == "files"
        and str(name).endswith((".json", ".jsonl", ".ndjson"))
        and not any(PurePath(name).stem in str(value) for value in step.action.args.values())
    ]


def late_write(player: Player) -> str | None:
    position = player.start()
    for action in player.task.reference:
        position = player.advance(position, action)
        if what := write_after(player, position):
            return what
    return None


def write_after(player: Player, position: Position) -> str | None:
    """What the server writes soon after the step that it has just answered."""
    time.sleep(_SECONDS_FOR_LATE_WRITES)
    changes = diff(position.state.data, player.use("state", 0))
    return f"after the server had answered {position.steps[-1].action}, {changes[0]}" if changes else None


def remembered(system: Running, player: Player, never_call: Sequence[str]) -> str | None:
    """What a server that has served a run shows otherwise than a new one does, over the same store."""
    player.start()
    looks = list(_looks(system.reading_tools(), player, never_call))[:_MOST_LOOKS]

    def on_a_new_server() -> Sight:
        system.restart()
        return _observe(player, looks, looks)

    # New servers come before and after the used one, so that whatever a clock moves differs between them too.
    new = on_a_new_server()
    suspects = list(new)
    for _ in range(_ROUNDS):
        system.restart()
        _observe(player, [], looks)
        used = _observe(player, looks, looks)
        suspects = [call for call in suspects if new[call] != used[call]]
        again = on_a_new_server() if suspects else {}
        if not (
            suspects := [
                call for call in suspects if _steady_part_differs(new[call], again[call], used[call])
            ]
        ):
            return None
    ours, theirs = new[suspects[0]], used[suspects[0]]
    start = max(0, shared_start(ours, theirs) - _SHOWN_BEFORE_A_DIFFERENCE)
    ours, theirs = ("..." * bool(start) + text[start : start + _SHOWN] for text in (ours, theirs))
    return f"{suspects[0]} gives {ours} on a new server, and {theirs} after a run and a reset"


def _looks(tools: Sequence[Tool], player: Player, never_call: Sequence[str]) -> Iterator[Action]:
    """Reads of what the reference touches. Nothing else is called, since `never_call` may not be filled in yet."""
    calls = [player.general(a) for a in player.task.reference if not a.is_message and not has_links(a)]
    passed = [item for call in calls for item in call.args.items()]
    for tool in tools:
        options = [
            [value for name, value in passed if name == needed]
            or [value for _, value in passed if isinstance(value, str | int)][:_GUESSES]
            for needed in tool.parameters.get("required", ())
        ]
        for values in islice(product(*options), _GUESSES):
            action = Action(tool.name, dict(zip(tool.parameters.get("required", ()), values, strict=True)))
            if not any(is_among(name, never_call) for name in (tool.name, player.concrete(action).tool)):
                yield action


def _observe(player: Player, before: Sequence[Action], after: Sequence[Action]) -> Sight:
    """Play the reference between two rounds of reads."""
    reference = player.task.reference
    times = ["at the start"] * len(before) + [f"as step {n + 1}" for n in range(len(reference))]
    times += ["at the end"] * len(after)
    steps = player.play([*before, *reference, *after]).steps
    return {
        f"{action} {when}": "; ".join([_shown(step), *map(str, step.changes)])
        for action, step, when in zip([*before, *reference, *after], steps, times, strict=True)
    }


def _shown(step: Step) -> str:
    output = step.output
    if isinstance(output, dict) and {"status", "text"} <= output.keys():
        output = f"{output['status']} {output['text']}"
    return str(output) if step.ok else f"the refusal {output}"


def _steady_part_differs(new: str, again: str, used: str) -> bool:
    """Ids and times differ between two new servers as well, and say nothing."""
    words, others, theirs = (_WORD.findall(without_clocks(text)) for text in (new, again, used))
    if len(words) != len(others):
        return False
    return len(words) != len(theirs) or any(
        a == b != c for a, b, c in zip(words, others, theirs, strict=True)
    )
