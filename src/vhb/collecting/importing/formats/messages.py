"""Reads a list of messages. Providers and harnesses differ only in the names of fields."""

import json
from typing import Any

import msgspec

from vhb.collecting.importing.conversation import USER, Call, Conversation, make_call, text_of
from vhb.collecting.importing.formats import tagged_text
from vhb.core.errors import InputError, unknown

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters")
_SAID = ("text", "input_text", "output_text", "refusal")
# Items and blocks that are neither a call nor said. Thinking must not be taken for the answer.
_NO_ACTION = ("reasoning", "thinking", "redacted_thinking", "compaction", "mcp_list_tools", "mcp_approval_request",
              "mcp_approval_response", "tool_search_output")  # fmt: skip
# The provider runs these itself, away from the suite.
_HOSTED = ("web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call",
           "tool_search_call", "server_tool_use")  # fmt: skip


class _Block(msgspec.Struct):
    type: str | None = None
    text: str | None = None
    citations: Any = None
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
    tool_calls: list[dict[str, Any] | str] | None = None
    function_call: dict[str, Any] | None = None
    id: Any = None
    tool_call_id: str | None = None
    error: Any = None
    tool_messages: "list[Message] | None" = None
    # The items of OpenAI's Responses API.
    type: str | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: Any = None
    input: Any = None
    output: Any = None


def read_messages(messages: list[Message], *, tagged: bool = False) -> Conversation:
    """With `tagged`, the model may have written its calls and its thinking as text."""
    conversation = Conversation()
    for number, message in enumerate(messages, 1):
        role = (message.role or "").strip().lower()
        try:
            if role in ("tool", "function"):
                _read_results(message, conversation)
            elif role in _ROLES:
                _read_turn(role, message, conversation, tagged=tagged)
            elif message.type and not role:
                _read_item(message.type, message, conversation)
            else:
                raise InputError(unknown("role", role, _ROLES) if role else "it has no role")
        except (InputError, msgspec.ValidationError) as error:
            raise InputError(f"message {number}: {error}") from None
    return conversation


def _read_results(message: Message, conversation: Conversation) -> None:
    for part in message.tool_messages or [message]:
        error = part.error.get("message", "") if isinstance(part.error, dict) else part.error
        output = text_of(part.content) or (error if isinstance(error, str) else "")
        conversation.result(part.tool_call_id or part.id, output, bool(part.error))


def _read_item(kind: str, item: Message, conversation: Conversation) -> None:
    if kind in ("function_call", "mcp_call", "custom_tool_call"):
        arguments = {"input": item.input} if kind == "custom_tool_call" else item.arguments
        conversation.turn("", [make_call(item.name, arguments, item.call_id or item.id)])
        if kind == "mcp_call" and (item.output is not None or item.error):
            conversation.result(item.id, text_of(item.error or item.output), bool(item.error))
    elif kind.endswith("_call_output"):
        conversation.result(item.call_id, text_of(item.output))
    else:
        _leave_out(kind, item.name, conversation)


def _leave_out(kind: str, name: str | None, conversation: Conversation) -> None:
    if kind in _HOSTED:
        conversation.left_out.append(f"a call of {name or kind} was left out, since the provider ran it")
    elif kind not in _NO_ACTION:
        conversation.gaps.append(f"a part of the type {kind!r} could not be read")


def _read_turn(role: str, message: Message, conversation: Conversation, *, tagged: bool) -> None:
    content = msgspec.convert(message.content, str | list[dict[str, Any] | str] | None)
    texts: list[_Block] = []
    calls: list[Call] = []

    def say() -> None:
        _say(role, _joined(texts), list(calls), conversation, tagged=tagged)
        texts.clear()
        calls.clear()

    for part in content if isinstance(content, list) else [content or message.refusal or ""]:
        block = _Block(text=part) if isinstance(part, str) else msgspec.convert(part, _Block)
        kind = block.type or ("text" if block.text is not None else "/".join(part))
        if kind in _SAID:
            texts.append(block)
        elif kind in ("tool_use", "mcp_tool_use"):
            calls.append(make_call(block.name, block.input, block.id))
        elif kind in ("tool_result", "mcp_tool_result"):
            if calls:  # The provider made the call in mid-message, so what follows may be the answer.
                say()
            conversation.result(block.tool_use_id, text_of(block.content), bool(block.is_error))
        elif role == "assistant" and not kind.endswith(("_tool_result", "image")):
            _leave_out(kind, block.name, conversation)
    listed = [*(message.tool_calls or ()), *filter(None, [message.function_call])]
    calls += filter(None, (_listed_call(call, conversation) for call in listed))
    say()


def _joined(blocks: list[_Block]) -> str:
    """Anthropic cuts a sentence into pieces, around each that has citations."""
    texts = (block.refusal if block.type == "refusal" else block.text or block.content for block in blocks)
    joint = "" if any(block.citations is not None for block in blocks) else "\n"
    return joint.join(str(text) for text in texts if text)


def _say(role: str, text: str, calls: list[Call], conversation: Conversation, *, tagged: bool) -> None:
    if role == "assistant" and tagged and not calls:
        tagged_text.read_reply(text, conversation)
    elif role == "assistant":
        conversation.turn(tagged_text.without_thinking(text) if tagged else text, calls)
    elif calls:
        for call in calls:
            call.tool = USER + call.tool
        conversation.turn("", calls)
    elif tagged and conversation.events and (responses := tagged_text.RESPONSE.findall(text)):
        for response in responses:
            conversation.result(None, response)
    else:
        conversation.hear(text)


def _listed_call(call: dict[str, Any] | str, conversation: Conversation) -> Call | None:
    try:
        fields = dict(json.loads(call)) if isinstance(call, str) else call
    except (ValueError, TypeError):
        conversation.gaps.append(f"the call {str(call)[:80]!r} could not be read")
        return None
    inner = next((fields[key] for key in ("function", "custom") if isinstance(fields.get(key), dict)), fields)
    name = msgspec.convert(inner.get("name") or inner.get("function"), str | None)
    key = next((key for key in _ARGUMENT_KEYS if key in inner), None)
    if key is None and (other := next((k for k, v in inner.items() if v and isinstance(v, dict)), None)):
        conversation.gaps.append(f"a call of {name} could not be read: it has {other!r} and no 'arguments'")
        return None
    arguments = {"input": inner.get("input")} if "custom" in fields else inner.get(key or "")
    return make_call(name, [] if fields.get("parse_error") else arguments, fields.get("id"))
