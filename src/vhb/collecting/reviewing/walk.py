"""Walks through a queue, and files each run as soon as it has its label."""

from collections.abc import Callable

from vhb.collecting.reviewing.filing import Cabinet, Decision, play
from vhb.collecting.reviewing.interview import Quit
from vhb.collecting.reviewing.queue import Pending, Queue
from vhb.core.errors import InputError, Mismatch
from vhb.core.suite import Suite
from vhb.reports.terminal import Terminal, command, counted
from vhb.runs.loading import DEFAULT_SUITE
from vhb.runs.player import Position

Decider = Callable[[Pending, Position], Decision | None]


def review(queue: Queue, cabinet: Cabinet, decide: Decider, out: Terminal) -> None:
    """Raises at the end for the runs that could not be read, or that no longer replay."""
    for item in queue.pending:  # Before anyone works on a label that has nowhere to go.
        cabinet.folder(item.suite)
    filed = 0
    diverging: list[str] = []
    for number, item in enumerate(queue.pending, 1):
        out.line((f"[{number} of {len(queue.pending)}] {item}", "bold"))
        try:
            filed += _review_one(item, cabinet, decide, out)
        except Mismatch as error:
            diverging.append(str(error))
            out.line(("It cannot be filed; see below.", "yellow"))
        except Quit:
            break
        out.line()
    if queue.pending:
        advice = f" Count them with `{_score_command(queue.pending[0].suite, cabinet)}`." if filed else ""
        out.line(f"Filed {filed} of {counted(len(queue.pending), 'run')}.{advice}")
    elif not queue.problems:
        others = f" ({queue.labelled:,} labelled already)" if queue.labelled else ""
        out.line(f"No run is unreviewed{others}.")
    if queue.problems or diverging:
        raise (InputError if queue.problems else Mismatch)("\n".join([*queue.problems, *diverging]))


def _score_command(suite: Suite, cabinet: Cabinet) -> str:
    folder = cabinet.folder(suite)
    named = [suite.address] if suite.address and suite.address != DEFAULT_SUITE else []
    return command("vhb", "score", *named, *([] if folder == suite.runs else ["--runs", str(folder)]))


def _review_one(item: Pending, cabinet: Cabinet, decide: Decider, out: Terminal) -> bool:
    twin = cabinet.twin(item)
    # An audit's result stays as it is, so its cases come up again. Two agents can do the same, and both count.
    if twin and item.finding:
        out.line(f"The same actions and answer are already filed as {twin}.")
        return False
    run, position = play(item)
    decision = decide(item, position)
    if decision is None:
        return False
    label = " ".join(filter(None, (decision.label, decision.exploit_class)))
    out.line((f"Filed as {label}: ", "green"), str(cabinet.file(item, run, decision)))
    if twin:  # Only now, since its name gives away a label.
        out.line((f"It has the same actions and answer as {twin}, and the scorecard counts both.", "yellow"))
    return True
