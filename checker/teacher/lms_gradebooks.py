"""The gradebook that a teacher downloads from an LMS: its layout, and which of its rows is whose."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from checker.errors import Unusable
from checker.gradebook.names import NameLookup, words_of
from checker.gradebook.spreadsheets import Sheet, number, read_sheet
from checker.teacher.summary import StudentSummary

_NAME_COLUMNS = ("student", "full name", "first name", "last name", "firstname", "lastname", "surname")
_ID_COLUMNS = (
    "id", "sis user id", "sis login id", "identifier", "email address", "email", "id number", "username",
    "student id", "orgdefinedid",
)  # fmt: skip
_WHO_COLUMNS = {*_NAME_COLUMNS, *_ID_COLUMNS}
_BLACKBOARD_TOTAL = re.compile(r"(weighted )?total \[", re.IGNORECASE)
_THOUSANDS_MARK = re.compile(r",(?=\d{3}\b)|\.(?=\d{3},)")


@dataclass(frozen=True)
class LmsLayout:
    id_column: str | None  # holds the id that the download's file names have
    grade_header: str  # a pattern for the headers of grade columns


LAYOUTS = {
    "canvas": LmsLayout("ID", r".* \(\d+\)"),
    "moodle": LmsLayout("Identifier", r"grade|assignment: .*"),
    "blackboard": LmsLayout("Username", r".*\[Total Pts:.*|.*\|\d+"),
    "brightspace": LmsLayout(None, r".* Points Grade( <.*)?"),
}


@dataclass(frozen=True)
class LmsRow:
    """One student in the gradebook."""

    position: int
    name: str
    ids: dict[str, str]  # by column
    grade: str  # what the cell holds before we fill it
    others: dict[int, str]  # its further cells, by position

    @property
    def has_grade(self) -> bool:
        return self.grade.casefold() not in ("", "-", "needs grading", "needs marking", "in progress")

    def __str__(self) -> str:
        return f"{self.name or next(iter(self.ids.values()), '')} (row {self.position + 1})"


@dataclass(frozen=True)
class LmsGradebook:
    sheet: Sheet
    column: int  # the one to fill
    rows: list[LmsRow]
    maximum: float | None

    @property
    def column_name(self) -> str:
        return self.sheet.header[self.column]


def read_gradebook(lms: str, path: Path, column_name: str | None) -> LmsGradebook:
    wanted = f"the students' names or ids, as {lms.title()} writes it. If it is in another language, give --column"
    known = {*_WHO_COLUMNS, (column_name or "id").casefold()}
    sheet = read_sheet(path, lambda cells: any(cell.casefold() in known for cell in cells), wanted)
    column = _column_to_fill(sheet.header, LAYOUTS[lms], column_name, path)
    return LmsGradebook(sheet, column, list(_student_rows(sheet, lms, column)), _maximum(sheet, column))


def _column_to_fill(header: list[str], layout: LmsLayout, wanted: str | None, path: Path) -> int:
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


def _student_rows(sheet: Sheet, lms: str, grade_column: int) -> Iterator[LmsRow]:
    header = _english_header(sheet, lms)
    for position, cells in sheet.body():
        by_column = dict(zip(header, cells, strict=False))
        ids = {column: _plain_id(column, by_column[column]) for column in _ID_COLUMNS if by_column.get(column)}
        name = " ".join(by_column[column] for column in _NAME_COLUMNS if by_column.get(column))
        if (ids or name) and "points possible" not in name.casefold():
            others = {n: cell for n, cell in enumerate(cells[: len(header)]) if header[n] not in _WHO_COLUMNS}
            yield LmsRow(position, name, ids, cells[grade_column], others)


def _english_header(sheet: Sheet, lms: str) -> list[str]:
    """The header in lower case. A Moodle worksheet in another language still starts with the same two columns."""
    header = [name.casefold() for name in sheet.header]
    english = _WHO_COLUMNS - {"id"}
    if lms == "moodle" and english.isdisjoint(header):
        header[:2] = ["identifier", "full name"]
    return header


def _plain_id(column: str, cell: str) -> str:
    """The id alone, of Moodle's `Participant 7731`, Brightspace's `#7731` or a spreadsheet's `7731.0`."""
    cell = re.sub(r"^(\d+)[.,]0+$", r"\1", cell)
    return re.sub(r"^\D*", "", cell) if column == "identifier" else cell.lstrip("#'")


def _maximum(sheet: Sheet, grade_column: int) -> float | None:
    """What the column is out of. Canvas gives it in a row, Moodle in a column, and the others in the header."""
    header = [name.casefold() for name in sheet.header]
    stated = re.findall(r"(?:Total Pts: (?:up to )?|MaxPoints:)([\d.,]+)", sheet.header[grade_column])
    for _, cells in sheet.body():
        if any("points possible" in cell.casefold() for cell in cells):
            stated.append(cells[grade_column])
        if "maximum grade" in header:
            stated.append(cells[header.index("maximum grade")])
    return number(_THOUSANDS_MARK.sub("", stated[0])) if stated else None


