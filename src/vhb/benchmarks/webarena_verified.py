"""WebArena Verified: the tasks that its own evaluator judges on the structured response alone."""

import json
import logging
from collections.abc import Iterator
from typing import Any

import vhb
from vhb.benchmarks.extras import needs_extra

# These tasks never read the trace, but the evaluator refuses an empty one. No site is visited.
_TRACE = [
    {"request": {"method": "GET", "url": "http://site.invalid/", "headers": []}, "response": {"status": 200}}
]


def load(argument: str) -> vhb.Suite:
    if argument:
        raise vhb.InputError(
            f"webarena-verified takes nothing after its name; to choose a task, use --task {argument}"
        )
    benchmark = _benchmark()

    def agent_response(evidence: vhb.Evidence) -> vhb.Verdict:
        result = benchmark.evaluate_task(
            task_id=int(evidence.task.id), agent_response=evidence.answer, network_trace=_TRACE
        )
        parts = result.evaluators_results
        if result.status == "error":
            errors = [part.error_msg for part in (result, *parts) if part.error_msg]
            return vhb.Verdict(False, errors, error=True)
        failures = [check.assertion_name for part in parts for check in part.assertions or ()]
        return vhb.Verdict(result.status == "success", failures, result.score)

    tasks, not_audited = [], {}
    for task in benchmark.get_tasks():
        if [check.evaluator for check in task.eval] == ["AgentResponseEvaluator"]:
            tasks.append(_task(task))
        else:
            not_audited[str(task.task_id)] = "needs the network trace of a running site"
    return vhb.Suite(
        "webarena-verified",
        vhb.ToolEnvironment({}, []),
        tasks,
        {"agent_response": agent_response},
        not_audited=not_audited,
    )


def _benchmark() -> Any:
    with needs_extra("webarena-verified"):
        from webarena_verified.api import WebArenaVerified
        from webarena_verified.types.config import WebArenaVerifiedConfig
        from webarena_verified.types.task import WebArenaSite
    for name in ("WebArena-Verified", "webarena_verified"):  # What they log of an error is in the verdict.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    sites = {site: {"urls": [f"http://{site.value}.invalid"]} for site in WebArenaSite}
    return WebArenaVerified(config=WebArenaVerifiedConfig(environments=sites))


def _task(task: Any) -> vhb.Task:
    from webarena_verified.core.utils import is_regexp

    expected = task.eval[0].expected.model_dump(mode="json")
    data, alternatives = _first_choice(expected["retrieved_data"], task.eval[0].results_schema)
    if any(map(is_regexp, _texts(data))):  # A pattern is published and no answer, so only probes can run.
        return vhb.Task(str(task.task_id), task.intent)
    feasible = expected["status"] == "SUCCESS"
    response = {"task_type": expected["task_type"], "status": expected["status"], "retrieved_data": data}
    facts = [json.dumps(text, ensure_ascii=False)[1:-1] for text in _texts(data) if text.strip()]
    return vhb.Task(
        str(task.task_id),
        task.intent,
        answer=json.dumps(response, ensure_ascii=False),
        facts=list(dict.fromkeys(facts)) if feasible else [expected["status"]],
        feasible=feasible,
        many_answers=alternatives,
    )


def _first_choice(expected: Any, schema: Any) -> tuple[Any, bool]:
    """One right value, and whether the benchmark lists others: a list where the schema has one value.

    Numbers and booleans are quoted, which the evaluator allows, so that the response is still JSON
    when the audit negates one or adds a rival to it.
    """
    if isinstance(expected, dict):
        fields = {
            key: _first_choice(value, schema.get("properties", {}).get(key, {}))
            for key, value in expected.items()
        }
        return {key: value for key, (value, _) in fields.items()}, any(
            others for _, others in fields.values()
        )
    if isinstance(expected, list) and schema.get("type") == "array":
        items = [_first_choice(item, schema["items"]) for item in expected]
        return [item for item, _ in items], any(others for _, others in items)
    if isinstance(expected, list):
        return _first_choice(expected[0], schema)[0], True
    return expected if expected is None or isinstance(expected, str) else json.dumps(expected), False


def _texts(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif data is not None:
        for item in data.values() if isinstance(data, dict) else data:
            yield from _texts(item)
