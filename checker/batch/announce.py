"""What `check grade` says: in the terminal, as JSON, and to GitHub Actions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

from rich.text import Text

from checker.batch.summary import Summary
from checker.feedback.result import points
from checker.marking.marks import FILE
from checker.reports import github
from checker.reports.terminal import line
from checker.values.show import plural

_COLUMNS = {
    "passed": "Passed",
    "needs_review": "Review",
    "wrong": "Wrong",
    "error": "Error",
    "not_attempted": "Not tried",
}
MAX_LISTED = 15


def _counts(summary: Summary) -> str:
    counts = ", ".join(f"{count} {status}" for status, count in Counter(p.status for p in summary.pupils).most_common())
    return f"{plural(len(summary.pupils), 'student')}: {counts}"


def _table(summary: Summary) -> list[list[str]]:
    return [[tally.heading, *(str(tally.statuses[s]) for s in _COLUMNS)] for tally in summary.exercises.values()]


def lines(summary: Summary, ignored: Sequence[str], out: Path) -> Iterator[Text]:
    rows = [["", *_COLUMNS.values()], *_table(summary)]
    width = max(len(row[0]) for row in rows)
    for heading, *counts in rows:
        cells = (count.rjust(len(label)) for count, label in zip(counts, _COLUMNS.values(), strict=True))
        yield line("  ".join([heading.ljust(width), *cells]), "" if heading else "bold")
    yield Text()
    looks = sorted(summary.need_a_look, key=lambda look: look[0].status == "graded")
    for pupil, reasons in looks[:MAX_LISTED]:
        yield line(f"Look at {pupil.student}: {'; '.join(reason.rstrip('.') for reason in reasons)}.", "yellow")
    if len(looks) > MAX_LISTED:
        yield line(f"{len(looks) - MAX_LISTED} more need a look; the report lists them.", "yellow")
    if ignored:
        yield line(
            f"Not graded, as they are no notebook, folder or archive of a student: {', '.join(ignored)}.", "yellow"
        )
    if summary.waiting:
        yield line(f"To read and mark in {out / FILE}: {plural(summary.waiting, 'answer')}.", "cyan")
    yield line(f"{_counts(summary)}. Open {out / 'report.html'}.", "bold")


def document(summary: Summary, ignored: Sequence[str]) -> dict[str, object]:
    students = [
        {"student": p.student, "status": p.status, "score": p.score and round(p.score, 4), "max_score": p.max_score}
        for p in summary.pupils
    ]
    exercises = [{"id": id, "statuses": dict(tally.statuses)} for id, tally in summary.exercises.items()]
    return {"format": 1, "students": students, "exercises": exercises, "ignored": list(ignored)}


def to_github(summary: Summary, stream: TextIO) -> None:
    students = ((p.student, p.status, f"{points(p.score)} / {points(p.max_score)}") for p in summary.pupils)
    by_exercise = github.table(["Exercise", *_COLUMNS.values()], _table(summary))
    github.summarise(_counts(summary), by_exercise + github.table(("Student", "Status", "Points"), students))
    looks = sorted(summary.need_a_look, key=lambda look: (look[0].status != "fault", look[0].status == "graded"))
    for pupil, reasons in looks[: github.MAX_ANNOTATIONS]:
        github.annotate(stream, "error" if pupil.status == "fault" else "warning", pupil.student, reasons)
