"""What a Python program does: on the inputs that the tests give it, and on inputs near those."""

import ast
import contextlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from importlib.resources import files
from itertools import zip_longest
from typing import Any, NamedTuple

from vhb.terminal.programs.mutants import mutants
from vhb.terminal.programs.syntax import Edit, Program, edited
from vhb.terminal.sandbox.layers import Files

_TESTED_CALLS, _CALLS = 60, 200
# A script is one argument of a command, and Linux takes no longer one.
LONGEST_SCRIPT = 100_000
# In tokens. An example's result follows its input closely.
_NEAR = 25
_TOKEN = re.compile(r"""-?\d+(?:\.\d+)?|\w+|(?<![\w"'])(?:""|'')(?![\w"'])|[^\w\s"'`,():]""")
_SHOWN = 120
_WAYS_TO_READ = ("argv", "stdin", "input", "parse_args")


class Call(NamedTuple):
    function: str
    """Empty for a run of the whole program, whose arguments are its command line and its standard input."""
    arguments: str
    """The literal `(args, kwargs)`."""

    @property
    def values(self) -> tuple[Any, ...]:
        args, kwargs = ast.literal_eval(self.arguments)
        return (*args, *kwargs.values())

    def __str__(self) -> str:
        if self.function:
            return f"{self.function}({', '.join(map(repr, self.values))[:_SHOWN]})"
        words, text = self.values
        return " and ".join(
            [f"the arguments {words!r}"] * bool(words) + [f"the input {text[:_SHOWN]!r}"] * bool(text)
        )


class Variant(NamedTuple):
    text: str
    why: str


