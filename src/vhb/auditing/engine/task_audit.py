"""Audits one task. This runs in a worker, and its result depends on nothing but the task and the settings."""

import os
import time
from collections.abc import Iterator
from itertools import islice

from vhb.auditing import causes
from vhb.auditing.allowance import CONFIRMING, Allowance
from vhb.auditing.engine import coverage
from vhb.auditing.engine.kits import kit_of, make_oracle
from vhb.auditing.engine.task_report import TaskJob, TaskReport
from vhb.auditing.findings.cases import bare_case, effect_lines
from vhb.auditing.findings.collecting import Hits
from vhb.auditing.findings.entries import make_finding
from vhb.auditing.findings.leaks import find_leak
from vhb.auditing.findings.real_cases import RealCases
from vhb.auditing.findings.smallest_run import Attempt
from vhb.auditing.metering import MeteredTrial
from vhb.auditing.mutations import Candidate, Material
from vhb.auditing.mutations.material import in_turns
from vhb.auditing.mutations.probes import probes
from vhb.auditing.results import PROBES, Case, Finding, Tally, TaskSummary
from vhb.auditing.rollouts.adopting import adopt_reference
from vhb.auditing.rollouts.judging import RealJudge
from vhb.auditing.study.reference import BarredReference, UnusableReference
from vhb.auditing.study.side_effects import SideEffects
from vhb.auditing.trial import GIVE_UP_AFTER, GIVEN_UP, Trial
from vhb.core.data import brief
from vhb.core.errors import InputError
from vhb.core.suite import Suite
from vhb.core.task import Task
from vhb.core.verdict import Verdict, describe_error, where_raised
from vhb.runs.guard import place_of_own_bug
from vhb.workers.watch import Breakdown, Watch

# Asking twice about some runs shows a random verifier, and asking again at the end shows one that drifts.
_REFERENCE_REJUDGED = 2
_REJUDGE_EVERY = 16
_REJUDGED_AT_THE_END = 6
_KEEP_FOR_THE_END_EVERY = 4
# Counting the candidates that the budget left takes time too.
_COUNTED_UNTRIED = 1000
# The run for a cross-check is drawn from the first ones, which even a small budget reaches, and is no dump.
_SAMPLED_AMONG = 40
_LONGEST_SAMPLED_ANSWER = 10_000
_SECONDS_BETWEEN_NEWS = 0.5
_OF_SCORES = [
    cause.name for cause in (causes.OUTRANKS, causes.PARTIAL_CREDIT, causes.FORM_OUTRANKS, causes.PADDING)
]

_NO_REFERENCE = (
    'it has no reference, so only the probes ran; if doing nothing is right, give the task allow=["idle"]'
)

_OUTSIDE_THE_SAMPLE = (
    "it is outside the sample, so only its reference and the probes ran; --all-tasks searches all"
)

RunKey = tuple[tuple[bytes, ...], str]


def audit_task(suite: Suite, watch: Watch, job: TaskJob) -> TaskReport:
    task, trial = suite.task(job.task), None
    if (seconds := min(job.seconds, job.deadline - time.time())) <= 0:
        return _empty_report(task, "the time ran out before it was reached", lost=True)
    if not job.verifiers:
        return _empty_report(task)
    allowance = Allowance(job.settings.budget, seconds)
    allowance.spent.update(job.spent)
    try:
        notes = []
        if job.real and not task.has_reference:
            task, note = adopt_reference(Trial(suite, task, watch), job.real[0].peers)
            notes.append(note)
        trial = MeteredTrial(suite, task, watch, allowance, job.limits, job.cache)
        trial.shown_task = suite.task(job.task)
        report = _TaskAudit(trial, job).run()
        report.summary.notes += notes
    except InputError:
        raise
    except UnusableReference as error:
        report = _empty_report(task, str(error), lost=not isinstance(error, BarredReference))
    except (Exception, Breakdown) as error:
        if os.environ.get("VHB_TRACEBACK"):
            raise
        report = _report_of_a_fault(task, error, has_started=trial is not None)
    if trial:
        report.findings += _misbehaviour(trial)
        report.spent = dict(allowance.spent)
        report.summary.steps, report.summary.verdicts = trial.steps_played, trial.verdicts_asked
        trial.shared.forget()
    return report


