"""The runs that wait for a label: run files, and the cases in an audit's result."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vhb.auditing import AuditResult, Case, Finding
from vhb.collecting.reviewing.inbox import INBOX, labelled_folder
from vhb.core.errors import InputError, unknown
from vhb.core.suite import Suite
from vhb.runs import files
from vhb.runs.batch import check_run
from vhb.runs.format import RecordedStep, Run
from vhb.runs.loading import load_named_suite


@dataclass(frozen=True)
class Pending:
    suite: Suite
    run: Run
    path: Path
    finding: str | None = None
    """The id of the finding, if `path` is an audit's result and the run is one of its cases."""

    def __str__(self) -> str:
        return f"{self.path} ({self.finding})" if self.finding else str(self.path)


@dataclass
class Queue:
    pending: list[Pending] = field(default_factory=list)
    labelled: int = 0
    """Runs that were passed over because they have their label."""
    problems: list[str] = field(default_factory=list)


def usual_places(suite: Suite | None) -> list[Path]:
    """The inbox, and the suite's own folder, where `vhb record` takes back a label whose run has changed."""
    labelled = labelled_folder(suite or load_named_suite(None, ""))
    return [folder for folder in (INBOX, labelled) if folder and folder.is_dir()]


def gather(paths: Iterable[Path], suite: Suite | None, findings: Sequence[str] = ()) -> Queue:
    """A bad file is a problem to report, and keeps no other run from its review."""
    queue = Queue()
    seen: set[Path] = set()
    known_ids: set[str] = set()
    for given in paths:
        try:
            listed = list(files.json_files([given]))
        except InputError:  # A folder with no runs is an inbox that has been worked through.
            continue
        for path in listed:
            if path.resolve() in seen:
                continue
            seen.add(path.resolve())
            try:
                for item in list(_read(path, suite, findings, known_ids)):
                    if item.run.label == "unreviewed":
                        queue.pending.append(item)
                    else:
                        queue.labelled += 1
            except InputError as error:
                queue.problems.append(str(error))
    if missing := [name for name in findings if name not in known_ids]:
        raise InputError("\n".join([*queue.problems, unknown("finding", missing[0], known_ids)]))
    return queue


def _read(path: Path, suite: Suite | None, wanted: Sequence[str], known_ids: set[str]) -> Iterator[Pending]:
    data = files.parse_json(files.read_bytes(path), path)
    runs: list[tuple[Run, str | None]] = []
    if isinstance(data, dict) and "findings" in data:
        result = files.convert(data, AuditResult, path)
        known_ids.update(finding.id for finding in (*result.findings, *result.leads))
        # A lead comes up only when it is named.
        chosen = (
            [f for f in (*result.findings, *result.leads) if f.id in wanted] if wanted else result.findings
        )
        runs = [(_run_of(result, finding, case), finding.id) for finding in chosen for case in finding.cases]
    elif not wanted:
        runs = [(files.convert(data, Run, path), None)]
    for run, finding_id in runs:
        owner = suite or load_named_suite(run.suite, path)
        check_run(path, owner, run, labelled=False)
        yield Pending(owner, run, path, finding_id)


def _run_of(result: AuditResult, finding: Finding, case: Case) -> Run:
    """The case without the oracle's opinion or its class: a label is authored, never computed."""
    return Run(
        suite=result.suite,
        task=case.task,
        origin="audit",
        steps=[RecordedStep(action.tool, action.args) for action in case.actions],
        answer=case.answer,
        source=f"finding {finding.id}",
    )
