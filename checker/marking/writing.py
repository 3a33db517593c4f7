"""Writes the marks sheet: the answers to read, and the marks that the teacher has given."""

from collections import Counter
from collections.abc import Iterator, Mapping

from checker.disk.saving import save_if_changed
from checker.feedback.result import points
from checker.marking.marks import ANSWER_CHANGED, COLUMNS, AnswerId, Mark
from checker.marking.reading import MarksFile
from checker.output.stored import ClassRecord, StudentRecord
from checker.sheets.csv_files import to_csv

Row = dict[str, str]  # by column


def rows_to_mark(record: StudentRecord, marks: Mapping[AnswerId, Mark]) -> Iterator[Row]:
    """A row for each of the student's answers that has a mark or needs one."""
    for exercise in record.result.exercises:
        for answer in exercise.answers:
            answer_id = AnswerId(record.result.student, exercise.id, answer.name)
            mark = marks.get(answer_id)
            if mark is None and answer.status != "needs_review":
                continue
            given = record.given[exercise.id][answer.name]
            row = {"text": given.text, "max_points": points(answer.max_score), "ref": answer_id.ref(given.digest)}
            yield answer_id._asdict() | row | (_mark_cells(mark, given.digest) if mark else {})


def _mark_cells(mark: Mark, digest: str) -> Row:
    flag = ANSWER_CHANGED if mark.is_stale(digest) else ""
    return mark.added_cells | {"points": points(mark.points, 7), "comment": mark.comment, "flag": flag}


def save_marks(file: MarksFile, rows: list[Row], class_record: ClassRecord) -> None:
    rows = _grouped(rows, class_record) + file.absent_rows
    if file.separator == ";":  # such a spreadsheet would read 0.5 as text, or as a date
        rows = [_with_decimal_commas(row) for row in rows]
    columns = [*COLUMNS, *file.added_columns]
    table = [columns, *([row.get(column, "") for column in columns] for row in rows)]
    save_if_changed(file.path, "\ufeff" + to_csv(table, file.separator))


def _grouped(rows: list[Row], class_record: ClassRecord) -> list[Row]:
    """In the course's order, with each row's rubric. Identical answers stand together, the commonest first."""
    by_answer: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        by_answer.setdefault((row["exercise"], row["answer"]), []).append(row)
    grouped = []
    for asked in class_record.answers:
        given = sorted(by_answer.get((asked.exercise, asked.answer), []), key=_plain_text)
        counts = Counter(map(_plain_text, given))
        counted = [row | {"rubric": asked.rubric or "", "identical": str(counts[_plain_text(row)])} for row in given]
        grouped += sorted(counted, key=lambda row: -int(row["identical"]))
    return grouped


def _plain_text(row: Row) -> str:
    return " ".join(row["text"].casefold().split())


def _with_decimal_commas(row: Row) -> Row:
    return row | {column: row.get(column, "").replace(".", ",") for column in ("points", "max_points")}
