"""How each LMS lays out its gradebook: where the students, the grades and the maximum are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from checker.errors import Unusable
from checker.sheets.cells import number
from checker.sheets.files import read_sheet
from checker.sheets.sheet import Sheet

_NAME_COLUMNS = ("student", "full name", "first name", "last name", "firstname", "lastname", "surname")
_ID_COLUMNS = (
    "id", "sis user id", "sis login id", "identifier", "email address", "email", "id number", "username",
    "student id", "orgdefinedid",
)  # fmt: skip
_BLACKBOARD_TOTAL = re.compile(r"(weighted )?total \[", re.IGNORECASE)
_THOUSANDS_MARK = re.compile(r",(?=\d{3}\b)|\.(?=\d{3},)")


@dataclass(frozen=True)
class Layout:
    id_column: str | None  # holds the id that the download's file names have
    grade_header: str  # a pattern for the headers of grade columns


LAYOUTS = {
    "canvas": Layout("ID", r".* \(\d+\)"),
    "moodle": Layout("Identifier", r"grade|assignment: .*"),
    "blackboard": Layout("Username", r".*\[Total Pts:.*|.*\|\d+"),
    "brightspace": Layout(None, r".* Points Grade( <.*)?"),
}


@dataclass(frozen=True)
class Row:
    """One student in the gradebook."""

    position: int
    name: str
    ids: dict[str, str]  # by column
    grade: str  # what the cell holds before we fill it

    @property
    def has_grade(self) -> bool:
        return self.grade.casefold() not in ("", "-", "needs grading", "needs marking", "in progress")

    def __str__(self) -> str:
        return f"{self.name or next(iter(self.ids.values()), '')} (row {self.position + 1})"


@dataclass(frozen=True)
class Gradebook:
    sheet: Sheet
    column: int  # the one to fill
    rows: list[Row]
    maximum: float | None

    @property
    def column_name(self) -> str:
        return self.sheet.header[self.column]


def read_gradebook(lms: str, path: Path, column_name: str | None) -> Gradebook:
    wanted = f"the students' names or ids, as {lms.title()} writes it. If it is in another language, give --column"
    known = {*_NAME_COLUMNS, *_ID_COLUMNS, (column_name or "id").casefold()}
    sheet = read_sheet(path, lambda cells: any(cell.casefold() in known for cell in cells), wanted)
    column = _column_to_fill(sheet.header, LAYOUTS[lms], column_name, path)
    return Gradebook(sheet, column, list(_student_rows(sheet, lms, column)), _maximum(sheet, column))


def _column_to_fill(header: list[str], layout: Layout, wanted: str | None, path: Path) -> int:
    like_grades = _columns_matching(header, layout.grade_header)
    grade_columns = [column for column in like_grades if not _BLACKBOARD_TOTAL.match(header[column])]
    found = grade_columns
    if wanted:  # each LMS adds something to the assignment's title
        found = _columns_matching(header, rf"(assignment: )?{re.escape(wanted)}( \(\w+\)| ?[\[|].*| Points Grade.*)?")
    if len(found) != 1:
        listed = "; ".join([header[column] for column in grade_columns] or header)
        raise Unusable(f"Say which column of {path} to fill, with --column. It has: {listed}.")
    return found[0]


def _columns_matching(header: list[str], pattern: str) -> list[int]:
    return [column for column, name in enumerate(header) if re.fullmatch(pattern, name, re.IGNORECASE)]


def _student_rows(sheet: Sheet, lms: str, grade_column: int) -> Iterator[Row]:
    header = _english_header(sheet, lms)
    for position, cells in sheet.body():
        by_column = dict(zip(header, cells, strict=False))
        ids = {column: _plain_id(column, by_column[column]) for column in _ID_COLUMNS if by_column.get(column)}
        name = " ".join(by_column[column] for column in _NAME_COLUMNS if by_column.get(column))
        if (ids or name) and "points possible" not in name.casefold():
            yield Row(position, name, ids, cells[grade_column])


def _english_header(sheet: Sheet, lms: str) -> list[str]:
    """A Moodle worksheet in another language still starts with the same two columns."""
    header = [name.casefold() for name in sheet.header]
    english = {*_NAME_COLUMNS, *_ID_COLUMNS} - {"id"}
    if lms == "moodle" and english.isdisjoint(header):
        header[:2] = ["identifier", "full name"]
    return header


def _plain_id(column: str, cell: str) -> str:
    """Moodle writes `Participant 7731`, Brightspace writes `#7731`, and a spreadsheet may save `7731.0`."""
    cell = re.sub(r"^(\d+)[.,]0+$", r"\1", cell)
    return re.sub(r"^\D*", "", cell) if column == "identifier" else cell.lstrip("#'")


def _maximum(sheet: Sheet, grade_column: int) -> float | None:
    """Blackboard and Brightspace give it in the header, Canvas in a row, and Moodle in a column."""
    header = [name.casefold() for name in sheet.header]
    stated = re.findall(r"(?:Total Pts: (?:up to )?|MaxPoints:)([\d.,]+)", sheet.header[grade_column])
    for _, cells in sheet.body():
        if any("points possible" in cell.casefold() for cell in cells):
            stated.append(cells[grade_column])
        if "maximum grade" in header:
            stated.append(cells[header.index("maximum grade")])
    return number(_THOUSANDS_MARK.sub("", stated[0])) if stated else None
