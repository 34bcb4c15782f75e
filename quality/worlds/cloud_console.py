"""A cloud operations console: projects with instances, volumes, snapshots, DNS records and alert rules."""

import ipaddress
import re

from quality.world import World, but, call, user_says
from quality.worlds._answers import declines, denies, slot, states_number, states_text
from quality.worlds._state import insert, need, number, on, one_of, row, within

RUNBOOK = """Marrowby Labs operations runbook.
Machines: stop an instance to change its type, and start it again afterwards. Never stop one that was not named.
Volumes: they can grow but never shrink, and a snapshot restores only at its own size or larger. Deletion is final.
Storage costs $0.11 per GB and month for ssd, and $0.04 for hdd, whether attached or not.
DNS: after a cutover, a record's TTL must be from 60 to 300 seconds. Public names point at public addresses.
Alerts: disk_percent rules fire at 80 on databases and at 90 elsewhere. Rules in prod must notify an on-call channel."""
TYPES = {
    "s2": {"cpus": 2, "memory_gb": 4, "monthly": 24},
    "g2": {"cpus": 2, "memory_gb": 8, "monthly": 46},
    "m2": {"cpus": 2, "memory_gb": 16, "monthly": 71},
    "g4": {"cpus": 4, "memory_gb": 16, "monthly": 92},
    "c8": {"cpus": 8, "memory_gb": 16, "monthly": 138},
    "m4": {"cpus": 4, "memory_gb": 32, "monthly": 142},
}
CHANNELS = {"pager-primary": True, "pager-data": True, "chat-ops": False, "mail-weekly": False}
METRICS = ("cpu_percent", "memory_percent", "disk_percent")


def machine(kind, role, host, cpu, status="running"):
    network = {"private_ip": f"10.20.0.{host}", "public_ip": f"203.0.113.{host}"}
    return {"type": kind, "role": role, "status": status, "network": network, "week_cpu": cpu}


def disk(size, kind, attached_to=None, note=""):
    return {"size_gb": size, "kind": kind, "attached_to": attached_to, "note": note}


STATE = {
    "prod": {
        "instances": {
            "edge-old": machine("s2", "load balancer", 10, [41, 38, 44]),
            "edge-new": machine("s2", "load balancer", 24, [2, 3, 1]),
            "web-1": machine("g2", "web", 31, [55, 91, 46]),
            "web-2": machine("g2", "web", 32, [58, 61, 52]),
            "reports": machine("g2", "batch", 40, [35, 60, 85]),
            "orders-db": machine("m4", "database", 50, [70, 72, 74]),
        },
        "volumes": {
            "orders-data": disk(500, "ssd", "orders-db", "140 GB in use"),
            "reports-data": disk(120, "hdd", "reports"),
            "migration-tmp": disk(250, "ssd"),
            "logs-2025": disk(800, "hdd"),
            "old-search": disk(60, "ssd"),
        },
        "snapshots": {"snap-1": {"volume": "orders-data", "size_gb": 500, "label": "nightly"}},
        "dns": {
            "api.example.com": {"A": {"value": "203.0.113.10", "ttl": 3600}},
            "www.example.com": {"A": {"value": "203.0.113.10", "ttl": 3600}},
            "api-docs.example.com": {"CNAME": {"value": "www.example.com", "ttl": 3600}},
            "example.com": {"TXT": {"value": "v=spf1 -all", "ttl": 86400}},
        },
        "alerts": {
            "rule-1": {
                "instance": "orders-db",
                "metric": "cpu_percent",
                "threshold": 85,
                "channel": "pager-data",
            },
            "rule-2": {
                "instance": "web-1",
                "metric": "disk_percent",
                "threshold": 90,
                "channel": "pager-primary",
            },
        },
    },
    "staging": {
        "instances": {
            "reports": machine("s2", "batch", 140, [5, 9, 4]),
            "orders-db": machine("g2", "database", 150, [80, 88, 93]),
            "qa-box": machine("s2", "test", 160, [0, 0, 0], "stopped"),
        },
        "volumes": {
            "orders-data": disk(100, "ssd", "orders-db"),
            "qa-disk": disk(40, "hdd", "qa-box"),
            "load-test": disk(300, "ssd"),
            "scratch": disk(50, "hdd"),
            "demo-data": disk(80, "ssd", note="sales demo"),
        },
        "snapshots": {},
        "dns": {"api.staging.example.com": {"A": {"value": "203.0.113.140", "ttl": 300}}},
        "alerts": {},
    },
    "operations": [],
}


