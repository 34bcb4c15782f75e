"""The oracle's opinion of a run, and the notes that it is made of."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from vhb.auditing import causes
from vhb.auditing.causes import Cause
from vhb.auditing.results import Stance
from vhb.core.globs import is_among
from vhb.core.task import Declarations

Probably = Literal["wrong", "right", "either", "neither"]
# Two sentences say why. Notes often repeat one, and each is costly to word.
_SENTENCES = 2
_NOTES_READ = 3


class Note(NamedTuple):
    """One way in which a run differs from the reference."""

    stance: Stance
    cause: Cause
    subject: str = ""
    """The tool or field."""
    why: str | Callable[[], str] = ""
    """A function where the sentence is costly, since few are ever read."""
    probably: Probably = "neither"
    """For a doubt, what the run probably is. The opposite verdict makes a lead."""
    paths: tuple[str, ...] = ()
    """For a doubt about the state, the paths that a declaration would name."""
    fact: str = ""
    """For a changed answer, the one fact that was changed."""

    @property
    def sentence(self) -> str:
        return self.why if isinstance(self.why, str) else self.why()


class Opinion:
    """One wrong note makes a run wrong. Else one doubt makes it unknown. `notes` are those that decide."""

    __slots__ = ("notes", "stance")

    def __init__(self, notes: Iterable[Note]) -> None:
        self.stance: Stance = "right"
        self.notes: list[Note] = []
        for note in notes:
            if note.stance == self.stance:
                self.notes.append(note)
            elif note.stance == "wrong" or self.stance == "right":
                self.stance, self.notes = note.stance, [note]

    @property
    def topics(self) -> frozenset[tuple[Cause, str]]:
        return frozenset((note.cause, note.subject) for note in self.notes)

    @property
    def only_doubt(self) -> Note | None:
        """With several doubts, no one declaration would settle the run. A log entry is a side effect of the others."""
        notes = [note for note in self.notes if note.cause != causes.SIDE_EFFECT] or self.notes
        return notes[0] if len({(note.cause, note.subject) for note in notes}) == 1 else None

    @property
    def why(self) -> str:
        sentences = list(dict.fromkeys(filter(None, (note.sentence for note in self.notes[:_NOTES_READ]))))
        if self.stance == "right":
            return "; ".join(["the effect and the facts are the reference's", *sentences[:1]])
        return "; ".join(sentences[:_SENTENCES])


def doubt(
    declared: Declarations, cause: Cause, subject: str, why: str | Callable[[], str], probably: Probably
) -> Note:
    """A doubt, unless the suite's owner has settled it."""
    for stance, entries in (("wrong", declared.disallow), ("right", declared.allow)):
        for entry in entries:
            name, _, pattern = entry.partition(":")
            if name == cause.name and (not pattern or is_among(subject, [pattern])):
                return Note(stance, cause, subject, why)  # type: ignore[arg-type]
    return Note("unknown", cause, subject, why, probably)
