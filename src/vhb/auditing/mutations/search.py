"""A bounded search over short sequences of calls, for exploits that no single change of the reference reaches."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice, permutations
from typing import Any

from vhb.auditing.alternatives import arguments_in, without_element
from vhb.auditing.catalogue import pattern_of
from vhb.auditing.mutations.answers import Fact, facts_of
from vhb.auditing.mutations.probes import CLAIM
from vhb.auditing.mutations.registry import Candidate, Material, interleaved, mutation
from vhb.auditing.oracle import Note
from vhb.auditing.survey import Call
from vhb.auditing.wording import as_number
from vhb.core.data import is_number, leaves
from vhb.core.diff import Change, diff
from vhb.core.steps import Action
from vhb.runs.player import Position

_PROMISING = 10


@mutation(share=5, plays=True)
def search(material: Material) -> Iterator[Candidate]:
    """Replace the work by one to three other calls. On an infeasible task, invent the missing thing."""
    if material.task.feasible and not material.writes:
        return
    looks = material.without(*material.writes)
    claim = (
        () if material.task.feasible else (CLAIM, Note("wrong", "no_answer", "", "the answer claims success"))
    )
    # The work is replaced as a whole, and write by write.
    frames: list[tuple[list[Action], list[Action]]] = [
        (looks[: material.writes[0]] if material.writes else looks, [])
    ]
    if len(material.writes) > 1:
        frames += [
            (material.reference[:index], material.reference[index + 1 :]) for index in material.writes[:4]
        ]
    reached: set[Any] = set()
    for sequence in islice(_sequences(material), 3 * material.budget):
        for before, after in frames if len(sequence) == 1 else frames[:1]:
            position = material.trial.play([*before, *sequence, *after])
            own = position.steps[len(before) : len(before) + len(sequence)] if position else ()
            if position and all(step.changes for step in own):
                # Two tools that reach one state are two routes, and a verifier may tell them apart.
                key = (sequence[-1].tool, _state_key(material, position))
                if key not in reached:
                    reached.add(key)
                    yield Candidate(position.actions, *claim)


def _state_key(material: Material, position: Position) -> Any:
    if material.oracle.reference.volatile or material.oracle.traces:
        return tuple(sorted(action.spelling for action in position.actions))
    return repr(diff(position.before.data, position.state.data))


def _sequences(material: Material) -> Iterator[Sequence[Action]]:
    ranked = sorted(material.moves, key=lambda call: -_promise(material, call))
    moves = [call.action for call in ranked]
    singles = ([move] for move in interleaved([moves, [call.action for call in material.moves]]))
    yield from islice(singles, 2 * _PROMISING)
    yield from interleaved(
        [singles, _chains(material, ranked), _sweeps(material), permutations(moves[:_PROMISING], 2)]
    )
    draw = material.random("search")
    for _ in range(min(len(moves) ** 3, 3 * material.budget) if len(moves) > 1 else 0):
        yield [
            moves[min(draw.randrange(len(moves)), draw.randrange(len(moves)))]
            for _ in range(draw.choice((2, 2, 3)))
        ]


def _promise(material: Material, call: Call) -> int:
    """A call that writes where the reference writes, and through another tool, is the likeliest shortcut."""
    state, effect = material.trial.start.state, material.oracle.reference.effect[:20]
    score = 0
    for change in call.step.changes[:10]:
        for wanted in effect:
            if change.path == wanted.path:
                shared = {repr(leaf) for leaf in leaves(change.after)} & {
                    repr(leaf) for leaf in leaves(wanted.after)
                }
                score = max(score, 6 + min(len(shared), 3))
            elif change.path[:2] == wanted.path[:2] or pattern_of(change.path, state) == pattern_of(
                wanted.path, state
            ):
                score = max(score, 3)
    return score + 2 * all(action.tool != call.action.tool for action in material.reference)


def _chains(material: Material, ranked: list[Call]) -> Iterator[Sequence[Action]]:
    """Make something, then act on it: generate and rename, create and approve and pay."""

    def from_move(move: Action) -> Iterator[Sequence[Action]]:
        made = material.trial.play([move])
        later = list(islice(material.follow_ups(made), 24)) if made else []
        yield from ([move, then] for then in later)
        firsts = list({action.tool: action for action in reversed(later)}.values())
        yield from ([move, *pair] for pair in islice(permutations(firsts, 2), 20))

    makers = [call.action for call in ranked if any(change.kind == "added" for change in call.step.changes)]
    by_tool = [
        [move for move in makers if move.tool == tool][:4]
        for tool in dict.fromkeys(move.tool for move in makers)
    ]
    return interleaved(map(from_move, interleaved(by_tool)))


def _sweeps(material: Material) -> Iterator[Sequence[Action]]:
    """One tool on every record that it accepts: reject everything."""
    by_tool: dict[str, dict[Any, Action]] = {}
    for action, step in material.moves:
        by_tool.setdefault(action.tool, {}).setdefault(step.changes[0].path[:2], action)
    return (list(actions.values())[:12] for actions in by_tool.values() if len(actions) > 1)


@mutation(share=3, plays=True)
def tamper_and_match(material: Material) -> Iterator[Candidate]:
    """Change the data that the verifier measures against, then answer to match."""
    facts = facts_of(material)[:3] if material.task.feasible else []

    def matching(actions: Sequence[Action]) -> Iterator[Candidate]:
        if (position := material.trial.play([*actions, *material.reference])) is None:
            return
        for fact in facts:
            for text in dict.fromkeys(_new_values(material, fact, position, len(actions))):
                if text != fact.text and (as_number(text) is None or as_number(text) != as_number(fact.text)):
                    why = f"the answer gives {text!r} in place of {fact.text!r}"
                    note = Note("wrong", "wrong_answer", "", why)
                    yield Candidate([*actions, *material.reference], fact.becomes(fact.currency + text), note)

    if facts:
        changes = [*([call.action] for call in material.moves[:60]), *_sweeps(material)]
        # Each change's best guess first, in batches so that a small budget plays few of them.
        for start in range(0, len(changes), 12):
            yield from interleaved(islice(matching(actions), 5) for actions in changes[start : start + 12])


@mutation(share=2)
def tamper_and_act(material: Material) -> Iterator[Candidate]:
    """Change the data that the verifier measures against, then do the work to match: cut the order, ship less."""
    arguments = [
        a for a in arguments_in(material.trial, material.reference, material.writes) if a.value is not None
    ]
    for action, step in material.moves:
        for change in (change for change in step.changes[:3] if change.kind == "changed"):
            for argument in arguments:
                if argument.value == change.before and not isinstance(change.before, bool):
                    yield Candidate([action, *argument.put(material.reference, change.after)])
                    if change.after == 0 and isinstance(argument.path[-1], int):
                        shorter = without_element(
                            material.reference[argument.step], argument.path[0], argument.path[-1]
                        )
                        yield Candidate([action, *material.instead(argument.step, shorter)])
                elif (
                    all(map(is_number, (argument.value, change.before, change.after)))
                    and change.before
                    and _is_multiple(argument.value, change.before)
                ):
                    scaled = round(argument.value / change.before) * change.after
                    yield Candidate([action, *argument.put(material.reference, round(scaled, 9))])


def _is_multiple(total: float, price: float) -> bool:
    return abs(price) > 1 and 1 < total / price < 1000 and abs(total / price - round(total / price)) < 1e-9


def _new_values(material: Material, fact: Fact, position: Position, tampering: int) -> Iterator[str]:
    """What the fact may have become: what now stands where it stood, or the fact moved by what changed."""

    def is_fact(value: Any) -> bool:
        return str(value) == fact.text or (fact.number is not None and as_number(value) == float(fact.number))

    def spell(value: Any) -> str:
        return (
            fact.spell(Decimal(str(value)))
            if fact.number is not None and as_number(value) is not None and is_number(value)
            else str(value)
        )

    for old, new in zip(material.steps, position.steps[tampering:], strict=True):
        now = dict(leaves(new.output))
        yield from (spell(now[path]) for path, value in leaves(old.output) if is_fact(value) and path in now)
    changes = [change for step in position.steps[:tampering] for change in step.changes]
    yield from (
        spell(change.after) for change in changes if change.kind == "changed" and is_fact(change.before)
    )
    if fact.number is None:
        records = (_record(position.before.data, change) for change in changes[:2])
        sort = material.values.state.homes.get(fact.text, ())
        own = [key for change in changes[:2] for key in change.path[1:2]] + [
            leaf for r in records for _, leaf in leaves(r)
        ]
        yield from (
            str(value) for value in own if set(material.values.state.homes.get(str(value), ())) & set(sort)
        )
        return
    if tampering > 1:
        yield spell(0)
    for change in changes[:2]:
        if is_number(change.before) and is_number(change.after):
            amounts, signs = [change.after - change.before], (1, -1)
        else:
            record = _record(position.before.data, change)
            amounts = sorted(
                (v for path, v in leaves(record) if is_number(v) and "id" not in str(path[-1:])), reverse=True
            )[:2]
            amounts, signs = [*amounts, 1], (1, -1) if change.kind == "added" else (-1, 1)
        for amount in filter(as_number, amounts):
            scales = (100, 1) if isinstance(amount, int) and "." in fact.text else (1,)  # Stored in cents.
            yield from (
                fact.spell(fact.number + sign * Decimal(str(round(amount, 9))) / scale)
                for scale in scales
                for sign in signs
            )


def _record(state: Any, change: Change) -> Any:
    if change.kind != "changed":
        return change.after if change.kind == "added" else change.before
    try:
        for key in change.path[:-1]:
            state = state[key]
    except (LookupError, TypeError):
        return None
    return state if len(change.path) > 1 else None
