"""What a run costs when the environment is a server over PostgreSQL."""

import importlib.util
import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import vhb
from speed.measuring import Cost, call_cost, command_cost, medians
from vhb.runs.judge import Judge
from vhb.runs.life import closing_environments, ensure_open
from vhb.runs.player import Player

_FEW, _MANY = 100, 50_000
_PLAYS, _COPIES, _BUDGET = 100, 5, 300


def postgres_rows(repetitions: int) -> Iterator[str]:
    if not (importlib.util.find_spec("psycopg") and "POSTGRES_URL" in os.environ):
        yield "A run over PostgreSQL: not measured; it needs the extra postgres, and a server at POSTGRES_URL"
        return
    from speed import depot

    suites = depot.suite(_FEW), depot.suite(_MANY)
    with ExitStack() as exits:
        exits.enter_context(closing_environments())
        start_ups = [call_cost(partial(_start, suite)).wall for suite in suites]
        server, template = exits.enter_context(_template(depot.SEED.format(rows=_MANY)))
        few, many, few_audited, many_audited, copied = medians(
            repetitions,
            *(partial(_plain_run, suite) for suite in suites),
            *(partial(_audited_run, suite) for suite in suites),
            partial(_copy, server, template),
        )
    for what, small, large in (
        ("Reset, play and judge", few, many),
        ("A run of an audit", few_audited, many_audited),
    ):
        yield (
            f"{what}, over {_MANY:,} rows in PostgreSQL: {large.wall / small.wall:.1f} times the time over {_FEW} "
            f"({large.wall * 1e3:.1f} against {small.wall * 1e3:.1f} ms), and {copied.wall / large.wall:.0f} times "
            f"faster than only making and dropping the database from a template ({copied.wall * 1e3:.0f} ms)"
        )
    whole = command_cost("audit", depot.__file__, "--budget", str(_BUDGET), "--jobs", "1", DEPOT_ROWS=_MANY)
    yield (
        f"A worker over {_MANY:,} rows in PostgreSQL peaks at {whole.memory:.0f} MB "
        f"(start-up {start_ups[1]:.1f} s, against {start_ups[0]:.1f} s over {_FEW})"
    )


def _start(suite: vhb.Suite) -> None:
    """The copy, the server, and what an audit learns once about the initial state."""
    ensure_open(suite.environment)
    vhb.audit(suite, budget=1)


def _plain_run(suite: vhb.Suite) -> Cost:
    task = suite.tasks[0]
    player, judge = Player(suite.environment, task), Judge(suite, task)
    cost = call_cost(
        lambda: [judge.verdict("shipped", player.play(task.reference), "") for _ in range(_PLAYS)]
    )
    if not all(cost.result):
        raise RuntimeError(f"the reference did not always pass: {next(v for v in cost.result if not v)}")
    return cost._replace(wall=cost.wall / _PLAYS)


def _audited_run(suite: vhb.Suite) -> Cost:
    """With its share of the survey, the oracle, shrinking and confirming."""
    cost = call_cost(lambda: vhb.audit(suite, budget=_BUDGET).totals.runs)
    return cost._replace(wall=cost.wall / cost.result)


@contextmanager
def _template(seed: str) -> Iterator[tuple[Any, str]]:
    import psycopg

    url, name = os.environ["POSTGRES_URL"], f"speed_{secrets.token_hex(8)}"
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            with psycopg.connect(url, dbname=name) as template:
                template.execute(seed)
            yield server, name
        finally:
            server.execute(f"DROP DATABASE IF EXISTS {name}_copy")
            server.execute(f"DROP DATABASE {name}")


def _copy(server: Any, template: str) -> Cost:
    statements = [f"CREATE DATABASE {template}_copy TEMPLATE {template}", f"DROP DATABASE {template}_copy"]
    cost = call_cost(lambda: [server.execute(statement) for statement in statements * _COPIES])
    return cost._replace(wall=cost.wall / _COPIES)
