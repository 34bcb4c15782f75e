"""`vhb settle`, through the real command line."""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT
from vhb.auditing import path_for_address

REWARD = ("reward.py", "--data", "questions.csv")


@pytest.fixture
def audit(cli, tmp_path):
    for name in ("refunds.py", "reward.py", "questions.csv"):
        shutil.copy(ROOT / "examples" / name, tmp_path)
    return lambda *suite: json.loads(cli("audit", *suite, "--jobs", 1, "--budget", 100, "--json", "-").stdout)


def settled(folder, name="refunds"):
    return json.loads((folder / f"{name}.settled.json").read_bytes())["settled"]


def declared(result):
    return [finding for finding in result["findings"] if finding["cases"][0]["basis"] == "declared"]


@pytest.mark.parametrize(("suite", "disagreeing"), [(("refunds.py",), "--reject"), (REWARD, "--accept")])
def test_an_example_goes_from_its_leads_to_none(cli, audit, tmp_path, suite, disagreeing):
    before = audit(*suite)
    (lead,) = before["leads"]
    agreeing = {"--accept": "--reject", "--reject": "--accept"}[disagreeing]
    assert cli("settle", suite[0], agreeing, lead["id"], "--by", "a script").returncode == 0
    after = audit(*suite)
    assert (after["leads"], after["findings"]) == ([], before["findings"])

    # The lead is gone from the last audit, and its answer can still be changed.
    done = cli("settle", disagreeing, lead["id"][:5], "--by", "a model", "--reason", "On second thoughts.")
    assert "disagrees" in done.stdout, done.stderr
    (entry,) = settled(tmp_path, suite[0].removesuffix(".py"))
    assert (entry["by"], entry["via"], entry["reason"]) == ("a model", "flags", "On second thoughts.")
    after = audit(*suite)
    (finding,) = declared(after)
    assert after["leads"] == []
    assert (finding["kind"], finding["cause"]) == (lead["kind"], lead["cause"])
    assert [finding["cases"][0][key] for key in ("actions", "answer")] == [entry["actions"], entry["answer"]]
    assert "a model settled" in finding["cases"][0]["why"]


@pytest.mark.slow
def test_an_agent_answers_from_the_json_alone(cli, audit):
    audit(*REWARD)
    audit("refunds.py")
    (lead,) = json.loads(cli("settle", *REWARD, "--json", "-").stdout)["leads"]
    assert (lead["reference"]["answer"], lead["run"]["answer"], lead["verdict"]) == ("4.50", "4,50", "fail")
    assert "Three pens" in lead["instruction"]
    listing = json.loads(cli(*shlex.split(lead["reject"])[1:], "--json", "-").stdout)
    assert (listing["format"], listing["leads"], listing["file"]) == (1, [], "reward.settled.json")
    assert [entry["acceptable"] for entry in listing["settled"]] == [False]


@pytest.mark.slow
def test_typed_answers_and_bad_input(cli, audit, tmp_path):
    assert "no audit has been run" in cli("settle").stderr
    result = audit("refunds.py")
    lead, finding = result["leads"][0]["id"], result["findings"][0]["id"]
    for args, message in [
        (("--accept", lead, "--reject", lead[:4]), "both accepted and rejected"),
        (("--accept", lead, "--accept", "zzz"), "unknown lead"),
        (("--reject", finding), "is a finding, not a lead"),
        (("reward.py",), "reward.py has not been audited"),
        ((), "the input ended"),
    ]:
        done = cli("settle", *args)
        assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert "1 lead still open" in cli("settle", stdin="what\nm\ns\n").stdout
    assert not (tmp_path / "refunds.settled.json").exists()
    shown = cli("settle", stdin="n\n").stdout
    assert "Refund order A1 in full." in shown and '- get_order(order="A1")' in shown
    assert [(entry["acceptable"], entry["via"]) for entry in settled(tmp_path)] == [(False, "keyboard")]
    assert cli("settle").stdout == "No lead is open.\n"

    (tmp_path / "refunds.settled.json").write_text('{"settled": [')
    for command in (("settle", "--accept", lead), ("audit", "refunds.py")):
        done = cli(*command)
        assert (done.returncode, "refunds.settled.json: line 1" in done.stderr) == (2, True)
    assert (tmp_path / "refunds.settled.json").read_text() == '{"settled": ['


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_at_a_keyboard_one_key_is_enough(audit, tmp_path):
    audit("refunds.py")
    ours, theirs = os.openpty()
    with subprocess.Popen([sys.executable, "-m", "vhb", "settle"], cwd=tmp_path, stdin=theirs) as settle:
        for _ in range(300):  # A key that comes before the question is dropped.
            os.write(ours, b"y")
            with contextlib.suppress(subprocess.TimeoutExpired):
                settle.wait(0.1)
                break
        settle.kill()
    assert [entry["acceptable"] for entry in settled(tmp_path)] == [True]


@pytest.mark.parametrize(
    ("address", "place"),
    [
        ("sub/shop.py", "sub/shop"),
        ("sub/shop.py:suite", "sub/shop"),
        ("sub/shop.py:other", "sub/shop.other"),
        ("sub.shop:suite", "sub/shop"),
        ("reward:sub/shop.py:a,b?data=rows.csv", "sub/shop"),
        ("reward:json:loads?data=rows.csv", "json"),
        ("harbor:sub?seconds=5", "sub"),
        ("harbor:.", "work"),
        ("expenses", "expenses"),
    ],
)
def test_the_answers_lie_beside_the_suite_and_never_in_a_package(tmp_path, monkeypatch, address, place):
    (tmp_path / "work/sub").mkdir(parents=True)
    (tmp_path / "work/sub/shop.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path / "work")
    assert path_for_address(address) == tmp_path / "work" / f"{place}.settled.json"
