"""Reads the rows of a JSONL, JSON, CSV, TSV or Parquet file, as people and spreadsheets save them."""

import ast
import contextlib
import csv
import io
import itertools
import json
import logging
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from vhb.core.errors import InputError, import_extra
from vhb.runs import files

Row = dict[str, Any]

_LOG = logging.getLogger("vhb")
_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 20
# Around a file pasted from a chat.
_FENCE = re.compile(r"\A```\w*(\r?\n.*)^```\s*\Z", re.DOTALL | re.MULTILINE)
_BINARY = {
    b"PK\x03\x04": "a workbook or a zip",
    b"\xd0\xcf\x11\xe0": "a workbook",
    b"\x1f\x8b": "gzip",
}


def folded(name: str) -> str:
    """The spelling under which `Ground Truth` and `ground_truth` are one column."""
    return re.sub(r"[\s_-]+", "_", name.strip()).casefold()


def read_rows(
    path: Path,
    likely_columns: Collection[str],
    *,
    encoding: str | None = None,
    warn: Callable[[str], None] = _LOG.warning,
) -> list[Row]:
    """`likely_columns` are folded names by which a table's header is told from a title above it."""
    content = files.read_bytes(path)
    for mark, kind in _BINARY.items():
        if content.startswith(mark):
            raise InputError(f"{path} is {kind}; save its rows as JSONL, JSON, CSV or Parquet")
    if content.startswith(b"PAR1"):
        rows = _parquet_rows(path)
    else:
        rows = _text_rows(_FENCE.sub(r"\1", _decode(content, path, encoding, warn)), path, likely_columns)
    if not rows:
        raise InputError(f"{path}: the file has no rows")
    return rows


def _parquet_rows(path: Path) -> list[Row]:
    parquet = import_extra("pyarrow.parquet", "parquet")
    try:
        return list(parquet.ParquetFile(path).read(use_threads=False).to_pylist())
    except (ValueError, OSError, NotImplementedError) as error:
        raise InputError(f"{path}: the Parquet file is damaged or cut short ({error})") from None


def _decode(content: bytes, path: Path, encoding: str | None, warn: Callable[[str], None]) -> str:
    try:
        return files.decode(content, path, encoding)
    except InputError:
        if encoding or json.detect_encoding(content) != "utf-8":
            raise
    warn(
        f"Warning: {path.name} is not UTF-8, and was read as Windows-1252. If its text is garbled, name its "
        "encoding, as in --column encoding=cp1251"
    )
    return content.decode("cp1252", errors="replace")


def _text_rows(text: str, path: Path, likely_columns: Collection[str]) -> list[Row]:
    suffix = path.suffix.lower()
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    if suffix in (".json", ".jsonl", ".ndjson") or (
        suffix not in (".csv", ".tsv") and text.lstrip()[0] in "[{"
    ):
        return _json_rows(text, path)
    return _with_lists(_table_rows(text, path, likely_columns))


def _with_lists(rows: list[Row]) -> list[Row]:
    """pandas writes a column of lists or objects as Python would print them."""
    for name in rows[0] if rows else ():
        texts = [row[name] for row in rows if row[name]]
        if (
            texts
            and all(re.match(r"[\[{]", text) for text in texts)
            and any(re.match(r"[\[{]+'", t) for t in texts)
        ):
            with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError):
                # NumPy prints no commas between its items, and Python would read them as one text.
                values = {
                    text: ast.literal_eval(re.sub(r"(?<=['}])\s+(?=['{])", ", ", text)) for text in texts
                }
                if all(isinstance(value, list | dict) for value in values.values()):
                    for row in rows:
                        row[name] = values.get(row[name], "")
    return rows