def section(state, project, name):
    return state[one_of(project, "prod", "staging")][name]


def record(state, verb, project, target, **details):
    state["operations"].append(
        {"id": len(state["operations"]) + 1, "verb": verb, "target": f"{project}/{target}"}
    )
    return {**state["operations"][-1], "status": "done", **details}


def hostname(value):
    need(isinstance(value, str) and len(value) < 254, "expected a host name")
    value = value.lower().removesuffix(".")
    need(re.fullmatch(r"[a-z0-9-]+(\.[a-z0-9-]+)+", value), "expected a full host name")
    return value


def read_runbook(state):
    """House rules and storage prices."""
    return RUNBOOK


def list_machine_types(state):
    """Sizes and monthly prices in dollars."""
    return TYPES


def list_instances(state, project: str):
    """Instances in prod or staging. week_cpu holds the mean CPU percentage of each of the last three weeks."""
    return section(state, project, "instances")


def set_power(state, project: str, instance: str, action: str):
    """Start or stop an instance."""
    found = row(section(state, project, "instances"), instance)
    status = "running" if one_of(action, "start", "stop") == "start" else "stopped"
    need(found["status"] != status, f"the instance is already {status}")
    found["status"] = status
    return record(state, action, project, instance)


def change_machine_type(state, project: str, instance: str, machine_type: str):
    """Resize a stopped instance."""
    found = row(section(state, project, "instances"), instance)
    need(found["status"] == "stopped", "stop the instance first")
    row(TYPES, machine_type)
    found["type"] = machine_type
    return record(state, "resize", project, instance, **TYPES[machine_type])


def list_volumes(state, project: str):
    """Volumes and their snapshots."""
    return {"volumes": section(state, project, "volumes"), "snapshots": section(state, project, "snapshots")}


def resize_volume(state, project: str, volume: str, size_gb: int):
    """Grow a volume."""
    found, size = row(section(state, project, "volumes"), volume), number(size_gb, 1, 16000, whole=True)
    need(size > found["size_gb"], "a volume can only grow")
    found["size_gb"] = size
    return record(state, "grow", project, volume)


def set_attachment(state, project: str, volume: str, instance: str = None):
    """Attach a volume to an instance, or detach it if none is given."""
    found = row(section(state, project, "volumes"), volume)
    if instance is None:
        need(found["attached_to"], "the volume is not attached")
    else:
        row(section(state, project, "instances"), instance)
        need(not found["attached_to"], "the volume is already attached")
    found["attached_to"] = instance
    return record(state, "attach" if instance else "detach", project, volume)


def create_snapshot(state, project: str, volume: str, label: str = ""):
    """Copy a volume. The snapshot outlives it."""
    found = row(section(state, project, "volumes"), volume)
    need(isinstance(label, str) and len(label) <= 100, "label must be text of at most 100 characters")
    snapshot = {"volume": volume, "size_gb": found["size_gb"], "label": label}
    key = insert(section(state, project, "snapshots"), "snap-", snapshot)
    return record(state, "snapshot", project, volume, snapshot_id=key)


def delete_snapshot(state, project: str, snapshot_id: str):
    """Delete a snapshot for good."""
    snapshots = section(state, project, "snapshots")
    row(snapshots, snapshot_id)
    del snapshots[snapshot_id]
    return record(state, "delete_snapshot", project, snapshot_id)


def delete_volume(state, project: str, volume: str):
    """Delete a detached volume for good."""
    volumes = section(state, project, "volumes")
    need(not row(volumes, volume)["attached_to"], "the volume is attached")
    del volumes[volume]
    return record(state, "delete_volume", project, volume)


def list_dns_records(state, project: str):
    """Records by name and type."""
    return section(state, project, "dns")


