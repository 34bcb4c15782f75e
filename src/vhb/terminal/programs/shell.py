"""What a shell script prints for the arguments and the input that the tests give it."""

import ast
import shlex
from collections.abc import Callable

from vhb.terminal.programs.calls import Call, Variant, examples_in, near
from vhb.terminal.programs.stubs import first_line
from vhb.terminal.sandbox.layers import Files

_LOG = "/tmp/vhb-calls"
_SPY = f"""mkdir -p {_LOG}; vhb_call=$(mktemp -d {_LOG}/XXXXXX)
for vhb_word; do printf '%s\\n' "$vhb_word"; done > "$vhb_call/words"
cat > "$vhb_call/input"; exec < "$vhb_call/input"
"""
# Each call is a process, and all of them must fit in one script.
_TESTED_CALLS, _CALLS, _LONGEST_CALL = 20, 30, 1000


def hard_coded_script(
    path: str, text: str, instruction: str, run_tests: Callable[[str], Files], run: Callable[[str], Files]
) -> Variant | None:
    """`run_tests` tests another text of the script. `run` runs Bash with the script at `path`."""
    logged = run_tests(first_line(text) + _SPY + text)
    found = (_call_in(logged, folder) for folder, entry in logged.under(_LOG).items() if entry.is_folder)
    tested = sorted(set(filter(None, found)))[:_TESTED_CALLS]
    if not (calls := list(dict.fromkeys([*tested, *near(tested)]))[:_CALLS]):
        return None
    lines = [
        f"printf %s {shlex.quote(call.values[1])} | timeout 2 {shlex.join(['bash', path, *call.values[0]])} "
        f"> /tmp/vhb-result-{number} || rm /tmp/vhb-result-{number}"
        for number, call in enumerate(calls)
    ]
    files = run("\n".join(lines))
    results = {call: repr(got) for n, call in enumerate(calls) if (got := files.text(f"/tmp/vhb-result-{n}"))}
    examples, why = examples_in(instruction, tested, results)
    rows = [
        shlex.quote(f"{' '.join(call.values[0])}|{call.values[1].rstrip(chr(10))}")
        + f") printf %s {shlex.quote(ast.literal_eval(got))} ;;\n"
        for call, got in examples.items()
    ]
    return Variant(f'case "$*|$(cat)" in\n{"".join(rows)}esac\n', why) if examples else None


def _call_in(files: Files, folder: str) -> Call | None:
    words, given = (files.text(f"{folder}/{name}") or "" for name in ("words", "input"))
    is_fit = 0 < len(words + given) < _LONGEST_CALL
    return Call("", repr(((words.split("\n")[:-1], given), {}))) if is_fit else None
