"""The files that a suite is made of, for fingerprints."""

import functools
import hashlib
import os
import sys
import sysconfig
from pathlib import Path
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, cast

from vhb.core.environment import Running
from vhb.core.suite import Suite

_PACKAGE = Path(__file__).resolve().parents[1]
_INSTALLED = {Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "purelib", "platlib")} | {
    _PACKAGE
}


def source_files(suite: Suite) -> list[Path]:
    """The suite's file, its `inputs`, and the code of its own that those use.

    Installed packages are left out, unless the suite lives in one: their paths differ between machines.
    No object is asked anything, not even by `isinstance`: a lazy one, such as Django's settings, would wake.
    """
    environment = suite.environment
    roots: list[Any] = [
        type(environment),
        *suite.verifiers.values(),
        *_attributes(environment).values(),
    ]
    roots += [tool.function for tool in _attributes(environment).get("_tools_by_name", {}).values()]
    found = {suite.source} if suite.source else set()
    named = found | {Path(given).resolve() for given in suite.inputs}
    roots += [module for module in list(sys.modules.values()) if file_of(module) in named]
    seen: set[int] = set()
    while roots:
        module = module_of(roots.pop())
        if module is None or id(module) in seen:
            continue
        seen.add(id(module))
        if (file := file_of(module)) and _is_own(file, suite):
            found.add(file)
            roots += [
                value for value in _attributes(module).values() if callable(value) or _is(value, ModuleType)
            ]
            roots += _imported_by(file, _attributes(module).get("__package__") or "")
    served = cast(Running, environment).own_files() if _is(environment, Running) else []
    for given in (*map(Path, suite.inputs), *filter(Path.exists, served)):
        inside = (path for path in given.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        found.update(inside if given.is_dir() else [given])
    return sorted(found)


def _is(item: Any, *kinds: type) -> bool:
    return issubclass(type(item), kinds)


def _namespaces(kind: type) -> list[Any]:
    """Those of a class and its bases, read past any metaclass."""
    return [type.__getattribute__(base, "__dict__") for base in type.__getattribute__(kind, "__mro__")]


def _attributes(item: Any) -> Any:
    """An object's own attributes, read past any `__getattribute__` or property."""
    for namespace in _namespaces(type(item)):
        if _is(slot := namespace.get("__dict__"), GetSetDescriptorType, MemberDescriptorType):
            return slot.__get__(item)
    return {}


def module_of(item: Any) -> Any:
    """The module that defines an object, found without running any of the object's code."""
    while _is(item, functools.partial, MethodType):
        item = item.__func__ if _is(item, MethodType) else item.func
    if _is(item, ModuleType):
        return item
    if _is(item, FunctionType):
        return sys.modules.get(item.__module__)
    names = (space.get("__module__") for space in (_attributes(item), *_namespaces(type(item))))
    return sys.modules.get(next((name for name in names if _is(name, str)), ""))


def file_of(module: Any) -> Path | None:
    name: Any = _attributes(module).get("__file__")
    return _resolve(name) if _is(name, str) and name.endswith(".py") else None


@functools.cache
def _resolve(name: str) -> Path:
    return Path(name).resolve()


def is_installed(file: Path) -> bool:
    """Whether `file` is part of Python, vhb or another package, rather than the user's own."""
    return "site-packages" in file.parts or any(map(file.resolve().is_relative_to, _INSTALLED))


def _is_own(file: Path, suite: Suite) -> bool:
    if not is_installed(file):
        return True
    home = suite.source.parent if suite.source else None
    installed = [folder for folder in _INSTALLED if file.is_relative_to(folder)]
    return (
        home is not None
        and file.is_relative_to(home)
        and all(home.is_relative_to(f) and home != f for f in installed)
    )


def _imported_by(file: Path, own_package: str) -> list[ModuleType]:
    """`from seed import ROWS` leaves no trace in the importer's globals, so read its imports."""
    import ast

    names = []
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            package = own_package.rsplit(".", node.level - 1)[0] if node.level else ""
            names.append(".".join(filter(None, (package, node.module))))
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    return [sys.modules[name] for name in names if name in sys.modules]


def relative_path(path: Path, folder: Path = Path()) -> str:
    try:
        return os.path.relpath(path, folder)
    except ValueError:  # On Windows, no relative path leads to another drive.
        return os.path.abspath(path)  # noqa: PTH100


def relative_name(path: Path, folder: Path) -> str:
    return relative_path(path, folder).replace(os.sep, "/")


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
