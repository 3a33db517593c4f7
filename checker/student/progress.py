"""What a student has passed and how many hints they have seen, and the overview of that which `check` alone shows."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, NonNegativeInt
from rich.text import Text

from checker.catalogue.course import Course, courses_in, find_root, open_course
from checker.catalogue.shape import Exercise
from checker.errors import Unusable
from checker.files import save
from checker.grade.progress_file import progress_file
from checker.grade.result import CheckResult
from checker.grade.terminal import STYLES, line, say, say_json
from checker.judge.verdict import DONE, Status
from checker.notebooks.file_names import CATALOGUE

_STATUS_WORDS: dict[Status, str] = {
    "passed": "passed",
    "needs_review": "for review",
    "wrong": "not yet",
    "error": "error",
    "not_attempted": "to do",
    "fault": "no verdict",
}
_STATUS_WIDTH = max(len(words) for words in _STATUS_WORDS.values())
_BAR_WIDTH = 30

_Term = dict[str, Course | Unusable]  # a folder with one course for each assignment, by the name of its folder


class Progress(BaseModel):
    """Each exercise's status at its last check, and the number of its hints that were shown, by its id."""

    format: Literal[1] = 1
    statuses: dict[str, Status] = {}
    hints: dict[str, NonNegativeInt] = {}

    @classmethod
    def load(cls, root: Path) -> Self:
        """Reads it for the course in this folder. If the file is absent or damaged, the student starts afresh."""
        try:
            return cls.model_validate_json(progress_file(root).read_bytes())
        except (OSError, ValueError):
            return cls()

    def save(self, root: Path) -> None:
        if self != self.load(root):
            with contextlib.suppress(OSError):  # a course that cannot be written to still checks
                save(progress_file(root), self.model_dump_json(indent=1))

    def status(self, exercise: Exercise) -> Status:
        return self.statuses.get(exercise.id, "not_attempted")

    def is_done(self, exercise: Exercise) -> bool:
        return self.status(exercise) in DONE

    def next_of(self, exercises: Sequence[Exercise]) -> Exercise | None:
        """The first of these that is not done."""
        return next((exercise for exercise in exercises if not self.is_done(exercise)), None)


def record(root: Path, result: CheckResult) -> None:
    """Saves the status of each exercise that got a verdict."""
    progress = Progress.load(root)
    progress.statuses |= {exercise.id: exercise.status for exercise in result.exercises if exercise.status != "fault"}
    progress.save(root)


def show_overview(folder: Path | None, as_json: bool) -> None:
    """Prints how each exercise of a course stands, or each assignment if the folder is a term's."""
    here = folder or Path.cwd()
    is_in_a_course = (here / CATALOGUE).is_file() or (folder is None and find_root(here) is not None)
    term = {} if is_in_a_course else _open_term(here)
    if as_json:
        say_json(_term_document(term) if term else _course_document(open_course(folder)))
    else:
        say(*(_term_lines(term) if term else _course_lines(open_course(folder))))


def bar(done: int, total: int) -> Text:
    """A progress bar, such as `[###------] 1 of 3 done`."""
    filled = _BAR_WIDTH * done // max(total, 1)
    return Text.assemble("[", ("#" * filled, "green"), "-" * (_BAR_WIDTH - filled), f"] {done} of {total} done")


def _course_lines(course: Course) -> Iterator[Text]:
    progress = Progress.load(course.root)
    exercises = course.exercises()
    id_width = max((len(exercise.id) for exercise in exercises), default=0)
    yield line(course.catalogue.title, "bold")
    for exercise in exercises:
        status = progress.status(exercise)
        style = "dim" if status == "not_attempted" else STYLES[status]
        id_column = line(f"  {exercise.id:>{id_width}}  ")
        status_column = line(_STATUS_WORDS[status].ljust(_STATUS_WIDTH), style)
        yield id_column + status_column + line(f"  {exercise.title or ''}".rstrip())
    yield bar(sum(map(progress.is_done, exercises)), len(exercises))
    upcoming = progress.next_of(exercises)
    if upcoming:
        yield line(f"Next: exercise {upcoming.id}, in exercises/{upcoming.notebook}.")
        if_stuck = f" Stuck? Run `check hint {upcoming.id}`." if upcoming.hints else ""
        yield line(f"Save it, then run `check exercise {upcoming.id}`.{if_stuck}")
    else:
        yield line("Nothing is left to fix. Run `check all` once more before you hand in.")


def _course_document(course: Course) -> dict[str, object]:
    progress = Progress.load(course.root)
    exercises = course.exercises()
    upcoming = progress.next_of(exercises)
    states = [
        {"id": exercise.id, "title": exercise.title, "status": progress.status(exercise)} for exercise in exercises
    ]
    return {"format": 1, "exercises": states, "next": upcoming.id if upcoming else None}


def _open_term(folder: Path) -> _Term:
    """Opens each course that lies directly in the folder."""
    term: _Term = {}
    for path in courses_in(folder):
        try:
            term[path.name] = open_course(path)
        except Unusable as problem:
            term[path.name] = problem
    return term


def _term_lines(term: _Term) -> Iterator[Text]:
    width, unfinished = max(map(len, term)), []
    for name, course in term.items():
        if isinstance(course, Unusable):
            yield line(f"{name:{width}}  cannot be opened: {course.args[0]}", "red")
            continue
        exercises, due = course.exercises(), course.catalogue.due
        done = sum(map(Progress.load(course.root).is_done, exercises))
        unfinished += [name] if done < len(exercises) else []
        details = course.catalogue.title + (f", due {due:%Y-%m-%d %H:%M}" if due else "")
        yield line(f"{name:{width}}  ") + bar(done, len(exercises)) + line(f"  {details}")
    yield line(f"Next: go into {unfinished[0]}, and run `check` there." if unfinished else "Nothing is left to fix.")


def _term_document(term: _Term) -> dict[str, object]:
    def about(course: Course | Unusable) -> dict[str, object]:
        if isinstance(course, Unusable):
            return {"problems": list(course.args)}
        due = course.catalogue.due
        return {"title": course.catalogue.title, "due": due and due.isoformat(), **_course_document(course)}

    return {"format": 1, "assignments": [{"folder": name, **about(course)} for name, course in term.items()]}
