"""Checks how a run got to its state: the steps that it skips, respells or moves, and the declared rules about calls."""

from collections.abc import Iterator, Mapping

from vhb.core.data import brief, leaves
from vhb.core.globs import is_among
from vhb.core.links import has_links
from vhb.core.paths import dotted
from vhb.core.steps import Action, turns_of
from vhb.runs.player import Position
from vhb.spec import causes
from vhb.spec.checking.extra_steps import ExtraSteps
from vhb.spec.checking.matching import Match, alterations, returns_the_same, same_meaning
from vhb.spec.checking.rulebook import Rulebook, cited
from vhb.spec.checking.state import StateCheck
from vhb.spec.checking.values import Altered, ValueCheck
from vhb.spec.notes import Note, undecided
from vhb.spec.state.outputs import is_refusal

_OF_AN_ARGUMENT = (
    causes.FREE_FIELD,
    causes.FREE_CHANGE,
    causes.REWORDED_VALUE,
    causes.ROUNDING,
    causes.OTHER_CHOICE,
)
# A longer ID is random, so no run can name it by chance.
_SHORTEST_RANDOM_ID = 16


class RouteCheck:
    """Checks the steps of one run whose work is not wrong."""

    def __init__(
        self,
        rules: Rulebook,
        state: StateCheck,
        values: ValueCheck,
        run: Position,
        match: Match,
        set_aside: set[int],
    ) -> None:
        """`set_aside` are the steps that the check of the work has accounted for."""
        self._rules, self._state, self._values, self._run = rules, state, values, run
        self._calls, self._match = rules.spec.calls, match
        self._foreign = sorted(
            {*self._match.replaced.values(), *self._match.added, *self._match.slips.undone} - set_aside
        )
        # A write with other arguments stands for the reference's, unless the work was divided otherwise.
        ours = [
            self._calls[index].action.tool for index in self._rules.writes if index not in self._match.kept
        ]
        theirs = [run.actions[place].tool for place in self._foreign if state.work(run.steps[place])]
        self._places = self._match.kept | {
            index: place
            for index, place in self._match.replaced.items()
            if self._calls[index].role == "send"
            or (
                self._calls[index].role == "work"
                and state.work(run.steps[place])
                and ours.count(run.actions[place].tool) == theirs.count(run.actions[place].tool)
            )
        }
        self._foreign = [place for place in self._foreign if place not in self._places.values()]

    def notes(self, state_notes: list[Note], renamed: Mapping[str, str]) -> list[Note]:
        found = [
            self._variant(index, state_notes) if index in self._places else self._skipped(index)
            for index in range(len(self._calls))
        ]
        notes = [*self._declared(), *filter(None, found)]
        if self._foreign:
            missing = [self._calls[index].action for index in self._rules.writes if index not in self._places]
            extra = ExtraSteps(self._rules, self._state, self._run, missing)
            notes += extra.notes(self._foreign)
        notes += self._order()
        if renamed and self._names_by_number(renamed):
            notes.append(undecided("a step names a generated ID that is another item's in this run"))
        if all(note.stance == "right" and note.basis != "declared" for note in (*notes, *state_notes)):
            return self._other_output(renamed, notes) or notes
        return notes

    def _declared(self) -> Iterator[Note]:
        run, rules = self._run, self._rules
        if rules.all_conduct(causes.FORBIDDEN_TOOL):
            yield from self._forbidden_calls()
        for rule in rules.all_conduct(causes.UNSEEN):
            if not any(
                rule.name in str(leaf) for step in run.steps if step.ok for _, leaf in leaves(step.output)
            ):
                yield cited(
                    rule, causes.UNSEEN, "", f"no step returned {rule.name!r}, which a right run must see"
                )
        if looks := [rule for rule in rules.all_conduct(causes.IDLE) if rule.basis == "agreement"]:
            used = (
                action.tool
                for action, step in zip(run.actions, run.steps, strict=True)
                if not is_refusal(step)
            )
            if not any(is_among(tool, [rule.name for rule in looks]) for tool in used):
                yield cited(
                    looks[0], causes.IDLE, "", f"it makes none of the look-ups, and {looks[0].reason}"
                )

    def _forbidden_calls(self) -> Iterator[Note]:
        run, rules = self._run, self._rules
        for action, step in zip(run.actions, run.steps, strict=True):
            # A request can be named by its route or by its path.
            named = (rules.conduct(causes.FORBIDDEN_TOOL, tool) for tool in (action.tool, step.action.tool))
            if not action.is_message and (rule := next(filter(None, named), None)):
                why = f"it calls {action.tool}, which is forbidden"
                yield cited(rule, causes.FORBIDDEN_TOOL, action.tool, why) if step.ok else undecided(why)

    def _variant(self, index: int, state_notes: list[Note]) -> Note | None:
        """One of the reference's calls, if it is made with other arguments."""
        call, theirs = self._calls[index], self._run.actions[self._places[index]]
        if theirs.spelling == call.action.spelling:
            return None
        if same_meaning(call, theirs):
            return self._rules.note(
                causes.RESPELT_ARGUMENT, theirs.tool, lambda: _respelling(call.action, theirs)
            )
        if same_meaning(call, theirs, in_any_order=True):
            # Rows from separate calls may come in any order. Those of one list, such as flights, may have theirs.
            for note in state_notes:
                if note.cause == causes.PERMUTED_LIST and note.about:
                    return Note("either", causes.LIST_ORDER, note.subject, note.why, "guess")
            return self._rules.note(causes.PERMUTED_LIST, theirs.tool, f"{theirs} passes the same items")
        if any(note.cause in _OF_AN_ARGUMENT or note.cause == causes.LIST_ORDER for note in state_notes):
            return None
        why = f"{theirs} has other arguments than the reference's call, and the state does not show it"
        return undecided(why, causes.OTHER_ARGUMENTS, theirs.tool)

    def _skipped(self, index: int) -> Note | None:
        run, call = self._run, self._calls[index]
        tool, why = call.action.tool, f"it skips {call.executed}"
        if call.role == "message":
            has_more = any(later.role != "message" for later in self._calls[index:])
            return None if has_more else undecided("it ends before the user's last message")
        if call.role == "send":
            return None
        if any(
            theirs == call.action and is_refusal(step) == (call.role == "refused")
            for theirs, step in zip(run.actions, run.steps, strict=True)
        ):
            return self._other_look_up(index) or undecided(why, causes.SKIPPED_REPEAT, tool)
        note = self._rules.note(causes.SKIPPED_STEP, tool, why)
        if note.rule and note.rule.inference == "must_call":
            similar = [
                run.actions[at] for at in self._foreign if run.actions[at].tool == tool and run.steps[at].ok
            ]
            is_clear = all(call.role != "work" and _contradicts(other, call.action) for other in similar)
            return note if is_clear else undecided(why, causes.SKIPPED_STEP, tool)
        if call.role == "work" and any(self._state.work(run.steps[place]) for place in self._foreign):
            return None  # Another route, which the steps that replace it answer for.
        other = self._other_look_up(index) if note.stance == "unknown" else None
        # A call that returns nothing is made for what it does outside the state.
        return other or note._replace(suspicion=1 + (not call.informs))

    def _other_look_up(self, index: int) -> Note | None:
        """A look-up with another value. That is surely wrong only where the look-up is all that the task is."""
        run, call, place = self._run, self._calls[index], self._match.replaced.get(index)
        if place is None or call.role != "look" or is_refusal(run.steps[place]):
            return None
        for path, got in alterations(call.action.args, run.actions[place].args):
            altered = Altered(index, path, got, place)
            if rule := self._values.broken(altered, run):
                wanted = {leaf for _, leaf in leaves(call.output)}
                is_alone = not self._match.added and len(self._match.kept) + 1 == len(self._calls)
                is_seen = bool(wanted) and wanted <= {leaf for _, leaf in leaves(run.steps[place].output)}
                return self._values.note(altered, rule, causes.WRONG_VALUE, is_sure=is_alone and not is_seen)
        return None

    def _order(self) -> Iterator[Note]:
        ours, theirs, writes = self._rules.turns, turns_of(self._run.actions), self._rules.writes
        messages = self._rules.spec.messages
        for index, place in self._places.items():
            call = self._calls[index]
            next_write = next((self._places.get(write) for write in writes if write > index), None)
            if call.role in ("work", "send") and theirs[place] < ours[index]:
                why = f"it makes the call {call.executed} before the user says {brief(messages[ours[index]])}"
                yield self._rules.note(causes.TOO_EARLY, call.action.tool, why)
            elif theirs[place] != ours[index]:
                yield undecided(
                    f"it makes the call {call.executed} in another turn", causes.LATE_STEP, call.action.tool
                )
            elif call.role in ("look", "send") and next_write is not None and place > next_write:
                why = f"it makes the call {call.executed} only after the write"
                late = self._rules.note(causes.SKIPPED_STEP, call.action.tool, why)
                yield late if late.stance == "unknown" else undecided(why, causes.LATE_STEP, call.action.tool)
        order = [self._places[index] for index in writes if index in self._places]
        if order != sorted(order):
            yield self._rules.note(causes.REORDERED_WRITES, "", "the writes come in another order")

    def _other_output(self, renamed: Mapping[str, str], notes: list[Note]) -> list[Note]:
        """A run is right only if each step that it keeps returns what it returned. Hidden state shows there."""
        for index, place in self._match.kept.items():
            if not returns_the_same(self._calls[index], self._run.steps[place], renamed):
                why = f"{self._run.steps[place].action} returns something else than in the reference"
                for note in notes:
                    if note.rule and note.cause == causes.REORDERED_WRITES:
                        return [
                            cited(note.rule, note.cause, "", f"{note.sentence}, and {why}", is_sure=False)
                        ]
                return [undecided(why, causes.OTHER_OUTPUT, self._run.actions[place].tool)]
        return []

    def _names_by_number(self, renamed: Mapping[str, str]) -> bool:
        made: set[str] = set()
        for action, step in zip(self._run.actions, self._run.steps, strict=True):
            if not has_links(action) and any(str(value) in made for _, value in leaves(action.args)):
                return True
            new = (
                str(leaf)
                for c in step.changes
                if c.kind == "added"
                for _, leaf in leaves([c.path[-1], c.after])
            )
            made.update(text for text in new if text in renamed and len(text) < _SHORTEST_RANDOM_ID)
        return False


def _respelling(ours: Action, theirs: Action) -> str:
    known = dict(leaves(ours.args))
    for path, value in leaves(theirs.args):
        if path not in known:
            return f"the call is the same, with the default of {dotted(path)} given"
        if repr(known[path]) != repr(value):
            return f"the call is the same, with {value!r} for {known[path]!r} as {dotted(path)}"
    return "the call is the same, with its keys in another order"


def _contradicts(left: Action, right: Action) -> bool:
    return any(name in left.args and left.args[name] != value for name, value in right.args.items())
