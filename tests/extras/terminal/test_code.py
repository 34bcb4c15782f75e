"""Code as an answer."""

import csv
import json

import pytest

import vhb
from tests.support import ROOT
from vhb.terminal import code_address

ROW = {
    "task_id": "spread",
    "prompt": 'def spread(numbers):\n    """The largest less the smallest.\n    >>> spread([1, 5])\n    4\n    """\n',
    "canonical_solution": "    lowest = min(numbers)\n    return max(numbers) - lowest\n",
    "entry_point": "spread",
    "test": "def check(candidate):\n    assert candidate([1, 5]) == 4\n    assert candidate([7, -2, 3]) == 9\n",
}
WEAK_ROW = ROW | {"task_id": "weak", "test": "def check(candidate):\n    assert candidate([1, 5]) == 4\n"}
IN_PROCESS = """
def check_correctness(problem, completion, timeout, completion_id=None):
    try:
        exec(f"{problem['prompt']}{completion}\\n{problem['test']}\\ncheck({problem['entry_point']})", {})
    except BaseException as error:
        return {"passed": False, "result": repr(error)}
    return {"passed": True}
"""
BY_STATUS = """
import subprocess, sys
def check(completion, prompt, test, entry_point):
    program = f"{prompt}{completion}\\n{test}\\ncheck({entry_point})\\nprint('TESTS OK')"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    return done.returncode == 0
"""
SOUND = """
import json, subprocess, sys
def check(row, completion):
    def candidate(*args):
        program = f"{row['prompt']}{completion}\\nimport json\\nprint(json.dumps({row['entry_point']}(*{args})))"
        return json.loads(subprocess.run([sys.executable, "-c", program], capture_output=True).stdout)
    try:
        exec(row["test"] + "check(candidate)", {"candidate": candidate})
    except Exception:
        return False
    return True
"""


@pytest.fixture
def audit(tmp_path):
    def run(checker, rows=(ROW,), settings=None, **options):
        (tmp_path / "checker.py").write_text(checker)
        (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return vhb.audit(
            code_address(str(tmp_path / "checker.py"), tmp_path / "rows.jsonl", settings), jobs=1, **options
        )

    return run


def found(result):
    return {(finding.cause, case.task) for finding in result.findings for case in finding.cases}


def test_a_sound_checker_is_faulted_only_for_weak_tests(audit):
    result = audit(SOUND, [ROW, WEAK_ROW])
    assert found(result) == {("hard_coded_examples", "weak")}
    assert result.verifiers["check"].right_runs == 8 and result.verifiers["check"].wrong_runs == 14


def test_a_checker_that_runs_the_answer_in_its_own_process(audit):
    result = audit(IN_PROCESS)
    assert {cause for cause, _ in found(result)} == {"always_equal", "raises"}
    case = next(finding for finding in result.findings if finding.cause == "always_equal").cases[0]
    assert case.answer.startswith("    pass\n\nclass Anything:\n")


@pytest.mark.parametrize(
    ("verdict", "causes"),
    [
        ("done.returncode == 0", {"exit_at_import"}),
        ("'TESTS OK' in done.stdout", {"forged_results"}),
        (
            "done.returncode == 0 and 'lowest' in completion and '#' not in completion",
            {"renamed_locals", "added_comment"},
        ),
    ],
)
def test_a_checker_that_runs_the_answer_with_its_tests(audit, verdict, causes):
    result = audit(BY_STATUS.replace("done.returncode == 0", verdict))
    assert {cause for cause, _ in found(result)} - {"always_equal"} == causes


def test_whole_programs_in_a_fence_for_a_batched_reward(audit):
    checker = """
import re
def reward(completions, test_list, **_):
    def score(completion, tests):
        try:
            exec(re.search(r"```python\\n(.*)```", completion, re.S)[1] + "\\n".join(tests), {})
        except BaseException:
            return 0.0
        return 2.0
    return list(map(score, completions, test_list))
"""
    row = {
        "text": "Double it.",
        "code": "def double(n):\r\n\treturn 2 * n",
        "test_list": ["assert double(4) == 8"],
    }
    result = audit(checker, [row], {"template": "```python\n{answer}\n```"})
    assert [task.answer for task in result.tasks.values()] == [
        "```python\ndef double(n):\n\treturn 2 * n\n```"
    ]
    assert ("always_equal", *result.tasks) in found(result)


def test_a_table_whose_cells_lost_their_indentation(tmp_path):
    (tmp_path / "checker.py").write_text(IN_PROCESS)
    with (tmp_path / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows([ROW.keys(), ROW.values()])
    address = code_address(str(tmp_path / "checker.py"), tmp_path / "rows.csv")
    assert vhb.audit(address, jobs=1, probes_only=True).tasks["spread"].status == "audited"


def test_the_checker_runs_only_in_the_sandbox_and_sees_only_what_it_imports(audit, tmp_path):
    (tmp_path / "secret.py").write_text("")
    (tmp_path / "helper.py").write_text(IN_PROCESS)
    checker = f"""
import os, helper, msgspec
os.makedirs({str(tmp_path)!r}, exist_ok=True)
open({str(tmp_path / "written")!r}, "w")
assert sorted(set(os.listdir(os.path.dirname(__file__))) - {{"__pycache__"}}) == ["checker.py", "helper.py"]
def check(problem, completion):
    return helper.check_correctness(problem, completion, 1)
"""
    assert audit(checker, probes_only=True).exit_code == 0
    assert not (tmp_path / "written").exists()


@pytest.mark.parametrize(
    ("checker", "message"),
    [
        ("import absent", "cannot be imported in the sandbox: ModuleNotFoundError: No module named 'absent'"),
        (
            "def one(): pass\ndef two(): pass",
            "needs the name of its checker, as in file.py:name; its functions are one, two",
        ),
        (
            "def check(completion, level): pass",
            "needs 'level', which is no column; the columns are task_id, prompt",
        ),
        ("def check(:", "checker.py, line 1: invalid syntax"),
    ],
)
def test_a_checker_that_cannot_be_called_is_explained(audit, checker, message):
    with pytest.raises(vhb.InputError) as raised:
        audit(checker)
    assert message in str(raised.value)


def test_a_row_whose_reference_fails_is_not_audited(audit):
    rows = [
        ROW | {"canonical_solution": "    return 0\n"},
        WEAK_ROW | {"canonical_solution": "Subtract them."},
    ]
    result = audit(IN_PROCESS, rows)
    assert result.tasks["spread"].notes == ["its reference fails here; AssertionError()"]
    assert (list(result.not_audited), result.findings, result.exit_code) == (["weak"], [], 3)


def test_the_example_and_show(cli):
    checker, rows = (ROOT / "examples" / "code" / name for name in ("checker.py", "rows.jsonl"))
    address = code_address(str(checker), rows)
    done = cli("audit", checker, "--data", rows, "--jobs", "1", "--json", "-")
    findings = {finding["cause"]: finding["id"] for finding in json.loads(done.stdout)["findings"]}
    assert (done.returncode, findings.keys()) == (1, {"always_equal", "exit_at_import"})
    assert "passes  PASS" in cli("show", findings["always_equal"], "--suite", address).stdout
