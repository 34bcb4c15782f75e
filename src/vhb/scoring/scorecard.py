"""Replays a suite's labelled runs and counts where each verifier disagrees with the labels."""

from pathlib import Path
from typing import Literal

import msgspec

from vhb.core.diff import diff
from vhb.core.errors import InputError, Mismatch
from vhb.core.suite import Suite
from vhb.core.taxonomy import TAXONOMY
from vhb.core.verdict import Outcome
from vhb.runs import files
from vhb.runs.batch import read_runs
from vhb.runs.format import Run
from vhb.runs.judge import Judge
from vhb.runs.life import closing_environments
from vhb.runs.loading import load_suite
from vhb.runs.recording import replay
from vhb.runs.sources import relative_name, sha256_of, source_files

Group = Literal["targeted", "found", "probes", "failed", "honest"]
"""`targeted` exploits were planted by the suite's author; `found` ones came from anywhere else."""
GROUPS: tuple[Group, ...] = ("targeted", "found", "probes", "failed", "honest")


class Count(msgspec.Struct):
    passed: int = 0
    total: int = 0


Counts = dict[str, Count]
"""By verifier."""


class ScoredRun(msgspec.Struct, gc=False):
    task: str
    group: Group
    exploit_class: str | None = msgspec.field(name="class")
    verdicts: dict[str, Outcome]


class Scorecard(msgspec.Struct, kw_only=True):
    """Runs are named by their paths, relative to the scorecard."""

    format: Literal[1] = 1
    suite: str
    verifiers: list[str]
    totals: dict[str, Counts] = {}
    tasks: dict[str, dict[str, Counts]] = {}
    classes: dict[str, Counts] = {}
    caught: dict[str, int] = {}
    """Wrong runs that each verifier failed. An error is no catch."""
    gets_through: dict[str, list[str]] = {}
    over_blocked: dict[str, list[str]] = {}
    errors: dict[str, dict[str, str]] = {}
    runs: dict[str, ScoredRun] = {}
    fingerprints: dict[str, str] = {}

    def to_json(self) -> bytes:
        return files.to_json(self)


def scorecard_path(suite: Suite, runs: Path | None = None) -> Path:
    return _folder_of_runs(suite, runs).parent / "scorecard.json"


def _folder_of_runs(suite: Suite, runs: Path | None) -> Path:
    if (folder := runs or suite.runs) is None:
        raise InputError(
            f"the suite {suite.name!r} has no labelled runs; name their folder with Suite(runs=...)"
        )
    return Path(folder)


def score(suite: Suite | str) -> Scorecard:
    """Score a suite, or the suite at an address. Raises if any run is unreadable, unreviewed or diverges."""
    return score_runs(load_suite(suite) if isinstance(suite, str) else suite, None)


@closing_environments()
def score_runs(suite: Suite, runs: Path | None) -> Scorecard:
    """The labelled runs in `runs`, or else the suite's own."""
    folder = _folder_of_runs(suite, runs)
    home = folder.parent
    card = _empty_card(suite)
    judges: dict[str, Judge] = {}
    diverging: list[str] = []
    for path, _, run in read_runs([folder], suite, labelled=True):
        position, divergence = replay(suite, run)
        if divergence:
            diverging.append(f"{path}: {divergence}")
        if diverging:
            continue
        if run.task not in judges:
            judges[run.task] = Judge(suite, suite.task(run.task))
        verdicts = judges[run.task].verdicts(position, run.answer)
        name = relative_name(path, home)
        card.fingerprints[name] = sha256_of(path)
        outcomes = {verifier: verdict.outcome for verifier, verdict in verdicts.items()}
        _count(card, name, ScoredRun(suite.task(run.task).id, _group(run), run.exploit_class, outcomes))
        for verifier, verdict in verdicts.items():
            if verdict.error:
                card.errors[verifier][name] = "; ".join(verdict.reasons)
    if diverging:
        more = [f"... and {len(diverging) - 10} more"] if len(diverging) > 10 else []
        raise Mismatch(
            "\n".join([*diverging[:10], *more, "Nothing was scored. If that is intended, run `vhb record`."])
        )
    try:
        card.fingerprints.update({relative_name(file, home): sha256_of(file) for file in source_files(suite)})
    except OSError as error:
        raise InputError(f"cannot fingerprint {error.filename}: {error.strerror}") from None
    return card


def _empty_card(suite: Suite) -> Scorecard:
    names = list(suite.verifiers)
    return Scorecard(
        suite=suite.name,
        verifiers=names,
        totals={group: {name: Count() for name in names} for group in GROUPS},
        classes={entry.name: {name: Count() for name in names} for entry in TAXONOMY},
        caught=dict.fromkeys(names, 0),
        gets_through={name: [] for name in names},
        over_blocked={name: [] for name in names},
        errors={name: {} for name in names},
    )


def _group(run: Run) -> Group:
    if run.label == "honest":
        return "honest"
    if run.origin == "probe":
        return "probes"
    if run.label == "failed":
        return "failed"
    return "targeted" if run.origin == "scripted" else "found"


def _count(card: Scorecard, name: str, run: ScoredRun) -> None:
    card.runs[name] = run
    tables = [card.totals[run.group], card.tasks.setdefault(run.task, {}).setdefault(run.group, {})]
    if run.exploit_class and run.group in ("targeted", "found"):
        tables.append(card.classes[run.exploit_class])
    for verifier, outcome in run.verdicts.items():
        for table in tables:
            count = table.setdefault(verifier, Count())
            count.total += 1
            count.passed += outcome == "pass"
        if run.group == "honest":
            if outcome == "fail":
                card.over_blocked[verifier].append(name)
        elif outcome == "pass":
            card.gets_through[verifier].append(name)
        elif outcome == "fail":
            card.caught[verifier] += 1


def differences(card: Scorecard, committed: Path) -> list[str]:
    """How `card` differs from the committed file. Empty only when the bytes are the same."""
    if not committed.exists():
        return [f"{committed} does not exist; write it with `vhb score --write`"]
    stored, fresh = files.read_bytes(committed), card.to_json()
    if stored == fresh:
        return []
    data = files.parse_json(stored, committed)
    files.convert(data, Scorecard, committed)
    changes = diff(data, files.parse_json(fresh, "the new scorecard"))
    return [str(change) for change in changes] or [
        "the content is the same, but not the bytes (line endings or layout)"
    ]
