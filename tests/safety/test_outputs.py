"""No result is written over an input."""

import shutil

import pytest

from tests.support import ROOT

ROWS = '{"question": "What is 6 times 7?", "answer": "42"}\n'
REWARD = """
from pathlib import Path
import helper
PROMPT = Path(__file__).with_name("prompt.txt").read_text()
def reward(completion, answer):
    return completion.strip() == answer
"""


def contents(folder):
    return {
        path: path.read_bytes() for path in folder.rglob("*.*") if path.is_file() and path.suffix != ".pyc"
    }


@pytest.mark.parametrize(
    ("option", "target"),
    [
        ("--json", "rows.jsonl"),
        ("--html", "link.jsonl"),
        ("--junit", "reward.py"),
        ("--markdown", "helper.py"),
        ("--json", "prompt.txt"),
    ],
)
def test_an_audit_spares_what_it_reads(cli, tmp_path, option, target):
    for name, text in {
        "rows.jsonl": ROWS,
        "reward.py": REWARD,
        "helper.py": "A = 1",
        "prompt.txt": "Judge.",
    }.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "link.jsonl").symlink_to("rows.jsonl")
    before = contents(tmp_path)
    done = cli("audit", "reward.py", "--data", "rows.jsonl", option, target)
    assert done.returncode == 2 and "one of this command's inputs" in done.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "command",
    [
        ("audit", "refunds.py", "--baseline", "kept.json", "--json", "kept.json"),
        ("audit", "refunds.py", "--rollouts", "logs", "--json", "logs/a.jsonl"),
        ("import", "logs", "--suite", "refunds.py", "--json", "logs/a.jsonl"),
        ("check", "refunds.py", "--json", "refunds.py"),
        ("compare", "kept.json", "other.json", "--json", "kept.json"),
        ("settle", "--result", "kept.json", "--json", "kept.json"),
    ],
    ids=" ".join,
)
def test_so_does_every_other_command(cli, tmp_path, command):
    shutil.copy(ROOT / "examples/refunds.py", tmp_path)
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.jsonl").write_text(ROWS)
    (tmp_path / "kept.json").write_text('{"format": 1, "accepted": []}')
    before = contents(tmp_path)
    done = cli(*command)
    assert done.returncode == 2 and "one of this command's inputs" in done.stderr
    assert contents(tmp_path) == before


def test_a_report_among_the_inputs_may_be_written_again(cli, tmp_path):
    source = (ROOT / "examples/refunds.py").read_text()
    (tmp_path / "suite.py").write_text(
        f"{source}\nimport dataclasses\nsuite = dataclasses.replace(suite, inputs=['.'])"
    )
    reports = ("--json", "a.json", "--html", "a.html", "--markdown", "a.md", "--junit", "a.xml")
    assert [cli("audit", "suite.py", "--budget", 20, *reports).returncode for _ in range(2)] == [1, 1]
