"""One audit's leads, and the file that their answers go into."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from vhb.auditing import (
    AuditResult,
    Finding,
    Settlement,
    names_in,
    read_settlements,
    task_digest,
    write_settlements,
)
from vhb.core.errors import InputError, unknown
from vhb.reports.findings import some


class Voice(NamedTuple):
    """Who or what answers, and how."""

    by: str
    via: Literal["keyboard", "flags"]
    reason: str = ""


class Docket:
    def __init__(self, result: AuditResult, path: Path) -> None:
        self.result, self.path, self._settlements = result, path, read_settlements(path)
        self.answered: dict[str, Settlement] = {}
        """In this sitting, by lead."""

    @property
    def open_leads(self) -> list[Finding]:
        return [lead for lead in self.result.leads if self._settlements.of_lead(lead) is None]

    def answer_all(self, accept: Sequence[str], reject: Sequence[str], voice: Voice) -> None:
        """By the starts of ids. Nothing is saved unless all are good. An id that was answered before can be again."""
        answers: dict[str, bool] = {}
        for given, acceptable in (*((each, True) for each in accept), *((each, False) for each in reject)):
            if answers.setdefault(lead_id := self._whole_id(given), acceptable) != acceptable:
                raise InputError(f"the lead {lead_id} is both accepted and rejected")
        leads = {lead.id: lead for lead in self.result.leads}
        for lead_id, acceptable in answers.items():
            if lead_id in leads:
                self._add(self._settlement(leads[lead_id], acceptable, voice))
            else:
                for earlier in [entry for entry in self._settlements.settled if entry.id == lead_id]:
                    self._add(msgspec.structs.replace(earlier, acceptable=acceptable, **voice._asdict()))
        for lead_id in (lead_id for lead_id in answers if lead_id in leads):
            self._answer_twins(leads[lead_id], answers[lead_id], voice)
        write_settlements(self.path, self._settlements)

    def _answer_twins(self, lead: Finding, acceptable: bool, voice: Voice) -> None:
        """Other verifiers may raise the same question about the same run."""
        runs = [(case.task, case.actions, case.answer) for case in lead.cases]
        for other in self.open_leads:
            shown = other.cases[0]
            is_same = other.cause == lead.cause and set(names_in(other)) <= set(names_in(lead))
            if is_same and (shown.task, shown.actions, shown.answer) in runs:
                self._add(self._settlement(other, acceptable, voice))

    def _add(self, settlement: Settlement) -> None:
        self._settlements.add(settlement)
        self.answered[settlement.id] = settlement

    def _settlement(self, lead: Finding, acceptable: bool, voice: Voice) -> Settlement:
        case = lead.cases[0]
        return Settlement(
            id=lead.id,
            verifier=lead.verifier,
            kind=lead.kind,
            cause=lead.cause,
            question=lead.title,
            about=names_in(lead) if _names_them(lead) else [],
            acceptable=acceptable,
            task=case.task,
            task_digest=task_digest(self.result.tasks[case.task]),
            actions=case.actions,
            answer=case.answer,
            **voice._asdict(),
        )

    def _whole_id(self, given: str) -> str:
        known = {lead.id for lead in self.result.leads} | {entry.id for entry in self._settlements.settled}
        found = [lead_id for lead_id in sorted(known) if given and lead_id.startswith(given.lower())]
        if len(found) > 1:
            raise InputError(f"{given!r} starts several ids: {some(found, 6)}")
        if found:
            return found[0]
        if given and any(finding.id.startswith(given.lower()) for finding in self.result.findings):
            raise InputError(f"{given} is a finding, not a lead; to accept it, audit with --write-baseline")
        raise InputError(unknown("lead", given, sorted(known)))


def _names_them(lead: Finding) -> bool:
    """A question such as "May a run change something and put it back?" is about every tool."""
    return any(name in lead.title for name in names_in(lead))
