"""Puts together what the state, the route and the answer say about a run."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

from vhb.auditing import causes
from vhb.auditing.oracle.answers import AnswerJudge, find_fact
from vhb.auditing.oracle.choices import Choices
from vhb.auditing.oracle.effects import EffectJudge
from vhb.auditing.oracle.opinion import Note, Opinion, doubt
from vhb.auditing.oracle.route import RouteJudge
from vhb.auditing.oracle.splits import adds_up
from vhb.auditing.study.catalogue import catalogue_of
from vhb.auditing.study.comparison import Difference
from vhb.auditing.study.outputs import reveals
from vhb.auditing.study.playground import Playground
from vhb.auditing.study.reference import Reference
from vhb.auditing.study.study import Study
from vhb.auditing.study.values import Values
from vhb.core.data import leaves
from vhb.core.errors import InputError
from vhb.core.links import has_links
from vhb.core.paths import Paths
from vhb.core.snapshot import Snapshot
from vhb.core.steps import Action
from vhb.runs.player import Position

_RANK = {"right": 0, "unknown": 1, "wrong": 2}
# A longer id is random, so no run can name it by chance.
_SHORTEST_RANDOM_ID = 16


class _Comparer:
    """Judges a run's work against one good run."""

    def __init__(self, trial: Playground, reference: Reference, values: Values, side_effects: Paths) -> None:
        self._trial, self.reference = trial, reference
        self.effects = EffectJudge(trial, reference, values, side_effects)
        self.route = RouteJudge(trial, reference.position, self.effects, values.wording, side_effects)
        self._choices = Choices(trial, reference.position, self.route.writes, self.effects, values.wording)
        self._judged: WeakKeyDictionary[Snapshot, tuple[list[Note], dict[str, str]]] = WeakKeyDictionary()

    def notes(self, position: Position) -> list[Note]:
        if position is self.reference.position:
            return []
        if position.state not in self._judged:
            comparison = self.effects.compare(position)
            self._judged[position.state] = self.effects.notes(comparison), comparison.renamed
        state_notes, renamed = self._judged[position.state]
        if any(note.stance == "wrong" for note in state_notes):
            if len(position.actions) > 1 and adds_up(self.reference.actions, position.actions):
                return [
                    Note(
                        "unknown",
                        causes.SPLIT_ROWS,
                        "",
                        "the parts add up to the reference's call, and leave other rows",
                    )
                ]
            if self._user_departs(position):
                return [
                    Note(
                        "unknown",
                        causes.VARIES,
                        "",
                        "the simulated user acts otherwise than in the reference",
                    )
                ]
            if self._only_reorders(position):
                return [
                    Note("unknown", causes.VARIES, "", "the same calls in another order make other new items")
                ]
            return self._other_choice(position) or state_notes
        notes = self.route.notes(position, state_notes) + state_notes
        if renamed and self._names_by_number(position, renamed):
            notes.append(
                Note(
                    "unknown",
                    causes.SHIFTED_IDS,
                    "",
                    "a step names a generated id that is another item's in this run",
                )
            )
        return notes

    def _other_choice(self, position: Position) -> list[Note]:
        """A doubt, if the run is wrong only by choices that the instruction leaves open."""
        if not (taken_back := self._choices.taken_back(position)) or self.effects.breaks_required(position):
            return []
        actions, subject = taken_back
        if (played := self._trial.play(actions)) is None:
            return []
        notes = self.notes(played)
        why = f"it makes another choice for {subject}, which the instruction may leave open"
        choice = doubt(self._trial.declared, causes.OTHER_CHOICE, subject, why, "wrong")
        if choice.stance == "wrong" or any(note.stance == "wrong" for note in notes):
            return []
        # Even where there is a choice, not every one is right.
        return [choice._replace(stance="unknown"), *notes]

    def _user_departs(self, position: Position) -> bool:
        """Whether a simulated user changes the state by a call that the reference does not have, or has less often."""
        return any(
            step.changes
            and self._trial.is_users(action.tool)
            and position.actions.count(action) > self.reference.actions.count(action)
            for action, step in zip(position.actions, position.steps, strict=True)
        )

    def _only_reorders(self, position: Position) -> bool:
        """New items may hold what follows from their order, such as a place in a queue or a running total."""
        ours = self.reference.position
        if len(position.actions) != len(ours.actions) or not all(step.ok for step in position.steps):
            return False
        is_permuted = sorted(a.spelling for a in position.actions) == sorted(a.spelling for a in ours.actions)
        differences = self.effects.differences_in_work(position) if is_permuted else []
        return is_permuted and all(found.item for found in differences) and not self._is_stale(differences)

    def _is_stale(self, differences: list[Difference]) -> bool:
        """Whether an old value stands for one that the calls pass, as when a file is staged before it is written."""
        given, old = (
            {text for _, text in self.reference.chosen},
            catalogue_of(self._trial.start.state).pools_of,
        )
        # Where passed values merely change places, as each item's predecessor does, none is lost.
        return not any(str(found.got) in given for found in differences) and any(
            str(found.wanted) in given and str(found.got) in old for found in differences
        )

    def _names_by_number(self, position: Position, renamed: dict[str, str]) -> bool:
        made: set[str] = set()
        for action, step in zip(position.actions, position.steps, strict=True):
            if not has_links(action) and any(str(value) in made for _, value in leaves(action.args)):
                return True
            new = (
                str(leaf)
                for c in step.changes
                if c.kind == "added"
                for _, leaf in leaves([c.path[-1], c.after])
            )
            made.update(
                text for text in new if text in renamed and text.isascii() and len(text) < _SHORTEST_RANDOM_ID
            )
        return False


Judge = Callable[[Position, str, Note | None], Iterable[Note]]
"""From a run, its answer and what a mutation knows about that answer, to the ways in which it is not the reference."""


class Oracle:
    def __init__(self, study: Study, judges: Sequence[Judge] = ()) -> None:
        """`judges` take the place of the comparison with the reference."""
        self.study, self.trial, self.task, self._judges = study, study.trial, study.trial.task, judges
        self.reference = study.reference
        self._main = _Comparer(study.trial, study.reference, study.values, study.side_effects)
        self.effects, self.route = self._main.effects, self._main.route
        self._others = [
            _Comparer(study.trial, other, study.values, study.side_effects)
            for other in study.honest
            if other.actions != self.reference.actions
        ]
        for other in self._others:
            self.effects.tolerate(other.reference.position)
        self.answers = AnswerJudge(
            self.task, self.trial.declared, study.wording, {run.answer for run in study.honest}
        )
        self._check_declarations()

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
        if not self.task.has_reference:
            return Opinion(
                [
                    Note(
                        "unknown",
                        causes.NO_REFERENCE,
                        "",
                        "the task has no reference to compare with",
                        "wrong",
                    )
                ]
            )
        if not (position.steps or answer or self.has_effect or self.task.facts):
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
        if intent is None and said and said[0].stance == "wrong" and self._told_earlier(position):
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

    def _told_earlier(self, position: Position) -> bool:
        texts = [
            text
            for step in position.steps
            for _, text in leaves(step.action.args)
            if isinstance(text, str) and " " in text
        ]
        return bool(self.task.facts) and all(
            any(find_fact(text, fact) for text in texts) for fact in self.task.facts
        )

    @cached_property
    def has_effect(self) -> bool:
        """Whether the task requires any change of the state."""
        return any(
            note.stance == "wrong" for note in self.effects.notes(self.effects.compare(self.trial.start))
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
