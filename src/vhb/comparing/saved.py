"""Compares two saved scorecards, or two saved audit results."""

from pathlib import Path

from vhb.auditing import AuditResult, Case, Finding
from vhb.comparing.cases import audited_tasks, spelt_out
from vhb.comparing.results import Comparison, Entry
from vhb.core.errors import InputError
from vhb.core.verdict import Outcome
from vhb.runs import files
from vhb.scoring.scorecard import Scorecard, ScoredRun

# For each kind of finding, the right verdict and the one that was given.
_MISTAKES: dict[str, tuple[Outcome, Outcome]] = {
    "false_accept": ("fail", "pass"),
    "false_reject": ("pass", "fail"),
    "broken_reference": ("pass", "fail"),
    "unstable": ("pass", "error"),
    "verifier_error": ("pass", "error"),
}


def compare_files(before: Path, after: Path) -> Comparison:
    old, new = _read(before), _read(after)
    if old.suite != new.suite:
        raise InputError(f"{before} is of the suite {old.suite!r}, and {after} of {new.suite!r}")
    if isinstance(old, Scorecard) and isinstance(new, Scorecard):
        comparison = Comparison(before=before.name, after=after.name, unit="verdict")
        _compare_scorecards(old, new, comparison)
    elif isinstance(old, AuditResult) and isinstance(new, AuditResult):
        comparison = Comparison(before=before.name, after=after.name, unit="audited task")
        _compare_audits(old, new, comparison)
    else:
        raise InputError(f"of {before} and {after}, one is a scorecard and the other an audit's result")
    return comparison


def _read(path: Path) -> Scorecard | AuditResult:
    data = files.parse_json(files.read_bytes(path), path)
    if isinstance(data, dict) and "fingerprints" in data:
        return files.convert(data, Scorecard, path)
    if not isinstance(data, dict) or "leads" not in data:
        raise InputError(f"{path}: not what `vhb score --json` or `vhb audit --json` writes")
    result = files.convert(data, AuditResult, path)
    if not result.complete:
        raise InputError(f"{path}: that audit was interrupted, so a missing finding means nothing")
    return result


def _pairs(old: list[str], new: list[str], comparison: Comparison) -> list[tuple[str, str]]:
    """Verifiers go by name, except that a lone one may have been renamed."""
    if len(old) == len(new) == 1:
        return [(old[0], new[0])]
    comparison.not_compared += [f"the verifier {name}: in one file only" for name in sorted({*old} ^ {*new})]
    return [(name, name) for name in old if name in new]


def expected_of(run: ScoredRun) -> Outcome:
    return "pass" if run.group == "honest" else "fail"


def _compare_scorecards(old: Scorecard, new: Scorecard, comparison: Comparison) -> None:
    pairs = _pairs(old.verifiers, new.verifiers, comparison)
    for name in sorted({*old.runs, *new.runs}):
        if name not in old.runs or name not in new.runs:
            comparison.not_compared.append(f"{name}: in one file only")
        elif old.fingerprints.get(name) != new.fingerprints.get(name):
            comparison.not_compared.append(f"{name}: the run itself changed")
        else:
            then, now = old.runs[name], new.runs[name]
            for earlier, later in pairs:
                comparison.compared += 1
                entry = Entry(name=name, task=now.task, verifier=later)
                comparison.add(entry, expected_of(now), then.verdicts[earlier], now.verdicts[later])


def _compare_audits(old: AuditResult, new: AuditResult, comparison: Comparison) -> None:
    """A finding counts as absent only from an audit that put the verifier to the test on that task."""
    if old.settings != new.settings:
        raise InputError(
            "the two audits did not try the same runs; make both with one --budget, --seed and --probes-only"
        )
    _follow_rows(old, new)
    for earlier, later in _pairs(list(old.verifiers), list(new.verifiers), comparison):
        sides = _cases(old, earlier), _cases(new, later)
        tested = audited_tasks(old, earlier), audited_tasks(new, later)
        comparison.compared += len(tested[0] & tested[1])
        comparison.not_compared += [
            f"{later} on {task}: audited in one file only" for task in sorted(tested[0] ^ tested[1])
        ]
        for key, (finding, case) in (sides[0] | sides[1]).items():
            expected, mistake = _MISTAKES[finding.kind]
            if all(key in side or case.task in tasks for side, tasks in zip(sides, tested, strict=True)):
                run = spelt_out(case.actions, case.answer)
                entry = Entry(name=finding.title, task=case.task, verifier=later, run=run, why=case.why)
                then, now = (mistake if key in side else expected for side in sides)
                comparison.add(entry, expected, then, now)


def _follow_rows(old: AuditResult, new: AuditResult) -> None:
    """Where the old audit names a row by its number, it takes the ID of the new task that is the same."""
    ids = {(task.instruction, task.answer): name for name, task in new.tasks.items() if name not in old.tasks}
    renamed = {
        name: ids.pop((task.instruction, task.answer), name)
        for name, task in old.tasks.items()
        if name.isdecimal() and name not in new.tasks
    }
    old.tasks = {renamed.get(name, name): task for name, task in old.tasks.items()}
    for case in (case for finding in old.findings for case in finding.cases):
        case.task = renamed.get(case.task, case.task)


def _cases(result: AuditResult, verifier: str) -> dict[tuple[str, ...], tuple[Finding, Case]]:
    own = (finding for finding in result.findings if finding.verifier in (verifier, ""))
    return {(f.kind, f.cause, f.subject, case.task): (f, case) for f in own for case in f.cases}
