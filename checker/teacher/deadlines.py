"""Deadlines and extensions: who is late, what that costs, and which of a student's attempts have to be graded."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from checker.catalogue.shape import Late, read_moment
from checker.errors import Unusable
from checker.gradebook.names import NameLookup, some_names
from checker.gradebook.spreadsheets import CsvSheet, number, read_sheet
from checker.gradebook.tables import Attempt, Lateness, Student
from checker.teacher.downloads import FoundAttempt, FoundStudent

MAX_DAYS = 3650


def deadline_of(due: datetime | None, extension: datetime | None) -> datetime | None:
    """An extension never shortens the time, as it would once the class's deadline has moved past it."""
    return max(filter(None, (due, extension)), default=None)


def lateness_of(
    attempt: Attempt | FoundAttempt, due: datetime | None, extension: datetime | None, late: Late | None
) -> Lateness:
    """By the attempt's time if there is one. Otherwise the LMS's label counts, unless the student has an extension."""
    deadline, is_labelled_late = deadline_of(due, extension), attempt.details.is_labelled_late
    if attempt.time is None or deadline is None:
        if extension and is_labelled_late:
            return Lateness(extension=extension)
        return Lateness(is_late=is_labelled_late, lacks_time=bool(late and is_labelled_late))
    over = attempt.time.replace(second=0, microsecond=0) - deadline  # the deadline's own minute is in time
    if over <= timedelta(minutes=late.grace_minutes if late else 0):
        return Lateness(is_late=False, due=due)
    days = math.ceil(over / timedelta(days=1))
    share = min(days * late.per_day, late.at_most) if late else 0
    return Lateness(is_late=True, days=days, share=share, due=due, extension=extension)


def attempts_to_grade(
    student: FoundStudent, due: datetime | None, extension: datetime | None, late: Late | None
) -> list[FoundAttempt]:
    """The latest, and if that costs points, the latest of those that cost less, and so on. The oldest is first."""
    *earlier, latest = student.attempts
    chosen = [latest]
    for attempt in reversed([] if student.doubt else earlier):
        if lateness_of(attempt, due, extension, late).cost < lateness_of(chosen[0], due, extension, late).cost:
            chosen.insert(0, attempt)
    return chosen


def on_unknown_times(students: Sequence[FoundStudent], due: datetime | None, late: Late | None) -> list[str]:
    """What to tell the teacher where the catalogue's `late` cannot be applied."""
    if late and due is None:
        return ["The catalogue has `late`, but no deadline, so nobody loses points. Give `due`, or --due."]
    latest = {student.name: student.attempts[-1] for student in students}
    untimed = [name for name, each in latest.items() if each.time is None and each.details.is_labelled_late is None]
    if late and untimed:
        return [f"Nothing says when these students handed in, so they lose no points: {some_names(untimed)}."]
    return []


def set_extensions(path: Path | None, students: Sequence[Student], due: datetime | None) -> list[str]:
    """Give these students the extensions in the sheet, and no others. Without a sheet they keep those that they have.

    Returns what the teacher should know.
    """
    if path is None:
        kept = [student.name for student in students if student.extension]
        return [f"The extensions that you gave before still count: {some_names(kept)}."] if kept else []
    sheet = read_sheet(path, _is_header, "student, and due or days")
    header = [name.casefold() for name in sheet.header]
    by_name = NameLookup((student, student.names) for student in students)
    deadlines: dict[Student, datetime] = {}
    unknown, problems = [], []
    for position, cells in sheet.body():
        row = dict(zip(header, cells, strict=False))
        if not isinstance(sheet, CsvSheet) and "due" in row:
            row["due"] = row["due"].removesuffix(" 00:00:00")  # a workbook holds a date alone as midnight
        try:
            deadline, fitting = _deadline_in(row, due), by_name.find(row["student"])
            if deadline and not fitting:
                unknown.append(row["student"] or f"row {position + 1}")
            elif deadline and len(fitting) > 1:
                raise ValueError(f"that name fits {' and '.join(each.name for each in fitting)}. Write one of those")
            elif deadline and deadlines.setdefault(fitting[0], deadline) != deadline:
                raise ValueError("this student has another extension above. Keep one")
        except ValueError as problem:
            problems.append(f"{path}, row {position + 1}: {problem}.")
    if problems:
        raise Unusable(*problems)
    for student in students:
        student.extension = deadlines.get(student)
    return [f"These extensions fit no student in this command: {some_names(unknown)}."] if unknown else []


def _is_header(cells: list[str]) -> bool:
    names = {cell.casefold() for cell in cells}
    return "student" in names and bool(names & {"due", "days"})


def _deadline_in(row: dict[str, str], due: datetime | None) -> datetime | None:
    if row.get("due") and row.get("days"):
        raise ValueError("it has both `due` and `days`. Keep one")
    if row.get("due"):
        return read_moment(row["due"])
    if not row.get("days"):
        return None
    days = number(row["days"].casefold().removesuffix("s").removesuffix("day").strip())
    if days is None or not 0 <= days <= MAX_DAYS:
        raise ValueError(f"days must be a number from 0 to {MAX_DAYS}, not {row['days'][:30]!r}")
    if due is None:
        raise ValueError("days are counted from the deadline. Give --due, or `due` in the catalogue")
    return due + timedelta(days=days)
