"""The checks of an environment in the terminal."""

from vhb.onboarding.checking import CHECKS, CheckResult
from vhb.reports.terminal import Terminal, counted, one_line

_MARKS = {"failure": ("FAIL", "bold red"), "warning": ("warn", "yellow"), "none": ("ok  ", "green")}


def print_check(result: CheckResult, out: Terminal) -> None:
    out.line((result.suite, "bold"), f": {counted(result.tasks, 'task')}")
    for check, title in CHECKS.items():
        problems = [problem for problem in result.problems if problem.check == check]
        checked = result.checked[check]
        level = min((problem.level for problem in problems), default="none")
        reach = (
            ""
            if checked == result.tasks
            else f" (checked on {checked:,} of them)"
            if checked
            else " (not checked)"
        )
        out.line("  ", _MARKS[level] if checked or problems else "-   ", f"  {title}{reach}")
        for problem in problems:
            more = f" and {len(problem.tasks) - 1:,} more" if problem.tasks[1:] else ""
            where = f"{problem.tasks[0]}{more}: " if problem.tasks else ""
            out.line(" " * 10, one_line(where + problem.what.replace("\n    ", ": "), 400))
            out.line(" " * 12, ("fix  ", "bold"), one_line(problem.fix, 400))
    if result.called_tools:
        out.line(f"\nAn audit really calls these tools: {one_line(', '.join(result.called_tools), 600)}")
        out.line("List any that reach outside the state, to send mail or pay, in Suite(never_call=[...]).")
    if result.exit_code == 3:
        out.line(("\nNo reference was played, so little was checked.", "bold red"))
