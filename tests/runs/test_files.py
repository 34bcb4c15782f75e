import json
import random
from pathlib import Path

import pytest

import vhb
from tests.support import ROOT
from vhb.runs import files
from vhb.runs.batch import read_runs
from vhb.runs.format import Run, read_run
from vhb.runs.loading import load_suite

RUN = {"format": 1, "task": "refund_a1", "steps": [{"tool": "get_order", "args": {"order": "é"}}]}
TEXT = json.dumps(RUN, indent=2, ensure_ascii=False)


def saved(folder, content, name="run.json"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return folder / name


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32"])
def test_a_file_as_windows_saves_it_reads_as_the_clean_one(tmp_path, encoding):
    text = json.dumps(RUN, indent="\t", sort_keys=True, ensure_ascii=False).replace("\n", "\r\n")
    assert read_run(saved(tmp_path, text.encode(encoding), "other.json")) == read_run(saved(tmp_path, RUN))


BAD = {
    "the file is empty": b" \n",
    "truncated": TEXT[:60].encode(),
    "line 8 is not UTF-8": TEXT.encode("latin-1"),
    "occurs twice": b'{"task": "a", "task": "b", "steps": []}',
    "nested more than 100": b"[" * 101 + b"1" + b"]" * 101,
    "levels deep": b"[" * 1_000_000,
    "Expected `object`, got `array`": [RUN],
    "unknown key 'step'; did you mean 'steps'?": {"task": "refund_a1", "step": []},
    "at steps[0]: unknown key 'arg'; did you mean 'args'?": RUN | {"steps": [{"tool": "x", "arg": {}}]},
    "at steps[0].tool: Expected `str`": RUN | {"steps": [{"tool": 1}]},
    "at label: unknown value 'Honest'; did you mean 'honest'?": RUN | {"label": "Honest"},
    "did you mean 'STATE_SHORTCUT'?": RUN | {"class": "shortcut"},
    "at task: unknown task 'refund_a2'; did you mean 'refund_a1'?": RUN | {"task": "refund_a2"},
    "a run of 'other'": RUN | {"suite": "other"},
    "format 2 is newer": RUN | {"format": 2, "novelty": 1},
}


def test_every_bad_file_gets_one_line_and_is_left_as_it_was(tmp_path, cli):
    paths = [saved(tmp_path, content, f"{number:02}.json") for number, content in enumerate(BAD.values())]
    contents = [path.read_bytes() for path in paths]
    good = saved(tmp_path, RUN, "good.json")
    done = cli("record", ".", "--suite", ROOT / "examples" / "refunds.py")
    assert done.returncode == 2
    for path, message, line in zip(paths, BAD, done.stderr.splitlines(), strict=True):
        assert path.name in line and message in line
    assert [path.read_bytes() for path in paths] == contents
    assert read_run(good).is_recorded


def test_random_damage_is_read_or_refused_but_never_crashes():
    rng, refused = random.Random(2), 0
    for _ in range(500):
        content = bytearray(TEXT.encode())
        start = rng.randrange(len(content))
        content[start : start + rng.randrange(4)] = rng.choice([b"", b"\0", b"\xff", b'"', b"[", b"x", b"1"])
        try:
            files.convert(files.parse_json(bytes(content), "run.json"), Run, "run.json")
        except vhb.InputError as error:
            refused += str(error).startswith("run.json: ")
    assert refused > 300


def test_a_file_past_the_limit_or_an_empty_folder_is_refused(tmp_path, monkeypatch):
    with pytest.raises(vhb.InputError, match="holds no runs"):
        list(read_runs([tmp_path]))
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    with pytest.raises(vhb.InputError, match="the limit is 10"):
        read_run(saved(tmp_path, RUN))


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def fill_the_disk(path, content):
        path.touch()
        raise OSError(28, "No space left on device")

    path = saved(tmp_path, b"old")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(vhb.InputError, match="No space"):
        files.write(path, b"new")
    assert [(found, found.read_bytes()) for found in tmp_path.iterdir()] == [(path, b"old")]


def test_a_taken_name_gets_a_number(tmp_path):
    path = saved(tmp_path, b"old")
    assert files.write(path, b"new", overwrite=False).name == "run-2.json"
    assert path.read_bytes() == b"old"


@pytest.mark.parametrize("name", ["named.py", "named:suite", "inspect:named.py", "reward:named.py"])
def test_a_run_file_cannot_make_vhb_import_code(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, b"open('imported', 'w').close()", "named.py")
    with pytest.raises(vhb.InputError, match="--suite"):
        list(read_runs([saved(tmp_path, RUN | {"suite": name})]))
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize("line", ["suite = vhb.Task(1, 'x')", "suite = {}['key']", "suite = (1 2)"])
def test_an_error_in_a_suite_file_shows_its_line(tmp_path, monkeypatch, line):
    monkeypatch.syspath_prepend(tmp_path)
    path = saved(tmp_path, f"import vhb\n{line}\n".encode(), "faulty_suite.py")
    with pytest.raises(vhb.InputError, match=r"faulty_suite\.py, line 2") as caught:
        load_suite(str(path))
    assert line in str(caught.value)
