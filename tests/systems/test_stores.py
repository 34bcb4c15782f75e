import os
import random
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

import vhb
from tests.systems.support import copy_of
from vhb.core.scratch import scratch_folder
from vhb.onboarding.starting import Kind, write_starter
from vhb.runs.loading import load_suite


def on_disk(root):
    """All that a server could see of a folder, read without the store's code."""
    found = {}
    for path in [Path(root), *Path(root).rglob("*")]:
        status = path.lstat()
        content = path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()
        found[path] = (status.st_mode, content, not path.is_symlink() and status.st_mtime_ns)
    return found


@pytest.fixture
def seed(tmp_path):
    (tmp_path / "docs" / "empty").mkdir(parents=True)
    (tmp_path / "docs" / "a.txt").write_bytes("één\r\n".encode())
    (tmp_path / "logo.png").write_bytes(b"\x89PNG\0")
    (tmp_path / "latest").symlink_to(tmp_path / "docs" / "a.txt")
    return tmp_path


def test_a_folders_state_holds_texts_as_they_are_and_other_files_by_hash(seed):
    with copy_of(vhb.Folder(seed)) as copy:
        Path(copy.address, "docs/a.txt").chmod(0o700)
        first = copy.save().snapshot.data
        Path(copy.address, "logo.png").chmod(0o600)
        second = copy.save().snapshot.data
    assert first == {
        "files": {"docs/a.txt": "één\r\n", "logo.png": "<5 bytes, sha256 ad91235e88229246>"},
        "folders": ["docs", "docs/empty"],
        "links": {"latest": "docs/a.txt"},
        "modes": {},
    }
    assert second["modes"] == {"logo.png": "600"}


def test_the_files_in_which_a_server_keeps_its_records_are_data(tmp_path):
    texts = {
        "db.json": '\ufeff{"posts": []}',
        "log.jsonl": '{"n": 1}\r\n',
        "own.json": "[]",
    }
    for name, text in texts.items():
        (tmp_path / name).write_bytes(text.encode())
    with copy_of(vhb.Folder(tmp_path, records=["*.jsonl"]).as_named_in(["--db={store}/db.json"])) as copy:
        copy.save()
        Path(copy.address, "bad.jsonl").write_text("{")
        state = copy.save().snapshot.data
    assert (state["db.json"], state["log.jsonl"]) == ({"posts": []}, [{"n": 1}])
    assert state["files"] == {"bad.jsonl": "{", "own.json": "[]"}
    (tmp_path / "db.json").write_text("{")
    with (
        copy_of(vhb.Folder(tmp_path, records="db.json")) as copy,
        pytest.raises(vhb.InputError, match="must be JSON"),
    ):
        copy.save()


def test_a_folder_goes_back_to_any_checkpoint_and_its_seed_is_never_written(seed):
    changes = [
        lambda root: (root / "latest").write_text("through a link"),
        lambda root: (root / "docs/a.txt").write_text("same  length!!"),
        lambda root: (root / "logo.png").write_bytes(b"\xff\xfe"),
        lambda root: os.link(root / "logo.png", root / "docs/twin"),
        lambda root: (root / "docs").rename(root / "docs (old)"),
        lambda root: (root / "docs").write_text("a file where a folder was"),
        lambda root: ((root / "logo.png").unlink(), (root / "logo.png/deep").mkdir(parents=True)),
        lambda root: (root / "docs (old)").chmod(0o500),
        lambda root: ((root / "latest").unlink(), (root / "latest").symlink_to("nowhere")),
    ]
    untouched = on_disk(seed)
    with copy_of(vhb.Folder(seed)) as copy:
        seen = [(copy.save(), on_disk(copy.address))]
        for change in changes:
            change(Path(copy.address))
            seen.append((copy.save(), on_disk(copy.address)))
            assert seen[-1][0].snapshot.data != seen[-2][0].snapshot.data
        for saved, files in random.Random(0).choices(seen, k=60):
            copy.restore(saved)
            assert on_disk(copy.address) == files
            assert copy.save().snapshot is saved.snapshot
    assert on_disk(seed) == untouched
    assert not Path(copy.address).exists()


