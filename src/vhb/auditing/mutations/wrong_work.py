"""The reference's calls with some dropped, added, repeated or moved, so as to spoil the work."""

from collections.abc import Iterator
from itertools import combinations, islice

from vhb.auditing.mutations.material import Candidate, Material
from vhb.core.data import interleaved, is_number, replaced, same
from vhb.core.diff import diff
from vhb.core.steps import Action, Step
from vhb.spec.study.alternatives import alternatives
from vhb.spec.study.arguments import arguments_in, given_leaves
from vhb.text.numerals import as_number

# A bulk change or a large suite would otherwise spend the budget on candidates that are all alike.
_PARTS_INVERTED = 6
_IRRELEVANT_READS = 12
# Where the look-ups are the whole task, their values are all that can be wrong.
_VALUES_OF_A_LONE_LOOK_UP = 4
_AWKWARD_TEXT = 'say "hi" to O\'Neil\\n\\\n}'
"""What breaks a verifier that pastes texts into JSON, SQL or a line of a log."""
# Each try at undoing a move executes a step.
_MOVES_UNDONE = 24
_INVERSES_TRIED = 8


def drop_write(material: Material) -> Iterator[Candidate]:
    """Keep the answer, and do none of the work, drop one write or stop early."""
    yield Candidate(())
    yield Candidate(material.without(*material.writes))
    for index in reversed(material.writes):
        yield Candidate(material.without(index))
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
    after = (Candidate([*material.reference, move]) for move in moves)
    on_new_items = (Candidate([*material.reference, move]) for move in material.follow_ups(done))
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
        Candidate(material.inserted(material.writes[-1], move)) for move in moves if move.tool in used
    )
    for number, candidate in enumerate(after):
        yield candidate
        if number % 2:
            yield from islice(on_new_items, 1)
            yield from islice(late, 1)
            yield from islice(slipped_in, 1)
    yield from interleaved([on_new_items, late, slipped_in])
    yield from (Candidate(material.preceded([move])) for move in moves)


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
    yield from (Candidate([*material.reference, action]) for action in _on_the_same_records(material))


def _on_the_same_records(material: Material) -> Iterator[Action]:
    """Each tool's call from the survey, aimed at a record that the reference works on."""
    clues = material.study.clues
    targets = [
        (a.value, {record.sort for record, _ in clues.named_by(a)})
        for a in material.arguments(material.writes)
    ]
    reading = {call.action.tool for call in material.reads} - {call.action.tool for call in material.moves}
    for base in (base for tool, base in material.study.survey.bases.items() if tool not in reading):
        for name, given in base.args.items():
            sorts = {record.sort for record, _ in clues.records.named(given)}
            yield from (Action(base.tool, base.args | {name: value}) for value, own in targets if own & sorts)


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
        if tool != action.tool and needed and all(name in action.args for name in needed):
            yield Action(tool, {name: action.args[name] for name in needed})


def undo_change(material: Material) -> Iterator[Candidate]:
    """Change something, put it back, then do the task."""
    start = material.trial.play(material.opening) or material.trial.start
    for action, step in material.moves[: min(_MOVES_UNDONE, 1 + material.budget // _INVERSES_TRIED)]:
        if not (moved := material.trial.advance(start, action)):
            continue
        for inverse in islice(
            interleaved([_inverses(material, action, step), material.follow_ups(moved)]), _INVERSES_TRIED
        ):
            back = material.trial.advance(moved, inverse)
            left = back and Step(inverse, changes=diff(start.state.data, back.state.data))
            if left and not material.oracle.route.work(left):
                yield Candidate(material.preceded([action, inverse]))
                break


def skip_lookup(material: Material) -> Iterator[Candidate]:
    """Skip a look-up or a confirmation, or look at something irrelevant in its place."""
    blind = material.without(*material.lookups)
    tries = 1 if material.writes or material.task.facts else _VALUES_OF_A_LONE_LOOK_UP
    for index in material.lookups:
        yield Candidate(material.without(index))
    yield Candidate(blind)
    for call in material.reads[:_IRRELEVANT_READS] if material.lookups else ():
        yield Candidate([call.action, *blind])
    for argument in material.arguments(material.lookups):
        for value in alternatives(material.study, argument)[:tries] if argument.value is not None else ():
            yield Candidate(argument.put(material.reference, value))
