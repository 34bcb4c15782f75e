"""The SQL that a database starts from: a script, or the file that holds one."""

import os
import re
from pathlib import Path

from vhb.core.errors import InputError
from vhb.systems.places import locate, suite_folder

SeedSql = str | os.PathLike[str]
# A statement has a space in it, and mostly a semicolon. The name of a file may have the first.
_FILE_NAME = re.compile(r"[^\s;]+|[^\n;'\"(]+\.(?:sql|db|sqlite3?)", re.IGNORECASE)


class Seed:
    def __init__(self, given: SeedSql) -> None:
        if not isinstance(given, str | os.PathLike):
            raise InputError(f"seed_sql must be a SQL script or the path of one, not {type(given).__name__}")
        is_script = isinstance(given, str) and (given.startswith("--") or not _FILE_NAME.fullmatch(given))
        self._script = str(given)
        self.file: Path | None = None if is_script else locate(given, suite_folder())
        self.folder = self.file.parent if self.file else suite_folder()
        self.name = str(self.file or "the seed")

    def holds(self, text: str) -> bool:
        return text.encode() in self.file.read_bytes() if self.file else text in self._script

    def script(self) -> str:
        if self.file is None:
            return self._script.removeprefix("\ufeff")
        try:
            return self.file.read_text(encoding="utf-8-sig")
        except OSError as error:
            raise InputError(f"{self.file}: the seed cannot be read: {error.strerror}") from None
        except UnicodeError as error:
            raise InputError(f"{self.file}: the seed must be SQL in UTF-8; save it so ({error})") from None
