"""Writes the files that people read, from an output folder's records and the teacher's marks."""

from pathlib import Path

from checker.batch.attention import final_result
from checker.batch.summary import Summary
from checker.disk.saving import save
from checker.feedback.result import points
from checker.marking.columns import Row
from checker.marking.merging import read_marks
from checker.marking.rows import grouped, rows_to_mark
from checker.marking.writing import save_marks
from checker.output.folder import OutputFolder
from checker.output.guarding import GRADE_COLUMNS, refuse_changed_grades
from checker.output.student_result import StudentResult
from checker.output.written import save_and_remember
from checker.reports import junit, pages
from checker.sheets.csv_files import to_csv


def publish(out: Path) -> Summary:
    """The caller holds the folder's lock. Students are read one at a time, so a large class needs little memory."""
    folder = OutputFolder(out)
    class_record = folder.finished_class()
    refuse_changed_grades(folder)
    marks = read_marks(out, class_record)
    summary = Summary(class_record, marks.path)
    summary.notes += marks.notes
    grade_rows = [[*GRADE_COLUMNS, *class_record.exercise_ids]]
    mark_rows: list[Row] = []
    suites = []
    for record in folder.records(class_record):
        result = final_result(record, marks.marks, class_record)
        file = class_record.files[result.student]
        folder.save_result(file, result)
        page = pages.render("feedback", title=class_record.title, result=result, code=record.code, given=record.given)
        folder.save_feedback(file, page)
        folder.save_figures(file, record)
        grade_rows.append(_grade_row(result))
        mark_rows += rows_to_mark(record, marks.marks, file)
        suites.append(junit.suite(result))
        summary.add(record, result)
    save(folder.junit, junit.document(suites))
    save(folder.report, pages.render("report", title=class_record.title, summary=summary))
    save_and_remember(folder.grades, to_csv(grade_rows).encode())
    save_marks(marks, grouped(mark_rows, class_record))
    return summary


def _grade_row(result: StudentResult) -> list[str]:
    scores = [result.score, result.max_score, *(exercise.score for exercise in result.exercises)]
    return [result.student, result.status, *map(points, scores)]
