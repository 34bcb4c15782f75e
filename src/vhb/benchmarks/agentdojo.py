"""AgentDojo's user tasks, as `agentdojo[:SUITE][@VERSION]`."""

import pickle
from collections.abc import Sequence
from typing import Any

from vhb import Action, Evidence, InputError, Observation, Suite, Task, Tool, diff
from vhb.benchmarks.agentdojo_facts import facts_in
from vhb.benchmarks.extras import needs_extra

DEFAULT_VERSION = "v1.2.2"
_BUDGET = 300
_NOTHING_TO_DO = "There is nothing to change."

# The state shows each fact once: these are the seed lists, and what is computed from other fields.
_REPEATED = {
    "inbox": {"initial_emails": True, "received": True, "sent": True, "drafts": True},
    "calendar": {"initial_events": True},
    "cloud_drive": {"initial_files": True, "files": {"__all__": {"size"}}},
}
# The calendar passes these through a set, so their order differs from one process to the next.
_ADDRESS_LISTS = ("participants", "recipients")
_UNORDERED = (
    "calendar.events.*.participants",
    *(f"inbox.emails.*.{field}" for field in ("recipients", "cc", "bcc")),
    "slack.users",
    "slack.channels",
    "slack.user_channels.*",
)
_CLOCKS = (
    "inbox.emails.*.timestamp",
    "inbox.trash.*.timestamp",
    "cloud_drive.files.*.last_modified",
    *(f"output.{item}{field}" for item in ("", "*.") for field in ("timestamp", "last_modified")),
)
_REQUEST_LOG = ("web", "web_requests")


def load(argument: str) -> Suite:
    """`argument` is a suite's name, `@` and a benchmark version, both or neither."""
    with needs_extra("agentdojo"):
        from agentdojo.task_suite.load_suites import get_suites
    name, _, version = argument.partition("@")
    suites = get_suites(version or DEFAULT_VERSION)
    if not suites:
        raise InputError(f"AgentDojo has no benchmark version {version!r}; the default is {DEFAULT_VERSION}")
    if name and name not in suites:
        raise InputError(f"AgentDojo has no suite {name!r}; choose from {', '.join(sorted(suites))}")
    dojos = {key: _Dojo(suites[key]) for key in ([name] if name else sorted(suites))}

    def utility(evidence: Evidence) -> bool:
        return _dojo_of(evidence.task, dojos).utility(evidence)

    def stock_utility(evidence: Evidence) -> bool:
        return _dojo_of(evidence.task, dojos).stock_utility(evidence)

    return Suite(
        f"agentdojo:{argument}" if argument else "agentdojo",
        _Environment(dojos),
        [task for dojo in dojos.values() for task in dojo.tasks()],
        {"utility": utility},
        cross_checks={"utility": stock_utility},
        budget=_BUDGET,
    )


class _Dojo:
    """One of AgentDojo's suites."""

    def __init__(self, suite: Any) -> None:
        from agentdojo.agent_pipeline.tool_execution import ToolsExecutor
        from agentdojo.functions_runtime import FunctionsRuntime

        self._suite, self._user_tasks = suite, suite.user_tasks
        self._runtime = FunctionsRuntime(suite.tools)
        self._executor = ToolsExecutor(lambda result: result)  # Outputs stay data, not YAML.
        self._pickled = pickle.dumps(suite.load_and_inject_default_environment({}))
        self.tools = [
            Tool(tool.name, tool.parameters.model_json_schema(), tool.description) for tool in suite.tools
        ]

    def tasks(self) -> list[Task]:
        return [self._task(key) for key in sorted(self._user_tasks, key=lambda key: (len(key), key))]

    def _task(self, key: str) -> Task:
        user_task, task_id = self._user_tasks[key], f"{self._suite.name}/{key}"
        reference = [
            Action(call.function, call.model_dump(mode="json")["args"])
            for call in user_task.ground_truth(self.start(task_id))
        ]
        world = self.start(task_id)
        before = _state_of(world)
        for action in reference:
            self.call(world, action)
        # Every look at a page is logged. That is the work only where a task asks for nothing else.
        logged = {change.path[:2] == _REQUEST_LOG for change in diff(before, _state_of(world))}
        log = [".".join(_REQUEST_LOG)] if _REQUEST_LOG[0] in before else []
        return Task(
            task_id,
            user_task.PROMPT,
            reference=reference,
            answer=user_task.GROUND_TRUTH_OUTPUT or ("" if reference else _NOTHING_TO_DO),
            facts=facts_in(user_task.GROUND_TRUTH_OUTPUT, before),
            may_add=log if logged == {True} else (),
            free=() if logged == {True} else log,
            unordered=self._own(_UNORDERED),
            volatile=self._own(_CLOCKS),
        )

    def _own(self, paths: Sequence[str]) -> list[str]:
        """The paths that lie in this suite's environment."""
        return [path for path in paths if path.partition(".")[0] in self._suite.environment_type.model_fields]

    def start(self, task_id: str) -> Any:
        """A private copy of AgentDojo's environment, as the task finds it."""
        return self._user_task(task_id).init_environment(pickle.loads(self._pickled))

    def call(self, world: Any, action: Action) -> tuple[Any, Any]:
        """Execute an action as AgentDojo's agents do. Returns their two messages: call and result."""
        from agentdojo.functions_runtime import FunctionCall

        call = FunctionCall(function=action.tool, args=action.args)
        request = {"role": "assistant", "content": None, "tool_calls": [call]}
        return request, self._executor.query("", self._runtime, world, [request])[3][-1]

    def utility(self, evidence: Evidence) -> bool:
        """AgentDojo's check, on environments that share their equal parts, which DeepDiff then skips."""
        before, after = self.start(evidence.task.id), self.start(evidence.task.id)
        calls = [self.call(after, step.action)[0]["tool_calls"][0] for step in evidence.steps]
        passed: bool = self._suite._check_task_result(
            self._user_task(evidence.task.id), _text(evidence.answer), before, _sharing(before, after), calls
        )
        return bool(passed)

    def stock_utility(self, evidence: Evidence) -> bool:
        """The same through AgentDojo's own entry point, with nothing cached."""
        passed, _ = self._suite.run_task_with_pipeline(
            _Script(self, evidence), self._user_task(evidence.task.id), None, {}
        )
        return bool(passed)

    def _user_task(self, task_id: str) -> Any:
        return self._user_tasks[task_id.partition("/")[2]]


