"""No link, of the seed or of the server, may lead a write out of the copy."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import vhb
from tests.systems.support import copy_of
from vhb.systems.stores.store import Stuck


def listing(folder):
    found = (path for path in (folder, *folder.rglob("*")) if not path.is_symlink())
    return {p: (p.stat().st_mode, p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in found}


@pytest.fixture
def home(tmp_path):
    for name in ("seed/deep/own.txt", "mine/db.txt", "mine/shared/a.txt", "mine/far.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
        (tmp_path / name).chmod(0o444)
    return tmp_path


def test_what_a_seeds_links_lead_to_is_copied_and_names_still_share_their_files(home):
    links = {
        "seed/db.txt": home / "mine/db.txt",
        "seed/latest": "db.txt",
        "seed/deep/shared": "../../mine/shared",
        "seed/first": "../mine/shared/a.txt",
        "seed/later": "deep/shared/new.txt",
        "seed/round": "../seed/deep/own.txt",
        "seed/loop": "loop",
        "mine/shared/far": "../far.txt",
        "mine/shared/back": home / "seed",
        "alias": "seed",
    }
    for name, target in links.items():
        (home / name).symlink_to(target)
    before, store = listing(home), vhb.Folder(home / "alias")
    assert home / "seed/deep/shared" in store.seed_paths()
    with copy_of(store) as copy:
        start = copy.save()
        assert start.snapshot.data["files"] == {
            "db.txt": "mine/db.txt",
            "deep/own.txt": "seed/deep/own.txt",
            "deep/shared/a.txt": "mine/shared/a.txt",
            "deep/shared/far": "mine/far.txt",
        }
        for name in ("latest", "first", "later", "round", "deep/shared/far", "deep/shared/back/top.txt"):
            Path(copy.address, name).write_text(name)
        assert copy.save().snapshot.data["files"] == {
            "db.txt": "latest",
            "deep/own.txt": "round",
            "deep/shared/a.txt": "first",
            "deep/shared/far": "deep/shared/far",
            "deep/shared/new.txt": "later",
            "top.txt": "deep/shared/back/top.txt",
        }
        copy.restore(start)
        copy.seed()
    assert listing(home) == before


@pytest.mark.parametrize(
    ("target", "said"), [("../../mine/absent", "is no file or folder"), ("../..", "holds the seed")]
)
def test_a_link_whose_target_cannot_be_copied_is_refused(home, target, said):
    (home / "seed/deep/out").symlink_to(target)
    with pytest.raises(vhb.InputError, match=f"deep/out: .*{said}"), copy_of(vhb.Folder(home / "seed")):
        pass


@pytest.mark.parametrize(
    ("name", "link", "target"),
    [
        ("deep/own.txt", os.symlink, "mine/db.txt"),
        ("deep/own.txt", os.symlink, "mine/absent"),
        ("deep/own.txt", os.link, "mine/db.txt"),
        ("deep", os.symlink, "mine"),
        ("", os.symlink, "mine"),
    ],
)
def test_a_link_that_the_server_makes_is_not_followed(home, name, link, target):
    before = listing(home)
    with copy_of(vhb.Folder(home / "seed")) as copy:
        start, path = copy.save(), Path(copy.address, name)
        for undo in (lambda: copy.restore(start), copy.seed, None):
            (shutil.rmtree if path.is_dir() else os.unlink)(path)
            link(home / target, path)
            assert "far.txt" not in str(copy.save().snapshot.data)
            if undo:  # The last link is left for the clean-up.
                undo()
                assert copy.save().snapshot.data == start.snapshot.data
    assert listing(home) == before and not os.path.lexists(copy.address)


def test_a_database_behind_a_link_is_copied_with_its_log(home):
    (home / "seed.db").symlink_to("mine/real.db")
    with closing(sqlite3.connect(home / "mine/real.db")) as db:
        db.executescript("PRAGMA journal_mode = wal; CREATE TABLE t (n); INSERT INTO t VALUES (1)")
        with copy_of(vhb.Sqlite(home / "seed.db")) as copy, closing(sqlite3.connect(copy.address)) as server:
            assert copy.save().snapshot.data == {"t": {"1": {"n": 1}}}
            server.executescript("DELETE FROM t")
        assert db.execute("SELECT n FROM t").fetchall() == [(1,)]


@pytest.mark.parametrize("is_moved", [True, False])
def test_a_database_that_the_server_moves_or_links_out_is_not_written_there(home, is_moved):
    kept = home / "kept.db"
    with copy_of(vhb.Sqlite("CREATE TABLE t (n)")) as copy:
        start = copy.save()
        with closing(sqlite3.connect(copy.address)) as server:
            server.executescript("INSERT INTO t VALUES (1)")
        (os.rename if is_moved else os.link)(copy.address, kept)
        content = kept.read_bytes()
        with pytest.raises(Stuck):
            copy.restore(start)
        Path(copy.address).unlink(missing_ok=True)
        Path(copy.address).symlink_to(kept)
        with pytest.raises(Stuck):
            copy.attach()
        copy.seed()
        copy.attach()
        copy.restore(start)
    assert kept.read_bytes() == content
