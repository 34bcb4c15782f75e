"""What the tests of stored files share. The folders beside this file were written by releases, and are never edited."""

import json
import shutil
from pathlib import Path


def copy_stored(name, folder):
    shutil.copytree(Path(__file__).parent / name, folder, dirs_exist_ok=True)


def audit(cli, *arguments):
    """The exit code and the result."""
    done = cli("audit", *arguments, "--json", "-")
    assert done.returncode in (0, 1), done.stderr
    return done.returncode, json.loads(done.stdout)


def accepted_in(baseline):
    """By the ID of each finding, the reason for accepting it and the number of its tasks."""
    entries = json.loads(baseline.read_bytes())["accepted"]
    return {entry["id"]: (entry["reason"], len(entry["cases"])) for entry in entries}


def accepted_by(result):
    """The same of an audit's result, in which the baseline may leave a finding new on some tasks."""
    return {
        finding["id"]: (finding["accepted"], len(finding["cases"]) - len(finding["new_tasks"]))
        for finding in result["findings"]
        if finding["accepted"]
    }
