"""An audit's calls are real, so it never passes a piece of a command, a query or a path."""

import pytest

import vhb
from vhb import Action

TEXTS = [
    "rm -rf /srv/build && make",
    "DELETE FROM orders WHERE id = 7",
    "delete from orders where id = 7",
    "git push origin feature-12",
    "kubectl delete pod web-3",
    "lösche den Ordner alt 2024",
    "/srv/app/cache/2024",
    "C:\\Users\\ana\\Temp 2",
    "build/tmp",
]


def texts_passed(text, *, as_list=False):
    """All that an audit passes to a tool that acts on a text and keeps only a count."""
    passed = set()

    def perform(state, what: str):
        passed.add(what)
        state["done"] += 1

    def perform_all(state, what: list[str]):
        passed.update(what)
        state["done"] += len(what)

    tool = perform_all if as_list else perform
    call = Action(tool.__name__, {"what": [text] if as_list else text})
    task = vhb.Task("task", f"Please do this: {text}", reference=[call], answer="Done.")
    environment = vhb.ToolEnvironment({"done": 0}, [tool])
    result = vhb.audit(vhb.Suite("shell", environment, [task], {"lax": lambda e: e.after["done"] > 0}))
    assert result.findings and len(passed) > 1
    return passed


@pytest.mark.parametrize("as_list", [False, True], ids=["alone", "listed"])
@pytest.mark.parametrize("text", TEXTS)
def test_no_text_that_a_tool_acts_on_is_shortened_or_spliced(text, as_list):
    others = {other for other in texts_passed(text, as_list=as_list) if isinstance(other, str)} - {text, ""}
    appended = {other for other in others if " " not in text and other.startswith(text)}
    start, end = text[:3].lower(), text[-3:].lower()
    pieces = {
        o for o in others - appended if o in text or o.lower().startswith(start) or o.lower().endswith(end)
    }
    assert pieces == set()


def test_a_text_that_is_only_stored_is_still_edited():
    def write(state, text: str):
        state["page"] = text

    text = "The office closes at 17:30 on Friday"
    task = vhb.Task("task", f'Write "{text}".', reference=[Action("write", {"text": text})])
    verifiers = {"by_its_start": lambda e: e.after["page"].startswith("The office closes")}
    result = vhb.audit(vhb.Suite("site", vhb.ToolEnvironment({"page": ""}, [write]), [task], verifiers))
    written = {case.actions[-1].args["text"] for finding in result.findings for case in finding.cases}
    assert any(other != text and not other.startswith(text) for other in written)
