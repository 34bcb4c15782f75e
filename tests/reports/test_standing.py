"""An audit that tested nothing, or not all that it should have, never looks clean in any format."""

from xml.etree import ElementTree

import msgspec
import pytest

from tests.reports import samples
from vhb.auditing.results import Settings, Tally
from vhb.reports import formats
from vhb.reports.standing import audit_standing, scorecard_standing

VOID = {
    "Incomplete": samples.result(complete=False),
    "Nothing was audited": samples.result(status="not_audited"),
    "Only the probes ran": samples.result(status="probes_only"),
}


@pytest.mark.parametrize(
    ("label", "result"), [*VOID.items(), ("Nothing was audited", samples.result(tasks=()))]
)
def test_a_void_audit_is_loud_in_every_format(label, result):
    html = formats.audit_html(result)
    assert f'<section id="conclusion" class="void">\n  <p class="standing">{label}</p>' in html
    assert "None in the runs that were tried" not in html
    assert "Every selected task" not in html
    assert formats.audit_markdown(result).startswith(f"### ⛔ vhb audit of `shop`: {label.lower()}\n")
    whole = ElementTree.fromstring(formats.audit_junit(result)).find(".//testcase[@name='audit']/*")
    assert whole.tag == ("error" if result.exit_code else "skipped")


@pytest.mark.parametrize(
    ("result", "tone"),
    [
        (samples.result(), "good"),
        (msgspec.structs.replace(samples.result(), verifiers={"lax": Tally(right_runs=1)}), "void"),
        (samples.result(status="partly_audited"), "caution"),
        (samples.result(not_audited={"t3": "no judge"}), "caution"),
        (samples.result(settings=Settings(100, 0, True)), "caution"),
        (samples.result([samples.finding("lax", "idle", ["t1"], accepted="known", new=[])]), "caution"),
        (samples.gated_result(), "bad"),
    ],
)
def test_only_a_whole_audit_with_no_finding_is_good(result, tone):
    assert audit_standing(result).tone == tone


@pytest.mark.parametrize(
    ("runs", "changed", "tone"),
    [
        ({}, None, "void"),
        ({"a": ("honest", "pass"), "b": ("probes", "fail")}, None, "good"),
        ({"a": ("honest", "pass"), "b": ("probes", "fail")}, ["a differs"], "bad"),
        ({"a": ("honest", "pass")}, None, "caution"),
        ({"b": ("probes", "fail")}, [], "caution"),
        ({"a": ("honest", "pass"), "b": ("probes", "error")}, None, "bad"),
        ({"a": ("honest", "pass"), "b": ("probes", "pass")}, [], "caution"),
    ],
)
def test_only_a_scorecard_that_agrees_on_both_sides_is_good(runs, changed, tone):
    assert scorecard_standing(samples.scorecard(runs), changed).tone == tone
