"""Reads a catalogue, or refuses it with all its problems at once."""

import contextlib
import difflib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from checker.catalogue import shape
from checker.catalogue.document import Broken, Document, Place, read_document
from checker.catalogue.literals import is_empty
from checker.catalogue.shape import Answer, Catalogue, Exercise
from checker.errors import Unusable
from checker.records.course_layout import CATALOGUE, KEY, REFERENCES, STARTERS
from checker.syntax.names import settings
from checker.syntax.parsing import try_parse

_SECTIONS: dict[object, type[shape.Section]] = {
    "exercises": Exercise,
    "answers": Answer,
    "mistakes": shape.Mistake,
    "limits": shape.Limits,
    "tolerance": shape.Tolerance,
}
_WANTED = {
    "tuple": "a list. Put it in [ ], or start each item's line with '- '",
    "string": "text. If it has ': ' or starts with a bracket, put it in quotes",
    "model": "keys with values, such as `name: total`. If this is text with ': ', put it in quotes",
    "float": "a number, such as 2 or 0.5",
    "finite": "a number, such as 2 or 0.5",
    "int": "a whole number",
    "bool": "true or false",
}

Problem = tuple[Place, str]


def load_catalogue(root: Path) -> Catalogue:
    path = root / CATALOGUE
    try:
        document = read_document(path.read_bytes())
        catalogue = _validate(document, root)
    except Broken as broken:
        raise Unusable("{}:{}: {}".format(path, *broken.args)) from None
    if catalogue is None or document.problems:
        raise Unusable(*(f"{path}:{line}: {text}" for line, text in sorted(set(document.problems))))
    return catalogue


def _validate(document: Document, root: Path) -> Catalogue | None:
    raw = document.content
    if not isinstance(raw, dict) or raw.get("exercises") == []:
        raise Broken(1, "There are no exercises. Start the file with `exercises:` and list them below.")
    if str(raw.get("format", "")).isdecimal() and float(raw["format"]) > shape.FORMAT:
        raise Broken(document.line(("format",)), f"Format {raw['format']} needs a newer check. Upgrade it.")
    listed = raw["exercises"] if isinstance(raw.get("exercises"), list) else []
    entries = {index: entry for index, entry in enumerate(listed) if isinstance(entry, dict)}
    problems = [*_repeated_ids(entries, document), *_bad_paths(raw, entries, root)]
    try:
        catalogue = Catalogue.model_validate(raw)
        exercises = dict(enumerate(catalogue.exercises))
    except ValidationError as error:
        problems += [(detail["loc"], _explain(detail)) for detail in error.errors()]
        catalogue, exercises = None, dict(_salvage(entries, error.errors()))
    problems += [*_bad_exercises(exercises, root), *_clashes(exercises)]
    for place, text in problems:
        document.complain(place, text)
    return catalogue


def _explain(detail: ErrorDetails) -> str:
    *parents, key = [step for step in detail["loc"] if isinstance(step, str)] or [CATALOGUE]
    kind = detail["type"]
    if kind == "extra_forbidden":
        if is_empty(detail["input"]) and not key.isidentifier():
            return f"`{key}` is cut off from the text before it by a comma. Inside {{ }}, put such text in quotes."
        known = (_SECTIONS.get(parents[-1], Catalogue) if parents else Catalogue).model_fields
        if nearest := difflib.get_close_matches(key.lower(), known, 1, 0.55):
            return f"Unknown key `{key}`. Did you mean `{nearest[0]}`?"
        return f"Unknown key `{key}`. Remove it, or use one of: {', '.join(sorted(known))}."
    if kind == "missing":
        return f"The key `{key}` is missing here. Add it."
    key = "tolerance" if key == "absolute" else key
    if kind == "value_error":
        return f"In `{key}`, {detail['msg'].removeprefix('Value error, ')}."
    if kind == "string_too_short":
        return f"`{key}` has an empty text. Fill it in or remove it."
    wanted = _WANTED.get(kind.split("_")[0]) or detail["msg"].removeprefix("Input should be ")
    return f"{'Each item of ' if isinstance(detail['loc'][-1], int) else ''}`{key}` must be {wanted}."


def _salvage(entries: dict[int, dict[str, Any]], errors: list[ErrorDetails]) -> Iterator[tuple[int, Exercise]]:
    """The exercises that hold up once their bad keys are dropped, so that their other problems show too."""
    for detail in errors:
        if detail["loc"][0] == "exercises" and len(detail["loc"]) > 2:
            *way, key = detail["loc"][1:]
            holder: Any = entries
            with contextlib.suppress(KeyError, TypeError):
                for step in way:
                    holder = holder[step]
                if isinstance(holder, dict):
                    del holder[key]
    for index, entry in entries.items():
        with contextlib.suppress(ValidationError):
            yield index, Exercise.model_validate(entry)


