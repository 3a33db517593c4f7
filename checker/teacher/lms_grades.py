"""Works out what an export changes in an LMS's gradebook. The terminal and `check mark` show the same plan."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from checker.grade.result import points
from checker.gradebook.assignment import Assignment
from checker.gradebook.names import some_names
from checker.gradebook.spreadsheets import content_for, number, refuse_unwritable_kind
from checker.teacher.lms_columns import Column, assignment_column, exercise_columns, in_hundredths, scale_factor
from checker.teacher.lms_gradebooks import LmsGradebook, LmsRow, is_excused, is_grade, match_students
from checker.teacher.summary import StudentSummary

Outcome = Literal["new", "replaced", "unchanged", "left"]
_EXCUSED = "The student is excused, or was not given the assignment."


@dataclass(frozen=True)
class Export:
    """What one `check export` command asks for."""

    lms: str
    gradebook: Path
    target: Path  # its ending says whether the content is CSV or a workbook
    column: str | None = None
    scale: bool = False
    replace_grades: bool = False  # even those that we would leave alone
    per_exercise: bool = False


class PlannedRow(NamedTuple):
    """A row of the gradebook that is a student's. A Moodle team has one for each member."""

    student_id: int
    who: str  # as the gradebook calls them, with the row's number
    old: tuple[str, ...]  # for each of the plan's columns
    new: tuple[str, ...]  # the same as `old`, if the row is left
    outcome: Outcome
    reason: str = ""  # why it is left
    attention: str = ""  # why the student needs attention, although the row is filled


@dataclass(frozen=True)
class GradesPlan:
    content: bytes
    columns: list[str]  # the headers of those that are filled
    notes: list[str]  # about the file as a whole, and who was not matched
    rows: list[PlannedRow]


def plan_grades(export: Export, assignment: Assignment, students: Sequence[StudentSummary]) -> GradesPlan:
    """The filled gradebook, and how it differs from the download. Nothing is written."""
    refuse_unwritable_kind(export.target, export.gradebook)
    book = LmsGradebook(export.lms, export.gradebook, export.column)
    pairs, unmatched = match_students(book, students)
    if export.per_exercise:
        chosen = exercise_columns(book, assignment, export.column, export.scale)
    else:
        chosen = assignment_column(book, assignment, export.column)
    columns = chosen.to_fill
    positions = [column.position for column in columns]
    factors = [scale_factor(book, column) if export.scale else 1 for column in columns]
    with_another_maximum = [column for column in columns if column.has_another_maximum and not export.scale]
    partial_run = _on_a_partial_run(assignment, with_another_maximum)
    decimal_mark = book.decimal_mark([*positions, *chosen.same_points])

    rows, filled = [], []
    for student, row in pairs:
        parts = _by_exercise(student, columns) if export.per_exercise else [student.score or 0]
        scaled = [part * factor for part, factor in zip(parts, factors, strict=True)]
        scores = in_hundredths(scaled, None if export.scale else student.score)
        old = tuple(row.cells[position] for position in positions)
        new = tuple(
            grade if is_excused(grade) else points(score).replace(".", decimal_mark)
            for grade, score in zip(old, scores, strict=True)
        )
        others = {book.header[position]: row.cells[position] for position in chosen.same_points}
        is_wholly_excused = all(map(is_excused, old)) or (export.per_exercise and any(map(is_excused, others.values())))
        reason = _EXCUSED if is_wholly_excused else _reason_not_to_fill(student)
        if not reason and not export.replace_grades:
            reason = _reason_to_keep_grades(student, old, new, bool(partial_run)) or _on_counting_twice(old, others)
        if reason:
            rows.append(PlannedRow(student.id, str(row), old, old, "left", reason))
            continue
        for position, grade in zip(positions, new, strict=True):
            if not is_excused(grade):
                book.sheet.put_number(row.position, position, grade)
        rows.append(PlannedRow(student.id, str(row), old, new, _outcome(old, new), attention=_attention(student)))
        filled.append((student, row))

    headers = [column.header for column in columns]
    where = f"`{headers[0]}`" if len(headers) == 1 else f"{len(headers)} columns, `{headers[0]}` to `{headers[-1]}`"
    notes = [f"Filled in {len(filled)} of {len(book.rows)} rows of {where}.", *chosen.notes, *partial_run, *unmatched]
    notes += [column.on_its_maximum for column in with_another_maximum]
    notes += _on_filled_rows(export, filled)
    return GradesPlan(content_for(export.target, book.sheet, positions), headers, notes, rows)


