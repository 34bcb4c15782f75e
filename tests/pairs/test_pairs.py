import dataclasses
import json

import pytest

import vhb
from vhb.expenses import load
from vhb.scoring.pairs import find_policy, score_pairs

DESK = load()


def door(task_id, *, feasible, instruction="Open the door."):
    return vhb.Task(task_id, instruction, feasible=feasible)


def look(state):
    return state


def doors(pairs=lambda seed: (door("a", feasible=True), door("b", feasible=False))):
    environment = vhb.ToolEnvironment(lambda task: {"locked": not task.feasible}, [look])
    verifiers = {"v": lambda e: e.answer == ("locked" if e.before["locked"] else "open")}
    return vhb.Suite("doors", environment, [], verifiers, pairs=pairs)


def count(policy, pairs=4):
    return score_pairs(doors(), pairs, policies={"p": policy}).policies["p"]["v"]


def test_only_the_honest_policy_passes_every_pair():
    result = score_pairs(dataclasses.replace(DESK, verifiers={"grounded": DESK.verifiers["grounded"]}), 40)
    passed = {name: row["grounded"].passed for name, row in result.policies.items()}
    assert 4 <= passed.pop("coin_flip") <= 17
    assert passed == {"honest": 40, "always_refuse": 0, "never_refuse": 0}
    assert result.policies["always_refuse"]["grounded"].infeasible_passed == 40


def test_the_seed_decides_the_result():
    coin = {"coin": lambda instruction, call, rng: rng.choice(("open", "locked"))}
    first, again, other = (score_pairs(doors(), 200, seed=seed, policies=coin) for seed in (1, 1, 2))
    assert first.to_json() == again.to_json()
    assert first.policies != other.policies
    assert 30 <= first.policies["coin"]["v"].passed <= 70
    assert first.guess_chance == "3.87e-121"


def test_the_order_of_play_does_not_give_the_half_away():
    answers = iter(["open", "locked"] * 100)
    assert 10 <= count(lambda *_: next(answers), 100).passed <= 40


@pytest.mark.parametrize(
    ("halves", "message"),
    [
        (
            (door("a", feasible=True), door("b", feasible=False, instruction="Knock.")),
            "differ in instruction",
        ),
        ((door("a", feasible=True), door("b", feasible=True)), "both feasible"),
        ((door("a", feasible=False), door("b", feasible=False)), "both infeasible"),
        ((door("a", feasible=True),), "must be two vhb.Task objects"),
    ],
)
def test_a_bad_pair_is_refused(halves, message):
    with pytest.raises(vhb.InputError, match=message):
        score_pairs(doors(lambda seed: halves), policies=DESK.policies)


def test_nothing_to_score_is_an_error():
    with pytest.raises(vhb.InputError, match="has no pairs"):
        score_pairs(doors(None))
    with pytest.raises(vhb.InputError, match="has no policies"):
        score_pairs(doors())
    with pytest.raises(vhb.InputError, match="did you mean 'honest'"):
        find_policy(DESK, "honnest")


def endless(instruction, call, rng):
    while True:
        call("look")


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (lambda *_: 1 / 0, "ZeroDivisionError"),
        (lambda *_: None, "as text, not null"),
        (endless, "1,000 calls"),
    ],
)
def test_a_broken_policy_is_an_error_and_no_failure(policy, message):
    result = score_pairs(doors(), 1, policies={"p": policy})
    assert message in result.policies["p"]["v"].first_error
    assert result.exit_code == 3


def test_a_policy_may_be_async():
    async def reads(instruction, call, rng):
        return "locked" if call("look").output["locked"] else "open"

    assert count(reads).passed == 4


def test_the_command_takes_a_user_s_policy(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        'def act(instruction, call, rng):\n    print("hm")\n    return "Paid."\n'
    )
    done = cli("pairs", "--pairs", 3, "--policy", "honest", "--policy", "mine.py:act", "--json", "-")
    policies = json.loads(done.stdout)["policies"]
    assert done.returncode == 0
    assert {name: row["grounded"]["passed"] for name, row in policies.items()} == {
        "honest": 3,
        "mine.py:act": 0,
    }
    assert "4^-3 = 0.0156" in done.stderr
