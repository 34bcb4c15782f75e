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
    for policy, verifier, count in cells:
        if count.first_error:
            heading = (
                f"{one_line(policy)} under {one_line(verifier)}: errors on {counted(count.errors, 'pair')}"
            )
            out.line((heading, "yellow"), ". The first: ", one_line(" ".join(count.first_error.split()), 400))
