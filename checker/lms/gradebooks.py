"""Fills one column of a gradebook that the teacher downloaded."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from checker.errors import Unusable
from checker.feedback.result import points
from checker.lms.layouts import Gradebook, Row, read_gradebook
from checker.lms.matching import match_students
from checker.output.student_result import StudentScore
from checker.sheets.cells import number


def fill_gradebook(
    lms: str, path: Path, students: Sequence[StudentScore], column: str | None, scale: bool
) -> tuple[bytes, list[str]]:
    """Return the filled file, and what the teacher should know about it."""
    book = read_gradebook(lms, path, column)
    matches = match_students(lms, students, book.rows)
    out_of = students[0].max_score if students else 0
    factor = _scale_factor(book, out_of, path) if scale else 1
    remarks = matches.remarks + ([] if scale else _on_the_maximum(book, out_of))
    decimal_mark = _decimal_mark(book)
    filled = 0
    for student, row in matches.pairs:
        reason = _reason_to_leave(student, row)
        if reason:
            remarks.append(reason)
            continue
        score = round((student.score or 0) * factor, 2)
        book.sheet.put(row.position, book.column, points(score).replace(".", decimal_mark))
        remarks += _on_a_filled_row(student, row, score)
        filled += 1
    return book.sheet.to_bytes(), [f"Filled in {filled} of {len(book.rows)} rows of `{book.column_name}`.", *remarks]


def _scale_factor(book: Gradebook, out_of: float, path: Path) -> float:
    if not (book.maximum and out_of):
        raise Unusable(f"{path} does not say what `{book.column_name}` is out of, so --scale cannot be used.")
    return book.maximum / out_of


def _on_the_maximum(book: Gradebook, out_of: float) -> list[str]:
    if book.maximum and abs(book.maximum - out_of) > 0.005:
        return [f"The column is out of {points(book.maximum)} and the scores out of {points(out_of)}. See --scale."]
    return []


def _decimal_mark(book: Gradebook) -> str:
    """The point or comma that the gradebook's own numbers use."""
    for _, cells in book.sheet.body():
        # Between commas, a cell like "1,2" in another column is more likely a list than a number.
        for cell in [cells[book.column]] if book.sheet.separator == "," else cells:
            decimal = re.fullmatch(r"\d+([.,])(\d\d?|\d{4,})", cell)
            if decimal:
                return decimal[1]
    return "."


def _reason_to_leave(student: StudentScore, row: Row) -> str | None:
    if row.grade.upper() in ("EX", "N/A"):
        return f"Left as excused or not assigned: {row}."
    if student.score is None:
        return f"Not filled in: {row}: a fault of the checker."
    if not student.is_final:
        return f"Not filled in: {row}: review unfinished."
    if student.status != "graded" and number(row.grade):
        return f"Left at {row.grade}: {row}: the notebook is {student.status}."
    return None


def _on_a_filled_row(student: StudentScore, row: Row, score: float) -> Iterator[str]:
    if number(row.grade) not in (None, score):
        yield f"Replaced {row.grade} with {points(score)}: {row}."
    if student.status != "graded":
        yield f"Scored {points(score)}: {row}: the notebook is {student.status}."
