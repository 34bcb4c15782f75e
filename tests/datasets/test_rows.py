import json

import pytest

from vhb import InputError
from vhb.datasets.rows import read_rows

ROWS = [{"question": "Café, or tea?", "answer": "007"}, {"question": "Two\nlines", "answer": "1,5"}]
CSV = 'question,answer\n"Café, or tea?",007\n"Two\nlines","1,5"\n'
SEMICOLONS = 'question;answer\nCafé, or tea?;007\n"Two\nlines";1,5\n'
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def read(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_rows(path, {"question", "answer"})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.csv", CSV),
        ("bom.CSV", CSV.encode("utf-8-sig")),
        ("windows.csv", CSV.encode("cp1252")),
        ("semicolons.csv", SEMICOLONS),
        ("hint.csv", "sep=;\n" + SEMICOLONS),
        ("unicode.txt", SEMICOLONS.replace(";", "\t").encode("utf-16")),
        ("title.csv", "Quiz, week 3;\n;\n" + SEMICOLONS + ";\n\n"),
        ("formula.csv", CSV.replace("007", '="007"')),
        ("joined.csv", CSV + "question,answer\n"),
        ("pasted.csv", f"```csv\n{CSV}```\n"),
        ("rows.jsonl", JSONL),
        ("windows.jsonl", JSONL.replace("\n", "\r\n\r\n").encode("utf-16")),
        ("lines.json", JSONL),
        ("list.json", json.dumps(ROWS, indent=2)),
        ("wrapped.json", json.dumps({"version": 1, "data": ROWS})),
        ("columns.json", json.dumps({key: [row[key] for row in ROWS] for key in ROWS[0]})),
        ("pandas.json", json.dumps({key: {n: row[key] for n, row in enumerate(ROWS)} for key in ROWS[0]})),
        ("index.json", json.dumps(dict(enumerate(ROWS)))),
        ("split.json", json.dumps({"columns": [*ROWS[0]], "data": [[*row.values()] for row in ROWS]})),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name, content):
    assert read(tmp_path, name, content) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "the file is empty"),
        ("a.csv", "question,answer\n", "no rows"),
        ("a.csv", "question,answer\nHow many?,1,000\n", "line 2 has more cells"),
        ("a.csv", 'question,answer\na,1\n"b,2\nc,3\n', "after line 2 has a stray or unclosed quote"),
        ("a.csv", "question,Answer,answer\na,1,2\n", "2 columns are named 'answer'"),
        ("a.jsonl", JSONL + '{"question": "cut', "line 3, column .*truncated"),
        ("a.jsonl", JSONL + "[1]\n", "line 3 is not an object"),
        ("a.json", '["42"]', "item 1 is not an object"),
        ("a.csv", b"PK\x03\x04\x00\x00", "is a workbook"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


def test_another_encoding_gets_a_warning_until_it_is_named(tmp_path):
    path, warnings = tmp_path / "rows.csv", []
    path.write_bytes(("question,answer\nPeru?," + "Лима").encode("cp1251"))
    read_rows(path, {"answer"}, warn=warnings.append)
    assert read_rows(path, {"answer"}, encoding="cp1251", warn=warnings.append)[0]["answer"] == "Лима"
    (warning,) = warnings
    assert "Windows-1252" in warning and "encoding=" in warning


def test_a_column_of_lists_is_read_as_pandas_meant_it(tmp_path):
    content = """question,answer\na,"['Lima', 'Lima City']"\nb,['Rome' 'Roma']\n"""
    assert [row["answer"] for row in read(tmp_path, "a.csv", content)] == [
        ["Lima", "Lima City"],
        ["Rome", "Roma"],
    ]
    assert read(tmp_path, "a.csv", 'question,answer\na,"[1, 3]"\n')[0]["answer"] == "[1, 3]"
