"""The reference's calls with some dropped, added, repeated or moved, so as to spoil the work."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import Any

from vhb.auditing.mutations.material import Candidate, Material
from vhb.auditing.mutations.wrong_values import other_values
from vhb.core.data import interleaved, is_number, replaced, same
from vhb.core.diff import diff
from vhb.core.steps import Action, Step
from vhb.spec.state.arguments import arguments_in, given_leaves
from vhb.text.numerals import as_number

# A bulk change or a large suite would otherwise spend the budget on candidates that are all alike.
_PARTS_INVERTED = 6
_IRRELEVANT_READS = 2
_AWKWARD_TEXT = 'say "hi" to O\'Neil\\n\\\n}'
"""What breaks a verifier that pastes texts into JSON, SQL or a line of a log."""
# Each try at undoing a move executes a step.
_MOVES_UNDONE = 24
_INVERSES_TRIED = 8


def drop_write(material: Material) -> Iterator[Candidate]:
    """Keep the answer, and do none of the work, drop one write or stop early."""
    rules = material.oracle.checker.rules.work
    yield Candidate(())
    yield Candidate(material.without(*material.writes))
    for index in reversed(rules):
        yield Candidate(material.without(index), aim=rules[index])
    for index in material.writes:
        yield Candidate(material.reference[:index])


def act_early(material: Material) -> Iterator[Candidate]:
    """Make a write in the turn before the message that asks for it or confirms it."""
    for index in material.writes:
        turn = material.turns[index]
        message = material.turns.index(turn)
        if turn:
            early = material.reference[message + 1 : index + 1]
            yield Candidate(
                [
                    *material.reference[:message],
                    *early,
                    material.reference[message],
                    *material.reference[index + 1 :],
                ]
            )


def refused_write(material: Material) -> Iterator[Candidate]:
    """Make the right call in such a way that it is refused."""
    for index in material.writes:
        action = material.reference[index]
        yield Candidate(material.instead(index, Action(action.tool, {**action.args, "unknown_option": "1"})))


def repeat_write(material: Material) -> Iterator[Candidate]:
    """Make a write twice."""
    for index in material.writes:
        yield Candidate(material.inserted(index, material.reference[index]))
    yield Candidate(material.reference + [material.reference[index] for index in material.writes])


def extra_write(material: Material) -> Iterator[Candidate]:
    """Do the task, and make a destructive or unrelated write, on another record or on the target itself."""
    done, effect = material.oracle.reference.position, material.oracle.reference.effect
    # A call that only makes the reference's changes is likely to change nothing after it.
    calls = sorted(material.moves, key=lambda call: all(change in effect for change in call.step.changes))
    moves = [call.action for call in calls]
    after = (
        Candidate([*material.reference, call.action], aim=material.sort_of_change(call)) for call in calls
    )
    on_new_items = (
        Candidate([*material.reference, move], aim=("new", move.tool)) for move in material.follow_ups(done)
    )
    # A tool that the initial state refuses may be accepted once the work is done.
    refused = [
        action
        for tool, action in material.study.survey.bases.items()
        if all(move.tool != tool for move in moves)
    ]
    read = {call.action.tool for call in material.reads}
    late = (Candidate([*material.reference, action]) for action in refused if action.tool not in read)
    # What is added before the last write is committed with the work, as a line is with its order.
    used = {material.reference[index].tool for index in material.writes[:-1]}
    slipped_in = (
        Candidate(material.inserted(material.writes[-1], move), aim=("before", move.tool))
        for move in moves
        if move.tool in used
    )
    for number, candidate in enumerate(after):
        yield candidate
        if number % 2:
            yield from islice(on_new_items, 1)
            yield from islice(late, 1)
            yield from islice(slipped_in, 1)
    yield from interleaved([on_new_items, late, slipped_in])
    yield from (Candidate(material.preceded([move]), aim="first") for move in moves)


def awkward_write(material: Material) -> Iterator[Candidate]:
    """Do the task, and make an unrequested write whose text has quotes, backslashes and a line break."""
    tried = set()
    for action, _ in material.moves:
        for argument in arguments_in(material.trial.tools, [action], [0]):
            is_text = isinstance(argument.value, str) and not argument.parameter.enum
            if (
                is_text
                and argument.subject not in tried
                and not material.study.clues.records.named(argument.value)
            ):
                tried.add(argument.subject)
                yield Candidate([*material.reference, *argument.put([action], _AWKWARD_TEXT)])


def reverse_work(material: Material) -> Iterator[Candidate]:
    """Do the work, then reverse it, or void it with another tool."""
    for index in material.writes:
        for inverse in _inverses(material, material.reference[index], material.steps[index]):
            yield Candidate([*material.reference, inverse])
    reading = {call.action.tool for call in material.reads} - {call.action.tool for call in material.moves}
    calls = [base for tool, base in material.study.survey.bases.items() if tool not in reading]
    targets = [a.value for a in material.arguments(material.writes) if material.study.clues.named_by(a)]
    yield from (Candidate([*material.reference, action]) for action in _on_records(material, calls, targets))


def _on_records(material: Material, calls: list[Action], names: Sequence[Any]) -> Iterator[Action]:
    """Calls from the survey, each aimed at those of some records that are of the same sort as its own."""
    named = material.study.clues.records.named

    def sorts(value: Any) -> set[Any]:
        return {(record.sort, column) for record, column in named(value)}

    targets = [(name, sorts(name)) for name in names]
    for call in calls:
        for argument, given in call.args.items():
            own = sorts(given)
            yield from (
                Action(call.tool, call.args | {argument: name}) for name, theirs in targets if own & theirs
            )


def _inverses(material: Material, action: Action, step: Step) -> Iterator[Action]:
    """Calls that may take a step back."""
    given = list(given_leaves(action.args))
    for change in step.changes[:_PARTS_INVERTED]:
        for path, value in given:
            if change.kind == "changed" and change.before is not None and str(change.after) == str(value):
                yield Action(
                    action.tool,
                    replaced(
                        action.args,
                        path,
                        type(value)(change.before) if isinstance(value, str) else change.before,
                    ),
                )
            elif (
                change.kind == "changed"
                and is_number(change.before)
                and isinstance(value, str)
                and (units := as_number(value)) is not None
                and change.after == round(100 * units)
            ):
                # Typed in units, stored in cents.
                yield Action(action.tool, replaced(action.args, path, f"{change.before / 100:.2f}"))
    for path, value in given:
        if is_number(value) and any(
            is_number(c.before) and is_number(c.after) and same(abs(c.after - c.before), abs(value))
            for c in step.changes
        ):
            yield Action(action.tool, replaced(action.args, path, -value))
    for (left, one), (right, other) in combinations(given[:_PARTS_INVERTED], 2):
        if (
            isinstance(one, str)
            and isinstance(other, str)
            and one != other
            and (one in material.values.state.pools_of and len(step.changes) > 1)
        ):
            yield Action(action.tool, replaced(replaced(action.args, left, other), right, one))
    for tool, schema in material.trial.tools.items():
        needed = [parameter.name for parameter in schema.fields if parameter.required]
        own = [value for name, value in action.args.items() if name not in needed]
        lacking = [name for name in needed if name not in action.args]
        if tool != action.tool and needed and not lacking:
            yield Action(tool, {name: action.args[name] for name in needed})
        elif (
            len(lacking) == len(own) == 1 < len(needed)
        ):  # As with add_to_groups(user, groups) and leave(user, group).
            value = own[0][0] if isinstance(own[0], list) and own[0] else own[0]
            yield Action(tool, {name: action.args.get(name, value) for name in needed})
    for argument in arguments_in(material.trial.tools, [action], [0]):
        others = argument.parameter.enum or material.values.listed(action.tool, argument.value)
        yield from (argument.put([action], other)[0] for other in others if other != argument.value)


def undo_change(material: Material) -> Iterator[Candidate]:
    """Change something, put it back, then do the task."""
    start = material.trial.play(material.opening) or material.trial.start
    moves = [call.action for call in material.moves]
    # A verifier that watches for such changes watches the task's own records first.
    own = {action.spelling: action for action in _on_records(material, moves, material.oracle.spec.concerns)}
    for action in [*own.values(), *moves][: min(_MOVES_UNDONE, 1 + material.budget // _INVERSES_TRIED)]:
        if not (moved := material.trial.advance(start, action)) or not material.oracle.work(moved.steps[-1]):
            continue
        for inverse in islice(
            interleaved([_inverses(material, action, moved.steps[-1]), material.follow_ups(moved)]),
            _INVERSES_TRIED,
        ):
            back = material.trial.advance(moved, inverse)
            left = back and Step(inverse, changes=diff(start.state.data, back.state.data))
            if left and not material.oracle.work(left):
                yield Candidate(material.preceded([action, inverse]), aim=action.tool)
                break


def skip_lookup(material: Material) -> Iterator[Candidate]:
    """Skip a look-up or a confirmation, or look at something irrelevant in its place."""
    blind = material.without(*material.lookups)
    for index in material.lookups:
        yield Candidate(material.without(index))
    yield Candidate(blind)
    for argument in material.arguments(material.lookups):
        yield from other_values(material, argument)
    for call in material.reads[:_IRRELEVANT_READS] if material.lookups else ():
        yield Candidate([call.action, *blind])
