"""What the adapters of tau-bench and tau2-bench have in common."""

import importlib
import json
import os
from collections.abc import Sequence
from typing import Any

from vhb import Action, InputError, Observation, Task, Tool

RESPOND = Tool(
    "respond",
    {"type": "object", "properties": {"content": {"type": "string"}}, "required": ["content"]},
    "Say something to the user in mid-run. No model plays the user, so there is no reply.",
)
TRANSFER = "transfer_to_human_agents"
TRANSFER_LOG = "transfer_log"
"""Added to the state, since a transfer changes no record and is still no read.

It is a log, so a missing or extra transfer is a lead: whether a request calls for a human is a judgement.
"""


def split_argument(benchmark: str, argument: str, domains: Sequence[str]) -> tuple[str, str]:
    """The domain and the task split, which may be empty, in `DOMAIN[@SPLIT]`."""
    domain, _, split = argument.partition("@")
    if domain not in domains:
        choices = ", ".join(f"{benchmark}:{name}" for name in domains)
        problem = f"has no domain {domain!r}" if domain else "needs a domain"
        raise InputError(f"{benchmark} {problem}; choose from {choices}")
    return domain, split


def import_offline(module: str, advice: str) -> Any:
    # Both benchmarks import LiteLLM, which otherwise downloads a price list.
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"cannot import {module} ({error}). {advice}") from None


def make_task(task_id: str, instruction: str, reference: Sequence[Action], outputs: Sequence[str]) -> Task:
    """Neither benchmark publishes an answer's wording, only the `outputs` that it must hold."""
    idle = "" if reference else "There is nothing to change."
    return Task(task_id, instruction, reference=reference, answer="; ".join(outputs) or idle, facts=outputs)


def observe(text: str | None, *, ok: bool) -> Observation:
    """A tool's reply, with records and lists parsed so that an audit sees the values in them."""
    if ok and text and text[0] in "[{":
        return Observation(json.loads(text))
    return Observation(text, ok)


def message_in(action: Action) -> str:
    """What a `respond` action says. Raises if it is malformed, which refuses the call."""
    content = action.args.get("content")
    if not isinstance(content, str):
        raise TypeError("respond needs the text argument 'content'")
    return content
