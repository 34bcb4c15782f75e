import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.extras.terminal.planted import write_task
from vhb import InputError
from vhb.reader.text import decode, read_text
from vhb.systems.openapi_files import is_document, parse
from vhb.terminal.tasks.layouts import read_task

TEXTS = {
    "cp1252": "Quelle est la matière préférée d'Hélène ?",
    "cp1250": "Która rzeka przepływa przez Kraków i Toruń?",
    "cp1251": "Какая река протекает через Каир?",
    "cp932": "日本で一番高い山はどこですか",
    "gbk": "中国最长的河流是哪一条",
    "cp949": "한국에서 가장 높은 산은 어디입니까",
    "utf-8": "One late é",
}


@pytest.mark.parametrize("encoding", TEXTS)
@pytest.mark.parametrize("lines_before", [0, 50_000])
def test_text_is_read_as_saved_however_late_its_encoding_shows(encoding, lines_before):
    text = "What is 6 times 7?,42\n" * lines_before + f"{TEXTS[encoding]}\n" * 3
    for content in (text.encode(encoding), gzip.compress(text.encode(encoding))):
        assert decode(content, "a") == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "utf-32-le"])
def test_every_form_of_unicode_is_read(encoding):
    text = "question,answer\n" + "\n".join(TEXTS.values())
    assert decode(text.encode(encoding), "a") == text


@pytest.mark.parametrize(
    "text",
    [
        "a \x1b$B4A\x1b(B",
        "~{<:Ky2;S{#,NpJ)l6HK!#~}",
        "+/v8-a",
        "GIF89a,é",
        '<meta charset="koi8-r">é',
        "a,b,c\0é",
    ],
)
def test_utf8_that_looks_like_something_else_is_still_utf8(text):
    assert decode(text.encode(), "a") == text


@pytest.mark.parametrize(
    "line", ["Boils at 100°C?,yes", "It costs £5. And two?,£10", "Area of 3 m² doubled?,6"]
)
def test_english_with_one_symbol_is_read_as_a_spreadsheet_saves_it(line):
    text = "question,answer\n" + "Which planet is the largest one?,Jupiter\n" * 100 + line
    assert decode(text.encode("cp1252"), "a") == text


def test_a_damaged_byte_in_utf8_is_named_and_garbles_nothing():
    with pytest.raises(InputError, match="a: line 2 is not UTF-8"):
        decode("Hélène\n".encode() + b"caf\xc3\n", "a")


def test_a_picture_is_refused():
    with pytest.raises(InputError, match="not a text file"):
        decode(b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "a")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no path for a pipe")
def test_a_pipe_is_read():
    reading, writing = os.pipe()
    os.write(writing, gzip.compress("é\n".encode()))
    os.close(writing)
    assert read_text(Path(f"/dev/fd/{reading}")) == "é\n"
    os.close(reading)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1251"])
def test_an_openapi_document_is_read_like_any_other_file(encoding):
    summary = TEXTS["cp1251"]
    as_json = json.dumps({"paths": {"/a": {"get": {"summary": summary}}}}, ensure_ascii=False)
    for text in (as_json, f"openapi: 3.1.0\rpaths:\r  /a: {{get: {{summary: '{summary}'}}}}"):
        content = gzip.compress(text.encode(encoding))
        [operation] = parse(content, "api").operations(())
        assert is_document(content) and summary in repr(operation)


def test_utf8_does_not_pay_for_importing_the_detector():
    code = "import sys, vhb.reader.text as t; t.decode(b'caf\\xc3\\xa9', ''); print('chardet' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_guess_at_a_documents_or_a_tasks_encoding_is_told_once(tmp_path, caplog):
    text = f"paths:\n  /a: {{get: {{summary: '{TEXTS['cp1251']}'}}}}"
    for encoding in ("utf-8", "utf-16", "cp1251"):
        assert is_document(text.encode(encoding)) and parse(text.encode(encoding), "api.yaml")
        (write_task(tmp_path / "task", {}) / "instruction.md").write_text(TEXTS["cp1251"], encoding)
        assert read_task(tmp_path / "task").instruction == TEXTS["cp1251"]
    assert [message.partition(" is not UTF-8")[0] for message in caplog.messages] == [
        "Warning: api.yaml",
        "Warning: task/instruction.md",
    ]
