"""Finds the tasks that a baseline or an answered lead names by a row's number, and not by its ID.

Rows may have been added or removed since the file was written, so what it stores of a row decides before the number.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Sequence

from vhb.auditing.engine.baseline import Baseline
from vhb.auditing.results import Case, TaskSummary
from vhb.auditing.settlements import Settlements, task_digest
from vhb.core.errors import JobError
from vhb.core.suite import Suite
from vhb.workers import Lost, Pool
from vhb.workers.watch import Watch

Renamed = dict[str, str]
_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


def rename_tasks(pool: Pool, baseline: Baseline, settlements: Settlements) -> Renamed:
    """Puts IDs in place of the numbers, in memory only. Returns the ID for each number in the baseline."""
    names = [*baseline.stored_cases(), *(entry.task for entry in settlements.settled)]
    if not any(map(str.isdecimal, names)):
        return {}
    found = next(pool.map(_find_tasks, [(baseline, settlements)]))[1]
    if isinstance(found, Lost):
        raise JobError(f"the suite could not be read: {found.why}")
    renamed, settled_tasks = found
    baseline.rename_tasks(renamed)
    for entry, task in zip(settlements.settled, settled_tasks, strict=True):
        entry.task = task
    return renamed


def _find_tasks(
    suite: Suite, watch: Watch, stored: tuple[Baseline, Settlements]
) -> tuple[Renamed, list[str]]:
    """The ID for each number in the baseline, and the task of each answered lead."""
    baseline, settlements = stored
    numbers = {task: int(alias) for alias, task in suite.aliases.items() if alias.isdecimal()}
    by_fact: dict[str, list[str]] = defaultdict(list)
    by_digest: dict[str, list[str]] = defaultdict(list)
    for task in (task for task in suite.tasks if task.id in numbers):
        by_digest[task_digest(TaskSummary(instruction=task.instruction, answer=task.answer))].append(task.id)
        for fact in task.facts:
            by_fact[repr(fact)].append(task.id)

    def nearest(name: str, tasks: Sequence[str], shift: int = 0) -> str:
        in_place = suite.aliases.get(name, name)
        return min(tasks, key=lambda task: abs(numbers[task] - int(name) - shift), default=in_place)

    renamed: Renamed = {}
    stored_cases, shift = baseline.stored_cases(), 0
    for name in sorted(filter(str.isdecimal, stored_cases), key=int):
        cases = [finding.cases[0] for finding in stored_cases[name]]
        tasks = [task for fact in _most_quoted(cases, by_fact) for task in by_fact[fact]]
        # Of rows with one answer, the likeliest has moved as far as the row before it.
        renamed[name] = nearest(name, tasks, shift)
        shift = numbers[renamed[name]] - int(name) if tasks else shift
    return renamed, [
        nearest(entry.task, by_digest[entry.task_digest]) if entry.task.isdecimal() else entry.task
        for entry in settlements.settled
    ]


def _most_quoted(cases: Sequence[Case], facts: Container[str]) -> list[str]:
    """A case holds no prompt, but its reason quotes the row's right answer, and at times a wrong one."""
    counts = Counter(text for case in cases for text in set(_QUOTED.findall(case.why)))
    most = max(counts.values(), default=0)
    return [text for text, count in counts.items() if count == most and text in facts]
