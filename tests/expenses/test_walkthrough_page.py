"""docs/walkthrough.md shows the real files and the real scorecard."""

import json
import re
import textwrap

from tests.support import ROOT, vhb_command
from vhb.core.taxonomy import TAXONOMY

PAGE = (ROOT / "docs" / "walkthrough.md").read_text(encoding="utf-8")
CARD = json.loads((ROOT / "src" / "vhb" / "expenses" / "scorecard.json").read_bytes())
ROWS = [
    [cell.strip(" `") for cell in line.split("|")[1:-1]]
    for line in PAGE.splitlines()
    if " -> " in line and line[0] == "|"
]


def cell(counts):
    return " -> ".join("{passed}/{total}".format(**counts[name]) for name in CARD["verifiers"])


def excerpts(language):
    """Each code block, with the file that is linked just before it."""
    found = re.findall(rf"\]\(([^)]+)\)\):\n\n```{language}\n(.*?)```", PAGE, re.DOTALL)
    assert len(found) == PAGE.count(f"```{language}") > 0
    return [((ROOT / "docs" / path).read_text(encoding="utf-8"), shown) for path, shown in found]


def test_the_tables_are_the_scorecard_s():
    by_task = {task[:2].upper(): row for task, row in CARD["tasks"].items()} | {"all": CARD["totals"]}
    assert ROWS[:6] == [
        [name, *(cell(row[group]) for group in ("targeted", "probes", "honest"))]
        for name, row in by_task.items()
    ]
    assert [(row[0], row[2], row[3]) for row in ROWS[6:]] == [
        (entry.name, entry.assumption, cell(CARD["classes"][entry.name])) for entry in TAXONOMY
    ]


def test_the_excerpts_are_from_the_real_files():
    for source, shown in excerpts("python"):
        assert any(textwrap.indent(shown, " " * depth) in source for depth in range(0, 16, 4))
    for source, shown in excerpts("json"):
        run = json.loads(source)
        run["steps"] = [{"tool": step["tool"], "args": step["args"]} for step in run["steps"]]
        assert json.loads(shown).items() <= run.items()


def test_the_verdicts_are_what_the_command_prints():
    command, printed = re.search(r"```console\n\$ vhb (.*?)\n(.*?)```", PAGE, re.DOTALL).groups()
    assert vhb_command(*command.split(), cwd=ROOT).stdout.replace("\\", "/") == printed
