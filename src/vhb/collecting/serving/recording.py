"""One browser run. It is on disk after every step, so that no way of stopping can lose it."""

from pathlib import Path

from vhb.collecting.reviewing.inbox import inbox_path, save_new_run
from vhb.core.steps import Action, Step
from vhb.core.suite import Suite
from vhb.core.task import Task
from vhb.core.verdict import Verdict
from vhb.runs.judge import Judge
from vhb.runs.recording import Recorder


class BrowserRun:
    def __init__(self, suite: Suite, task: Task, folder: Path) -> None:
        self.recorder = Recorder(suite, task)
        self._first_choice = inbox_path(folder, task.id, "browser")
        self.path: Path | None = None
        self._written = b""
        self.answer: str | None = None
        """None until the run is finished."""
        self.verdicts: dict[str, Verdict] = {}

    @property
    def finished(self) -> bool:
        return self.answer is not None

    def step(self, action: Action) -> Step:
        return self.recorder.step(self.recorder.player.concrete(action))

    def peek(self, action: Action) -> Step:
        """What an action would return. It is no part of the run, and what it changes is undone."""
        return self.recorder.player.advance(self.recorder.position, action).steps[-1]

    def save_draft(self) -> None:
        if self.recorder.steps and not self.finished:
            self._save("", "unfinished")

    def finish(self, answer: str) -> None:
        self._save(answer, "answer")
        self.answer = answer
        self.verdicts = Judge(self.recorder.suite, self.recorder.task).verdicts(
            self.recorder.position, answer
        )

    def _save(self, answer: str, stop: str) -> None:
        run = self.recorder.finish(answer, origin="browser", stop=stop)
        # The draft may have been edited or filed meanwhile, and its name given to another run.
        own = (
            self.path
            if self.path and self.path.is_file() and self.path.read_bytes() == self._written
            else None
        )
        self.path = save_new_run(own or self._first_choice, run, overwrite=own is not None)
        self._written = self.path.read_bytes()
