"""Executes a rollout's calls again, which makes it a run."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from vhb.core import links
from vhb.core.data import leaves
from vhb.core.environment import routing
from vhb.core.errors import InputError, unknown
from vhb.core.globs import is_among
from vhb.core.steps import Action, Step
from vhb.core.suite import Suite
from vhb.core.task import Task
from vhb.importing.formats import Rollout
from vhb.importing.messages import USER, Call, Words
from vhb.importing.outputs import difference, logged_output
from vhb.runs import files
from vhb.runs.recording import Recorder, relink

RESPOND = "respond"
"""A suite that has this tool is told the agent's messages in mid-run."""
_FIELDS = ("fields", "form", "data", "body", "json", "params")


@dataclass
class Execution:
    recorder: Recorder
    answer: str
    compared: int = 0
    """The calls whose output the log holds."""
    differences: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def find_task(suite: Suite, rollout: Rollout) -> Task:
    """The task that the log names, else the one whose instruction the agent was given."""
    if rollout.task is not None:
        named = [task for task in suite.tasks if rollout.task in (task.id, task.instruction.strip())]
        if len(named) != 1:
            problem = unknown("task", rollout.task[:200], (task.id for task in suite.tasks))
            raise InputError(f"{problem} (the suite is {suite.name}; --suite names another)")
        return named[0]
    prompt = " ".join(" ".join(rollout.conversation.prompts).split())
    found = [(text, task) for task in suite.tasks if (text := " ".join(task.instruction.split())) in prompt]
    # One instruction may be the start of another.
    tasks = [task for text, task in found if not any(text in other != text for other, _ in found)]
    if len(tasks) != 1:
        raise InputError(
            f"it names no task, and its prompt holds the instruction of {len(tasks)} tasks of {suite.name}; "
            "add `task_id`, or give --task"
        )
    return tasks[0]


def execute(suite: Suite, task: Task, rollout: Rollout) -> Execution:
    events, answer = _without_answer(rollout.conversation.events)
    execution = Execution(recorder := Recorder(suite, task), answer)
    is_web = routing(suite.environment) is not None
    tools = set() if is_web else {tool.name for tool in recorder.player.tools()}
    given: list[tuple[str, Step]] = []
    messages = [action for action in task.reference if action.is_message]

    def reach_turn(turn: int) -> None:
        """The user's n-th message in the log stands for the task's n-th."""
        for message in messages[sum(step.action.is_message for _, step in given) : turn]:
            given.append((message.tool, recorder.step(message)))

    for event in events:
        if isinstance(event, Words) and not (RESPOND in tools and event.text):
            continue
        call = Call(RESPOND, {"content": event.text}) if isinstance(event, Words) else event
        reach_turn(call.turn)
        if call.args is None:
            execution.notes.append(
                f"a call of {call.tool} was left out, since its arguments are no JSON object"
            )
            continue
        action = _request(call.tool, call.args) if is_web else Action(call.tool, call.args)
        tool = recorder.player.general(action).tool
        _check(suite, action, tool)
        linked = relink(recorder, action, given)
        if links.has_links(linked) and not suite.declared(task).volatile:
            execution.notes.append(
                "an id differs from the logged one; declare it volatile, or replays diverge"
            )
        step = recorder.step(linked)
        # An environment may take tools that it does not list.
        if not is_web and tool not in tools and not step.ok:
            execution.notes.append(f"the suite has no tool {tool!r}")
        logged = logged_output(call, step, is_request=is_web)
        given.append((tool, Step(action, step.ok, logged)))
        execution.compared += call.output is not None
        if differs := difference(call, logged, step, recorder.masked(step.output), is_request=is_web):
            execution.differences.append(f"step {len(given)}, {tool}: {differs}")
    reach_turn(rollout.conversation.later_messages)
    return execution


def _without_answer(events: list[Call | Words]) -> tuple[list[Call | Words], str]:
    """The answer is the agent's last message, if it made no call with it or after it."""
    for index, event in reversed(list(enumerate(events))):
        if isinstance(event, Words):
            return events[:index] + events[index + 1 :], event.text
        if not event.tool.startswith(USER):
            break
    return events, ""


def _request(tool: str, args: dict[str, Any]) -> Action:
    """A call of an agent's HTTP tool, whatever its name, as a request to the suite's own application."""
    target = args.get("path", args.get("url"))
    if " " in tool or not isinstance(target, str):
        return Action(tool, args)
    fields: Any = next((args[name] for name in _FIELDS if args.get(name)), {})
    if not isinstance(fields, dict):
        raise InputError(f"the fields of a request to {target} must be an object, not {fields!r}")
    url = urlsplit(target)
    method = str(args.get("method", "GET")).upper()
    return Action(f"{method} {url.path or '/'}{'?' * bool(url.query)}{url.query}", fields)


def _check(suite: Suite, action: Action, tool: str) -> None:
    if any(is_among(name, suite.never_call) for name in (tool, action.tool)):
        raise InputError(f"it calls {tool}, which the suite lists in never_call")
    if any(len(path) > files.MAX_NESTING // 2 for path, _ in leaves(action.args)):
        raise InputError(f"the arguments of {tool} are nested too deeply")
