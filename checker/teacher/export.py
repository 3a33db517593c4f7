"""`check export`: fills one column of an LMS's gradebook, or zips the feedback for it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from checker.errors import Unusable
from checker.files import save, zipped
from checker.grade.result import points
from checker.gradebook.book import Gradebook
from checker.gradebook.folder import locked, open_gradebook
from checker.gradebook.names import some_names
from checker.gradebook.score import Score, scores
from checker.gradebook.sheet import CSV_NAME, WORKBOOK_NAME
from checker.gradebook.spreadsheets import content_for, number, refuse_unwritable_kind
from checker.teacher.feedback import feedback_page
from checker.teacher.feedback_in_work import feedback_notebook, feedback_script
from checker.teacher.lms_gradebooks import LmsGradebook, LmsRow, match_students, read_gradebook
from checker.teacher.publish import GRADES, publish
from checker.teacher.summary import StudentSummary
from checker.values.show import plural

_HOW_TO_UPLOAD = {
    "canvas": "In Canvas, upload it with Re-Upload Submissions.",
    "moodle": "In Moodle, upload it with Upload multiple feedback files in a zip.",
    "brightspace": "In Brightspace, upload it with Add Feedback Files.",
    "blackboard": "Blackboard has no upload for such a zip, so attach each page to its student's attempt.",
}


@dataclass(frozen=True)
class Export:
    """What one `check export` command asks for."""

    lms: str
    gradebook: Path
    target: Path
    column: str | None = None
    scale: bool = False
    replace_grades: bool = False  # even those that we would leave alone


def export_grades(out: Path, export: Export) -> list[str]:
    """Take in any new marks, write the LMS's gradebook, and return what the teacher should know."""
    book = _opened(out, export.target)
    with locked(out):
        summary = publish(book)
    left_out = None if summary.assignment.may_lack_exercises else summary.left_out
    content, remarks = fill_gradebook(export, summary.students, left_out)
    save(export.target, content)
    return remarks + summary.notes


def export_feedback(out: Path, target: Path) -> list[str]:
    """The same for a zip of feedback, in which each file is named so that the LMS gives it to its student."""
    book = _opened(out, target)
    pages: dict[str, bytes] = {}
    unnamed = []
    with locked(out):
        summary = publish(book)
        with book.transaction():
            for score in scores(book, book.students()):
                name = (score.attempt.details.feedback_name or "").replace("\\", "_")
                # Canvas gives a file the name of the student's own, so a page would come as lab.ipynb and not open.
                if not name or name in pages or (score.student.lms == "canvas" and name.endswith(".html")):
                    name = f"{score.student.file}.html"
                    unnamed += [score.student.name] if score.student.lms else []
                pages[name] = _feedback_as(name.rpartition(".")[2], book, score)
    save(target, zipped(pages))

    platforms = {student.lms for student in summary.students}
    remarks = [f"The zip has {plural(len(pages), 'feedback page')}."]
    remarks += [words for lms, words in _HOW_TO_UPLOAD.items() if lms in platforms]
    if unnamed:
        remarks.append(
            f"The LMS will not know these pages: {some_names(unnamed)}. Attach them yourself. "
            "If a notebook was handed in, it is enough to grade the download again."
        )
    if unfinished := [student.name for student in summary.students if not student.is_final]:
        remarks.append(f"These pages have no final score yet, and say so: {some_names(unfinished)}.")
    return remarks + summary.notes


def _feedback_as(ending: str, book: Gradebook, score: Score) -> bytes:
    """The content of a student's feedback file with this ending."""
    if ending == "zip":
        return zipped({"feedback.html": _feedback_as("html", book, score)})
    if ending == "html":
        text = feedback_page(book, score, is_beside_report=False)
    else:
        text = feedback_script(book, score) if ending == "py" else feedback_notebook(book, score)
    return text.encode(errors="replace")


def _opened(out: Path, target: Path) -> Gradebook:
    """The folder's gradebook. An export must not replace the grades or the marks that it is made from."""
    if target.resolve().parent == out.resolve() and target.name.lower() in (GRADES, CSV_NAME, WORKBOOK_NAME):
        raise Unusable(f"{target} belongs to the output folder. Give --to another name.")
    return open_gradebook(out)


def fill_gradebook(
    export: Export, students: Sequence[StudentSummary], left_out: Sequence[str] | None = ()
) -> tuple[bytes, list[str]]:
    """Return the filled file, and what the teacher should know about it.

    `left_out` names the exercises that the scores do not include. It is None if the output folder does not say.
    """
    refuse_unwritable_kind(export.target, export.gradebook)
    book = read_gradebook(export.lms, export.gradebook, export.column)
    pairs, unmatched = match_students(export.lms, students, book.rows)
    out_of = students[0].max_score if students else 0
    factor = _scale_factor(book, out_of, export.gradebook) if export.scale else 1
    partial_run = _on_a_partial_run(book, out_of * factor, left_out)
    remarks = partial_run + unmatched + _on_the_maximum(book, out_of * factor)
    decimal_mark = _decimal_mark(book)
    filled = 0
    for student, row in pairs:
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


def _on_a_partial_run(book: LmsGradebook, out_of: float, left_out: Sequence[str] | None) -> list[str]:
    if left_out:
        return [f"The run was partial: the scores leave out these exercises: {', '.join(left_out)}."]
    if left_out is None and book.maximum and book.maximum > out_of + 0.005:
        return ["The run may have been partial, since the column is worth more than the exercises that were graded."]
    return []


def _scale_factor(book: LmsGradebook, out_of: float, path: Path) -> float:
    if not (book.maximum and out_of):
        raise Unusable(f"{path} does not say what `{book.column_name}` is out of, so --scale cannot be used.")
    return book.maximum / out_of


def _on_the_maximum(book: LmsGradebook, out_of: float) -> list[str]:
    if book.maximum and abs(book.maximum - out_of) > 0.005:
        sizes = f"The column is out of {points(book.maximum)} and the scores out of {points(out_of)}."
        return [f"{sizes} Add --scale to convert the scores."]
    return []


def _decimal_mark(book: LmsGradebook) -> str:
    """The point or comma that the gradebook's own numbers use."""
    for _, cells in book.sheet.body():
        # Between commas, a cell like "1,2" in another column is more likely a list than a number.
        for cell in [cells[book.column]] if book.sheet.separator == "," else cells:
            decimal = re.fullmatch(r"\d+([.,])(\d\d?|\d{4,})", cell)
            if decimal:
                return decimal[1]
    return "."


def _reason_not_to_fill(student: StudentSummary, row: LmsRow) -> str | None:
    if row.grade.upper() in ("EX", "N/A"):
        return f"Left as excused or not assigned: {row}."
    if student.score is None:
        return f"Not filled in: {row}: a fault of the checker. Run `check grade` again."
    if student.undecided:
        return f"Not filled in: {row}: an answer waits for your decision on its group."
    if not student.is_final:
        return f"Not filled in: {row}: your marking is unfinished. An answer has no mark yet, or its mark has a flag."
    return None


def _reason_to_keep_grade(student: StudentSummary, row: LmsRow, score: float, is_partial: bool) -> str | None:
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


def _on_a_filled_row(student: StudentSummary, row: LmsRow, score: float) -> Iterator[str]:
    if row.has_grade and number(row.grade) != score:
        yield f"Replaced {row.grade} with {points(score)}: {row}."
    if student.attention:
        yield f"Scored {points(score)}, and needs attention: {row}. {_attention(student)}"


def _attention(student: StudentSummary) -> str:
    return " ".join(attention.message for attention in student.attention)
