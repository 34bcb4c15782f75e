"""What the tests of the stateful benchmarks' adapters share."""

import random

import vhb
from vhb.runs.player import Player


def evidence_of(suite, task, actions, answer="", player=None):
    end = (player or Player(suite.environment, task)).play(actions)
    return vhb.Evidence(task, end.before, end.state, end.steps, answer)


def verdict_on(suite, task_id, actions, answer=""):
    (verifier,) = suite.verifiers.values()
    return verifier(evidence_of(suite, suite.task(task_id), actions, answer))


def shaken_runs(suite, count, seed=0):
    """Evidence of references with a step dropped, repeated, moved or borrowed from another task.

    The runs are played from checkpoints, as an audit plays them.
    """
    chance = random.Random(seed)
    tasks = [task for task in suite.tasks if task.reference]
    for task in chance.choices(tasks, k=count):
        player = Player(suite.environment, task, share=True)
        player.play(task.reference)
        actions = list(task.reference)
        picked = actions.pop(chance.randrange(len(actions)))
        borrowed = chance.choice(chance.choice(tasks).reference)
        for action in chance.choice([[], [picked], [picked, picked], [picked, borrowed]]):
            actions.insert(chance.randint(0, len(actions)), action)
        yield evidence_of(suite, task, actions, chance.choice([task.answer] * 3 + [""]), player)


def assert_fast_path_agrees(suite, count):
    ((name, fast),) = suite.verifiers.items()
    outcomes = set()
    for evidence in shaken_runs(suite, count):
        verdict = fast(evidence)
        assert verdict == suite.cross_checks[name](evidence), [str(step.action) for step in evidence.steps]
        outcomes.add(bool(verdict))
    assert outcomes == {True, False}


def cases_of(result, kind):
    return [case for finding in result.findings if finding.kind == kind for case in finding.cases]
