"""Reads a catalogue, or refuses it with all its problems at once."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from checker.catalogue.exercise_checks import EXERCISE_CHECKS, repeated_ids
from checker.catalogue.key_errors import explain_error
from checker.catalogue.path_checks import bad_course_paths, bad_notebook_names
from checker.catalogue.shape import FORMAT, Catalogue, Exercise
from checker.errors import Unusable
from checker.records.course_layout import CATALOGUE
from checker.yaml_text.document import Broken, Document, read_document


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
    """Adds each problem to the document's."""
    entries = _exercise_entries(document)
    problems = [
        *repeated_ids(entries, document),
        *bad_course_paths(document.content, root),
        *bad_notebook_names(entries, root),
    ]
    try:
        catalogue = Catalogue.model_validate(document.content)
        exercises = dict(enumerate(catalogue.exercises))
    except ValidationError as error:
        problems += [(detail["loc"], explain_error(detail)) for detail in error.errors()]
        catalogue, exercises = None, dict(_usable_exercises(entries, error.errors()))
    for check in EXERCISE_CHECKS:
        problems += check(exercises, root)
    for place, text in problems:
        document.complain(place, text)
    return catalogue


def _exercise_entries(document: Document) -> dict[int, dict[str, Any]]:
    """The mappings under `exercises`, by their position."""
    content = document.content
    if not isinstance(content, dict) or content.get("exercises") == []:
        raise Broken(1, "There are no exercises. Start the file with `exercises:` and list them below.")
    if str(content.get("format", "")).isdecimal() and float(content["format"]) > FORMAT:
        raise Broken(document.line(("format",)), f"Format {content['format']} needs a newer check. Upgrade it.")
    listed = content["exercises"] if isinstance(content.get("exercises"), list) else []
    return {index: entry for index, entry in enumerate(listed) if isinstance(entry, dict)}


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
