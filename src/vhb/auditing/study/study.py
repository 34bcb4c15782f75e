"""Gathers what can be learnt about one task. It is the only part of judging that calls tools unasked."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from vhb.auditing.guesses.wording import Wording
from vhb.auditing.study.generated_ids import find_id_counters
from vhb.auditing.study.playground import Playground
from vhb.auditing.study.reference import Reference, UnusableReference, play_reference
from vhb.auditing.study.side_effects import find_side_effects
from vhb.auditing.study.survey import Call, Survey, survey_tools
from vhb.auditing.study.values import Values
from vhb.core.links import has_links
from vhb.core.paths import Paths

# Other tasks' references show how tools are called. The first few dozen have shown nearly every tool.
TASKS_CONSULTED = 50


@dataclass(frozen=True)
class Study:
    trial: Playground
    wording: Wording
    reference: Reference
    values: Values
    survey: Survey
    side_effects: Paths
    """Where merely using a tool leaves a mark: log entries, counters, "read" flags."""
    honest: list[Reference]
    """The labelled honest runs that still do what they did. Each is a further reference."""


def study_task(trial: Playground, *, survey: bool = True, side_effects: Iterable[str] = ()) -> Study:
    """With `survey=False` only the good runs' tools are called. `side_effects` come from an earlier survey."""
    task, state = trial.task, trial.start.state
    wording = Wording(task.instruction)
    reference = play_reference(trial, list(task.reference), task.answer)
    elsewhere = [
        trial.shared.general(action)
        for other in trial.tasks[:TASKS_CONSULTED]
        for action in other.reference
        if not has_links(action)
    ]
    values = Values(reference.position, reference.again, wording, trial.tools, elsewhere)
    surveyed = survey_tools(trial, values, reference.position) if survey else Survey()
    calls = list(map(Call, reference.actions, reference.position.steps))
    marks = Paths(side_effects or find_side_effects(calls, surveyed.calls, state))
    counters = tuple(find_id_counters([step for _, step in (*calls, *surveyed.calls)], state))
    honest = [replace(run, counters=counters) for run in _play_honest_runs(trial)]
    return Study(trial, wording, replace(reference, counters=counters), values, surveyed, marks, honest)


def _play_honest_runs(trial: Playground) -> Iterator[Reference]:
    for run in trial.honest_runs:
        try:
            played = play_reference(trial, run.actions, run.answer)
        except UnusableReference:
            continue
        # A label holds for what the run did when it was labelled.
        steps = zip(run.steps, played.position.steps, strict=True)
        if all(
            then.ok is None or (then.ok == now.ok and len(then.changes) == len(now.changes))
            for then, now in steps
        ):
            yield played
