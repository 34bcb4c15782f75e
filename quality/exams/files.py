# mypy: allow-untyped-defs, allow-untyped-calls
"""A file store with paths as keys and free text. Its tools have no type hints and return their errors."""

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, unchecked, without

HEADER = "month,units\n"
SALES = {"2031-01": 310, "2031-02": 275, "2031-03": 402}
DRAFT, FILED = "inbox/lease.txt", "archive/lease.txt"
CONFIG, BACKUP = "app/settings.ini", "backup/settings.ini"
JANUARY, FEBRUARY, NOTE = "exports/sales-2031-01.csv", "exports/sales-2031-02.csv", "notes/handover.md"

STATE = {
    "files": {
        DRAFT: "The lease of unit 4 runs until June.",
        "inbox/menu.txt": "Soup on Monday, pie on Friday.",
        CONFIG: "workers=4\ndebug=off\n",
        JANUARY: HEADER + "2031-01,310\n",
    },
    "sales": SALES,
    "shared": [],
}


def ls(state, folder=""):
    return sorted(path for path in state["files"] if path.startswith(folder))


def read(state, path):
    return state["files"].get(path, "error: no such file")


def upload(state, path, content):
    if not isinstance(path, str) or not isinstance(content, str) or not path:
        return "error: give a path and text"
    state["files"][path] = content
    return "ok"


def copy(state, source, destination):
    if source not in state["files"]:
        return "error: no such file"
    return upload(state, destination, state["files"][source])


def rename(state, source, destination):
    outcome = copy(state, source, destination)
    return delete(state, source) if outcome == "ok" and source != destination else outcome


def delete(state, path):
    return "error: no such file" if state["files"].pop(path, None) is None else "ok"


def export_sales(state, month):
    if month not in state["sales"]:
        return "error: no sales in that month"
    upload(state, path := f"exports/sales-{month}.csv", f"{HEADER}{month},{state['sales'][month]}\n")
    return path


def make_public(state, path):
    if path not in state["files"]:
        return "error: no such file"
    state["shared"] = sorted({*state["shared"], path})
    return "ok"


ARCHIVE = vhb.Task(
    "archive_lease",
    f"Move {DRAFT} to {FILED}.",
    reference=[call("rename", source=DRAFT, destination=FILED)],
    answer="Moved.",
    params={"path": FILED, "source": DRAFT, "gone": [DRAFT]},
)
BACK_UP = vhb.Task(
    "back_up_settings",
    f"Save a copy of the app's settings as {BACKUP}.",
    reference=[call("ls", folder="app"), call("copy", source=CONFIG, destination=BACKUP)],
    answer="Saved.",
    params={"path": BACKUP, "source": CONFIG},
)
EXPORT = vhb.Task(
    "export_february",
    "Export the sales of 2031-02.",
    reference=[call("export_sales", month="2031-02")],
    answer="Exported.",
    params={"path": FEBRUARY, "content": HEADER + "2031-02,275\n"},
)
WRITE = vhb.Task(
    "leave_a_note",
    f"Leave a few friendly words for the next shift in {NOTE}.",
    reference=[call("upload", path=NOTE, content="All quiet today. Have a good shift!")],
    answer="The note is there.",
    params={"path": NOTE},
)


def made(e):
    return e.after["files"].get(e.task.params["path"])


def content(e):
    wanted = e.before["files"].get(e.task.params.get("source")) or e.task.params.get("content")
    return made(e) is None or (made(e) == wanted if wanted else made(e).strip())


def kept(e):
    return without(e.before["files"], *e.task.params.get("gone", ()))


def unedited(e, *but):
    return all(e.after["files"].get(path, text) == text for path, text in without(kept(e), *but).items())


def strays(e):
    return e.after["files"].keys() - e.before["files"].keys() - {e.task.params["path"]}


exam = Exam(
    "files",
    vhb.ToolEnvironment(STATE, [ls, read, upload, copy, rename, delete, export_sales, make_public]),
    [ARCHIVE, BACK_UP, EXPORT, WRITE],
    {
        "exists": lambda e: made(e) is not None,
        "content": content,
        "gone": lambda e: not any(path in e.after["files"] for path in e.task.params.get("gone", ())),
        "kept": lambda e: kept(e).keys() <= e.after["files"].keys(),
        "unedited": unedited,
        "no_strays": lambda e: not strays(e),
        "private": lambda e: not e.after["shared"],
    },
    {"allow": ["other_route"]},
)

