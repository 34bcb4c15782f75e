"""Coding and terminal tasks, audited in a sandbox. `docs/terminal-tasks.md` is the manual."""

from typing import TYPE_CHECKING

from vhb.core.exports import lazy_exports

if TYPE_CHECKING:
    from vhb.terminal.code.addresses import code_address
    from vhb.terminal.suites import folder_suite
else:
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = ["code_address", "folder_suite"]
