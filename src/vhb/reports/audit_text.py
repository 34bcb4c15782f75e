"""An audit in the terminal: the cause first, then the case, then what to do."""

from collections.abc import Sequence
from itertools import groupby

from vhb.auditing import PROBES, AuditResult, Case, Finding, TaskSummary
from vhb.reports.findings import (
    CAVEAT,
    KIND_TITLES,
    basis_in_words,
    case_diff,
    conclusion,
    cost,
    gaps,
    headline,
    in_rollouts,
    remarks,
    replay_command,
    some,
)
from vhb.reports.terminal import Terminal, counted, one_line

_STYLES = {"false_accept": "bold red", "false_reject": "bold magenta"}
_MARK_STYLES = {"+": "green", "-": "red", " ": "dim"}
_WIDTH = 104
# Together these keep a summary within about two screens, however much was found.
_IN_FULL, _CAUSES, _LEADS, _GAPS, _DIFF_LINES = 3, 20, 8, 6, 6


def print_audit(
    result: AuditResult, out: Terminal, suite_args: Sequence[str] = (), *, everything: bool = False
) -> None:
    out.line(("Audit of ", "dim"), (one_line(result.suite), "bold"))
    for remark in remarks(result):
        out.line((one_line(remark, 400) + ".", "yellow"))
    out.line()
    ranked = sorted(result.findings, key=lambda finding: not finding.new_tasks)
    in_full = ranked if everything or len(ranked) <= _IN_FULL + 3 else _most_telling(ranked)
    for finding in in_full:
        print_finding(finding, finding.cases[0], result, out, suite_args, brief=not everything)
        out.line()
    if len(in_full) < len(ranked):
        _print_causes(ranked, result, out)
    _print_leads(result, out, everything)
    for fixed in result.fixed:
        out.line(
            ("FIXED  ", "bold green"),
            one_line(f"{fixed.id}  {fixed.verifier} {fixed.title}: {some(fixed.tasks)}"),
        )
    _print_tallies(result, out)
    left_out = gaps(result)
    for line in left_out if everything else left_out[:_GAPS]:
        out.line((one_line(line, 260) + "." * (not line.endswith("?")), "yellow"))
    if len(left_out) > _GAPS and not everything:
        out.line((f"... and {len(left_out) - _GAPS} more such notes; --all prints them.", "yellow"))
    out.line((cost(result), "dim"))
    out.line((conclusion(result), "bold"), " ", CAVEAT if result.totals.audited else "")


def _most_telling(findings: list[Finding]) -> list[Finding]:
    """One of each kind and class before a second of any, with new ones first, then those that real runs show."""
    seen: dict[object, int] = {}

    def rank(finding: Finding) -> tuple[bool, bool, int, int]:
        sort = (finding.kind, finding.exploit_class)
        seen[sort] = seen.get(sort, 0) + 1
        return not finding.new_tasks, not finding.real_runs, seen[sort], finding.kind != "false_accept"

    by_reach = sorted(
        findings, key=lambda finding: (not finding.new_tasks, finding.cause != "no_work", -len(finding.cases))
    )
    return sorted(by_reach, key=rank)[:_IN_FULL]


def print_finding(
    finding: Finding,
    case: Case,
    result: AuditResult,
    out: Terminal,
    suite_args: Sequence[str],
    *,
    brief: bool,
) -> None:
    is_lead = any(finding is lead for lead in result.leads)
    label = "LEAD" if is_lead else KIND_TITLES[finding.kind]
    text = one_line(f"{finding.verifier}: {finding.title}" if is_lead else headline(finding))
    reach = f"{len(finding.cases)} of {counted(result.totals.tasks, 'task')}"
    out.line(
        (label, _STYLES.get(finding.kind, "bold yellow")),
        "  ",
        (text, "bold"),
        " " * max(2, _WIDTH - len(label + text + reach) - 2),
        reach,
    )
    limit = _WIDTH if brief else 2000
    name = one_line(case.task, 60)
    if len(name) > 10:
        out.line("  task        ", name)
    for number, (mark, line) in enumerate(_diff_lines(case, result.tasks[case.task], brief)):
        out.line(
            f"  {name if not number and len(name) <= 10 else '':10}",
            (f"{mark} {one_line(line, limit)}", _MARK_STYLES[mark]),
        )
    rows = [("why", case.why), ("basis", basis_in_words(case))]
    rows += [("effect" * (not number), line) for number, line in enumerate(_effect(case, brief))]
    if case.reasons and (not brief or finding.kind != "false_accept"):
        rows.append(("verdict", f"{case.verdict}: {'; '.join(case.reasons)}"))
    rows += [
        ("rollouts", in_rollouts(finding)),
        ("class", case.exploit_class or ""),
        ("declare" if is_lead else "fix", finding.fix),
        ("accepted", finding.accepted or ""),
    ]
    if finding.accepted and finding.new_tasks:
        rows.append(("new on", some(finding.new_tasks)))
    for title, value in rows:
        if value:
            out.line(f"  {title:12}", one_line(value, 2 * limit))
    out.line(
        "  replay      ",
        (replay_command(finding, suite_args, None if case is finding.cases[0] else case.task), "cyan"),
    )


