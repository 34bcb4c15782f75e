from pathlib import Path
from typing import Annotated

import typer

from vhb.cli.options import JobsOption, JsonOption, SuiteOption, TimeoutOption
from vhb.cli.outputs import files_among, prepare, spare_the_suite, written_first
from vhb.reports.terminal import Terminal
from vhb.runs.inputs import refuse_to_overwrite
from vhb.runs.loading import DEFAULT_SUITE
from vhb.workers import DEFAULT_TIMEOUT


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Logs, or folders of them.")],
    suite: SuiteOption = None,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the runs go.")] = Path("imported_runs"),
    format_name: Annotated[
        str | None,
        typer.Option("--format", metavar="NAME", help="The format of the logs, if it is not detected."),
    ] = None,
    task: Annotated[str | None, typer.Option(metavar="ID", help="The task of every rollout.")] = None,
    verifier: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Ask only this verifier. Repeatable.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Write no runs. The logged calls are still made.")
    ] = False,
    jobs: JobsOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    json: JsonOption = None,
) -> None:
    """Execute logged rollouts again, and list the passes that look wrong.

    \b
    Example:
      vhb import rollouts.jsonl --suite examples/refunds.py
    """
    from vhb.collecting.importing.importer import import_logs
    from vhb.reports.import_text import print_bad_records, print_import

    folder = None if dry_run else out
    terminal = prepare(json, folder and folder / "run.json")
    refuse_to_overwrite(files_among(json), paths)
    spare_the_suite(suite or DEFAULT_SUITE, timeout, json)
    result = import_logs(
        paths,
        suite or DEFAULT_SUITE,
        folder,
        format_name=format_name,
        task=task,
        verifiers=verifier or (),
        timeout=timeout,
        jobs=jobs,
    )
    with written_first((json, result.to_json)):
        if result.runs:
            print_import(result, folder, suite, terminal)
        print_bad_records(result, Terminal(stderr=True))
    raise typer.Exit(result.exit_code)
