"""The formats of logs: how each is recognised, and where it keeps the task, the messages and the reward."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import msgspec

from vhb.core.errors import InputError
from vhb.importing.messages import USER, Call, Conversation, Message, Words, make_call, read_messages, text_of
from vhb.importing.records import Record

T = TypeVar("T")
ANY_VERIFIER = ""
_INSPECT_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0, "YES": 1.0, "NO": 0.0, "TRUE": 1.0, "FALSE": 0.0}


@dataclass
class Rollout:
    conversation: Conversation
    task: str | None = None
    rewards: dict[str, float] = field(default_factory=dict)
    """By the name of what gave them, or under `ANY_VERIFIER`."""
    unfinished: str | None = None
    """Why the harness gave it 0 without asking the verifier."""
    model: str | None = None


def _parse(data: Any, shape: type[T]) -> T:
    try:
        # Not strict, since exports write 12 as "12" or 12.0.
        return msgspec.convert(data, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(str(error).replace("`$.", "`")) from None


def _dig(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _find(data: Any, *keys: str) -> Any:
    """The first of `keys` that the record or its metadata holds."""
    places = (data, *(_dig(data, name) for name in ("metadata", "info", "extra")))
    found = (_dig(place, key) for key in keys for place in places)
    return next((value for value in found if isinstance(value, str | int | float) and value != ""), None)


def _task_id(value: Any) -> str | None:
    whole = isinstance(value, float) and value.is_integer()
    return None if value is None else str(int(value) if whole else value).strip()


def _reward(value: Any) -> dict[str, float]:
    if value is None:
        return {}
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"the reward {value!r} is not a number") from None
    return {ANY_VERIFIER: number} if math.isfinite(number) else {}


def _described(conversation: Conversation, data: Any, model: Any) -> Rollout:
    """For formats that have no place of their own for the task and the reward."""
    if not conversation.events:
        raise InputError("it holds no message of the agent")
    task, reward = _task_id(_find(data, "task_id", "task")), _reward(_find(data, "reward", "score"))
    return Rollout(conversation, task, reward, model=model if isinstance(model, str) else None)


class _Chat(msgspec.Struct):
    messages: list[Message]


def _read_chat(record: Record) -> Rollout:
    data = {"messages": record.data} if isinstance(record.data, list) else record.data
    return _described(read_messages(_parse(data, _Chat).messages), data, data.get("model"))


class _TauEpisode(msgspec.Struct):
    task_id: int
    traj: list[Message]
    reward: float | None = None
    info: dict[str, Any] = {}


def _read_tau_bench(record: Record) -> Rollout:
    episode = _parse(record.data, _TauEpisode)
    conversation = read_messages(list(map(_without_react, episode.traj)))
    # Its agents drop the words that come with a call, so the user and the verifier never saw them.
    conversation.events = [e for e in conversation.events if not (isinstance(e, Words) and e.with_calls)]
    ended = "error" not in episode.info and episode.info.get("reward_info", True) is not None
    unfinished = None if ended else "error" if "error" in episode.info else "max_steps"
    return Rollout(conversation, str(episode.task_id), _reward(episode.reward), unfinished)


def _without_react(message: Message) -> Message:
    """tau-bench's `react` and `act` agents write calls and results as text."""
    text = message.content if isinstance(message.content, str) and not message.tool_calls else ""
    if message.role == "user" and text.startswith("API output: "):
        return Message("tool", text.removeprefix("API output: "))
    if message.role != "assistant" or "Action:" not in text:
        return message
    try:
        action = json.loads(text.rpartition("Action:")[2])
        if action["name"] == "respond":
            return Message("assistant", action["arguments"]["content"])
        return Message(type="function_call", name=action["name"], arguments=action["arguments"])
    except (ValueError, LookupError, TypeError):
        return message


class _Simulation(msgspec.Struct):
    task_id: str | int
    termination_reason: str
    messages: list[Message] | None = None
    ticks: list[Any] | None = None


