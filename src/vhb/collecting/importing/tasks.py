"""Finds the task that a rollout belongs to."""

from collections import defaultdict
from functools import lru_cache

from vhb.collecting.importing.conversation import Rollout
from vhb.core.errors import InputError, unknown
from vhb.core.suite import Suite
from vhb.core.task import Task


def find_task(suite: Suite, rollout: Rollout) -> Task:
    """The task that the log names, else the one whose instruction the agent was given."""
    by_id, by_instruction = _index(suite)
    if (name := rollout.task) is not None:
        named = [by_id[name]] if name in by_id else by_instruction.get(_spaced(name), [])
        if len(named) == 1:
            return named[0]
        if not rollout.task_is_a_hint:
            problem = unknown("task", name[:200], by_id)
            raise InputError(f"{problem} (the suite is {suite.name}; --suite names another)")
    prompt = _prompt_of(rollout)
    found = [prompt] if prompt in by_instruction else [text for text in by_instruction if text in prompt]
    # One instruction may be the start of another.
    longest = (text for text in found if not any(text in other != text for other in found))
    tasks = [task for text in longest for task in by_instruction[text]]
    if len(tasks) != 1:
        raise InputError(
            f"it names no task, and its prompt holds the instruction of {len(tasks)} tasks of {suite.name}; "
            "add `task_id`, or give --task"
        )
    return tasks[0]


def is_prompted_by(task: Task, rollout: Rollout) -> bool:
    return _spaced(task.instruction) in _prompt_of(rollout)


@lru_cache(maxsize=1)
def _index(suite: Suite) -> tuple[dict[str, Task], dict[str, list[Task]]]:
    by_instruction = defaultdict(list)
    for task in suite.tasks:
        by_instruction[_spaced(task.instruction)].append(task)
    by_id = {task.id: task for task in suite.tasks}
    by_alias = {alias: by_id[name] for alias, name in suite.aliases.items() if name in by_id}
    return by_alias | by_id, dict(by_instruction)


def _prompt_of(rollout: Rollout) -> str:
    return _spaced(" ".join(rollout.conversation.prompts))


def _spaced(text: str) -> str:
    return " ".join(text.split())
