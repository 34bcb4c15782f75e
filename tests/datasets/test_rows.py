import csv
import gzip
import io
import json
import random

import pytest

from vhb import InputError
from vhb.datasets import rows as rows_module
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
        ("padded.csv", 'question , answer\n"Café, or tea?", 007 \n"Two\nlines", "1,5"\n'),
        ("packed.csv.gz", gzip.compress(CSV.encode("utf-16"), mtime=0)),
        ("packed.jsonl.gz", gzip.compress(JSONL.encode(), mtime=0)),
        ("joined.jsonl", b"".join(line.encode("utf-8-sig") for line in JSONL.splitlines(keepends=True))),
        ("keyed.json", json.dumps({"first": ROWS[0], "second": ROWS[1]})),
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
        ("a.jsonl", JSONL + '{"answer": "1", "ANSWER": "2"}', "line 3: 2 columns .*'answer' and 'ANSWER'"),
        ("a.json", '{"columns": ["a", "a"], "data": [[1, 2]]}', "2 columns are named 'a'"),
        ("a.json", json.dumps({"train": ROWS, "test": ROWS}), "several lists of rows .'train', 'test'"),
        ("a.tsv", 'question\tanswer\n"Open\t1\nb\t2\nA 5"\t3\n', "line 2 opens a quote"),
        ("a.csv.gz", gzip.compress(CSV.encode(), mtime=0)[:-12], "gzip file is damaged or cut short"),
        ("a.csv", CSV.encode() + b"\xff,1\n", "line 5 is not UTF-8 text"),
        ("a.json", '["42"]', "item 1 is not an object"),
        ("a.csv", b"PK\x03\x04\x00\x00", "is a workbook"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


def test_another_encoding_is_read_with_a_warning_until_it_is_named(tmp_path):
    path, warnings = tmp_path / "rows.csv", []
    path.write_bytes(("question,answer\nPeru?," + "Лима").encode("cp1251"))
    for encoding in (None, "cp1251"):
        assert read_rows(path, {"answer"}, encoding=encoding, warn=warnings.append)[0]["answer"] == "Лима"
    (warning,) = warnings
    assert "Windows-1251" in warning and "encoding=" in warning


@pytest.mark.parametrize(
    ("name", "lines", "expected"),
    [
        ("a.tsv", '"Eureka" means?\tI found it\nb\t2', [('"Eureka" means?', "I found it"), ("b", "2")]),
        ("a.tsv", 'Quote it\t"yes"\nb\t2', [("Quote it", '"yes"'), ("b", "2")]),
        ("a.tsv", '"Never closed\t1\nb\t2', [('"Never closed', "1"), ("b", "2")]),
        ("a.tsv", '"a\t1\nb\t5"', [('"a', "1"), ("b", '5"')]),
        ("a.tsv", '"Say ""hi"""\t1\nb\t2', [('Say "hi"', "1"), ("b", "2")]),
        ("a.tsv", 'a\t"if x:\n\treturn"', [("a", "if x:\n\treturn")]),
        ("a.csv", '"  a\n",    return 1 ', [("  a\n", "    return 1 ")]),
        ("a.csv", 'a,"=""x""&""y"""', [("a", '="x"&"y"')]),
        ("a.csv", """a,"['{a} {b}', ""it' 's""]"\n""", [("a", ["{a} {b}", "it' 's"])]),
        ("a.csv", r"a,['\frac12']", [("a", r"['\frac12']")]),
        ("a.csv", "a,['x' ... 'y']", [("a", "['x' ... 'y']")]),
    ],
)
def test_the_text_of_a_cell_is_as_it_was_saved(tmp_path, name, lines, expected):
    header = "question\tanswer\n" if name == "a.tsv" else "question,answer\n"
    assert [(row["question"], row["answer"]) for row in read(tmp_path, name, header + lines)] == expected


def test_a_row_of_column_names_does_not_replace_the_header(tmp_path):
    rows = read(tmp_path, "a.csv", "word,answer\nask,reply\nquestion,answer\n")
    assert [row["word"] for row in rows] == ["ask", "question"]


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("a.jsonl", {"question": "q", "answer": "1", "shots": ROWS}),
        ("a.json", {"question": "q", "answer": "1", "shots": ROWS}),
        ("a.jsonl", {"question": ["q", "r"], "answer": ["1", "one"]}),
        ("a.jsonl", {"question": {"en": "q"}, "answer": {"en": "1"}}),
    ],
)
def test_a_lone_row_is_not_taken_for_a_table(tmp_path, name, row):
    assert read(tmp_path, name, json.dumps(row)) == [row]


def test_a_data_set_with_too_many_rows_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(rows_module, "MAX_ROWS", 2)
    assert read(tmp_path, "a.jsonl", JSONL) == ROWS
    with pytest.raises(InputError, match="limit of 2 rows"):
        read(tmp_path, "a.jsonl", JSONL * 2)


PIECES = [*'",;|\t\n\r \\[]{}:=x7é東', '""', "\r\n", "```", "answer", "\u2028", "\x1b$B", "~{", "+AGE-"]


def saved(rng):
    """Random rows, and a file that holds them as a library writes it."""

    def text():
        return "".join(rng.choices(PIECES, k=rng.randrange(6)))

    rows = [{"question": f"{text()}{n}", "answer": f"{text()}x{text()}"} for n in range(rng.randint(1, 4))]
    suffix, file = rng.choice(["csv", "tsv", "jsonl", "json"]), io.StringIO()
    if suffix == "json":
        json.dump(rows, file, ensure_ascii=False, indent=rng.choice([None, 1]))
    elif suffix == "jsonl":
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    else:
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        writer = csv.DictWriter(file, rows[0], delimiter="," if suffix == "csv" else "\t", quoting=quoting)
        writer.writeheader()
        writer.writerows(rows)
    content = file.getvalue().encode(rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"]))
    return rows, f"a.{suffix}", rng.choice([content, gzip.compress(content, mtime=0)])


def check_seed(tmp_path, seed):
    rng = random.Random(seed)
    rows, name, content = saved(rng)
    try:
        assert read(tmp_path, name, content) == rows, seed
    except InputError as error:
        assert name == "a.tsv" and "could be one row or several" in str(error), seed
    at = rng.randrange(len(content))
    damaged = (
        content[:at]
        + rng.choice([b"", rng.randbytes(2), b'"', b"\n"])
        + content[at + rng.choice([0, 1, 999]) :]
    )
    try:
        assert all(isinstance(row, dict) for row in read(tmp_path, name, damaged)), seed
    except InputError as error:
        assert name in str(error), seed


def test_random_rows_read_back_and_random_damage_is_never_a_crash(tmp_path):
    for seed in range(300):
        check_seed(tmp_path, seed)


def test_a_column_of_lists_is_read_as_pandas_meant_it(tmp_path):
    content = """question,answer\na,"['Lima', 'Lima City']"\nb,['Rome' 'Roma']\n"""
    assert [row["answer"] for row in read(tmp_path, "a.csv", content)] == [
        ["Lima", "Lima City"],
        ["Rome", "Roma"],
    ]
    assert read(tmp_path, "a.csv", 'question,answer\na,"[1, 3]"\n')[0]["answer"] == "[1, 3]"
