"""Builds the suite, and the address by which a child process builds the same one."""

import contextlib
import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, urlencode

from vhb.core.errors import InputError, unknown
from vhb.core.evidence import Evidence
from vhb.core.suite import Suite
from vhb.core.task import Task
from vhb.core.verdict import Verdict, Verifier, ask
from vhb.datasets.columns import ANSWER_NAMES, PROMPT_NAMES, ROLES, Columns, cells, find_columns
from vhb.datasets.completions import PLACEHOLDER, USUAL_TEMPLATES, as_text, final_value
from vhb.datasets.functions import Convention, RewardFunction
from vhb.datasets.rows import Row, folded, read_rows
from vhb.environments.tools import ToolEnvironment
from vhb.runs.guard import guarded

_SETTINGS = (*ROLES, "template", "threshold")
_TRIAL_ROWS = 8


def address(function: str, data: Path, columns: Mapping[str, str]) -> str:
    """`function` is `file.py[:name]` or `module:name`. `columns` may also hold `template` and `threshold`."""
    _check_settings(columns)
    query = urlencode({"data": data.as_posix(), **dict(sorted(columns.items()))}, safe="/:")
    return f"reward:{quote(function, safe='/:')}?{query}"


def load(argument: str) -> Suite:
    quoted, _, query = argument.partition("?")
    source, settings = unquote(quoted), dict(parse_qsl(query, keep_blank_values=True))
    if not source or "data" not in settings:
        raise InputError("a reward function needs a data set, as in: vhb audit reward.py --data rows.csv")
    data = Path(settings.pop("data"))
    _check_settings(settings)
    whole = data.resolve()
    function = RewardFunction(source)
    found = data if data.resolve() == whole else whole  # The import may have changed the working folder.
    named = [settings[role] for role in ROLES if role in settings]
    rows = read_rows(
        found, {*ANSWER_NAMES, *PROMPT_NAMES, "id", *map(folded, [*named, function.answer_parameter or "id"])}
    )
    columns = find_columns(list(map(cells, rows)), settings, function.answer_parameter, data)
    function.check_parameters(columns)
    threshold = float(settings.get("threshold", 1))

    templates = [settings["template"]] if "template" in settings else USUAL_TEMPLATES
    tasks, not_audited = _tasks(rows, columns, PLACEHOLDER)
    if not tasks:
        raise InputError(f"{data}: no row can be audited: {next(iter(not_audited.values()))}")
    template, verifier = _fit(
        function, tasks, columns, templates[:1] if columns.completion else templates, threshold
    )
    return Suite(
        address(_portable(source), Path(_portable(str(data))), settings),
        ToolEnvironment({}, []),
        _tasks(rows, columns, template)[0],
        {function.name: verifier},
        thresholds={function.name: threshold} if "threshold" in settings else {},
        inputs=[Path(file).resolve() for file in (function.file, whole) if file],
        not_audited=not_audited,
    )


load.imports_user_code = True  # type: ignore[attr-defined]


def _portable(path: str) -> str:
    """Results hold no absolute paths."""
    return Path(path).name if Path(path).is_absolute() else path


def _check_settings(settings: Mapping[str, str]) -> None:
    for key in settings:
        if key not in _SETTINGS:
            raise InputError(f"--column: {unknown('key', key, _SETTINGS)}")
    if PLACEHOLDER not in settings.get("template", PLACEHOLDER):
        raise InputError(f"the template must hold {PLACEHOLDER}, as in {USUAL_TEMPLATES[1]}")
    if "template" in settings and "completion" in settings:
        raise InputError("give a template or a completion column, not both")
    try:
        is_number = math.isfinite(float(settings.get("threshold", 1)))
    except ValueError:
        is_number = False
    if not is_number:
        raise InputError(f"the threshold must be a number, not {settings['threshold']!r}")


