"""A rollout as every format is read: the agent's calls and words, its task and its reward."""

import json
from dataclasses import dataclass, field
from typing import Any

from vhb.core.errors import InputError

USER = "user."
"""Before the name of a tool that a simulated user calls."""
ANY_VERIFIER = ""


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
    # These stay out of the repr, from which the names of imported files are made.
    texts: dict[str, str] = field(default_factory=dict, repr=False)
    """The arguments as they were written, where the log does not show which of them are texts."""
    delegates: bool = field(default=False, repr=False)
    """It starts another agent, whose calls follow."""


@dataclass(frozen=True)
class Words:
    text: str
    with_calls: bool = False
    """Said in the same message as a call, so it is no final answer."""
    whole: str = field(default="", repr=False)
    """With any thinking that the model wrote between tags."""


class Conversation:
    def __init__(self) -> None:
        self.events: list[Call | Words] = []
        self.prompts: list[str] = []
        """What the agent was told before its first turn."""
        self.later_messages = 0
        """How often the user spoke after the agent had."""
        self.left_out: list[str] = []
        """Notes on what cannot have changed the suite's state."""
        self.gaps: list[str] = []
        """Notes on what may have. A run with any cannot be judged."""
        self._has_replied = False
        self._waiting: list[Call] = []

    def hear(self, text: str) -> None:
        if not self.events:
            self.prompts.append(text)
        elif self._has_replied and text.strip():
            self.later_messages += 1
            self._has_replied = False

    def turn(self, text: str, calls: list[Call], whole: str = "") -> None:
        if text.strip() or not calls:
            self.events.append(Words(text, bool(calls), whole))
        self._has_replied = True
        for call in calls:
            call.turn = self.later_messages
        self.events += calls
        self._waiting += calls

    def result(self, call_id: str | None, output: str, failed: bool = False) -> Call | None:
        # Logs reuse ids and leave calls unanswered, so the latest call with the id is meant.
        named = (call for call in reversed(self._waiting) if call_id and call.id == call_id)
        unnamed = (call for call in self._waiting if not (call_id and call.id))
        if call := next(named, None) or next(unnamed, None):
            call.output, call.failed = output, failed
            self._waiting = [other for other in self._waiting if other is not call]
        return call


@dataclass
class Rollout:
    conversation: Conversation
    task: str | None = None
    rewards: dict[str, float] = field(default_factory=dict)
    """By the name of what gave them, or under `ANY_VERIFIER`."""
    unfinished: str | None = None
    """Why the harness gave it 0 without asking the verifier."""
    model: str | None = None
    task_is_a_hint: bool = False
    """The log's name for the task may be that of a whole data set, and then the prompt decides."""
    prompt_is_the_instruction: bool = False
    outputs_are_rendered: bool = False
    """The harness wrote outputs in a notation of its own, so they cannot be compared."""


def make_call(name: str | None, arguments: Any, call_id: str | None = None) -> Call:
    if not name:
        raise InputError("a tool call has no name")
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments.strip() or "{}")
        except ValueError:
            return Call(name, None, call_id)
    return Call(
        name, {} if arguments is None else arguments if isinstance(arguments, dict) else None, call_id
    )


def text_of(content: Any) -> str:
    """A tool's result, which logs hold as text, as blocks of text or as data."""
    if content is None or isinstance(content, str):
        return content or ""
    if content and isinstance(content, list) and all(_is_block(part) for part in content):
        return "\n".join(str(part.get("text", part.get("content", ""))) for part in content)
    return json.dumps(content, ensure_ascii=False)


def _is_block(part: Any) -> bool:
    return isinstance(part, dict) and str(part.get("type")).endswith(("text", "image"))
