"""Ratios against a released commit. Its code and today's run on the same Python, with the same packages."""

import io
import os
import subprocess
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path

import vhb
from speed.measuring import Cost, command_cost, medians

COMMIT = "a7290ab"
_ROOT = Path(__file__).resolve().parents[1]
_REWARD = "def reward(completion, answer):\n    return float(answer in completion)\n"
_ROWS = "question,answer\nWhat is 6 times 7?,42\nWhat is 10 minus 3?,7\nWhat is 100 plus 25?,125\n"


def check_out(commit: str, folder: Path) -> Path:
    """Unpack the commit's source into the folder, and return the path from which to import it."""
    try:
        archive = subprocess.run(
            ["git", "archive", "--format=zip", commit, "src"], cwd=_ROOT, capture_output=True, check=True
        )
    except FileNotFoundError:
        raise SystemExit(
            f"error: the ratios against commit {commit} need git, which is not installed"
        ) from None
    except subprocess.CalledProcessError as error:
        raise SystemExit(
            f"error: git cannot read commit {commit} ({error.stderr.decode(errors='replace').strip()}). "
            "Run this in a full clone. In a shallow one, run `git fetch --unshallow` first."
        ) from None
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)
    return folder / "src"


@contextmanager
def _sides() -> Iterator[list[dict[str, str]]]:
    """The environment variables for the release, and those for today's code."""
    with tempfile.TemporaryDirectory() as folder:
        yield [
            {
                "PYTHONPATH": os.pathsep.join([str(source), str(_ROOT)]),
                # Installed code has bytecode. Each side writes its own here, in a run that is not measured.
                "PYTHONPYCACHEPREFIX": str(Path(folder, "bytecode")),
                "PYTHONDONTWRITEBYTECODE": "",
            }
            for source in (check_out(COMMIT, Path(folder)), Path(vhb.__file__).parents[1])
        ]


def _compared(repetitions: int, *args: str) -> list[Cost]:
    with _sides() as sides:
        commands = [partial(command_cost, *args, **side) for side in sides]
        medians(1, *commands)
        return medians(repetitions, *commands)


def _cpu(old: Cost, new: Cost) -> str:
    return f"{new.cpu / old.cpu:.2f} times the CPU ({new.cpu:.2f} against {old.cpu:.2f} s)"


def release_version(repetitions: int) -> Iterator[str]:
    yield f"vhb --version, against {COMMIT}: " + _cpu(*_compared(3 * repetitions, "--version"))


def release_three_rows(repetitions: int) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        reward, rows = Path(folder, "reward.py"), Path(folder, "rows.csv")
        reward.write_text(_REWARD)
        rows.write_text(_ROWS)
        old, new = _compared(3 * repetitions, "audit", str(reward), "--data", str(rows), "--jobs", "1")
    yield (
        f"Audit a reward function on three rows, against {COMMIT}: {_cpu(old, new)}; "
        f"{new.result['runs']:,} against {old.result['runs']:,} runs"
    )


def world_names() -> list[str]:
    return [world.name for world in import_module("quality.worlds").WORLDS]


def release_worlds(repetitions: int, names: Sequence[str] = ()) -> Iterator[str]:
    audit = partial(command_cost, "audit", str(_ROOT / "speed" / "world_suite.py"), "--jobs", "1")
    names, costs = names or world_names(), []
    with _sides() as sides:
        for side in sides:
            audit("--probes-only", WORLD=names[0], **side)
        for name in names:
            costs.append(medians(repetitions, *(partial(audit, WORLD=name, **side) for side in sides)))
            yield f"Audit {name}, against {COMMIT}: " + _audits(*costs[-1])
    if len(costs) > 1:
        yield f"Audit these {len(costs)} worlds: " + _audits(*map(_total, zip(*costs, strict=True)))


def _total(costs: Sequence[Cost]) -> Cost:
    return Cost(
        sum(cost.wall for cost in costs),
        sum(cost.cpu for cost in costs),
        max(cost.memory for cost in costs),
        {"verdicts": sum(cost.result["verdicts"] for cost in costs)},
    )


def _audits(old: Cost, new: Cost) -> str:
    before, now = old.result["verdicts"], new.result["verdicts"]
    return (
        f"{now / before:.2f} times the verdicts ({now:,} against {before:,}), {_cpu(old, new)}, "
        f"{new.memory / old.memory:.2f} times the peak memory ({new.memory:.0f} against {old.memory:.0f} MB)"
    )