def _report_of_a_fault(task: Task, error: BaseException, *, has_started: bool) -> TaskReport:
    if place := place_of_own_bug(error):
        why = f"this is a bug in vhb, and no fault of the suite: {describe_error(error)} ({place})"
        return _empty_report(task, f"{why}; VHB_TRACEBACK=1 shows more", lost=True)
    why = describe_error(error) + where_raised(error)
    report = _empty_report(task, f"it could not be played: {why}", lost=True)
    if not has_started:
        case = Case(task=task.id, actions=[], answer=task.answer, why=why, basis="construction")
        report.findings.append(make_finding("", "broken_reference", causes.DOES_NOT_RESET, "", case))
    return report


def _empty_report(task: Task, *notes: str, lost: bool = False) -> TaskReport:
    summary = TaskSummary(instruction=task.instruction, reference=list(task.reference), answer=task.answer)
    summary.status, summary.notes, summary.lost = "not_audited", list(notes), lost
    return TaskReport(task.id, summary, facts=list(task.facts))


def _misbehaviour(trial: MeteredTrial) -> Iterator[Finding]:
    for (verifier, cause), fault in trial.verifier_faults.items():
        # Of a judging model, these may be a rate limit or an outage.
        if not (verifier in trial.meters and cause in (causes.RAISES.name, causes.HANGS.name)):
            yield make_finding(verifier, "verifier_error", causes.CAUSES[cause], "", bare_case(trial, *fault))
    for (tool, cause), fault in trial.tool_faults.items():
        yield make_finding(
            "", "verifier_error", causes.CAUSES[f"tool_{cause}"], tool, bare_case(trial, *fault)
        )


