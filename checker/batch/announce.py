"""What `check grade` says: in the terminal, as JSON, and to GitHub Actions."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from rich.text import Text

from checker.batch.summary import NeedsLook, Summary
from checker.grade import github
from checker.grade.result import points
from checker.grade.terminal import line
from checker.output.name_lists import some_names
from checker.output.student_result import StudentScore
from checker.values.show import plural

MAX_LISTED = 15
_HEADINGS = {
    "passed": "Passed",
    "needs_review": "Review",
    "wrong": "Wrong",
    "error": "Error",
    "not_attempted": "Not tried",
}


def terminal_lines(summary: Summary, report: Path) -> Iterator[Text]:
    yield from _table_lines(summary)
    yield Text()
    yield from _look_lines(summary)
    yield from _attention_lines(summary)
    if summary.ignored:
        names = ", ".join(summary.ignored)
        yield line(f"Not graded, because they are not a student's notebook, folder or zip: {names}.", "yellow")
    if summary.left_out:
        yield line(f"The scores leave out these exercises: {some_names(summary.left_out)}.", "yellow")
    yield from (line(note, "yellow") for note in summary.notes)
    if summary.waiting:
        where = f"`check mark {summary.marks_path.parent}`, or in {summary.marks_path}"
        yield line(f"To read and mark with {where}: {plural(summary.waiting, 'answer')}.", "cyan")
    if summary.pairs:
        yield line(f"Similar work: {plural(len(summary.pairs), 'pair')}, side by side in the report.", "yellow")
    yield line(f"{_head_count(summary)}. Open {report}.", "bold")


def _attention_lines(summary: Summary) -> Iterator[Text]:
    students = summary.need_attention
    if students:
        yield line(f"Needs attention: {plural(len(students), 'student')} may have lost points by accident.", "bold red")
    for who in students[:MAX_LISTED]:
        yield line(f"  {who.student}: {' '.join(_attention_messages(who))}", "red")
    if len(students) > MAX_LISTED:
        yield line(f"  The report lists {len(students) - MAX_LISTED} more.", "red")


def _attention_messages(student: StudentScore) -> list[str]:
    return [attention.message for attention in student.attention]


def _table_lines(summary: Summary) -> Iterator[Text]:
    rows = [["", *_HEADINGS.values()], *_exercise_rows(summary)]
    width = max(len(row[0]) for row in rows)
    for exercise, *counts in rows:
        cells = [count.rjust(len(heading)) for count, heading in zip(counts, _HEADINGS.values(), strict=True)]
        yield line("  ".join([exercise.ljust(width), *cells]), "" if exercise else "bold")


def _look_lines(summary: Summary) -> Iterator[Text]:
    looks = sorted(summary.need_a_look, key=lambda look: look.who.status == "graded")
    for look in looks[:MAX_LISTED]:
        remarks = "; ".join(remark.rstrip(".") for remark in look.remarks)
        yield line(f"Look at {look.who.student}: {remarks}.", "yellow")
    if len(looks) > MAX_LISTED:
        yield line(f"{len(looks) - MAX_LISTED} more need a look. The report lists them.", "yellow")


def _head_count(summary: Summary) -> str:
    """Such as "30 students: 29 graded, 1 missing"."""
    statuses = Counter(student.status for student in summary.students)
    counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    return f"{plural(len(summary.students), 'student')}: {counts}"


def _exercise_rows(summary: Summary) -> list[list[str]]:
    rows = []
    for tally in summary.exercises.values():
        rows.append([tally.heading, *(str(tally.statuses[status]) for status in _HEADINGS)])
    return rows


def json_document(summary: Summary) -> dict[str, object]:
    students = [
        {
            "student": who.student,
            "status": who.status,
            "score": None if who.score is None else round(who.score, 4),
            "max_score": who.max_score,
            "attention": [attention.model_dump() for attention in who.attention],
        }
        for who in summary.students
    ]
    exercises = [{"id": id, "statuses": dict(tally.statuses)} for id, tally in summary.exercises.items()]
    return {
        "format": 1,
        "students": students,
        "exercises": exercises,
        "ignored": summary.ignored,
        "left_out": summary.left_out,
        "notes": summary.notes,
    }


def to_github(summary: Summary, stream: TextIO) -> None:
    students = [(who.student, who.status, f"{points(who.score)} / {points(who.max_score)}") for who in summary.students]
    by_exercise = github.table(["Exercise", *_HEADINGS.values()], _exercise_rows(summary))
    by_student = github.table(["Student", "Status", "Points"], students)
    github.summarise(_head_count(summary), by_exercise + by_student)
    looks = [NeedsLook(who, _attention_messages(who)) for who in summary.need_attention] + summary.need_a_look
    for look in sorted(looks, key=_urgency, reverse=True)[: github.MAX_ANNOTATIONS]:
        level = "error" if look.who.status == "fault" else "warning"
        github.annotate(stream, level, look.who.student, look.remarks)


def _urgency(look: NeedsLook) -> int:
    if look.who.status == "fault":
        return 2
    return 1 if look.who.attention else 0
