"""The commands of docs/ci.md, run as the page gives them."""

import re
import shlex
from xml.etree import ElementTree

import pytest

from tests.support import ROOT

PAGE = (ROOT / "docs/ci.md").read_text(encoding="utf-8")
SECOND_TASK = """
import dataclasses
twin = dataclasses.replace(suite.tasks[0], id="twin")
suite = vhb.Suite("refunds", suite.environment, [*suite.tasks, twin], suite.verifiers)
"""


@pytest.mark.slow
def test_the_workflow_passes_with_the_baseline_and_fails_on_a_new_task(cli, tmp_path):
    accept = shlex.split(re.search("vhb (audit .*--write-baseline.*)", PAGE)[1])
    gate = shlex.split(re.search(r">-\s+vhb (.*\n.*)", PAGE)[1])
    source = (ROOT / "examples/refunds.py").read_text(encoding="utf-8")
    quick = ("--jobs", "1", "--budget", "40")

    def failures():
        junit = ElementTree.parse(tmp_path / "out/junit.xml")
        return [case.get("name") for case in junit.findall(".//testcase[failure]")]

    (tmp_path / "suite.py").write_text(source)
    assert cli(*accept, *quick).returncode == 0
    assert cli(*gate, *quick).returncode == 0
    assert failures() == []
    assert "known defects remain" in (tmp_path / "out/summary.md").read_text(encoding="utf-8")

    (tmp_path / "suite.py").write_text(source + SECOND_TASK)
    assert cli(*gate, *quick).returncode == 1
    assert failures() == ["twin"]
    assert "New findings" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
