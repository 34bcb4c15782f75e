"""Each input is read in a process whose memory and CPU time are capped, so a costly refusal fails."""

import gzip
import json
import subprocess
import sys

import pytest

from tests.extras.terminal.planted import write_task
from tests.support import ROOT

pytest.importorskip("resource")

PROGRAM = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from pathlib import Path
from vhb import InputError
from vhb.datasets.rows import read_rows
from vhb.collecting.importing.records import read_records
from vhb.systems.openapi_files import parse
from vhb.terminal.tasks.layouts import read_task

path = Path(sys.argv[2])
try:
    if sys.argv[1] == "rows":
        print(len(read_rows(path, {"answer"})), "rows")
    elif sys.argv[1] == "log":
        print([record.problem for record in read_records(path)])
    elif sys.argv[1] == "openapi":
        print(len(list(parse(path.read_bytes(), path.name).operations(()))), "operations")
    else:
        read_task(Path.cwd())
except InputError as error:
    print(error)
"""
DEEP = "[" * 200_000 + "]" * 200_000


def doubling(item):
    """Forty anchors, each of which holds the one before it twice."""
    return "k0: &k0 {a: b}\n" + "".join(f"k{n + 1}: &k{n + 1} {item.format(n)}\n" for n in range(40))


def with_body(schemas):
    body = {"content": {"application/json": {"schema": {"$ref": "#/s/0"}}}}
    return json.dumps({"paths": {"/a": {"post": {"requestBody": body}}}, "s": dict(enumerate(schemas))})


INPUTS = {
    "aliases": lambda: doubling("[*k{0}, *k{0}]"),
    "merges": lambda: doubling("{{<<: [*k{0}, *k{0}]}}"),
    "long aliased text": lambda: f"a: &a {'x' * 1_000_000}\nb: [{'*a, ' * 10_000}]",
    "alias in itself": lambda: "a: &a [*a]",
    "deep aliases": lambda: "k0: &k0 []\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}]\n" for n in range(500)),
    "deep YAML": lambda: "a: " + "[b, " * 200_000,
    "deep TOML": lambda: f"a = {DEEP}",
    "deep JSON": lambda: f'{{"answer": {DEEP}}}\n{{"answer": 1}}\n',
    "deep cell": lambda: f"answer\n{'[' * 200_000}'a'{']' * 200_000}\n",
    "references": lambda: with_body({"anyOf": [{"$ref": f"#/s/{n + 1}"}] * 2} for n in range(40)),
    "deep references": lambda: with_body({"allOf": [{"$ref": f"#/s/{n + 1}"}]} for n in range(5000)),
    "many aliases": lambda: "g: &g {get: {}}\npaths:\n" + "".join(f"  /p{n}: *g\n" for n in range(5000)),
    "many columns": lambda: ",".join(f"c{n}" for n in range(100_000)) + "\n" + "1," * 100_000,
    "many rows": lambda: '{"answer": "1"}\n' * 100_000,
    "huge gzip": lambda: gzip.compress(b" " * (16 << 20)) * 1000,
}
ALIASES, NESTING = "limit of 1,000,000 values", "more than 100 levels deep"


@pytest.mark.parametrize(
    ("reader", "name", "content", "said"),
    [
        ("openapi", "api.yaml", "aliases", ALIASES),
        ("openapi", "api.yaml", "merges", ALIASES),
        ("openapi", "api.yaml", "long aliased text", ALIASES),
        ("openapi", "api.yaml", "alias in itself", "the alias *a comes before the end"),
        ("openapi", "api.yaml", "deep aliases", NESTING),
        ("openapi", "api.yaml", "deep YAML", NESTING),
        ("openapi", "api.json", "references", "limit of 100,000 schemas"),
        ("openapi", "api.json", "deep references", NESTING),
        ("openapi", "api.yaml", "many aliases", "5000 operations"),
        ("task", "task.yaml", "aliases", ALIASES),
        ("task", "environment/docker-compose.yaml", "aliases", ALIASES),
        ("task", "task.toml", "deep TOML", NESTING),
        ("rows", "a.jsonl", "deep JSON", f"line 1: nested {NESTING}"),
        ("rows", "a.csv", "deep cell", "1 rows"),
        ("rows", "a.csv", "many columns", "1 rows"),
        ("rows", "a.jsonl", "many rows", "100000 rows"),
        ("log", "a.jsonl", "deep JSON", f"{NESTING}', None]"),
        *((reader, "a.gz", "huge gzip", "limit of 500 times") for reader in ("rows", "log", "openapi")),
    ],
)
def test_past_a_limit_the_refusal_is_cheap_and_below_it_so_is_reading(tmp_path, reader, name, content, said):
    if reader == "task" and name != "task.yaml":
        write_task(tmp_path, {})
    made = INPUTS[content]()
    (tmp_path / name).write_bytes(made if isinstance(made, bytes) else made.encode())
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, reader, name], cwd=tmp_path, capture_output=True, text=True
    )
    assert said in done.stdout, done.stderr[-500:]


@pytest.mark.parametrize("depth", [70, 600, 5000])
def test_deep_arguments_cost_their_record_and_no_other(cli, tmp_path, depth):
    def rollout(reply):
        return json.dumps({"task_id": "refund_a1", "messages": [{"role": "assistant", **reply}]}) + "\n"

    deep = "[" * depth + "]" * depth
    call = {"id": "1", "function": {"name": "get_order", "arguments": f'{{"order": {deep}}}'}}
    (tmp_path / "a.jsonl").write_text(rollout({"tool_calls": [call]}) + rollout({"content": "Done"}))
    (tmp_path / "b.jsonl").write_text(rollout({"content": "No"}))
    done = cli("import", "a.jsonl", "b.jsonl", "--suite", ROOT / "examples/refunds.py", "--out", "runs")
    assert "a.jsonl: record 1, line 1" in done.stderr and "levels deep" in done.stderr
    assert len(list((tmp_path / "runs").iterdir())) == 2