def _tasks(rows: Sequence[Row], columns: Columns, template: str) -> tuple[list[Task], dict[str, str]]:
    tasks, not_audited = [], {}
    for number, row in enumerate(rows, 1):
        task = _task(str(cells(row)[columns.id] if columns.id else number), row, columns, template)
        if not task.facts:
            not_audited[task.id] = f"the column {columns.answer!r} is empty"
        elif task.facts[0] not in task.answer:
            not_audited[task.id] = f"the column {columns.completion!r} does not contain the answer"
        else:
            tasks.append(task)
    return tasks, not_audited


def _task(task_id: str, row: Row, columns: Columns, template: str) -> Task:
    values = cells(row)
    answer = values.get(columns.answer)
    # A list of texts is how data sets give the accepted spellings of one answer.
    aliases = (
        answer if isinstance(answer, list) and all(isinstance(item, str) for item in answer) else [answer]
    )
    fact = final_value(as_text(aliases[0])) if aliases else ""
    completion = (
        as_text(values.get(columns.completion)) if columns.completion else template.replace(PLACEHOLDER, fact)
    )
    return Task(
        task_id,
        as_text(values.get(columns.prompt)) if columns.prompt else "",
        answer=completion,
        facts=[fact] if fact else [],
        params=row,
        many_answers=len(aliases) > 1,
    )


def _fit(
    function: RewardFunction,
    tasks: Sequence[Task],
    columns: Columns,
    templates: Sequence[str],
    threshold: float,
) -> tuple[str, Verifier]:
    """The template and the way of calling under which right answers score best. The plainest wins a tie."""
    trials = tasks[:: math.ceil(len(tasks) / _TRIAL_ROWS)]
    rows = [cells(task.params) for task in trials]
    is_chat = any(isinstance(row.get(columns.prompt or ""), list) for row in rows)
    has_numbers = any(isinstance(row[columns.answer], int | float) for row in rows)
    verifiers = [
        _verifier(function, columns, Convention(chat, answer_as_text))
        for chat in (is_chat, not is_chat)
        for answer_as_text in ((False, True) if has_numbers else (False,))
    ]

    def results(template: str, verifier: Verifier, chosen: Sequence[Task]) -> list[Verdict | float]:
        written = (_task(task.id, task.params, columns, template) for task in chosen)
        with contextlib.redirect_stdout(io.StringIO()):  # Reward functions often print each sample.
            samples = (Evidence(task, {}, {}, answer=task.answer) for task in written)
            # The import's time starts again with each call, so that many slow calls are not taken for a hang.
            return [guarded("the import", 0, ask, verifier, evidence) for evidence in samples]

    def merit(choice: tuple[str, Verifier]) -> tuple[int, float]:
        scores = [score for result in results(*choice, trials) if (score := _score(result)) is not None]
        return sum(score >= threshold for score in scores), sum(scores) if scores else -math.inf

    for verifier in verifiers:  # The common case, settled with few calls of a function that may be slow.
        if merit((templates[0], verifier))[0] == len(trials):
            return templates[0], verifier
    template, verifier = max(((each, verifier) for verifier in verifiers for each in templates), key=merit)
    if merit((template, verifier))[0]:
        return template, verifier
    first = _task(trials[0].id, trials[0].params, columns, template)
    raise InputError(_none_passes(function.name, first, results(template, verifier, [first])[0], threshold))


def _verifier(function: RewardFunction, columns: Columns, convention: Convention) -> Verifier:
    return lambda evidence: function.score(evidence.answer, evidence.task.params, columns, convention)


def _score(result: Verdict | float) -> float | None:
    if isinstance(result, Verdict):
        return None if result.error else float(result.passed)
    return result


def _none_passes(name: str, task: Task, result: Verdict | float, threshold: float) -> str:
    if isinstance(result, Verdict):
        outcome = result.reasons[0] if result.error else "gave a fail"
    else:
        outcome = f"scored {result:g}, and a pass needs {threshold:g}"
    return (
        f"{name} passes none of the right answers that were tried. On row {task.id}, given {task.answer[:200]!r}, "
        f"it {outcome}.\n"
        "  If it wants the answer in a form of its own:  --column 'template=Result: {answer}'\n"
        "  If a column holds right completions:          --column completion=NAME\n"
        "  If its full reward is below 1:                --column threshold=0.5"
    )
