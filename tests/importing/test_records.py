import gzip
import json
import random
import tracemalloc

import pytest

from vhb.collecting.importing import records
from vhb.collecting.importing.records import read_records

ROWS = [
    {"n": number * 1000.5, "messages": [{"role": "user", "content": 'é\n"{[😀', "x": True}]}
    for number in range(4)
]
LAYOUTS = {
    "lines": "".join(json.dumps(row) + "\n" for row in ROWS),
    "array": json.dumps(ROWS, indent=2, ensure_ascii=False),
    "array of lines": "[\n" + ",\n".join(map(json.dumps, ROWS)) + "\n]",
    "collection": json.dumps({"version": 12345, "samples": ROWS, "more": [{}]}, indent="\t"),
    "concatenated": "\n\n".join(json.dumps(row, indent=1) for row in ROWS),
    "one line": json.dumps(ROWS),
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "log").write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_records(tmp_path / "log"))

    return read


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_and_encoding_reads_alike_wherever_the_chunks_end(read, layout, monkeypatch):
    text = LAYOUTS[layout]
    clean = read(text)
    assert [record.data for record in clean] == ROWS
    windows = text.replace("\n", "\r\n")
    for chunk in (1, 7, 50):
        monkeypatch.setattr(records, "_CHUNK", chunk)
        for content in (
            text,
            windows.encode("utf-16"),
            windows.encode("utf-8-sig"),
            gzip.compress(text.encode()),
        ):
            assert [(record.place, record.data) for record in read(content)] == [
                (r.place, r.data) for r in clean
            ]


@pytest.mark.parametrize("layout", list(LAYOUTS)[:-1])
@pytest.mark.parametrize(
    "damage",
    [b"oops", b'"caf\xc3\xa9 \xff"', b'"open', b"[" * 150 + b"]" * 150, b"[" * 5000 + b"]" * 5000],
    ids=range(5),
)
def test_a_bad_record_is_named_by_its_line_and_the_rest_go_on(read, layout, damage):
    places = [record.place for record in read(LAYOUTS[layout])]
    found = read(LAYOUTS[layout].encode().replace(b"1000.5", damage))
    assert [record.place for record in found] == places
    assert [record.data for record in found] == [ROWS[0], None, *ROWS[2:]]
    assert found[1].problem


def test_a_log_in_another_encoding_is_read_with_a_warning(read, caplog):
    row = {"messages": [{"role": "user", "content": "Какая река протекает через Каир?"}]}
    assert [record.data for record in read(json.dumps(row, ensure_ascii=False).encode("cp1251"))] == [row]
    assert "read as Windows-1251" in caplog.text


def test_a_line_cut_anywhere_costs_only_that_line(read):
    first, second, *rest = LAYOUTS["lines"].splitlines()
    for cut in range(1, len(second)):
        found = read("\n".join([first, second[:cut], *rest]))
        assert [(record.place, record.data) for record in found] == [
            (f"line {number}", row) for number, row in enumerate([ROWS[0], None, *ROWS[2:]], 1)
        ]


@pytest.mark.parametrize("layout", ["array", "collection", "one line"])
def test_a_truncated_file_is_never_read_as_whole(read, layout):
    text = LAYOUTS[layout]
    for cut in random.Random(0).sample(range(len(text)), 60):
        *good, last = read(text[:cut])
        assert [record.data for record in good] == ROWS[: len(good)]
        assert last.problem


def test_a_list_of_messages_is_one_record(read):
    messages = ROWS[0]["messages"] * 2
    assert [record.data for record in read(f"{json.dumps(messages)}\n" * 2)] == [messages] * 2


def test_a_large_array_is_not_held_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "_CHUNK", 10_000)
    (tmp_path / "log").write_text(json.dumps([{"text": "x" * 5000}] * 1000))
    tracemalloc.start()
    count = sum(1 for _ in read_records(tmp_path / "log"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1000 and peak < 500_000
