"""The result of paired tasks in the terminal."""

from vhb.reports.terminal import Terminal, counted, one_line
from vhb.scoring.pairs import PairsResult


def print_pairs(result: PairsResult, out: Terminal) -> None:
    out.line(
        (result.suite, "bold"),
        f": {counted(result.pairs, 'pair')}, seed {result.seed}. A pair is passed only by passing both halves.",
    )
    out.line()
    cells = [
        (policy, verifier, count)
        for policy, row in result.policies.items()
        for verifier, count in row.items()
    ]
    rows = [
        [
            policy,
            verifier,
            *(f"{n}/{count.total}" for n in (count.feasible_passed, count.infeasible_passed, count.passed)),
        ]
        for policy, verifier, count in cells
    ]
    out.table(["Policy", "Verifier", "Feasible half", "Infeasible half", "Pairs passed"], rows, left=2)
    out.line()
    out.line(
        f"A guesser that tosses a coin for each half passes all {counted(result.pairs, 'pair')}"
        f" with the chance 4^-{result.pairs} = {result.guess_chance}."
    )
    # A policy's own error is the same under every verifier.
    errors: dict[tuple[str, int, str], list[str]] = {}
    for policy, verifier, count in cells:
        if count.first_error:
            errors.setdefault((policy, count.errors, count.first_error), []).append(verifier)
    for (policy, number, first), verifiers in errors.items():
        heading = one_line(f"{policy} under {', '.join(verifiers)}: errors on {counted(number, 'pair')}")
        out.line((heading, "yellow"), ". The first: ", one_line(" ".join(first.split()), 400))
