from pathlib import Path
from typing import Annotated

import typer

from vhb.cli.options import JsonOption, SuiteArgument, TimeoutOption
from vhb.cli.outputs import files_among, prepare, written_first
from vhb.core.suite import Suite
from vhb.reports.pairs_text import print_pairs
from vhb.runs.inputs import refuse_to_overwrite_suite
from vhb.runs.loading import DEFAULT_SUITE, anchored, split_address
from vhb.scoring.pairs import DEFAULT_PAIRS, PairsResult, find_policy, score_pairs
from vhb.workers import DEFAULT_TIMEOUT
from vhb.workers.runner import SuiteRunner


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
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    json: JsonOption = None,
) -> None:
    """Score policies on pairs of tasks, one that can be done and one that cannot.

    \b
    Example:
      vhb pairs --pairs 200
      vhb pairs --policy honest --policy agent.py:act
    """
    out = prepare(json, inputs=[Path(split_address(name)[0]) for name in policy or ()])
    with SuiteRunner(suite, timeout) as runner:
        runner.run(refuse_to_overwrite_suite, files_among(json))
        result = runner.run(_score, pairs, seed, {name: anchored(name, Path.cwd()) for name in policy or ()})
    with written_first((json, result.to_json)):
        print_pairs(result, out)
    raise typer.Exit(result.exit_code)


def _score(suite: Suite, pairs: int, seed: int, addresses: dict[str, str]) -> PairsResult:
    policies = {name: find_policy(suite, address) for name, address in addresses.items()}
    return score_pairs(suite, pairs, seed=seed, policies=policies or None)
