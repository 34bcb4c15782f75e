import pytest

from vhb.systems.confinement import Confinement
from vhb.systems.masks import Masks


def test_a_port_or_a_password_is_masked_only_where_it_is_one():
    masks = Masks()
    masks.add_port(41234)
    masks.add_password("postgres")
    masks.add_password("s3-cret")
    text = 'http://127.0.0.1:41234/a {"port": 41234, "id": 41234} postgres://u:postgres@h password=postgres (s3-cret)'
    assert (
        masks.in_output(text)
        == 'http://localhost/a {"port": 0, "id": 41234} postgres://u:***@h password=*** (***)'
    )
    assert masks.in_message("postgres, s3%2dcret") == "***, ***"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "store").mkdir()
    (tmp_path / "store" / "out").symlink_to(tmp_path)
    return (tmp_path / "store").resolve()


def test_a_path_that_leads_out_is_found_under_any_name(root):
    confinement = Confinement(root, None, holds_files=True)
    for path in ("../a", "a/../../b", "~/a", f"{root}/../a", f"{root}2", "out/a", f"file://{root.parent}"):
        for args in ({"path": path}, {"wohin": path}, {"moves": [{"targetFile": ["a", path]}]}):
            assert confinement.escaping(args) == path
    assert confinement.escaping({"file_path": "/no-such-folder/a"})


def test_paths_inside_and_mere_texts_pass(root):
    args = {
        "path": f"{root}/a/../b",
        "dir": ".",
        "content": "../a",
        "note": "/help me",
        "code": "/* a */",
        "n": "x" * 5000,
    }
    assert Confinement(root, None, holds_files=True).escaping(args) is None
    assert Confinement(root, None, holds_files=False).escaping({"path": "/pricing/plans"}) is None


def test_a_file_of_another_working_folder_is_not_named_to_the_server(root):
    (root.parent / "thesis.txt").touch()
    confinement = Confinement(root, None, holds_files=True, cwd=root.parent)
    assert confinement.escaping({"path": "thesis.txt"}) == "thesis.txt"
    assert confinement.escaping({"paths": [".", "new.txt", str(root)]}) is None


def test_the_owner_can_say_which_arguments_are_paths(root):
    confinement = Confinement(root, ["content"], holds_files=True)
    assert confinement.escaping({"path": "/a", "content": "../b"}) == "../b"
