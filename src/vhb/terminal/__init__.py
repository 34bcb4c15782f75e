"""Coding and terminal tasks, audited in a sandbox. `docs/terminal-tasks.md` is the manual."""

from vhb.terminal.code.suite import code_address
from vhb.terminal.suites import folder_suite

__all__ = ["code_address", "folder_suite"]
