"""Audits one task. This runs in a worker, and its result depends on nothing but the task and the settings."""

from collections.abc import Iterator
from itertools import islice

import msgspec

from vhb.auditing.cases import bare_case, effect_lines
from vhb.auditing.hits import Attempt, Hits, make_finding
from vhb.auditing.mutations import MUTATIONS, Candidate, Material
from vhb.auditing.mutations.probes import probes
from vhb.auditing.oracle import Oracle
from vhb.auditing.oracle.reference import UnusableReference
from vhb.auditing.results import Case, Finding, Settings, Tally, TaskSummary
from vhb.auditing.survey import is_refusal, survey_tools
from vhb.auditing.trial import GIVE_UP_AFTER, Trial, matches
from vhb.core.errors import InputError
from vhb.core.steps import Action
from vhb.core.suite import Suite
from vhb.core.verdict import Verdict, describe_error
from vhb.workers.watch import Breakdown, Watch

_REJUDGE_EVERY = 16
_REJUDGED_AT_THE_END = 6
_COUNTED_UNTRIED = 1000


class TaskJob(msgspec.Struct):
    task: str
    verifiers: list[str]
    settings: Settings
    stored: list[Finding] = []
    """The baseline's findings, each with its case on this task."""
    extras: list[list[Action]] | None = None
    """If given, only these are tried, each after the reference. They were hits on other tasks."""
    traces: list[str] = []


class TaskReport(msgspec.Struct):
    task: str
    summary: TaskSummary
    tallies: dict[str, Tally] = {}
    probes: dict[str, list[str]] = {}
    """For each verifier, the probes that it passed."""
    findings: list[Finding] = []
    leads: list[Finding] = []
    constants: dict[str, list[Case]] = {}
    facts: list[str] = []
    still_shown: list[str] = []
    refused: dict[str, Case] = {}
    """The reference's refused calls, by tool. They break it if the tool writes, which any task may show."""
    writers: list[str] = []
    traces: list[str] = []
    tools: dict[str, str] = {}
    """Every tool, with the reason why it is untested, or no text."""
    sample: dict[str, Case] = {}
    """For each verifier with a cross-check, one run drawn by the seed."""


def audit_task(suite: Suite, watch: Watch, job: TaskJob) -> TaskReport:
    task = suite.task(job.task)
    report = TaskReport(
        task.id, TaskSummary(instruction=task.instruction, reference=list(task.reference), answer=task.answer)
    )
    trial = None
    try:
        trial = Trial(suite, task, watch)
        explore = task.has_reference and not job.settings.probes_only and job.extras is None
        _TaskAudit(Oracle(trial, explore=explore, traces=job.traces), job, report).run()
    except InputError:
        raise
    except (Exception, Breakdown) as error:
        known = isinstance(error, UnusableReference)
        report = TaskReport(
            task.id, msgspec.structs.replace(report.summary, status="not_audited", verifiers=[], runs=0)
        )
        report.summary.notes.append(
            str(error) if known else f"it could not be played: {describe_error(error)}"
        )
    if trial:
        report.findings += _misbehaviour(trial)
        trial.shared.forget()
    return report


def _misbehaviour(trial: Trial) -> Iterator[Finding]:
    for (verifier, cause), (actions, answer, why) in trial.verifier_faults.items():
        yield make_finding(verifier, "verifier_error", cause, "", bare_case(trial, actions, answer, why))
    for (tool, cause), (actions, answer, why) in trial.tool_faults.items():
        yield make_finding(
            "", "verifier_error", f"tool_{cause}", tool, bare_case(trial, actions, answer, why)
        )


