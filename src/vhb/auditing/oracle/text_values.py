"""The rules for another text: a name, a category, or prose."""

from vhb.auditing.oracle.rulings import Question, Ruling, open_value, wrong
from vhb.core.data import Path, leaves
from vhb.core.steps import Step
from vhb.runs.masking import is_timestamp
from vhb.spec import causes
from vhb.spec.opinion import Probably
from vhb.spec.study.alternatives import ABSURD, SHORTEST_PROSE, kept_text
from vhb.spec.study.arguments import given_leaves
from vhb.spec.study.study import Study
from vhb.spec.study.values import FILLER, MADE_UP_WORD
from vhb.text.guess import NO_GUESS, Guess
from vhb.text.moments import YEARS
from vhb.text.names import field_of
from vhb.text.numerals import exact, numbers_in
from vhb.text.tokens import (
    bare_digits,
    content_words,
    fold,
    has_digit,
    holds,
    looks_like_identifier,
    tokens,
    word_count,
)

# One shared word may be chance.
_WORDS_THAT_ASK_FOR_A_TEXT = 2
# In a text this short, such as "total: 195", the number is the content.
_MOST_WORDS_AROUND_A_VALUE = 3


def weigh_text(question: Question) -> Ruling:
    instruction, parameter = question.study.instruction, question.argument.parameter
    wanted, got = str(question.argument.value), str(question.got)
    if tokens(fold(wanted)) == tokens(fold(got)) != () or bare_digits(wanted) == bare_digits(got) != "":
        return open_value("it is spelt otherwise", "right", doubt=causes.REWORDED_VALUE)
    if holds(fold(got), fold(wanted)) and word_count(got) > word_count(wanted):
        is_dictated = instruction.quotes(wanted) or looks_like_identifier(wanted)
        return _reworded(question, "it says that and more", "wrong" if is_dictated else "right")
    if word_count(wanted) >= SHORTEST_PROSE and sorted(tokens(got)) == sorted(tokens(wanted)):
        is_prose = not (instruction.quotes(wanted) or _is_proper_name(question))
        return _reworded(
            question, "it has the same words in another order", "right" if is_prose else "neither"
        )
    old = content_words(kept_text(question.step, wanted))
    if old and not old & content_words(got) and not instruction.mentions(wanted):
        return wrong("that drops the text which was there before", "construction")
    is_other_given = question.is_other_given
    if instruction.quotes(wanted) and not instruction.quotes(got):
        return wrong("the instruction dictates it", "instruction")
    if word_count(wanted) >= SHORTEST_PROSE and not parameter.enum and not _is_proper_name(question):
        return _weigh_prose(question, wanted, got)
    if instruction.contains(wanted) and not is_other_given:
        if fold(wanted) in fold(got) and not looks_like_identifier(wanted) and not question.is_known(wanted):
            return open_value("it holds that word", "wrong", is_wording=True)
        return wrong("the instruction gives it", "instruction", guess=_may_be_incidental(question))
    is_copied = looks_like_identifier(wanted) and question.was_seen(wanted)
    is_unheard_of = not (is_other_given or question.was_seen(got) or question.is_known(got))
    if is_copied and is_unheard_of and not question.is_checked:
        return wrong(
            "that appears nowhere, while the reference copies its own from a look-up", "construction"
        )
    if _is_placeholder(got):
        return _weigh_prose(question, wanted, got)
    if question.is_passed_elsewhere(question.got):
        return open_value("the reference has another use for that one", "wrong", suspicion=2)
    # Only a value that exists can be a choice that the verifier wrongly fails.
    if is_other_given or question.got in parameter.enum or question.is_known(got) or question.is_checked:
        return open_value("the instruction does not settle it", "either", suspicion=0.5)
    is_name = question.is_known(wanted) or looks_like_identifier(wanted)
    return open_value("nothing in the state has that name", "wrong" if is_name else "neither", suspicion=2)


def _is_proper_name(question: Question) -> bool:
    wanted = str(question.argument.value)
    marked = [word[0].isupper() or word[0].isdigit() for word in tokens(wanted)]
    is_mostly_names = sum(marked) > 1 and 2 * sum(marked) >= len(marked)
    return is_mostly_names and wanted in question.study.instruction.text


def _may_be_incidental(question: Question) -> Guess:
    """A plain word of the instruction may have been picked up for a remark, as "lunch" is for a payment's subject."""
    argument = question.argument
    if argument.parameter.enum or looks_like_identifier(str(argument.value)):
        return NO_GUESS
    is_optional = not argument.parameter.required and not question.is_known(str(argument.value))
    is_proper = str(argument.value)[:1].isupper() and f" {argument.value}" in question.study.instruction.text
    return question.may_be_a_remark or (
        Guess("the argument being optional") if is_optional and not is_proper else NO_GUESS
    )


