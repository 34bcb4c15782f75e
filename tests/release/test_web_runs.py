"""The same web runs, recorded by commit da2b54b in `first_web/` and by commit a7290ab in `second/web/`.

The two sent booleans, `None`, dicts and hidden fields differently, and both wrote format 1.
"""

import json

import pytest

from tests.release.support import copy_stored


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("runs/*")}


@pytest.mark.parametrize("stored", ["first_web", "second/web"])
def test_the_runs_get_the_verdicts_of_their_scorecard(cli, tmp_path, stored):
    copy_stored(stored, tmp_path)
    done = cli("score", "kennel.py", "--check")
    assert (done.returncode, "byte-identical" in done.stdout) == (0, True), done.stdout + done.stderr


def test_recording_old_runs_again_keeps_their_effects_and_labels(cli, tmp_path):
    copy_stored("first_web", tmp_path)
    before = contents(tmp_path)
    done = cli("record", "runs", "--suite", "kennel.py")
    assert (done.returncode, contents(tmp_path)) == (0, before), done.stdout


def test_an_old_run_diverges_at_the_step_that_the_application_changed(cli, tmp_path):
    copy_stored("first_web", tmp_path)
    suite = tmp_path / "kennel.py"
    suite.write_text(suite.read_text().replace('"Booked."', '"Reserved."'))
    done = cli("replay", "runs", "--suite", "kennel.py")
    assert (done.returncode, "1 of 7 runs replayed" in done.stdout) == (1, True), done.stdout
    assert (done.stdout.count("output.page was"), "recorded, but not now" in done.stdout) == (6, False)


def test_a_new_run_beside_old_ones_is_sent_as_a_browser_sends_it(cli, tmp_path):
    copy_stored("first_web", tmp_path)
    path = tmp_path / "runs" / "new.json"
    steps = [{"tool": "POST /stays", "args": {"dog": "Rex", "bath": True, "diet": None}}]
    path.write_text(json.dumps({"task": "board_rex", "steps": steps}))
    assert cli("record", path, "--suite", "kennel.py").returncode == 0
    (change,) = json.loads(path.read_bytes())["steps"][0]["changes"]
    assert json.loads(change["after"]["fields"]) == {"dog": ["Rex"], "bath": ["on"]}
