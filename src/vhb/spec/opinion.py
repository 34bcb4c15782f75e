"""The oracle's opinion of a run, and the notes that it is made of."""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

from vhb.core.globs import is_among
from vhb.core.steps import Action
from vhb.core.task import Declarations
from vhb.spec import causes
from vhb.spec.causes import Cause
from vhb.spec.terms import BASES, Basis, Stance
from vhb.text.guess import Guess

Probably = Literal["wrong", "right", "either", "neither"]
Why = str | Callable[[], str]
"""A function where the sentence is costly, since few are ever read."""
Proviso = Literal["above", "below", "look_up"]
"""What could still excuse a run that the instruction calls wrong. `above` and `below`: the instruction's value may be
a limit, and the run's lies on that side of it. `look_up`: the call with the wrong value may not be needed at all."""
# Two sentences say why. Notes often repeat one, and each is costly to word.
_SENTENCES = 2
_NOTES_READ = 3


class Slider(NamedTuple):
    """A number that a run has in place of the reference's, and the way to the same run with another."""

    wanted: Decimal
    got: Decimal
    unit: Decimal
    run_with: Callable[[Decimal], tuple[Sequence[Action], str | None]]


class Note(NamedTuple):
    """One way in which a run differs from the reference."""

    stance: Stance
    cause: Cause
    subject: str = ""
    """The tool or field."""
    why: Why = ""
    probably: Probably = "neither"
    """For a doubt, what the run probably is. The opposite verdict makes a lead."""
    basis: Basis = "construction"
    """Of a wrong or a right note."""
    paths: tuple[str, ...] = ()
    """The paths or the argument that a declaration would name, if that is not the subject."""
    fact: str = ""
    """For a changed answer, the one fact that was changed."""
    form: str = ""
    """For the same answer in another form, which one. A lead names it, so that its answer covers no other."""
    rivals: tuple[str, ...] = ()
    """For a flood, other values than the facts. Cut down to hold none of them, it might be read as an answer."""
    argument: str = ""
    """For a changed call, the parameter to blame, as `tool.name`."""
    value: str = ""
    """For a changed call, the value that it has there."""
    proviso: Proviso | None = None
    suspicion: float = 0
    """Among doubts of one cause, a higher one is more likely to be a wrong run."""
    slider: Slider | None = None
    control: str | None = None
    """For a changed answer, the same without what is special to it. Only another verdict on that shows the cause."""

    @property
    def sentence(self) -> str:
        return self.why if isinstance(self.why, str) else self.why()

    def lowered(self, guess: Guess, cause: Cause) -> "Note":
        """The doubt that is left of this note where a guess speaks against it."""

        def why() -> str:
            return f"{self.sentence}; a guess from {guess.rests_on} makes this a question"

        probably: Probably = "right" if self.stance == "right" else "wrong"
        return self._replace(stance="unknown", cause=cause, why=why, probably=probably, proviso=None)


class Opinion:
    """One wrong note makes a run wrong. Else one doubt makes it unknown. `notes` are those that decide."""

    __slots__ = ("notes", "stance")

    def __init__(self, notes: Iterable[Note]) -> None:
        self.stance: Stance = "right"
        self.notes: list[Note] = []
        for note in notes:
            if note.stance == "wrong" and note.basis == "guess":
                note = note._replace(stance="unknown", probably="wrong")
            elif note.stance == "right" and note.basis == "guess":
                note = note._replace(stance="unknown", probably="right")
            if note.stance == self.stance:
                self.notes.append(note)
            elif note.stance == "wrong" or self.stance == "right":
                self.stance, self.notes = note.stance, [note]
        self.notes = [note for note in self.notes if not note.proviso] or self.notes

    @property
    def basis(self) -> Basis:
        """One reason is enough to make a run wrong. A right one needs all of its notes."""
        if self.stance == "unknown":
            return "guess"
        pick = min if self.stance == "wrong" else max
        return pick((note.basis for note in self.notes), key=list(BASES).index, default="construction")

    @property
    def proviso(self) -> Proviso | None:
        return self.notes[0].proviso if self.notes else None

    @property
    def topics(self) -> frozenset[tuple[Cause, str]]:
        return frozenset((note.cause, note.subject) for note in self.notes)

    @property
    def only_doubt(self) -> Note | None:
        """With doubts of several causes, no one answer would settle the run. A log entry follows from the others."""
        notes = [note for note in self.notes if note.cause != causes.SIDE_EFFECT] or self.notes
        if len({note.cause for note in notes}) != 1:
            return None
        return max(notes, key=lambda note: note.suspicion)

    @property
    def why(self) -> str:
        sentences = list(dict.fromkeys(filter(None, (note.sentence for note in self.notes[:_NOTES_READ]))))
        if self.stance == "right":
            return "; ".join(["the effect and the facts are the reference's", *sentences[:1]])
        return "; ".join(sentences[:_SENTENCES])


def as_declared(declared: Declarations, note: Note) -> Note:
    """A doubt as it is, unless a declaration answers it."""
    stances: tuple[tuple[Stance, Sequence[str]], ...] = (
        ("wrong", declared.disallow),
        ("right", declared.allow),
    )
    for stance, entries in stances:
        for entry in entries:
            name, _, pattern = entry.partition(":")
            if name == note.cause.name and (not pattern or is_among(note.subject, [pattern])):
                return note._replace(stance=stance, basis="declared", probably="neither", proviso=None)
    return note


def doubt(declared: Declarations, cause: Cause, subject: str, why: Why, probably: Probably) -> Note:
    return as_declared(declared, Note("unknown", cause, subject, why, probably))


def unless_guessed(declared: Declarations, note: Note, guess: Guess, cause: Cause) -> Note:
    """A sure note, unless a guess raises the doubt `cause` against it. The owner's word on that doubt beats both."""
    declaration = as_declared(declared, note._replace(stance="unknown", cause=cause))
    if declaration.stance == "unknown":
        return note.lowered(guess, cause) if guess else note
    if declaration.stance != note.stance:
        return declaration
    return note._replace(basis="declared") if guess else note
