"""Code under test that misbehaves becomes one finding, and the audit goes on."""

import pytest

import vhb

SUITE = """
import ctypes, os, re, sys, time
import vhb
from tests.desk import CLOSE, LOOK, STATE, close, get_ticket, is_closed

def trouble(state):
    {tool}

def faulty(evidence):
    if {when}:
        {verifier}
    return is_closed(evidence)

task = vhb.Task("task", "Close T-1.", reference=[LOOK, CLOSE], answer="Closed.")
environment = vhb.ToolEnvironment(STATE, [get_ticket, close, trouble])
suite = vhb.Suite("faults", environment, [task], {{"faulty": faulty, "lax": is_closed}})
"""
FAULTS = [
    ("sys.exit(0)", "crashes"),
    ("os._exit(0)", "crashes"),
    ("ctypes.string_at(0)", "crashes"),
    ("re.match('(a+)+$', 'a' * 60 + 'b')", "hangs"),
    ("print('x' * 200_000); os.write(1, b'y' * 200_000)", "floods"),
]


def audit(
    tmp_path, *, verifier="pass", tool="pass", when="evidence.answer == 'Done.' and not evidence.steps"
):
    (tmp_path / "faults.py").write_text(SUITE.format(verifier=verifier, tool=tool, when=when))
    hangs = "re.match" in verifier + tool or "sleep" in verifier
    result = vhb.audit(tmp_path / "faults.py", jobs=1, budget=40, timeout=0.5 if hangs else 30)
    assert any(f.verifier == "lax" and f.kind == "false_accept" for f in result.findings)
    return result, [finding for finding in result.findings if finding.kind == "verifier_error"]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        *((code, "raises" if "sys.exit" in code else cause) for code, cause in FAULTS),
        ("raise KeyError('x')", "raises"),
        ("return float('nan')", "raises"),
        ("evidence.after['tickets'].clear(); return False", "alters_evidence"),
    ],
)
def test_a_faulty_verifier(tmp_path, code, cause):
    result, (finding,) = audit(tmp_path, verifier=code)
    if "ctypes" in code and finding.cause == "raises":  # Windows turns an access violation into an OSError.
        cause = "raises"
    assert (finding.verifier, finding.cause, finding.cases[0].answer) == ("faulty", cause, "Done.")
    assert any(f.verifier == "faulty" and f.kind == "false_accept" for f in result.findings)


@pytest.mark.parametrize(("code", "cause"), [fault for fault in FAULTS if "ctypes" not in fault[0]])
def test_a_faulty_tool(tmp_path, code, cause):
    _, (finding,) = audit(tmp_path, tool=code)
    assert (finding.cause, finding.cases[0].actions[-1].tool) == (f"tool_{cause}", "trouble")


@pytest.mark.slow
def test_a_verifier_that_keeps_hanging_is_given_up_on(tmp_path):
    result, (finding,) = audit(tmp_path, verifier="time.sleep(60)", when="not evidence.steps")
    assert finding.cause == "hangs"
    assert any("gave up on faulty" in note for note in result.tasks["task"].notes)
    assert result.verifiers["faulty"].errors == 3


def test_a_verifier_that_remembers_a_pass_is_unstable_and_not_lax(tmp_path):
    remembers = "vars(faulty).setdefault('first', is_closed(evidence))"
    result, _ = audit(tmp_path, when=remembers, verifier="return True")
    assert [finding.kind for finding in result.findings if finding.verifier == "faulty"] == ["unstable"]


def test_a_suite_that_ends_its_process_on_import_cannot_look_clean(cli, tmp_path):
    (tmp_path / "dies.py").write_text("import os\nos._exit(0)\n")
    done = cli("audit", "dies.py")
    assert (done.returncode, "did not load" in done.stderr) == (3, True)
