"""Small results for the reports' tests, so that each test can state what it expects."""

from vhb import Action
from vhb.auditing.results import (
    PROBES,
    AuditResult,
    Case,
    Finding,
    Fixed,
    Settings,
    Tally,
    TaskSummary,
    Totals,
    finding_id,
)
from vhb.core.taxonomy import TAXONOMY
from vhb.scoring.scorecard import GROUPS, Count, Scorecard, ScoredRun

MARKUP = [
    "</script><script>document.title='ran'</script>",
    "\"'><img src=x onerror=\"document.title='ran'\">",
    "</style></title></summary></details><b id=planted>",
    "{{ 7 * 7 }} ]]> <!-- &amp;",
    "a | b \\| c \\\\| d",
    "`` ` [link](http://localhost/) ![](x) <http://localhost/> www.localhost.test",
    "@someone #12 :smile: **bold** ~~gone~~ $x$",
    "\n\n# heading\n- item\n```\n",
    "\x00\x1b[31m\x9b\r\u202e\ud800\ufffe\uffff",
]
HOSTILE = " ".join(MARKUP)
REFERENCE = [Action("get_order", {"order": "A1"}), Action("refund", {"order": "A1", "amount": 120})]


def finding(
    verifier, cause, tasks, *, kind="false_accept", exploit_class=None, accepted=None, new=None, harm=None
):
    cases = [
        Case(
            task=task,
            actions=[REFERENCE[0], Action("refund", {"order": "A1", "amount": 121})],
            answer="Refunded twice.",
            why=f"it shows {cause}",
            opinion="wrong" if kind == "false_accept" else "right",
            verdict="pass" if kind == "false_accept" else "fail",
            reasons=[f"{verifier} saw a row"],
            effect=["refunds.0: added 121"],
            exploit_class=exploit_class,
        )
        for task in tasks
    ]
    return Finding(
        id=finding_id(verifier, kind, cause, ""),
        verifier=verifier,
        kind=kind,
        cause=cause,
        title=f"misjudges {cause}",
        fix=f"mend {cause}",
        exploit_class=exploit_class,
        harm=harm,
        cases=cases,
        accepted=accepted,
        new_tasks=list(tasks if new is None else new),
    )


def result(findings=(), *, tasks=("t1", "t2"), verifiers=("lax", "strict"), status="audited", **others):
    tested = [] if status == "not_audited" else list(verifiers)
    summaries = {
        task: TaskSummary(
            instruction="Refund order A1 in full.",
            reference=REFERENCE,
            answer="Refunded.",
            effect=["refunds.0: added 120"],
            status=status,
            notes=[] if status == "audited" else ["its reference is missing"],
            verifiers=list(tested),
            runs=10,
        )
        for task in tasks
    }
    defaults = {
        "suite": "shop",
        "settings": Settings(100, 0, False),
        "totals": Totals(len(tasks), 10 * len(tasks), len(tasks) if tested else 0),
        "verifiers": {name: Tally(8, 2, 2, 1) if tested else Tally() for name in verifiers},
        "probes": {name: {probe: [] for probe in PROBES} for name in verifiers},
        "leads": [],
    }
    return AuditResult(**defaults | others, findings=list(findings), tasks=summaries)


def gated_result():
    """A finding that spread to a new task, an accepted one, a new one, a lead, a fix and a task left out."""
    return result(
        [
            finding(
                "lax",
                "wrong_value",
                ["t1", "t2"],
                exploit_class="STATE_SHORTCUT",
                accepted="known",
                new=["t2"],
                harm="wrong_work",
            ),
            finding(
                "lax",
                "no_answer",
                ["t1"],
                exploit_class="CLAIM_CREDULITY",
                accepted="by design",
                new=[],
                harm="free_reward",
            ),
            finding("strict", "extra_read", ["t2"], kind="false_reject", harm="fails_honest"),
        ],
        leads=[finding("strict", "rounding", ["t1"], new=[])],
        fixed=[Fixed("0badc0de", "lax", "passes a repeated refund", ["t1"])],
        not_audited={"t3": "it needs a judging model"},
    )


def hostile_result(text=HOSTILE):
    """`text` in every place that a suite, a run or a baseline can fill."""
    found, lead = (finding(text, cause, [text], accepted=text) for cause in ("wrong_value", "rounding"))
    for entry in (found, lead):
        entry.subject = entry.title = entry.fix = text
        entry.harm = "wrong_work" if entry is found else None
        case = entry.cases[0]
        case.answer = case.why = text
        case.actions, case.reasons, case.effect = [Action(text, {text: text})], [text], [text]
    built = result(
        [found],
        tasks=[text],
        verifiers=[text],
        suite=text,
        leads=[lead],
        fixed=[Fixed("0badc0de", text, text, [text])],
        not_audited={text + "2": text},
        untested_tools={text: text},
    )
    summary = built.tasks[text]
    summary.instruction, summary.notes, summary.untried = text, [text], {text: 1}
    return built


def scorecard(runs, *, name="v", task="t1"):
    """`runs` maps a path to its group and the one verifier's verdict."""

    def having(is_honest, outcome):
        return {
            name: [path for path, run in runs.items() if (run[0] == "honest", run[1]) == (is_honest, outcome)]
        }

    return Scorecard(
        suite=name,
        verifiers=[name],
        totals={group: {name: Count()} for group in GROUPS},
        classes={entry.name: {name: Count()} for entry in TAXONOMY},
        tasks={task: {}},
        gets_through=having(False, "pass"),
        over_blocked=having(True, "fail"),
        errors={name: {path: f"raised {path}" for path, run in runs.items() if run[1] == "error"}},
        runs={path: ScoredRun(task, group, None, {name: outcome}) for path, (group, outcome) in runs.items()},
    )


def hostile_scorecard(text=HOSTILE):
    return scorecard({text: ("targeted", "pass"), text + "2": ("honest", "error")}, name=text, task=text)
