import typer

from vhb.cli.options import JsonOption, SuiteArgument, TasksOption, TimeoutOption
from vhb.cli.outputs import prepare, spare_the_suite, written_first
from vhb.runs.loading import DEFAULT_SUITE
from vhb.workers import DEFAULT_TIMEOUT


def command(
    suite: SuiteArgument = DEFAULT_SUITE,
    task: TasksOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    json: JsonOption = None,
) -> None:
    """Test an environment: resets, replays, checkpoints and references.

    \b
    Example:
      vhb check examples/refunds.py
    """
    from vhb.onboarding.checking import check
    from vhb.reports.check_text import print_check

    out = prepare(json)
    spare_the_suite(suite, timeout, json)
    result = check(suite, task or (), timeout)
    with written_first((json, result.to_json)):
        print_check(result, out)
    raise typer.Exit(result.exit_code)