def match_students(
    lms: str, students: Sequence[StudentSummary], rows: Sequence[LmsRow]
) -> tuple[list[tuple[StudentSummary, LmsRow]], list[str]]:
    """Each student with their row, and remarks on everyone who has no match. In any doubt, nobody gets the row."""
    id_column = (LAYOUTS[lms].id_column or "").casefold()
    by_lms_id: dict[str, list[LmsRow]] = defaultdict(list)
    by_any_id: dict[str, list[LmsRow]] = defaultdict(list)
    for row in rows:
        ids = {id.casefold() for id in row.ids.values()}
        for id in ids | {id.partition("@")[0] for id in ids}:  # an email address also counts without its domain
            by_any_id[id].append(row)
        if id_column in row.ids:
            by_lms_id[row.ids[id_column].casefold()].append(row)
    # Some Brightspace sites put the username before the name.
    by_name = NameLookup((row, [None, row.name, f"{row.ids.get('username', '')} {row.name}"]) for row in rows)

    members = _members_of_teams(students, rows) if lms == "moodle" else {}

    def rows_for(student: StudentSummary) -> list[LmsRow]:
        if members and student.lms == "moodle":
            return members.get(student.name, [])
        if student.lms == lms and student.lms_id and by_lms_id:
            found = by_lms_id.get(student.lms_id.casefold(), [])
            words = set(words_of(student.full_name or "")) if lms == "moodle" else None
            # A Moodle team's number looks just like a participant's.
            return [row for row in found if not words or not row.name or words & set(words_of(row.name))]
        # An id from one system means nothing in another, but a username does.
        if student.lms in (None, "blackboard") and student.name.casefold() in by_any_id:
            return by_any_id[student.name.casefold()]
        return by_name.find(student.full_name or student.name)

    remarks = []
    if id_column and not by_lms_id and any(student.lms == lms for student in students):
        remarks.append(
            f"The gradebook has no `{LAYOUTS[lms].id_column}` column, or it is empty, so students can be matched only "
            f"by name. Download the gradebook from {lms.title()} again, and keep that column."
        )
    pairs, others = _paired({student.name: rows_for(student) for student in students}, rows, teams=members)
    known = {student.name: student for student in students}
    return [(known[name], row) for name, row in pairs], remarks + others


def _members_of_teams(students: Sequence[StudentSummary], rows: Sequence[LmsRow]) -> dict[str, list[LmsRow]]:
    """The rows of each Moodle team, by its name in grades.csv. It is empty unless the work was handed in by teams.

    The column of teams has its header in the teacher's language, so it is known by holding most of the names.
    """
    names = {
        student.name: _as_in_a_download(student.full_name)
        for student in students
        if student.lms == "moodle" and student.full_name
    }
    for column in rows[0].others if rows else ():
        by_team: dict[str, list[LmsRow]] = defaultdict(list)
        for row in rows:
            by_team[_as_in_a_download(row.others.get(column, ""))].append(row)
        teams = {team: by_team[name] for team, name in names.items() if name and name in by_team}
        if 2 * len(teams) > len(names):
            return teams
    return {}


def _as_in_a_download(team: str) -> str:
    """A team's name without what Moodle changes to make it a folder's. There, `R&D` has become `Ramp;D`."""
    return re.sub(r"""amp;|[\s_&<>"`|':\\/]""", "", unicodedata.normalize("NFC", team))


def _paired(
    fitting: dict[str, list[LmsRow]], rows: Sequence[LmsRow], teams: Collection[str]
) -> tuple[list[tuple[str, LmsRow]], list[str]]:
    """The students and rows that fit only each other, and remarks on the rest. Only a team may have several rows."""
    pairs, remarks = [], []
    names_by_row: dict[int, list[str]] = defaultdict(list)
    for name, found in fitting.items():
        for row in found:
            names_by_row[row.position].append(name)
        if not found:
            remarks.append(f"Not in the gradebook: {name}.")
        elif len(found) > 1 and name not in teams:
            remarks.append(f"Not filled in: {name} could be {' or '.join(map(str, found))}.")
    for row in rows:
        names = names_by_row[row.position]
        if not names:
            remarks.append(f"No submission: {row}.")
        elif len(names) > 1:
            remarks.append(f"Not filled in: {row} could be {' or '.join(names)}.")
        elif len(fitting[names[0]]) == 1 or names[0] in teams:
            pairs.append((names[0], row))
    return pairs, remarks
