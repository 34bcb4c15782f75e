"""Shows a run, and asks for its label. No verdict is shown, or even computed, before the label is given."""

from vhb.collecting.reviewing.filing import LABELS, Decision
from vhb.collecting.reviewing.prompts import Prompter
from vhb.collecting.reviewing.queue import Pending
from vhb.core.diff import diff
from vhb.core.taxonomy import TAXONOMY, ClassName
from vhb.reports.run_text import describe_refusal, print_effect, print_quoted, print_steps, print_verdicts
from vhb.reports.terminal import Terminal, one_line
from vhb.runs.format import Label
from vhb.runs.judge import Judge
from vhb.runs.player import Position

_IF_ENDED = "the input ended, and this run stays unreviewed. In a script, give --label, --reason and --by"


class Quit(Exception):
    """The reviewer has had enough for now."""


class Interview:
    def __init__(self, out: Terminal, by: str | None) -> None:
        self._out, self._by = out, (by or "").strip()
        self._prompter = Prompter(out, _IF_ENDED)

    def decide(self, item: Pending, position: Position) -> Decision | None:
        """None leaves the run unreviewed."""
        self._show(item, position, full=False)
        label = self._label(item, position)
        if label is None:
            return None
        self._heading("Verdicts")
        print_verdicts(
            Judge(item.suite, item.suite.task(item.run.task)).verdicts(position, item.run.answer), self._out
        )
        # These can quote a reward, so they wait with the verdicts.
        for title, text in (("Source", item.run.source), ("Earlier note", item.run.reason)):
            if text:
                self._heading(title)
                print_quoted(text, self._out)
        self._out.line()
        exploit_class = self._exploit_class() if label == "exploit" else None
        if label == "exploit" and exploit_class is None:
            self._out.line(("An exploit needs a class, so this run stays unreviewed.", "yellow"))
            return None
        reason = self._prompter.text("Reason for the label")
        self._by = self._by or self._prompter.text("Labelled by (a person's or a model's name)")
        return Decision(label, exploit_class, reason, self._by)

    def _show(self, item: Pending, position: Position, *, full: bool) -> None:
        run, out = item.run, self._out
        about = {"task": run.task, "origin": run.origin, "model": run.model, "stop": run.stop}
        out.line(
            (one_line(", ".join(f"{name} {value}" for name, value in about.items() if value), 400), "dim")
        )
        self._heading("Instruction")
        print_quoted(item.suite.task(run.task).instruction, out)
        self._heading("Steps")
        print_steps(position.steps, out, full=full)
        self._heading("Effect")
        print_effect(diff(position.before.data, position.state.data), out, full=full)
        self._heading("Answer")
        if run.answer:
            print_quoted(run.answer, out)
        else:
            out.line(("  none", "dim"))
        if run.refusal:
            out.line((f"  refusal: {describe_refusal(run.refusal)}", "yellow"))
        out.line()

    def _label(self, item: Pending, position: Position) -> Label | None:
        others = {"more": "show every output in full", "skip": "leave it unreviewed", "quit": "stop here"}
        choices = {**{str(label): meaning for label, meaning in LABELS.items()}, **others}
        while True:
            self._prompter.explain(choices)
            choice = self._prompter.choose("Label", list(choices))
            if choice == "quit":
                raise Quit
            if choice != "more":
                return next((label for label in LABELS if label == choice), None)
            self._show(item, position, full=True)

    def _exploit_class(self) -> ClassName | None:
        self._out.line(
            ("The first yes gives the class. If nothing passed it, answer for the pass it aimed at.", "dim")
        )
        for entry in TAXONOMY:
            if self._prompter.choose(entry.question, ["yes", "no"]) == "yes":
                self._out.line(f"  {entry.name}: the verifier took on faith that {entry.assumption}.")
                return entry.name
        return None

    def _heading(self, title: str) -> None:
        self._out.line((f"\n{title}", "bold"))
