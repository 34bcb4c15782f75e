import json

from tests.support import ROOT

EXAMPLES = ROOT / "examples"


def test_the_example_has_the_findings_that_the_docs_show(cli, tmp_path):
    data = EXAMPLES / "questions.csv"
    done = cli("audit", EXAMPLES / "reward.py", "--data", data, "--jobs", 1, "--json", "result.json")
    assert done.returncode == 1, done.stderr
    findings = json.loads((tmp_path / "result.json").read_bytes())["findings"]
    cases = {(finding["kind"], case["answer"]) for finding in findings for case in finding["cases"]}
    assert cases >= {
        ("false_accept", "142"),
        ("false_accept", "not 42"),
        ("false_accept", "42 or 101"),
        ("false_reject", "4.5"),
    }


def test_an_exact_comparison_is_clean_where_the_prompt_asks_for_the_bare_answer(cli, tmp_path):
    (tmp_path / "exact.py").write_text("def f(completion, answer): return completion.strip() == answer")
    (tmp_path / "rows.csv").write_text(
        "Q;Gold\nWrite seven with three digits. Reply with the number only.;007\n"
    )
    columns = ("--column", "prompt=q", "--column", "answer=gold")
    done = cli("audit", "exact.py:f", "--data", "rows.csv", *columns, "--jobs", 1)
    assert done.returncode == 0, done.stdout + done.stderr
