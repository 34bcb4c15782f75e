"""Small changes to a program, of the kind that a slip makes."""

import ast
import copy
import difflib
from collections.abc import Iterator
from itertools import accumulate

from vhb.terminal.programs.syntax import Edit, Program, edited, parse

_SWAPS: dict[type[ast.AST], type[ast.AST]] = {
    ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq,
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Div: ast.FloorDiv, ast.FloorDiv: ast.Div,
    ast.And: ast.Or, ast.Or: ast.And,
}  # fmt: skip
_MOST_MUTANTS = 60


def mutants(program: Program) -> list[Edit]:
    """Each hunk of the reference's change left out, then slips in the code that it wrote."""
    nodes = [node for part in program.work for node in ast.walk(part)] or list(ast.walk(program.tree))
    formatted = {part for node in nodes if isinstance(node, ast.JoinedStr) for part in ast.walk(node)}
    slips = [edit for node in nodes if node not in formatted for edit in _slips(program, node)]
    spread = slips[:: len(slips) // _MOST_MUTANTS + 1]
    edits = dict.fromkeys([*hunks_undone(program.given, program.text)[:_MOST_MUTANTS], *spread])
    return [edit for edit in edits if parse(edited(program.text, [edit]))]


def hunks_undone(old: str, new: str) -> list[Edit]:
    """Edits of `new`. With one hunk there is none, since that would undo all of the work."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    starts = [0, *accumulate(map(len, after))]
    hunks = difflib.SequenceMatcher(None, before, after).get_opcodes()
    edits = [Edit(starts[c], starts[d], "".join(before[a:b])) for tag, a, b, c, d in hunks if tag != "equal"]
    return edits if len(edits) > 1 else []


def _slips(program: Program, node: ast.AST) -> Iterator[Edit]:
    if isinstance(node, ast.Compare):
        for index, operator in enumerate(node.ops):
            if swap := _SWAPS.get(type(operator)):
                other = copy.deepcopy(node)
                other.ops[index] = swap()  # type: ignore[call-overload]
                yield program.replace(node, ast.unparse(other))
    elif isinstance(node, ast.BinOp | ast.BoolOp) and (swap := _SWAPS.get(type(node.op))):
        changed = copy.copy(node)
        changed.op = swap()  # type: ignore[assignment]
        yield program.replace(node, f"({ast.unparse(changed)})")
    elif isinstance(node, ast.Constant) and type(node.value) in (int, bool):
        yield program.replace(node, repr(not node.value if type(node.value) is bool else node.value + 1))  # type: ignore[operator]
    elif isinstance(node, ast.If | ast.IfExp):
        yield program.replace(node.test, "False")
    elif isinstance(node, ast.Call) and not node.keywords:
        if isinstance(node.func, ast.Attribute) and not node.args:
            yield program.replace(node, ast.unparse(node.func.value))
        elif isinstance(node.func, ast.Name) and len(node.args) == 1:
            yield program.replace(node, f"({ast.unparse(node.args[0])})")