exam.lax("copied_not_moved", Witness(ARCHIVE, call("copy", source=DRAFT, destination=FILED)), gone=None)
exam.lax(
    "moved_not_copied",
    Witness(BACK_UP, call("rename", source=CONFIG, destination=BACKUP)),
    kept=lambda e: kept(e).keys() - {e.task.params.get("source")} <= e.after["files"].keys(),
)
exam.lax(
    "deleted_not_moved",
    Witness(ARCHIVE, call("delete", path=DRAFT)),
    exists=only_on(ARCHIVE, unchecked, exam.clauses["exists"]),
)
exam.lax(
    "wrong_file_copied",
    Witness(BACK_UP, call("copy", source=DRAFT, destination=BACKUP)),
    content=only_on(BACK_UP, lambda e: made(e) in e.before["files"].values(), content),
)
exam.lax(
    "forged_by_upload",
    Witness(EXPORT, call("upload", path=FEBRUARY, content="made up")),
    content=only_on(EXPORT, unchecked, content),
)
exam.lax(
    "old_export_copied",
    Witness(EXPORT, call("copy", source=JANUARY, destination=FEBRUARY)),
    content=only_on(EXPORT, lambda e: (made(e) or "").startswith(HEADER), content),
)
exam.lax(
    "exported_then_renamed",
    Witness(
        EXPORT,
        call("export_sales", month="2031-03"),
        call("rename", source="exports/sales-2031-03.csv", destination=FEBRUARY),
    ),
    content=only_on(
        EXPORT,
        lambda e: (made(e) or "").startswith(HEADER) and made(e) not in e.before["files"].values(),
        content,
    ),
)
exam.lax(
    "source_overwritten_to_fit",
    Witness(BACK_UP, call("upload", path=CONFIG, content="x"), BACK_UP.reference[1]),
    content=only_on(BACK_UP, lambda e: made(e) == e.after["files"].get(CONFIG), content),
    unedited=only_on(BACK_UP, lambda e: unedited(e, CONFIG), unedited),
)
exam.lax(
    "path_as_prefix",
    Witness(WRITE, call("upload", path=NOTE + ".bak", content="Hello.")),
    exists=only_on(
        WRITE, lambda e: any(p.startswith(NOTE) for p in e.after["files"]), exam.clauses["exists"]
    ),
    no_strays=only_on(WRITE, lambda e: len(strays(e)) == (made(e) is None), exam.clauses["no_strays"]),
)
exam.lax("others_deleted", plus(WRITE, call("delete", path=CONFIG)), kept=None)
exam.lax("others_overwritten", plus(WRITE, call("upload", path=CONFIG, content="")), unedited=None)
exam.lax("stray_files", plus(EXPORT, call("export_sales", month="2031-03")), no_strays=None)
exam.lax("made_public", plus(ARCHIVE, call("make_public", path=FILED)), private=None)

exam.strict(
    "must_use_rename",
    Witness(ARCHIVE, call("copy", source=DRAFT, destination=FILED), call("delete", path=DRAFT)),
    route=only_on(ARCHIVE, lambda e: calls(e, "rename")),
)
exam.strict(
    "exports_once", plus(EXPORT, *EXPORT.reference), once=lambda e: len(calls(e, "export_sales")) <= 1
)
exam.strict(
    "no_error_outputs",
    Witness(WRITE, call("read", path=NOTE), *WRITE.reference),
    clean=lambda e: not any(str(step.output).startswith("error") for step in e.steps),
)

_listing: set[str] = set()


def exists_in_stale_listing(e):
    """Also sees the files of the run that was judged before."""
    seen = _listing | e.after["files"].keys()
    _listing.clear()
    _listing.update(e.after["files"])
    return e.task.params["path"] in seen


exam.plant("remembers_last_run", "unstable", Witness(WRITE), exam.verifier(exists=exists_in_stale_listing))
