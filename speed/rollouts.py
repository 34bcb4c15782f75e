"""How an import grows with its log."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from speed import growing, shop
from speed.measuring import command_cost, medians


def _rollout(number: int) -> dict[str, Any]:
    """No two are alike, and one in seven stops early."""
    task = shop.suite.tasks[number % len(shop.suite.tasks)]
    calls = [{"name": action.tool, "arguments": action.args} for action in task.reference]
    turns = [{"role": "assistant", "tool_calls": [call]} for call in calls[: -1 if number % 7 == 0 else None]]
    answer = {"role": "assistant", "content": f"I have seen to it. The ticket for this is {number}. " * 10}
    return {"task_id": task.id, "messages": [*turns, answer]}


def many_rollouts(repetitions: int) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        sides = []
        for count in (1_000, 10_000):
            log = Path(folder, f"{count}.jsonl")
            log.write_text("\n".join(json.dumps(_rollout(number)) for number in range(count)))
            sides.append(partial(command_cost, "import", str(log), "--suite", str(shop.__file__)))
        few, many = medians(repetitions, *sides)
    yield (
        f"Import 10,000 rollouts, against 1,000: {many.cpu / few.cpu:.1f} times the CPU ({many.cpu:.1f} against "
        f"{few.cpu:.1f} s, with start-up), {many.memory / few.memory:.2f} times the memory "
        f"({many.memory:.0f} against {few.memory:.0f} MB)"
    )


def long_rollouts(repetitions: int) -> Iterator[str]:
    for shape in growing.SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            sides = []
            for steps in (200, 2_000, 10_000):
                log = Path(folder, f"{steps}.jsonl")
                log.write_text(growing.rollout(shape, steps))
                sides.append(partial(command_cost, "import", str(log), "--suite", growing.__file__))
            costs = medians(repetitions, *sides)
        yield (
            f"Import a rollout of 200, 2,000 and 10,000 steps, {shape.replace('_', ' ')}: "
            f"{', '.join(f'{cost.cpu:.1f}' for cost in costs)} s of CPU, with start-up, "
            f"and at most {costs[-1].memory:.0f} MB"
        )
