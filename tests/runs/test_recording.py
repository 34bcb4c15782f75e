import copy
import itertools
import json
import random
import time
import uuid

import jsonschema
import pytest

import vhb
from tests.support import ROOT
from vhb import Action
from vhb.runs import files
from vhb.runs.format import RecordedStep, Run, read_run, run_schema, write_run
from vhb.runs.masking import Mask
from vhb.runs.player import Player
from vhb.runs.recording import Recorder, effect_changed, record, replay

TASK = vhb.Task("t", "Open a ticket and close it.")
VOLATILE = ["tickets.*.id", "tickets.*.at"]
SCHEMA = ROOT / "docs" / "run.schema.json"
_numbers = itertools.count(1)
IDS = {"uuid": lambda: str(uuid.uuid4()), "counter": lambda: next(_numbers)}


def tickets(new_id=IDS["uuid"], closed="closed", **declarations):
    def create(state, fields: dict):
        ticket = {"id": new_id(), "at": time.time(), "status": "open", "fields": fields}
        state["tickets"][str(ticket["id"])] = ticket
        return {"id": ticket["id"], "echo": json.dumps(fields)}

    def close(state, ticket):
        state["tickets"][str(ticket)]["status"] = closed

    def count(state):
        return len(state["tickets"]) / 2

    environment = vhb.ToolEnvironment({"tickets": {}}, [create, close, count])
    return vhb.Suite("tickets", environment, [TASK], {"v": bool}, **declarations)


CREATE = Action("create", {"fields": {"z": 1, "a": (2.5, None)}})


def statuses(position):
    return [ticket["status"] for ticket in position.state.data["tickets"].values()]


def create_and_close(suite):
    recorder = Recorder(suite, TASK)
    recorder.step(Action("close", {"ticket": recorder.step(CREATE).output["id"]}))
    return recorder.finish("Done.", label="honest")


@pytest.mark.parametrize("ids", IDS)
def test_random_runs_with_volatile_ids_replay_from_their_files(ids, tmp_path):
    rng, suite = random.Random(1), tickets(IDS[ids], volatile=VOLATILE)
    validator = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_bytes()))
    for _ in range(15):
        recorder, made = Recorder(suite, TASK), []
        for _ in range(rng.randrange(8)):
            if not made or rng.random() < 0.4:
                made.append(recorder.step(CREATE).output["id"])
            else:
                close = [Action("close", {"ticket": ticket}) for ticket in (*made, "none")]
                recorder.step(rng.choice([*close, Action("count")]))
        path = write_run(tmp_path / "run.json", recorder.finish("Done."))
        validator.validate(json.loads(written := path.read_bytes()))
        position, divergence = replay(suite, read_run(path))
        assert (divergence, statuses(position)) == (None, statuses(recorder.position))
        assert write_run(path, record(suite, read_run(path))[0]).read_bytes() == written


def test_an_id_that_is_not_declared_volatile_diverges():
    divergence = replay(tickets(), create_and_close(tickets()))[1]
    assert divergence.step == 1 and "output.id was" in divergence.what


def test_masking_hides_nothing_but_the_volatile_values():
    run = create_and_close(tickets(volatile=VOLATILE))
    assert run.steps[0].output["id"] == "<volatile 1>"
    divergence = replay(tickets(closed="shut", volatile=VOLATILE), run)[1]
    assert divergence.step == 2 and '"open" -> "shut"' in divergence.what


def test_ids_that_were_written_down_elsewhere_become_links():
    steps = [
        RecordedStep("create", CREATE.args, output={"id": "old-id"}),
        RecordedStep("close", {"ticket": "old-id"}),
    ]
    run, position = record(tickets(volatile=VOLATILE), Run(task="t", steps=steps))
    assert run.steps[1].args == {"ticket": vhb.link("create", "id")}
    assert statuses(position) == ["closed"]


def test_a_link_survives_other_steps_and_is_refused_without_its_source():
    player = Player(tickets().environment, TASK)
    close = Action("close", {"ticket": vhb.link("create", "id", call=2)})
    assert statuses(player.play([CREATE, Action("create"), Action("count"), CREATE, close])) == [
        "open",
        "closed",
    ]
    assert "no earlier step returned" in player.play([CREATE, close]).steps[-1].output


@pytest.mark.parametrize("cut", [0, 1])
def test_a_write_that_is_cut_from_the_file_is_noticed(cut):
    suite = tickets(volatile=VOLATILE)
    run = create_and_close(suite)
    assert not effect_changed(run, record(suite, run)[0])
    del run.steps[cut]
    assert effect_changed(run, record(suite, run)[0])
    assert replay(suite, run)[1].step == cut + 1


def test_the_published_schema_is_current_and_rejects_a_misspelt_key():
    assert SCHEMA.read_bytes() == files.dump_json(run_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"task": "t", "steps": [], "anwser": ""}, run_schema())


def test_a_mask_that_remembers_records_agrees_with_one_that_reads_them_all():
    remembering, reading = (Mask(["rows.*.id"], ["rows"]) for _ in range(2))
    rng, rows = random.Random(0), []
    for _ in range(150):
        # A text may name an id long before the row that has it, and must then be masked anew.
        rows = [*rows, {"id": f"id-{rng.randrange(200)}", "text": f"See id-{rng.randrange(200)}."}]
        if rng.random() < 0.1:
            del rows[rng.randrange(len(rows))]
        assert remembering.state({"rows": rows}) == reading.state(copy.deepcopy({"rows": rows}))
