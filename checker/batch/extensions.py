"""Reads the sheet of extensions: `student` with `due`, or `student` with `days`."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from checker.batch.roster import Student
from checker.catalogue.dates import read_moment
from checker.errors import Unusable
from checker.sheets.cells import number
from checker.sheets.csv_files import CsvSheet
from checker.sheets.files import read_sheet

MAX_DAYS = 3650


def read_extensions(
    path: Path, students: Sequence[Student], due: datetime | None
) -> tuple[dict[str, datetime], list[str]]:
    """Each student's own deadline, and the names that fit none of these students."""
    sheet = read_sheet(path, _is_header, "student, and due or days")
    header = [name.casefold() for name in sheet.header]
    ids = _ids_by_name(students)
    deadlines: dict[str, datetime] = {}
    unknown, problems = [], []
    for position, cells in sheet.body():
        row = dict(zip(header, cells, strict=False))
        if not isinstance(sheet, CsvSheet) and "due" in row:
            row["due"] = row["due"].removesuffix(" 00:00:00")  # a workbook holds a date alone as midnight
        try:
            deadline, fitting = _deadline_in(row, due), ids.get(_comparable(row["student"]), set())
            if deadline and fitting:
                _add(deadlines, fitting, deadline)
            elif deadline:
                unknown.append(row["student"] or f"row {position + 1}")
        except ValueError as problem:
            problems.append(f"{path}, row {position + 1}: {problem}.")
    if problems:
        raise Unusable(*problems)
    return deadlines, unknown


def _is_header(cells: list[str]) -> bool:
    names = {cell.casefold() for cell in cells}
    return "student" in names and bool(names & {"due", "days"})


def _add(deadlines: dict[str, datetime], fitting: set[str], deadline: datetime) -> None:
    if len(fitting) > 1:
        raise ValueError(f"that name fits {' and '.join(sorted(fitting))}. Write one of those")
    if deadlines.setdefault(min(fitting), deadline) != deadline:
        raise ValueError("this student has another extension above. Keep one")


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


def _ids_by_name(students: Sequence[Student]) -> dict[str | float, set[str]]:
    """A student may be given as the results name them, by their id in the LMS, or by their name."""
    ids: dict[str | float, set[str]] = defaultdict(set)
    for student in students:
        for name in filter(None, (student.details.get("lms_id"), student.details.get("name"))):
            ids[_comparable(name)].add(student.id)
    return {**ids, **{_comparable(student.id): {student.id} for student in students}}


def _comparable(name: str) -> str | float:
    """The words in any order, since `Doe, Jane` is `Jane Doe`. A spreadsheet turns 4821 into 4821.0."""
    value = number(name)
    words = unicodedata.normalize("NFC", name).casefold().replace(",", " ").lstrip("#").split()
    return " ".join(sorted(words)) if value is None else value