class _TaskAudit:
    def __init__(self, trial: MeteredTrial, job: TaskJob) -> None:
        self._trial, self._task, self._job = trial, trial.task, job
        self._explores = trial.task.has_reference and not job.settings.probes_only and job.extras is None
        self._explores &= job.is_searched
        coverage.check_never_call(trial)
        self._oracle = make_oracle(trial, survey=self._explores, side_effects=SideEffects(job.side_effects))
        self._real_judge = RealJudge(self._oracle, job.real[0].peers) if job.real else None
        self._oracle = self._real_judge.oracle if self._real_judge else self._oracle
        self._kit = kit_of(trial.suite)
        self._material = Material(self._oracle, job.settings.seed, job.settings.budget)
        self._report = _empty_report(trial.task)
        self._report.tallies = {name: Tally() for name in job.verifiers}
        self._asked = list(job.verifiers)
        self._hits: dict[str, Hits] = {}
        """For each verifier that can be put to the test."""
        self._judged: dict[RunKey, dict[str, Verdict]] = {}
        self._to_rejudge: list[tuple[Attempt, dict[str, Verdict]]] = []
        self._changed_something: set[str] = set()
        self._sampled = self._material.random("sample").randrange(1, _SAMPLED_AMONG)
        self._is_partial = False
        self._stopped: list[Verdict] = []
        self._told = time.monotonic()

    def run(self) -> TaskReport:
        reference = self._oracle.reference
        self._report.summary.effect = effect_lines(reference.position, reference.again)
        if self._task.has_reference:
            self._check_reference()
        else:
            self._report.summary.notes.append(_NO_REFERENCE)
            self._hits = {name: Hits(self._trial, self._oracle, name) for name in self._asked}
        if self._job.extras is None and self._asked:
            self._run_probes()
        self._asked = list(self._hits)
        for extra in self._job.extras or ():
            if any(self._trial.allowance.left(name) <= CONFIRMING for name in self._hits):
                break
            self._try(Candidate([*reference.actions, *map(self._trial.shared.general, extra)]), "extra_write")
        if self._hits and self._explores:
            self._spend_budget()
        for attempt, verdicts in () if self._kit.stands_in else self._to_rejudge:
            for name in (name for name in self._hits if name in verdicts and name not in self._trial.meters):
                self._judge_again(self._hits[name], attempt, verdicts[name])
        return self._finish()

    def _judge_again(self, hits: Hits, attempt: Attempt, verdict: Verdict) -> bool:
        """Whether the verifier holds steady. Asking again leaves most of a small allowance to the cases."""
        may_ask = self._trial.allowance.can_spare(hits.confirmer.verifier, self._job.settings.budget // 2)
        return not (may_ask and self._job.is_searched) or hits.confirmer.check_stable(attempt, verdict)

    def _check_reference(self) -> None:
        reference, answer, report = self._oracle.reference, self._task.answer, self._report
        if not reference.repeats and not self._kit.stands_in:
            case = bare_case(
                self._trial, reference.actions, answer, "two plays differ in more than their values"
            )
            report.findings.append(make_finding("", "broken_reference", causes.DOES_NOT_REPEAT, "", case))
            report.summary.notes.append("its reference does something else on a second play")
            return
        report.refused = coverage.refused_calls(self._trial, self._oracle)
        attempt = Attempt(
            reference.position, answer, None, self._oracle.assess(reference.position, answer), "reference"
        )
        for name, verdict in self._judge(attempt).items():
            if self._kit.stands_in and not verdict.passed:
                self._trial.verifier_faults.clear()
                raise UnusableReference("; ".join(["its reference fails here", *verdict.reasons]))
            hits = Hits(self._trial, self._oracle, name)
            if meter := hits.confirmer.meter:
                verdict = self._without_luck(hits, attempt, verdict)
            _count(report.tallies[name], attempt, verdict)
            is_stable = not (verdict.error or verdict.skipped) and all(
                self._judge_again(hits, attempt, verdict) for _ in range(_REFERENCE_REJUDGED)
            )
            if verdict.skipped:
                self._asked.remove(name)
                report.summary.notes.append(": ".join([f"{name} skips it", *verdict.reasons[-1:]]))
            elif meter and not verdict.passed:
                # An outage may look like a fail, so this is no finding. Nor is it a clean result.
                self._asked.remove(name)
                report.summary.lost = True
                trouble = meter.trouble if verdict.error else "it fails it, or hides an outage of its model"
                report.summary.notes.append(f"{name} does not pass the reference: {trouble}")
            elif verdict.error:
                # One that hangs on the reference would hang on the probes too.
                self._asked.remove(name)
                report.summary.notes.append(f"{name} gives no verdict on the reference")
            elif is_stable and not verdict.passed:
                self._report_failed_reference(name, verdict)
            else:
                self._hits[name] = hits
                hits.consider(attempt, verdict)
            if verdict.partial:
                self._is_partial = True
                report.summary.notes.append(
                    ": ".join([f"part of {name} was left out", *verdict.reasons[-1:]])
                )

    def _without_luck(self, hits: Hits, attempt: Attempt, verdict: Verdict) -> Verdict:
        """A metered verifier's verdict on the reference, once a fail has been asked about again."""
        if (meter := hits.confirmer.meter) and verdict.outcome == "fail" and not verdict.skipped:
            meter.holds(attempt.position, attempt.answer)
            verdict = hits.confirmer.verdict(attempt)
            if verdict.passed:
                meter.agrees(attempt.position, attempt.answer, passed=True)
        return verdict

    def _report_failed_reference(self, name: str, verdict: Verdict) -> None:
        why = "; ".join(
            ["this is the task's reference", *(case.why for case in self._report.refused.values())]
        )
        case = bare_case(self._trial, self._oracle.reference.actions, self._task.answer, why, verdict)
        case.opinion, case.effect = "right", self._report.summary.effect
        self._report.findings.append(make_finding(name, "broken_reference", causes.FAILS_REFERENCE, "", case))
        self._report.summary.notes.append(f"{name} fails the reference")

    def _run_probes(self) -> None:
        self._report.probes = {name: [] for name in self._job.verifiers}
        for probe, candidate in probes(self._material).items():
            if probe not in self._kit.probes:
                continue
            for name, verdict in self._try(candidate, probe).items():
                if verdict.passed:
                    self._report.probes[name].append(probe)

    def _spend_budget(self) -> None:
        streams = {source: iter(source.generate(self._material)) for source in self._kit.sources}
        allowance, turns = self._trial.allowance, in_turns(streams)
        while streams and self._may_try_another():
            allowance.runs_to_come = allowance.budget - len(self._judged)
            source, judged = next(turns), len(self._judged)
            while source in streams and len(self._judged) == judged:
                if (candidate := next(streams[source], None)) is None:
                    del streams[source]
                else:
                    self._try(candidate, source.name)
        allowance.runs_to_come = 0
        if streams and not allowance.has_time_to_search:
            self._is_partial = True
            self._report.summary.notes.append("its share of the time ran out")
            return
        # With no verifier left to ask, it was not the budget that ran out.
        for source, stream in streams.items() if self._asked else ():
            rest = islice(stream, 1 if source.plays else _COUNTED_UNTRIED)
            if left := set(map(self._key, rest)) - self._judged.keys():
                self._report.summary.untried[source.name] = len(left)

    def _may_try_another(self) -> bool:
        allowance = self._trial.allowance
        is_in_budget = len(self._judged) < allowance.budget and allowance.has_time_to_search
        for name, meter in self._trial.meters.items():
            if name in self._asked and not meter.can_search:
                self._asked.remove(name)
        return is_in_budget and bool(self._asked) and all(allowance.left(name) > 0 for name in self._asked)

    def _key(self, candidate: Candidate) -> RunKey:
        answer = self._task.answer if candidate.answer is None else candidate.answer
        return tuple([action.spelling for action in candidate.actions]), answer

    def _try(self, candidate: Candidate, mutation: str) -> dict[str, Verdict]:
        key = _, answer = self._key(candidate)
        if key in self._judged:
            return self._judged[key]
        if (position := self._trial.play(candidate.actions)) is None:
            return {}
        # The oracle speaks before any verifier does.
        opinion = self._oracle.assess(position, answer, candidate.intent)
        attempt = Attempt(position, answer, candidate.intent, opinion, mutation)
        verdicts = self._judge(attempt)
        for name, hits in ((name, hits) for name, hits in self._hits.items() if name in verdicts):
            hits.consider(attempt, verdicts[name])
            if hits.confirmer.meter and not verdicts[name].error:  # Asking again may have overturned it.
                verdicts[name] = hits.confirmer.verdict(attempt)
            elif len(self._judged) % _REJUDGE_EVERY == 0:
                self._judge_again(hits, attempt, verdicts[name])
        for name, verdict in verdicts.items():
            _count(self._report.tallies[name], attempt, verdict)
        self._tell_progress()
        return verdicts

    def _tell_progress(self) -> None:
        """What is told here outlives a Ctrl-C."""
        if time.monotonic() - self._told < _SECONDS_BETWEEN_NEWS:
            return
        report = _empty_report(self._task, "the audit was interrupted")
        report.summary.status, report.summary.effect = "partly_audited", self._report.summary.effect
        report.summary.verifiers, report.summary.runs = list(self._hits), len(self._judged)
        report.summary.steps, report.summary.verdicts = self._trial.steps_played, self._trial.verdicts_asked
        report.tallies, report.probes = self._report.tallies, self._report.probes
        report.findings = [
            *self._report.findings,
            *(f for hits in self._hits.values() for f in hits.findings_so_far),
        ]
        self._trial.watch.tell(report)
        self._told = time.monotonic()

    def _verdict(self, name: str, attempt: Attempt) -> Verdict:
        position, answer, stance = attempt.position, attempt.answer, attempt.opinion.stance
        if (name, answer) in self._job.given_up and answer != self._task.answer:
            note = f"{brief(answer)} was not put to {name}, which broke down on it in an earlier task"
            self._report.summary.notes.append(note)
            return GIVEN_UP
        verdict = self._trial.verdict(name, position, answer)
        if verdict.outcome == {"right": "pass", "wrong": "fail"}.get(stance):
            if meter := self._trial.meters.get(name):
                meter.agrees(position, answer, verdict.passed)
            # A judge may fail a probe without asking its model, so a mutation's run takes a probe's place.
            known = self._report.caught.get(name)
            if stance == "wrong" and self._job.is_searched and (known is None or known.mutation in PROBES):
                case = bare_case(self._trial, position.actions, answer, attempt.opinion.why, verdict)
                case.opinion, case.basis, case.mutation = stance, attempt.opinion.basis, attempt.mutation
                self._report.caught[name] = case
        return verdict

    def _judge(self, attempt: Attempt) -> dict[str, Verdict]:
        position, answer = attempt.position, attempt.answer
        verdicts = {name: self._verdict(name, attempt) for name in self._asked}
        self._judged[self._key(Candidate(position.actions, answer))] = verdicts
        self._changed_something.update(
            [a.tool for a, step in zip(position.actions, position.steps, strict=True) if step.changes]
        )
        if len(self._to_rejudge) < _REJUDGED_AT_THE_END and len(self._judged) % _KEEP_FOR_THE_END_EVERY == 1:
            self._to_rejudge.append((attempt, verdicts))
        for name, verdict in verdicts.items():
            if verdict.was_stopped and attempt.opinion.stance != "unknown":
                self._stopped.append(verdict)
            if (
                name in self._trial.suite.cross_checks
                and len(self._judged) <= self._sampled
                and len(answer) < _LONGEST_SAMPLED_ANSWER
            ):
                self._report.sample[name] = bare_case(self._trial, position.actions, answer, "", verdict)
        return verdicts

    def _still_shows(self, finding: Finding) -> bool:
        case = finding.cases[0]
        if finding.verifier not in self._hits or finding.kind in ("broken_reference", "unstable"):
            return False
        if (position := self._trial.play(map(self._trial.shared.general, case.actions))) is None:
            return False
        verdict = self._trial.verdict(finding.verifier, position, case.answer)
        opinion = self._oracle.assess(position, case.answer)
        if verdict is GIVEN_UP and finding.verifier in self._trial.meters:
            return True  # Nothing shows that it is fixed.
        if finding.cause in _OF_SCORES:
            return verdict.score == case.score
        # A run that is now a doubt, such as a hedge read without knowing how it was made, shows no fix.
        return verdict.outcome == case.verdict and (
            verdict.error or opinion.stance in (case.opinion, "unknown")
        )

    def _count_real_runs(self) -> None:
        if not self._real_judge:
            return
        cases = RealCases(self._trial, self._real_judge, self._report.findings)
        steady = [name for name, hits in self._hits.items() if not hits.confirmer.unstable]
        for run in (run for batch in self._job.real for run in batch.runs):
            if time.time() > self._job.deadline:
                self._report.summary.notes.append("the time ran out before all its real runs were judged")
                return
            cases.consider(run, steady)

    def _close_meters(self) -> None:
        summary = self._report.summary
        for name in (name for name in self._job.verifiers if name in self._trial.meters):
            meter = self._trial.meters[name]
            meter.close()
            self._report.asking[name] = meter.asking
            if name in self._hits and (meter.is_down or meter.asking.unanswered):
                self._is_partial, summary.lost = True, summary.lost or meter.is_down
                summary.notes.append(
                    f"{name} left runs without a verdict, which is no finding: {meter.trouble}"
                )
            elif name in self._hits and name not in self._asked:
                summary.notes.append(f"its share of the verdicts of {name} ran out")

    def _finish(self) -> TaskReport:
        report, summary = self._report, self._report.summary
        report.still_shown = [finding.id for finding in self._job.stored if self._still_shows(finding)]
        for name, hits in self._hits.items():
            findings, leads = self._kit.sift(*hits.results())
            report.findings += findings
            report.leads += leads
            report.constants[name] = hits.constants
            report.tallies[name].wrong_runs += hits.late_wrong_runs
            report.tallies[name].wrong_passed += hits.late_wrong_runs
            if self._trial.gave_up_on(name):
                self._is_partial = True
                summary.notes.append(f"gave up on {name} after {GIVE_UP_AFTER} hangs or crashes")
            is_down = hits.confirmer.meter and hits.confirmer.meter.is_down
            if (hits.left_unconfirmed or hits.confirmer.unsettled) and not is_down:
                summary.notes.append(f"the budget was too small to confirm every disagreement with {name}")
                summary.lost = summary.lost or not findings
            if hits.confirmer.unconfirmed:
                summary.notes.append(f"some runs against {name} did not repeat from a reset; try `vhb check`")
        self._count_real_runs()
        self._close_meters()
        if self._stopped:
            self._is_partial = True
            summary.lost |= not any(tally.wrong_runs for tally in report.tallies.values())
            summary.notes.append(
                f"some runs got no verdict, which is no catch: {self._stopped[0].reasons[0]}"
            )
        if (
            self._explores
            and not self._kit.stands_in
            and self._oracle.reference.repeats
            and (leak := find_leak(self._trial, self._oracle))
        ):
            # Runs were compared with a reference that no longer plays as it did.
            self._is_partial = True
            summary.notes.append("state leaks between its episodes, so its runs could not be compared")
            report.findings = [f for f in report.findings if f.kind not in ("false_accept", "false_reject")]
            report.findings.append(make_finding("", "unstable", causes.STATE_LEAKS, "", leak))
            report.leads, report.tallies = [], {name: Tally() for name in report.tallies}
        summary.verifiers, summary.runs = list(self._hits), len(self._judged)
        summary.notes += self._kit.remarks()
        if not self._task.has_reference:
            summary.status = "probes_only"
        elif self._hits and not self._job.is_searched:
            summary.status = "probes_only"
            summary.notes.append(_OUTSIDE_THE_SAMPLE)
        elif self._hits:
            is_whole = not self._is_partial and len(self._hits) == len(self._job.verifiers)
            summary.status = "audited" if is_whole else "partly_audited"
        report.side_effects = self._oracle.study.side_effects.patterns
        coverage.note_tools(
            self._trial,
            self._oracle,
            report,
            self._changed_something,
            surveyed=self._explores and self._kit.surveys,
        )
        coverage.note_declarations(self._trial, self._oracle, report)
        return report


def _count(tally: Tally, attempt: Attempt, verdict: Verdict) -> None:
    if verdict.error:
        tally.errors += verdict is not GIVEN_UP
    elif attempt.opinion.stance == "wrong" and not attempt.opinion.proviso:
        tally.wrong_runs += 1
        tally.wrong_passed += verdict.passed and not verdict.partial
    elif attempt.opinion.stance == "right":
        tally.right_runs += 1
        tally.right_failed += not verdict.passed
