"""The gate: every planted defect is a finding, and every finding true, apart from those listed here."""

from quality.measuring import Marks

LEADS: dict[str, str] = {}
"""The defects that only a lead shows, each with the reason why no finding can."""
MISSES: dict[str, str] = {}
FALSE_RUNS: dict[str, str] = {}
"""By the start of its line in the report, each run that a finding shows and the correct verifier judges otherwise."""


def surprises(marks: Marks) -> list[str]:
    """A defect that is now found is a surprise too, so that the lists stay true."""
    news = []
    for label, known, now in (("a lead", LEADS, marks.asked), ("missed", MISSES, marks.missed)):
        news += [f"{name} is now {label}" for name in now if name not in known]
        news += [f"{name} is no longer {label}" for name in known if name not in now]
    news += [f"a new false run: {run}" for run in marks.false_runs if not run.startswith(tuple(FALSE_RUNS))]
    return news + [
        f"no longer false: {start}"
        for start in FALSE_RUNS
        if not any(run.startswith(start) for run in marks.false_runs)
    ]
