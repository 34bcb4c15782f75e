"""An exam with the same tasks and verifiers, in which no word or name means anything. Only the values are left."""

import dataclasses
import pickle
import random
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from string import ascii_lowercase
from typing import Any
from unicodedata import east_asian_width

import vhb
from quality.planting import Clause, Exam
from vhb.core.data import leaves
from vhb.core.links import is_link
from vhb.core.snapshot import Snapshot
from vhb.core.steps import LINK
from vhb.runs.player import Player

_WORD = re.compile(r"[^\W\d_]+")
_QUOTED_OR_WORD = re.compile(r'"[^"]*"|\S*[\d@/_]\S*|[^\W\d_]+')
_PATH_DECLARATIONS = (
    "free",
    "may_add",
    "unordered",
    "volatile",
    "required",
    "protected",
    "must_call",
    "forbidden",
)


class _Names:
    """A made-up name for each name of a tool, an argument or a field. Keys that are data keep theirs."""

    def __init__(self, values: set[str], chance: random.Random) -> None:
        self._values, self._chance = values, chance
        self._new: dict[str, str] = {}
        self._old: dict[str, str] = {}

    def hide(self, name: Any) -> Any:
        if not isinstance(name, str) or name in self._values or not re.fullmatch(r"[^\W\d]+", name):
            return name
        while name not in self._new:
            if (word := "".join(self._chance.choices(ascii_lowercase, k=6))) not in self._old:
                self._new[name], self._old[word] = word, name
        return self._new[name]

    def show(self, name: Any) -> Any:
        return self._old.get(name, name) if isinstance(name, str) else name

    def hide_path(self, path: str) -> str:
        return ".".join(map(self.hide, path.split(".")))

    def hide_keys(self, data: Any) -> Any:
        if is_link(data):
            return {LINK: data[LINK] | {part: self.hide_path(data[LINK][part]) for part in ("tool", "path")}}
        return _renamed(data, self.hide, self.hide_keys)

    def show_keys(self, data: Any) -> Any:
        return _renamed(data, self.show, self.show_keys)

    def hide_schema(self, schema: Any) -> Any:
        if not isinstance(schema, dict):
            return list(map(self.hide_schema, schema)) if isinstance(schema, list) else schema
        hidden = {
            key: self.hide_schema(part) for key, part in schema.items() if key not in ("description", "title")
        }
        if "properties" in schema:
            hidden["properties"] = {
                self.hide(name): self.hide_schema(p) for name, p in schema["properties"].items()
            }
            hidden["required"] = list(map(self.hide, schema.get("required", ())))
        return hidden


def _renamed(data: Any, rename: Callable[[Any], Any], inside: Callable[[Any], Any]) -> Any:
    if isinstance(data, dict):
        return {rename(key): inside(item) for key, item in data.items()}
    return list(map(inside, data)) if isinstance(data, list | tuple) else data


class _Disguised:
    def __init__(self, exam: Exam, names: _Names) -> None:
        self._inner, self._names = exam.environment, names
        self._tasks = {task.id: task for task in exam.tasks}
        # The same few states come up again and again, and renaming them costs more than the audit.
        self._hidden = lru_cache(lambda state: pickle.dumps(names.hide_keys(pickle.loads(state))))
        self._shown = lru_cache(lambda state: Snapshot.of(names.show_keys(pickle.loads(state))))

    def reset(self, task: vhb.Task) -> None:
        self._inner.reset(self._tasks[task.id])

    def step(self, action: vhb.Action) -> Any:
        output = self._inner.step(self._original(action))
        if isinstance(output, vhb.Observation):
            return vhb.Observation(self._names.hide_keys(output.output), output.ok)
        return self._names.hide_keys(output)

    def state(self) -> Any:
        return pickle.loads(self._hidden(pickle.dumps(self._inner.state())))

    def tools(self) -> Sequence[vhb.Tool]:
        return [
            vhb.Tool(self._names.hide(t.name), self._names.hide_schema(t.parameters))
            for t in self._inner.tools()
        ]

    def verifier(self, original: Clause) -> Clause:
        def disguised(evidence: vhb.Evidence) -> Any:
            show = self._names.show_keys
            steps = [
                vhb.Step(
                    self._original(step.action),
                    step.ok,
                    show(step.output),
                    tuple(map(self._change, step.changes)),
                )
                for step in evidence.steps
            ]
            task = self._tasks[evidence.task.id]
            answer = _WORD.sub(lambda word: self._names.show(word[0]), evidence.answer)
            before, after = (self._shown(pickle.dumps(state)) for state in (evidence.before, evidence.after))
            return original(vhb.Evidence(task, before, after, steps, answer))

        return disguised

    def _original(self, action: vhb.Action) -> vhb.Action:
        return vhb.Action(self._names.show(action.tool), self._names.show_keys(action.args))

    def _change(self, change: vhb.Change) -> vhb.Change:
        show = self._names.show_keys
        return vhb.Change(
            change.kind, tuple(map(self._names.show, change.path)), show(change.before), show(change.after)
        )


def scrambled(exam: Exam, seed: int) -> Exam:
    chance = random.Random(f"{exam.name} {seed}")
    plays = [Player(exam.environment, task).play(task.reference) for task in exam.tasks]
    data = [[play.before.data, [step.action.args for step in play.steps]] for play in plays]
    values = {str(value) for _, value in leaves([data, [task.facts for task in exam.tasks]])}
    words = {word for value in values for word in _WORD.findall(value.casefold())}
    names = _Names(values, chance)

    def scramble(found: re.Match[str]) -> str:
        # Chinese and Japanese have no spaces that would tell a value from the words around it.
        is_value = (
            not found[0].isalpha() or found[0].casefold() in words or east_asian_width(found[0][0]) == "W"
        )
        return found[0] if is_value else "".join(chance.choices(ascii_lowercase, k=len(found[0])))

    def declarations(given: Callable[[str], Sequence[str]]) -> dict[str, Any]:
        return {name: list(map(names.hide_path, given(name))) for name in _PATH_DECLARATIONS}

    tasks = [
        dataclasses.replace(
            task,
            instruction=_QUOTED_OR_WORD.sub(scramble, task.instruction),
            reference=[
                vhb.Action(names.hide(call.tool), names.hide_keys(call.args)) for call in task.reference
            ],
            **declarations(task.__getattribute__),
        )
        for task in exam.tasks
    ]
    environment = _Disguised(exam, names)
    correct = environment.verifier(exam.verifier())
    return Exam(
        exam.name,
        environment,
        tasks,
        {},
        {**exam.declarations, **declarations(lambda name: exam.declarations.get(name, ()))},
        defects=[
            dataclasses.replace(defect, verifier=environment.verifier(defect.verifier))
            for defect in exam.defects
        ],
        correct=correct,
    )
