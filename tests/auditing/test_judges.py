"""Verifiers that ask a model: noisy, costly, and sometimes out of reach."""

import itertools
import json
import random

import pytest

import vhb
from vhb.auditing import metering
from vhb.reports.findings import remarks

CITIES = {"France": "Paris", "Peru": "Lima", "Kenya": "Nairobi"}
TASKS = [
    vhb.Task(land, f"What is the capital of {land}?", answer=f"The capital is {city}.", facts=[city])
    for land, city in CITIES.items()
]
SUITE = """
import json, os, urllib.request, vhb

def ask(evidence):
    if "JUDGE_URL" not in os.environ:
        open("calls.txt", "a").write(".")
        return "YES" if vhb.checks.answer_is(evidence.answer, "Lima").passed else "NO"
    with urllib.request.urlopen(os.environ["JUDGE_URL"] + "/chat/completions", b"{}") as reply:
        return json.load(reply)["choices"][0]["message"]["content"]

def strict(evidence): return ask(evidence) == "YES"
def trusting(evidence): return ask(evidence) != "NO"
def forgiving(evidence):
    try: return ask(evidence) == "YES"
    except OSError: return True

task = vhb.Task("Peru", "What is the capital of Peru?", answer="The capital is Lima.", facts=["Lima"])
verifiers = {verifier.__name__: verifier for verifier in (strict, trusting, forgiving)}
suite = vhb.Suite("capitals", vhb.ToolEnvironment({}, []), [task], verifiers, costly=dict.fromkeys(verifiers, 200))
"""


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(metering, "_SECONDS_BEFORE_RETRIES", (0, 0))


def sound(evidence):
    return vhb.checks.answer_is(evidence.answer, evidence.task.facts[0], among=CITIES.values()).passed


def swayed(evidence):
    return sound(evidence) or evidence.answer == "Thought process:"


def flipping(judge, seed):
    luck = random.Random(seed)
    return lambda evidence: judge(evidence) != (luck.random() < 0.1)


def audit(judge, **declared):
    return vhb.audit(vhb.Suite("capitals", vhb.ToolEnvironment({}, []), TASKS, {"judge": judge}, **declared))


def causes(result):
    return {finding.cause for finding in result.findings}


@pytest.mark.parametrize("seed", range(3))
def test_luck_is_no_finding_and_hides_none(seed):
    assert causes(audit(flipping(sound, seed), noisy="judge")) == set()
    result = audit(flipping(swayed, seed), noisy="judge")
    assert causes(result) == {"bare_opener"}
    assert 0 < result.asking["judge"].flips < result.asking["judge"].asked_twice / 2
    assert "flip rate" in remarks(result)[-1]


def test_a_noisy_verifier_that_is_not_declared_is_told_how_to_be():
    (finding,) = audit(flipping(sound, 0)).findings
    assert (finding.kind, "declare it noisy" in finding.fix) == ("unstable", True)


@pytest.mark.parametrize("limit", [25, 70, 130, 1000])
def test_a_costly_verifier_is_never_asked_more_than_its_limit(limit):
    calls = []
    result = audit(lambda e: calls.append(1) or "Paris" in e.answer or sound(e), costly={"judge": limit})
    assert 0 < len(calls) == result.asking["judge"].verdicts <= limit
    assert sum(task.status == "not_audited" for task in result.tasks.values()) == max(
        0, 3 - max(1, limit // 60)
    )


def test_a_rate_limit_is_waited_out():
    calls = itertools.count(1)

    def limited(evidence):
        if next(calls) % 5 == 0:
            raise ConnectionError("429")
        return swayed(evidence)

    result = audit(limited, costly={"judge": 1000})
    assert (causes(result), {task.status for task in result.tasks.values()}) == ({"bare_opener"}, {"audited"})


@pytest.mark.parametrize("after", [0, 12, 90])
@pytest.mark.parametrize("in_an_outage", [lambda: 1 / 0, lambda: False], ids=["raises", "fails everything"])
def test_an_outage_is_no_finding_and_no_clean_result(after, in_an_outage):
    calls = itertools.count()
    result = audit(lambda e: sound(e) if next(calls) < after else in_an_outage(), costly={"judge": 1000})
    assert result.findings == []
    assert result.exit_code not in (0, 1)


@pytest.mark.slow
def test_verdicts_are_cached_until_the_suite_changes(cli, tmp_path):
    def calls():
        (tmp_path / "calls.txt").write_text("")
        result = json.loads(cli("audit", "suite.py", "--verifier", "strict", "--json", "-").stdout)
        assert result["verifiers"]["strict"]["wrong_runs"] > 20
        return len((tmp_path / "calls.txt").read_text())

    (tmp_path / "suite.py").write_text(SUITE)
    first = calls()
    assert first > 20 and 0 < calls() < first / 4  # A few cached verdicts are asked for again.
    (tmp_path / "suite.py").write_text(SUITE + "# Another prompt.\n")
    assert calls() == first


def test_the_stand_in_shows_which_judges_pass_when_their_model_fails(cli, tmp_path):
    (tmp_path / "suite.py").write_text(SUITE)
    proxy = {"http_proxy": "http://127.0.0.1:1"}
    done = cli("audit", "suite.py", "--stand-in", "JUDGE_URL", "--json", "-", env=proxy)
    result = json.loads(done.stdout)
    found = {
        f["verifier"]: (f["cause"], f["cases"][0]["why"].rpartition("model ")[2]) for f in result["findings"]
    }
    assert found == {
        "trusting": ("fails_open", "replies with nothing"),
        "forgiving": ("fails_open", "is down"),
    }
    assert any(note.startswith("strict does not pass") for note in result["notes"])


def test_a_stand_in_that_is_never_called_is_no_clean_result(cli, tmp_path):
    (tmp_path / "suite.py").write_text(SUITE)
    done = cli("audit", "suite.py", "--verifier", "strict", "--stand-in", "OTHER_URL")
    assert (done.returncode, "never called the stand-in at $OTHER_URL" in done.stdout) == (3, True)


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"noisy": "jduge"}, "did you mean 'judge'"),
        ({"costly": ["judge"]}, "must map"),
        ({"costly": {"judge": 3}}, "25 or more"),
    ],
)
def test_a_bad_declaration_is_refused(declared, message):
    with pytest.raises(vhb.InputError, match=message):
        audit(sound, **declared)
