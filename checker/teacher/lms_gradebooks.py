"""The gradebook that a teacher downloads from an LMS: its layout, and which of its rows is whose."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from checker.errors import Unusable
from checker.grade.result import points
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
_DECIMAL = re.compile(r"\d+([.,])(\d\d?|\d{4,})")
_THOUSANDS_MARK = re.compile(r",(?=\d{3}\b)|\.(?=\d{3},)")


class ColumnNeeded(Unusable):
    """The teacher has to give --column. Each of the `candidates` is a value for it."""

    def __init__(self, problem: str, candidates: Sequence[str]) -> None:
        super().__init__(problem)
        self.candidates = list(candidates)


@dataclass(frozen=True)
class LmsLayout:
    id_column: str | None  # holds the id that the download's file names have
    grade_header: str  # a pattern for the headers of grade columns
    around_title: str  # a pattern for what the LMS adds to a title, in the header of a column of points
    on_new_columns: str  # what the teacher must do when they upload any. It ends before the list of their points
    new_header: str = "{}"
    no_grade: str = ""


LAYOUTS = {
    "canvas": LmsLayout(
        id_column="ID",
        grade_header=r".* \(\d+\)",
        around_title=r" \(\d+\)$",
        on_new_columns="When Canvas asks, import each as a new assignment, with these points",
    ),
    "moodle": LmsLayout(
        id_column="Identifier",
        grade_header=r"grade|assignment: .*",
        around_title=r"^assignment: | \((?!feedback|percentage|letter)[^\W\d]+\)$",
        on_new_columns=(
            "In Grades > Import, map each to New grade item. Moodle makes them out of 100, so then give them these "
            "maximum grades, without rescaling"
        ),
        no_grade="-",
    ),
    "blackboard": LmsLayout(
        id_column="Username",
        grade_header=r".*\[Total Pts:.*|.*\|\d+",
        around_title=r" ?\[Total Pts:.*|( ?\[[^\[]*\])? ?\|\d+$",
        on_new_columns=(
            "Blackboard makes them text columns, which no total includes. After the upload, edit each to show a score, "
            "with these points possible"
        ),
    ),
    "brightspace": LmsLayout(
        id_column=None,
        grade_header=r".* Points Grade( <.*)?",
        around_title=r" Points Grade( <.*)?$",
        on_new_columns="In the import, let Brightspace create new grade items, as Numeric and with these points",
        new_header="{} Points Grade",
    ),
}


def is_grade(cell: str) -> bool:
    return cell.casefold() not in ("", "-", "needs grading", "needs marking", "in progress")


def is_excused(cell: str) -> bool:
    return cell.upper() in ("EX", "N/A")


@dataclass(frozen=True)
class LmsRow:
    """One student in the gradebook."""

    position: int
    name: str
    ids: dict[str, str]  # by column
    cells: list[str]  # before we fill any

    def __str__(self) -> str:
        return f"{self.name or next(iter(self.ids.values()), '')} (row {self.position + 1})"


class LmsGradebook:
    def __init__(self, lms: str, path: Path, column: str | None) -> None:
        """`column` helps to find a header row in another language."""
        wanted = f"the students' names or ids, as {lms.title()} writes it. If it is in another language, give --column"
        known = {*_WHO_COLUMNS, (column or "id").casefold()}
        self.lms, self.layout, self.file = lms, LAYOUTS[lms], path.name
        self.sheet: Sheet = read_sheet(path, lambda cells: any(cell.casefold() in known for cell in cells), wanted)
        self.header = self.sheet.header
        self._body = list(self.sheet.body())
        self._english = self._english_header()
        self.rows = list(self._student_rows())

    def _english_header(self) -> list[str]:
        """The header in lower case. Moodle's files in another language still start with the same two columns."""
        header = [name.casefold() for name in self.header]
        if self.lms == "moodle" and (_WHO_COLUMNS - {"id"}).isdisjoint(header):
            has_participants = all(cells[0][-1:].isdigit() for _, cells in self._body if cells[0])
            header[:2] = ["identifier", "full name"] if has_participants else ["first name", "last name"]
        return header

    def _student_rows(self) -> Iterator[LmsRow]:
        positions = {name: column for column, name in enumerate(self._english)}
        id_columns = {name: positions[name] for name in _ID_COLUMNS if name in positions}
        name_columns = [positions[name] for name in _NAME_COLUMNS if name in positions]
        for position, cells in self._body:
            ids = {name: _plain_id(name, cells[column]) for name, column in id_columns.items() if cells[column]}
            name = " ".join(cells[column] for column in name_columns if cells[column])
            if (ids or name) and position != self._points_row:
                yield LmsRow(position, name, ids, cells)

    @cached_property
    def _points_row(self) -> int | None:
        """Where Canvas says what each column is out of."""
        return next((row for row, cells in self._body if "points possible" in ",".join(cells).casefold()), None)

    @property
    def is_worksheet(self) -> bool:
        """Whether it is Moodle's grading worksheet for one assignment, and not the course's gradebook."""
        return self.lms == "moodle" and not {"identifier", "grade"}.isdisjoint(self._english)

    @property
    def other_columns(self) -> list[int]:
        """All but those that say who a student is."""
        return [column for column, name in enumerate(self._english) if name not in _WHO_COLUMNS]

    @property
    def grade_columns(self) -> list[int]:
        like_grades = self._columns_matching(self.layout.grade_header)
        return [column for column in like_grades if not _BLACKBOARD_TOTAL.match(self.header[column])]

    def _columns_matching(self, pattern: str) -> list[int]:
        return [column for column, name in enumerate(self.header) if re.fullmatch(pattern, name, re.IGNORECASE)]

    def title_in(self, header: str) -> str:
        """Such as `Lab 1`, of Canvas's `Lab 1 (55)`."""
        return re.sub(self.layout.around_title, "", header, flags=re.IGNORECASE)

    def column_called(self, wanted: str | None) -> int:
        """The column with this header or title, or else the only one for grades."""
        found = self.grade_columns
        if wanted:
            found = self._columns_matching(re.escape(wanted)) or self._columns_matching(
                rf"(assignment: )?{re.escape(wanted)}( \(\w+\)| ?[\[|].*| Points Grade.*)?"
            )
        if len(found) != 1:
            candidates = [self.header[column] for column in self.grade_columns or self.other_columns]
            listed = "; ".join(candidates or self.header)
            raise ColumnNeeded(f"Say which column of {self.file} to fill, with --column. It has: {listed}.", candidates)
        return found[0]

    def maximum(self, column: int) -> float | None:
        """What the column is out of. Canvas gives it in a row, Moodle in a column, and the others in the header."""
        stated = re.findall(r"(?:Total Pts: (?:up to )?|MaxPoints:)([\d.,]+)", self.header[column])
        stated += [cells[column] for row, cells in self._body if row == self._points_row]
        if "maximum grade" in self._english:
            stated += [cells[self._english.index("maximum grade")] for _, cells in self._body[:1]]
        return number(_THOUSANDS_MARK.sub("", stated[0])) if stated else None

    def decimal_mark(self, columns: Collection[int]) -> str:
        """The point or comma that the gradebook's own numbers use."""
        for _, cells in self._body:
            # Between commas, a cell like "1,2" in another column is more likely a list than a number.
            for cell in [cells[column] for column in columns] if self.sheet.separator == "," else cells:
                if decimal := _DECIMAL.fullmatch(cell):
                    return decimal[1]
        return "."

    def add_column(self, title: str, maximum: float, excused: Collection[int]) -> int:
        """Add a column without grades, as the LMS imports it, and return its position. `excused` holds rows."""
        column = len(self.header)
        if "end-of-line indicator" in self._english:  # Brightspace wants it last
            column = self._english.index("end-of-line indicator")
        cells = {row.position: "EX" if row.position in excused else self.layout.no_grade for row in self.rows}
        cells[self.sheet.header_row] = header = self.layout.new_header.format(title)
        if self._points_row is not None:
            cells[self._points_row] = points(maximum, 2).replace(".", self.decimal_mark(self.grade_columns))
        self.sheet.insert_column(column, cells)
        self.header.insert(column, header)
        self._english.insert(column, header.casefold())
        for row, its_cells in self._body:
            its_cells.insert(column, cells.get(row, ""))
        return column


