import pytest

from speed.release import check_out


def test_a_commit_that_git_lacks_is_named(tmp_path):
    with pytest.raises(SystemExit, match="commit 0000000"):
        check_out("0000000", tmp_path)
