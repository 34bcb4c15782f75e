import sys

import pytest

from vhb.collecting.importing.folders import log_files
from vhb.runs.files import json_files


@pytest.mark.skipif(sys.platform == "win32", reason="making a link needs a privilege")
@pytest.mark.parametrize("find", [log_files, json_files])
def test_a_linked_folder_is_read_and_no_file_is_read_twice(tmp_path, find):
    for name in ("logs/run/a.json", "disk/b.json", "beside.json"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("{}")
    links = {
        "logs/latest": "logs/run",
        "logs/old": "disk",
        "logs/older": "disk",
        "logs/up": ".",
        "disk/again": "disk",
        "disk/back": "logs",
    }
    for name, target in links.items():
        (tmp_path / name).symlink_to(tmp_path / target)
    assert list(find([tmp_path / "logs"])) == [tmp_path / "logs/old/b.json", tmp_path / "logs/run/a.json"]