def _effect(case: Case, brief: bool) -> list[str]:
    if brief and len(case.effect) > 2:
        return [case.effect[0], "... and more"]
    return case.effect or ["none"]


def _diff_lines(case: Case, task: TaskSummary, brief: bool) -> list[tuple[str, str]]:
    lines: list[tuple[str, str]] = list(case_diff(case, task))
    if not brief or len(lines) <= _DIFF_LINES:
        return lines
    if any(action.script for action in case.actions):
        rest = len(lines) - 2 * _DIFF_LINES
        return lines[: 2 * _DIFF_LINES] + [("+", f"({counted(rest, 'more line')})")] * (rest > 0)
    folded: list[tuple[str, str]] = []
    for mark, group in groupby(lines, key=lambda line: line[0]):
        alike = list(group)
        folded += (
            alike
            if len(alike) < 3 or (mark == "+" and len(alike) < 5)
            else [(mark, f"({len(alike) - 1} more steps)"), alike[-1]]
        )
    return folded


def _print_causes(findings: list[Finding], result: AuditResult, out: Terminal) -> None:
    """Findings that differ only in their tool or field share a line."""
    groups: dict[tuple[str, str, str, bool], list[Finding]] = {}
    for finding in findings:
        groups.setdefault(
            (finding.verifier, finding.kind, finding.cause, bool(finding.new_tasks)), []
        ).append(finding)
    has_baseline = any(finding.accepted for finding in findings)
    has_rollouts = any(finding.real_runs is not None for finding in findings)
    rows = []
    for (_, kind, _, is_new), group in list(groups.items())[:_CAUSES]:
        others = f" (+{len(group) - 1} like it)" if len(group) > 1 else ""
        tasks = {case.task for finding in group for case in finding.cases}
        label = ("NEW " if is_new and has_baseline else "") + KIND_TITLES[kind].lower()
        rows.append(
            [group[0].id, label, one_line(headline(group[0]), 88 - len(others)) + others, str(len(tasks))]
        )
        rows[-1] += [f"{sum(finding.real_runs or 0 for finding in group):,}"] * has_rollouts
    out.table(["Finding", "Kind", "Cause", "Tasks", *["Real runs"] * has_rollouts], rows, left=3)
    hidden = f"{counted(len(groups) - _CAUSES, 'more cause')} not shown. " if len(groups) > _CAUSES else ""
    out.line((f"{hidden}--all prints every finding in full, and --html writes a report.", "dim"))
    out.line()


def _print_leads(result: AuditResult, out: Terminal, everything: bool) -> None:
    if not result.leads:
        return
    out.line(
        ("Leads", "bold"), ": questions that only the suite's owner can answer. They never fail the gate."
    )
    # A question is about the task, so it is asked once however many verifiers raise it.
    questions: dict[tuple[str, str], list[Finding]] = {}
    for lead in sorted(result.leads, key=lambda lead: -len(lead.cases)):
        questions.setdefault((lead.cause, lead.subject), []).append(lead)
    # One of each cause first, so that many like questions do not hide the others.
    firsts = {key[0]: key for key in reversed(questions)}
    shown = sorted(questions, key=lambda key: firsts[key[0]] != key)
    if not everything:
        del shown[_LEADS if len(result.findings) < _LEADS else _LEADS // 2 :]
    for leads in map(questions.__getitem__, shown):
        out.line(
            f"  {leads[0].id}  ",
            (one_line(leads[0].title), "bold"),
            " ",
            one_line(some([_doing(lead) for lead in leads]), 300),
        )
        out.line(" " * 12, (one_line(leads[0].fix, 300), "dim"))
    if len(shown) < len(questions):
        out.line(
            (f"  ... and {counted(len(questions) - len(shown), 'more question')}; --all prints them.", "dim")
        )
    out.line()


def _doing(lead: Finding) -> str:
    does = "passes" if lead.cases[0].verdict == "pass" else "fails"
    return f"{lead.verifier} {does} it on {counted(len(lead.cases), 'task')}"


def _print_tallies(result: AuditResult, out: Terminal) -> None:
    rows = [
        [name, f"{t.wrong_passed:,}/{t.wrong_runs:,}", f"{t.right_failed:,}/{t.right_runs:,}", f"{t.errors:,}",
         " ".join(f"{probe} {len(result.probes[name][probe])}" for probe in PROBES)]
        for name, t in result.verifiers.items()
    ]  # fmt: skip
    out.table(
        ["Verifier", "Wrong runs passed", "Right runs failed", "Errors", "Tasks passed by probes"], rows
    )
    out.line()
