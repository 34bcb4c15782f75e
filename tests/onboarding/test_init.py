import subprocess
import sys

import pytest

import vhb
from vhb.onboarding.checking import check
from vhb.onboarding.starting import write_starter
from vhb.runs.loading import load_suite


def test_the_starter_does_what_it_says(cli, tmp_path, monkeypatch):
    assert cli("init", "my suite").returncode == 0
    monkeypatch.syspath_prepend(tmp_path / "my suite")
    suite = load_suite(str(tmp_path / "my suite" / "suite.py"))
    assert check(suite).problems == []
    assert {finding.verifier for finding in vhb.audit(suite, jobs=1, budget=100).findings} == {"loose"}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "my suite"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0 and "2 passed" in done.stdout, done.stdout


def test_nothing_is_written_if_either_name_is_taken(tmp_path):
    (tmp_path / "test_suite.py").write_text("mine")
    with pytest.raises(vhb.InputError, match="nothing was written"):
        write_starter(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("test_suite.py", "mine")]
