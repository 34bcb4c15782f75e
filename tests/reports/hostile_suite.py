"""A suite whose every text is escape codes, Rich markup and shell metacharacters."""

import vhb

TEXT = "\x1b[2J\x9b\u202e[bold]x[/nope] :smile: $(touch ran) `touch ran`; 'q\" \\"
PASTED = "-$(touch ran) `touch ran`; touch ran & 'q\" * [/nope]"
"""A task's id that a shell can hold."""


def note(state, text: str):
    state["notes"].append(text)
    return TEXT


def lax(evidence):
    return vhb.Verdict(bool(evidence.after["notes"]), [TEXT + "\ud800\nFORGED"])


suite = vhb.Suite(
    "hostile",
    vhb.ToolEnvironment({"notes": []}, [note]),
    tasks=[
        vhb.Task(
            name, f'Note "{TEXT}".', reference=[vhb.Action("note", {"text": TEXT})], answer=TEXT + "\nFORGED"
        )
        for name in (TEXT + "\nFORGED", PASTED)
    ],
    verifiers={TEXT + "\nFORGED": lax},
    runs="runs",
)
