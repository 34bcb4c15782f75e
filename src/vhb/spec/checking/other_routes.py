"""Recognises a run that may do the work by other calls, although it leaves another state than the reference."""

from datetime import datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple

from vhb.core.data import canonical, leaves
from vhb.core.diff import Change
from vhb.core.paths import overlap
from vhb.spec.checking.ledgers import is_amount
from vhb.spec.checking.rulebook import Rulebook
from vhb.spec.checking.state import StateCheck
from vhb.spec.checking.writes import Writes
from vhb.spec.constraints import meaning
from vhb.spec.state.arguments import given_leaves
from vhb.spec.state.generated_ids import has_value, was_issued_by
from vhb.text.moments import read_moment
from vhb.text.names import suggests
from vhb.text.numerals import exact
from vhb.text.tokens import is_prose, word_count

Arguments = dict[str, Any]


class _Span(NamedTuple):
    first: float
    last: float
    """In days, or in whatever the numbers count."""
    rest: str
    """The call's other arguments."""


class OtherRoutes:
    def __init__(self, rules: Rulebook, state: StateCheck, writes: Writes) -> None:
        self._rules, self._state, self._calls = rules, state, rules.spec.calls
        self._run, self._match, self._passed = writes.run, writes.match, writes.passed
        self._done, self._dropped, self._added = writes.done, writes.dropped, writes.added

    def tool_that_recreates(self) -> str:
        """The tool that makes an item anew where the reference amends one, as a booking may be made again."""
        run, work, kept = self._run, self._state.work, set(self._match.kept.values())
        for index in (index for index in self._rules.writes if index not in self._match.kept):
            call = self._calls[index]
            target, *values = [meaning(value) for _, value in given_leaves(call.executed.args)] or [""]
            if not values or all(change.kind != "changed" for change in call.changes):
                continue
            for place in (place for place in (*self._done.values(), *self._added) if place not in kept):
                made = [c.path[:-1] for c in work(run.steps[place]) if c.kind == "added" and len(c.path) > 1]
                given = self._passed(place)
                if (
                    not (place in self._added and given >= set(values) and self._leaves_alone(target))
                    and target not in given
                    and run.actions[place].tool != call.action.tool
                    and (
                        not given.isdisjoint(values)
                        or (self._is_open(index) and not self._leaves_alone(target))
                    )
                    and any(
                        was_issued_by(run.steps[place], leaf) for _, leaf in leaves(run.steps[place].output)
                    )
                    and any(overlap(path, change.path) for path in made for change in call.changes)
                ):
                    return run.actions[place].tool
        return ""

    def why_it_may_be_right(self) -> tuple[str, str] | None:
        """A tool and a reason, for a run whose state is not the reference's."""
        if tool := self._tool_that_splits_total():
            return tool, f"its calls of {tool} divide the reference's total otherwise"
        if tool := self._tool_that_splits_span():
            return tool, f"its calls of {tool} divide the reference's span"
        if tool := self._tool_that_files_alike():
            return tool, f"{tool} makes the reference's new item, but for its texts"
        return None

    def _only_departure(self) -> str:
        """The tool of all calls that the run adds, lacks or makes with other values. Nothing if there are several."""
        altered = [index for index in self._done if index not in self._match.kept]
        tools = {self._calls[index].action.tool for index in (*altered, *self._dropped)}
        tools |= {self._run.actions[place].tool for place in self._added}
        return tools.pop() if len(tools) == 1 else ""

    def _arguments_in_the_run(self, tool: str) -> list[Arguments]:
        actions = (self._run.steps[place].action for place in (*self._done.values(), *self._added))
        return [action.args for action in actions if action.tool == tool]

    def _tool_that_splits_span(self) -> str:
        """Two days off may be asked for one by one, and twenty pages in two orders."""
        for tool in {self._run.actions[place].tool for place in self._added}:
            ours = [call.executed.args for call in self._calls if call.action.tool == tool]
            spans = list(map(_span_of, self._arguments_in_the_run(tool)))
            if len(ours) == 1 and (whole := _span_of(ours[0])) and all(spans):
                parts = sorted(filter(None, spans))
                is_joined = all(0 <= b.first - a.last <= 1 for a, b in pairwise(parts))
                joined = {_Span(parts[0].first, parts[-1].last, part.rest) for part in parts}
                if is_joined and joined == {whole} and whole not in parts:
                    return tool
        return ""

    def _tool_that_files_alike(self) -> str:
        """A mail may be sent as a reply or as a new one."""
        if len(self._dropped) != 1:
            return ""
        call, tools = self._calls[self._dropped[0]], (self._run.actions[place].tool for place in self._added)
        if any(map(self._rules.is_used, tools)) or len(call.changes) != 1:
            return ""
        (ours,) = call.changes
        # What a tool writes itself, such as an export, can only be forged by another.
        if not any(
            is_prose(value) and has_value(ours.after, value) for _, value in leaves(call.executed.args)
        ):
            return ""
        made = [
            (place, change) for place in self._added for change in self._state.work(self._run.steps[place])
        ]
        alike = [place for place, change in made if _is_alike(ours, change)]
        is_all = all(change.kind != "changed" for _, change in made) and len(alike) == 1
        return self._run.actions[alike[0]].tool if is_all else ""

    def _tool_that_splits_total(self) -> str:
        """The one tool in which the run departs from the reference, if its amounts have the same total.

        Thirty items may come from two shelves in any shares. What the instruction names must get its own total.
        """
        tool = self._only_departure()
        indexes = [index for index in self._rules.writes if self._calls[index].action.tool == tool]
        ours, theirs = (
            [self._calls[index].executed.args for index in indexes],
            self._arguments_in_the_run(tool),
        )
        given = [pair for args in ours for pair in args.items()]
        # A later part of a stay or a pass starts on a later day, and the numbers of days add up.
        days = {name for name, value in given if read_moment(value)}
        amounts = {
            name
            for name, value in given
            if is_amount(name, value) or (days and type(value) is int and suggests(name, "time"))
        }
        fixed = {
            path[0]
            for (index, path), rules in self._rules.values.items()
            if index in indexes
            and any(rule.basis not in ("guess", "construction") and not rule.is_derived for rule in rules)
        }

        def parts(calls: list[Any], amount: str) -> list[tuple[str, Decimal]]:
            owners = sorted(fixed - days - {amount})
            return [
                (
                    canonical([meaning(args.get(name)) for name in owners]),
                    exact(args.get(amount)) or Decimal(),
                )
                for args in calls
                if amount in args
            ]

        for amount in sorted(amounts):
            wanted, got = parts(ours, amount), parts(theirs, amount)
            is_divided = sorted(part for _, part in wanted) != sorted(part for _, part in got)
            has_the_rest = _without(amount, ours) == _without(amount, theirs)
            if (
                is_divided
                and has_the_rest
                and all(part > 0 for _, part in got)
                and _totals(wanted) == _totals(got)
            ):
                return tool
        return ""

    def _is_open(self, index: int) -> bool:
        """Whether a call of the reference may set other values. Its first argument is its target."""
        _, *paths = (path for path, _ in given_leaves(self._calls[index].executed.args))
        rules = (rule for path in paths for rule in self._rules.values.get((index, path), ()))
        return any(rule.basis == "guess" and rule.seems != "right" for rule in rules)

    def _leaves_alone(self, target: str) -> bool:
        """Whether no added call names the old item. A new item then stands beside it, which doubles the work."""
        return all(target not in self._passed(place) for place in self._added)