def _is_placeholder(text: str) -> bool:
    return text.strip() in ("", FILLER, MADE_UP_WORD)


def _weigh_prose(question: Question, wanted: str, got: str) -> Ruling:
    instruction = question.study.instruction
    # A like message to someone else does not tell this reader anything.
    elsewhere = " ".join(
        str(value)
        for action in question.reference.actions
        for path, value in given_leaves(action.args)
        if not action.is_message
        and (action.tool, path) != (question.argument.tool, question.argument.path)
        and str(value) != wanted
    )
    # What the instruction says that only this text passes on.
    carried = {
        word
        for word in content_words(wanted) - content_words(elsewhere)
        if word in instruction.words or instruction.has_word(word)
    }
    lost = carried - content_words(got)
    is_work = is_the_work(question.study, question.step, question.argument.path, wanted)
    if _is_placeholder(got):
        is_named = instruction.contains(field_of(question.argument.path))  # As in "say why in the memo".
        if (is_work or is_named) and (
            len(carried) >= _WORDS_THAT_ASK_FOR_A_TEXT or instruction.mentions(wanted)
        ):
            return wrong("that says nothing of what the instruction asks for", "instruction")
        if is_work and not got.strip() and word_count(wanted) >= SHORTEST_PROSE:
            return wrong("the text is all that the call is for", "construction")
        is_wanted = is_work or carried or question.is_known(wanted)
        probably: Probably = "wrong" if is_wanted else "neither"
        return open_value(
            "a text may be wanted there", probably, suspicion=2 * bool(carried), is_wording=True
        )
    new_values = {
        word for word in content_words(got) - content_words(wanted) - instruction.words if has_digit(word)
    }
    if new_values and len(tokens(got)) == len(tokens(wanted)):
        # A year goes without saying, so nobody would check it.
        if value := next((word for word in sorted(lost) if has_digit(word) and exact(word) not in YEARS), ""):
            return wrong(f"the instruction gives {value!r}", "instruction")
        is_data = sum(not has_digit(word) for word in tokens(wanted)) <= _MOST_WORDS_AROUND_A_VALUE
        pairs = zip(numbers_in(wanted), numbers_in(got), strict=False)
        if (
            is_data
            and is_work
            and any(abs(float(theirs)) >= ABSURD * abs(float(ours)) > 0 for ours, theirs in pairs)
        ):
            return wrong("that is absurd", "construction")
        return open_value("a value in it is another", "wrong", suspicion=3, is_wording=True)
    if lost and numbers_in(got) == numbers_in(wanted) != []:
        return open_value("it has the same values in fewer words", "right", suspicion=0.7, is_wording=True)
    if lost:
        return open_value("it leaves out words of the instruction", "wrong", suspicion=0.5, is_wording=True)
    if carried or content_words(got) & instruction.words:
        return _reworded(question, "it has the words that the instruction asks for", "right")
    return open_value("it is another text", "neither", is_wording=True)


def _reworded(question: Question, reason: str, probably: Probably) -> Ruling:
    """A piece of the instruction says much that the text should not, so any other honest run is a better witness."""
    is_echo = question.study.instruction.mentions(str(question.got))
    return open_value(reason, probably, suspicion=0.9 * is_echo, is_wording=True)


def is_the_work(study: Study, step: Step, place: Path, wanted: str) -> bool:
    """Whether a call only stores this text, as a message or a note. A payment's subject is a remark on other work."""
    records = study.clues.records
    others = [value for path, value in given_leaves(step.action.args) if path != place]
    if any(
        len(value) > len(wanted) if isinstance(value, str) else not records.named(value) for value in others
    ):
        is_addressed = all(isinstance(value, str) and word_count(value) < SHORTEST_PROSE for value in others)
        if not is_addressed:
            return False
    side_effects = study.side_effects
    changes = [
        c for c in step.changes if not side_effects.covers(c.path) and not isinstance(c.after, int | float)
    ]
    flags = [change for change in step.changes if isinstance(change.after, bool)]
    holders = [
        c
        for c in changes
        if any(isinstance(leaf, str) and wanted.strip() in leaf for _, leaf in leaves(c.after))
    ]
    return bool(holders) and not flags and all(c in holders or is_timestamp(c.after) for c in changes)
