"""Gives a program's local variables other names."""

import ast
import re
from itertools import count

from vhb.terminal.programs.syntax import Function, Program, edited, parse

# Code that uses these can see its own names.
_LOOKS_AT_NAMES = {"locals", "vars", "eval", "exec", "dir", "inspect", "_getframe", "query"}


def with_other_locals(program: Program, keep: str) -> str | None:
    """None if nothing can be renamed. Names that `keep` holds stay, as do those that the agent was given."""
    words = set(re.findall(r"\w+", program.text))
    if words & _LOOKS_AT_NAMES:
        return None
    kept = set(re.findall(r"\w\w+", f"{keep} {program.given}")) | set(re.findall(r"`(\w)`", keep))
    fresh = (name for number in count(1) if (name := f"v{number}") not in words)
    inner = {node for function in program.work for part in function.body for node in ast.walk(part)}
    edits = []
    for function in (function for function in program.work if function not in inner):
        names = {name: next(fresh) for name in _locals_of(function) if name not in kept}
        nodes = [node for part in function.body for node in ast.walk(part) if isinstance(node, ast.Name)]
        edits += [program.replace(node, names[node.id]) for node in nodes if node.id in names]
    text = edited(program.text, edits)
    return text if edits and parse(text) else None


def _locals_of(function: Function) -> list[str]:
    """Those that are bound in the function's own scope, and in no other way than by assignment."""
    nodes = list(ast.walk(function))
    # Before Python 3.12 the parser gives no true position inside a formatted string.
    formatted = [part for node in nodes if isinstance(node, ast.JoinedStr) for part in ast.walk(node)]
    in_classes = [part for node in nodes if isinstance(node, ast.ClassDef) for part in ast.walk(node)]
    barred = {node.id for node in (*formatted, *in_classes) if isinstance(node, ast.Name)}
    for node in nodes:
        if isinstance(node, ast.Global | ast.Nonlocal):
            barred.update(node.names)
        elif isinstance(node, ast.alias):
            barred.add(node.asname or node.name.partition(".")[0])
        elif not isinstance(node, ast.keyword):
            barred.update(
                name for key in ("arg", "name", "rest") if isinstance(name := getattr(node, key, 0), str)
            )
    scopes = Function | ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
    nested = {part for node in nodes[1:] if isinstance(node, scopes) for part in ast.walk(node)}
    stored = (
        n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store) and n not in nested
    )
    return [name for name in dict.fromkeys(stored) if name not in barred]
