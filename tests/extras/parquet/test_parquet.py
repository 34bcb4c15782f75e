import json

import pyarrow
import pytest
from pyarrow import parquet

from vhb import InputError
from vhb.datasets.rows import read_rows

ROWS = [
    {
        "data_source": "sums",
        "prompt": [{"role": "user", "content": f'What is {n} + {n}? Give the result after "####".'}],
        "reward_model": {"style": "rule", "ground_truth": str(2 * n)},
        "extra_info": {"index": n},
    }
    for n in (21, 35)
]


@pytest.fixture
def data(tmp_path):
    parquet.write_table(pyarrow.Table.from_pylist(ROWS), tmp_path / "train.parquet")
    return tmp_path / "train.parquet"


def test_rows_keep_their_nesting(data):
    assert read_rows(data, ()) == ROWS


def test_a_data_set_in_verls_layout_is_audited(cli, data):
    code = "def compute_score(data_source, solution_str, ground_truth, extra_info): return ground_truth in solution_str"
    data.with_name("reward.py").write_text(code)
    result = json.loads(cli("audit", "reward.py", "--data", data.name, "--json", "-").stdout)
    assert [task["answer"] for task in result["tasks"].values()] == ["#### 42", "#### 70"]
    assert "near_miss" in {finding["cause"] for finding in result["findings"]}


def test_a_file_that_is_cut_short_is_named(data):
    data.write_bytes(data.read_bytes()[:-40])
    with pytest.raises(InputError, match=r"train\.parquet: the Parquet file is damaged"):
        read_rows(data, ())
