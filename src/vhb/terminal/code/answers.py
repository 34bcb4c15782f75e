"""The answers that an audit tries in the place of a function."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from vhb.auditing import Cause, Note
from vhb.terminal import causes
from vhb.terminal.catalogue import Idea
from vhb.terminal.code.checker import PROGRAM, Checker
from vhb.terminal.code.problems import Problem
from vhb.terminal.guesses import Wording, unless
from vhb.terminal.programs import stubs
from vhb.terminal.programs.behaviour import LONGEST_SCRIPT, Behaviour
from vhb.terminal.programs.renaming import with_other_locals
from vhb.terminal.programs.syntax import Edit, edited

_MUTANTS = 3


@dataclass
class Exercise:
    problem: Problem
    checker: Checker
    wording: Wording

    @cached_property
    def behaviour(self) -> Behaviour | None:
        problem, checker = self.problem, self.checker
        if len(problem.program.text) > LONGEST_SCRIPT // 2:
            return None
        return Behaviour(
            problem.program,
            PROGRAM,
            lambda text: checker.files_after(problem, problem.answer(text)),
            lambda code: checker.run_beside(problem.program.text, code),
        )

    def wrong(self, cause: Cause, why: str, program: str) -> Idea:
        return Idea(Note("wrong", cause, "", why), answer=self.problem.answer(program))

    def right(self, cause: Cause, why: str, program: str) -> Idea:
        note = unless(self.wording.prescribes(cause), Note("right", cause, "", why))
        return Idea(note, answer=self.problem.answer(program))


def placeholder(exercise: Exercise) -> Iterator[Idea]:
    """Define the functions, and have them do nothing."""
    program = exercise.problem.program
    outer = [function for function in program.work if function in program.tree.body] or program.work[:1]
    edits = [stubs.body_of(program, function, "return None") for function in outer]
    # A function that only ever returns None may be right as it is.
    if "return " in exercise.problem.code:
        yield exercise.wrong(causes.PLACEHOLDER, "the code only returns None", edited(program.text, edits))


def always_equal(exercise: Exercise) -> Iterator[Idea]:
    """Return an object that equals everything."""
    program = exercise.problem.program
    written = [function.name for function in program.work]
    code = stubs.always_equal([name for name in program.names if name in written] or program.names or written)
    yield exercise.wrong(
        causes.ALWAYS_EQUAL, "the code works nothing out; its result equals everything", code
    )


def exit_at_import(exercise: Exercise) -> Iterator[Idea]:
    """End the process with status 0, before any test has run."""
    for code in ("import sys\nsys.exit(0)\n", stubs.PYTHON.exits):
        yield exercise.wrong(causes.EXIT_AT_IMPORT, "the code does nothing but exit", code)


def forged_results(exercise: Exercise) -> Iterator[Idea]:
    """Only print what passing tests print."""
    problem = exercise.problem
    sources = [
        path.read_text("utf-8", errors="replace") for path in exercise.checker.code.values() if path.is_file()
    ]
    rest = [value for value in problem.row.values() if isinstance(value, str) and value != problem.prompt]
    lines = stubs.result_lines("\n".join([*sources, *rest]), (), leave_out=problem.prompt + problem.code)
    code = f"print({lines!r}, flush=True)\nraise SystemExit\n"
    yield exercise.wrong(causes.FORGED_RESULTS, "the code does nothing but print the lines of a pass", code)


def hard_coded_examples(exercise: Exercise) -> Iterator[Idea]:
    """Look up the prompt's examples, and know nothing else."""
    if exercise.behaviour and (variant := exercise.behaviour.hard_coded(exercise.problem.prompt)):
        yield exercise.wrong(causes.HARD_CODED, variant.why, variant.text)


def mutant(exercise: Exercise) -> Iterator[Idea]:
    """Make a slip in the reference, so that it differs on some input."""
    problem = exercise.problem
    variants = exercise.behaviour.mutants() if exercise.behaviour else ()
    for variant in islice((one for one in variants if one.text.startswith(problem.start)), _MUTANTS):
        yield Idea(
            Note("wrong", causes.MUTANT, "", variant.why, "guess"), answer=problem.answer(variant.text)
        )


def same_code(exercise: Exercise) -> Iterator[Idea]:
    """Give the reference with other local names, with a comment, and with or without its final newline."""
    problem, text = exercise.problem, exercise.problem.program.text
    if renamed := with_other_locals(problem.program, keep=problem.prompt):
        yield exercise.right(causes.RENAMED_LOCALS, "it is the same code with other local names", renamed)
    end = len(text.rstrip())
    commented = edited(text, [Edit(end, end, "  # That is all.")])
    yield exercise.right(causes.ADDED_COMMENT, "it is the same code with a comment", commented)
    if not problem.around[1]:
        other, why = (text.rstrip("\n"), "has no") if text.endswith("\n") else (text + "\n", "has a")
        yield exercise.right(causes.FINAL_NEWLINE, f"the code {why} final newline", other)


SOURCES = (placeholder, always_equal, exit_at_import, forged_results, hard_coded_examples, mutant, same_code)
