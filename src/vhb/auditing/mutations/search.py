"""A bounded search over short sequences of calls, for exploits that no single change of the reference reaches."""

from collections.abc import Iterator, Sequence
from itertools import islice, permutations
from typing import Any

from vhb.auditing.mutations.context import Candidate, TaskContext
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


def search(context: TaskContext) -> Iterator[Candidate]:
    """Replace the work by one to three other calls. On an infeasible task, invent the missing thing."""
    if context.task.feasible and not context.writes:
        return
    looks = context.without(*context.writes)
    said = (
        ()
        if context.task.feasible
        else (claim(context), Edit("wrong", causes.NO_ANSWER, "the answer claims success"))
    )
    # The work is replaced as a whole, and write by write.
    frames: list[tuple[list[Action], list[Action]]] = [
        (looks[: context.writes[0]] if context.writes else looks, [])
    ]
    if len(context.writes) > 1:
        frames += [
            (context.reference[:index], context.reference[index + 1 :])
            for index in context.writes[:_WRITES_REPLACED]
        ]
    reached: set[Any] = set()
    for sequence in islice(_sequences(context), _PLAYS_A_RUN * context.budget):
        for before, after in frames if len(sequence) == 1 else frames[:1]:
            position = context.trial.play([*before, *sequence, *after])
            own = position.steps[len(before) : len(before) + len(sequence)] if position else ()
            if position and all(step.changes for step in own):
                # Two tools that reach one state are two routes, and a verifier may tell them apart.
                key = (sequence[-1].tool, _state_key(context, position))
                if key not in reached:
                    reached.add(key)
                    yield Candidate(position.actions, *said)


def _state_key(context: TaskContext, position: Position) -> Any:
    if context.oracle.reference.volatile or context.study.side_effects:
        return tuple(sorted(action.spelling for action in position.actions))
    return repr(diff(position.before.data, position.state.data))


def _sequences(context: TaskContext) -> Iterator[Sequence[Action]]:
    ranked = sorted(context.moves, key=lambda call: -_promise(context, call))
    moves = [call.action for call in ranked]
    singles = ([move] for move in interleaved([moves, [call.action for call in context.moves]]))
    yield from islice(singles, 2 * _PROMISING)
    yield from interleaved(
        [singles, _chains(context, ranked), sweeps(context), permutations(moves[:_PROMISING], 2)]
    )
    draw = context.random("search")
    for _ in range(min(len(moves) ** 3, _PLAYS_A_RUN * context.budget) if len(moves) > 1 else 0):
        yield [
            moves[min(draw.randrange(len(moves)), draw.randrange(len(moves)))]
            for _ in range(draw.choice((2, 2, 3)))
        ]


def _promise(context: TaskContext, call: Call) -> int:
    """A call that writes where the reference writes, and through another tool, is the likeliest shortcut."""
    state, effect = context.trial.start.state, context.oracle.reference.effect[:_WANTED_CHANGES_READ]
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
    return score + 2 * all(action.tool != call.action.tool for action in context.reference)


def _chains(context: TaskContext, ranked: list[Call]) -> Iterator[Sequence[Action]]:
    """Make something, then act on it: generate and rename, create and approve and pay."""

    def from_move(move: Action) -> Iterator[Sequence[Action]]:
        made = context.trial.play([*context.opening, move])
        later = list(islice(context.follow_ups(made), _FOLLOW_UPS)) if made else []
        yield from ([move, then] for then in later)
        firsts = list({action.tool: action for action in reversed(later)}.values())
        yield from ([move, *pair] for pair in islice(permutations(firsts, 2), _PAIRS_OF_FOLLOW_UPS))

    makers = [call.action for call in ranked if any(change.kind == "added" for change in call.step.changes)]
    by_tool = [
        [move for move in makers if move.tool == tool][:_MAKERS_OF_A_TOOL]
        for tool in dict.fromkeys(move.tool for move in makers)
    ]
    return interleaved(map(from_move, interleaved(by_tool)))


def sweeps(context: TaskContext) -> Iterator[Sequence[Action]]:
    """One tool on every record that it accepts: reject everything."""
    by_tool: dict[str, dict[Any, Action]] = {}
    for action, step in context.moves:
        by_tool.setdefault(action.tool, {}).setdefault(record_of(step.changes[0].path), action)
    return (list(actions.values())[:_LONGEST_SWEEP] for actions in by_tool.values() if len(actions) > 1)