def _by_exercise(student: StudentSummary, columns: Sequence[Column]) -> list[float]:
    """The exercises' scores, with the penalty and the adjustment in them. Not every LMS takes a grade below 0.

    Points are taken off in proportion to those earned. They are added in proportion to those lost, and beyond full
    marks to those possible.
    """
    earned = [exercise.score or 0 for exercise in student.exercises]
    change = student.adjustment - student.penalty
    if change < 0:
        weights = earned
    elif sum(earned) + change <= student.max_score:
        weights = [column.out_of - score for column, score in zip(columns, earned, strict=True)]
    else:
        change -= student.max_score - sum(earned)
        earned = weights = [column.out_of for column in columns]
    if not sum(weights):
        weights = [1] * len(columns)
    return [max(0, score + change * weight / sum(weights)) for score, weight in zip(earned, weights, strict=True)]


def _on_filled_rows(export: Export, filled: Sequence[tuple[StudentSummary, LmsRow]]) -> Iterator[str]:
    changed = [str(row) for student, row in filled if student.penalty or student.adjustment]
    if changed and export.per_exercise:
        yield (
            "A late penalty or an adjustment is shared among the exercises, so that they add up to the score: "
            f"{some_names(changed)}."
        )
    if above := [str(row) for student, row in filled if (student.score or 0) > student.max_score + 0.005]:
        yield f"These scores are above full marks, which {export.lms.title()} may not allow: {some_names(above)}."
    if not filled:
        yield "The new file has no new grade, so there is nothing to upload yet."


def _on_a_partial_run(assignment: Assignment, with_another_maximum: Sequence[Column]) -> list[str]:
    if assignment.left_out:
        ids = ", ".join(exercise.id for exercise in assignment.left_out)
        return [f"The run was partial: the scores leave out these exercises: {ids}."]
    if assignment.may_lack_exercises and any((each.maximum or 0) > each.out_of for each in with_another_maximum):
        return ["The run may have been partial, since the column is worth more than the exercises that were graded."]
    return []


def _reason_not_to_fill(student: StudentSummary) -> str | None:
    if student.score is None:
        return "There was a fault of the checker. Run `check grade` again."
    if student.undecided:
        return "An answer waits for your decision on its group."
    if not student.is_final:
        return "Your marking is unfinished. An answer has no mark yet, or its mark has a flag."
    return None


def _reason_to_keep_grades(
    student: StudentSummary, old: Sequence[str], new: Sequence[str], is_partial: bool
) -> str | None:
    """Why the grades that the row has should not be replaced unless the teacher asks."""
    replaced = _replaced(old, new)
    if not replaced:
        return None
    if student.attention:
        reason = _attention(student)
    elif student.status != "graded" and not student.is_settled and any(before != 0 for before, _ in replaced):
        reason = f"The notebook is {student.status}."
    elif is_partial and any(before is None or (after or 0) < before for before, after in replaced):
        reason = "A partial run lowers no grade."
    else:
        return None
    return f"{reason} To write {as_text(new)}, give --replace-grades."


def _on_counting_twice(old: Sequence[str], same_points: Mapping[str, str]) -> str | None:
    """A row that has grades in both forms already is kept up to date, since the teacher chose to have both."""
    graded = [header for header, grade in same_points.items() if number(grade) is not None]
    if not graded or any(number(grade) is not None for grade in old):
        return None
    return (
        f"`{graded[0]}` has a grade, so the points would count twice. Keep either the assignment or its exercises out "
        "of the course's total, and give --replace-grades."
    )


def _replaced(old: Sequence[str], new: Sequence[str]) -> list[tuple[float | None, float | None]]:
    """The numbers before and after, of each grade that changes. One such as B+ is None."""
    pairs = ((number(before), number(after)) for before, after in zip(old, new, strict=True) if is_grade(before))
    return [(before, after) for before, after in pairs if before != after]


def _outcome(old: Sequence[str], new: Sequence[str]) -> Outcome:
    if _replaced(old, new):
        return "replaced"
    return "unchanged" if all(map(is_grade, old)) else "new"


def as_text(grades: Sequence[str]) -> str:
    """A row's grades in a sentence, such as `2 + 0.5 + none`."""
    return " + ".join(grade if is_grade(grade) else "none" for grade in grades)


def _attention(student: StudentSummary) -> str:
    return " ".join(attention.message for attention in student.attention)
