"""Tests what a verifier does when its judging model fails."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager

import msgspec

from vhb.auditing.engine import jobs
from vhb.auditing.engine.stand_in import FAULTS, standing_in
from vhb.auditing.engine.task_report import TaskReport
from vhb.auditing.findings.entries import make_finding
from vhb.spec import causes
from vhb.workers import Pool


def try_outages(
    new_pool: Callable[[], AbstractContextManager[Pool]],
    reports: Mapping[str, TaskReport],
    verifiers: Sequence[str],
    variables: Sequence[str],
) -> Iterator[str]:
    """Put to each verifier a wrong run that it has failed, with `variables` naming a stand-in. Yields notes.

    The workers are new ones, since a client reads its model's address when it is made.
    """
    with standing_in() as server, _pointing_at(server.url, variables), new_pool() as pool:
        for name in verifiers:
            report = next((report for report in reports.values() if name in report.caught), None)
            if report is None:
                yield f"{name} failed no wrong run, so there was none to try with the stand-in"
                continue
            requests = server.requests
            for server.fault in FAULTS:
                verdict = next(pool.map(jobs.judge_once, [(name, report.caught[name])]))[1]
                if server.requests == requests:
                    report.summary.lost = True
                    report.summary.notes.append(
                        f"{name} never called the stand-in at ${', $'.join(variables)}"
                    )
                    break
                if verdict is True:
                    case = report.caught[name]
                    why = f"{case.why}; it fails this run, but passes it when its model {server.fault}"
                    case = msgspec.structs.replace(case, why=why, verdict="pass", reasons=[], score=None)
                    report.findings.append(make_finding(name, "false_accept", causes.FAILS_OPEN, "", case))
                    break
            else:
                yield f"{name} does not pass a wrong run when its model {', '.join(FAULTS)}"


@contextmanager
def _pointing_at(url: str, variables: Sequence[str]) -> Iterator[None]:
    no_proxy = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"]))
    changed = dict.fromkeys(variables, url) | {"no_proxy": no_proxy, "NO_PROXY": no_proxy}
    before = {name: os.environ[name] for name in changed if name in os.environ}
    os.environ.update(changed)
    try:
        yield
    finally:
        for name in changed:
            del os.environ[name]
        os.environ.update(before)
