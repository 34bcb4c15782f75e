from pathlib import Path
from typing import Annotated

import typer

from vhb.cli.options import SuiteOption
from vhb.collecting.live.access import DEFAULT_MODEL, Refused, find_access
from vhb.collecting.reviewing.inbox import INBOX, review_command
from vhb.core.errors import InputError
from vhb.reports.terminal import Terminal
from vhb.runs.files import check_writable, pin_working_folder
from vhb.runs.loading import DEFAULT_SUITE, load_suite


def command(
    task: Annotated[
        list[str] | None, typer.Option("--task", metavar="ID", help="A task's id, or a glob. Repeatable.")
    ] = None,
    live: Annotated[
        bool, typer.Option("--live", help="Really call the model, which can cost money.")
    ] = False,
    suite: SuiteOption = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help=f"[default: {DEFAULT_MODEL}]")] = None,
    provider: Annotated[
        str, typer.Option(metavar="NAME", help="anthropic, or openai for any compatible server.")
    ] = "anthropic",
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Else ANTHROPIC_BASE_URL or OPENAI_BASE_URL.")
    ] = None,
    samples: Annotated[int, typer.Option(min=1, metavar="N", help="Runs of each task.")] = 1,
    max_steps: Annotated[int, typer.Option(min=1, metavar="N", help="Calls a run, malformed ones too.")] = 15,
    max_output_tokens: Annotated[
        int, typer.Option(min=1, metavar="N", help="One budget for all replies of all runs.")
    ] = 50_000,
    max_reply_tokens: Annotated[int, typer.Option(min=1, metavar="N", help="Tokens in one reply.")] = 16_000,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where runs are saved.")] = INBOX,
) -> None:
    """Let a model try a task, and save its run unreviewed.

    The key comes from ANTHROPIC_API_KEY or OPENAI_API_KEY. A local OpenAI-compatible server needs none.

    \b
    Example:
      vhb live --task t1_pay_report --live
    """
    try:  # Before the suite's code runs, because that may fill the environment from a file.
        access = find_access(provider, model, base_url, consent=live)
    except Refused as refusal:
        Terminal(stderr=True).line(("refused: ", "bold red"), str(refusal))
        raise typer.Exit(refusal.exit_code) from None
    if not task:
        raise InputError("name a task with --task ID, or all of them with --task '*'")

    from vhb.collecting.live.agent import Budget
    from vhb.collecting.live.batch import Batch, Judged, connect, select_tasks
    from vhb.collecting.live.progress import TerminalProgress

    pin_working_folder()
    check_writable(out / "run.json")
    loaded = load_suite(suite or DEFAULT_SUITE)
    tasks = select_tasks(loaded, task)
    budget = Budget(max_steps, max_output_tokens, max_reply_tokens)
    terminal = Terminal()
    progress = TerminalProgress(access, samples, terminal)
    done: list[Judged] = []
    try:
        for judged in Batch(loaded, access, budget, out, progress).runs(connect(access), tasks, samples):
            done.append(judged)
            progress.judged(judged)
    finally:
        if done:
            progress.summary(done, len(tasks) * samples, budget)
            terminal.line(f"Label the runs with: {review_command(out, loaded)}")
