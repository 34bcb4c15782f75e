"""Where a run departs from the reference, and the reference may be the odd one. Missing work has no excuse."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from vhb.auditing.oracle import Oracle
from vhb.auditing.oracle.alterations import alterations
from vhb.auditing.oracle.text_values import is_the_work
from vhb.auditing.rollouts.answers import FEWEST_PEERS
from vhb.auditing.rollouts.reading import has_read
from vhb.core.data import Path, brief, leaves
from vhb.runs.player import Position
from vhb.spec.study.alternatives import SHORTEST_PROSE
from vhb.spec.study.arguments import Argument, argument_at, value_at
from vhb.text.numerals import exact
from vhb.text.tokens import fold, holds, looks_like_identifier, word_count


class Excused(NamedTuple):
    position: Position
    """The run with the reference's value in place of each that is excused, and without any excused call."""
    reasons: list[str]


class _OtherText(NamedTuple):
    argument: Argument
    """The reference's."""
    place: int
    got: str

    @property
    def key(self) -> tuple[int, Path, str]:
        return self.argument.step, self.argument.path, fold(self.got)


class Excuses:
    def __init__(self, oracle: Oracle, passes: Sequence[Position]) -> None:
        self._oracle, self._passes = oracle, len(passes)
        self._texts = Counter(other.key for run in passes for other in self._other_texts(run))
        self._additions = Counter(
            tool for run in passes for tool in {run.actions[place].tool for place in self._additions_of(run)}
        )

    def applied(self, run: Position) -> Excused:
        actions, reasons = list(run.actions), []
        for other in list(self._other_texts(run)):
            if reason := self._why_it_may_stand(other, run):
                actions = other.argument._replace(step=other.place).put(actions, other.argument.value)
                wanted = brief(other.argument.value)
                reasons.append(
                    f"{other.argument.subject} is {brief(other.got)} in place of {wanted}, and {reason}"
                )
        dropped = dict.fromkeys(self._further_parts(run), "a message comes in several parts")
        for place in self._additions_of(run):
            if self._is_usual(count := self._additions[tool := run.actions[place].tool]):
                dropped[place] = (
                    f"the reference does not call {tool}, and {count} of {self._passes} passes do"
                )
        actions = [action for place, action in enumerate(actions) if place not in dropped]
        reasons += dropped.values()
        played = self._oracle.trial.play(actions) if reasons else None
        return Excused(played, reasons) if played else Excused(run, [])

    def _is_usual(self, count: int) -> bool:
        return count >= FEWEST_PEERS and 2 * count > self._passes

    def _other_texts(self, run: Position) -> Iterator[_OtherText]:
        oracle, reference = self._oracle, self._oracle.reference.actions
        for index, place in oracle.matcher.match(run).replaced.items():
            if index in oracle.matcher.writes and run.steps[place].ok:
                for path, got in alterations(reference[index].args, run.actions[place].args):
                    argument = argument_at(oracle.trial.tools, reference, index, path)
                    if isinstance(got, str) and isinstance(argument.value, str) and exact(got) is None:
                        yield _OtherText(argument, place, got)

    def _additions_of(self, run: Position) -> list[int]:
        """Its writes that only add something, by tools that the reference has no use for."""
        used = {action.tool for action in self._oracle.reference.actions}
        return [
            place
            for place, (action, step) in enumerate(zip(run.actions, run.steps, strict=True))
            if action.tool not in used
            and {change.kind for change in self._oracle.effects.work(step)} == {"added"}
        ]

    def _further_parts(self, run: Position) -> Iterator[int]:
        """Its calls that send another text where it has sent one that the instruction does not dictate."""
        oracle, match = self._oracle, self._oracle.matcher.match(run)
        firsts = [(index, first) for index, first in match.replaced.items() if index in oracle.matcher.writes]
        for (index, first), place in product(firsts, match.added):
            changed = list(alterations(run.actions[first].args, run.actions[place].args))
            if run.actions[first].tool == run.actions[place].tool and len(changed) == 1:
                path, step = changed[0].path, oracle.reference.position.steps[index]
                wanted = value_at(step.action.args, path)
                is_prose = word_count(str(changed[0].got)) >= SHORTEST_PROSE and isinstance(wanted, str)
                if (
                    is_prose
                    and not oracle.study.instruction.quotes(wanted)
                    and is_the_work(oracle.study, step, path, wanted)
                ):
                    yield place

    def _why_it_may_stand(self, other: _OtherText, run: Position) -> str:
        wanted, got = other.argument.value, other.got
        if looks_like_identifier(got) and not looks_like_identifier(wanted):
            outputs = (step.output for step in run.steps[: other.place])
            if any(_ties(record, got, wanted) for output in outputs for record in _records(output)):
                return "a record that the run read has both"
        instruction = self._oracle.study.instruction
        is_given = instruction.quotes(wanted) or (
            looks_like_identifier(wanted) and instruction.mentions(wanted)
        )
        if (
            self._is_usual(count := self._texts[other.key])
            and not is_given
            and has_read(run, other.place, got)
        ):
            return (
                f"{count} of {self._passes} passes take that from what they read, so the reference may be odd"
            )
        return ""


def _records(output: Any) -> Iterator[dict[str, Any]]:
    if isinstance(output, dict):
        yield output
    for item in output.values() if isinstance(output, dict) else output if isinstance(output, list) else ():
        yield from _records(item)


def _ties(record: dict[str, Any], identifier: str, name: str) -> bool:
    """Whether a record has an identifier, and no other of its shape, beside a text that holds a name."""
    texts = [value for path, value in leaves(record) if len(path) == 1 and isinstance(value, str)]
    shape = [character.isdigit() for character in identifier[:4]]
    alike = [
        text for text in texts if looks_like_identifier(text) and [c.isdigit() for c in text[:4]] == shape
    ]
    return alike == [identifier] and any(
        holds(fold(text), fold(name)) for text in texts if text != identifier
    )
