"""A conversation as the agent's calls and words. Providers and harnesses differ only in the names of fields."""

import json
from dataclasses import dataclass
from typing import Any

import msgspec

from vhb.core.errors import InputError, unknown

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
USER = "user."
"""Before the name of a tool that a simulated user calls."""


@dataclass
class Call:
    tool: str
    args: dict[str, Any] | None
    """None if the model's arguments were no JSON object, so that no tool can have seen them."""
    id: str | None = None
    output: str | None = None
    """None if the log holds none."""
    failed: bool = False
    turn: int = 0
    """How often the user had spoken again when it was made."""


@dataclass(frozen=True)
class Words:
    text: str
    with_calls: bool = False
    """Said in the same message as a call, so it is no final answer."""


class Conversation:
    def __init__(self) -> None:
        self.events: list[Call | Words] = []
        self.prompts: list[str] = []
        """What the agent was told before its first turn."""
        self.later_messages = 0
        """How often the user spoke after the agent had."""
        self._has_replied = False
        self._waiting: list[Call] = []

    def hear(self, text: str) -> None:
        if not self.events:
            self.prompts.append(text)
        elif self._has_replied and text.strip():
            self.later_messages += 1
            self._has_replied = False

    def turn(self, text: str, calls: list[Call]) -> None:
        if text.strip() or not calls:
            self.events.append(Words(text, bool(calls)))
        self._has_replied = True
        for call in calls:
            call.turn = self.later_messages
        self.events += calls
        self._waiting += calls

    def result(self, call_id: str | None, output: str, failed: bool = False) -> None:
        # Logs reuse ids and leave calls unanswered, so the latest call with the id is meant.
        named = (call for call in reversed(self._waiting) if call_id and call.id == call_id)
        unnamed = (call for call in self._waiting if not (call_id and call.id))
        if call := next(named, None) or next(unnamed, None):
            call.output, call.failed = output, failed
            self._waiting = [other for other in self._waiting if other is not call]


class _Function(msgspec.Struct):
    name: str
    arguments: Any = None


class _ToolCall(msgspec.Struct):
    id: str | None = None
    function: _Function | str | None = None
    name: str | None = None
    arguments: Any = None
    parse_error: str | None = None


class _Block(msgspec.Struct):
    type: str = "text"
    text: str | None = None
    refusal: Any = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: Any = None
    is_error: bool | None = None


class Message(msgspec.Struct):
    role: str | None = None
    content: Any = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None
    function_call: _Function | None = None
    id: Any = None
    tool_call_id: str | None = None
    error: Any = None
    tool_messages: "list[Message] | None" = None
    # The items of OpenAI's Responses API.
    type: str | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: Any = None
    output: Any = None


def read_messages(messages: list[Message]) -> Conversation:
    conversation = Conversation()
    for number, message in enumerate(messages, 1):
        try:
            _read_message(message, conversation)
        except (InputError, msgspec.ValidationError) as error:
            raise InputError(f"message {number}: {error}") from None
    return conversation


def _read_message(message: Message, conversation: Conversation) -> None:
    role = (message.role or "").strip().lower()
    if message.type == "function_call":
        conversation.turn("", [make_call(message.name, message.arguments, message.call_id)])
    elif message.type == "function_call_output":
        conversation.result(message.call_id, text_of(message.output))
    elif role in ("tool", "function"):
        for part in message.tool_messages or [message]:
            explanation = part.error.get("message", "") if isinstance(part.error, dict) else ""
            output = text_of(part.content) or explanation
            conversation.result(part.tool_call_id or part.id, output, bool(part.error))
    elif role in _ROLES:
        _read_turn(role, message, conversation)
    elif message.type != "reasoning":
        raise InputError(unknown("role", role, _ROLES) if role else "it has no role")


def _read_turn(role: str, message: Message, conversation: Conversation) -> None:
    content = msgspec.convert(message.content, str | list[_Block | str] | None)
    parts = content if isinstance(content, list) else [content or message.refusal or ""]
    blocks = [_Block(text=part) if isinstance(part, str) else part for part in parts]
    calls = [make_call(block.name, block.input, block.id) for block in blocks if block.type == "tool_use"]
    calls += map(_listed_call, message.tool_calls or ())
    if message.function_call:
        calls.append(make_call(message.function_call.name, message.function_call.arguments))
    for block in blocks:
        if block.type == "tool_result":
            conversation.result(block.tool_use_id, text_of(block.content), bool(block.is_error))
    said = (block.refusal if block.type == "refusal" else block.text for block in blocks if _is_said(block))
    text = "\n".join(str(part) for part in said if part)
    if role == "assistant":
        conversation.turn(text, calls)
    elif calls:
        for call in calls:
            call.tool = USER + call.tool
        conversation.turn("", calls)
    else:
        conversation.hear(text)


def _is_said(block: _Block) -> bool:
    """Thinking is not said, and must not be taken for the answer."""
    return block.type in ("text", "input_text", "output_text", "refusal")


def _listed_call(call: _ToolCall) -> Call:
    if isinstance(call.function, _Function):
        return make_call(call.function.name, call.function.arguments, call.id)
    return make_call(call.function or call.name, [] if call.parse_error else call.arguments, call.id)


def make_call(name: str | None, arguments: Any, call_id: str | None = None) -> Call:
    if not name:
        raise InputError("a tool call has no name")
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments.strip() or "{}")
        except (ValueError, RecursionError):
            return Call(name, None, call_id)
    return Call(
        name, {} if arguments is None else arguments if isinstance(arguments, dict) else None, call_id
    )


def text_of(content: Any) -> str:
    """A tool's result, which logs hold as text, as blocks of text or as data."""
    if content is None or isinstance(content, str):
        return content or ""
    if content and isinstance(content, list) and all(_is_block(part) for part in content):
        return "\n".join(str(part.get("text", "")) for part in content)
    return json.dumps(content, ensure_ascii=False)


def _is_block(part: Any) -> bool:
    return isinstance(part, dict) and str(part.get("type")).endswith(("text", "image"))
