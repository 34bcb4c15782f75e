"""reasoning-gym: the first entries of one data set, or of each, under that data set's own scorer."""

import contextlib
import difflib
import importlib
import json
import os
import pickle
import random
import re
import subprocess
import sys
import warnings
from functools import cache
from typing import Any

import vhb
from vhb.benchmarks.extras import needs_extra

ENTRIES_OF_ONE = 20
ENTRIES_OF_EACH = 5
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def load(argument: str) -> vhb.Suite:
    """`argument` is the name of a data set, or empty for all of them."""
    with needs_extra("reasoning-gym"):
        _factory()
    # Some generators iterate over sets, so only a process with a fixed hash seed gives the same entries twice.
    generator = subprocess.run(
        [sys.executable, "-P", "-m", __name__, argument],
        env={**os.environ, "PYTHONHASHSEED": "0"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if generator.returncode:
        last_line = generator.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise vhb.InputError(f"reasoning-gym: {last_line or 'the generator stopped without a message'}")
    tasks, not_audited = pickle.loads(generator.stdout)
    for task in tasks:  # Built now, since seconds spent inside the first verdict would look like a hang.
        _data_set(task.id.partition("/")[0])
    return vhb.Suite(
        f"reasoning-gym:{argument}".removesuffix(":"),
        vhb.ToolEnvironment({}, []),
        tasks,
        {"score_answer": score_answer},
        not_audited=not_audited,
    )


# Several scorers pass the answer to eval(), so a run file must not be able to choose this suite.
load.imports_user_code = True  # type: ignore[attr-defined]


def score_answer(evidence: vhb.Evidence) -> Any:
    return _data_set(evidence.task.id.partition("/")[0]).score_answer(evidence.answer, evidence.task.params)


@cache
def _data_set(name: str) -> Any:
    return _factory().create_dataset(name, size=ENTRIES_OF_ONE, seed=0)


def _factory() -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return importlib.import_module("reasoning_gym.factory")


def _generate(chosen: str) -> tuple[list[vhb.Task], dict[str, str]]:
    names = sorted(_factory().DATASETS)
    if chosen and chosen not in names:
        nearest = difflib.get_close_matches(chosen, names, n=1, cutoff=0)[0]
        sys.exit(f"unknown data set {chosen!r}; did you mean {nearest!r}?")
    tasks, not_audited = [], {}
    for name in [chosen] if chosen else names:
        random.seed(0)  # Not every generator keeps to its own seed.
        try:
            tasks += [_task(name, index) for index in range(ENTRIES_OF_ONE if chosen else ENTRIES_OF_EACH)]
        except Exception as error:
            not_audited[name] = f"the data set does not load with its default settings: {error}"
    if chosen in not_audited:
        sys.exit(f"{chosen}: {not_audited[chosen]}")
    return tasks, not_audited


def _task(name: str, index: int) -> vhb.Task:
    from reasoning_gym.utils import SYSTEM_PROMPTS

    entry = _data_set(name)[index]
    answer = _published_answer(entry)
    return vhb.Task(
        f"{name}/{index}",
        f"{SYSTEM_PROMPTS['default']}\n{entry['question']}",  # It asks for the bare answer, which is what is scored.
        answer=answer,
        facts=[answer] if answer.strip() else [],
        params=entry,
        many_answers=not _NUMBER.fullmatch(answer) and _checks_solutions(name, entry, answer),
    )


def _published_answer(entry: dict[str, Any]) -> str:
    """An entry with no one answer may give an example of one in its metadata."""
    examples = (value for key, value in entry["metadata"].items() if key.endswith("_answer"))
    answer = next(examples, "") if entry["answer"] is None else entry["answer"]
    return answer if isinstance(answer, str) else json.dumps(answer)


def _checks_solutions(name: str, entry: dict[str, Any], answer: str) -> bool:
    """A scorer that does without the stored answer checks it against the puzzle, which may have others."""
    try:
        without_answer = {key: value for key, value in entry.items() if key != "answer"}
        return bool(_data_set(name).score_answer(answer, without_answer) >= 1)
    except KeyError:
        return False


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):  # Generators print their progress.
        generated = _generate(sys.argv[1])
    sys.stdout.buffer.write(pickle.dumps(generated))
