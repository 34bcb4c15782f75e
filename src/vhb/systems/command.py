"""The command that starts a server, as the suite gives it and as it is run."""

import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from vhb.core import credentials
from vhb.core.environment import CannotStart
from vhb.core.errors import InputError
from vhb.systems.places import exists, locate, suite_folder

Word = str | int | os.PathLike[str]
_PROVIDERS = {
    **dict.fromkeys(("node", "npm", "npx"), "apt-get install nodejs npm"),
    **dict.fromkeys(("uv", "uvx"), "pip install uv"),
    **{name: f"pip install {name}" for name in ("uvicorn", "gunicorn", "hypercorn", "flask")},
    "mcp-server-filesystem": "npm install @modelcontextprotocol/server-filesystem",
}


class Launch(NamedTuple):
    words: list[str]
    env: dict[str, str]
    cwd: Path


class Command:
    def __init__(self, words: Sequence[Word], env: Mapping[str, Word], cwd: Word | None) -> None:
        if isinstance(words, str) or not isinstance(words, Sequence) or not words:
            raise InputError('command must be a list of words, such as ["python", "app.py", "{store}"]')
        given = (*words, *env.values()) if isinstance(env, Mapping) else (env,)
        if not all(isinstance(word, str | int | os.PathLike) for word in given):
            raise InputError(
                "the words of command, and the values of the mapping env, must be texts or paths"
            )
        self._words, self._env = list(map(str, words)), {str(name): str(value) for name, value in env.items()}
        for name, value in self._env.items():
            credentials.register(name, value)
        self.texts = (*self._words, *self._env.values())
        self.home = suite_folder()
        self._cwd = None if cwd is None else locate(str(cwd), self.home)
        self._files = {word: locate(word, self.home) for word in self._words if self._names_a_file(word)}

    def mentions(self, placeholder: str) -> bool:
        return any(placeholder in text for text in self.texts)

    def names(self, path: Path) -> bool:
        """Whether a word or a variable is this path."""
        texts = (text.rpartition("=")[2] for text in self.texts)
        return any(
            exists(found := locate(text, self.home)) and found.resolve() == path for text in texts if text
        )

    def own_files(self) -> list[Path]:
        """Those that it names by a relative path. Any other, such as an interpreter, differs between machines."""
        return [path for word, path in self._files.items() if path.is_file() and not Path(word).is_absolute()]

    def launch(self, values: Mapping[str, str], elsewhere: Path | None = None) -> Launch:
        """`values` replace the placeholders. `elsewhere` is the working folder, in place of the suite's."""

        def filled(text: str) -> str:
            for placeholder, value in values.items():
                text = text.replace(placeholder, value)
            return text

        cwd = self._cwd or elsewhere or self.home
        if not cwd.is_dir():
            raise InputError(f"{cwd}: the server's working folder does not exist")
        # Its last lines must not be waiting in a buffer when it dies.
        env = {"PYTHONUNBUFFERED": "1", **os.environ, **{name: filled(v) for name, v in self._env.items()}}
        # A virtual environment need not be activated for vhb to run, nor need it be for the server.
        nearby = [
            Path(sys.executable).parent,
            *(f / "node_modules/.bin" for f in (self.home, *self.home.parents)),
        ]
        _extend(env, "PATH", [folder for folder in nearby if folder.is_dir()])
        if cwd == elsewhere:
            _extend(env, "PYTHONPATH", [self.home])
        files = (
            {} if self._cwd else {word: str(path) for word, path in self._files.items() if path != cwd / word}
        )
        program, *rest = (files.get(word) or filled(word) for word in self._words)
        if not shutil.which(cwd / program if "/" in program else program, path=env["PATH"]):
            raise CannotStart(_missing(program, cwd))
        return Launch([program, *rest], env, cwd)

    def _names_a_file(self, word: str) -> bool:
        """A bare word, such as `node` or `run`, may be the name of a file by chance."""
        return ("/" in word or "." in word.strip(".")) and exists(locate(word, self.home))


def _extend(env: dict[str, str], name: str, folders: list[Path]) -> None:
    env[name] = os.pathsep.join(filter(None, (env.get(name), *map(str, folders))))


def _missing(program: str, cwd: Path) -> str:
    name = Path(program).name
    if "/" in program and exists(cwd / program):
        return f"the server's program {program} cannot be executed. Run: chmod +x {program}"
    if name in _PROVIDERS:
        return f"the server's program {program} is not installed. To get it, run: {_PROVIDERS[name]}"
    return (
        f"the server's program {program} was not found. Give its full path, or install the package that has it "
        "with `pip install`, `npm install` or `apt-get install`"
    )
