"""The marks sheet as a file: reading its rows, and writing marks.csv. A workbook is only ever read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from checker.errors import Unusable
from checker.files import fingerprint, save_if_changed
from checker.grade.result import points
from checker.gradebook.assignment import Assignment
from checker.gradebook.book import Gradebook
from checker.gradebook.groups import ShownGroup, as_row
from checker.gradebook.marks import ANSWER_CHANGED, POINTS_CHANGED, TWO_MARKS, AppliedMark, about
from checker.gradebook.score import Score
from checker.gradebook.spreadsheets import CsvSheet, Sheet, read_sheet, to_csv, unescape_formula, without_controls
from checker.gradebook.tables import Given, SheetRow, Whose
from checker.judge.verdict import AnswerId

CSV_NAME = "marks.csv"
WORKBOOK_NAME = "marks.xlsx"
COLUMNS = (
    "exercise",
    "answer",
    "student",
    "text",
    "identical",
    "rubric",
    "max_points",
    "points",
    "comment",
    "flag",
    "ref",
)
ABSENT = "Not in the last run. The mark is kept."
GROUP = "(group)"  # in place of a student
MAX_GROUPS = 10  # of one answer, besides those that wait or have a mark
_NUMBER_COLUMNS = ("max_points", "points")


@dataclass
class Row:
    cells: dict[str, str]  # in our columns, by name
    added: dict[int, str] = field(default_factory=dict)  # the teacher's own, by position
    number: int = 0  # as a spreadsheet counts
    answers: list[tuple[Whose, AnswerId]] = field(default_factory=list)  # those that it is about

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    @property
    def names(self) -> tuple[str, str, str]:
        return self["student"], self["exercise"], self["answer"]

    @property
    def ref(self) -> str:
        return self["ref"].lower()

    @property
    def flag(self) -> str:
        """The flag that asks the teacher to confirm the mark, if the row has one."""
        return self["flag"] if self["flag"].startswith((ANSWER_CHANGED, POINTS_CHANGED, TWO_MARKS)) else ""

    @property
    def has_mark(self) -> bool:
        return bool(self["points"] or self["comment"])

    @property
    def is_empty(self) -> bool:
        """Whether it has nothing of the teacher's."""
        return not self.has_mark and not self.added


@dataclass
class MarksFile:
    path: Path
    state: tuple[int, int] | None  # when it was read
    sheet: Sheet | None = None
    added_columns: dict[int, str] = field(default_factory=dict)  # the headers of the teacher's own, by position
    rows: list[Row] = field(default_factory=list)

    @property
    def guessed_encoding(self) -> str | None:
        return self.sheet.encoding if isinstance(self.sheet, CsvSheet) and not self.sheet.is_unicode else None

    def reads_as(self, ours: str, cell: str) -> bool:
        """Whether the cell holds our text, apart from spaces and from letters that the file's encoding lacks."""
        encoding = self.guessed_encoding or "utf-8"
        forms = (
            without_controls(ours).encode(encoding, way).decode(encoding) for way in ("replace", "backslashreplace")
        )
        return ours == cell or any(form.split() == cell.split() for form in forms)


def sheet_path(out: Path, name: str) -> Path:
    """Windows and macOS would find Marks.XLSX under our name, so Linux should too."""
    path = out / name
    return path if path.exists() else next((other for other in out.iterdir() if other.name.lower() == name), path)


def state_of(path: Path) -> tuple[int, int] | None:
    """What changes when the file is saved. None if there is no such file."""
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None


def read_marks_file(out: Path, name: str) -> MarksFile:
    """Of two columns with one of our names, the first is ours."""
    path = sheet_path(out, name)
    file = MarksFile(path, state_of(path))
    if file.state is None:
        return file
    file.sheet = read_sheet(path, _is_header, "student, exercise and points")
    header = file.sheet.header
    ours: dict[str, int] = {}
    for position, title in enumerate(header):
        if title.lower() in COLUMNS and title.lower() not in ours:
            ours[title.lower()] = position
        elif title:
            file.added_columns[position] = unescape_formula(title)
    for position, cells in file.sheet.body():
        texts = {column: unescape_formula(cell) for column, cell in enumerate(cells) if cell}
        row = Row({title: texts.pop(column, "") for title, column in ours.items()}, texts, position + 1)
        # A comma without quotes pushes the later cells to the right. If `ref` is in its place, that did not happen.
        if any(cells[len(header) :]) and not row.ref.startswith(("m1-", "m2-")):
            problem = "it has more cells than the header. Put quotes around a cell with a comma."
            raise Unusable(f"{path}, row {row.number}: {problem}")
        file.rows.append(row)
    return file


def _is_header(cells: list[str]) -> bool:
    return {"student", "exercise", "points"} <= {cell.lower() for cell in cells}


def figure_path(figure: str, student_file: str) -> str:
    return f"figures/{student_file}/{figure[:10]}{Path(figure).suffix or '.png'}"


def text_of(given: Given, student_file: str) -> str:
    return "\n".join([*(figure_path(figure, student_file) for figure in given.figures), given.text])