def _read_tau2(record: Record) -> Rollout:
    simulation = _parse(record.data, _Simulation)
    if simulation.ticks and not simulation.messages:
        raise InputError("a full-duplex simulation has ticks and no messages, and cannot be imported")
    task, reason = str(simulation.task_id), simulation.termination_reason
    # A simulation repeats the history that its task starts from, which a reset has already played.
    own = next((entry for entry in record.header.get("tasks") or () if _dig(entry, "id") == task), None)
    history = _dig(own, "initial_state", "message_history") or ()
    return Rollout(
        read_messages((simulation.messages or [])[len(history) :]),
        task,
        _reward(_dig(record.data, "reward_info", "reward")),
        None if reason in ("user_stop", "agent_stop") else reason,
        _dig(record.header, "info", "agent_info", "llm"),
    )


class _Score(msgspec.Struct):
    value: Any


class _Sample(msgspec.Struct):
    id: str | int
    messages: list[Message]
    scores: dict[str, _Score] | None = None


def _read_inspect(record: Record) -> Rollout:
    sample = _parse(record.data, _Sample)
    conversation = read_messages(sample.messages)
    # Scorers read the output, which an agent may have given through Inspect's own `submit` tool.
    if isinstance(completion := _dig(record.data, "output", "completion"), str):
        events = conversation.events
        if events and (isinstance(events[-1], Words) or events[-1].tool == "submit"):
            events.pop()
        events.append(Words(completion))
    rewards = {}
    for name, score in (sample.scores or {}).items():
        parts = score.value if isinstance(score.value, dict) else {"": score.value}
        for part, value in parts.items():
            try:
                graded = _reward(_INSPECT_GRADES.get(str(value).upper(), value))
            except InputError:  # A score may be a word or a list, which is no reward.
                continue
            rewards.update({f"{name}.{part}" if part else name: number for number in graded.values()})
    unfinished = "error" if record.data.get("error") and not rewards else None
    return Rollout(conversation, str(sample.id), rewards, unfinished, _dig(record.data, "output", "model"))


class _AtifCall(msgspec.Struct):
    function_name: str
    arguments: Any = None
    tool_call_id: str | None = None


class _AtifResult(msgspec.Struct):
    source_call_id: str | None = None
    content: Any = None


class _AtifObservation(msgspec.Struct):
    results: list[_AtifResult] = []


class _AtifStep(msgspec.Struct):
    source: str
    message: Any = None
    tool_calls: list[_AtifCall] | None = None
    observation: _AtifObservation | None = None


class _Trajectory(msgspec.Struct):
    steps: list[_AtifStep]


def _read_atif(record: Record) -> Rollout:
    conversation = Conversation()
    for number, step in enumerate(_parse(record.data, _Trajectory).steps, 1):
        source = step.source.strip().lower()
        if source not in ("system", "user", "agent"):
            raise InputError(f"step {number}: the source must be system, user or agent, not {step.source!r}")
        prefix = "" if source == "agent" else USER
        calls: list[Call] = [
            make_call(prefix + call.function_name, call.arguments, call.tool_call_id)
            for call in step.tool_calls or ()
        ]
        if source == "agent" or calls:
            conversation.turn(text_of(step.message) if source == "agent" else "", calls)
        else:
            conversation.hear(text_of(step.message))
        for result in step.observation.results if step.observation else ():
            conversation.result(result.source_call_id, text_of(result.content))
    return _described(conversation, record.data, _dig(record.data, "agent", "model_name"))


class Format(NamedTuple):
    keys: set[str]
    """A record that has all of these is of this format."""
    read: Callable[[Record], Rollout]


# The first that fits is taken. One reader knows the messages of both providers.
FORMATS = {
    "tau-bench": Format({"traj", "task_id"}, _read_tau_bench),
    "tau2": Format({"termination_reason", "task_id", "start_time"}, _read_tau2),
    "inspect": Format({"id", "epoch", "target", "messages"}, _read_inspect),
    "atif": Format({"schema_version", "steps"}, _read_atif),
    "openai": Format({"messages"}, _read_chat),
    "anthropic": Format({"messages"}, _read_chat),
}


def read_rollout(record: Record, format_name: str | None = None) -> Rollout:
    if record.problem:
        raise InputError(record.problem)
    if format_name:
        return FORMATS[format_name].read(record)
    keys = {"messages"} if isinstance(record.data, list) else set()
    keys = set(record.data) if isinstance(record.data, dict) else keys
    for known in FORMATS.values():
        if known.keys <= keys:
            return known.read(record)
    found = f"its keys are {', '.join(sorted(keys)[:8])}" if keys else "it has no keys"
    raise InputError(f"not a rollout of a known format: {found}, and a conversation goes under `messages`")
