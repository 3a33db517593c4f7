"""Writes the files that people read, from an output folder's records and the teacher's marks."""

from pathlib import Path

from checker.batch.summary import Summary
from checker.disk.saving import save, save_if_changed
from checker.feedback.result import points
from checker.marking.applying import with_marks
from checker.marking.reading import read_marks
from checker.marking.writing import rows_to_mark, save_marks
from checker.output.folder import OutputFolder
from checker.output.student_result import StudentResult
from checker.reports import junit, pages
from checker.sheets.csv_files import to_csv


def publish(out: Path) -> Summary:
    """Students are read one at a time, so that a large class needs little memory."""
    folder = OutputFolder(out)
    class_record = folder.finished_class()
    marks_file = read_marks(out, class_record)
    summary = Summary(class_record)
    grade_rows = [["student", "status", "score", "max_score", *class_record.exercise_ids]]
    mark_rows: list[dict[str, str]] = []
    suites = []
    for record in folder.records(class_record):
        result = with_marks(record, marks_file.marks)
        file = class_record.files[result.student]
        folder.save_result(file, result)
        folder.save_feedback(file, pages.render("feedback", title=class_record.title, result=result, code=record.code))
        grade_rows.append(_grade_row(result))
        mark_rows += rows_to_mark(record, marks_file.marks)
        suites.append(junit.suite(result))
        summary.add(record, result)
    save(out / "junit.xml", junit.document(suites))
    save(out / "report.html", pages.render("report", title=class_record.title, summary=summary))
    save_if_changed(out / "grades.csv", to_csv(grade_rows))
    save_marks(marks_file, mark_rows, class_record)
    return summary


def _grade_row(result: StudentResult) -> list[str]:
    scores = [result.score, result.max_score, *(exercise.score for exercise in result.exercises)]
    return [result.student, result.status, *map(points, scores)]
