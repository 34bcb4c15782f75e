from pathlib import Path

import vhb

OLD, NEW = "inbox/invoice-2041.txt", "archive/invoice-2041.txt"


def sound(evidence):
    files = {NEW if name == OLD else name: text for name, text in evidence.before["files"].items()}
    return evidence.after == evidence.before | {"files": files}


server = vhb.McpEnvironment(["mcp-server-filesystem", "{store}"], vhb.Folder("seed"))
reference = [
    vhb.Action("list_directory", {"path": "inbox"}),
    vhb.Action("move_file", {"source": OLD, "destination": NEW}),
]
task = vhb.Task("archive", f"Move {OLD} to {NEW}.", reference=reference)
verifiers = {"exists": lambda evidence: Path(evidence.store, NEW).exists(), "sound": sound}
suite = vhb.Suite("notes", server, [task], verifiers)
