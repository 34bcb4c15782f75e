"""Walks a folder of inputs. A link to another folder is followed, since its files would else be lost unnoticed."""

import os
from collections.abc import Iterator
from pathlib import Path


class Walk:
    def __init__(self, root: Path) -> None:
        self._roots = [root.resolve()]

    def enters(self, folder: Path) -> bool:
        """False for a folder that this walk reads under another name, and for a link that leads back up."""
        target = folder.resolve()
        if not folder.is_symlink():
            return target not in self._roots
        if self._roots[0].is_relative_to(target) or any(map(target.is_relative_to, self._roots)):
            return False
        self._roots.append(target)
        return True


def files_under(root: Path) -> Iterator[Path]:
    """Relative to `root`, without hidden files and folders."""
    walk = Walk(root)
    for folder, inner, names in os.walk(root, followlinks=True):
        inner[:] = [name for name in sorted(inner) if name[0] != "." and walk.enters(Path(folder, name))]
        yield from (Path(folder, name).relative_to(root) for name in names if name[0] != ".")
