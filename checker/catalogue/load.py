"""Reads a catalogue, or refuses it with all its problems at once, each with its line and in an author's words."""

import contextlib
import difflib
import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from checker.catalogue.answers.base import Answer, require_expression
from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.shape import FORMAT, Catalogue, Exercise, foreign_keys, keys_at
from checker.catalogue.yaml_text import BrokenYaml, KeyPath, YamlDocument, is_empty, read_document
from checker.errors import Unusable
from checker.notebooks.file_names import CATALOGUE, KEY, REFERENCES, STARTERS
from checker.notebooks.names import settings
from checker.notebooks.parsing import try_parse

# By the first word of pydantic's code for the error.
_WANTED = {
    "tuple": "a list. Put it in [ ], or start each item's line with '- '",
    "string": "text. If it has ': ' or starts with a bracket, put it in quotes",
    "model": "keys with values, such as `name: total`. If this is text with ': ', put it in quotes",
    "dict": "keys with values, one to a line, such as `https://example.org/rain: data/rain.csv`",
    "float": "a number, such as 2 or 0.5",
    "finite": "a number, such as 2 or 0.5",
    "int": "a whole number",
    "bool": "true or false",
}
_FILE_KEYS = ("files", "hidden_files")

_Problem = tuple[KeyPath, str]


def load_catalogue(root: Path) -> Catalogue:
    """Reads the catalogue in a course folder. Raises Unusable with every problem that it has."""
    path = root / CATALOGUE
    try:
        document = read_document(path.read_bytes())
        entries = _exercise_entries(document)
    except BrokenYaml as broken:
        raise Unusable("{}:{}: {}".format(path, *broken.args)) from None

    # Ids and paths are checked as they are written, so that they are reported beside any other problem.
    problems = [
        *_repeated_ids(entries, document),
        *_bad_course_paths(document.content, root),
        *_bad_notebook_names(entries, root),
    ]
    try:
        catalogue = Catalogue.model_validate(document.content)
        exercises = dict(enumerate(catalogue.exercises))
        if catalogue.variants and not (catalogue.variants.parameters or catalogue.variants.sample):
            problems.append((("variants",), "`variants` needs `parameters` or `sample`, or all would be the same."))
    except ValidationError as error:
        problems += [(detail["loc"], _explain_error(detail)) for detail in error.errors()]
        exercises = dict(_usable_exercises(entries, error.errors()))
    is_release = (root / KEY).exists() or "server" in document.content
    for index, exercise in exercises.items():
        problems += [(("exercises", index, *keys), text) for keys, text in _problems_in(exercise, root, is_release)]
        problems += [(("exercises", index), text) for text in _bad_private_files(exercise, document.content, root)]
    problems += [*_answers_that_clash(exercises), *_solutions_that_clash(exercises)]

    by_line = sorted({*document.problems, *((document.line(keys), text) for keys, text in problems)})
    if by_line:
        raise Unusable(*(f"{path}:{line}: {text}" for line, text in by_line))
    in_course = [
        exercise.model_copy(update={"answers": tuple(answer.in_course(root.resolve()) for answer in exercise.answers)})
        for exercise in catalogue.exercises
    ]
    return catalogue.model_copy(update={"exercises": tuple(in_course)})


def _exercise_entries(document: YamlDocument) -> dict[int, dict[str, Any]]:
    """The mappings under `exercises`, by their position."""
    content = document.content
    if not isinstance(content, dict) or content.get("exercises") == []:
        raise BrokenYaml(1, "There are no exercises. Start the file with `exercises:` and list them below.")
    if str(content.get("format", "")).isdecimal() and float(content["format"]) > FORMAT:
        raise BrokenYaml(document.line(("format",)), f"Format {content['format']} needs a newer check. Upgrade it.")
    listed = content["exercises"] if isinstance(content.get("exercises"), list) else []
    return {index: entry for index, entry in enumerate(listed) if isinstance(entry, dict)}


def _repeated_ids(entries: dict[int, dict[str, Any]], document: YamlDocument) -> Iterator[_Problem]:
    first_with: dict[str, KeyPath] = {}
    for index, entry in entries.items():
        if "id" not in entry:
            continue
        keys = ("exercises", index, "id")
        first = first_with.setdefault(str(entry["id"]).strip(), keys)
        if first != keys:
            yield keys, f"The id {entry['id']} is repeated from line {document.line(first)}. Give each its own."


