"""The tools that a model is offered, and the actions that its calls stand for."""

import json
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import msgspec

from vhb.collecting.live.chat import Call
from vhb.core.environment import Routed, Running, Tool, routing
from vhb.core.errors import unknown
from vhb.core.globs import is_among
from vhb.core.steps import Action, Step
from vhb.environments.requests import METHODS, is_never_called
from vhb.runs.recording import Recorder

_LONGEST_NAME = 64
_LONGEST_RESULT = 50_000
_DEEPEST_ARGUMENT = 50  # Well within what a run's file may hold.


class MalformedCall(Exception):
    """A call that stands for no action. The model is told why, and the environment never sees it."""


class Toolbox:
    """Each of the agent's tools, under a name that every provider accepts."""

    def __init__(self, tools: Sequence[Tool], never_call: Sequence[str]) -> None:
        self._originals: dict[str, str] = {}
        self.tools: list[Tool] = []
        allowed = [tool for tool in tools if not (tool.by_user or is_among(tool.name, never_call))]
        taken = {tool.name for tool in allowed}
        for tool in allowed:
            name = _acceptable_name(tool.name, taken)
            taken.add(name)
            self._originals[name] = tool.name
            schema = _with_items({"type": "object", "properties": {}, **tool.parameters})
            self.tools.append(Tool(name, schema, tool.description))

    def action(self, call: Call) -> Action:
        if call.name not in self._originals:
            raise MalformedCall(unknown("tool", call.name[:100], self._originals))
        return Action(self._originals[call.name], _parse(call.arguments))

    def result(self, step: Step) -> str:
        """What the model reads of a step."""
        text = self._show(step.output) or "(no output)"
        left_out = len(text) - _LONGEST_RESULT
        return text if left_out <= 0 else f"{text[:_LONGEST_RESULT]}\n({left_out} more characters left out)"

    def _show(self, output: Any) -> str:
        return output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)


class WebToolbox(Toolbox):
    """One tool that sends a request to the suite's own application, in this process."""

    def __init__(self, routes: Sequence[Tool], never_call: Sequence[str], routed: Routed) -> None:
        allowed = [route for route in routes if not is_among(route.name, never_call)]
        super().__init__([_request_tool(allowed, is_api=isinstance(routed, Running))], ())
        self._never_call, self._routed = never_call, routed

    def action(self, call: Call) -> Action:
        given = dict(super().action(call).args)
        method, target = str(given.pop("method", "")).upper(), given.pop("path", None)
        fields = given.pop("fields", None)
        if given:
            raise MalformedCall(f"unknown argument {next(iter(given))!r}; a form's values go into `fields`")
        if method not in METHODS:
            raise MalformedCall(f"`method` must be one of {', '.join(METHODS)}")
        if not isinstance(target, str) or not re.match(r"/(?![/\\])", target):
            raise MalformedCall("`path` must start with one /, since no other host can be reached")
        if not isinstance(fields, dict | None):
            raise MalformedCall("`fields` must be an object")
        # Quoting also keeps `<name>` from being read as a route's placeholder.
        target = quote(target.partition("#")[0], safe="/?&=%+@:,;!$'()*")
        if is_never_called(f"{method} {target}", self._never_call, self._routed):
            raise MalformedCall(f"{method} {target} is not available")
        return self._routed.specialise(Action(f"{method} {target}", fields or {}))

    def _show(self, output: Any) -> str:
        if not isinstance(output, dict) or "status" not in output:
            return super()._show(output)
        location = f"\nLocation: {output['location']}" if output.get("location") else ""
        return f"HTTP {output['status']}{location}\n\n{output.get('text', '')}".rstrip()


def toolbox_for(recorder: Recorder) -> Toolbox:
    tools, never_call = recorder.player.tools(), recorder.suite.never_call
    routed = routing(recorder.suite.environment)
    return WebToolbox(tools, never_call, routed) if routed else Toolbox(tools, never_call)


def _request_tool(routes: Sequence[Tool], *, is_api: bool) -> Tool:
    names = [route.name for route in routes]
    # With a home page, the model finds its way as a person would, and unlinked routes stay unlisted.
    way_in = "Start with GET /." if "GET /" in names else f"Its routes: {', '.join(names)}."
    if is_api:  # It has no forms to show what a route takes.
        way_in = "Its routes, with the schemas of their arguments:" + "".join(
            f"\n{route.name} {json.dumps(route.parameters)} {route.description}".rstrip() for route in routes
        )
    properties = {
        "method": {"type": "string", "enum": list(METHODS)},
        "path": {"type": "string", "description": "Starts with /."},
        "fields": {"type": "object", "description": "The values of a form, a body or a query, by name."},
    }
    return Tool(
        "http_request",
        {"type": "object", "properties": properties, "required": ["method", "path"]},
        f"Send one HTTP request to the web application. Redirects are not followed. {way_in}",
    )


def _with_items(schema: Any) -> Any:
    """OpenAI refuses an array that does not say what it holds."""
    if not isinstance(schema, dict):
        return list(map(_with_items, schema)) if isinstance(schema, list) else schema
    kind = schema.get("type")
    is_array = kind == "array" or (isinstance(kind, list) and "array" in kind)
    return ({"items": {}} if is_array else {}) | {key: _with_items(part) for key, part in schema.items()}


def _acceptable_name(name: str, taken: set[str]) -> str:
    stem = re.sub("[^A-Za-z0-9_-]+", "_", name)[:_LONGEST_NAME] or "tool"
    candidate, number = stem, 1
    while candidate != name and candidate in taken:
        number += 1
        candidate = f"{stem[: _LONGEST_NAME - len(str(number)) - 1]}_{number}"
    return candidate


def _parse(arguments: str) -> dict[str, Any]:
    try:
        parsed = msgspec.json.decode(arguments)
        too_deep = _depth(parsed) > _DEEPEST_ARGUMENT
    except (msgspec.DecodeError, UnicodeError) as error:
        raise MalformedCall(f"the arguments are not JSON ({error}): {arguments[:200]}") from None
    except RecursionError:
        too_deep = True
    if too_deep:
        raise MalformedCall("the arguments are nested too deeply")
    if not isinstance(parsed, dict):
        raise MalformedCall(f"the arguments must be a JSON object, not {arguments[:200]}")
    # A run's file sorts its keys, and the replay must be given just what this call is.
    ordered: dict[str, Any] = json.loads(json.dumps(parsed, sort_keys=True))
    return ordered


def _depth(data: Any) -> int:
    if not isinstance(data, dict | list):
        return 0
    return 1 + max(map(_depth, data.values() if isinstance(data, dict) else data), default=0)
