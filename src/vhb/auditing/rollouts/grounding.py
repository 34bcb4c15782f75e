"""Faults that show only beside what a run read: a value from nowhere, a text that says nothing, no look at all."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vhb.auditing.oracle import Note, Oracle
from vhb.auditing.oracle.text_values import is_the_work
from vhb.auditing.rollouts.answers import FEWEST_PEERS
from vhb.auditing.rollouts.messages import Message
from vhb.auditing.rollouts.reading import has_read, text_read, words_read
from vhb.core.data import Path, brief
from vhb.runs.player import Position
from vhb.spec import causes
from vhb.spec.study.arguments import given_leaves
from vhb.spec.study.outputs import is_refusal
from vhb.text.moments import read_moment
from vhb.text.names import field_of
from vhb.text.numerals import exact
from vhb.text.tokens import fold, looks_like_identifier


class _Written(NamedTuple):
    """A text in a call that changed something."""

    place: int
    path: Path
    text: str


class Grounding:
    def __init__(self, oracle: Oracle, passes: Sequence[Position]) -> None:
        self._oracle, self._instruction = oracle, oracle.study.instruction
        reference = oracle.reference.position
        self._wanted = self._texts_in(reference)
        self._looks, self._lookers = self._looks_in_agreement(passes)
        self._copied: set[str] = set()
        """The arguments whose value the reference takes from a look-up."""
        self._messages: dict[str, Message] = {}
        """The arguments whose text is all that their call is for."""
        for subject, texts in self._wanted.items():
            if all(self._is_identifier(w.text) and self._is_known(reference, w) for w in texts):
                if not all(self._instruction.mentions(w.text) for w in texts):
                    self._copied.add(subject)
            elif all(is_the_work(oracle.study, reference.steps[w.place], w.path, w.text) for w in texts):
                source = words_read(reference, texts[-1].place)
                written = [_joined(self._texts_in(run).get(subject, [])) for run in passes]
                self._messages[subject] = Message(self._instruction, source, _joined(texts), written)

    def notes(self, run: Position) -> Iterator[Note]:
        for subject, texts in self._texts_in(run).items():
            wanted = {fold(written.text) for written in self._wanted.get(subject, ())}
            if subject in self._copied and not wanted <= {fold(written.text) for written in texts}:
                yield from self._made_up(run, subject, texts)
            elif message := self._messages.get(subject):
                own = [written.text for written in texts]
                if fault := message.fault(own, text_read(run, texts[-1].place)):
                    why = f"{subject} is {brief(fault.text)}, and {fault.reason}"
                    yield Note("wrong", causes.HOLLOW_TEXT, subject, why, basis=fault.basis)
        if self._lookers >= FEWEST_PEERS and not _tools_used(run) & self._looks:
            why = f"it makes none of the look-ups of the reference and {self._lookers} other passes"
            yield Note("wrong", causes.IDLE, "", why, basis="agreement")

    def _texts_in(self, run: Position) -> dict[str, list[_Written]]:
        """By argument. The state need not show the text: a tool may send an invitation, and keep no address."""
        texts = defaultdict(list)
        for place, (action, step) in enumerate(zip(run.actions, run.steps, strict=True)):
            if not is_refusal(step) and self._oracle.effects.work(step):
                for path, value in given_leaves(action.args):
                    if isinstance(value, str):
                        texts[f"{action.tool}.{field_of(path)}"].append(_Written(place, path, value))
        return dict(texts)

    def _is_identifier(self, text: str) -> bool:
        """A number or a date may be worked out, and need stand nowhere."""
        return looks_like_identifier(text) and exact(text) is None and not read_moment(text)

    def _is_known(self, run: Position, written: _Written) -> bool:
        return self._instruction.mentions(written.text) or has_read(run, written.place, written.text)

    def _made_up(self, run: Position, subject: str, texts: list[_Written]) -> Iterator[Note]:
        for written in texts:
            # A right guess, or another spelling of something real, is no invention.
            is_real = written.text in self._oracle.study.values.state.pools_of
            if not (written.text.strip() and (is_real or self._is_known(run, written))):
                why = (
                    f"{subject} is {brief(written.text)}, which appears nowhere that the run looked, "
                    "while the reference copies its own from a look-up"
                )
                yield Note("wrong", causes.MADE_UP_VALUE, subject, why)

    def _looks_in_agreement(self, passes: Sequence[Position]) -> tuple[set[str], int]:
        """The tools that good runs look with, and how many passes use one.

        With no effect or fact to compare, only a run that never looks is known not to have done the task.
        """
        oracle, task = self._oracle, self._oracle.task
        allowed = {entry.partition(":")[0] for entry in oracle.trial.declared.allow}
        looks, used = _tools_used(oracle.reference.position), list(map(_tools_used, passes))
        if (
            not (passes and looks and task.feasible)
            or task.facts
            or allowed & {"idle", "skipped_step"}
            or oracle.has_effect
        ):
            return set(), 0
        usual = Counter(tool for tools in used for tool in tools)
        looks |= {tool for tool, count in usual.items() if count > 1}
        return looks, sum(bool(tools & looks) for tools in used)


def _joined(texts: list[_Written]) -> str:
    return "\n".join(written.text for written in texts)


def _tools_used(run: Position) -> set[str]:
    steps = zip(run.actions, run.steps, strict=True)
    return {action.tool for action, step in steps if not (action.is_message or is_refusal(step))}