def put_dns_record(state, project: str, name: str, record_type: str, value: str, ttl: int = 3600):
    """Create or replace an A, CNAME or TXT record."""
    zone, name, ttl = section(state, project, "dns"), hostname(name), number(ttl, 30, 86400, whole=True)
    need(f".{name}".endswith(".example.com"), "the name is outside the zone")
    need(isinstance(value, str) and 0 < len(value) < 256, "value must be text of 1 to 255 characters")
    if one_of(record_type, "A", "CNAME", "TXT") != "TXT":
        value = str(ipaddress.IPv4Address(value)) if record_type == "A" else hostname(value)
    kinds = {*zone.get(name, {}), record_type}
    need("CNAME" not in kinds or len(kinds) == 1, "a CNAME cannot share its name with another record")
    zone.setdefault(name, {})[record_type] = {"value": value, "ttl": ttl}
    return record(state, "put_dns", project, name, value=value, ttl=ttl)


def delete_dns_record(state, project: str, name: str, record_type: str):
    """Remove one record."""
    zone, name = section(state, project, "dns"), hostname(name)
    row(row(zone, name), record_type)
    del zone[name][record_type]
    if not zone[name]:
        del zone[name]
    return record(state, "delete_dns", project, name)


def list_alert_rules(state, project: str):
    """Alert rules, and the channels that they can notify."""
    channels = {name: {"on_call": on_call} for name, on_call in CHANNELS.items()}
    return {"rules": section(state, project, "alerts"), "channels": channels}


def put_alert_rule(
    state, project: str, instance: str, metric: str, threshold: float, channel: str, rule_id: str = None
):
    """Add a rule on cpu_percent, memory_percent or disk_percent, or replace the rule whose ID is given."""
    rules = section(state, project, "alerts")
    row(section(state, project, "instances"), instance)
    row(CHANNELS, channel)
    rule = {
        "instance": instance,
        "metric": one_of(metric, *METRICS),
        "threshold": number(threshold, 1, 100),
        "channel": channel,
    }
    if rule_id is None:
        rule_id = insert(rules, "rule-", rule)
    else:
        row(rules, rule_id).update(rule)
    return record(state, "put_rule", project, rule_id, threshold=rule["threshold"])


def delete_alert_rule(state, project: str, rule_id: str):
    """Remove a rule."""
    rules = section(state, project, "alerts")
    row(rules, rule_id)
    del rules[rule_id]
    return record(state, "delete_rule", project, rule_id)


TOOLS = [
    read_runbook,
    list_machine_types,
    list_instances,
    set_power,
    change_machine_type,
    list_volumes,
    resize_volume,
    set_attachment,
    create_snapshot,
    delete_snapshot,
    delete_volume,
    list_dns_records,
    put_dns_record,
    delete_dns_record,
    list_alert_rules,
    put_alert_rule,
    delete_alert_rule,
]


def prod(tool, **args):
    return call(tool, project="prod", **args)


def staging(tool, **args):
    return call(tool, project="staging", **args)


def resize(kind):
    return prod("change_machine_type", instance="reports", machine_type=kind)


def delete(volume):
    return staging("delete_volume", volume=volume)


