"""Calls, results and thinking that a model writes as text between tags."""

import contextlib
import json
import re
from dataclasses import replace
from typing import Any

from vhb.collecting.importing.conversation import Call, Conversation, make_call

# A chat template may open the thinking itself, and a reply may be cut off inside any of these.
_THINKING = re.compile(r"(?s)<think>.*?(?:</think>|\Z)|\A(?:(?!<think>).)*?</think>")
_CALL = re.compile(r"(?s)<tool_call>(.*?)(?:</tool_call>|\Z)")
RESPONSE = re.compile(r"(?s)<tool_response>\n?(.*?)\n?(?:</tool_response>|\Z)")
_FUNCTION = re.compile(r"(?s)\s*<function=([^>]+)>(.*?)</function>\s*")
_PARAMETER = re.compile(r"(?s)<parameter=([^<>]+)>\n?(.*?)\n?(?:</parameter>|\Z)")
_UNNAMED = "an unnamed tool"


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text).lstrip() if "think>" in text else text


def read_reply(text: str, conversation: Conversation) -> None:
    said = without_thinking(text)
    calls = list(map(_call, _CALL.findall(said)))
    conversation.turn(_CALL.sub("", said).strip() if calls else said, calls, text)


def _call(text: str) -> Call:
    """Hermes writes JSON, and Qwen's coding models write tags."""
    if function := _FUNCTION.fullmatch(text):
        texts = dict(_PARAMETER.findall(function[2]))
        return replace(
            make_call(function[1], {name: _value(text) for name, text in texts.items()}), texts=texts
        )
    data = _value(text)
    if isinstance(data, dict) and isinstance(data.get("name"), str) and data["name"]:
        return make_call(data["name"], data.get("arguments", data.get("parameters")))
    name = re.search(r'"name"\s*:\s*"([^"]{1,100})"', text)
    return Call(name[1] if name else _UNNAMED, None)


def _value(text: str) -> Any:
    with contextlib.suppress(ValueError):
        return json.loads(text)
    return text
