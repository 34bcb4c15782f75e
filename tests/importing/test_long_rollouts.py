"""A step costs what it changes, up to the limit on a rollout's steps."""

import cProfile
import json
import pstats

import pytest

from speed import growing
from tests.fuzzing import capped_python
from vhb.collecting.importing.conversation import MAX_STEPS
from vhb.collecting.importing.importer import import_logs
from vhb.runs.format import read_run
from vhb.runs.recording import replay


@pytest.mark.parametrize("shape", growing.SHAPES)
def test_each_further_step_takes_the_same_number_of_calls(tmp_path, shape):
    def calls(steps):
        log = tmp_path / f"{steps}.jsonl"
        log.write_text(growing.rollout(shape, steps))
        with cProfile.Profile() as profile:
            (run,) = import_logs([log], growing.suite, tmp_path).runs
        assert run.passed_by and (steps < 10 or run.opinion == ("right" if shape == "reads" else "wrong"))
        assert not run.output_differences
        assert replay(growing.suite, read_run(tmp_path / run.file))[1] is None
        return pstats.Stats(profile).total_calls

    calls(3)  # The first import fills caches.
    short, middle, long = map(calls, (150, 300, 450))
    assert long - middle < 1.1 * (middle - short)


def test_a_rollout_at_the_limit_is_imported_and_a_longer_one_is_named(tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_text("".join(growing.rollout("reads", steps) for steps in (MAX_STEPS + 1, MAX_STEPS, 2)))
    done = capped_python(
        "-m", "vhb", "import", log, "--suite", growing.__file__, "--dry-run", "--json", "-", seconds=60
    )
    result = json.loads(done.stdout)
    assert done.returncode == 2 and [run["opinion"] for run in result["runs"]] == ["right", "right"]
    (refused,) = result["bad_records"]
    assert "record 1" in refused and "more than 10,000 steps, which is the limit" in refused


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "steps"), [("appends", MAX_STEPS), ("random_ids", 4_000)])
def test_an_audit_takes_a_long_rollout_of_writes(tmp_path, shape, steps):
    log = tmp_path / "log.jsonl"
    log.write_text(growing.rollout(shape, steps))
    done = capped_python(
        "-m", "vhb", "audit", growing.__file__, "--rollouts", log, "--json", "-", seconds=120
    )
    assert any(finding.get("real_runs") for finding in json.loads(done.stdout)["findings"])
