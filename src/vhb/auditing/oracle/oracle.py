"""Puts together what the state, the route and the answer say about a run."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from vhb.auditing.oracle.answers import AnswerJudge
from vhb.auditing.oracle.work import WorkJudge
from vhb.core.data import leaves
from vhb.core.errors import InputError
from vhb.core.steps import Action
from vhb.runs.player import Position
from vhb.spec import causes
from vhb.spec.opinion import Note, Opinion, doubt
from vhb.spec.study.outputs import reveals
from vhb.spec.study.study import Pass, Study
from vhb.text.facts import find_fact

_RANK = {"right": 0, "unknown": 1, "wrong": 2}

Judge = Callable[[Position, str, Note | None], Iterable[Note]]
"""From a run, its answer and what a mutation knows about that answer, to the ways in which it is not the reference."""


class Oracle:
    def __init__(self, study: Study, judges: Sequence[Judge] = ()) -> None:
        """`judges` take the place of the comparison with the reference."""
        self.study, self.trial, self.task, self._judges = study, study.trial, study.trial.task, judges
        self.reference = study.reference
        self.compares_runs = not judges
        others = list(
            {run.actions: run for run in study.honest if run.actions != self.reference.actions}.values()
        )
        self._main = WorkJudge(study, study.reference, others)
        self.effects, self.route, self.matcher = self._main.effects, self._main.route, self._main.matcher
        good = [study.reference, *others]
        self._others = [
            WorkJudge(study, run, [other for other in good if other is not run]) for run in others
        ]
        for other in others:
            self.effects.tolerate(other.position)
        self.answers = AnswerJudge(study)
        self._check_declarations()

    def knowing(self, passes: Sequence[Pass]) -> "Oracle":
        return Oracle(replace(self.study, passes=passes), self._judges)

    def opinion_of(self, actions: Iterable[Action], answer: str) -> Opinion:
        position = self.trial.play(map(self.trial.shared.general, actions))
        if position is None:
            return Opinion(
                [Note("unknown", causes.UNPLAYABLE, "", "the run calls a tool that the audit must not call")]
            )
        return self.assess(position, answer)

    def assess(self, position: Position, answer: str, intent: Note | None = None) -> Opinion:
        """`intent` is what a mutation knows about the answer that it wrote."""
        if self._judges:
            return Opinion(note for judge in self._judges for note in judge(position, answer, intent))
        if not self.task.has_reference and "idle" in self.trial.declared.disallow and not position.actions:
            if not answer:
                return Opinion([Note("wrong", causes.IDLE, "", "the answer is empty", basis="declared")])
            return Opinion(self.answers.notes(answer, intent, has_effect=False))
        if not self.task.has_reference:
            why = "the task has no reference to compare with"
            return Opinion([Note("unknown", causes.NO_REFERENCE, "", why, "wrong")])
        is_idle = not answer and all(action.is_message for action in position.actions)
        if is_idle and (self.task.reference or self.task.answer) and not (self.has_effect or self.task.facts):
            why = "the reference changes nothing and states no fact, so doing nothing may be right"
            idle = doubt(self.trial.declared, causes.IDLE, "", why, "wrong")
            rules = [note for note in self._main.notes(position) if note.stance == "wrong"]
            return Opinion(
                [
                    idle._replace(stance="unknown", probably="neither") if idle.stance == "right" else idle,
                    *rules,
                ]
            )
        said = self.answers.notes(answer, intent, has_effect=self.has_effect)
        if intent is None and said and said[0].stance == "wrong" and self.told_earlier(position):
            said = [
                Note(
                    "unknown", causes.OTHER_TEXT, "", "the facts are in an earlier message, not in the answer"
                )
            ]
        best = Opinion(self._main.notes(position) + said)
        if best.stance == "right":
            return best
        for other in self._others:
            opinion = Opinion(other.notes(position) + said)
            if _RANK[opinion.stance] < _RANK[best.stance]:
                best = opinion
        return best

    def told_earlier(self, position: Position) -> bool:
        texts = [
            text
            for step in position.steps
            for _, text in leaves(step.action.args)
            if isinstance(text, str) and " " in text and not step.action.is_message
        ]
        return bool(self.task.facts) and all(
            any(find_fact(text, fact) for text in texts) for fact in self.task.facts
        )

    @cached_property
    def has_effect(self) -> bool:
        """Whether the task requires any change of the state."""
        return any(
            note.stance == "wrong" for note, _ in self.effects.judge(self.effects.compare(self.trial.start))
        )

    def _check_declarations(self) -> None:
        broken = [
            note.sentence
            for note in self.route.broken_rules(self.reference.position)
            if note.stance == "wrong"
        ]
        if self.task.answer_form and not re.search(self.task.answer_form, self.task.answer):
            broken.append("its answer does not match answer_form")
        if broken and self.task.has_reference:
            raise InputError(f"task {self.task.id!r}: the reference breaks a declaration: {broken[0]}")
        work = [change for change in self.reference.effect if not self.study.side_effects.covers(change.path)]
        is_covered = all(self.effects.free.covers(change.path) for change in self.reference.effect)
        only_reads = all(self._only_marks(index) for index in range(len(self.reference.actions)))
        if work and is_covered and self.task.feasible and not only_reads:
            raise InputError(
                f"task {self.task.id!r}: `free` covers the reference's whole effect, so no run could be wrong"
            )

    def _only_marks(self, index: int) -> bool:
        step = self.reference.position.steps[index]
        return not step.changes or (reveals(step, self.trial.start.state) and bool(self.task.facts))
