"""Replays one case in a worker, since the case may be one that hangs or crashes."""

from typing import NamedTuple

from vhb.auditing.results import Case, Finding
from vhb.auditing.trial import Trial
from vhb.core.errors import JobError
from vhb.core.steps import Step
from vhb.core.suite import Suite
from vhb.core.verdict import Verdict
from vhb.runs.format import Run
from vhb.runs.recording import Recorder, replay
from vhb.spec.state.catalogue import pattern_of
from vhb.spec.study.reference import play_reference
from vhb.workers import DEFAULT_TIMEOUT, Lost, open_pool
from vhb.workers.watch import Watch


class Replayed(NamedTuple):
    steps: tuple[Step, ...]
    verdicts: dict[str, Verdict]
    faults: list[str]
    run: Run | None
    volatile: tuple[str, ...] = ()
    """If the run does not replay, the paths to declare."""


def replay_case(address: str, finding: Finding, case: Case) -> Replayed:
    with open_pool(address, jobs=1, timeout=DEFAULT_TIMEOUT, cluster=None) as pool:
        replayed = next(pool.map(_replay, [(finding.id, case)]))[1]
    if isinstance(replayed, Lost):
        raise JobError(f"the case could not be replayed: {replayed.why}")
    return replayed


def _replay(suite: Suite, watch: Watch, job: tuple[str, Case]) -> Replayed:
    finding, case = job
    trial = Trial(suite, suite.task(case.task), watch)
    position = trial.play(case.actions, fresh=True)
    verdicts = trial.verdicts(position, case.answer) if position else {}
    misbehaved = [
        *trial.tool_faults.items(),
        *(entry for entry in trial.verifier_faults.items() if not verdicts[entry[0][0]].error),
    ]
    faults = [f"{name}: {fault.why}" for (name, _), fault in misbehaved]
    if position is None:
        return Replayed((), verdicts, faults, None)
    recorder = Recorder(suite, trial.task)
    for action in case.actions:
        recorder.step(action)
    run = recorder.finish(case.answer, origin="audit", source=f"finding {finding}")
    if replay(suite, run)[1] is None:
        return Replayed(position.steps, verdicts, faults, run)
    played = play_reference(trial, case.actions, case.answer)
    keys = [change.path for change in played.effect if str(change.path[-1]) in played.volatile_texts]
    varying = {*played.volatile, *(pattern_of(path, position.before) for path in keys)}
    return Replayed(position.steps, verdicts, faults, run, tuple(sorted(varying)))
