"""The job that asks the oracle about real runs, outside an audit."""

from vhb.auditing.engine.kits import oracle_for
from vhb.auditing.rollouts.judging import RealJudge
from vhb.auditing.rollouts.real_runs import Batch
from vhb.core.suite import Suite
from vhb.spec.terms import Stance


def judge_real_runs(suite: Suite, batch: Batch) -> list[tuple[Stance, str]]:
    judge = RealJudge(oracle_for(suite, suite.task(batch.task)), batch.peers)
    opinions = (judge.judge(run).opinion for run in batch.runs)
    return [(opinion.stance, opinion.why) for opinion in opinions]