def _bad_course_paths(content: dict[str, Any], root: Path) -> Iterator[_Problem]:
    named: dict[KeyPath, object] = {(key,): content.get(key) for key in ("data", "second_data")}
    for key in _FILE_KEYS:
        if isinstance(content.get(key), list):
            named |= {(key, index): name for index, name in enumerate(content[key])}
    secrets = [(root / name).resolve() for name in (CATALOGUE, REFERENCES)]
    for keys, name in named.items():
        if not isinstance(name, str) or is_empty(name):
            continue
        path = root / name
        if _leaves_course(root, name):
            yield keys, f"{name} leaves the course folder. Move it inside, and give its path from there."
        elif keys[0] in _FILE_KEYS and not path.exists():
            yield keys, f"There is no file {name}. Add it or fix the path."
        elif keys[0] not in _FILE_KEYS and not path.is_dir():
            yield keys, f"There is no folder {name}. Add it or fix the path."
        elif keys[0] != "second_data" and any(secret.is_relative_to(path.resolve()) for secret in secrets):
            yield keys, f"{name} would hand the answers to students. Name a folder that holds only their files."


def _bad_private_files(exercise: Exercise, content: dict[str, Any], root: Path) -> Iterator[str]:
    lists = (content.get(key) for key in _FILE_KEYS)
    beside = [content.get("data") or "data", content.get("second_data"), STARTERS]
    beside += [name for names in lists if isinstance(names, list) for name in names]
    for name in (name for answer in exercise.answers for name in answer.private_files):
        if _leaves_course(root, name):
            yield f"{name} leaves the course folder. Move it inside, and give its path from there."
        elif not (root / name).is_file():
            yield f"There is no file {name}. Add it or fix the path."
        elif any((root / name).resolve().is_relative_to((root / str(other)).resolve()) for other in beside if other):
            yield f"Notebooks could read {name}, with its targets. Move it to {REFERENCES}/."


def _bad_notebook_names(entries: dict[int, dict[str, Any]], root: Path) -> Iterator[_Problem]:
    for index, entry in entries.items():
        name, keys = entry.get("notebook"), ("exercises", index, "notebook")
        if not isinstance(name, str):
            continue
        if any(_leaves_course(root, path) for path in (f"{STARTERS}/{name}", f"{REFERENCES}/{name}", name)):
            yield keys, f"{name} leaves the course folder. Give the file's name within {STARTERS}/."
        elif PurePosixPath(name).suffix not in (".ipynb", ".py"):
            yield keys, f"{name} is not a notebook's name. Write {name}.ipynb."


def _leaves_course(root: Path, name: str) -> bool:
    """Whether the path leads out of the course folder on any system, by its spelling or through a link."""
    on_windows = PureWindowsPath(name)
    if on_windows.anchor or ".." in on_windows.parts or "\0" in name:
        return True
    return not (root / name).resolve().is_relative_to(root.resolve())


def _explain_error(detail: ErrorDetails) -> str:
    """Says in an author's words what pydantic found wrong with a key."""
    *parents, key = [step for step in detail["loc"] if isinstance(step, str)] or [CATALOGUE]
    if detail["type"] == "extra_forbidden":
        return _unknown_key(key, parents, detail["input"])
    if detail["type"] == "missing":
        return f"The key `{key}` is missing here. Add it."
    return _bad_value("tolerance" if key == "absolute" else key, detail)  # `tolerance: 1` is read as `absolute: 1`


def _unknown_key(key: str, parents: list[str], value: object) -> str:
    if is_empty(value) and not key.isidentifier():
        return f"`{key}` is cut off from the text before it by a comma. Inside {{ }}, put such text in quotes."
    known = keys_at(parents)
    if nearest := difflib.get_close_matches(key.lower(), known, n=1, cutoff=0.55):
        return f"Unknown key `{key}`. Did you mean `{nearest[0]}`?"
    return f"Unknown key `{key}`. Remove it, or use one of: {', '.join(sorted(known))}."


def _bad_value(key: str, detail: ErrorDetails) -> str:
    if detail["type"] == "value_error":
        return f"In `{key}`, {detail['msg'].removeprefix('Value error, ')}."
    if detail["type"] == "string_too_short":
        return f"`{key}` has an empty text. Fill it in or remove it."
    wanted = _WANTED.get(detail["type"].partition("_")[0]) or detail["msg"].removeprefix("Input should be ")
    subject = f"Each item of `{key}`" if isinstance(detail["loc"][-1], int) else f"`{key}`"
    return f"{subject} must be {wanted}."