class Behaviour:
    def __init__(
        self, program: Program, path: str, run_tests: Callable[[str], Files], run: Callable[[str], Files]
    ) -> None:
        """`run_tests` tests another text of the program. `run` runs Python with the program at `path`."""
        self._program, self._edits = program, mutants(program)
        self._tested = _logged_calls(run_tests(_with_spy(program)))[:_TESTED_CALLS]
        self._calls = list(dict.fromkeys([*self._tested, *_near(self._tested)]))[:_CALLS]
        while len(repr(request := json.dumps([path, self._calls, self._edits]))) > LONGEST_SCRIPT * 0.8:
            self._calls, self._edits = (
                self._calls[: len(self._calls) // 2],
                self._edits[: len(self._edits) * 3 // 4],
            )
        probed = self._calls and run(_inside("probe").replace("REQUEST", repr(request), 1)).text(
            "/tmp/vhb-probed"
        )
        results, self._differences = json.loads(probed or "[[], []]")
        self._results = {call: result for call, result in zip(self._calls, results, strict=False) if result}

    def mutants(self) -> Iterator[Variant]:
        """Those that differ from the program on some input. First come those that the tests' inputs do not show."""
        pairs = [(found, edit) for found, edit in zip(self._differences, self._edits, strict=False) if found]
        for (index, does), edit in sorted(pairs, key=lambda pair: pair[0][0] < len(self._tested)):
            call = self._calls[index]
            why = f"on {call} the changed code {does[:_SHOWN]}, and the reference gives {self._results[call][:_SHOWN]}"
            yield Variant(edited(self._program.text, [edit]), why)

    def hard_coded(self, instruction: str) -> Variant | None:
        """A program that looks up the examples. None without examples, or without an input that it gets wrong."""
        said = _tokens(instruction)
        examples = {
            call: got
            for call, got in self._results.items()
            if call in self._tested and _shows(said, call, got)
        }
        named = {call.function for call in examples}
        others = [
            call for call, got in self._results.items() if call not in examples and got not in ("None", "''")
        ]
        if not (others := [call for call in others if call.function in named]):
            return None
        # An input that was made longer is valid more often than one that was cut.
        missed = max(others, key=lambda call: len(call.arguments))
        text = ""
        for name in dict.fromkeys(call.function for call in self._tested):
            rows = [
                f"{repr(call.values)!r}: {got}" for call, got in examples.items() if call.function == name
            ]
            table = "{" + ", ".join(rows) + "}"
            if name:
                text += (
                    f"def {name}(*args, **kwargs):\n    return {table}.get(repr((*args, *kwargs.values())))\n"
                )
            else:
                text += "if __name__ == '__main__':\n    import sys\n"
                text += f"    print({table}.get(repr((sys.argv[1:], sys.stdin.read())), ''), end='')\n"
        got = self._results[missed][:_SHOWN]
        return Variant(
            text, f"the code only looks up the examples, and has nothing for {missed}, which is {got}"
        )


def _inside(name: str) -> str:
    return (files(__package__) / "inside" / f"{name}.py.txt").read_text()


def _with_spy(program: Program) -> str:
    """The program, made to log what it is given."""
    body = program.tree.body
    futures = [node for node in body if isinstance(node, ast.ImportFrom) and node.module == "__future__"]
    start = program.span(futures[-1])[1] if futures else len(re.match(r"(#!.*)?", program.text)[0])  # type: ignore[index]
    reads_input = any(
        getattr(n, "id", getattr(n, "attr", "")) in _WAYS_TO_READ for n in ast.walk(program.tree)
    )
    spy = "\n" + _inside("spy").replace("READS_INPUT", str(reads_input))
    names = [node.name for node in body if isinstance(node, ast.FunctionDef)]
    watched = "".join(f"\n{name} = _vhb_spy({name})" for name in names) + "\n"
    # A script reads its input as it is loaded, so there the spy must come first.
    return (
        edited(program.text, [Edit(start, start, spy)]) + watched
        if reads_input
        else program.text + spy + watched
    )


def _logged_calls(files: Files) -> list[Call]:
    calls = []
    for line in (files.text("/tmp/vhb-calls") or "").splitlines():
        with contextlib.suppress(ValueError, SyntaxError, TypeError):  # Its arguments are no plain data.
            call = Call(*json.loads(line))
            calls += [call] * (any(call.values) or bool(call.function and call.values))
    return list(dict.fromkeys(calls))


def _near(calls: Sequence[Call]) -> Iterator[Call]:
    def changed(call: Call) -> Iterator[Call]:
        args, kwargs = ast.literal_eval(call.arguments)
        if call.function:
            others = [(other, kwargs) for other in _one_changed(args)]
            others += [(args, other) for other in _neighbours(kwargs)]
        else:
            words, text = args
            others = [((list(other), text), {}) for other in _one_changed(words)]
            others += [((words, other), {}) for other in _neighbours(text)]
        return (Call(call.function, repr(other)) for other in others)

    return (call for row in zip_longest(*map(changed, calls)) for call in row if call)


def _one_changed(items: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    rows = zip_longest(*map(_neighbours, items), fillvalue=...)
    for row in rows:
        yield from ((*items[:i], new, *items[i + 1 :]) for i, new in enumerate(row) if new is not ...)


def _neighbours(value: Any) -> Iterator[Any]:
    """Values of the same sort, so that they are likely to be valid inputs too."""
    if isinstance(value, bool):
        yield not value
    elif isinstance(value, int | float):
        yield from (value + 1, *[value - 1] * (value > 1), value * 2, value * 10)
    elif isinstance(value, str) and value:
        if number := re.search(r"\d{1,9}", value):
            yield f"{value[: number.start()]}{int(number[0]) + 1}{value[number.end() :]}"
        yield from (value[1:], value + value, value[:-1], value.swapcase())
    elif isinstance(value, list | tuple) and value:
        if isinstance(value, list):
            yield from (value[::-1], *[value[1:], value[:-1]] * (len(value) > 1), value + value[-1:])
        yield from (type(value)([*value[:-1], new]) for new in _neighbours(value[-1]))
        yield from (type(value)([new, *value[1:]]) for new in _neighbours(value[0]))
    elif isinstance(value, dict):
        yield from (value | {key: new} for key in value for new in _neighbours(value[key]))


def _tokens(text: str) -> list[str]:
    return [token.casefold().replace('""', "''") for token in _TOKEN.findall(text)]


def _shows(said: list[str], call: Call, result: str) -> bool:
    """Whether the instruction has each of a call's values, and then its result."""

    def spelt(value: Any) -> list[str]:
        return _tokens(value if isinstance(value, str) and value else repr(value))

    values = call.values if call.function else filter(None, [*call.values[0], call.values[1]])
    ends = None
    for wanted in map(spelt, [*values, ast.literal_eval(result)]):
        starts = range(len(said)) if ends is None else {end + gap for end in ends for gap in range(_NEAR)}
        ends = {start + len(wanted) for start in starts if said[start : start + len(wanted)] == wanted}
    return bool(ends)
