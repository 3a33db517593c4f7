"""`check export`: writes an LMS's gradebook with our scores in it, or the zip of feedback, and says what changed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from checker.errors import Unusable
from checker.files import save
from checker.gradebook.book import Gradebook
from checker.gradebook.folder import locked, open_gradebook
from checker.gradebook.sheet import CSV_NAME, WORKBOOK_NAME
from checker.teacher.feedback_zip import plan_feedback, remember_zip, unremembered_zip
from checker.teacher.lms_gradebooks import is_grade
from checker.teacher.lms_grades import Export, PlannedRow, as_text, plan_grades
from checker.teacher.publish import GRADES, publish


def export_grades(out: Path, export: Export) -> list[str]:
    """Take in any new marks, write the LMS's gradebook, and return what the teacher should know."""
    book = _opened(out, export.target)
    with locked(out):
        summary = publish(book)
    plan = plan_grades(export, summary.assignment, summary.students)
    save(export.target, plan.content)
    return [*plan.notes, *on_rows(plan.rows), *summary.notes]


def export_feedback(out: Path, target: Path) -> list[str]:
    """The same for the zip of feedback. One that cannot be saved does not count as the last zip."""
    book = _opened(out, target)
    with locked(out):
        summary = publish(book)
        content, students = unremembered_zip(book)
        with book.transaction():
            plan = plan_feedback(book, students)
        save(target, content)
        remember_zip(book, students)
    return plan.notes + summary.notes


def _opened(out: Path, target: Path) -> Gradebook:
    """The folder's gradebook. An export must not replace the grades or the marks that it is made from."""
    if target.resolve().parent == out.resolve() and target.name.lower() in (GRADES, CSV_NAME, WORKBOOK_NAME):
        raise Unusable(f"{target} belongs to the output folder. Give --to another name.")
    return open_gradebook(out)


def on_rows(rows: Sequence[PlannedRow]) -> Iterator[str]:
    """A line for each grade that is replaced or needs attention. Rows that are left for one reason share a line."""
    left: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in rows:
        if row.outcome == "left":
            start = f"Left at {as_text(row.old)}" if any(map(is_grade, row.old)) else "Not filled in"
            left[start, row.reason].append(row.who)
        if row.outcome == "replaced":
            yield f"Replaced {as_text(row.old)} with {as_text(row.new)}: {row.who}."
        if row.attention:
            yield f"Scored {as_text(row.new)}, and needs attention: {row.who}. {row.attention}"
    for (start, reason), students in left.items():
        yield f"{start}: {', '.join(students)}. {reason}"