def _usable_exercises(entries: dict[int, dict[str, Any]], errors: list[ErrorDetails]) -> Iterator[tuple[int, Exercise]]:
    """The exercises that hold up once their bad keys are dropped, so that their other problems show too."""
    for detail in errors:
        if detail["loc"][0] == "exercises" and len(detail["loc"]) > 2:
            _drop_key(entries, detail["loc"][1:])
    for index, entry in entries.items():
        with contextlib.suppress(ValidationError):
            yield index, Exercise.model_validate({"id": "without an id"} | entry)


def _drop_key(holder: Any, way: tuple[str | int, ...]) -> None:
    with contextlib.suppress(KeyError, TypeError):
        for step in way[:-1]:
            holder = holder[step]
        if isinstance(holder, dict):
            del holder[way[-1]]


def _problems_in(exercise: Exercise, root: Path, is_release: bool) -> Iterator[_Problem]:
    """What makes no sense within one exercise, each with its keys from there."""
    listed = set()
    for position, answer in enumerate(exercise.answers):
        problem = "it is listed twice. Keep one" if answer.key in listed else _contradiction(answer)
        listed.add(answer.key)
        if problem:
            yield ("answers", position), f"In the answer {answer.label}, {problem}."

    total = exercise.max_score
    if exercise.states_points and not math.isclose(total, exercise.points, abs_tol=1e-3):
        yield ("points",), f"The answers' own points add up to {total:g}. Give that as `points`, or leave it out."

    if exercise.solution and try_parse(exercise.solution) is None:
        yield ("solution",), "`solution` is not valid Python. Write `solution: |` and the code below it."

    reference = f"{REFERENCES}/{exercise.notebook}"
    if exercise.solution or is_release or _leaves_course(root, reference) or (root / reference).is_file():
        return
    if any(not _contradiction(answer) and answer.needs_solution for answer in exercise.answers):
        yield ("notebook",), f"There is no {reference}. Add it, or give `solution` or `expect` here."


def _contradiction(answer: Answer) -> str | None:
    """Why the answer's keys cannot be used as they are, as the end of a sentence."""
    if foreign := foreign_keys(answer):
        if not answer.chosen_by:
            return f"`{foreign[0]}` goes only with `test`"
        return f"`{answer.chosen_by[0]}` and `{foreign[0]}` cannot go together. Keep one"
    try:
        require_expression(answer.name if answer.name_is_code else "None")
    except ValueError as error:
        return str(error)
    return answer.contradiction()


def _answers_that_clash(exercises: dict[int, Exercise]) -> Iterator[_Problem]:
    """Finds two exercises that want different values of one expression. One run serves both, so it has only one."""
    first_asked: dict[tuple[str, str], tuple[Exercise, Answer]] = {}
    for index, exercise in exercises.items():
        for position, answer in enumerate(exercise.answers):
            if answer.is_placed or not answer.name_is_code or answer.question.id != answer.code:
                continue
            other, first = first_asked.setdefault((exercise.notebook, answer.code), (exercise, answer))
            if other is not exercise and _need_different_values(first, answer):
                yield ("exercises", index, "answers", position), clash(answer.label, other, exercise)


def _need_different_values(first: Answer, second: Answer) -> bool:
    if not (isinstance(first, ValueAnswer) and isinstance(second, ValueAnswer)):
        return type(first) is not type(second)
    if first.is_written_out and second.is_written_out and first.written_value != second.written_value:
        return True
    return None not in (first.decimals, second.decimals) and first.decimals != second.decimals


def _solutions_that_clash(exercises: dict[int, Exercise]) -> Iterator[_Problem]:
    """Finds a `solution` that sets again what an earlier exercise asks for."""
    asked_by: dict[tuple[str, str], Exercise] = {}
    for index, exercise in exercises.items():
        for name in settings(exercise.solution or ""):
            earlier = asked_by.get((exercise.notebook, name))
            if earlier and earlier.solution != exercise.solution:
                yield ("exercises", index, "solution"), clash(name, earlier, exercise)
        at_the_end = [a for a in exercise.answers if not a.is_placed and a.name_is_code and a.variable]
        asked_by |= {(exercise.notebook, str(answer.variable)): exercise for answer in at_the_end}


def clash(name: str, first: Exercise, second: Exercise) -> str:
    """The message for two exercises that need different values of a name."""
    return (
        f"Exercises {first.id} and {second.id} need different values of {name} in one notebook. "
        "Give the earlier one `at: cell`, or rename one."
    )