def rows_to_mark(book: Gradebook, score: Score) -> list[dict[str, str]]:
    """The cells for a student's answers that are to be read or have been marked. The gradebook notes each row."""
    rows, written = [], []
    for id, result in score.answers.items():
        mark = score.marks.get(id, AppliedMark())
        if mark.row is None and not result.is_to_read:
            continue
        cells = {
            "student": score.student.name,
            "exercise": result.exercise,
            "answer": result.answer,
            "text": text_of(result.given, score.student.file),
            "max_points": points(result.verdict.max_score),
            "points": points(mark.points, 7),
            "comment": mark.comment,
            "flag": mark.flag,
        }
        ref = "m2-" + fingerprint(*cells.values(), result.fingerprint, str(mark.row and mark.row.id))[:20]
        written.append(SheetRow(**about(result), ref=ref, points=mark.points, comment=mark.comment, flag=mark.flag))
        rows.append(cells | {"ref": ref})
    book.put(written)
    return rows


def note_group_rows(book: Gradebook, groups: Sequence[ShownGroup]) -> None:
    """Note the state that each group's row is written from."""
    written = []
    for shown in groups:
        on_it, mark = about(as_row(shown.group, shown.asked)), shown.mark
        written.append(SheetRow(**on_it, ref=_ref_of(shown), points=mark.points, comment=mark.comment, flag=mark.flag))
    book.put(written)


def _ref_of(shown: ShownGroup) -> str:
    return f"m2-{shown.state[:20]}"


def _cells_of(shown: ShownGroup) -> dict[str, str]:
    group, mark = shown.group, shown.mark
    return {
        "student": GROUP,
        "exercise": group.exercise,
        "answer": group.answer,
        "text": f"Right, but seems typed in. One of them has:\n{shown.code}" if group.is_typed_in else group.text,
        "identical": str(len(shown.students)),
        "rubric": "" if group.is_typed_in else f"The key has {group.key_text}\n{shown.message}",
        "max_points": points(shown.asked.points),
        "points": points(mark.points, 7),
        "comment": mark.comment,
        "flag": mark.flag or shown.note,
        "ref": _ref_of(shown),
    }


def write_csv(
    file: MarksFile, rows: Sequence[tuple[int, dict[str, str]]], groups: Sequence[ShownGroup], assignment: Assignment
) -> bool:
    """Write marks.csv from these rows, each with its student's id. `file` is the one whose marks were imported.

    The groups that wait come first, and the other groups last. The teacher's own columns, title rows, separator and
    encoding stay. If they have saved the file since it was read, nothing is written, and this returns False.
    """
    added = {answer: row.added for row in file.rows for answer in row.answers if row.added}
    by_answer: dict[AnswerId, list[Row]] = {id: [] for id in assignment.answers}
    written: set[tuple[Whose, AnswerId]] = {(shown.group.id, shown.asked.id) for shown in groups}
    for student_id, cells in rows:
        id = cells["exercise"], cells["answer"]
        by_answer[id].append(Row(cells, added.get((student_id, id), {})))
        written.add((student_id, id))
    table = [row for id, given in by_answer.items() for row in _grouped(given, assignment.answers[id].rubric or "")]
    waiting: list[Row] = []
    for shown in groups:
        row = Row(_cells_of(shown), added.get((shown.group.id, shown.asked.id), {}))
        (waiting if shown.is_waiting else table).append(row)
    for row in file.rows:
        if not row.is_empty and written.isdisjoint(row.answers):
            table.append(Row(row.cells | {"flag": row.flag or (ABSENT if row.has_mark else "")}, row.added))

    content = _as_bytes(file, waiting + table)
    if state_of(file.path) != file.state:
        return False
    save_if_changed(file.path, content)
    return True


def _grouped(rows: list[Row], rubric: str) -> list[Row]:
    """Identical answers stand together, the commonest first."""
    texts = [" ".join(row["text"].casefold().split()) for row in rows]
    counts = Counter(texts)
    ordered = sorted(zip(texts, rows, strict=True), key=lambda pair: (-counts[pair[0]], pair[0]))
    return [Row(row.cells | {"rubric": rubric, "identical": str(counts[text])}, row.added) for text, row in ordered]


def _as_bytes(file: MarksFile, rows: Sequence[Row]) -> bytes:
    separator = file.sheet.separator if file.sheet else ","
    table = []
    if file.sheet:
        table += [list(map(unescape_formula, file.sheet.cells(row))) for row in range(file.sheet.header_row)]
    added = sorted(set(file.added_columns).union(*(row.added for row in rows)))
    table.append([*COLUMNS, *(file.added_columns.get(position, "") for position in added)])
    for row in rows:
        cells = dict(row.cells)
        if separator == ";":  # such a spreadsheet would read 0.5 as text, or as a date
            cells |= {column: row[column].replace(".", ",") for column in _NUMBER_COLUMNS}
        table.append(
            [cells.get(column, "") for column in COLUMNS] + [row.added.get(position, "") for position in added]
        )
    # Our guess at an encoding may be wrong. Going back the same way gives the teacher's own bytes again.
    return to_csv(table, separator).encode(file.guessed_encoding or "utf-8-sig", errors="backslashreplace")
