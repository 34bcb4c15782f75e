"""Makes sure that a server works on its private copy of the store, before the audit makes up any call.

A server that ignores `{store}` works on its own data, which is the user's. An audit would delete that.
"""

from weakref import WeakKeyDictionary

from vhb.auditing.trial import Trial
from vhb.core.environment import CannotStart, Running
from vhb.core.steps import Step
from vhb.core.task import Declarations
from vhb.runs.player import Player, Position
from vhb.spec.study.outputs import is_refusal
from vhb.spec.study.study import TASKS_CONSULTED

# POST is also used to search and to log in, so a question's reference may use it without changing anything.
_SURELY_WRITES = ("PUT ", "PATCH ", "DELETE ")
_NOT_SHOWN = (
    "no reference changes the store, so nothing shows that the server would write to its private copy"
)

_uses_its_copy: WeakKeyDictionary[Running, bool] = WeakKeyDictionary()


def check_store(trial: Trial) -> None:
    """Raises if a reference's write does not show in the store. If none writes, only reads may be made up."""
    suite, system = trial.suite, trial.suite.environment
    if not isinstance(system, Running):
        return
    if system not in _uses_its_copy:
        others = (Trial(suite, task, trial.watch) for task in suite.tasks[:TASKS_CONSULTED])
        _uses_its_copy[system] = sum(_changes_the_store(other, system) for other in others) > 0
    _uses_its_copy[system] |= _changes_the_store(trial, system)
    if not _uses_its_copy[system]:
        reading = {tool.name for tool in system.reading_tools()}
        trial.withheld_tools.update({tool: _NOT_SHOWN for tool in trial.tools if tool not in reading})


def _changes_the_store(trial: Trial, system: Running) -> bool:
    position = trial.play(map(trial.shared.general, trial.task.reference))
    return position is not None and wrote_to_store(system, trial.shared, position, trial.declared)


def wrote_to_store(system: Running, player: Player, position: Position, declared: Declarations) -> bool:
    """Whether the reference that was played to `position` changed the store. Raises if it should have."""
    if any(step.changes for step in position.steps):
        return True
    task = player.task
    reading = {tool.name for tool in system.reading_tools()}
    needs_a_change = task.feasible and not task.facts

    def is_write(tool: str, step: Step) -> bool:
        if step.action.is_message or is_refusal(step) or tool in reading or tool.startswith("GET "):
            return False
        return needs_a_change or tool.startswith(_SURELY_WRITES)

    writes = [step for tool, step in player.sources(position.steps) if is_write(tool, step)]
    if writes and "idle" not in declared.allow:
        raise CannotStart(
            f"task {task.id}: the server accepted {writes[-1].action}, and its store did not change. It may be "
            "working on other data than its private copy, so vhb stopped before it made up any call.\n"
            "  Check that the server takes its database or folder from the argument or variable that holds {store}.\n"
            "  If it writes after it has answered, give settle=SECONDS.\n"
            '  If the task rightly changes nothing, give it facts=[...] or allow=["idle"].'
        )
    return False
