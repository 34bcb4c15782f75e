"""Finds the rule of a spec that applies, and makes the note that cites it."""

from collections import defaultdict

from msgspec.structs import replace

from vhb.core.data import Path
from vhb.core.globs import is_among
from vhb.core.paths import Paths
from vhb.core.steps import turns_of
from vhb.spec.causes import CAUSES, Cause
from vhb.spec.notes import Note, Why, undecided
from vhb.spec.rules import Conduct, Place, Role, Rule, Spec, Value, Work


class Rulebook:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.work = {rule.step: rule for rule in spec.rules if isinstance(rule, Work)}
        self.turns = turns_of([call.action for call in spec.calls])
        self.writes = [index for index, call in enumerate(spec.calls) if call.role == "work"]
        self.values: dict[tuple[int, Path], list[Value]] = defaultdict(list)
        self._conduct: dict[str, list[Conduct]] = defaultdict(list)
        self._narrowed: dict[tuple[Conduct, str, bool], Conduct] = {}
        self._places: dict[Role, list[tuple[Paths, Place]]] = defaultdict(list)
        for rule in spec.rules:
            if isinstance(rule, Value):
                self.values[rule.step, rule.path].append(rule)
            elif isinstance(rule, Place):
                self._places[rule.role].append((Paths([rule.pattern]), rule))
            elif isinstance(rule, Conduct):
                for cause in rule.causes:
                    self._conduct[cause].append(rule)

    def is_used(self, tool: str) -> bool:
        return any(call.action.tool == tool for call in self.spec.calls)

    def places(self, role: Role) -> list[Place]:
        return [rule for _, rule in self._places[role]]

    def covering(self, role: Role, path: Path) -> Place | None:
        """The rule that gives this role to a path, or to one above it."""
        for paths, rule in self._places[role]:
            if not rule.pattern or paths.covers(path):
                return rule
        return None

    def naming(self, role: Role, path: Path) -> Place | None:
        """The rule that gives this role to just this path."""
        return next((rule for paths, rule in self._places[role] if paths.names(path)), None)

    def conduct(self, cause: Cause, name: str = "") -> Conduct | None:
        rules = self._conduct[cause.name]
        return next((rule for rule in rules if not rule.name or is_among(name, [rule.name])), None)

    def narrowed(self, rule: Conduct, kind: str, note: Note) -> Conduct:
        """The rule for one kind of edit, so that a report says of each kind whether it passes."""
        key = (rule, kind, note.basis == "guess")
        if key not in self._narrowed:
            text = f"{rule.text}: {kind}" if rule.name != kind else rule.text
            self._narrowed[key] = replace(rule, text=text, basis=note.basis, seems=note.seems)
        return self._narrowed[key]

    def all_conduct(self, cause: Cause) -> list[Conduct]:
        return self._conduct[cause.name]

    def note(self, cause: Cause, subject: str, why: Why, *, can_be_right: bool = True) -> Note:
        """On a kind of step or answer, by the spec's rule about that kind."""
        rule = self.conduct(cause, subject)
        return (
            cited(rule, cause, subject, why, can_be_right=can_be_right)
            if rule
            else undecided(why, cause, subject)
        )


def cited(
    rule: Rule, cause: Cause, subject: str, why: Why, *, is_sure: bool = True, can_be_right: bool = True
) -> Note:
    """The note on a run that departs from a rule. `is_sure` is false where the run only seems to."""
    seems, basis = rule.seems, rule.basis if is_sure else "guess"
    if seems == "right" and basis != "guess" and not can_be_right:
        # To allow a way of working is not to allow the other state that it leaves. An answered lead says both.
        seems, basis = "right" if rule.lead else "neither", "guess"
    if basis == "guess" or (seems == "wrong" and cause.rejects and not cause.accepts):
        cause = CAUSES.get(rule.doubt, cause)
    return Note(seems, cause, subject, why, basis, rule)
