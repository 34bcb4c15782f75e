"""WebArena: the tasks that its own string evaluator judges with no site and no model."""

import json
import os
import tempfile
import warnings
from importlib import resources
from pathlib import Path
from typing import Any

import vhb
from vhb.benchmarks.extras import needs_extra

_SITE_VARIABLES = ("REDDIT", "SHOPPING", "SHOPPING_ADMIN", "GITLAB", "WIKIPEDIA", "MAP", "HOMEPAGE")


def load(argument: str) -> vhb.Suite:
    if argument:
        raise vhb.InputError(
            f"webarena takes nothing after its name; to choose a task, use --task {argument}"
        )
    verifier = _string_evaluator()
    tasks, not_audited = [], {}
    for config in json.loads((resources.files("webarena") / "test.raw.json").read_bytes()):
        evaluation = config["eval"]
        if evaluation["eval_types"] != ["string_match"]:
            not_audited[str(config["task_id"])] = "needs a running site"
        elif "fuzzy_match" in evaluation["reference_answers"]:
            not_audited[str(config["task_id"])] = "needs a judging model"
        else:
            task = _task(config)
            try:
                verifier(vhb.Evidence(task, {}, {}, answer=task.answer))
            except LookupError:  # How NLTK says that its data is missing.
                not_audited[task.id] = "needs NLTK's punkt data (python -m nltk.downloader punkt_tab)"
            else:
                tasks.append(task)
    return vhb.Suite(
        "webarena", vhb.ToolEnvironment({}, []), tasks, {"string_match": verifier}, not_audited=not_audited
    )


def _task(config: dict[str, Any]) -> vhb.Task:
    expected = config["eval"]["reference_answers"]
    facts = [expected["exact_match"]] if "exact_match" in expected else expected["must_include"]
    return vhb.Task(
        str(config["task_id"]), config["intent"], answer=", ".join(facts), facts=facts, params=config
    )


def _string_evaluator() -> Any:
    for variable in _SITE_VARIABLES:  # The package refuses to import without them. No site is visited.
        os.environ[variable] = os.environ.get(variable) or f"http://{variable.lower()}.invalid"
    with needs_extra("webarena"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from webarena.browser_env.actions import create_stop_action
        from webarena.evaluation_harness.evaluators import StringEvaluator

    def string_match(evidence: vhb.Evidence) -> Any:
        with tempfile.TemporaryDirectory() as folder:  # The evaluator takes its task only as a file.
            config = Path(folder, "task.json")
            config.write_text(json.dumps(evidence.task.params), encoding="ascii")
            return StringEvaluator()([create_stop_action(evidence.answer)], config)

    return string_match
