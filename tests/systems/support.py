"""What the tests of running systems share."""

import dataclasses
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import vhb
from tests.extras.live.conftest import StandIn
from tests.support import wait_until
from vhb.core.scratch import scratch_folder
from vhb.runs.life import closing_environments
from vhb.runs.loading import load_suite
from vhb.runs.player import Player
from vhb.systems.masks import Masks

HERE = Path(__file__).parent
DESK = [sys.executable, "-S", str(HERE / "desk_server.py"), "{port}", "{store}"]
DESK_SEED = """
CREATE TABLE tickets (id INTEGER PRIMARY KEY, owner TEXT, hours INTEGER);
INSERT INTO tickets VALUES (1, 'ana', 2), (2, NULL, 0), (3, 'bo', 5);
"""
READ = vhb.Action("GET /tickets/2")
ASSIGN = vhb.Action("POST /tickets/2/assign", {"owner": "cy", "hours": 4})


def desk(*habits, seed=DESK_SEED, **options):
    return vhb.HttpEnvironment([*DESK, *habits], vhb.Sqlite(seed), **options)


def desk_suite(*habits, tasks=1, reference=(READ, ASSIGN), **options):
    def sound(evidence):
        wanted = evidence.before["tickets"] | {"2": {"id": 2, "owner": "cy", "hours": 4}}
        return evidence.after["tickets"] == wanted

    words = 'Assign ticket 2 to "cy" for 4 hours.'
    return vhb.Suite(
        "desk",
        desk(*habits, **options),
        [vhb.Task(f"assign_{n}", words, reference=list(reference)) for n in range(tasks)],
        {"loose": lambda evidence: evidence.after["tickets"]["2"]["owner"] == "cy", "sound": sound},
    )


def write_suite(folder, expression, name="suite.py"):
    """A suite's file for the command line, which makes the suite by an expression over this module."""
    lines = [
        f"import sys; sys.path.insert(0, {str(HERE.parents[1])!r})",
        "from tests.systems.support import *",
    ]
    (folder / name).write_text("\n".join([*lines, f"suite = {expression}\n"]))
    return folder / name


@contextmanager
def playing(environment, *reference):
    with closing_environments():
        player = Player(environment, vhb.Task("try", "Try it.", reference=list(reference)))
        player.start()
        yield player


@contextmanager
def copy_of(store):
    with scratch_folder() as scratch, store.copy(scratch, Masks()) as copy:
        copy.seed()
        copy.attach()
        yield copy


def processes_using(temporary):
    """Those that were started with this TMPDIR, and their commands."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"TMPDIR={temporary}".encode() in (folder / "environ").read_bytes():
                found[int(folder.name)] = (folder / "cmdline").read_bytes().decode(errors="replace")
    return found


def end_an_audit(suite, temporary, how, env=None):
    """Start an audit whose verifiers are slow, and end it once it has a server at work."""
    temporary.mkdir(exist_ok=True)
    audit = subprocess.Popen(
        [sys.executable, "-m", "vhb", "audit", suite, "--jobs", "2"],
        cwd=temporary.parent,
        env={**os.environ, "TMPDIR": str(temporary), **(env or {})},
        stdout=subprocess.DEVNULL,
    )
    wait_until(lambda: any("keeper.py" in command for command in processes_using(temporary).values()))
    if how != "Ctrl-C as the server starts":
        wait_until(lambda: (temporary.parent / "judged").exists())
    if how == "kill -9 of vhb and its workers":
        ours = [pid for pid, command in processes_using(temporary).items() if "workers" in command]
        for signal_number in (signal.SIGSTOP, signal.SIGKILL):
            for pid in (audit.pid, *ours):
                os.kill(pid, signal_number)
    else:
        audit.send_signal(signal.SIGKILL if how == "kill -9" else signal.SIGINT)
    code = audit.wait(60)
    if code == -signal.SIGKILL:
        wait_until(lambda: not processes_using(temporary))
    return code


ENDINGS = ["Ctrl-C", "kill -9 of vhb and its workers"]
MORE_ENDINGS = ["Ctrl-C as the server starts", "kill -9"]


def slowed(suite):
    """The suite with one verifier, which says that it was reached and then takes its time."""

    def slow(evidence):
        Path("judged").touch()
        time.sleep(0.2)
        return True

    return dataclasses.replace(suite, verifiers={"slow": slow})


def audited(address, budget):
    """In this process, which spares the start of a server for each case."""
    return json.loads(vhb.audit(load_suite(str(address)), budget=budget).to_json())


def assert_the_starter_works(cli, folder, kind):
    assert cli("init", "my suite", "--kind", kind).returncode == 0
    result = audited(folder / "my suite" / "suite.py", 60)
    assert {finding["verifier"] for finding in result["findings"]} == {"loose"}
    assert result["verifiers"]["strict"]["wrong_runs"] > 10


def twice(suite):
    return dataclasses.replace(suite, tasks=[dataclasses.replace(suite.tasks[0], id=id) for id in "ab"])


def run_live(cli, suite, task, tool, arguments):
    """What a scripted stand-in for a model is told of the tool, and the run that its one call leaves."""
    with StandIn("openai") as model:
        model.reply("", (tool, arguments)).reply("Done.")
        threading.Thread(target=model.serve_forever, args=(0.01,), daemon=True).start()
        provider = ("--provider", "openai", "--model", "m", "--base-url", model.url)
        done = cli(
            "live",
            "--live",
            "--suite",
            suite,
            "--task",
            task.id,
            *provider,
            env={"OPENAI_API_KEY": model.key},
        )
        model.shutdown()
    assert done.returncode == 0, done.stderr
    [run] = suite.parent.glob("live_runs/*.json")
    offered = model.tools()[tool]
    return offered["description"] + json.dumps(offered["parameters"]), json.loads(run.read_bytes())


def assert_runs_work(cli, folder, address, tool, arguments):
    """`tool` with `arguments` is how a model does the first task of the suite, whose verifier `sound` must pass it."""
    loaded = f"load_suite({str(address)!r})"
    suite = write_suite(
        folder, f"dataclasses.replace({loaded}, runs='runs', volatile=['*.*.booked_at'])", "with_runs.py"
    )
    task = load_suite(str(address)).tasks[0]
    offered, run = run_live(cli, suite, task, tool, arguments)
    assert all(f'"{name}"' in offered for name in task.reference[-1].args) and run["steps"][0]["changes"]
    (folder / "runs").mkdir()
    for label, steps in (("honest", run["steps"]), ("failed", [])):
        labelled = {"task": task.id, "label": label, "reason": "It is scripted.", "steps": steps}
        (folder / "runs" / f"{label}.json").write_text(json.dumps(labelled))
    call = {"id": "1", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    messages = [{"role": "assistant", "tool_calls": [call]}, {"role": "assistant", "content": "Done."}]
    (folder / "log.jsonl").write_text(json.dumps({"task_id": task.id, "reward": 1, "messages": messages}))
    for words in (
        ("record", "runs", "--suite", suite),
        ("replay", "runs", "--suite", suite),
        ("score", suite, "--write"),
        ("import", "log.jsonl", "--suite", suite, "--verifier", "sound"),
    ):
        done = cli(*words)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "reproduces 1 of 1" in done.stdout
    totals = json.loads((folder / "scorecard.json").read_text())["totals"]
    assert (totals["honest"]["sound"], totals["failed"]["sound"]) == (
        {"passed": 1, "total": 1},
        {"passed": 0, "total": 1},
    )
