"""Arguments keep their types through workers, results and baselines."""

import json

import pytest

SUITE = """
import dataclasses, datetime, decimal, enum, pathlib, vhb

class Size(enum.Enum):
    SMALL = "small"
    LARGE = "large"

@dataclasses.dataclass
class Address:
    street: str
    floor: int

VALUES = {
    "enum": Size.LARGE,
    "date": datetime.date(2024, 1, 2),
    "decimal": decimal.Decimal("12.50"),
    "path": pathlib.PurePosixPath("a/b.txt"),
    "model": Address("High Street", 2),
    "nested": {"sizes": (Size.SMALL, Size.LARGE)},
}

def tool_for(name, example):
    def order(state, value):
        if type(value) is not type(example) or (name == "nested" and type(value["sizes"][0]) is not Size):
            raise TypeError("another type")
        state["orders"].append(repr(value))
    order.__name__ = name
    return order

tools = [tool_for(*item) for item in VALUES.items()]
tasks = [vhb.Task(name, "Order it.", reference=[vhb.Action(name, {"value": v})]) for name, v in VALUES.items()]
ordered = lambda e: repr(VALUES[e.task.id]) in e.after["orders"]
suite = vhb.Suite("cafe", vhb.ToolEnvironment({"orders": []}, tools), tasks, {"ordered": ordered})
"""


@pytest.fixture
def audit(cli, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere" / "cafe.py").write_text(SUITE)
    return lambda *args: cli("audit", "elsewhere/cafe.py", "--budget", 30, *args)


@pytest.mark.slow
def test_typed_arguments_are_audited_stored_and_replayed(audit, cli):
    result = json.loads(audit("--write-baseline", "b.json", "--reason", "Known.", "--json", "-").stdout)
    assert {task["status"] for task in result["tasks"].values()} == {"audited"}
    repeats = [finding for finding in result["findings"] if finding["cause"] == "repeated_write"]
    assert {case["task"] for finding in repeats for case in finding["cases"]} == result["tasks"].keys()
    shown = cli("show", repeats[0]["id"], "--suite", "elsewhere/cafe.py")
    assert shown.returncode == 0 and "another type" not in shown.stdout
    again = audit("--baseline", "b.json", "--probes-only", "--json", "-")
    assert (again.returncode, json.loads(again.stdout)["fixed"]) == (0, [])
