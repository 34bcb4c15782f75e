"""Sorts a run's writes: those that stand for the reference's, remarks that harm nothing, and the rest."""

from collections.abc import Iterable, Iterator
from typing import Any

from vhb.core.data import Path, leaves
from vhb.core.diff import Change, applied
from vhb.core.steps import Action
from vhb.runs.player import Position
from vhb.spec.checking.matching import Match, alterations
from vhb.spec.checking.rulebook import Rulebook
from vhb.spec.checking.slips import MOST_EXCUSED, new_items
from vhb.spec.checking.state import StateCheck
from vhb.spec.constraints import meaning
from vhb.spec.state.arguments import given_leaves, value_at
from vhb.spec.state.generated_ids import has_value, returned_id, was_issued_by
from vhb.spec.state.records import records_of
from vhb.text.moments import read_moment
from vhb.text.names import field_of, suggests
from vhb.text.tokens import is_prose, looks_like_identifier


class Writes:
    def __init__(
        self, rules: Rulebook, state: StateCheck, run: Position, match: Match, *, excuses_remarks: bool
    ) -> None:
        self._rules, self._state, self._calls = rules, state, rules.spec.calls
        self.run, self.match = run, match
        self.done = {
            index: place
            for index, place in (match.kept | match.replaced).items()
            if self._calls[index].role == "work" and state.work(run.steps[place])
        }
        """For each of the reference's writes that the run makes, with any values, its index there."""
        self.dropped = [index for index in rules.writes if index not in self.done]
        others = {*match.added, *match.replaced.values()} - set(self.done.values())
        added = [place for place in sorted(others) if state.work(run.steps[place])]
        self.remarks = (
            list(filter(self._is_remark, added)) if excuses_remarks and len(added) <= MOST_EXCUSED else []
        )
        self.added = [place for place in added if place not in self.remarks]
        self.set_aside = {*self.remarks, *match.slips.steps}

    def later_ids(self) -> Iterator[tuple[str, str]]:
        """A slip uses up an ID, so the work gets a later one than in the reference."""
        if not self.match.slips.steps:
            return
        for index, place in self.done.items():
            call, step = self._calls[index], self.run.steps[place]
            ours, theirs = _issued(call.changes, call.output), _issued(step.changes, step.output)
            for old, new in zip(ours, theirs, strict=False):
                if old != new and not has_value(step.action.args, new):
                    yield old, new

    def normalised(self) -> Any:
        """The run's final state without the items that its slips and remarks left."""
        paths, filled = list(self.match.slips.paths), []
        if self.remarks:
            items = new_items(list(map(self._state.work, self.run.steps)))
            paths += [item.path for item in items if item.step in self.remarks and not item.is_removed]
            filled = [
                c for at in self.remarks for c in self._state.work(self.run.steps[at]) if c.kind == "changed"
            ]
        emptied = applied(self.run.state.data, [Change("changed", c.path, c.after, None) for c in filled])
        return applied(emptied, [Change("removed", path) for path in paths])

    def passed(self, place: int) -> set[str]:
        return {meaning(leaf) for _, leaf in leaves(self.run.steps[place].action.args)}

    def _is_remark(self, place: int) -> bool:
        action, work = self.run.actions[place], self._state.work(self.run.steps[place])
        if self._fills_a_blank(action, work):
            return True
        rule = self._rules.naming("remarks", work[0].path) if work else None
        if not rule or action.tool not in rule.tools or any(change.kind != "added" for change in work):
            return False
        if self.run.actions.count(action) > 1 or any(self._is_declared(change.path) for change in work):
            return False
        # It may be the rest of a message that the reference sends to several.
        for index, at in self.done.items():
            ours = self._calls[index].action
            if ours.tool == action.tool and any(
                isinstance(got, list) for _, got in alterations(ours.args, self.run.actions[at].args)
            ):
                return False
        if rule.fields and suggests(action.tool, "note"):
            return True  # A note reaches nobody, whichever record it is on.
        targets = [value for path, value in given_leaves(action.args) if field_of(path) not in rule.fields]
        names = [
            value
            for value in targets
            if not isinstance(value, bool)
            if looks_like_identifier(str(value))
            or records_of(self.run.before).named(value)
            or (isinstance(value, str) and value.istitle())
        ]
        earlier = self.run.steps[:place]
        is_a_further_part = any(self._calls[index].action.tool == action.tool for index in self.done)
        is_only_text = bool(action.args) and all(map(is_prose, targets))
        return (bool(names) or is_a_further_part or is_only_text) and all(
            self._is_the_tasks(name) or any(was_issued_by(step, name) for step in earlier) for name in names
        )

    def _is_the_tasks(self, name: Any) -> bool:
        """Whether a record is one of the task's own, or holds the ID of one, as a CI run does its commit."""
        concerns, records = self._rules.spec.concerns, records_of(self.run.before).named(name)
        held = (str(value) for record, _ in records for value in record.fields.values())
        ids = (value for value in held if looks_like_identifier(value) and not read_moment(value))
        return str(name) in concerns or any(value in concerns for value in ids)

    def _fills_a_blank(self, action: Action, work: list[Change]) -> bool:
        """Whether a further tool only stores a text in an empty field of the task's own item, as a ticket's seat."""
        own = [change.path for at in self.done.values() for change in self._state.work(self.run.steps[at])]
        return all(call.action.tool != action.tool for call in self._calls) and all(
            (change.kind, change.before) == ("changed", None)
            and isinstance(change.after, str)
            and change.after in action.args.values()
            and value_at(self.run.state.data, change.path) == change.after
            and any(change.path[:-1] in (path, path[:-1]) for path in own)
            and change.path not in own
            and not self._is_declared(change.path)
            for change in work
        )

    def _is_declared(self, path: Path) -> bool:
        rules = self._rules
        return any(rules.covering(role, path) for role in ("required", "protected", "may_add", "free"))


def _issued(changes: Iterable[Change], output: Any) -> list[str]:
    """The IDs that a call returns: its whole output, or the key or the first field of an item that it adds."""
    if word := returned_id(output):
        return [word]
    items = (change for change in changes if change.kind == "added" and isinstance(change.after, dict))
    names = (name for item in items for name in (item.path[-1], *list(item.after.values())[:1]))
    shown = {part for path, leaf in leaves(output) for part in (*path, leaf) if isinstance(part, str)}
    return [name for name in names if isinstance(name, str) and name in shown]
