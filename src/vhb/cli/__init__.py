"""The command line: one thin file a command. Commands import what is heavy only when they run."""

import gc
import sys


def print_version() -> None:
    from importlib.metadata import version

    print(f"vhb {version('verifier-hack-bench')}")


def main() -> None:
    if sys.argv[1:] == ["--version"]:  # Importing Typer would take most of the time.
        print_version()
        return
    # Imports make many objects that are never freed, and by default the collector walks them again and again.
    gc.set_threshold(20_000)
    from vhb.cli.app import run

    run()