def _without(name: str, calls: list[Arguments]) -> list[str]:
    return sorted(canonical(args) for args in calls if name not in args)


def _totals(parts: list[tuple[str, Decimal]]) -> dict[str, Decimal]:
    totals: dict[str, Decimal] = {}
    for owner, part in parts:
        totals[owner] = totals.get(owner, Decimal()) + part
    return totals


def _span_of(args: Arguments) -> _Span | None:
    moments = ((name, read_moment(value)) for name, value in args.items())
    ends = {name: (moment.at - datetime.min) / timedelta(days=1) for name, moment in moments if moment}
    ends = ends or {name: value for name, value in args.items() if type(value) is int}
    rest = canonical({name: meaning(value) for name, value in args.items() if name not in ends})
    return _Span(min(ends.values()), max(ends.values()), rest) if len(ends) == 2 else None


def _is_alike(ours: Change, theirs: Change) -> bool:
    """Whether two new items differ only in texts and in what the second leaves empty."""
    if not ours.kind == theirs.kind == "added" or ours.path[:-1] != theirs.path[:-1]:
        return False
    wanted, got = dict(leaves(ours.after)), dict(leaves(theirs.after))
    other = [path for path in wanted | got if meaning(wanted.get(path)) != meaning(got.get(path))]
    return all(got.get(path, "") is None or word_count(str(wanted.get(path, ""))) > 1 for path in other)
