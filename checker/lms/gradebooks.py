"""Fills one column of a gradebook that the teacher downloaded."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from checker.errors import Unusable
from checker.grade.result import points
from checker.lms.layouts import Gradebook, Row, read_gradebook
from checker.lms.matching import match_students
from checker.output.student_result import StudentScore
from checker.sheets.cells import number
from checker.sheets.files import content_for, refuse_unwritable_kind


@dataclass(frozen=True)
class Export:
    """What one `check export` command asks for."""

    lms: str
    gradebook: Path
    target: Path
    column: str | None = None
    scale: bool = False
    replace_grades: bool = False  # even those that we would leave alone


def fill_gradebook(
    export: Export, students: Sequence[StudentScore], left_out: Sequence[str] | None = ()
) -> tuple[bytes, list[str]]:
    """Return the filled file, and what the teacher should know about it.

    `left_out` names the exercises that the scores do not include. It is None if the output folder does not say.
    """
    refuse_unwritable_kind(export.target, export.gradebook)
    book = read_gradebook(export.lms, export.gradebook, export.column)
    matches = match_students(export.lms, students, book.rows)
    out_of = students[0].max_score if students else 0
    factor = _scale_factor(book, out_of, export.gradebook) if export.scale else 1
    partial_run = _on_a_partial_run(book, out_of * factor, left_out)
    remarks = partial_run + matches.remarks + _on_the_maximum(book, out_of * factor)
    decimal_mark = _decimal_mark(book)
    filled = 0
    for student, row in matches.pairs:
        score = round((student.score or 0) * factor, 2)
        reason = _reason_not_to_fill(student, row)
        if not reason and not export.replace_grades:
            reason = _reason_to_keep_grade(student, row, score, is_partial=bool(partial_run))
        if reason:
            remarks.append(reason)
            continue
        book.sheet.put_number(row.position, book.column, points(score).replace(".", decimal_mark))
        remarks += _on_a_filled_row(student, row, score)
        filled += 1
    if not filled:
        remarks.append("So the new file has no new grade, and there is nothing to upload yet.")
    content = content_for(export.target, book.sheet, book.column)
    return content, [f"Filled in {filled} of {len(book.rows)} rows of `{book.column_name}`.", *remarks]


def _on_a_partial_run(book: Gradebook, out_of: float, left_out: Sequence[str] | None) -> list[str]:
    if left_out:
        return [f"The run was partial: the scores leave out these exercises: {', '.join(left_out)}."]
    if left_out is None and book.maximum and book.maximum > out_of + 0.005:
        return ["The run may have been partial, since the column is worth more than the exercises that were graded."]
    return []


def _scale_factor(book: Gradebook, out_of: float, path: Path) -> float:
    if not (book.maximum and out_of):
        raise Unusable(f"{path} does not say what `{book.column_name}` is out of, so --scale cannot be used.")
    return book.maximum / out_of


def _on_the_maximum(book: Gradebook, out_of: float) -> list[str]:
    if book.maximum and abs(book.maximum - out_of) > 0.005:
        sizes = f"The column is out of {points(book.maximum)} and the scores out of {points(out_of)}."
        return [f"{sizes} Add --scale to convert the scores."]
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


def _reason_not_to_fill(student: StudentScore, row: Row) -> str | None:
    if row.grade.upper() in ("EX", "N/A"):
        return f"Left as excused or not assigned: {row}."
    if student.score is None:
        return f"Not filled in: {row}: a fault of the checker. Run `check grade` again."
    if not student.is_final:
        return f"Not filled in: {row}: your marking is unfinished. An answer has no mark yet, or its mark has a flag."
    return None


def _reason_to_keep_grade(student: StudentScore, row: Row, score: float, is_partial: bool) -> str | None:
    """Why the grade that the row has should not be replaced unless the teacher asks."""
    grade = number(row.grade)
    if not row.has_grade or grade == score:
        return None
    if student.attention:
        reason = _attention(student)
    elif student.status != "graded" and grade != 0 and not student.is_settled:
        reason = f"The notebook is {student.status}."
    elif is_partial and (grade is None or score < grade):
        reason = "A partial run lowers no grade."
    else:
        return None
    return f"Left at {row.grade}: {row}. {reason} To write {points(score)}, give --replace-grades."


def _on_a_filled_row(student: StudentScore, row: Row, score: float) -> Iterator[str]:
    if row.has_grade and number(row.grade) != score:
        yield f"Replaced {row.grade} with {points(score)}: {row}."
    if student.attention:
        yield f"Scored {points(score)}, and needs attention: {row}. {_attention(student)}"


def _attention(student: StudentScore) -> str:
    return " ".join(attention.message for attention in student.attention)
