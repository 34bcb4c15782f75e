"""Takes a reference from the passes that agree, for a task that has none."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from vhb.auditing.rollouts.real_runs import RealRun
from vhb.core.data import canonical
from vhb.core.steps import Action
from vhb.core.task import Task
from vhb.spec.state.arguments import given_leaves
from vhb.spec.state.outputs import is_refusal, reveals
from vhb.spec.study.tool_access import ToolAccess
from vhb.text.instruction import Instruction
from vhb.text.tokens import has_digit, tokens

ADOPTED = "it has no reference of its own, and took one from its real passes"
_SHARE_THAT_AGREES = 2 / 3
# An audit changes each step of a reference in turn, and plays the rest again.
_MOST_STEPS = 200
_TOO_LONG = (
    f"its real passes have more than {_MOST_STEPS} steps, which is the limit for taking one as its reference"
)
_TOO_FEW = "too few of its real passes agree for one to serve as its reference"


class Adopted(NamedTuple):
    task: Task
    note: str


class _Candidate(NamedTuple):
    run: RealRun
    actions: list[Action]
    """Without those that were refused."""
    writes: list[Action]

    @property
    def values(self) -> set[str]:
        return {
            canonical([call.tool, path, value])
            for call in self.writes
            for path, value in given_leaves(call.args)
        }


def adopt_reference(
    trial: ToolAccess, peers: Sequence[RealRun], is_passed: Callable[[Sequence[Action], str], bool]
) -> Adopted:
    """Passes agree if they write with the same tools. A lone one serves if it would fail without any of its writes."""
    most = max((sum(run.verdicts.values()) for run in peers), default=0)
    groups: dict[tuple[str, ...], list[_Candidate]] = defaultdict(list)
    for run in peers:
        if sum(run.verdicts.values()) == most and (candidate := _candidate(trial, run)):
            groups[tuple(sorted(call.tool for call in candidate.writes))].append(candidate)
    # Any number of passes that do no work say nothing against one that does.
    working = [group for tools, group in groups.items() if tools] or list(groups.values())
    group = max(working, key=len, default=[])
    if not group or len(group) < _SHARE_THAT_AGREES * sum(map(len, working)):
        return Adopted(trial.task, _TOO_FEW)
    if not (short := [candidate for candidate in group if len(candidate.actions) <= _MOST_STEPS]):
        return Adopted(trial.task, _TOO_LONG)
    if len(group) == 1:
        (lone,) = group
        shorter = ([action for action in lone.actions if action is not write] for write in lone.writes)
        if not lone.writes or any(is_passed(actions, lone.run.answer) for actions in shorter):
            return Adopted(trial.task, _TOO_FEW)
    counts = Counter(value for candidate in group for value in candidate.values)
    best = max(short, key=lambda c: (sum(counts[value] - 1 for value in c.values), -len(c.actions)))
    facts = [] if best.writes else _agreed_fact(trial.task, [candidate.run.answer for candidate in group])
    task = replace(trial.task, reference=best.actions, answer=best.run.answer, facts=facts)
    return Adopted(task, ADOPTED if task.has_reference else _TOO_FEW)


def _candidate(trial: ToolAccess, run: RealRun) -> _Candidate | None:
    if (position := trial.play(map(trial.shared.general, run.actions))) is None:
        return None
    steps = [pair for pair in zip(position.actions, position.steps, strict=True) if not is_refusal(pair[1])]
    # A look-up may leave a mark, such as a mail that is now read.
    writes = [
        action
        for action, step in steps
        if step.changes and (step.action.args or not reveals(step, position.before))
    ]
    return _Candidate(run, [action for action, _ in steps], writes)


def _agreed_fact(task: Task, answers: Sequence[str]) -> list[str]:
    """The one value that all the answers give. Among several, some would be beside the point."""
    instruction = Instruction("\n".join(task.messages))
    shared = set.intersection(*(set(filter(has_digit, tokens(answer))) for answer in answers))
    own = [value for value in shared if not instruction.mentions(value)]
    return own if len(own) == 1 else []
