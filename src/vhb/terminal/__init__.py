"""Coding and terminal tasks, audited in a sandbox. `docs/terminal-tasks.md` is the manual."""

from vhb.terminal.code.suite import address_if_code, code_address
from vhb.terminal.suites import folder_suite, prepare

__all__ = ["address_if_code", "code_address", "folder_suite", "prepare"]
