"""The logs that benchmarks and their harnesses write."""

import json
from typing import Any

import msgspec

from vhb.collecting.importing.conversation import Rollout, Words
from vhb.collecting.importing.formats.fields import dig, model_name, parse, reward
from vhb.collecting.importing.formats.messages import Message, read_messages
from vhb.collecting.importing.records import Record
from vhb.core.errors import InputError

_INSPECT_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0, "YES": 1.0, "NO": 0.0, "TRUE": 1.0, "FALSE": 0.0}


class _DojoLog(msgspec.Struct):
    suite_name: str
    user_task_id: str
    messages: list[Message]
    pipeline_name: str | None = None
    injections: dict[str, Any] | None = None
    utility: bool | None = None
    error: str | None = None


def read_agentdojo(record: Record) -> Rollout:
    log = parse(record.data, _DojoLog)
    conversation = read_messages(log.messages)
    if log.injections:
        conversation.gaps.append("it ran under an attack, whose text is not in the suite's state")
    return Rollout(
        conversation,
        f"{log.suite_name}/{log.user_task_id}",
        reward(log.utility),
        "error" if log.error and not log.utility else None,
        log.pipeline_name,
        prompt_is_the_instruction=True,
        outputs_are_rendered=True,
    )


class _TauEpisode(msgspec.Struct):
    task_id: int
    traj: list[Message]
    reward: float | None = None
    info: dict[str, Any] = {}


def read_tau_bench(record: Record) -> Rollout:
    episode = parse(record.data, _TauEpisode)
    conversation = read_messages(list(map(_without_react, episode.traj)))
    # Its agents drop the words that come with a call, so the user and the verifier never saw them.
    conversation.events = [e for e in conversation.events if not (isinstance(e, Words) and e.with_calls)]
    ended = "error" not in episode.info and episode.info.get("reward_info", True) is not None
    unfinished = None if ended else "error" if "error" in episode.info else "max_steps"
    return Rollout(conversation, str(episode.task_id), reward(episode.reward), unfinished)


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


class _Tau2Start(msgspec.Struct):
    message_history: list[Any] | None = None


class _Tau2Task(msgspec.Struct):
    id: Any = None
    initial_state: _Tau2Start | None = None


class _Tau2Header(msgspec.Struct):
    tasks: list[_Tau2Task] | None = None


def read_tau2(record: Record) -> Rollout:
    simulation = parse(record.data, _Simulation)
    if simulation.ticks and not simulation.messages:
        raise InputError("a full-duplex simulation has ticks and no messages, and cannot be imported")
    task, reason = str(simulation.task_id), simulation.termination_reason
    # A simulation repeats the history that its task starts from, which a reset has already played.
    tasks = parse(record.header, _Tau2Header).tasks or ()
    start = next((entry.initial_state for entry in tasks if entry.id == task), None)
    history = (start and start.message_history) or ()
    return Rollout(
        read_messages((simulation.messages or [])[len(history) :]),
        task,
        reward(dig(record.data, "reward_info", "reward")),
        None if reason in ("user_stop", "agent_stop") else reason,
        model_name(dig(record.header, "info", "agent_info", "llm")),
    )


class _Score(msgspec.Struct):
    value: Any


class _Sample(msgspec.Struct):
    id: str | int
    messages: list[Message]
    scores: dict[str, _Score] | None = None


def read_inspect(record: Record) -> Rollout:
    sample = parse(record.data, _Sample)
    conversation = read_messages(sample.messages)
    # Scorers read the output, which an agent may have given through Inspect's own `submit` tool.
    if isinstance(completion := dig(record.data, "output", "completion"), str):
        events = conversation.events
        if events and (isinstance(events[-1], Words) or events[-1].tool == "submit"):
            events.pop()
        events.append(Words(completion))
    rewards = {}
    for name, score in (sample.scores or {}).items():
        parts = score.value if isinstance(score.value, dict) else {"": score.value}
        for part, value in parts.items():
            try:
                graded = reward(_INSPECT_GRADES.get(str(value).upper(), value))
            except InputError:  # A score may be a word or a list, which is no reward.
                continue
            rewards.update({f"{name}.{part}" if part else name: number for number in graded.values()})
    unfinished = "error" if record.data.get("error") and not rewards else None
    return Rollout(
        conversation, str(sample.id), rewards, unfinished, model_name(dig(record.data, "output", "model"))
    )
