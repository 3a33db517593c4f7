"""Writes the output folder from its store and the teacher's marks, one student at a time."""

from pathlib import Path

from checker.batch.summary import Summary
from checker.disk.saving import save
from checker.feedback.result import StudentResult, points
from checker.marking.marks import FILE, Marks
from checker.output.folder import Store
from checker.reports import junit, pages
from checker.sheets.csv_files import to_csv


def save_result(store: Store, file: str, result: StudentResult) -> None:
    _save_changed(store.result(file), result.model_dump_json(indent=1) + "\n")


def _save_changed(path: Path, text: str) -> None:
    """A sheet that is open in Excel cannot be replaced, and mostly need not be."""
    if not path.exists() or path.read_bytes() != text.encode(errors="replace"):
        save(path, text)


def publish(out: Path) -> Summary:
    store = Store(out)
    register = store.register()
    marks = Marks(out, register)
    summary = Summary(register)
    ids = list(dict.fromkeys(slot.exercise for slot in register.slots))
    rows = [["student", "status", "score", "max_score", *ids]]
    suites = []
    for sheaf in store.sheaves(register):
        result = marks.apply(sheaf)
        file = register.files[result.student]
        save_result(store, file, result)
        _save_changed(
            store.feedback(file), pages.render("feedback", title=register.title, result=result, code=sheaf.code)
        )
        scores = [result.score, result.max_score, *(exercise.score for exercise in result.exercises)]
        rows.append([result.student, result.status, *map(points, scores)])
        suites.append(junit.suite(result))
        marks.add_rows(sheaf)
        summary.add(sheaf, result)
    save(out / "junit.xml", junit.document(suites))
    save(out / "report.html", pages.render("report", title=register.title, summary=summary))
    _save_changed(out / "grades.csv", to_csv(rows))
    _save_changed(out / FILE, marks.sheet())
    return summary
