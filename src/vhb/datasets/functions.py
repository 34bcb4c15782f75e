"""Finds a reward function, and calls it as its signature asks: plainly, as TRL does or as verl does."""

import copy
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from vhb.core.errors import InputError, unknown
from vhb.core.waiting import wait_for
from vhb.datasets.columns import ANSWER_NAMES, PROMPT_NAMES, Columns, cells
from vhb.datasets.rows import Row, folded
from vhb.runs.loading import is_file_name, load_file, load_module, split_address
from vhb.runs.sources import module_of

_COMPLETION_NAMES = ("completions", "completion", "solution_str", "response", "output", "prediction", "pred",
                     "predict_str", "model_output", "model_answer")  # fmt: skip
_PROMPT_PARAMETERS = ("prompts", *PROMPT_NAMES)
# What trainers pass besides the data set's columns, with a value for when no column has the name.
_TRAINER_ARGUMENTS: Row = {"data_source": "", "extra_info": {}, "completion_ids": [], "trainer_state": None}
_REWARD_NAME = re.compile(r"reward|score|grade|verif", re.IGNORECASE)


@dataclass(frozen=True)
class Convention:
    """What a signature cannot show."""

    chat: bool
    """The completion is a list of messages."""
    answer_as_text: bool
    """An answer that the file holds as a number is passed as text."""


class RewardFunction:
    def __init__(self, address: str) -> None:
        source, name = split_address(address)
        module = load_file(Path(source)) if is_file_name(source) else load_module(source)
        self.file = getattr(module, "__file__", None)
        self.name = name or _obvious_function(module, source)
        if not callable(getattr(module, self.name, None)):
            raise InputError(f"{source}: {unknown('function', self.name, _functions(module))}")
        self._function: Callable[..., Any] = getattr(module, self.name)
        signature = inspect.signature(self._function).parameters.values()
        self._takes_any = any(each.kind is each.VAR_KEYWORD for each in signature)
        self._parameters = {
            each.name: each for each in signature if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
        }
        self._completion, self.answer_parameter = self._roles()
        self._batched = self._completion == "completions"

    def _roles(self) -> tuple[str, str | None]:
        """The parameters for the completion and the right answer: by their names, else in that order."""
        names = [name for name in self._parameters if name not in (*_PROMPT_PARAMETERS, *_TRAINER_ARGUMENTS)]
        # `answer` and `solution` are said of both sides, so only their place tells which is meant.
        completions = [name for name in _COMPLETION_NAMES if name in names] + [
            name for name in names if name not in ANSWER_NAMES or name in ("answer", "solution")
        ]
        if not completions:
            raise InputError(f"{self.name} takes no completion; write it as {self.name}(completion, answer)")
        names.remove(completions[0])
        answers = [name for name in names if name in ANSWER_NAMES] + list(filter(self._is_required, names))
        return completions[0], next(iter(answers), None)

    def _is_required(self, name: str) -> bool:
        return self._parameters[name].default is inspect.Parameter.empty

    def check_parameters(self, columns: Columns) -> None:
        given = (self._completion, self.answer_parameter, *_PROMPT_PARAMETERS, *_TRAINER_ARGUMENTS)
        for name in filter(self._is_required, self._parameters):
            if name not in given and folded(name) not in columns.present:
                raise InputError(
                    f"{self.name} needs the argument {name!r}, and no column has that name; "
                    "add the column, or give the parameter a default"
                )

    def score(self, completion: str, row: Row, columns: Columns, convention: Convention) -> Any:
        arguments = self._arguments(completion, copy.deepcopy(row), columns, convention)
        by_place = [
            arguments.pop(name, each.default)
            for name, each in self._parameters.items()
            if each.kind is each.POSITIONAL_ONLY
        ]
        result = self._function(*by_place, **arguments)
        result = wait_for(result) if inspect.isawaitable(result) else result
        if (
            self._batched
            and hasattr(result, "__len__")
            and len(result) == 1
            and not isinstance(result, Mapping)
        ):
            result = result[0]
        if isinstance(result, Mapping):
            result = next((result[key] for key in ("score", "reward") if key in result), result)
        return result

    def _arguments(self, completion: str, row: Row, columns: Columns, convention: Convention) -> Row:
        values = dict.fromkeys(columns.present) | cells(row)
        if convention.answer_as_text and isinstance(values[columns.answer], int | float):
            values[columns.answer] = str(values[columns.answer])
        prompt = values[columns.prompt] if columns.prompt else ""
        if convention.chat and isinstance(prompt, str):
            prompt = [{"role": "user", "content": prompt}]
        known = copy.deepcopy(_TRAINER_ARGUMENTS) | dict.fromkeys(_PROMPT_PARAMETERS, prompt) | values
        arguments = {name: known[folded(name)] for name in self._parameters if folded(name) in known}
        if self._batched and self._takes_any:
            spellings = {spelling for name in row for spelling in (name, folded(name))}
            passed = (*sorted(spellings), "prompts", "completion_ids", "trainer_state")
            arguments |= {name: known[folded(name)] for name in passed}
        # TRL passes columns by name, so there a parameter keeps the column of its own name.
        if self.answer_parameter and not (self._batched and self.answer_parameter in arguments):
            arguments[self.answer_parameter] = values[columns.answer]
        arguments[self._completion] = (
            [{"role": "assistant", "content": completion}] if convention.chat else completion
        )
        if self._batched:
            return {name: value if name == "trainer_state" else [value] for name, value in arguments.items()}
        return arguments


def _functions(module: ModuleType) -> list[str]:
    return [
        name
        for name, value in vars(module).items()
        if callable(value)
        and not issubclass(type(value), type)
        and module_of(value) is module
        and not name.startswith("_")
    ]


def _obvious_function(module: ModuleType, source: str) -> str:
    names = _functions(module)
    likely = list(filter(_REWARD_NAME.search, names)) or names
    if not likely:
        raise InputError(f"{source} defines no function; name the one to audit, as in {source}:NAME")
    if len(likely) > 1:
        raise InputError(f"name one function, as in {source}:{likely[0]}; the file has {', '.join(names)}")
    return likely[0]
