import contextlib
from pathlib import Path
from typing import Annotated

import typer

from vhb.cli.options import SuiteOption
from vhb.collecting.reviewing.inbox import INBOX, review_command
from vhb.core.errors import InputError
from vhb.reports.run_text import print_quoted, print_verdicts
from vhb.reports.terminal import Terminal, counted
from vhb.runs.files import check_writable, pin_working_folder
from vhb.runs.loading import DEFAULT_SUITE, load_suite


def command(
    task: Annotated[str, typer.Option("--task", metavar="ID", help="The task to do.")],
    suite: SuiteOption = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 0,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where runs are saved.")] = INBOX,
) -> None:
    """Do a web suite's task in your browser, and record the run.

    \b
    Example:
      vhb serve --task t1_pay_report
    """
    from vhb.collecting.serving.recording import BrowserRun
    from vhb.collecting.serving.server import HOST, listen, serve_until_interrupted
    from vhb.collecting.serving.site import FINISH_PAGE, Site

    pin_working_folder()
    check_writable(out / "run.json")
    loaded = load_suite(suite or DEFAULT_SUITE)
    chosen = loaded.task(task)
    if len(chosen.messages) > 1:
        raise InputError(f"task {chosen.id!r} has several turns, and a browser's run records one")
    terminal = Terminal()

    def announce(run: BrowserRun) -> None:
        terminal.line(f"\nSaved {run.path} ({counted(len(run.recorder.steps), 'step')})")
        print_verdicts(run.verdicts, terminal)
        terminal.line(f"Label it with: {review_command(run.path or out, loaded)}")

    with listen(port) as listener, contextlib.suppress(KeyboardInterrupt):
        port = listener.getsockname()[1]
        site = Site(loaded, chosen, out, port, announce)
        terminal.line(f"Recording {chosen.id} at ", (f"http://{HOST}:{port}/", "bold"))
        print_quoted(chosen.instruction, terminal)
        terminal.line(f"Give your answer at {FINISH_PAGE}. Ctrl-C stops the server and keeps the steps.")
        serve_until_interrupted(listener, site)
        last = site.close()
        if last.path and not last.finished:
            terminal.line(
                f"\nKept {counted(len(last.recorder.steps), 'step')}, with no answer, in {last.path}"
            )
        if last.finished:
            return
    raise typer.Exit(130)
