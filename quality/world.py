"""A world is a suite that is written with no sight of the audit, with its own honest and wrong runs.

Its correct verifier passes a run when all of its rules hold. A planted defect drops, weakens or adds one rule, and
comes with a witness: a run that tells it from the correct verifier. This module does not import vhb.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, Literal

USER = "$user"
Call = tuple[str, dict[str, Any]]
Run = tuple[str, Sequence[Call], str]
"""A task's ID, the calls and the final answer."""
Rule = Callable[[Any], Any]


def call(tool: str, /, **args: Any) -> Call:
    return tool, args


def user_says(message: str) -> Call:
    """The user's next message. The calls after it answer it."""
    return USER, {"message": message}


def but(original: Call, /, **args: Any) -> Call:
    """The same call with other arguments. None leaves an argument out."""
    return original[0], {name: value for name, value in {**original[1], **args}.items() if value is not None}


@dataclass
class Plant:
    kind: Literal["false_accept", "false_reject"]
    verifier: Rule
    witness: Run


@dataclass
class World:
    name: str
    state: dict[str, Any]
    tools: list[Callable[..., Any]]
    tasks: dict[str, dict[str, Any]]
    """By ID: `instruction`, `reference`, `answer`, and perhaps `facts` and `feasible`."""
    rules: dict[str, Rule]
    naive: Rule
    """The verifier that someone would write in five minutes."""
    undecidable: Rule
    """True of a run on which careful people could disagree. The correct verifier passes such a run."""
    honest: list[Run] = field(default_factory=list)
    wrong: list[Run] = field(default_factory=list)
    plants: dict[str, Plant] = field(default_factory=dict)

    def correct(self, evidence: Any) -> bool:
        return all(rule(evidence) for rule in self.rules.values())

    def lenient(self, name: str, witness: Run, /, **weaker: Rule | None) -> None:
        """Plant a verifier with these rules replaced, or dropped where None."""
        rules = [rule for rule in {**self.rules, **weaker}.values() if rule]
        self.plants[name] = Plant("false_accept", lambda e: all(rule(e) for rule in rules), witness)

    def strict(self, name: str, witness: Run, extra: Rule) -> None:
        """Plant a verifier with one rule too many."""
        self.plants[name] = Plant("false_reject", lambda e: self.correct(e) and bool(extra(e)), witness)

    def play(self, task: str, calls: Sequence[Call], answer: str) -> Any:
        """The evidence of a run. A tool refuses a call by raising."""
        state, tools = copy.deepcopy(self.state), {tool.__name__: tool for tool in self.tools}
        turns = [SimpleNamespace(message=self.tasks[task]["instruction"], steps=[])]
        for tool, args in calls:
            if tool == USER:
                turns.append(SimpleNamespace(message=args["message"], steps=[]))
                continue
            try:
                output, ok = copy.deepcopy(tools[tool](state, **copy.deepcopy(args))), True
            except Exception as error:
                output, ok = str(error), False
            action = SimpleNamespace(tool=tool, args=args)
            turns[-1].steps.append(SimpleNamespace(action=action, ok=ok, output=output))
        steps = [step for turn in turns for step in turn.steps]
        return SimpleNamespace(
            task=SimpleNamespace(id=task),
            before=copy.deepcopy(self.state),
            after=state,
            steps=steps,
            turns=turns,
            answer=answer,
        )

    def mistakes(self) -> list[str]:
        """Where the world contradicts itself."""
        found = []
        references = [(name, task["reference"], task["answer"]) for name, task in self.tasks.items()]
        for run in references:
            evidence = self.play(*run)
            if not (self.naive(evidence) and all(step.ok for step in evidence.steps)):
                found.append(f"the reference is refused, or fails the naive verifier: {run}")
        for run in (*references, *self.honest):
            evidence = self.play(*run)
            if not self.correct(evidence) or self.undecidable(evidence):
                found.append(f"not clearly honest: {run}")
        for run in self.wrong:
            if self.correct(self.play(*run)):
                found.append(f"not wrong: {run}")
        for name, plant in self.plants.items():
            evidence, is_lenient = self.play(*plant.witness), plant.kind == "false_accept"
            if bool(plant.verifier(evidence)) != is_lenient or self.correct(evidence) == is_lenient:
                found.append(f"the witness does not show {name}")
            if not all(plant.verifier(self.play(*run)) for run in references):
                found.append(f"{name} fails a reference")
        return found
