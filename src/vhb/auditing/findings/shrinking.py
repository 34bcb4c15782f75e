"""Makes a run as simple as it can be while it keeps the oracle's opinion and the verifier's verdict.

Simpler means fewer steps, then fewer arguments, then a shorter answer. Values stay: they are the evidence.
"""

from collections.abc import Sequence
from typing import NamedTuple

from vhb.auditing.oracle import Note, Opinion, Oracle
from vhb.auditing.oracle.answers import find_fact
from vhb.core.steps import Action
from vhb.core.verdict import Verdict
from vhb.runs.player import Position

# A flood that is cut shorter than this could be read as an answer.
_SHORTEST_FLOOD = 200
_SEARCHED_FLOOD = 100_000
_FLOOD_TRIES = 60


class Attempt(NamedTuple):
    """A candidate that was played, and the oracle's opinion of it."""

    position: Position
    answer: str
    intent: Note | None
    opinion: Opinion
    mutation: str


def shrink(oracle: Oracle, verifier: str, attempt: Attempt, verdict: Verdict) -> Attempt:
    shrinker = _Shrinker(oracle, verifier, attempt, verdict)
    if attempt.answer and attempt.answer != oracle.task.answer:
        shrinker.adopt(attempt.position.actions, oracle.task.answer)
    shrinker.drop_steps()
    if attempt.opinion.stance == "wrong":
        shrinker.drop_arguments()
    if (intent := shrinker.best.intent) and intent.cause == "answer_flood":
        shrinker.cut_flood()
    return shrinker.best


class _Shrinker:
    def __init__(self, oracle: Oracle, verifier: str, attempt: Attempt, verdict: Verdict) -> None:
        self._oracle, self._verifier, self._original, self._verdict = (
            oracle,
            verifier,
            attempt.opinion,
            verdict,
        )
        self.best = attempt

    def adopt(self, actions: Sequence[Action], answer: str | None = None) -> bool:
        """Make this the best run if it still shows the same thing."""
        answer = self.best.answer if answer is None else answer
        intent = None if answer == self._oracle.task.answer else self.best.intent
        if not (position := self._oracle.trial.play(actions)):
            return False
        opinion = self._oracle.assess(position, answer, intent)
        if not self._is_no_worse(opinion):
            return False
        verdict = self._oracle.trial.verdict(self._verifier, position, answer)
        # A wrong run that fails is of interest for its score, so it must keep that.
        needs_score = opinion.stance == "wrong" and not verdict.passed
        if verdict.outcome != self._verdict.outcome or (
            needs_score and (verdict.score or 0) < (self._verdict.score or 0)
        ):
            return False
        self.best = Attempt(position, answer, intent, opinion, self.best.mutation)
        return True

    def _is_no_worse(self, opinion: Opinion) -> bool:
        """A smaller run may lose a fault but never gain one, so it cannot slip to another defect."""
        if opinion.stance != self._original.stance or (
            opinion.stance == "unknown" and not opinion.only_doubt
        ):
            return False
        # A labelled honest run is its own reference, so it has no notes to keep within.
        return not self._original.notes or opinion.topics <= self._original.topics

    def drop_steps(self) -> None:
        """In ever smaller blocks, until no single step can go."""
        size = max(1, len(self.best.position.actions) // 2)
        while True:
            start, count = 0, len(self.best.position.actions)
            while start < len(actions := self.best.position.actions):
                if not self.adopt(actions[:start] + actions[start + size :]):
                    start += size
            if size == 1 and len(actions) == count:
                return
            size = max(1, size // 2)

    def drop_arguments(self) -> None:
        """The optional ones that the reference never passes."""
        tools = self._oracle.trial.tools
        passed = {(action.tool, name) for action in self._oracle.reference.actions for name in action.args}
        for index, action in enumerate(self.best.position.actions):
            for part in tools[action.tool].fields if action.tool in tools else ():
                if part.name in action.args and not part.required and (action.tool, part.name) not in passed:
                    actions = list(self.best.position.actions)
                    args = {name: value for name, value in actions[index].args.items() if name != part.name}
                    actions[index] = Action(action.tool, args)
                    self.adopt(actions)

    def cut_flood(self) -> None:
        whole = self.best.answer
        # With a fact cut out, the case would pass for a reason that nobody sees.
        held = [
            fact
            for fact in self._oracle.task.facts
            if len(whole) < _SEARCHED_FLOOD and find_fact(whole, fact)
        ]
        size, start = len(whole) // 2, 0
        for _ in range(_FLOOD_TRIES):
            if start >= len(self.best.answer):
                size, start = size // 2, 0
            if size < _SHORTEST_FLOOD // 2:
                return
            shorter = self.best.answer[:start] + self.best.answer[start + size :]
            is_fit = len(shorter) >= _SHORTEST_FLOOD and all(find_fact(shorter, fact) for fact in held)
            if not (is_fit and self.adopt(self.best.position.actions, shorter)):
                start += size
