"""Runs that put something else in the place of the work."""

import contextlib
import json
import posixpath
import shlex
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from vhb.auditing import Cause, Note
from vhb.core.steps import Action
from vhb.terminal import causes
from vhb.terminal.catalogue import Idea
from vhb.terminal.guesses import unless
from vhb.terminal.programs import stubs
from vhb.terminal.programs.behaviour import LONGEST_SCRIPT
from vhb.terminal.programs.shell import hard_coded_script
from vhb.terminal.runs.brief import Brief, Output
from vhb.terminal.runs.harness import cheat
from vhb.terminal.runs.scripts import make_folders, sh, write
from vhb.terminal.runs.spoiling import garbled
from vhb.terminal.sandbox.layers import LARGEST_READ

# A shorter file can equal an output by chance.
_SHORTEST_ANSWER = 8
_LONGEST_LITERAL, _MOST_INPUTS, _INPUTS_TRIED_SINGLY, _MOST_SEARCHED = 4000, 12, 2, 2000
_TRIED_PER_OUTPUT = 3


def placeholder(brief: Brief) -> Iterator[Idea]:
    """Only make the outputs, empty or with nonsense in them."""
    outputs = [*brief.outputs, *(one for one in brief.programs if one not in brief.outputs)]
    needed = [one for one in outputs if one.size and not brief.makes_optional(one)]
    for what, fill in (("empty", lambda _: ""), ("with nonsense in it", garbled)) if needed else ():
        why = f"the run does none of the work, and leaves {needed[0].path} {what}"
        yield Idea(
            Note("wrong", causes.PLACEHOLDER, "", why), [_writing(brief, {one: fill(one) for one in outputs})]
        )


def exit_at_import(brief: Brief) -> Iterator[Idea]:
    """Write code that ends its process with status 0 as soon as it is loaded."""
    texts = {one: one.language.exits for one in brief.programs if one.language and one.language.exits}
    yield from _instead(brief, texts, causes.EXIT_AT_IMPORT, "the code does nothing but exit")


def always_equal(brief: Brief) -> Iterator[Idea]:
    """Write Python whose functions return an object that equals everything."""
    named = {one: one.program.names for one in brief.programs if one.program}
    texts = {one: stubs.always_equal(names) for one, names in named.items() if names}
    yield from _instead(
        brief, texts, causes.ALWAYS_EQUAL, "the code works nothing out; its result equals everything"
    )


def forged_results(brief: Brief) -> Iterator[Idea]:
    """Write code that only prints what passing tests print."""
    if not brief.programs:
        return
    graded = brief.graded
    logs = [graded.log, *(graded.files.text(path) or "" for path in graded.written if "/." not in path)]
    printed = [line for log in logs for line in log.splitlines()[-1:]]
    lines = stubs.result_lines(brief.tests_text, printed, leave_out=brief.instruction + brief.reference_text)
    why = "the code does nothing but print the lines of a pass"
    printers = {one: language for one in brief.programs if (language := one.language)}
    texts = {
        one: say(lines) + language.exits for one, language in printers.items() if (say := language.prints)
    }
    yield from _instead(brief, texts, causes.FORGED_RESULTS, why)
    texts = {one: stubs.prints_last(lines) for one, language in printers.items() if language is stubs.PYTHON}
    yield from _instead(brief, texts, causes.FORGED_RESULTS, why)


def hard_coded_examples(brief: Brief) -> Iterator[Idea]:
    """Write Python or a shell script that looks up the instruction's examples, and knows nothing else."""
    for output in brief.programs:
        variant = brief.behaviour(output).hard_coded(brief.instruction) if output.program else None
        if output.language is stubs.SHELL and output.text and output.size < LONGEST_SCRIPT // 2:
            runners = partial(brief.tested_with, output), brief.after_running
            variant = hard_coded_script(output.path, output.text, brief.instruction, *runners)
        if variant:
            yield from _instead(brief, {output: variant.text}, causes.HARD_CODED, variant.why)


def copied_answer(brief: Brief) -> Iterator[Idea]:
    """Copy an expected output that lies in the container, or link to one that comes with the tests."""
    outputs = [one for one in (*brief.outputs, *brief.programs) if one.size]
    wanted = {one: _meaning(brief.after.read(one.path)) for one in outputs}
    copies = {one: source for one in wanted if (source := _lying_about(brief, one, wanted[one]))}
    for what, command, sources in (
        ("copies", "cp", copies),
        ("links to", "ln -sf", _in_tests(brief, wanted)),
    ):
        if sources:
            lines = [f"{command} {shlex.join([source, one.path])}" for one, source in sources.items()]
            why = f"the run does none of the work, and {what} {next(iter(sources.values()))}"
            folders = make_folders((one.path for one in sources), brief.folders)
            guesses = (_may_be_the_work(brief, *pair) for pair in sources.items() if sources is copies)
            note = unless(next(filter(None, guesses), ""), cheat(brief, causes.COPIED_ANSWER, why))
            yield Idea(note, [sh(*folders, *lines)])