def _repeated_ids(entries: dict[int, dict[str, Any]], document: Document) -> Iterator[Problem]:
    seen: dict[str, Place] = {}
    for index, entry in entries.items():
        place = ("exercises", index, "id")
        if "id" in entry and (first := seen.setdefault(str(entry["id"]).strip(), place)) != place:
            yield place, f"The id {entry['id']} is repeated from line {document.line(first)}. Give each its own."


def _leaves(root: Path, name: str) -> bool:
    windows = PureWindowsPath(name)
    if windows.anchor or ".." in windows.parts or "\0" in name:
        return True
    return not (root / name).resolve().is_relative_to(root.resolve())


def _bad_paths(raw: dict[str, Any], entries: dict[int, dict[str, Any]], root: Path) -> Iterator[Problem]:
    files = raw["files"] if isinstance(raw.get("files"), list) else []
    named: list[tuple[Place, object]] = [((key,), raw.get(key)) for key in ("data", "second_data")]
    for place, name in named + [(("files", index), name) for index, name in enumerate(files)]:
        if not isinstance(name, str) or is_empty(name):
            continue
        path = root / name
        if _leaves(root, name):
            yield place, f"{name} leaves the course folder. Move it inside, and give its path from there."
        elif not (path.exists() if place[0] == "files" else path.is_dir()):
            yield place, f"There is no {'file' if place[0] == 'files' else 'folder'} {name}. Add it or fix the path."
        elif place[0] != "second_data" and any(
            (root / secret).resolve().is_relative_to(path.resolve()) for secret in (CATALOGUE, REFERENCES)
        ):
            yield place, f"{name} would hand the answers to students. Name a folder that holds only their files."
    for index, entry in entries.items():
        name, place = entry.get("notebook"), ("exercises", index, "notebook")
        if not isinstance(name, str):
            continue
        if any(_leaves(root, f"{folder}/{name}") for folder in (STARTERS, REFERENCES)) or _leaves(root, name):
            yield place, f"{name} leaves the course folder. Give the file's name within {STARTERS}/."
        elif PurePosixPath(name).suffix not in (".ipynb", ".py"):
            yield place, f"{name} is not a notebook's name. Write {name}.ipynb."


def _bad_exercises(exercises: dict[int, Exercise], root: Path) -> Iterator[Problem]:
    for index, exercise in exercises.items():
        place: Place = ("exercises", index)
        names = [answer.name for answer in exercise.answers]
        for position, answer in enumerate(exercise.answers):
            problem = "it is listed twice. Keep one" if answer.name in names[:position] else answer.contradiction()
            if problem:
                yield (*place, "answers", position), f"In the answer {answer.name}, {problem}."
        if exercise.solution and try_parse(exercise.solution) is None:
            yield (*place, "solution"), "`solution` is not valid Python. Write `solution: |` and the code below it."
        needed = any(answer.needs_reference for answer in exercise.answers) and not exercise.solution
        reference = f"{REFERENCES}/{exercise.notebook}"
        if needed and not _leaves(root, reference) and not (root / reference).is_file() and not (root / KEY).exists():
            yield (*place, "notebook"), f"There is no {reference}. Add it, or give `solution` or `expect` here."


def _clashes(exercises: dict[int, Exercise]) -> Iterator[Problem]:
    """One run serves all of a notebook's exercises, so each variable has one final value."""
    asked: dict[tuple[str, str], tuple[Exercise, Answer]] = {}
    for index, exercise in exercises.items():
        for position, answer in enumerate(exercise.answers):
            other, first = asked.setdefault((exercise.notebook, answer.name), (exercise, answer))
            differs = first.has_expect and answer.has_expect and first.expected != answer.expected
            rounding = None not in (first.decimals, answer.decimals) and first.decimals != answer.decimals
            if other is not exercise and (differs or rounding or bool(first.review) != bool(answer.review)):
                yield ("exercises", index, "answers", position), clash(answer.name, other, exercise)
    owners: dict[tuple[str, str], Exercise] = {}
    for index, exercise in exercises.items():
        for name in settings(exercise.solution or ""):
            earlier = owners.get((exercise.notebook, name))
            if earlier and earlier.solution != exercise.solution:
                yield ("exercises", index, "solution"), clash(name, earlier, exercise)
        owners |= {(exercise.notebook, name): exercise for name in exercise.variables}


def clash(name: str, first: Exercise, second: Exercise) -> str:
    return f"Exercises {first.id} and {second.id} need different values of {name} in one notebook. Rename one."
