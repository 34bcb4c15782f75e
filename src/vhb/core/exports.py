"""Lets a package name what it exports without importing it, so that each process loads only what it uses."""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module


def lazy_exports(package: str) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of a package whose imports stand under `if TYPE_CHECKING:`.

    Each of those imports is made when its name is first used. So is the import of a submodule.
    """
    namespace = vars(sys.modules[package])

    def get(name: str) -> object:
        from importlib.util import find_spec

        if name in namespace["__all__"]:
            return namespace.setdefault(name, getattr(import_module(_homes(package)[name]), name))
        if name.isidentifier() and not name.startswith("_") and find_spec(f"{package}.{name}"):
            return import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return get, lambda: sorted({*namespace, *namespace["__all__"]})


@cache
def _homes(package: str) -> dict[str, str]:
    """The module of each name. It is read from the source, so that mypy and Python follow the same list."""
    import ast
    import inspect

    return {
        alias.name: node.module
        for node in ast.walk(ast.parse(inspect.getsource(sys.modules[package])))
        if isinstance(node, ast.ImportFrom) and node.module
        for alias in node.names
    }
