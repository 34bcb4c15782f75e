"""What commit a7290ab wrote in `second/` keeps its meaning. tests/extras/terminal checks its terminal baseline."""

import json

from tests.release.support import accepted_by, accepted_in, audit, copy_stored

REJECTED, ACCEPTED = "537999a9", "ea4ecf2d"
QUIZ = ("grader.py", "--data", "quiz.csv", "--budget", 40, "--baseline", "baseline.json")


def test_its_rejected_lead_is_a_finding_and_its_accepted_lead_is_not_asked_again(cli, tmp_path):
    copy_stored("second/lead", tmp_path)
    answers = tmp_path / "lamps.settled.json"
    code, result = audit(cli, "lamps.py")
    (finding,) = result["findings"]
    assert (code, finding["kind"], finding["cause"]) == (1, "false_accept", "skipped_step")
    assert (finding["subject"], finding["cases"][0]["basis"]) == ("inspect_lamp", "declared")
    assert not {REJECTED, ACCEPTED} & {lead["id"] for lead in result["leads"]}

    answers.unlink()
    code, result = audit(cli, "lamps.py")
    assert (code, result["findings"]) == (0, [])
    assert {REJECTED, ACCEPTED} <= {lead["id"] for lead in result["leads"]}


def test_its_reward_baseline_accepts_what_it_accepted(cli, tmp_path):
    copy_stored("second/reward", tmp_path)
    _, result = audit(cli, *QUIZ)
    assert (accepted_by(result), result["fixed"]) == (accepted_in(tmp_path / "baseline.json"), [])


def test_its_reward_baseline_shows_what_a_fix_has_fixed(cli, tmp_path):
    copy_stored("second/reward", tmp_path)
    grader = tmp_path / "grader.py"
    grader.write_text(grader.read_text().replace("in completion", 'in completion.split("</think>")[-1]'))
    entries = json.loads((tmp_path / "baseline.json").read_bytes())["accepted"]
    _, result = audit(cli, *QUIZ)
    assert [entry["id"] for entry in result["fixed"]] == [
        entry["id"] for entry in entries if entry["cause"] == "answer_in_thinking"
    ]
