"""What the rules for values are asked, and what they answer."""

from typing import Any, NamedTuple

from vhb.core.data import ABSENT, leaves
from vhb.core.steps import Step
from vhb.runs.player import Position
from vhb.spec import causes
from vhb.spec.causes import Cause
from vhb.spec.opinion import Probably, Proviso, Slider
from vhb.spec.study.arguments import Argument, value_at
from vhb.spec.study.outputs import is_refusal
from vhb.spec.study.study import Study
from vhb.spec.study.values import MADE_UP_WORD
from vhb.spec.terms import Basis
from vhb.text.guess import NO_GUESS, Guess
from vhb.text.names import field_of, is_free_text
from vhb.text.numerals import exact
from vhb.text.tokens import holds, looks_like_identifier


class Question(NamedTuple):
    """May `argument`, of the good run `reference`, be `got`?"""

    study: Study
    reference: Position
    argument: Argument
    got: Any

    @property
    def step(self) -> Step:
        return self.reference.steps[self.argument.step]

    @property
    def records_before(self) -> list[Any]:
        """What the lists that the step changes held at the start."""
        paths = {change.path[:-1] for change in self.step.changes if isinstance(change.path[-1], int)}
        held = [value_at(self.reference.before.data, path) for path in paths]
        return [
            items for items in held if isinstance(items, list) and not any(isinstance(i, dict) for i in items)
        ]

    @property
    def may_be_a_remark(self) -> Guess:
        """Whether the argument may be free text. That yields to an identifier, and to quotation marks."""
        text = str(self.argument.value)
        if looks_like_identifier(text) or self.study.instruction.quotes(text):
            return NO_GUESS
        return is_free_text(field_of(self.argument.path))

    @property
    def is_other_given(self) -> bool:
        """Whether the instruction contains the run's value as plainly as the reference's."""
        instruction, got = self.study.instruction, str(self.got)
        has_it = (
            instruction.mentions
            if looks_like_identifier(got) and instruction.mentions(str(self.argument.value))
            else instruction.contains
        )
        return self.got is not ABSENT and bool(got.strip()) and has_it(got)

    @property
    def is_checked(self) -> bool:
        """Whether the tool refuses a made-up value here. Then any that it takes is a real one."""
        actions = self.argument.put(self.reference.actions, MADE_UP_WORD)
        played = self.study.trial.play(actions[: self.argument.step + 1])
        return played is not None and is_refusal(played.steps[-1])

    def is_known(self, text: str) -> bool:
        """Whether the initial state holds a text."""
        return text in self.study.values.state.pools_of

    def is_passed_elsewhere(self, value: Any) -> bool:
        """Whether one of the reference's writes has another use for a value. That explains why the user names it."""
        number = exact(value)
        return any(
            leaf == value or (number is not None and exact(leaf) == number)
            for index, step in enumerate(self.reference.steps)
            for path, leaf in (leaves(step.action.args) if step.changes else ())
            if (index, path) != (self.argument.step, self.argument.path)
        )

    def was_seen(self, text: str) -> bool:
        """Whether an earlier step of the reference returned a text."""
        outputs = [step.output for step in self.reference.steps[: self.argument.step]]
        return any(isinstance(leaf, str) and holds(leaf, text) for _, leaf in leaves(outputs))


class Ruling(NamedTuple):
    reason: str
    basis: Basis | None = None
    """Why the value is surely wrong. None for one that may be right."""
    doubt: Cause = causes.OTHER_CHOICE
    probably: Probably = "wrong"
    suspicion: float = 0
    proviso: Proviso | None = None
    guess: Guess = NO_GUESS
    """One that speaks against the basis."""
    slider: Slider | None = None
    is_wording: bool = False
    """The value is free text, in which good runs that were copied from one another agree for no reason."""


def wrong(reason: str, basis: Basis, *, guess: Guess = NO_GUESS, proviso: Proviso | None = None) -> Ruling:
    return Ruling(reason, basis, guess=guess, proviso=proviso, suspicion=2)


def open_value(
    reason: str,
    probably: Probably,
    *,
    doubt: Cause = causes.OTHER_CHOICE,
    suspicion: float = 1,
    is_wording: bool = False,
) -> Ruling:
    return Ruling(reason, None, doubt, probably, suspicion, is_wording=is_wording)
