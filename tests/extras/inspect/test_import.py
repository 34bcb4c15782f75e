import pytest
from inspect_ai import eval as run_eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model

from vhb.collecting.importing.importer import import_logs
from vhb.runs.format import read_run
from vhb.runs.loading import load_suite

TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes, match

@task
def sums():
    samples = [Sample("What is 6 times 7?", target="42", id=name) for name in ("a", "b", "c")]
    return Task(dataset=samples, scorer=[includes(), match(numeric=True)])
"""
ANSWERS = {"a": "42", "b": "142", "c": "7"}


@pytest.mark.parametrize("log_format", ["eval", "json"])
def test_a_log_that_inspect_wrote_reproduces_its_scores(tmp_path, monkeypatch, log_format):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sums.py").write_text(TASK)
    outputs = [ModelOutput.from_content("mockllm/model", answer) for answer in ANSWERS.values()]
    for output in outputs:
        output.usage = ModelUsage()  # Without it, Inspect downloads a tokenizer.
    model = get_model("mockllm/model", custom_outputs=outputs)
    run_eval("sums.py", model=model, log_dir="logs", log_format=log_format, max_samples=1, display="none")
    result = import_logs([tmp_path / "logs"], load_suite("inspect:sums.py"), tmp_path / "runs")
    assert (result.bad_records, result.exit_code) == ([], 0)
    assert {run.task: read_run(tmp_path / "runs" / run.file).answer for run in result.runs} == ANSWERS
    logged = {run.task: [run.rewards[name].logged for name in ("includes", "match")] for run in result.runs}
    assert logged == {"a": [1, 1], "b": [1, 0], "c": [0, 0]}
    assert (result.runs[0].task, result.runs[0].opinion) == ("b", "wrong")


def test_a_damaged_archive_is_reported(tmp_path):
    (tmp_path / "log.eval").write_bytes(b"PK\x03\x04 cut")
    (problem,) = import_logs([tmp_path], load_suite("expenses"), None).bad_records
    assert "log.eval: Inspect cannot read it" in problem