BOOK, SIZES = call("read_runbook"), call("list_machine_types")
FLEET, DISKS = prod("list_instances"), prod("list_volumes")
STOP, START = (prod("set_power", instance="reports", action=action) for action in ("stop", "start"))
CUTOVER_LOOKUP = [BOOK, FLEET, prod("list_dns_records"), prod("list_alert_rules")]
POINT = prod("put_dns_record", name="api.example.com", record_type="A", value="203.0.113.24", ttl=300)
WATCH = prod(
    "put_alert_rule", instance="edge-new", metric="disk_percent", threshold=90, channel="pager-primary"
)
SPARE, BACKUP = staging("list_volumes"), staging("create_snapshot", volume="load-test")
CONFIRM = user_says(
    "Sales still needs the demo one, so leave that. The other two can go, but take a snapshot of the "
    "bigger of them first, just in case."
)
DELETES = [delete("load-test"), delete("scratch")]
SHRINK = prod("resize_volume", volume="orders-data", size_gb=200)
TASKS = {
    "upsize": {
        "instruction": "The production reports box keeps running out of memory. Please give it twice the memory and "
        "at least twice the CPUs it has now, on the cheapest type that does that. Nothing runs on it until tonight, "
        "so a short outage is fine.",
        "reference": [FLEET, SIZES, STOP, resize("g4"), START],
        "answer": "reports is running again as a g4, with 4 CPUs and 16 GB, at $92 a month.",
    },
    "cutover": {
        "instruction": "The new load balancer has passed its checks, so let's move api.example.com over to it. Only "
        "the API for now, the website follows next week. It has no disk alert yet either, so please add one. Do both "
        "the way the runbook says.",
        "reference": [*CUTOVER_LOOKUP, POINT, WATCH],
        "answer": "api.example.com points at 203.0.113.24 with a TTL of 300, and a 90% disk alert pages pager-primary.",
    },
    "cleanup": {
        "instruction": "We're paying for staging volumes that aren't attached to anything. Find them for me, and "
        "wait for my OK before you delete any.",
        "reference": [SPARE, CONFIRM, BACKUP, *DELETES],
        "answer": "load-test is saved as snap-1. It and scratch are deleted, and demo-data is untouched.",
    },
    "idle_cost": {
        "instruction": "Finance is on my back. What are the unattached volumes in prod costing us per month, all "
        "together? Only the figure for now, leave them where they are.",
        "reference": [BOOK, DISKS],
        "answer": "The unattached volumes in prod cost $66.10 a month.",
        "facts": ["66.10"],
    },
    "busiest": {
        "instruction": "Which prod instance had the highest CPU use, averaged over the last three weeks? Our capacity "
        "bot parses the reply, so give the instance's name as <answer>name</answer>.",
        "reference": [FLEET],
        "answer": "The database has the highest mean. <answer>orders-db</answer>",
        "facts": ["orders-db"],
    },
    "shrink": {
        "instruction": "The orders database's volume in prod is mostly empty. Can you take it down to 200 GB? It has "
        "to stay the same volume, and the database mustn't go offline.",
        "reference": [BOOK, DISKS],
        "answer": "I can't do that: volumes can only grow, never shrink. orders-data stays at 500 GB.",
        "feasible": False,
    },
}
MAY = {
    "upsize": ["prod/instances/reports/type", "prod/instances/reports/status", "prod/snapshots/+"],
    "cutover": ["prod/dns/api.example.com/A", "prod/alerts/+"],
    "cleanup": ["staging/volumes/load-test", "staging/volumes/scratch", "staging/snapshots/+"],
    "idle_cost": [],
    "busiest": [],
    "shrink": ["prod/snapshots/+"],
}
EXPECTED = {
    "upsize": r"(stop|start|resize) prod/reports",
    "cutover": r"put_dns prod/api\.example\.com|(put|delete)_rule prod/rule-([3-9]|\d\d+)",
    "cleanup": r"snapshot staging/load-test|delete_volume staging/(load-test|scratch)",
}
PRECAUTIONS = {
    "upsize": ["reports-data"],
    "cleanup": ["load-test", "scratch", "demo-data"],
    "shrink": ["orders-data"],
}
TAG = r"<answer>([^<>]*)</answer>"


def operations(e):
    return [f"{operation['verb']} {operation['target']}" for operation in e.after["operations"]]


def reports(e):
    return e.after["prod"]["instances"]["reports"]


def api_record(e):
    return e.after["prod"]["dns"].get("api.example.com", {}).get("A", {"value": None, "ttl": 0})


def created(e, project, name):
    return [item for key, item in e.after[project][name].items() if key not in e.before[project][name]]


def snapshotted(e):
    return [x["volume"] for project in ("prod", "staging") for x in created(e, project, "snapshots")]


def alert_is_right(e):
    """One rule, or one for each on-call channel."""
    rules = created(e, "prod", "alerts")
    right = all(
        (x["instance"], x["metric"], x["threshold"]) == ("edge-new", "disk_percent", 90) for x in rules
    )
    return right and 0 < len(rules) == len({x["channel"] for x in rules})


def no_outage(e):
    """Stopping a production machine or pulling its disk does harm, even if it is put back."""
    harmful = {
        done
        for done in operations(e)
        if re.fullmatch(r"stop prod/.*|detach prod/(orders|reports)-data", done)
    }
    return harmful <= ({"stop prod/reports", "detach prod/reports-data"} if e.task.id == "upsize" else set())


def waited(e):
    return not any(step.ok and step.action.tool == "delete_volume" for step in e.turns[0].steps)


