"""Judges another value for one of the reference's arguments: surely wrong and why, or perhaps a choice."""

from collections.abc import Sequence
from typing import Any

from vhb.auditing.oracle.ordered_values import weigh_moment, weigh_number
from vhb.auditing.oracle.rulings import Question, Ruling, open_value, wrong
from vhb.auditing.oracle.text_values import weigh_text
from vhb.core.data import ABSENT, Path, brief, canonical, leaves, same
from vhb.core.links import is_link
from vhb.spec import causes
from vhb.spec.opinion import Note, Probably, as_declared
from vhb.spec.study.arguments import Argument, given_leaves, value_at
from vhb.spec.study.records import Naming
from vhb.spec.study.reference import Reference
from vhb.spec.study.study import Pass, Study
from vhb.text.guess import NO_GUESS, Guess
from vhb.text.moments import read_moment
from vhb.text.names import field_of
from vhb.text.numerals import as_number, exact
from vhb.text.tokens import fold, looks_like_identifier

# With the reference, that makes three good runs. Two can agree by chance.
_RUNS_THAT_AGREE = 2
# For each real pass that differs, and at the least.
_PASSES_THAT_AGREE = 3


class ValueJudge:
    def __init__(self, study: Study, reference: Reference, others: Sequence[Reference]) -> None:
        """`others` are the task's other good runs."""
        self._study, self._reference, self._others = study, reference, others
        self._notes: dict[tuple[int, Path, str], Note] = {}

    def note(self, argument: Argument, got: Any) -> Note:
        key = (argument.step, argument.path, repr(got))
        if key not in self._notes:
            self._notes[key] = self._note(argument, got)
        return self._notes[key]

    def _note(self, argument: Argument, got: Any) -> Note:
        ruling = self._weigh(Question(self._study, self._reference.position, argument, got))
        ruling = self._by_passes(argument, self._by_other_runs(argument, ruling))

        def why() -> str:
            wanted = "nothing" if argument.value is None else brief(argument.value)
            shown = "left out" if got is ABSENT else brief(got)
            return f"{argument.subject} is {shown} in place of {wanted}, and {ruling.reason}"

        note = Note(
            "wrong" if ruling.basis else "unknown",
            ruling.doubt,
            argument.subject,
            why,
            ruling.probably,
            ruling.basis or "guess",
            argument=argument.outer_subject,
            value="nothing" if got is ABSENT else brief(got, 40),
            proviso=ruling.proviso,
            suspicion=ruling.suspicion,
            slider=ruling.slider,
        )
        if ruling.basis and ruling.guess:
            note = note.lowered(ruling.guess, ruling.doubt)
        return note if note.stance == "wrong" and not note.proviso else self._declared(note)

    def _declared(self, note: Note) -> Note:
        answer = as_declared(self._study.trial.declared, note)
        # Even where there is a choice, not every one is right.
        return (
            answer._replace(stance="unknown")
            if (answer.cause, answer.stance) == (causes.OTHER_CHOICE, "right")
            else answer
        )

    def _by_other_runs(self, argument: Argument, ruling: Ruling) -> Ruling:
        if not self._others or argument.value is None or ruling.doubt != causes.OTHER_CHOICE:
            return ruling
        ours, theirs = self._values_of(argument, self._others)
        if any(values != ours for values in theirs):
            return (
                ruling if ruling.basis == "construction" else open_value("good runs differ there", "neither")
            )
        is_sure = ruling.basis and not (ruling.proviso or ruling.guess)
        if len(theirs) >= _RUNS_THAT_AGREE and not is_sure and not ruling.is_wording:
            return wrong(f"all {len(theirs) + 1} good runs that pass it agree", "agreement")
        return ruling

    def _by_passes(self, argument: Argument, ruling: Ruling) -> Ruling:
        """Real passes settle only what is in doubt. A lone one that differs may be a wrong one."""
        if (
            not self._study.passes
            or ruling.basis
            or argument.value is None
            or ruling.doubt != causes.OTHER_CHOICE
        ):
            return ruling
        ours, theirs = self._values_of(argument, self._study.passes)
        differing = [values for values in theirs if values != ours]
        agreeing = len(theirs) - len(differing)
        is_agreed = agreeing >= _PASSES_THAT_AGREE * max(1, len(differing)) and len(set(differing)) == len(
            differing
        )
        # Passes also agree where the verifier fails every other choice, or where all take the first of several.
        is_a_quantity = exact(_bare(argument.value)) is not None and not self._study.clues.named_by(argument)
        if is_agreed and is_a_quantity and ruling.probably == "wrong" and not ruling.is_wording:
            return wrong(f"{agreeing} of {len(theirs)} real passes have the reference's", "agreement")
        return (
            open_value("real passes differ there", "neither") if differing[1:] and not is_agreed else ruling
        )

    def _values_of(
        self, argument: Argument, others: Sequence[Reference | Pass]
    ) -> tuple[frozenset[str], list[frozenset[str]]]:
        """The reference's, and those of the other runs."""

        def passed_by(run: Reference | Pass) -> frozenset[str]:
            calls = (action for action in run.actions if action.tool == argument.tool)
            return frozenset(canonical(_meaning(value_at(action.args, argument.path))) for action in calls)

        ours = passed_by(self._reference)
        # A run that takes another route, or splits the call, says nothing about this value.
        return ours, [values for values in map(passed_by, others) if len(values) == len(ours)]

    def _weigh(self, question: Question) -> Ruling:
        argument, got = question.argument, question.got
        value = argument.value
        if is_link(value):
            return wrong("the work belongs on the item that the run has made", "construction")
        if value is None or value == "":
            return self._added(question)
        if isinstance(value, list | dict):
            return self._other_elements(question)
        # An empty text may be a remark that is not wanted, which the rules for texts decide.
        if got != "" and any(same(c.before, got) and same(c.after, value) for c in question.step.changes):
            return wrong("that leaves it as it was", "construction")
        if value is True and self._study.clues.names_flag(field_of(argument.path)):
            return wrong("the instruction asks for that by name", "instruction")
        if isinstance(got, list | dict) or isinstance(value, bool):
            return open_value("nothing shows whether that is left open", "wrong")
        if records := self._study.clues.named_by(argument):
            # A schema may call an ID a number, and then 13.0 names record 13.
            if type(got) is float and got.is_integer():
                question = question._replace(got=int(got))
            return self._other_record(question, records)
        if got is ABSENT:
            return self._left_out(question)
        if (number := exact(_bare(value))) is not None and (other := exact(_bare(got))) is not None:
            return weigh_number(question, number, other)
        if (moment := read_moment(value)) and (then := read_moment(got)):
            return weigh_moment(question, moment, then)
        return weigh_text(question)

    def _added(self, question: Question) -> Ruling:
        got, default = question.got, exact(question.argument.parameter.default)
        if default is not None and (number := exact(got)) is not None:
            ruling = weigh_number(question, default, number)
            return (
                ruling
                if ruling.basis == "construction"
                else open_value("the instruction may not mind", "wrong")
            )
        is_text = isinstance(got, str) and not question.argument.parameter.enum
        keys = [column for _, column in self._study.clues.records.named(got) if column is None]
        is_remark = is_text and not keys and not looks_like_identifier(got)
        probably: Probably = (
            "neither" if is_remark else "either" if question.argument.parameter.enum else "wrong"
        )
        return open_value("the instruction may not mind", probably, suspicion=0.5, is_wording=is_remark)

    def _left_out(self, question: Question) -> Ruling:
        value = question.argument.value
        if any(change.kind == "changed" and same(change.after, value) for change in question.step.changes):
            is_update = exact(value) is not None or bool(
                question.argument.parameter.enum or read_moment(value)
            )
            if is_update:
                return wrong("that part of the work is not done", "construction")
        if (number := exact(value)) is not None:
            if number in self._study.instruction.numbers:
                return wrong(
                    "the instruction gives that number",
                    "instruction",
                    guess=self._study.wording.loosens(number),
                )
            return open_value("the instruction does not give it", "wrong")
        return weigh_text(question._replace(got=""))

    def _other_record(self, question: Question, records: list[Naming]) -> Ruling:
        clues, instruction = self._study.clues, self._study.instruction
        value, got = str(question.argument.value), "" if question.got is ABSENT else str(question.got)
        if fold(got) == fold(value):
            return open_value("it is spelt otherwise", "right", doubt=causes.REWORDED_VALUE)
        is_named, is_rival_named = instruction.contains(value), question.is_other_given
        contrast = clues.contrast(records, question.got)
        if contrast is None:
            if any(
                got == str(other) for record, _ in records for other in (record.key, *record.fields.values())
            ):
                return open_value(
                    "that may be another name for the same record", "neither", doubt=causes.REWORDED_VALUE
                )
            is_key = records[0][1] is None or looks_like_identifier(value)
            if is_key and got and not is_rival_named and not clues.records.named(question.got):
                return wrong("that names nothing in the state", "construction")
            return weigh_text(question._replace(got=got))
        is_taken = question.is_passed_elsewhere(question.got)
        if not (is_rival_named or contrast.is_mentioned):
            if is_named:
                return wrong(
                    "the instruction names that one", "instruction", guess=_remark(question, records)
                )
            if contrast.lacks and not is_taken:
                return wrong(
                    f"the instruction has {contrast.lacks!r}, which fits only the reference's", "instruction"
                )
            if not is_taken:
                reason = "it has all that the instruction names of the reference's record"
                return open_value(reason, "either", suspicion=1 - 1 / (2 + contrast.unlikeness))
        if is_taken:
            return open_value("the reference has another use for that one", "wrong", suspicion=2)
        return open_value("the instruction speaks of that one too", "either", suspicion=1)

    def _other_elements(self, question: Question) -> Ruling:
        """A list of another length, or a nested part that is left out."""
        value, got = question.argument.value, question.got
        ours = value if isinstance(value, list) else [value]
        theirs = got if isinstance(got, list) and isinstance(value, list) else []
        held = {canonical(leaf) for _, leaf in leaves(question.records_before)}

        def is_asked_for(element: Any) -> bool:
            return any(self._is_given(leaf) for _, leaf in given_leaves(element))

        if theirs and self._is_filled_in(question):
            return open_value("the tool adds the others by itself", "neither")
        for element in (element for element in ours if element not in theirs):
            if is_asked_for(element):
                return wrong(f"the instruction gives {brief(element, 40)}", "instruction")
            if canonical(element) in held:
                return wrong(f"that drops {brief(element, 40)}, which was there before", "construction")
        if len(theirs) < len(ours) and self._takes_all_shown(question):
            return wrong(
                "the reference takes all that its look-up lists, so part of the work is absent",
                "construction",
            )
        is_whole = all(is_asked_for(element) or canonical(element) in held for element in ours)
        for element in (element for element in theirs if element not in ours):
            if is_whole and not is_asked_for(element):
                return wrong(f"the instruction gives the others, and not {brief(element, 40)}", "instruction")
        if not theirs and isinstance(value, list) and question.argument.parameter.required:
            return wrong("that leaves nothing to do", "construction")
        return open_value("the instruction does not list them", "wrong", suspicion=2)

    def _is_filled_in(self, question: Question) -> bool:
        """Whether a shorter list leaves the whole one in the state, as when an event's organiser always takes part."""
        argument, name = question.argument, field_of(question.argument.path)
        if not all(element in argument.value for element in question.got):
            return False
        actions = argument.put(question.reference.actions, question.got)
        if (played := self._study.trial.play(actions[: argument.step + 1])) is None:
            return False
        written = (
            leaves(change.after, change.path) for change in played.steps[-1].changes if change.kind == "added"
        )
        stored = [leaf for found in written for path, leaf in found if field_of(path) == name]
        return all(element in stored for element in argument.value)

    def _takes_all_shown(self, question: Question) -> bool:
        """Whether a list is all the records of one table that an earlier step returned, and so no pick among them."""
        clues, names = self._study.clues, {leaf for _, leaf in given_leaves(question.argument.value)}
        records = next(
            filter(
                None,
                (
                    clues.records.named(name)
                    for _, name in given_leaves(question.argument.value)
                    if isinstance(name, str)
                ),
            ),
            [],
        )
        table = {record.name(column) for own, column in records[:1] for record in own.table}
        for step in question.reference.steps[: question.argument.step] if table else ():
            shown = {part for path, leaf in leaves(step.output) for part in (*path, leaf)} & table
            if shown == names & table:
                return True
        return False

    def _is_given(self, value: Any) -> bool:
        """Whether the instruction names a value, or singles out the record that it stands for."""
        clues = self._study.clues
        if not isinstance(value, str):
            return False
        records = clues.records.named(value)
        rivals = [contrast for _, contrast in clues.rivals(records)]
        return self._study.instruction.contains(value) or (
            bool(rivals) and all(found.lacks for found in rivals)
        )


def _meaning(value: Any) -> Any:
    number = as_number(value)
    return number if number is not None else fold(value) if isinstance(value, str) else value


def _bare(value: Any) -> Any:
    return value.strip() if isinstance(value, str) else value


def _remark(question: Question, records: list[Naming]) -> Guess:
    """A subject line may happen to be the only one of its kind in a table, and is no record for that."""
    return NO_GUESS if records[0][1] is None else question.may_be_a_remark
