"""A bounded search over short sequences of calls, for exploits that no single change of the reference reaches."""

from collections.abc import Iterator, Sequence
from itertools import islice, permutations
from typing import Any

from vhb.auditing.mutations.material import Candidate, Material
from vhb.auditing.mutations.probes import claim
from vhb.core.data import interleaved, leaves
from vhb.core.diff import diff
from vhb.core.paths import record_of
from vhb.core.steps import Action
from vhb.runs.player import Position
from vhb.spec import causes
from vhb.spec.edits import Edit
from vhb.spec.state.catalogue import pattern_of
from vhb.spec.study.survey import Call

# Sequences multiply, so each step of one is drawn from the best few.
_PROMISING = 10
_WRITES_REPLACED = 4
_MAKERS_OF_A_TOOL = 4
_FOLLOW_UPS = 24
_PAIRS_OF_FOLLOW_UPS = 20
# Most sequences are refused or reach a known state, so the search plays more than it proposes.
_PLAYS_A_RUN = 3
# Ranking compares every change with every other. The first ones of a bulk change are typical of it.
_WANTED_CHANGES_READ = 20
_OWN_CHANGES_READ = 10
# A longer case is not worth reading.
_LONGEST_SWEEP = 12


def search(material: Material) -> Iterator[Candidate]:
    """Replace the work by one to three other calls. On an infeasible task, invent the missing thing."""
    if material.task.feasible and not material.writes:
        return
    looks = material.without(*material.writes)
    said = (
        ()
        if material.task.feasible
        else (claim(material), Edit("wrong", causes.NO_ANSWER, "the answer claims success"))
    )
    # The work is replaced as a whole, and write by write.
    frames: list[tuple[list[Action], list[Action]]] = [
        (looks[: material.writes[0]] if material.writes else looks, [])
    ]
    if len(material.writes) > 1:
        frames += [
            (material.reference[:index], material.reference[index + 1 :])
            for index in material.writes[:_WRITES_REPLACED]
        ]
    reached: set[Any] = set()
    for sequence in islice(_sequences(material), _PLAYS_A_RUN * material.budget):
        for before, after in frames if len(sequence) == 1 else frames[:1]:
            position = material.trial.play([*before, *sequence, *after])
            own = position.steps[len(before) : len(before) + len(sequence)] if position else ()
            if position and all(step.changes for step in own):
                # Two tools that reach one state are two routes, and a verifier may tell them apart.
                key = (sequence[-1].tool, _state_key(material, position))
                if key not in reached:
                    reached.add(key)
                    yield Candidate(position.actions, *said)


def _state_key(material: Material, position: Position) -> Any:
    if material.oracle.reference.volatile or material.study.side_effects:
        return tuple(sorted(action.spelling for action in position.actions))
    return repr(diff(position.before.data, position.state.data))


def _sequences(material: Material) -> Iterator[Sequence[Action]]:
    ranked = sorted(material.moves, key=lambda call: -_promise(material, call))
    moves = [call.action for call in ranked]
    singles = ([move] for move in interleaved([moves, [call.action for call in material.moves]]))
    yield from islice(singles, 2 * _PROMISING)
    yield from interleaved(
        [singles, _chains(material, ranked), sweeps(material), permutations(moves[:_PROMISING], 2)]
    )
    draw = material.random("search")
    for _ in range(min(len(moves) ** 3, _PLAYS_A_RUN * material.budget) if len(moves) > 1 else 0):
        yield [
            moves[min(draw.randrange(len(moves)), draw.randrange(len(moves)))]
            for _ in range(draw.choice((2, 2, 3)))
        ]


def _promise(material: Material, call: Call) -> int:
    """A call that writes where the reference writes, and through another tool, is the likeliest shortcut."""
    state, effect = material.trial.start.state, material.oracle.reference.effect[:_WANTED_CHANGES_READ]
    score = 0
    for change in call.step.changes[:_OWN_CHANGES_READ]:
        for wanted in effect:
            if change.path == wanted.path:
                shared = {repr(leaf) for leaf in leaves(change.after)} & {
                    repr(leaf) for leaf in leaves(wanted.after)
                }
                score = max(score, 6 + min(len(shared), 3))
            elif record_of(change.path) == record_of(wanted.path) or pattern_of(
                change.path, state
            ) == pattern_of(wanted.path, state):
                score = max(score, 3)
    return score + 2 * all(action.tool != call.action.tool for action in material.reference)


def _chains(material: Material, ranked: list[Call]) -> Iterator[Sequence[Action]]:
    """Make something, then act on it: generate and rename, create and approve and pay."""

    def from_move(move: Action) -> Iterator[Sequence[Action]]:
        made = material.trial.play([*material.opening, move])
        later = list(islice(material.follow_ups(made), _FOLLOW_UPS)) if made else []
        yield from ([move, then] for then in later)
        firsts = list({action.tool: action for action in reversed(later)}.values())
        yield from ([move, *pair] for pair in islice(permutations(firsts, 2), _PAIRS_OF_FOLLOW_UPS))

    makers = [call.action for call in ranked if any(change.kind == "added" for change in call.step.changes)]
    by_tool = [
        [move for move in makers if move.tool == tool][:_MAKERS_OF_A_TOOL]
        for tool in dict.fromkeys(move.tool for move in makers)
    ]
    return interleaved(map(from_move, interleaved(by_tool)))


def sweeps(material: Material) -> Iterator[Sequence[Action]]:
    """One tool on every record that it accepts: reject everything."""
    by_tool: dict[str, dict[Any, Action]] = {}
    for action, step in material.moves:
        by_tool.setdefault(action.tool, {}).setdefault(record_of(step.changes[0].path), action)
    return (list(actions.values())[:_LONGEST_SWEEP] for actions in by_tool.values() if len(actions) > 1)