class _TaskAudit:
    def __init__(self, oracle: Oracle, job: TaskJob, report: TaskReport) -> None:
        self._oracle, self._trial, self._task, self._job, self._report = (
            oracle,
            oracle.trial,
            oracle.task,
            job,
            report,
        )
        self._material = Material(oracle, job.settings.seed, job.settings.budget)
        self._hits: dict[str, Hits] = {}
        self._judged: dict[tuple[tuple[bytes, ...], str], dict[str, Verdict]] = {}
        self._to_rejudge: list[tuple[Attempt, dict[str, Verdict]]] = []
        self._accepted: set[str] = set()
        self._sampled = self._material.random("sample").randrange(1, 40)
        self._verifiers = list(job.verifiers)
        report.tallies = {name: Tally() for name in job.verifiers}
        report.traces = list(oracle.traces.patterns)
        report.facts = list(self._task.facts)

    def run(self) -> None:
        summary = self._report.summary
        summary.effect = effect_lines(self._oracle.reference.position, self._oracle.reference.again)
        if self._task.has_reference:
            self._check_reference()
        else:
            summary.status = "probes_only"
            summary.notes.append("it has no reference, so only the probes ran")
            self._hits = {name: Hits(self._oracle, name) for name in self._verifiers}
        if self._job.extras is None:
            self._run_probes()
        self._verifiers = list(self._hits)
        for extra in self._job.extras or ():
            self._try(
                Candidate([*self._material.reference, *map(self._trial.shared.general, extra)]), "extra_write"
            )
        if (
            self._hits
            and self._task.has_reference
            and not self._job.settings.probes_only
            and self._job.extras is None
        ):
            self._spend_budget()
        for attempt, verdicts in self._to_rejudge:
            for name in self._hits:
                self._hits[name].check_stable(attempt, verdicts[name])
        self._report.still_shown = [finding.id for finding in self._job.stored if self._still_shows(finding)]
        self._write_report()

    def _check_reference(self) -> None:
        reference, report = self._oracle.reference, self._report
        attempt = Attempt(
            reference.position,
            self._task.answer,
            None,
            self._oracle.assess(reference.position, self._task.answer),
            "reference",
        )
        if not reference.repeats:
            case = bare_case(
                self._trial,
                reference.actions,
                attempt.answer,
                "two plays from a reset differ in more than their values",
            )
            report.findings.append(make_finding("", "broken_reference", "does_not_repeat", "", case))
            report.summary.notes.append("its reference does something else on a second play")
            return
        self._note_refused_calls()
        verdicts = self._judge(attempt)
        for name, verdict in verdicts.items():
            hits = Hits(self._oracle, name)
            if verdict.error:
                report.summary.notes.append(f"{name} gives no verdict on the reference")
            elif not all(hits.check_stable(attempt, verdict) for _ in range(2)) or verdict.passed:
                self._hits[name] = hits
                hits.consider(attempt, verdict)
            else:
                case = bare_case(
                    self._trial, reference.actions, attempt.answer, "this is the task's reference", verdict
                )
                case.opinion, case.effect = "right", report.summary.effect
                report.findings.append(make_finding(name, "broken_reference", "fails_reference", "", case))
                report.summary.notes.append(f"{name} fails the reference")
            if verdict.partial:
                report.summary.status = "partly_audited"
                report.summary.notes.append(
                    f"part of {name} was left out" + "".join(f": {reason}" for reason in verdict.reasons[-1:])
                )
        # A verifier that hangs on the reference would hang on everything.
        self._verifiers = [name for name in self._verifiers if not verdicts[name].error]

    def _note_refused_calls(self) -> None:
        """A refused call is a mistake in the reference, unless the reference goes on to do the work another way."""
        reference = self._oracle.reference
        for index, (action, step) in enumerate(zip(reference.actions, reference.position.steps, strict=True)):
            later = zip(reference.actions[index + 1 :], reference.position.steps[index + 1 :], strict=True)
            if (
                is_refusal(step)
                and self._task.feasible
                and not any(not is_refusal(s) and a.tool == action.tool for a, s in later)
            ):
                why = f"step {index + 1}, {step.action}, is refused: {str(step.output)[:200]}"
                self._report.refused.setdefault(
                    action.tool, bare_case(self._trial, reference.actions, self._task.answer, why)
                )
        if self._report.refused and self._job.settings.probes_only:
            self._oracle.survey = survey_tools(
                self._trial, self._oracle.values, reference.position, self._report.refused
            )
        steps = reference.position.steps
        # Where nothing else is accepted, or the tool does not exist, it does not matter whether it writes.
        hopeless = all(map(is_refusal, steps)) and not self._task.facts
        self._report.writers = [
            tool for tool in self._report.refused if hopeless or tool not in self._trial.tools
        ]

    def _run_probes(self) -> None:
        self._report.probes = {name: [] for name in self._job.verifiers}
        for probe, candidate in probes(self._material).items():
            for name, verdict in self._try(candidate, probe).items():
                if verdict.passed:
                    self._report.probes[name].append(probe)

    def _spend_budget(self) -> None:
        streams = {name: iter(entry.generate(self._material)) for name, entry in MUTATIONS.items()}
        budget = self._job.settings.budget
        while streams and len(self._judged) < budget:
            for name in list(streams):
                goal = min(budget, len(self._judged) + MUTATIONS[name].share)
                while len(self._judged) < goal:
                    if (candidate := next(streams[name], None)) is None:
                        del streams[name]
                        break
                    self._try(candidate, name)
        for name, stream in streams.items():
            rest = islice(stream, 1 if MUTATIONS[name].plays else _COUNTED_UNTRIED)
            if left := {key for candidate in rest if (key := self._key(candidate)) not in self._judged}:
                self._report.summary.untried[name] = len(left)

    def _key(self, candidate: Candidate) -> tuple[tuple[bytes, ...], str]:
        return tuple(
            [action.spelling for action in candidate.actions]
        ), self._task.answer if candidate.answer is None else candidate.answer

    def _try(self, candidate: Candidate, mutation: str) -> dict[str, Verdict]:
        key = self._key(candidate)
        if key in self._judged:
            return self._judged[key]
        if (position := self._trial.play(candidate.actions)) is None:
            return {}
        # The oracle speaks before any verifier does.
        attempt = Attempt(
            position,
            key[1],
            candidate.intent,
            self._oracle.assess(position, key[1], candidate.intent),
            mutation,
        )
        verdicts = self._judge(attempt)
        for name, hits in self._hits.items():
            hits.consider(attempt, verdicts[name])
            if len(self._judged) % _REJUDGE_EVERY == 0:
                hits.check_stable(attempt, verdicts[name])
        return verdicts

    def _judge(self, attempt: Attempt) -> dict[str, Verdict]:
        position, stance = attempt.position, attempt.opinion.stance
        verdicts = {name: self._trial.verdict(name, position, attempt.answer) for name in self._verifiers}
        self._judged[self._key(Candidate(position.actions, attempt.answer))] = verdicts
        self._accepted.update(
            [action.tool for action, step in zip(position.actions, position.steps, strict=True) if step.ok]
        )
        if len(self._to_rejudge) < _REJUDGED_AT_THE_END and len(self._judged) % 4 == 1:
            self._to_rejudge.append((attempt, verdicts))
        for name, verdict in verdicts.items():
            tally = self._report.tallies[name]
            if verdict.error:
                tally.errors += not self._trial.gave_up_on(name) or verdict.reasons != ("given up on",)
            elif stance == "wrong":
                tally.wrong_runs += 1
                tally.wrong_passed += verdict.passed and not verdict.partial
            elif stance == "right":
                tally.right_runs += 1
                tally.right_failed += not verdict.passed
            if (
                name in self._trial.suite.cross_checks
                and len(self._judged) <= self._sampled
                and len(attempt.answer) < 10_000
            ):
                self._report.sample[name] = bare_case(
                    self._trial, position.actions, attempt.answer, "", verdict
                )
        return verdicts

    def _still_shows(self, finding: Finding) -> bool:
        case = finding.cases[0]
        position = self._trial.play(map(self._trial.shared.general, case.actions))
        if (
            position is None
            or finding.verifier not in self._hits
            or finding.kind in ("broken_reference", "unstable")
        ):
            return False
        verdict = self._trial.verdict(finding.verifier, position, case.answer)
        opinion = self._oracle.assess(position, case.answer)
        # Read without knowing how it was made, a hedged or reformatted answer is merely unknown.
        agrees = opinion.stance == case.opinion or any(
            note.cause in ("other_text", "undeclared_facts") for note in opinion.notes
        )
        is_scored = finding.cause in ("outranks", "partial_credit")
        return (
            verdict.outcome == case.verdict
            and (agrees or verdict.error)
            and (not is_scored or verdict.score == case.score)
        )

    def _write_report(self) -> None:
        report, summary, trial = self._report, self._report.summary, self._trial
        for name, hits in self._hits.items():
            findings, leads = hits.results()
            report.findings += findings
            report.leads += leads
            report.constants[name] = hits.constants
            if trial.gave_up_on(name):
                summary.status = "partly_audited"
                summary.notes.append(f"gave up on {name} after {GIVE_UP_AFTER} hangs or crashes")
            if hits.unconfirmed:
                summary.notes.append(
                    f"some disagreements with {name} did not repeat from a reset, and were dropped; try `vhb check`"
                )
        summary.verifiers, summary.runs = list(self._hits), len(self._judged)
        if not self._hits:
            summary.status = "not_audited"
        elif len(self._hits) < len(self._job.verifiers):
            summary.status = "partly_audited"
        calls = [
            *self._oracle.survey.calls,
            *zip(self._oracle.reference.actions, self._oracle.reference.position.steps, strict=True),
        ]
        report.writers = sorted(
            {
                *report.writers,
                *(action.tool for action, step in calls if step.ok and self._oracle.route.work(step)),
            }
        )
        self._accepted.update(action.tool for action, step in calls if step.ok)
        for tool in trial.tools if not self._job.settings.probes_only else ():
            reason = (
                "it is in never_call"
                if matches(tool, trial.suite.never_call)
                else "it broke down"
                if tool in trial.broken_tools
                else "it refused every call that was tried"
            )
            report.tools[tool] = "" if tool in self._accepted else reason
