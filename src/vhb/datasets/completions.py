"""Writes a row's answer as a completion that the reward function can read."""

import json
import re
from typing import Any

PLACEHOLDER = "{answer}"
USUAL_TEMPLATES = (
    "{answer}",
    "\\boxed{{answer}}",
    "#### {answer}",
    "<answer>{answer}</answer>",
    "<think>\nI worked it out.\n</think>\n<answer>\n{answer}\n</answer>",
    "<think>I worked it out.</think> \\boxed{{answer}}",
    "Answer: {answer}",
    "The answer is {answer}",
)


def as_text(value: Any) -> str:
    """A cell as text. A chat is its messages, one a line."""
    if isinstance(value, list) and all(isinstance(item, dict) and "content" in item for item in value):
        return "\n".join(as_text(message["content"]) for message in value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None or value != value else str(value)  # pandas writes an empty cell as NaN.


def final_value(answer: str) -> str:
    """What a worked solution arrives at, where it marks that. Any other answer is its own value."""
    if found := re.search(r"(?m)^####[ \t]*(\S.*)\s*\Z", answer):
        return found[1].strip()
    _, boxed, rest = answer.rpartition("\\boxed{")
    depth = 1
    for index, character in enumerate(rest if boxed else ""):
        depth += (character == "{") - (character == "}")
        if not depth:
            return rest[:index].strip()
    return answer.strip()
