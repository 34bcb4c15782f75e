"""Asks a person in the terminal."""

import sys
from collections.abc import Mapping, Sequence

import typer

from vhb.core.errors import InputError
from vhb.reports.terminal import Terminal


class Prompter:
    """`if_ended` is the error for an input that ends, as a script's does."""

    def __init__(self, out: Terminal, if_ended: str) -> None:
        self._out, self._if_ended = out, if_ended

    def explain(self, choices: Mapping[str, str]) -> None:
        for word, meaning in choices.items():
            self._out.line("  ", (word[0], "bold underline"), f"{word[1:]:8}", (meaning, "dim"))

    def choose(self, question: str, words: Sequence[str]) -> str:
        while True:
            typed = self.text(f"{question} [{'/'.join(word[0] for word in words)}]").casefold()
            for word in words:
                if word.startswith(typed):
                    return word
            self._out.line((f"Type one of: {', '.join(words)}", "yellow"))

    def press(self, question: str, words: Sequence[str]) -> str:
        """As `choose`, but at a keyboard one key is enough."""
        if not sys.stdin.isatty():
            return self.choose(question, words)
        by_key = {word[0]: word for word in words}
        self._out.console.print(f"{question} [{'/'.join(by_key)}]: ", end="")
        try:
            while (key := typer.getchar().casefold()) not in by_key:
                pass
        except EOFError:
            raise self._ended() from None
        self._out.line(by_key[key])
        return by_key[key]

    def text(self, question: str) -> str:
        try:
            while not (typed := input(f"{question}: ").lstrip("\ufeff").strip()):
                pass
        except EOFError:
            raise self._ended() from None
        return typed

    def _ended(self) -> InputError:
        self._out.line()
        return InputError(self._if_ended)
