import typer

from vhb.cli.options import JsonOption, SuiteArgument, TasksOption, emit, suite_output_to_stderr
from vhb.reports.terminal import Terminal
from vhb.runs.loading import DEFAULT_SUITE, load_suite


def command(
    suite: SuiteArgument = DEFAULT_SUITE,
    task: TasksOption = None,
    json: JsonOption = None,
) -> None:
    """Test an environment: resets, replays, checkpoints and references.

    \b
    Example:
      vhb check examples/refunds.py
    """
    from vhb.onboarding.checking import check
    from vhb.reports.check_text import print_check

    with suite_output_to_stderr():
        result = check(load_suite(suite), task or ())
    print_check(result, Terminal(stderr=json == "-"))
    emit(json, result.to_json())
    raise typer.Exit(result.exit_code)
