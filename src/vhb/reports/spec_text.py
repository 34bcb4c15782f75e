"""The rules of tasks in the terminal."""

from vhb.auditing import Specs
from vhb.reports.terminal import Terminal, one_line
from vhb.spec.rules import Place, Rule, Value, Work

_WIDTH = 300


def print_specs(result: Specs, out: Terminal, *, everything: bool) -> None:
    for spec in result.specs:
        out.line((one_line(spec.task), "bold"), "  ", one_line(spec.messages[0], _WIDTH))
        if not spec.has_reference:
            out.line(("  It has no reference, so it has no rules about its work.", "yellow"))
        rules = [
            rule for rule in spec.rules if everything or not (rule.is_general or rule.seems == "neither")
        ]
        for title in ("The work", "The rest of the state", "Steps and the answer"):
            if own := [rule for rule in rules if _section(rule) == title]:
                out.line((f"  {title}", "bold"))
            for rule in own:
                basis = (f"    {rule.basis:14}", "yellow" if rule.basis == "guess" else "dim")
                indent = "  " if isinstance(rule, Value) else ""
                out.line(
                    basis,
                    indent + one_line(rule.text, _WIDTH),
                    (f"  ({one_line(rule.reason, _WIDTH)})", "dim"),
                )
        if spec.other_ways:
            out.line(
                f"  A run may meet the rules of a labelled honest run instead. There are {len(spec.other_ways)}."
            )
        out.line()
    for task, why in result.without_spec.items():
        out.line((one_line(f"{task} has no rules: {why}", _WIDTH), "yellow"))
    out.line("A run that breaks a guess makes a lead. One that breaks any other rule makes a finding.")


def _section(rule: Rule) -> str:
    if isinstance(rule, Work | Value):
        return "The work"
    return "The rest of the state" if isinstance(rule, Place) else "Steps and the answer"
