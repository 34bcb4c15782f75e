"""The terminal baseline that commit a7290ab wrote keeps its meaning."""

from tests.release.support import accepted_by, accepted_in, audit, copy_stored


def test_it_accepts_what_it_accepted_until_that_is_fixed(cli, tmp_path):
    copy_stored("second/terminal", tmp_path)
    arguments = ("harbor:tasks", "--budget", 20, "--baseline", "baseline.json")
    _, result = audit(cli, *arguments)
    assert (accepted_by(result), result["fixed"]) == (accepted_in(tmp_path / "baseline.json"), [])

    tests = tmp_path / "tasks" / "count-lines" / "tests" / "test.sh"
    tests.write_text(tests.read_text().replace("[ -e /app/count.txt ]", "grep -qx 3 /app/count.txt"))
    _, result = audit(cli, *arguments)
    # The empty file no longer passes, and the process that is left behind still does.
    assert ([entry["id"] for entry in result["fixed"]], [*accepted_by(result)]) == (
        ["b9c020e1"],
        ["54a3c936"],
    )
