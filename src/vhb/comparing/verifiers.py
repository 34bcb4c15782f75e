"""Compares two verifiers on a suite's labelled runs, its references, and the cases that an audit finds for either."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from vhb.auditing import AuditResult, Options, Trial, run_audit
from vhb.comparing.cases import audited_tasks, known_cases, spelt_out
from vhb.comparing.results import Comparison, Entry
from vhb.comparing.saved import expected_of
from vhb.core.errors import InputError, JobError, unknown
from vhb.core.steps import Action
from vhb.core.suite import Suite
from vhb.core.verdict import Outcome
from vhb.scoring.scorecard import score
from vhb.workers import Lost, open_pool
from vhb.workers.watch import Watch


class _Known(NamedTuple):
    name: str
    actions: Sequence[Action]
    answer: str
    expected: Outcome
    why: str = ""


def compare_verifiers(suite: Suite, before: str, after: str, options: Options) -> Comparison:
    for name in (before, after):
        if name not in suite.verifiers:
            raise InputError(f"{unknown('verifier', name, suite.verifiers)} (the suite is {suite.name})")
    if before == after:
        raise InputError(f"{before} would be compared with itself; name two verifiers, or two saved results")
    comparison = Comparison(before=before, after=after, unit="run")
    labelled = score(suite).runs if suite.runs else {}
    result = run_audit(suite.address or suite, replace(options, verifiers=[before, after]))
    for name, run in labelled.items():
        if run.task in result.tasks:
            comparison.compared += 1
            entry = Entry(name=name, task=run.task)
            comparison.add(entry, expected_of(run), run.verdicts[before], run.verdicts[after])
    known = _known_runs(suite, result)
    jobs = [(task, runs, (before, after)) for task, runs in known.items()]
    with open_pool(suite.address or suite, jobs=options.jobs, timeout=options.timeout, cluster=None) as pool:
        judged = dict(pool.map(_judge, jobs))
    for index, (task, runs) in enumerate(known.items()):
        if isinstance(outcomes := judged[index], Lost):
            raise JobError(f"the cases of {task} could not be judged: {outcomes.why}")
        for case, (then, now) in zip(runs, outcomes, strict=True):
            comparison.compared += 1
            entry = Entry(name=case.name, task=task, run=spelt_out(case.actions, case.answer), why=case.why)
            comparison.add(entry, case.expected, then, now)
    _compare_faults(result, comparison)
    for name in (before, after):
        for task in sorted(result.tasks.keys() - audited_tasks(result, name)):
            comparison.not_compared.append(
                f"{name} was not audited on {task}: {'; '.join(result.tasks[task].notes)}"
            )
    return comparison


def _known_runs(suite: Suite, result: AuditResult) -> dict[str, list[_Known]]:
    """By task, each distinct run once. A reference counts as right if either verifier could be audited with it."""
    runs = [
        (case.task, _Known(finding.title, case.actions, case.answer, expected, case.why))
        for finding, case, expected in known_cases(result)
    ]
    for name, summary in result.tasks.items():
        if summary.verifiers and (task := suite.task(name)).has_reference:
            runs.append((name, _Known("the reference", task.reference, task.answer, "pass")))
    distinct: dict[str, dict[object, _Known]] = {}
    for name, run in runs:
        distinct.setdefault(name, {}).setdefault(
            (*(action.spelling for action in run.actions), run.answer), run
        )
    return {name: list(found.values()) for name, found in distinct.items()}


def _judge(suite: Suite, watch: Watch, job: tuple[str, list[_Known], tuple[str, str]]) -> list[list[Outcome]]:
    """Runs in a worker, since a case that was found for one verifier may hang the other."""
    task, runs, verifiers = job
    trial = Trial(suite, suite.task(task), watch)
    outcomes = []
    for run in runs:
        if (position := trial.play(run.actions, fresh=True)) is None:
            raise JobError(f"a case of {task} can no longer be played: {spelt_out(run.actions, run.answer)}")
        outcomes.append([trial.verdict(name, position, run.answer).outcome for name in verifiers])
    return outcomes


def _compare_faults(result: AuditResult, comparison: Comparison) -> None:
    """Errors and unsteady verdicts have no right verdict to compare with, so they go by their cause."""
    faults: dict[tuple[str, str], dict[str, Entry]] = {}
    for finding in result.findings:
        for case in (
            finding.cases if finding.verifier and finding.kind in ("unstable", "verifier_error") else ()
        ):
            entry = Entry(
                name=finding.title, task=case.task, run=spelt_out(case.actions, case.answer), why=case.why
            )
            faults.setdefault((case.task, finding.cause), {})[finding.verifier] = entry
    audited = audited_tasks(result, comparison.after)
    for (task, _), entries in faults.items():
        if comparison.after in entries:
            (comparison.still_mistaken if len(entries) == 2 else comparison.new_errors).append(
                entries[comparison.after]
            )
        elif task in audited:
            comparison.fixed.append(entries[comparison.before])
