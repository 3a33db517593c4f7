"""Writes the files that people read, from an output folder's records and the teacher's marks."""

from collections.abc import Callable
from pathlib import Path

from checker.batch.attention import final_result
from checker.batch.similar_work import similar_page
from checker.batch.summary import Summary
from checker.copying.pairs import Comparison
from checker.files import save
from checker.grade.result import points
from checker.marking.columns import Row
from checker.marking.merging import read_marks
from checker.marking.rows import grouped, rows_to_mark
from checker.marking.writing import save_marks
from checker.output.folder import OutputFolder
from checker.output.guarding import GRADE_COLUMNS, refuse_changed_grades
from checker.output.stored import ClassRecord, StudentRecord
from checker.output.student_result import StudentResult
from checker.output.written import save_and_remember
from checker.reports import junit, pages
from checker.reports.feedback_page import feedback_page
from checker.sheets.csv_files import to_csv

PageTaker = Callable[[StudentRecord, StudentResult, str, str], None]  # is also given the file's name, and the page


def publish(out: Path, take_page: PageTaker | None = None) -> Summary:
    """The caller holds the folder's lock. Students are read one at a time, so a large class needs little memory.

    `take_page` gets each feedback page as it is to be handed to the student.
    """
    folder = OutputFolder(out)
    class_record = folder.finished_class()
    refuse_changed_grades(folder)
    marks = read_marks(out, class_record)
    summary, comparison = Summary(class_record, marks.path), Comparison(class_record.given)
    summary.notes += marks.notes
    grades = _Grades(class_record, has_adjustments=any(decision.reason for decision in marks.decisions.values()))
    mark_rows: list[Row] = []
    suites = []
    for record in folder.records(class_record):
        result = final_result(record, marks, class_record)
        file = class_record.files[result.student]
        folder.save_result(file, result)
        folder.save_feedback(file, feedback_page(class_record.title, result, record, is_beside_report=True))
        folder.save_figures(file, record)
        if take_page:
            take_page(record, result, file, feedback_page(class_record.title, result, record, is_beside_report=False))
        grades.add(result)
        mark_rows += rows_to_mark(record, marks.marks, file)
        suites.append(junit.suite(result))
        summary.add(record, result)
        comparison.add(record)
    summary.pairs = comparison.pairs()
    save(folder.junit, junit.document(suites))
    save(folder.similar, similar_page(summary.pairs, folder, class_record))
    save(folder.report, pages.render("report", title=class_record.title, summary=summary))
    save_and_remember(folder.grades, to_csv(grades.rows).encode())
    save_marks(marks, grouped(mark_rows, class_record))
    return summary


class _Grades:
    """Programs read grades.csv by position, so further columns come last, and only where they are used."""

    def __init__(self, class_record: ClassRecord, has_adjustments: bool) -> None:
        used = {"penalty": class_record.has_penalties, "adjustment": has_adjustments}
        self._further = [column for column in used if used[column]]
        self.rows = [[*GRADE_COLUMNS, *class_record.exercise_ids, *self._further]]

    def add(self, result: StudentResult) -> None:
        scores = [result.score, result.max_score, *(exercise.score for exercise in result.exercises)]
        scores += [getattr(result, column) for column in self._further]
        self.rows.append([result.student, result.status, *map(points, scores)])
