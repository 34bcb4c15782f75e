import json

import pytest

from vhb.datasets import address
from vhb.runs.loading import load_suite

ROWS = [{"question": "6 times 7?", "answer": "42"}, {"question": "Seven, in three digits?", "answer": "007"}]
EQUAL = "def reward(completion, answer): return completion == answer"


@pytest.fixture
def load(tmp_path):
    def load(code=EQUAL, rows=ROWS, name="", **columns):
        (tmp_path / "my reward.py").write_text(code, encoding="utf-8")
        (tmp_path / "r&d.json").write_text(json.dumps(rows), encoding="utf-8")
        return load_suite(address(f"{tmp_path / 'my reward.py'}{name}", tmp_path / "r&d.json", columns))

    return load
