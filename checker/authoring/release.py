"""Writes what students get: starters, data, a catalogue without answers, and a key."""

from pathlib import Path
from typing import Any

from checker.answers.base import Answer
from checker.authoring.build import current_starter
from checker.authoring.for_colab import colab_files
from checker.authoring.pictures import pictures_for_starter
from checker.authoring.validation.validate import validate_course
from checker.authoring.yaml_files import to_yaml
from checker.catalogue.course import Course
from checker.catalogue.shape import FORMAT, Exercise
from checker.disk.saving import save
from checker.errors import Unusable
from checker.grading.library_warnings import installed_libraries
from checker.grading.openings import given_openings
from checker.grading.released_key import encode_key
from checker.grading.solution import imported_libraries
from checker.grading.starters import given_statements
from checker.records.course_layout import CATALOGUE, KEY, STARTERS
from checker.records.key import Key

# Only these go out, so a key that is added later stays private unless it is named here.
_RELEASED_KEYS = {"id", "title", "notebook", "task", "hints", "all_or_nothing", "seed"}


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(not path.name.startswith(".") for path in folder.iterdir())):
        raise Unusable(f"{folder} is not empty, and nothing in it will be replaced. Name a new folder.")


def write_release(course: Course, folder: Path, confined: bool, url: str | None = None) -> list[str]:
    """Returns the course's problems. If there are any, nothing is written. `url` is for Colab's zip."""
    if url and not url.startswith(("https://", "http://")):
        raise Unusable("Give --url the address from which students' notebooks can download the zip, with its https://.")
    require_empty(folder)
    validation = validate_course(course, confined)
    if validation.problems:
        return validation.problems
    course = course.as_students_get_it()
    files: dict[str, bytes] = {}
    for notebook in course.catalogue.notebooks:
        starter = current_starter(course, notebook)
        files |= {f"{STARTERS}/{notebook}": starter, **pictures_for_starter(course, notebook, starter)}
    files[KEY] = encode_key(_released_key(course, validation.key))
    files[CATALOGUE] = to_yaml(_released_catalogue(course)).encode()
    files |= course.supplied.content
    files |= colab_files(files, course.catalogue.title, course.catalogue.notebooks, url)
    for name, content in files.items():
        save(folder / name, content)
    return []


def _released_key(course: Course, key: Key) -> Key:
    """Without hidden answers, and with this machine's libraries, for students to compare theirs with."""
    answers = {
        exercise.id: {answer.key: key.answers[exercise.id][answer.key] for answer in exercise.answers}
        for exercise in course.exercises()
    }
    imports = imported_libraries(course, course.catalogue.notebooks)
    about_course = {"imports": imports, "libraries": installed_libraries(imports), "given": given_statements(course)}
    about_course["openings"] = given_openings(course)
    return key.model_copy(update={"answers": answers, **about_course})


def _released_catalogue(course: Course) -> dict[str, Any]:
    catalogue = course.catalogue
    released: dict[str, Any] = {"format": FORMAT, "title": catalogue.title, "limits": catalogue.limits.model_dump()}
    if catalogue.files:
        released["files"] = [Path(name).name for name in catalogue.files]
    if catalogue.urls:
        released["urls"] = course.urls
    released |= catalogue.model_dump(include={"seed", "seed_variable", "explain"}, exclude_defaults=True)
    released |= {"due": f"{catalogue.due:%Y-%m-%d %H:%M:%S}"} if catalogue.due else {}
    released["exercises"] = [_released_exercise(exercise) for exercise in course.exercises()]
    return released


def _released_exercise(exercise: Exercise) -> dict[str, Any]:
    released = exercise.model_dump(mode="json", include=_RELEASED_KEYS, exclude_defaults=True)
    if exercise.max_score != 1 or any(answer.own_points is not None for answer in exercise.answers):
        released["points"] = exercise.max_score
    return released | {"answers": [_released_answer(answer) for answer in exercise.answers]}


def _released_answer(answer: Answer) -> dict[str, Any] | str:
    released = answer.for_release()
    return released if len(released) > 1 else answer.name
