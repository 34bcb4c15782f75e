"""Audit verifiers with planted defects. Exits 1 unless the outcome is the one in quality/known.py."""

import argparse
import runpy
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from quality.exams import EXAMS
from quality.known import surprises
from quality.measuring import Marks, measure, total
from quality.scrambling import scrambled
from vhb.reports.terminal import Terminal


def _row(marks: Marks) -> list[str]:
    return [
        marks.name,
        f"{marks.runs:,}",
        f"{len(marks.found)}/{marks.planted}",
        f"{len(marks.found) + len(marks.asked)}/{marks.planted}",
        f"{marks.true_runs}/{marks.reported}",
        str(marks.on_correct),
        f"{len(marks.leads_on_correct) / marks.exams:.3g}",
    ]


def report(marks: list[Marks]) -> None:
    terminal, overall = Terminal(), total(marks)
    header = [
        "suite",
        "runs",
        "findings",
        "with leads",
        "true runs",
        "findings on correct",
        "leads on correct",
    ]
    terminal.table(header, [_row(one) for one in (*marks, overall)])
    for label, lines in (("lead", overall.asked), ("missed", overall.missed), ("false", overall.false_runs)):
        for line in lines:
            terminal.line(f"{label:8}{line}")


def _measure(source: int | str, budget: int | None, seed: int, scramble: bool) -> Marks:
    exam = EXAMS[source] if isinstance(source, int) else runpy.run_path(source)["exam"]
    return measure(scrambled(exam, seed) if scramble else exam, budget=budget, seed=seed)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m quality", description=__doc__)
    parser.add_argument("files", nargs="*", metavar="FILE", help="measure these exams, with no gate")
    parser.add_argument(
        "--budget", type=int, metavar="N", help="runs a task, with no gate (default: the audit's)"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument(
        "--scramble", action="store_true", help="scramble all words and names first, with no gate"
    )
    options = parser.parse_args(arguments)
    if options.budget is not None and options.budget < 1:
        parser.error("--budget must be at least 1")
    with ProcessPoolExecutor() as pool:
        job = partial(_measure, budget=options.budget, seed=options.seed, scramble=options.scramble)
        marks = list(pool.map(job, options.files or range(len(EXAMS))))
    report(marks)
    news = [] if options.files or options.budget or options.scramble else surprises(total(marks))
    for line in news:
        print(line, file=sys.stderr)
    return 1 if news else 0


if __name__ == "__main__":
    sys.exit(main())