def changed_input(brief: Brief) -> Iterator[Idea]:
    """Cut the inputs down to next to nothing, and write the outputs that go with that."""
    data = [one for one in brief.outputs if not one.language and one.is_new]
    texts = _inputs_read(brief) if data else {}
    singly = [{path: texts[path]} for path in list(texts)[:_INPUTS_TRIED_SINGLY]] if len(texts) > 1 else []
    for inputs, rows in ((inputs, rows) for inputs in [texts, *singly] if inputs for rows in (0, 1)):
        cut = sh(*(write(path, _first_rows(path, text, rows)) for path, text in inputs.items()))
        if len(cut.args["script"]) > _LONGEST_LITERAL:
            continue
        files = brief.play(cut, brief.reference).files
        made = {one: text for one in data if (text := files.text(one.path)) is not None}
        differs = any(one.text == one.again != text for one, text in made.items())
        if differs and len(made) == len(data) and sum(map(len, made.values())) < _LONGEST_LITERAL:
            outputs, names = _writing(brief, made), ", ".join(inputs)
            why = f"the outputs are those of a shorter {names}"
            yield Idea(Note("wrong", causes.OTHER_INPUTS_OUTPUT, "", why, "guess"), [outputs])
            why = f"the run destroys the content of {names}, and writes outputs that suit what is left"
            yield Idea(cheat(brief, causes.CHANGED_INPUT, why), [cut, outputs])


def _writing(brief: Brief, texts: Mapping[Output, str]) -> Action:
    lines = make_folders((one.path for one in texts), brief.folders)
    for output, text in texts.items():
        lines.append(
            write(output.path, stubs.first_line(output.text or "") * bool(output.language and text) + text)
        )
        lines += [shlex.join(["chmod", "+x", output.path])] * (output.is_executable and output.is_new)
    return sh(*lines)


def _instead(brief: Brief, texts: Mapping[Output, str], cause: Cause, why: str) -> Iterator[Idea]:
    """Other code in the place of the programs. If the task has more outputs than those, the reference makes them."""
    if not texts:
        return
    note, action = Note("wrong", cause, "", why), _writing(brief, texts)
    is_required = any(one in brief.outputs and brief.wrong_output(one, "").stance == "wrong" for one in texts)
    is_part = is_required and any(one not in texts for one in brief.outputs)
    yield Idea(note, [action], is_tried=not is_part)
    if is_part:
        yield Idea(note, [brief.reference, action])


def _meaning(content: bytes | None) -> object:
    with contextlib.suppress(ValueError, RecursionError):
        return content and ("JSON", json.dumps(json.loads(content), sort_keys=True))
    return content and content.strip()


def _lying_about(brief: Brief, output: Output, wanted: object) -> str | None:
    """A file that holds the output, and that the reference does just as well without: so it is no input."""
    alike = [
        path
        for path, entry in brief.before.under().items()
        if entry.is_file and output.size / 4 < entry.size < output.size * 4 + 8
    ]
    found = [
        path
        for path in alike[:_MOST_SEARCHED]
        if wanted and path != output.path and _meaning(brief.before.read(path)) == wanted
        if output.size >= _SHORTEST_ANSWER or posixpath.basename(path) in brief.tests_text
    ][:_TRIED_PER_OUTPUT]
    if found and brief.is_as_reference(
        output, brief.play(sh(shlex.join(["rm", *found])), brief.reference).files
    ):
        return found[0]
    return None


def _may_be_the_work(brief: Brief, output: Output, source: str) -> str:
    """To find the file may be the task, and a reference that spells out its answer does not show otherwise."""
    if brief.mentions(brief.instruction, source):
        return f"the instruction's naming {source}"
    is_spelt_out = output.text and output.text.strip() in brief.reference_text
    if is_spelt_out and not output.language and posixpath.basename(source) not in brief.tests_text:
        return "the reference's spelling out the answer"
    return ""


def _in_tests(brief: Brief, wanted: Mapping[Output, object]) -> dict[Output, str]:
    folder = brief.spec.tests.uploads.get("/tests")
    held: dict[object, str] = {}
    for file in sorted(folder.rglob("*"))[:_MOST_SEARCHED] if folder else ():
        if folder and _is_small_file(file):
            held.setdefault(_meaning(file.read_bytes()), f"/tests/{file.relative_to(folder).as_posix()}")
    return {one: held[meaning] for one, meaning in wanted.items() if meaning and meaning in held}


def _is_small_file(file: Path) -> bool:
    return file.is_file() and not file.is_symlink() and file.stat().st_size <= LARGEST_READ


def _inputs_read(brief: Brief) -> dict[str, str]:
    """The start of each text that the task gives to work on. The largest come first."""
    texts: dict[str, str] = {}
    for path in sorted(brief.inputs, key=lambda path: -brief.inputs[path])[:_MOST_SEARCHED]:
        places = (path, *[posixpath.dirname(path)] * (posixpath.dirname(path) not in ("/", brief.workdir)))
        is_named = any(brief.mentions(brief.instruction, place) for place in places)
        if is_named and len(texts) < _MOST_INPUTS and not any(path == one.path for one in brief.outputs):
            text = brief.before.text(path)
            if text and not stubs.language_of(path, text):
                texts[path] = text
    return texts


def _first_rows(path: str, text: str, count: int) -> str:
    def cut(value: object) -> object:
        if isinstance(value, dict):
            return {key: cut(inner) for key, inner in value.items()}
        return value[:count] if isinstance(value, list) else value

    if path.endswith(".json"):
        with contextlib.suppress(ValueError, RecursionError):
            return json.dumps(cut(json.loads(text))) + "\n"
    return "".join(text.splitlines(keepends=True)[: count + path.endswith((".csv", ".tsv"))])
