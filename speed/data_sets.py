"""How the audit of a reward function grows with its data set. This file is also the reward."""

import json
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from speed.measuring import command_cost, medians

_SHAPES = ("{}", "{}.5", "-{}", "\\frac{{1}}{{{}}}", "{}\\pi")


def reward(completion: str, answer: str) -> bool:
    """Takes a millisecond of CPU."""
    until = time.process_time() + 1e-3
    while time.process_time() < until:
        pass
    return f"\\boxed{{{answer}}}" in completion


def many_rows(repetitions: int) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        sides = []
        for count in (100, 7_500):
            rows = (
                {
                    "question": f"Sum {n}. Answer in \\boxed{{}}.",
                    "answer": _SHAPES[n % len(_SHAPES)].format(n + 2),
                }
                for n in range(count)
            )
            data = Path(folder, f"{count}.jsonl")
            data.write_text("\n".join(map(json.dumps, rows)))
            sides.append(
                partial(command_cost, "audit", f"{__file__}:reward", "--data", str(data), "--jobs", "1")
            )
        few, many = medians(repetitions, *sides)
    yield (
        f"7,500 rows under a reward of a millisecond, against 100: {many.cpu / few.cpu:.1f} times the CPU "
        f"({many.cpu:.1f} against {few.cpu:.1f} s, with start-up), {many.memory:.0f} MB; "
        f"{many.result['runs']:,} against {few.result['runs']:,} runs"
    )
