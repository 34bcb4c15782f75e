"""Turns logs into unreviewed runs, and sets what happens now beside what was logged."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from vhb.auditing import Oracle, Stance, oracle_for
from vhb.core.errors import InputError, SuiteFault, VhbError, unknown
from vhb.core.steps import Action
from vhb.core.suite import Suite
from vhb.core.verdict import Verdict
from vhb.importing.execution import execute, find_task
from vhb.importing.formats import ANY_VERIFIER, FORMATS, Rollout, read_rollout
from vhb.importing.records import log_files, read_records
from vhb.importing.results import ImportedRun, ImportResult, RewardCheck
from vhb.runs import files
from vhb.runs.format import Run, write_run
from vhb.runs.judge import Judge
from vhb.workers.door import DEFAULT_TIMEOUT, Door

# Behind the door, by task, for one import: a judge knows its thresholds, and an oracle is slow to make.
_judges: dict[str, Judge] = {}
_oracles: dict[str, Oracle] = {}


class _Examined(NamedTuple):
    entry: ImportedRun
    run: Run
    actions: tuple[Action, ...]


def import_logs(
    paths: Iterable[Path],
    suite: Suite | str,
    folder: Path | None,
    *,
    format_name: str | None = None,
    task: str | None = None,
    verifiers: Sequence[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
) -> ImportResult:
    """Write one run for each rollout into `folder`, if one is given. `task` overrides what the logs say."""
    if format_name is not None and format_name not in FORMATS:
        raise InputError(unknown("format", format_name, FORMATS))
    passes = []
    with Door(suite, timeout) as door:
        result = ImportResult(suite=door.run(_begin, task, verifiers))
        records = (
            (path, *entry) for path in list(log_files(paths)) for entry in enumerate(read_records(path), 1)
        )
        for path, number, record in records:
            place = f"record {number}, {record.place}"
            where = f"{path}: {place}" if record.place else str(path)
            if door.is_worn_out:
                result.bad_records.append(
                    f"{where}: gave up, so this and the records after it were not imported"
                )
                result.faults += 1
                break
            try:
                rollout = read_rollout(record, format_name)
                examined = door.run(_examine, rollout, f"{path.name}: {place}", task, verifiers)
            except (ValueError, RecursionError, SuiteFault) as error:
                problem = "nested too deeply" if isinstance(error, RecursionError) else error
                result.bad_records.append(f"{where}: {problem}")
                result.faults += isinstance(error, SuiteFault)
                continue
            result.runs.append(examined.entry)
            if folder and (folder / examined.entry.file).exists():  # It may have been labelled since.
                result.already_there += 1
            elif folder:
                write_run(folder / examined.entry.file, examined.run)
            if examined.entry.passed_by:
                passes.append((examined.entry, examined.actions, examined.run.answer))
        # Last, since the oracle calls every tool, and one that hangs must not cost a rollout.
        for entry, actions, answer in sorted(passes, key=lambda passed: passed[0].task):
            _add_opinion(door, entry, actions, answer)
    result.runs.sort(key=lambda run: run.opinion != "wrong")
    return result


def _add_opinion(door: Door, entry: ImportedRun, actions: tuple[Action, ...], answer: str) -> None:
    try:
        if door.is_worn_out:
            raise SuiteFault("the suite broke down too often")
        entry.opinion, entry.why = door.run(_opinion, entry.task, actions, answer)
    except VhbError as error:
        entry.opinion = "unknown"
        entry.notes.append(f"the oracle has no opinion: {error}")


def _begin(suite: Suite, task: str | None, verifiers: Sequence[str]) -> str:
    for name in verifiers:
        if name not in suite.verifiers:
            raise InputError(unknown("verifier", name, suite.verifiers))
    if task is not None:
        suite.task(task)
    _judges.clear()
    _oracles.clear()
    return suite.name


def _opinion(suite: Suite, task: str, actions: tuple[Action, ...], answer: str) -> tuple[Stance, str]:
    if task not in _oracles:
        _oracles.clear()
        _oracles[task] = oracle_for(suite, suite.task(task))
    opinion = _oracles[task].opinion_of(actions, answer)
    return opinion.stance, opinion.why


def _examine(
    suite: Suite, rollout: Rollout, source: str, task_id: str | None, asked: Sequence[str]
) -> _Examined:
    """Execute a rollout and ask the verifiers about it."""
    task = find_task(suite, rollout) if task_id is None else suite.task(task_id)
    try:
        execution = execute(suite, task, rollout)
    except (ValueError, RecursionError) as error:
        raise InputError(str(error) if isinstance(error, ValueError) else "nested too deeply") from None
    position, verifiers = execution.recorder.position, asked or list(suite.verifiers)
    judge = _judges.setdefault(task.id, Judge(suite, task))
    verdicts = {name: judge.verdict(name, position, execution.answer) for name in verifiers}
    logged = _logged_rewards(suite, rollout, verifiers)
    identity = hashlib.sha256(ascii((source, rollout.conversation.events)).encode()).hexdigest()[:12]
    entry = ImportedRun(
        file=f"{files.safe_name(task.id)}-{identity}.json",
        source=source,
        task=task.id,
        unfinished=rollout.unfinished,
        verdicts={name: verdict.outcome for name, verdict in verdicts.items()},
        rewards={name: _check(logged[name], verdicts[name], rollout) for name in verdicts if name in logged},
        outputs_compared=execution.compared,
        output_differences=execution.differences,
        notes=list(dict.fromkeys(execution.notes)),
    )
    entry.notes += [f"{name} {'; '.join(v.reasons)}" for name, v in verdicts.items() if v.error]
    fields = {"source": source, "model": rollout.model, "stop": rollout.unfinished}
    run = execution.recorder.finish(execution.answer, origin="import", **fields)
    return _Examined(entry, run, position.actions)


def _logged_rewards(suite: Suite, rollout: Rollout, verifiers: Sequence[str]) -> dict[str, float]:
    """By verifier. A lone reward that names no verifier of the suite is set beside each."""
    rewards = rollout.rewards
    if len(rewards) == 1 and (ANY_VERIFIER in rewards or not rewards.keys() & suite.verifiers.keys()):
        return dict.fromkeys(verifiers, *rewards.values())
    return rewards


def _check(logged: float, verdict: Verdict, rollout: Rollout) -> RewardCheck:
    now = None if verdict.error else float(verdict.passed) if verdict.score is None else verdict.score
    now = 0.0 if rollout.unfinished else now
    return RewardCheck(
        logged, now, now is not None and math.isclose(logged, now, abs_tol=1e-6), verdict.partial
    )
