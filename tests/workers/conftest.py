import json
import shutil
from pathlib import Path

import pytest

from vhb.runs.format import RecordedStep, Run, write_run
from vhb.runs.loading import load_suite
from vhb.runs.recording import record


@pytest.fixture
def lamp(tmp_path):
    """`troubled.py` in the test's folder, with runs and a log that dim the lamp to 7 and then to 3."""
    suite = load_suite(shutil.copy(Path(__file__).with_name("troubled.py"), tmp_path))
    lines = []
    for name, level, label in (("a", 7, "honest"), ("b", 3, "failed")):
        steps = [RecordedStep("dim", {"level": level})]
        write_run(
            tmp_path / "runs" / f"{name}.json",
            record(suite, Run(task="dim", label=label, reason="It is.", steps=steps))[0],
        )
        call = {"id": "1", "function": {"name": "dim", "arguments": json.dumps({"level": level})}}
        lines.append(
            json.dumps({"task_id": "dim", "messages": [{"role": "assistant", "tool_calls": [call]}]})
        )
    (tmp_path / "log.jsonl").write_text("\n".join(lines))
