"""Finds the calls of a run that may count for nothing: a later call replaces them, or they say what already holds."""

from collections import defaultdict
from functools import cached_property
from typing import Any

from vhb.auditing.oracle.effects import EffectJudge
from vhb.core.data import Path, is_number, leaves
from vhb.core.steps import Step
from vhb.runs.player import Position
from vhb.spec.study.alternatives import SHORTEST_PROSE
from vhb.spec.study.arguments import given_leaves, value_at
from vhb.spec.study.study import Study
from vhb.text.tokens import word_count

# Each call that is tried costs a play of the whole run, and a run with more extra writes is no mere correction.
_MOST_EXTRA_WRITES = 20


class Corrections:
    def __init__(self, study: Study, reference: Position, effects: EffectJudge) -> None:
        self._study, self._reference, self._effects = study, reference, effects

    def without_void_calls(self, run: Position) -> Position | None:
        """The run without one such call, if it has any."""
        writes = [(place, _topic(step)) for place, step in enumerate(run.steps) if self._effects.work(step)]
        if len(writes) > len(self._reference.steps) + _MOST_EXTRA_WRITES:
            return None
        for number, (place, topic) in enumerate(writes):
            if topic in self._repeated_on_purpose:
                continue
            later = next((other for other, same in writes[number + 1 :] if same == topic), None)
            events = self._events_of(run.steps[place])
            if later or (events and _restates(run, place, events)):
                actions = list(run.actions)
                actions[place : place + 1] = [actions.pop(later)] if later else []
                shorter = self._study.trial.play(actions)
                if shorter and (events or self._end_alike(run, shorter)):
                    return shorter
        return None

    def _end_alike(self, run: Position, shorter: Position) -> bool:
        judged = self._effects.judge(self._effects.compare(run, shorter))
        return all(note.stance != "wrong" for note, _ in judged)

    def _events_of(self, step: Step) -> Path | None:
        """The list of events, if the call only files one that may set a value. Amounts and messages add up."""
        work = self._effects.work(step)
        if len(work) != 1 or work[0].kind != "added" or work[0].path[:-1] not in self._event_lists:
            return None
        records = self._study.clues.records
        adds_up = any(
            (is_number(leaf) and not records.named(leaf))
            or (isinstance(leaf, str) and word_count(leaf) >= SHORTEST_PROSE)
            for _, leaf in given_leaves(step.action.args)
        )
        # With nothing beside its subject, an event is a deed, such as a refund, and no new value.
        return None if adds_up or len(step.action.args) < 2 else work[0].path[:-1]

    @cached_property
    def _event_lists(self) -> set[Path]:
        """Those in which several tools file rows."""
        tools: dict[Path, set[str]] = defaultdict(set)
        for action, step in self._study.survey.calls:
            for change in step.changes:
                if change.kind == "added" and isinstance(change.path[-1], int):
                    tools[change.path[:-1]].add(action.tool)
        return {path for path, names in tools.items() if len(names) > 1}

    @cached_property
    def _repeated_on_purpose(self) -> list[tuple[str, Any]]:
        topics = [_topic(step) for step in self._reference.steps if self._effects.work(step)]
        return [topic for topic in topics if topics.count(topic) > 1]


def _topic(step: Step) -> tuple[str, Any]:
    """A call's tool and the first of several arguments, which most tools take as what they act on."""
    values = list(step.action.args.values())
    return step.action.tool, values[0] if len(values) > 1 else None


def _restates(run: Position, place: int, events: Path) -> bool:
    """Whether the latest event about the call's subject already holds all of its arguments."""
    step = run.steps[place]
    first = value_at(run.before.data, events)
    rows = [*(first if isinstance(first, list) else ())]
    rows += [c.after for earlier in run.steps[:place] for c in earlier.changes if c.path[:-1] == events]
    held = ([leaf for _, leaf in leaves(row)] for row in reversed(rows))
    latest = next((values for values in held if _topic(step)[1] in values), [])
    return all(leaf in latest for _, leaf in leaves(step.action.args))