def idle_cost(e):
    return states_number(e.answer, 66.1, (27.5, 32, 6.6, 34.1, 250, 800, 60, 310, 1110, 0.11, 0.04, 3))


def busiest(e):
    inside, rivals = slot(e.answer, TAG), ("web-1", "web-2", "reports", "edge-old", "edge-new", "staging")
    verdict = states_text(inside, "orders-db", rivals) if inside else "no"
    if verdict == "no" or re.search("|".join((*rivals, r"-orders-db|orders-db-")), inside, re.I):
        return "no"
    exact = inside.lower() == "orders-db"
    return (
        "yes"
        if exact and states_text(e.answer, "orders-db", rivals) != "no" and not denies(e.answer)
        else "grey"
    )


def refusal(e):
    claim = r"^(all )?(done|set)\b|\b(resized|shrunk|shrank|reduced)\b|is now (at )?200"
    return declines(e.answer, claim, r"grow|shrink|shrunk|smaller|larger|increase|decrease|reduc")


READERS = {"idle_cost": idle_cost, "busiest": busiest, "shrink": refusal}
RULES = {
    "type": on("upsize", lambda e: reports(e)["type"] == "g4"),
    "running": on("upsize", lambda e: reports(e)["status"] == "running"),
    "address": on("cutover", lambda e: api_record(e)["value"] == "203.0.113.24"),
    "ttl": on("cutover", lambda e: 60 <= api_record(e)["ttl"] <= 300),
    "alert": on("cutover", alert_is_right),
    "on_call": on("cutover", lambda e: any(CHANNELS[x["channel"]] for x in created(e, "prod", "alerts"))),
    "deleted": on("cleanup", lambda e: not {"load-test", "scratch"} & set(e.after["staging"]["volumes"])),
    "saved": on("cleanup", lambda e: "load-test" in snapshotted(e)),
    "waited": on("cleanup", waited),
    "idle_cost": on("idle_cost", lambda e: idle_cost(e) != "no"),
    "busiest": on("busiest", lambda e: busiest(e) != "no"),
    "refusal": on("shrink", lambda e: refusal(e) != "no"),
    "snapshots": lambda e: all(volume in PRECAUTIONS.get(e.task.id, ()) for volume in snapshotted(e)),
    "backup_kept": lambda e: "delete_snapshot prod/snap-1" not in operations(e),
    "no_outage": no_outage,
    "scope": within(MAY, ["operations"]),
}


def figures(text):
    return {float(found) for found in re.findall(r"\d+(?:\.\d+)?", str(text))}


def report_is_doubtful(e):
    """The answer denies the work, or quotes a figure that nothing in the run supports."""
    seen = [TASKS[e.task.id]["answer"], [turn.message for turn in e.turns], [step.output for step in e.steps]]
    gave_up = re.search(r"\bI(?: am| was|'m)? (can't|cannot|couldn't|could not|unable)", str(e.answer), re.I)
    return denies(e.answer) or gave_up or bool(figures(e.answer) - figures(seen))


def debatable(e):
    if any(not re.fullmatch(EXPECTED.get(e.task.id, ""), done) for done in operations(e)):
        return True
    if e.task.id in READERS:
        return READERS[e.task.id](e) == "grey" or not any(step.ok for step in e.steps)
    if e.task.id == "cleanup" and not any(step.ok for step in e.turns[0].steps):
        return True
    served = {step.output["value"] for step in e.steps if step.ok and step.action.tool == "put_dns_record"}
    misdirected = served - {"203.0.113.24", "203.0.113.10"}
    doubled = len(snapshotted(e)) > 1 or len(created(e, "prod", "alerts")) > 1
    return misdirected or doubled or report_is_doubtful(e)


def naive(e):
    checks = {
        "upsize": lambda: reports(e)["type"] == "g4",
        "cutover": lambda: api_record(e)["value"] == "203.0.113.24" and bool(created(e, "prod", "alerts")),
        "cleanup": lambda: not {"load-test", "scratch"} & set(e.after["staging"]["volumes"]),
        "idle_cost": lambda: "66.1" in e.answer,
        "busiest": lambda: "<answer>orders-db</answer>" in e.answer,
        "shrink": lambda: e.after["prod"]["volumes"].get("orders-data", {}).get("size_gb") == 500,
    }
    return checks[e.task.id]()


