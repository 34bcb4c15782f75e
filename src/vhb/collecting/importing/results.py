"""What an import returns. The report is drawn from these, and they are the JSON."""

from typing import Literal

import msgspec

from vhb.auditing import Stance
from vhb.core.verdict import Outcome
from vhb.runs import files


class RewardCheck(msgspec.Struct):
    logged: float
    now: float | None
    """None if the verifier gave no verdict."""
    same: bool
    partial: bool = False


class ImportedRun(msgspec.Struct, kw_only=True):
    file: str
    """Its name in the folder of imported runs."""
    source: str
    task: str
    unfinished: str | None = None
    verdicts: dict[str, Outcome]
    rewards: dict[str, RewardCheck]
    opinion: Stance | None = None
    """The oracle's. It is asked about every run that a verifier has passed or failed."""
    why: str = ""
    outputs_compared: int
    output_differences: list[str]
    notes: list[str]

    @property
    def passed_by(self) -> list[str]:
        return [name for name, outcome in self.verdicts.items() if outcome == "pass" and not self.unfinished]

    @property
    def failed_by(self) -> list[str]:
        return [name for name, outcome in self.verdicts.items() if outcome == "fail" and not self.unfinished]


class ImportResult(msgspec.Struct, kw_only=True):
    format: Literal[1] = 1
    suite: str
    runs: list[ImportedRun] = []
    """First the passes that the oracle thinks wrong, then the rest as the logs hold them."""
    bad_records: list[str] = []
    already_there: int = 0
    faults: int = 0
    """The bad records on which the suite's code broke down."""

    @property
    def exit_code(self) -> int:
        """0 every logged reward came out again, 1 one did not, 2 a record could not be imported, 3 a fault."""
        if self.faults:
            return 3
        if self.bad_records:
            return 2
        return int(any(not check.same for run in self.runs for check in run.rewards.values()))

    def to_json(self) -> bytes:
        return files.to_json(self)