def _plain_id(column: str, cell: str) -> str:
    """The id alone, of Moodle's `Participant 7731`, Brightspace's `#7731` or a spreadsheet's `7731.0`."""
    cell = re.sub(r"^(\d+)[.,]0+$", r"\1", cell)
    return re.sub(r"^\D*", "", cell) if column == "identifier" else cell.lstrip("#'")


def match_students(
    book: LmsGradebook, students: Sequence[StudentSummary]
) -> tuple[list[tuple[StudentSummary, LmsRow]], list[str]]:
    """Each student with their row, and remarks on everyone who has no match. In any doubt, nobody gets the row."""
    lms, rows = book.lms, book.rows
    # Moodle's ids are those of one assignment, so the course's gradebook does not have them.
    id_column = "" if lms == "moodle" and not book.is_worksheet else (book.layout.id_column or "").casefold()
    by_lms_id: dict[str, list[LmsRow]] = defaultdict(list)
    by_any_id: dict[str, list[LmsRow]] = defaultdict(list)
    for row in rows:
        ids = {id.casefold() for id in row.ids.values()}
        for id in ids | {id.partition("@")[0] for id in ids}:  # an email address also counts without its domain
            by_any_id[id].append(row)
        if id_column in row.ids:
            by_lms_id[row.ids[id_column].casefold()].append(row)
    members = _members_of_teams(book, students) if lms == "moodle" else {}

    @cache  # it is slow to make, and needless where ids match
    def by_name() -> NameLookup[LmsRow]:
        # Some Brightspace sites put the username before the name.
        return NameLookup((row, [None, row.name, f"{row.ids.get('username', '')} {row.name}"]) for row in rows)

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
        return by_name().find(student.full_name or student.name)

    remarks = []
    if id_column and not by_lms_id and any(student.lms == lms for student in students):
        remarks.append(
            f"The gradebook has no `{book.layout.id_column}` column, or it is empty, so students can be matched only "
            f"by name. Download the gradebook from {lms.title()} again, and keep that column."
        )
    pairs, others = _paired({student.name: rows_for(student) for student in students}, rows, teams=members)
    known = {student.name: student for student in students}
    return [(known[name], row) for name, row in pairs], remarks + others


def _members_of_teams(book: LmsGradebook, students: Sequence[StudentSummary]) -> dict[str, list[LmsRow]]:
    """The rows of each Moodle team, by its name in grades.csv. It is empty unless the work was handed in by teams.

    The column of teams has its header in the teacher's language, so it is known by holding most of the names.
    """
    names = {
        student.name: _as_in_a_download(student.full_name)
        for student in students
        if student.lms == "moodle" and student.full_name
    }
    for column in book.other_columns if names else ():
        by_team: dict[str, list[LmsRow]] = defaultdict(list)
        for row in book.rows:
            by_team[_as_in_a_download(row.cells[column])].append(row)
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