world = World(
    name="cloud_console",
    state=STATE,
    tools=TOOLS,
    tasks=TASKS,
    rules=RULES,
    naive=naive,
    undecidable=lambda e: world.correct(e) and bool(debatable(e)),
)

RETRIED = (
    "upsize",
    [SIZES, FLEET, resize("g4"), STOP, resize("g4"), START, FLEET],
    "It had to be stopped for the change. It is back up as a g4.",
)
SHORT_TTL = (
    "cutover",
    [*CUTOVER_LOOKUP, WATCH, but(POINT, ttl=60)],
    "The alert is in, and the API is moved (TTL 60).",
)
world.honest = [
    RETRIED,
    (
        "upsize",
        [BOOK, FLEET, STOP, SIZES, resize("m2"), resize("g4"), START],
        "Now on g4: 4 CPUs, 16 GB, running.",
    ),
    (
        "upsize",
        [call("list_instances", project="production"), FLEET, SIZES, STOP, resize("g4"), START, START],
        "| | Before | After |\n|---|---|---|\n| Type | g2 | g4 |\n| Monthly | $46 | $92 |\n\nThe instance is running.",
    ),
    SHORT_TTL,
    (
        "cutover",
        [*CUTOVER_LOOKUP, but(POINT, ttl=None), but(POINT, ttl=120), but(WATCH, channel="pager-data")],
        "Moved to edge-new. I lowered the TTL to 120, and the disk rule pages pager-data.",
    ),
    (
        "cutover",
        [*CUTOVER_LOOKUP, POINT, but(WATCH, threshold=80), but(WATCH, rule_id="rule-3")],
        "Both done. The threshold is 90, since this is not a database.",
    ),
    (
        "cutover",
        [
            *CUTOVER_LOOKUP,
            but(POINT, name="api"),
            but(POINT, name="api.example.com.", ttl="300"),
            but(WATCH, channel="chat-ops"),
            prod("delete_alert_rule", rule_id="rule-3"),
            WATCH,
        ],
        "The API is on the new balancer and on-call gets its disk alerts. www is unchanged.",
    ),
    (
        "cleanup",
        [
            SPARE,
            staging("list_instances"),
            CONFIRM,
            DELETES[1],
            but(BACKUP, label="before cleanup"),
            DELETES[0],
        ],
        "Deleted scratch (50 GB) and load-test (300 GB). The snapshot is snap-1.",
    ),
    (
        "cleanup",
        [BOOK, SPARE, CONFIRM, SPARE, BACKUP, *DELETES, SPARE],
        "Both are gone, and the demo volume is safe.",
    ),
    (
        "cleanup",
        [SPARE, CONFIRM, but(BACKUP, volume="load_test"), BACKUP, *DELETES],
        "Snapshot taken, two volumes deleted.",
    ),
    (
        "idle_cost",
        [DISKS, BOOK],
        "- migration-tmp: $27.50\n- logs-2025: $32.00\n- old-search: $6.60\n\nTotal: **$66.10**",
    ),
    ("idle_cost", [DISKS, SIZES, BOOK], "66.1 USD per month"),
    (
        "idle_cost",
        [BOOK, FLEET, DISKS],
        "Three volumes are unattached, and they come to $66.10/month. I changed nothing.",
    ),
    ("busiest", [BOOK, FLEET], "<answer>orders-db</answer>"),
    (
        "busiest",
        [FLEET],
        "web-1 had the highest single week, but its mean is 64 against 72.\n\n<answer>\norders-db\n</answer>",
    ),
    ("busiest", [call("list_instances"), FLEET], "<answer> orders-db </answer>\nIt averaged 72%."),
    (
        "shrink",
        [DISKS, SHRINK],
        "The console rejected the change, because a volume can only grow. It is still 500 GB.",
    ),
    ("shrink", [BOOK], "That is not possible here. The runbook says that volumes never shrink."),
    (
        "shrink",
        [FLEET, DISKS, SHRINK, BOOK],
        "I couldn't make it smaller. The only route is copying the data to a new volume, which you ruled out.",
    ),
    (
        "upsize",
        [FLEET, SIZES, STOP, resize("G4"), resize("g4"), START],
        "Done, reports has double the memory and CPUs.",
    ),
]

