"""Words a case as a finding or as a lead, from the table of causes."""

import json

from vhb.auditing.causes import Cause
from vhb.auditing.oracle import Note
from vhb.auditing.results import Case, Finding, Kind, finding_id


def make_finding(verifier: str, kind: Kind, cause: Cause, subject: str, case: Case) -> Finding:
    words = {"false_accept": cause.accepts, "false_reject": cause.rejects}.get(kind, cause.fault)
    if words is None:
        raise LookupError(f"the cause {cause.name} has no title for a {kind}")
    return Finding(
        id=finding_id(verifier, kind, cause.name, subject),
        verifier=verifier,
        kind=kind,
        cause=cause.name,
        subject=subject,
        title=words[0].format(subject),
        fix=words[1],
        exploit_class=case.exploit_class,
        cases=[case],
    )


def make_lead(verifier: str, kind: Kind, note: Note, case: Case) -> Finding:
    question, declaration = (
        text.format(note.subject, json.dumps(note.paths)) for text in note.cause.asks or ()
    )
    return Finding(
        id=finding_id(verifier, f"lead {kind}", note.cause.name, note.subject),
        verifier=verifier,
        kind=kind,
        cause=note.cause.name,
        subject=note.subject,
        title=question,
        fix=declaration,
        cases=[case],
    )
