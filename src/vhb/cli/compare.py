from pathlib import Path
from typing import Annotated

import typer

from vhb.auditing import Options
from vhb.cli.options import JobsOption, JsonOption, SuiteOption, TasksOption, TimeoutOption
from vhb.cli.outputs import files_among, prepare, written_first
from vhb.comparing.saved import compare_files
from vhb.comparing.verifiers import compare_verifiers
from vhb.core.errors import InputError
from vhb.reports.comparison_text import print_comparison
from vhb.runs.loading import DEFAULT_SUITE
from vhb.workers import DEFAULT_TIMEOUT


def command(
    before: Annotated[str, typer.Argument(help="A verifier, or the JSON of a scorecard or an audit.")],
    after: Annotated[str, typer.Argument(help="Another of the same kind.")],
    suite: SuiteOption = None,
    task: TasksOption = None,
    budget: Annotated[int | None, typer.Option(metavar="RUNS", help="Runs a task, for the audit.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="The seed of the audit's search.")] = None,
    jobs: JobsOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    json: JsonOption = None,
) -> None:
    """Show what a change fixed, what newly gets through, and what honest work newly fails.

    Two verifiers are compared by an audit, which really calls every tool that is not in never_call.

    \b
    Examples:
      vhb compare naive hardened --suite expenses
      vhb compare old.json new.json
    """
    out = prepare(json, inputs=[Path(before), Path(after)])
    saved = [
        name.lower().endswith(".json") or (suite is None and Path(name).is_file()) for name in (before, after)
    ]
    if all(saved):
        if any(option is not None for option in (suite, task, budget, seed, jobs)):
            raise InputError("saved results are compared as they are; only --json applies to them")
        comparison = compare_files(Path(before), Path(after))
    elif any(saved):
        raise InputError("name two verifiers or two files, not one of each")
    else:
        options = Options(
            tasks=task or (),
            budget=budget,
            seed=seed or 0,
            jobs=jobs,
            timeout=timeout,
            outputs=files_among(json),
        )
        comparison = compare_verifiers(suite or DEFAULT_SUITE, before, after, options)
    with written_first((json, comparison.to_json)):
        print_comparison(comparison, out)
    raise typer.Exit(comparison.exit_code)
