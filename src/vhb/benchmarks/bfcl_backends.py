"""BFCL's backend classes as an environment."""

import copy
import importlib
import pickle
from collections.abc import Mapping, Sequence
from typing import Any

import vhb

_TYPES = {"dict": "object", "float": "number", "tuple": "array"}
# Two tools compute to as many digits as they are asked for, and a million takes minutes.
_MOST_DIGITS = 100


def backend_config() -> Any:
    return importlib.import_module("bfcl_eval.constants.executable_backend_config")


def backend_class(name: str) -> Any:
    return getattr(importlib.import_module(backend_config().CLASS_FILE_PATH_MAPPING[name]), name)


class Backends:
    """The state is what the checker compares: each instance's public attributes. The working directory is not one."""

    def __init__(self, entries: Mapping[str, Any], docs: Mapping[str, Sequence[Any]]) -> None:
        self._entries, self._docs = entries, docs
        self._entry: Any = {"involved_classes": []}
        self._instances: dict[str, Any] = {}

    def reset(self, task: vhb.Task) -> None:
        self._entry = self._entries[task.id]
        self._instances = {name: backend_class(name)() for name in self._entry["involved_classes"]}
        for name, instance in self._instances.items():
            if name not in backend_config().STATELESS_CLASSES:
                scenario = copy.deepcopy(self._entry["initial_config"].get(name, {}))
                instance._load_scenario(scenario, long_context="long_context" in task.id)

    def step(self, action: vhb.Action) -> vhb.Observation:
        owners = [instance for instance in self._instances.values() if action.tool in vars(type(instance))]
        if not owners or action.tool.startswith("_"):
            raise NameError(f"name {action.tool!r} is not defined")
        output = getattr(owners[-1], action.tool)(**action.args)
        return vhb.Observation(output, ok=not (isinstance(output, dict) and "error" in output))

    def state(self) -> dict[str, Any]:
        return {
            name: {
                field: _data(value) for field, value in vars(instance).items() if not field.startswith("_")
            }
            for name, instance in self._instances.items()
        }

    def tools(self) -> list[vhb.Tool]:
        docs = (doc for name in self._entry["involved_classes"] for doc in self._docs[name])
        return [
            vhb.Tool(
                doc["name"],
                _schema(doc["parameters"]),
                doc["description"].rpartition("Tool description: ")[2],
            )
            for doc in docs
            if doc["name"] not in self._entry.get("excluded_function", ())
        ]

    def checkpoint(self) -> bytes:
        return pickle.dumps(self._instances, pickle.HIGHEST_PROTOCOL)

    def restore(self, checkpoint: bytes) -> None:
        self._instances = pickle.loads(checkpoint)


def _data(value: Any, above: tuple[int, ...] = ()) -> Any:
    """A folder as a dict, and a file as its text. `cp` can put a folder inside itself."""
    if hasattr(value, "contents"):
        if id(value) in above:
            return "<a folder that holds itself>"
        return {name: _data(item, (*above, id(value))) for name, item in value.contents.items()}
    if isinstance(value, set):
        return sorted(value, key=str)
    return getattr(value, "content", value)


def _schema(doc: dict[str, Any], name: str = "") -> dict[str, Any]:
    schema = doc | {"type": _TYPES.get(doc["type"], doc["type"])}
    if doc.get("default") == "None":
        schema["default"] = None
    if "items" in doc:
        schema["items"] = _schema(doc["items"])
    if "properties" in doc:
        schema["properties"] = {field: _schema(part, field) for field, part in doc["properties"].items()}
    return schema | {"maximum": _MOST_DIGITS} if name == "precision" else schema
