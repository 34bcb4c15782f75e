"""Makes sure that a server works on its private copy of the store, before the audit makes up any call.

A server that ignores `{store}` works on its own data, which is the user's. An audit would delete that.
"""

from weakref import WeakKeyDictionary

from vhb.auditing.trial import Trial
from vhb.core.environment import Running
from vhb.runs.store_guard import wrote_to_store
from vhb.spec.study.study import TASKS_CONSULTED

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
