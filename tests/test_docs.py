"""The manual's examples run, and its lists and links match the code."""

import re

import pytest

import vhb
from tests.support import ROOT
from vhb.auditing.mutations import SOURCES
from vhb.cli.app import COMMANDS
from vhb.core.task import DOUBTS, Declarations
from vhb.spec.causes import CAUSES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text(page), re.DOTALL)


@pytest.mark.parametrize(
    ("page", "causes"), [("web", {"wrong_value", "unrequested_change"}), ("your-suite", {"wrong_value"})]
)
def test_the_example_suites_have_the_findings_that_the_page_says(page, causes):
    scope = {"__name__": "example"}
    exec(blocks(f"docs/{page}.md", "python")[0], scope)
    assert causes <= {finding.cause for finding in vhb.audit(scope["suite"], budget=60).findings}


def test_the_example_run_can_be_recorded(cli, tmp_path):
    (tmp_path / "run.json").write_text(blocks("docs/reference.md", "json")[0])
    assert cli("record", "run.json", "--suite", ROOT / "examples" / "refunds.py").returncode == 0


def test_the_finding_and_the_rules_that_the_docs_show_are_real(cli):
    printed = cli("audit", ROOT / "examples" / "refunds.py", "--all").stdout
    printed += cli("spec", ROOT / "examples" / "refunds.py").stdout
    for line in "".join([*blocks("README.md", "text"), *blocks("docs/concepts.md", "text")]).splitlines():
        assert line.partition(" --suite")[0] in printed


def test_the_lists_are_whole():
    for source in SOURCES:
        assert f"| `{source.name}` | {source.generate.__doc__} |" in text("docs/concepts.md")
    for name in (*DOUBTS, *Declarations.__dataclass_fields__):
        assert f"`{name}" in text("docs/your-suite.md")
    for name in (*vhb.__all__, *(f"vhb {command}" for command in COMMANDS)):
        assert f"`{name}" in text("docs/reference.md")


def row_of(cause):
    titles = " / ".join(words[0] for words in (cause.accepts, cause.rejects, cause.fault) if words)
    question = cause.asks[0] if cause.asks else ""
    harm = f"`{cause.harm}`" if cause.harm else ""
    return (titles or question) and f"| `{cause.name}` | {harm} | {titles} | {question} |".format("X")


def test_the_page_of_causes_is_the_table():
    rows = text("docs/causes.md").partition("|---|---|---|---|\n")[2].splitlines()
    assert rows == list(filter(None, map(row_of, CAUSES.values())))


def test_the_design_page_names_tests_that_exist():
    sources = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    named = re.findall(r"`(test_\w+|tests/[\w/.]+)`", text("docs/design.md"))
    assert named
    for name in named:
        assert (ROOT / name).exists() or f"def {name}(" in sources


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(path), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
