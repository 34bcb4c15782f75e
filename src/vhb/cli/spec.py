from typing import Annotated

import typer

from vhb.auditing import infer_specs, path_for_address
from vhb.cli.options import (
    ColumnOption,
    DataOption,
    JobsOption,
    JsonOption,
    KwargOption,
    SuiteArgument,
    TasksOption,
    TimeoutOption,
    address_of,
)
from vhb.cli.outputs import prepare, spare_the_suite, written_first
from vhb.reports.spec_text import print_specs
from vhb.runs.loading import DEFAULT_SUITE
from vhb.workers import DEFAULT_TIMEOUT


def command(
    suite: SuiteArgument = DEFAULT_SUITE,
    task: TasksOption = None,
    data: DataOption = None,
    column: ColumnOption = None,
    kwarg: KwargOption = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also print the rules that hold for any task.")
    ] = False,
    jobs: JobsOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    json: JsonOption = None,
) -> None:
    """Print what an audit takes each task to require.

    This asks no verifier. It really calls every tool that is not in the suite's never_call.

    \b
    Examples:
      vhb spec examples/refunds.py
      vhb spec --task t1_pay_report --json -
    """
    address = address_of(suite, data, column or [], kwarg or [])
    out = prepare(json, inputs=[data, path_for_address(address)])
    spare_the_suite(address, timeout, json)
    result = infer_specs(address, task or (), timeout, jobs)
    with written_first((json, result.to_json)):
        print_specs(result, out, everything=everything)
    raise typer.Exit(0 if result.specs else 3)
