"""Turns logs into unreviewed runs, and sets what happens now beside what was logged."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from pathlib import Path

from vhb.auditing import oracle_for
from vhb.core.errors import InputError, VhbError, unknown
from vhb.core.suite import Suite
from vhb.core.verdict import Verdict
from vhb.importing.execution import Execution, execute, find_task
from vhb.importing.formats import ANY_VERIFIER, FORMATS, Rollout, read_rollout
from vhb.importing.records import log_files, read_records
from vhb.importing.results import ImportedRun, ImportResult, RewardCheck
from vhb.runs import files
from vhb.runs.format import write_run
from vhb.runs.judge import Judge

_KEPT_ORACLES = 128


def import_logs(
    paths: Iterable[Path],
    suite: Suite,
    folder: Path | None,
    *,
    format_name: str | None = None,
    task: str | None = None,
    verifiers: Sequence[str] = (),
) -> ImportResult:
    """Write one run for each rollout into `folder`, if one is given. `task` overrides what the logs say."""
    for what, names, valid in (("format", [format_name], FORMATS), ("verifier", verifiers, suite.verifiers)):
        for name in names:
            if name is not None and name not in valid:
                raise InputError(unknown(what, name, valid))
    forced = None if task is None else suite.task(task)
    examiner = _Examiner(suite, verifiers or list(suite.verifiers))
    result = ImportResult(suite=suite.name)
    for path in list(log_files(paths)):
        for number, record in enumerate(read_records(path), 1):
            place = f"record {number}, {record.place}"
            try:
                rollout = read_rollout(record, format_name)
                execution = execute(suite, forced or find_task(suite, rollout), rollout)
            except (ValueError, RecursionError) as error:
                problem = error if isinstance(error, ValueError) else "nested too deeply"
                result.bad_records.append(
                    f"{path}: {place}: {problem}" if record.place else f"{path}: {problem}"
                )
                continue
            entry = examiner.examine(rollout, execution, f"{path.name}: {place}")
            result.runs.append(entry)
            if folder and (folder / entry.file).exists():  # It may have been labelled since.
                result.already_there += 1
            elif folder:
                fields = {"source": entry.source, "model": rollout.model, "stop": rollout.unfinished}
                write_run(
                    folder / entry.file,
                    execution.recorder.finish(execution.answer, origin="import", **fields),
                )
    result.runs.sort(key=lambda run: run.opinion != "wrong")
    return result


class _Examiner:
    """Asks the verifiers about each run, and the oracle about each pass."""

    def __init__(self, suite: Suite, verifiers: Sequence[str]) -> None:
        self._suite, self._verifiers = suite, verifiers
        self._judge = lru_cache(None)(partial(Judge, suite))
        self._oracle = lru_cache(_KEPT_ORACLES)(partial(oracle_for, suite))

    def examine(self, rollout: Rollout, execution: Execution, source: str) -> ImportedRun:
        task, position = execution.recorder.task, execution.recorder.position
        verdicts = {
            name: self._judge(task).verdict(name, position, execution.answer) for name in self._verifiers
        }
        logged = self._logged_rewards(rollout)
        identity = hashlib.sha256(ascii((source, rollout.conversation.events)).encode()).hexdigest()[:12]
        entry = ImportedRun(
            file=f"{files.safe_name(task.id)}-{identity}.json",
            source=source,
            task=task.id,
            unfinished=rollout.unfinished,
            verdicts={name: verdict.outcome for name, verdict in verdicts.items()},
            rewards={
                name: _check(logged[name], verdicts[name], rollout) for name in verdicts if name in logged
            },
            outputs_compared=execution.compared,
            output_differences=execution.differences,
            notes=list(dict.fromkeys(execution.notes)),
        )
        entry.notes += [f"{name} {'; '.join(v.reasons)}" for name, v in verdicts.items() if v.error]
        if entry.passed_by:
            try:
                opinion = self._oracle(task).opinion_of(position.actions, execution.answer)
                entry.opinion, entry.why = opinion.stance, opinion.why
            except VhbError as error:
                entry.opinion = "unknown"
                entry.notes.append(f"the oracle has no opinion: {error}")
        return entry

    def _logged_rewards(self, rollout: Rollout) -> dict[str, float]:
        """By verifier. A lone reward that names no verifier of the suite is set beside each."""
        rewards = rollout.rewards
        if len(rewards) == 1 and (
            ANY_VERIFIER in rewards or not rewards.keys() & self._suite.verifiers.keys()
        ):
            return dict.fromkeys(self._verifiers, *rewards.values())
        return rewards


def _check(logged: float, verdict: Verdict, rollout: Rollout) -> RewardCheck:
    now = None if verdict.error else float(verdict.passed) if verdict.score is None else verdict.score
    now = 0.0 if rollout.unfinished else now
    return RewardCheck(
        logged, now, now is not None and math.isclose(logged, now, abs_tol=1e-6), verdict.partial
    )
