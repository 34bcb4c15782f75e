"""docs/fixing.md is run as it is written."""

import doctest
import json
import re
import shutil

import pytest

from tests.support import ROOT
from vhb.checks import read_answer

PAGE = (ROOT / "docs" / "fixing.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_refunds_example_goes_from_findings_to_a_clean_audit(cli, tmp_path):
    code = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
    assert len([line for line in code.splitlines() if line.strip()]) < 15
    shutil.copy(ROOT / "examples" / "refunds.py", tmp_path)
    (tmp_path / "fixed.py").write_text(code, encoding="utf-8")
    assert cli("audit", "refunds.py", "--jobs", 1, "--budget", 30).returncode == 1
    done = cli("audit", "fixed.py", "--jobs", 1, "--json", "-")
    result = json.loads(done.stdout)
    assert (done.returncode, result["findings"], result["leads"]) == (0, [], [])
    assert result["verifiers"]["refunded_in_full"]["wrong_runs"] > 20


def test_the_console_example():
    example = doctest.DocTestParser().get_doctest(PAGE, {}, "fixing.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed


def test_the_table_of_answers():
    rows = re.findall(r"^\| `([^`]+)` \| ([\d.]+|None) \|$", PAGE, re.MULTILINE)
    assert len(rows) == 9
    assert [(text, str(read_answer(text))) for text, _ in rows] == rows
