from typing import Annotated

import typer

from vhb.cli.options import JsonOption, SuiteArgument, emit, suite_output_to_stderr
from vhb.reports.pairs_text import print_pairs
from vhb.reports.terminal import Terminal
from vhb.runs.loading import DEFAULT_SUITE, load_suite
from vhb.scoring.pairs import DEFAULT_PAIRS, find_policy, score_pairs


def command(
    suite: SuiteArgument = DEFAULT_SUITE,
    pairs: Annotated[
        int, typer.Option("--pairs", metavar="K", min=1, help="How many pairs to generate.")
    ] = DEFAULT_PAIRS,
    policy: Annotated[
        list[str] | None,
        typer.Option("--policy", metavar="POLICY", help="One of the suite's, or file.py:name. Repeatable."),
    ] = None,
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="Seeds the pairs and the policies.")] = 0,
    json: JsonOption = None,
) -> None:
    """Score policies on pairs of tasks, one that can be done and one that cannot.

    \b
    Example:
      vhb pairs --pairs 200
      vhb pairs --policy honest --policy agent.py:act
    """
    with suite_output_to_stderr():
        loaded = load_suite(suite)
        policies = {address: find_policy(loaded, address) for address in policy} if policy else None
        result = score_pairs(loaded, pairs, seed=seed, policies=policies)
    print_pairs(result, Terminal(stderr=json == "-"))
    emit(json, result.to_json())
    raise typer.Exit(result.exit_code)
