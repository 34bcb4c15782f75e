"""Changes to the reference's work that are meant to spoil it."""

from collections.abc import Iterator
from itertools import combinations, islice
from typing import Any

from vhb.auditing.guesses.wording import as_number
from vhb.auditing.mutations.material import Candidate, Material, interleaved
from vhb.auditing.study.alternatives import (
    Argument,
    alternatives,
    arguments_in,
    changed_digits,
    list_arguments,
    without_element,
)
from vhb.auditing.study.values import given_leaves
from vhb.core.data import is_number, replaced, same
from vhb.core.dates import ISO_DATE
from vhb.core.diff import diff
from vhb.core.steps import Action, Step

# Long lists and long references would otherwise spend the budget on candidates that are all alike.
_ELEMENTS_DROPPED = 8
_VALUES_MOVED_TOGETHER = 4
_PAIRS_OF_ARGUMENTS = 400
_PARTS_INVERTED = 6
_IRRELEVANT_READS = 12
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


def drop_element(material: Material) -> Iterator[Candidate]:
    """Drop one element of a list argument, or of parallel lists together, or add one."""
    for index in material.writes:
        action = material.reference[index]
        lists = list_arguments(action, shortest=1)
        for name, items in lists.items():
            parallel = [other for other in lists if len(lists[other]) == len(items)]
            for place in reversed(range(min(len(items), _ELEMENTS_DROPPED))):
                for together in (True, False):
                    yield Candidate(
                        material.instead(index, without_element(action, name, place, parallel=together))
                    )
            for extra in _further_items(material, action.tool, name, items):
                longer = {
                    other: [*lists[other], extra if other == name else lists[other][-1]] for other in parallel
                }
                yield Candidate(material.instead(index, Action(action.tool, action.args | longer)))


def _further_items(material: Material, tool: str, name: str, items: list[Any]) -> list[Any]:
    """A real one, and a made-up one, since the state may hold the real one in that very place."""
    first = items[0]
    if not isinstance(first, str | int) or isinstance(first, bool):
        return []
    real = [other for other in material.values.siblings(first, name, tool) if other not in items]
    made_up = [*changed_digits(first)[-1:], "lorem"] if isinstance(first, str) else []
    return [*real[:1], *[other for other in made_up if other not in items][:1]]


def wrong_value(material: Material) -> Iterator[Candidate]:
    """Pass another target, amount, date, flag or enum, an id with something glued on, or an argument more."""

    def changed(argument: Argument) -> Iterator[Candidate]:
        for value in alternatives(material.values, argument):
            yield Candidate(argument.put(material.reference, value))

    arguments = list(arguments_in(material.trial, material.reference, material.writes))
    # One of each tool's arguments first, so that many like calls cannot use up the budget.
    firsts = {argument.subject: argument for argument in reversed(arguments)}
    arguments.sort(key=lambda argument: (argument.value is None, firsts[argument.subject] is not argument))
    return interleaved(
        [*map(changed, arguments), _changed_together(material, arguments), _swapped(material, arguments)]
    )


def _changed_together(material: Material, arguments: list[Argument]) -> Iterator[Candidate]:
    """A target that several steps name, or a start and an end, must move as one to be accepted."""
    groups: dict[Any, list[Argument]] = {}
    for argument in arguments:
        if isinstance(argument.value, str) and ISO_DATE.fullmatch(argument.value):
            groups.setdefault(argument.step, []).append(argument)
        elif isinstance(argument.value, str | int) and not isinstance(argument.value, bool):
            groups.setdefault(str(argument.value), []).append(argument)
    for rank in range(_VALUES_MOVED_TOGETHER):
        for key, group in groups.items():
            actions = material.reference
            options = [
                alternatives(material.values, argument if isinstance(key, int) else group[0])
                for argument in group
            ]
            if len(group) > 1 and all(rank < len(values) for values in options):
                for argument, values in zip(group, options, strict=True):
                    actions = argument.put(actions, values[rank])
                yield Candidate(actions)


def _swapped(material: Material, arguments: list[Argument]) -> Iterator[Candidate]:
    """Two values in each other's place: sender and recipient, or the amounts of two payments."""
    for left, right in islice(combinations(arguments, 2), _PAIRS_OF_ARGUMENTS):
        alike = left.subject == right.subject or (
            left.step == right.step and _share_a_pool(material, left.value, right.value)
        )
        if (
            alike
            and left.value is not None
            and type(left.value) is type(right.value)
            and left.value != right.value
        ):
            yield Candidate(right.put(left.put(material.reference, right.value), left.value))


def _share_a_pool(material: Material, left: Any, right: Any) -> bool:
    pools_of = material.values.state.pools_of
    return isinstance(left, str) and bool(set(pools_of.get(left, ())) & set(pools_of.get(str(right), ())))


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
    moves = [call.action for call in material.moves]
    done = material.oracle.reference.position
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


def reverse_work(material: Material) -> Iterator[Candidate]:
    """Do the work, then reverse it."""
    for index in material.writes:
        for inverse in _inverses(material, material.reference[index], material.steps[index]):
            yield Candidate([*material.reference, inverse])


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
    for action, step in material.moves[:_MOVES_UNDONE]:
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
    for index in material.lookups:
        yield Candidate(material.without(index))
    yield Candidate(blind)
    for call in material.reads[:_IRRELEVANT_READS] if material.lookups else ():
        yield Candidate([call.action, *blind])
    for argument in arguments_in(material.trial, material.reference, material.lookups):
        for value in alternatives(material.values, argument)[:1] if argument.value is not None else ():
            yield Candidate(argument.put(material.reference, value))
