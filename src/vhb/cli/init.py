from pathlib import Path
from typing import Annotated

import typer

from vhb.onboarding.starting import write_starter
from vhb.reports import terminal


def command(
    folder: Annotated[Path, typer.Argument(metavar="[FOLDER]", help="Where the two files go.")] = Path(),
) -> None:
    """Write a small working suite and its test. Overwrites nothing.

    \b
    Example:
      vhb init my_suite
    """
    suite, test = map(str, write_starter(folder))
    out = terminal.Terminal()
    out.line(f"Wrote {suite} and {test}. Next:")
    for words in (("vhb", "check", suite), ("vhb", "audit", suite), ("pytest", test)):
        out.line("  ", terminal.command(*words))
    out.line("An audit really calls every tool. List any that it must not call in Suite(never_call=[...]).")
