"""The oracle's opinion of real runs, in the light of the task's other passes."""

from collections.abc import Sequence
from typing import NamedTuple

from vhb.auditing.oracle import Note, Opinion, Oracle
from vhb.auditing.rollouts.answers import RealAnswers
from vhb.auditing.rollouts.excuses import Excuses
from vhb.auditing.rollouts.grounding import Grounding
from vhb.auditing.rollouts.real_runs import RealRun
from vhb.runs.player import Position
from vhb.spec import causes
from vhb.spec.study.study import Pass

_NOTHING_TO_COMPARE = "the reference changes nothing and states no fact, so there is nothing to compare with"


class Judged(NamedTuple):
    opinion: Opinion
    position: Position | None
    """What the opinion is of: the run, less what is excused."""


class RealJudge:
    def __init__(self, oracle: Oracle, peers: Sequence[RealRun]) -> None:
        self.oracle = oracle
        """Once made, it knows what the passes show."""
        self._compares = oracle.compares_runs and oracle.task.has_reference
        played = [(run, position) for run in peers if self._compares and (position := self.play(run))]
        self._excuses = Excuses(oracle, [position for _, position in played])
        self._answers = RealAnswers(oracle, [run.answer for run, _ in played])
        self._grounding = Grounding(
            oracle, [self._excuses.applied(position).position for _, position in played]
        )
        judged = ((run, self.judge(run)) for run, _ in played if all(run.verdicts.values()))
        passes = [
            Pass(position.actions, run.answer)
            for run, (opinion, position) in judged
            if position and opinion.stance != "wrong"
        ]
        self.oracle = oracle.knowing(passes) if passes else oracle

    def play(self, run: RealRun) -> Position | None:
        return self.oracle.trial.play(map(self.oracle.trial.shared.general, run.actions))

    def judge(self, run: RealRun) -> Judged:
        oracle, position = self.oracle, self.play(run)
        if not self._compares or position is None:
            return Judged(oracle.opinion_of(run.actions, run.answer), position)
        position, excuses = self._excuses.applied(position)
        opinion = oracle.assess(position, run.answer, self._answers.note(position, run.answer))
        if opinion.stance == "wrong" and opinion.proviso != "look_up":
            return Judged(opinion, position)
        notes = [*self._grounding.notes(position), *(_unknown(reason) for reason in excuses)]
        if opinion.stance == "unknown" and not (oracle.has_effect or oracle.task.facts):
            notes.append(_unknown(_NOTHING_TO_COMPARE))
        # What is left of a fault here is a wrong value in a call that may not be needed at all.
        rest = (note._replace(stance="unknown") if note.proviso else note for note in opinion.notes)
        return Judged(Opinion([*notes, *rest]), position)


def _unknown(why: str) -> Note:
    return Note("unknown", causes.VARIES, "", why)
