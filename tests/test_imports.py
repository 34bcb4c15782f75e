"""Each process imports only what it needs, and every exported name still works."""

import importlib
import json
import subprocess
import sys

import pytest

REWARD = """
import atexit, json, sys

@atexit.register
def note_modules():
    with open("workers.jsonl", "a") as file:
        print(json.dumps(list(sys.modules)), file=file)

def reward(completion, answer):
    return answer in completion
"""
AUDIT = ["audit", "reward.py", "--data", "rows.csv", "--jobs", "1"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "reward.py").write_text(REWARD)
    (tmp_path / "rows.csv").write_text("question,answer\n6 times 7?,42\n")
    return tmp_path


def python(code, folder=None):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.stderr == ""
    return done.stdout.splitlines()[-1]


def modules_of_command(arguments, folder=None):
    code = f"""
import atexit, sys, vhb.cli
atexit.register(lambda: print(*sys.modules))
sys.argv[1:] = {arguments}
vhb.cli.main()
"""
    return set(python(code, folder).split())


@pytest.mark.parametrize("name", ["vhb", "vhb.auditing", "vhb.datasets", "vhb.terminal"])
def test_every_exported_name_is_there_and_no_other(name):
    package = importlib.import_module(name)
    assert [export for export in package.__all__ if not hasattr(package, export)] == []
    assert set(package.__all__) <= set(dir(package))
    assert not hasattr(package, "missing")


def test_submodules_need_no_import_of_their_own():
    names = "vhb.checks.answer_is, vhb.terminal.folder_suite, vhb.datasets.address"
    assert python(f"import vhb; print(all(map(callable, [{names}])))") == "True"


def test_the_version_imports_nearly_nothing():
    modules = modules_of_command(["--version"])
    assert not modules & {"typer", "msgspec", "vhb.core.suite"}


def test_only_the_worker_that_searches_imports_the_oracle(folder):
    parent = modules_of_command(AUDIT, folder)
    workers = [set(json.loads(line)) for line in (folder / "workers.jsonl").read_text().splitlines()]
    assert "vhb.auditing.oracle" not in parent
    assert sorted("vhb.auditing.oracle" in worker for worker in workers) == [False, True]
    for modules in (parent, *workers):
        assert not modules & {"flask", "rich", "sqlite3", "vhb.systems", "vhb.terminal.sandbox"}


def test_a_file_named_like_a_standard_module_does_not_reach_late_imports(cli, folder):
    for name in ("calendar", "fractions", "ipaddress", "statistics"):
        (folder / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    # Without -P, `python -m` itself would put the folder first. The installed command does not.
    done = cli(*AUDIT, env={"PYTHONSAFEPATH": "1"})
    assert (done.returncode, done.stderr) == (1, "")
