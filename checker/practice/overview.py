"""`check` alone: where each exercise stood when it was last checked, and what to do next."""

from collections.abc import Iterator

from rich.text import Text

from checker.catalogue.course import Course
from checker.practice.progress import Progress
from checker.records.verdict import Status
from checker.reports.terminal import STYLES, line

_STATES: dict[Status, str] = {
    "passed": "passed",
    "needs_review": "for review",
    "wrong": "not yet",
    "error": "error",
    "not_attempted": "to do",
    "fault": "no verdict",
}


def bar(done: int, total: int) -> Text:
    filled = 30 * done // max(total, 1)
    return Text.assemble("[", ("#" * filled, "green"), "-" * (30 - filled), f"] {done} of {total} done")


def document(course: Course) -> dict[str, object]:
    progress, exercises = Progress.load(course.root), course.exercises()
    upcoming = progress.next_of(exercises)
    states = [
        {"id": exercise.id, "title": exercise.title, "status": progress.status(exercise)} for exercise in exercises
    ]
    return {"format": 1, "exercises": states, "next": upcoming and upcoming.id}


def lines(course: Course) -> Iterator[Text]:
    progress, exercises = Progress.load(course.root), course.exercises()
    width = max((len(exercise.id) for exercise in exercises), default=0)
    yield line(course.catalogue.title, "bold")
    for exercise in exercises:
        status = progress.status(exercise)
        state = line(f"{_STATES[status]:<10}", "dim" if status == "not_attempted" else STYLES[status])
        yield line(f"  {exercise.id:>{width}}  ") + state + line(f"  {exercise.title or ''}".rstrip())
    yield bar(sum(map(progress.is_done, exercises)), len(exercises))
    if upcoming := progress.next_of(exercises):
        yield line(f"Next: exercise {upcoming.id}, in exercises/{upcoming.notebook}.")
        yield line(f"Save it, then run `check exercise {upcoming.id}`. Stuck? Run `check hint {upcoming.id}`.")
    else:
        yield line("Nothing is left to fix. Run `check all` once more before you hand in.")
