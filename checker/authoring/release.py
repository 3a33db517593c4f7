"""What students get: starters, data, a catalogue without answers, and a key."""

from pathlib import Path
from typing import Any

import yaml

from checker.authoring.build import current_starter
from checker.authoring.validate import prove
from checker.catalogue.course import Course
from checker.catalogue.shape import FORMAT, Answer, Exercise
from checker.disk.saving import save
from checker.errors import Unusable
from checker.grading.key import libraries, seal
from checker.records.course_layout import CATALOGUE, KEY, STARTERS

# Lists of what may go out, so that a key added later stays in unless it is named here.
_OF_EXERCISE = {"id", "title", "notebook", "task", "points", "hints"}
_OF_ANSWER = {"name", "tolerance", "decimals", "any_order", "choices", "at_least", "at_most"}


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(not path.name.startswith(".") for path in folder.iterdir())):
        raise Unusable(f"{folder} is not empty, and nothing in it will be replaced. Name a new folder.")


def write_release(course: Course, folder: Path) -> list[str]:
    """Returns the course's problems; if there are any, nothing is written."""
    require_empty(folder)
    proof = prove(course)
    if proof.problems:
        return proof.problems
    exercises = course.exercises()
    answers = {e.id: {answer.name: proof.key.answers[e.id][answer.name] for answer in e.answers} for e in exercises}
    catalogue = {"format": FORMAT, "title": course.catalogue.title, "limits": course.catalogue.limits.model_dump()}
    if course.catalogue.files:
        catalogue["files"] = [Path(name).name for name in course.catalogue.files]
    catalogue["exercises"] = [_public_exercise(exercise) for exercise in exercises]
    files = {f"{STARTERS}/{notebook}": current_starter(course, notebook) for notebook in course.catalogue.notebooks}
    files[KEY] = seal(
        proof.key.model_copy(update={"answers": answers, "imports": libraries(course, course.catalogue.notebooks)})
    )
    files[CATALOGUE] = to_yaml(catalogue).encode()
    for name, content in (files | dict(course.supplied.content)).items():
        save(folder / name, content)
    return []


def to_yaml(document: object) -> str:
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=110)


def _public_exercise(exercise: Exercise) -> dict[str, Any]:
    public = exercise.model_dump(mode="json", include=_OF_EXERCISE, exclude_defaults=True)
    return public | {"answers": [_public_answer(answer) for answer in exercise.answers]}


def _public_answer(answer: Answer) -> dict[str, Any] | str:
    public = answer.model_dump(mode="json", include=_OF_ANSWER, exclude_defaults=True)
    if answer.review:
        public["review"] = "Your teacher reads this."  # the rubric would be the answer
    return public if len(public) > 1 else answer.name