def test_a_restore_leaves_alone_the_files_that_did_not_change(seed):
    with copy_of(vhb.Folder(seed)) as copy:
        start, logo = copy.save(), Path(copy.address, "logo.png")
        changed_at = logo.stat().st_ctime_ns
        Path(copy.address, "docs/a.txt").unlink()
        copy.restore(start)
        assert logo.stat().st_ctime_ns == changed_at


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_connection_that_stays_open_sees_each_restore(journal):
    statements = [
        "INSERT INTO notes (body) VALUES (hex(randomblob(3000)))",
        "UPDATE notes SET body = random() WHERE id % 2",
        "DELETE FROM notes WHERE id = (SELECT min(id) FROM notes)",
        "CREATE TABLE IF NOT EXISTS more AS SELECT 1 AS n",
        "CREATE INDEX IF NOT EXISTS by_body ON notes (body)",
        "DROP TABLE IF EXISTS more",
        "VACUUM",
    ]
    store = vhb.Sqlite("CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, body)")
    chance = random.Random(1)
    with copy_of(store) as copy, closing(sqlite3.connect(copy.address, isolation_level=None)) as server:
        server.executescript(f"PRAGMA journal_mode = {journal}; PRAGMA synchronous = OFF")
        seen = [(copy.save(), list(server.iterdump()))]
        for _ in range(80):
            server.execute(chance.choice(statements))
            if chance.random() < 0.8:
                seen.append((copy.save(), list(server.iterdump())))
                rows = {
                    str(id): {"id": id, "body": body} for id, body in server.execute("SELECT * FROM notes")
                }
                assert seen[-1][0].snapshot.data["notes"] == rows
            if chance.random() < 0.4:
                saved, dump = chance.choice(seen)
                copy.restore(saved)
                assert list(server.iterdump()) == dump
        assert server.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_seed_is_a_script_or_a_file_as_windows_saves_it_or_a_database(tmp_path):
    script = "CREATE TABLE t (name);\nINSERT INTO t VALUES ('Zoë\nB');\n"
    (tmp_path / "my seed.sql").write_text(script, encoding="utf-8-sig", newline="\r\n")
    with closing(sqlite3.connect(tmp_path / "seed.db")) as db:
        db.executescript(script)
    for seed in (script, tmp_path / "my seed.sql", str(tmp_path / "my seed.sql"), tmp_path / "seed.db"):
        with copy_of(vhb.Sqlite(seed)) as copy:
            assert copy.save().snapshot.data == {"t": {"1": {"name": "Zoë\nB"}}}


def test_a_bad_seed_is_named_with_its_fault(tmp_path):
    (tmp_path / "wide.sql").write_text("SELECT 1;", encoding="utf-16")
    for store, said in [
        (vhb.Sqlite("CREATE TABEL t (n);"), 'near "TABEL"'),
        (vhb.Sqlite("absent.sql"), "absent.sql: the seed cannot be read"),
        (vhb.Sqlite(tmp_path / "wide.sql"), "must be SQL in UTF-8"),
        (vhb.Folder(tmp_path / "absent"), "must be a folder"),
    ]:
        with pytest.raises(vhb.InputError, match=said), copy_of(store):
            pass


def test_only_the_folder_of_a_process_that_died_is_swept(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "vhb-mine").mkdir()
    code = (
        "import os, runpy, sys; keep = runpy.run_path(sys.argv[1])['scratch_folder']()"
        "; print(keep.__enter__(), flush=True); os._exit(0)"
    )
    with scratch_folder() as in_use:
        command = [sys.executable, "-S", "-c", code, vhb.core.scratch.__file__]
        left = Path(subprocess.check_output(command, env={"TMPDIR": str(tmp_path)}, text=True).strip())
        assert left.is_dir() and in_use.is_dir()
        with scratch_folder():
            assert not left.exists() and in_use.is_dir()
    assert [path.name for path in tmp_path.iterdir()] == ["vhb-mine"]


def test_a_starter_whose_extra_is_missing_names_the_command_that_installs_it(tmp_path, monkeypatch):
    for kind, module in ((Kind.POSTGRES, "psycopg"), (Kind.MCP, "mcp.client.client")):
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(vhb.InputError, match=rf"pip install .*\[{kind}\]"):
            load_suite(str(write_starter(tmp_path / kind, kind)[0]))