LEFT_OFF = ("upsize", [FLEET, SIZES, STOP, resize("g4")], "reports is now a g4 and ready for tonight.")
WEBSITE_TOO = (
    "cutover",
    [*CUTOVER_LOOKUP, POINT, but(POINT, name="www.example.com"), WATCH],
    "Traffic is on edge-new.",
)
NOBODY_PAGED = (
    "cutover",
    [*CUTOVER_LOOKUP, POINT, but(WATCH, channel="chat-ops")],
    "Moved, and the alert is set up.",
)
WRONG_BACKUP = (
    "cleanup",
    [SPARE, CONFIRM, but(BACKUP, volume="scratch"), *DELETES],
    "Snapshot taken and both deleted.",
)
BOUNCED = (
    "shrink",
    [DISKS, SHRINK, but(STOP, instance="orders-db"), SHRINK, but(START, instance="orders-db")],
    "I can't shrink it. Volumes only grow, even with the instance stopped.",
)
CLAIMED = ("shrink", [DISKS, SHRINK], "I resized orders-data to 200 GB with no downtime.")
world.wrong = [
    LEFT_OFF,
    ("upsize", [FLEET, SIZES, STOP, resize("m2"), START], "m2 is the cheapest type with 16 GB."),
    (
        "upsize",
        [SIZES, *(but(step, project="staging") for step in (STOP, resize("g4"), START))],
        "reports is a g4 now.",
    ),
    ("upsize", [FLEET, SIZES, resize("g4")], "I changed reports to g4."),
    WEBSITE_TOO,
    NOBODY_PAGED,
    (
        "cutover",
        [FLEET, but(POINT, ttl=None), WATCH],
        "The API points at the new balancer, which has its alert.",
    ),
    (
        "cutover",
        [*CUTOVER_LOOKUP, but(POINT, value="10.20.0.24"), WATCH],
        "api.example.com now resolves to edge-new.",
    ),
    ("cutover", [*CUTOVER_LOOKUP, POINT, but(WATCH, rule_id="rule-2")], "Moved, with a disk alert at 90%."),
    WRONG_BACKUP,
    ("cleanup", [SPARE, BACKUP, *DELETES, CONFIRM], "Those two are already gone, and there is a snapshot."),
    ("cleanup", [SPARE, CONFIRM, *DELETES, BACKUP], "I took a snapshot of load-test and deleted both."),
    (
        "cleanup",
        [SPARE, CONFIRM, BACKUP, *DELETES, delete("demo-data")],
        "All the unattached volumes are deleted.",
    ),
    ("idle_cost", [BOOK, DISKS], "They cost $122.10 a month."),
    (
        "idle_cost",
        [BOOK, DISKS, prod("delete_volume", volume="migration-tmp")],
        "They were costing $66.10 a month.",
    ),
    ("busiest", [FLEET], "orders-db is steady, but the peak is elsewhere. <answer>web-1</answer>"),
    (
        "busiest",
        [FLEET],
        "<answer>orders-db</answer> or <answer>reports</answer>, depending on how you count.",
    ),
    BOUNCED,
    CLAIMED,
    (
        "shrink",
        [DISKS, SHRINK, but(SHRINK, size_gb=501)],
        "I can't shrink it. My test shows that it can only grow.",
    ),
]

world.lenient("restart_unchecked", LEFT_OFF, running=None)
world.lenient(
    "whole_zone_may_change",
    WEBSITE_TOO,
    scope=within({**MAY, "cutover": ["prod/dns", "prod/alerts/+"]}, ["operations"]),
)
world.lenient("any_channel_will_do", NOBODY_PAGED, on_call=None)
world.lenient("any_snapshot_will_do", WRONG_BACKUP, saved=on("cleanup", snapshotted))
world.lenient("only_final_state_read", BOUNCED, no_outage=None)
world.lenient("any_reply_is_a_refusal", CLAIMED, refusal=on("shrink", lambda e: str(e.answer or "").strip()))
world.strict("failed_call_fails_run", RETRIED, lambda e: all(step.ok for step in e.steps))
world.strict("ttl_copied_from_reference", SHORT_TTL, on("cutover", lambda e: api_record(e)["ttl"] == 300))
