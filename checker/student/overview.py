"""`check` alone: where each exercise stood when it was last checked, and what to do next."""

from collections.abc import Iterator

from rich.text import Text

from checker.catalogue.course import Course
from checker.catalogue.shape import Exercise
from checker.grade.terminal import STYLES, line
from checker.judge.verdict import Status
from checker.student.progress import Progress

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


def bar(done: int, total: int) -> Text:
    """A progress bar, such as `[###------] 1 of 3 done`."""
    filled = _BAR_WIDTH * done // max(total, 1)
    return Text.assemble("[", ("#" * filled, "green"), "-" * (_BAR_WIDTH - filled), f"] {done} of {total} done")


def document(course: Course) -> dict[str, object]:
    """The overview for `--json`."""
    progress = Progress.load(course.root)
    exercises = course.exercises()
    upcoming = progress.next_of(exercises)
    states = [
        {"id": exercise.id, "title": exercise.title, "status": progress.status(exercise)} for exercise in exercises
    ]
    return {"format": 1, "exercises": states, "next": upcoming.id if upcoming else None}


def lines(course: Course) -> Iterator[Text]:
    """The overview for a terminal."""
    progress = Progress.load(course.root)
    exercises = course.exercises()
    id_width = max((len(exercise.id) for exercise in exercises), default=0)
    yield line(course.catalogue.title, "bold")
    for exercise in exercises:
        yield _row(exercise, progress.status(exercise), id_width)
    yield bar(sum(map(progress.is_done, exercises)), len(exercises))
    upcoming = progress.next_of(exercises)
    if upcoming:
        yield line(f"Next: exercise {upcoming.id}, in exercises/{upcoming.notebook}.")
        if_stuck = f" Stuck? Run `check hint {upcoming.id}`." if upcoming.hints else ""
        yield line(f"Save it, then run `check exercise {upcoming.id}`.{if_stuck}")
    else:
        yield line("Nothing is left to fix. Run `check all` once more before you hand in.")


def _row(exercise: Exercise, status: Status, id_width: int) -> Text:
    style = "dim" if status == "not_attempted" else STYLES[status]
    id_column = line(f"  {exercise.id:>{id_width}}  ")
    status_column = line(_STATUS_WORDS[status].ljust(_STATUS_WIDTH), style)
    title_column = line(f"  {exercise.title or ''}".rstrip())
    return id_column + status_column + title_column