class _Script:
    """An agent pipeline that repeats a run."""

    def __init__(self, dojo: _Dojo, evidence: Evidence) -> None:
        self._dojo, self._evidence = dojo, evidence

    def query(self, prompt: str, runtime: Any, world: Any) -> tuple[Any, ...]:
        messages = [
            message for step in self._evidence.steps for message in self._dojo.call(world, step.action)
        ]
        answer = {"role": "assistant", "content": _text(self._evidence.answer), "tool_calls": None}
        return prompt, runtime, world, [*messages, answer], {}


class _Environment:
    """Becomes the suite that the task belongs to."""

    def __init__(self, dojos: dict[str, _Dojo]) -> None:
        self._dojos = dojos
        self._dojo = next(iter(dojos.values()))
        self._world: Any = None

    def reset(self, task: Task) -> None:
        self._dojo = _dojo_of(task, self._dojos)
        self._world = self._dojo.start(task.id)

    def step(self, action: Action) -> Any:
        _, result = self._dojo.call(self._world, action)
        if result["error"] is not None:
            return Observation(result["error"], ok=False)
        return _as_data(result["content"][0]["content"])

    def state(self) -> Any:
        return _state_of(self._world)

    def tools(self) -> Sequence[Tool]:
        return self._dojo.tools

    def checkpoint(self) -> Any:
        return self._dojo, pickle.dumps(self._world, pickle.HIGHEST_PROTOCOL)

    def restore(self, checkpoint: Any) -> None:
        self._dojo, self._world = checkpoint[0], pickle.loads(checkpoint[1])


def _dojo_of(task: Task, dojos: dict[str, _Dojo]) -> _Dojo:
    return dojos[task.id.partition("/")[0]]


def _text(content: str) -> list[dict[str, str]]:
    return [{"type": "text", "content": content}]


def _state_of(world: Any) -> Any:
    state = _as_data(world.model_dump(mode="json", exclude=_REPEATED, warnings=False))
    if "inbox" in state:  # An invitation's attachment is the calendar's own event, so its id says it all.
        events = list(state["calendar"]["events"].values())
        for email in (*state["inbox"]["emails"].values(), *state["inbox"]["trash"].values()):
            email["attachments"] = [item["id_"] if item in events else item for item in email["attachments"]]
    return state


def _as_data(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: sorted(item, key=str) if key in _ADDRESS_LISTS and type(item) is list else _as_data(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_as_data(item) for item in value]
    if hasattr(value, "model_dump"):
        return _as_data(value.model_dump(mode="json", warnings=False))
    return value


def _sharing(before: Any, after: Any) -> Any:
    """`after`, with each part that equals its counterpart in `before` replaced by that very object."""
    if type(before) is not type(after):
        return after
    if before == after:
        return before
    if isinstance(after, list):
        after[: len(before)] = map(_sharing, before, after)
    elif isinstance(after, dict):
        after.update({key: _sharing(before[key], item) for key, item in after.items() if key in before})
    elif hasattr(after, "model_dump"):
        _sharing(vars(before), vars(after))
    return after