def _json_rows(text: str, path: Path) -> list[Row]:
    # Not splitlines(), which also breaks at characters that JSON strings may hold.
    lines = [(number, line) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line.strip()]
    first = lines[0][1].strip()
    if len(lines) > 1 and first.startswith("{") and first.endswith("}"):
        records = [(f"line {number}", _json_line(line, number, path)) for number, line in lines]
    else:
        items = _items(files.parse_json(text.encode(), path))
        records = [(f"item {number}", item) for number, item in enumerate(items, 1)]
    for place, record in records:
        if not isinstance(record, dict):
            raise InputError(
                f'{path}: {place} is not an object such as {{"question": "...", "answer": "..."}}'
            )
    return [record for _, record in records]


def _json_line(line: str, number: int, path: Path) -> Any:
    try:
        return files.parse_json(line.encode(), f"{path}: line {number}")
    except InputError as error:
        raise InputError(str(error).replace(": line 1, column", ", column", 1)) from None


def _items(data: Any) -> list[Any]:
    """The rows of a list, of an object that wraps one list, or of any of the tables that pandas writes."""
    if not isinstance(data, dict):
        return data if isinstance(data, list) else [data]
    if data and all(isinstance(value, dict) for value in data.values()):
        # An object for each row under its number, or for each column under its name.
        if all(map(str.isdigit, data)):
            return list(data.values())
        index = dict.fromkeys(key for column in data.values() for key in column)
        if all(column.keys() == index.keys() for column in data.values()):
            return [{name: column[key] for name, column in data.items()} for key in index]
    if {"columns", "data"} <= data.keys() <= {"columns", "data", "index"}:
        with contextlib.suppress(TypeError, ValueError):
            return [dict(zip(map(str, data["columns"]), values, strict=True)) for values in data["data"]]
    lists = [value for value in data.values() if isinstance(value, list)]
    if len(lists) == len(data) > 1 and len(set(map(len, lists))) == 1:
        return [dict(zip(data, values, strict=True)) for values in zip(*lists, strict=True)]
    tables = [
        items
        for items in lists
        if items and all(isinstance(item, dict) and "role" not in item for item in items)
    ]
    return tables[0] if len(tables) == 1 else [data]


def _table_rows(text: str, path: Path, likely_columns: Collection[str]) -> list[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    delimiter, header_line, header = _find_header(text, likely_columns)
    names = [folded(name) for name in header]
    for name in filter(None, names):
        if names.count(name) > 1:
            raise InputError(f"{path}: line {header_line}: {names.count(name)} columns are named {name!r}")
    width = max((index + 1 for index, name in enumerate(names) if name), default=0)
    rows, line = [], 0
    try:
        for line, cells in _records(text, delimiter, strict=True):
            if line <= header_line or not any(cells) or cells == header:
                continue
            if any(cells[width:]):
                raise InputError(
                    f"{path}: line {line} has more cells than the header's {width}; "
                    f"put quotes around any value that holds {delimiter!r}"
                )
            rows.append(
                {name: cell for name, cell in itertools.zip_longest(header, cells, fillvalue="") if name}
            )
    except csv.Error as error:
        raise InputError(
            f"{path}: the row after line {line} has a stray or unclosed quote ({error})"
        ) from None
    return rows


def _find_header(text: str, likely_columns: Collection[str]) -> tuple[str, int, list[str]]:
    """The first of the early rows that names most columns, under the delimiter that makes it do so."""
    candidates = [
        (delimiter, line, cells)
        for delimiter in _DELIMITERS
        for line, cells in itertools.islice(_records(text, delimiter, strict=False), _LINES_ABOVE_HEADER)
    ]

    def likeness(candidate: tuple[str, int, list[str]]) -> tuple[int, bool]:
        names = {folded(cell) for cell in candidate[2] if cell}
        return sum(name in likely_columns for name in names), len(names) > 1

    return max(candidates, key=likeness)


def _records(text: str, delimiter: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    for cells in reader:
        # ="007" is how exports keep a spreadsheet from reading text as a number.
        yield reader.line_num, [re.sub(r'\A="(.*)"\Z', r"\1", cell.strip()) for cell in cells]
