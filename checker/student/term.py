"""`check` in a term's folder, which has one course folder for each assignment."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from checker.catalogue.course import Course, open_course
from checker.errors import Unusable
from checker.grade.terminal import line
from checker.notebooks.course_folder import CATALOGUE
from checker.student import overview
from checker.student.progress import Progress

Term = dict[str, Course | Unusable]  # by folder


def open_term(folder: Path) -> Term:
    """It is empty if no folder in this one is a course. lab2 comes before lab10."""
    folders = [path for path in folder.glob("[!.]*") if os.path.isfile(path / CATALOGUE)]  # noqa: PTH113
    folders.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(9), path.name.casefold()))
    return {path.name: _opened(path) for path in folders}


def _opened(folder: Path) -> Course | Unusable:
    try:
        return open_course(folder)
    except Unusable as problem:
        return problem


def document(term: Term) -> dict[str, object]:
    def about(course: Course | Unusable) -> dict[str, object]:
        if isinstance(course, Unusable):
            return {"problems": list(course.args)}
        due = course.catalogue.due
        return {"title": course.catalogue.title, "due": due and due.isoformat(), **overview.document(course)}

    return {"format": 1, "assignments": [{"folder": name, **about(course)} for name, course in term.items()]}


def lines(term: Term) -> Iterator[Text]:
    width, unfinished = max(map(len, term)), []
    for name, course in term.items():
        if isinstance(course, Unusable):
            yield line(f"{name:{width}}  cannot be opened: {course.args[0]}", "red")
            continue
        exercises, due = course.exercises(), course.catalogue.due
        done = sum(map(Progress.load(course.root).is_done, exercises))
        unfinished += [name] if done < len(exercises) else []
        details = course.catalogue.title + (f", due {due:%Y-%m-%d %H:%M}" if due else "")
        yield line(f"{name:{width}}  ") + overview.bar(done, len(exercises)) + line(f"  {details}")
    yield line(f"Next: go into {unfinished[0]}, and run `check` there." if unfinished else "Nothing is left to fix.")
