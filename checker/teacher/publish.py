"""Writes the output folder's files. Each is a view of the gradebook, and is written again only if it has changed."""

import base64
from collections.abc import Iterable, Sequence
from pathlib import Path

from checker.errors import Unusable
from checker.files import DRAFT_PATTERN, fingerprint, save_if_changed
from checker.grade.result import points
from checker.gradebook.assignment import Assignment
from checker.gradebook.book import Gradebook
from checker.gradebook.folder import locked
from checker.gradebook.groups import find_disputes, shown_groups
from checker.gradebook.names import file_name
from checker.gradebook.score import Score, scores
from checker.gradebook.sheet import CSV_NAME, MAX_GROUPS, figure_path, note_group_rows, write_csv
from checker.gradebook.sheet_import import import_marks
from checker.gradebook.spreadsheets import to_csv
from checker.gradebook.tables import Remembered, Student, StudentView
from checker.teacher.feedback import feedback_page
from checker.teacher.html import render
from checker.teacher.links import Links
from checker.teacher.reteach import mistakes_of_method, topics
from checker.teacher.similar import similar_groups, similar_page
from checker.teacher.summary import ClassSummary, StudentSummary, save_summary, summaries
from checker.teacher.todo import todo_list
from checker.values.show import plural

GRADES = "grades.csv"
REPORT = "report.html"
SIMILAR = "similar.html"
JUNIT = "junit.xml"
_STUDENTS_IN_A_TRANSACTION = 50  # so that a marking page never waits long


def publish(book: Gradebook) -> ClassSummary:
    """Take in the marks from the sheets, and bring every file up to date. The caller holds the folder's lock."""
    out = book.out
    with book.transaction():
        book.require_finished()
        refuse_changed_grades(book)
        sheet, notes = import_marks(book)
        find_disputes(book)
        students = book.students()
        _remove_files_of_others(book, students)
        current = {view.student_id for view in book.rows(StudentView, StudentView.are_files_current)}
    outdated = [
        each for each in students if each.id not in current or not all(map(Path.exists, _files_of(out, each.file)))
    ]
    for start in range(0, len(outdated), _STUDENTS_IN_A_TRANSACTION):
        with book.transaction():
            write_students_files(book, outdated[start : start + _STUDENTS_IN_A_TRANSACTION])

    with book.transaction():
        assignment, everyone = book.assignment, summaries(book, students)
        groups = shown_groups(book, MAX_GROUPS, least_size=2)
        note_group_rows(book, groups)
        summary = ClassSummary(out, assignment, everyone, similar_groups(book, everyone), notes, groups=groups)
        links = Links(assignment, everyone)
        similar = similar_page(book, summary.similar, everyone, links)
        todo = todo_list(book, everyone, links)
        to_teach = {"topics": topics(book, summary, links), "method": mistakes_of_method(summary)}
        report = render("report", summary=summary, links=links, todo=todo, **to_teach)
        grades = _grades(assignment, everyone).encode()
        # Both the old and the new file count as ours, so that a stop at any point does no harm.
        ours = [grades, *([(out / GRADES).read_bytes()] if (out / GRADES).exists() else [])]
        refuse_changed_grades(book)
        book.session.merge(Remembered(name=GRADES, made_from="", text=" ".join(map(_fingerprint_of, ours))))
    if summary.undecided:
        held = plural(sum(student.undecided is not None for student in everyone), "student")
        notes.append(
            f"The grades of {held} are held back until you decide {plural(len(summary.undecided), 'group')} of equal "
            f"answers, with `check mark {out}` or at the top of {out / CSV_NAME}."
        )
    suites = (student.junit for student in everyone)
    junit = ['<?xml version="1.0" encoding="utf-8"?>', "<testsuites>", *suites, "</testsuites>", ""]
    save_if_changed(out / JUNIT, "\n".join(junit))
    save_if_changed(out / SIMILAR, similar)
    save_if_changed(out / REPORT, report)
    save_if_changed(out / GRADES, grades)
    rows = [(student.id, row) for student in everyone for row in student.sheet_rows]
    if not write_csv(sheet, rows, groups, assignment):
        notes.append(f"{sheet.path} was saved meanwhile. Run the command again to take in its marks.")
    for draft in out.rglob(DRAFT_PATTERN):  # those of a command that was killed
        draft.unlink()
    return summary


def write_files(out: Path) -> list[str]:
    """Publish the marks that were made in `check mark`, and return what the teacher should know."""
    try:
        with locked(out):
            notes = publish(Gradebook(out)).notes
    except OSError as error:
        raise Unusable(f"Cannot write {error.filename}: {error.strerror}. Your marks are saved.") from None
    except Unusable as problem:
        raise Unusable(*problem.args, "Your marks are saved.") from None
    return [f"The grades, the report and the feedback in {out} are up to date.", *notes]


def write_students_files(book: Gradebook, students: Sequence[Student]) -> None:
    """Write each student's result, feedback page and figures."""
    for score in scores(book, students):
        result_path, page_path = _files_of(book.out, score.student.file)
        save_if_changed(result_path, score.result.for_students().model_dump_json(indent=1) + "\n")
        save_if_changed(page_path, feedback_page(book, score))
        _write_figures(book, score.student.file, score)
        save_summary(book, score, are_files_current=True)


def _files_of(out: Path, file: str) -> tuple[Path, Path]:
    return out / "results" / f"{file}.json", out / "feedback" / f"{file}.html"


def _write_figures(book: Gradebook, file: str, score: Score | None) -> None:
    """Write the student's figures, in place of those that they had before."""
    given = (result.given for result in score.answers.values()) if score else ()
    figures = {book.out / figure_path(figure, file): figure for each in given for figure in each.figures}
    for path in set((book.out / "figures" / file).glob(f"{'[0-9a-f]' * 10}.*")) - figures.keys():
        path.unlink()
    for path, figure in figures.items():
        save_if_changed(path, base64.b64decode(book.content(figure)))


def _remove_files_of_others(book: Gradebook, students: Sequence[Student]) -> None:
    """Remove the files of students who are set aside, and those under a name that a student no longer has."""
    known = book.rows(Student)
    files = {student.file for student in known} | {file_name(name, ()) for each in known for name in each.former_names}
    in_use = {student.file.casefold() for student in students}
    for file in files:
        if file.casefold() not in in_use:
            for path in _files_of(book.out, file):
                path.unlink(missing_ok=True)
            _write_figures(book, file, None)


def _grades(assignment: Assignment, students: Sequence[StudentSummary]) -> str:
    """The text of grades.csv. Programs read it by position, so further columns come last, and only where used."""
    is_used = {
        "penalty": assignment.has_penalties,
        "adjustment": any(student.is_adjusted for student in students),
        "undecided": any(student.undecided is not None for student in students),
    }
    further = [column for column in is_used if is_used[column]]
    rows = [["student", "status", "score", "max_score", *(exercise.id for exercise in assignment.graded), *further]]
    for student in students:
        numbers = [student.score, student.max_score, *(exercise.score for exercise in student.exercises)]
        numbers += [getattr(student, column) for column in further]
        rows.append([student.name, student.status, *map(points, numbers)])
    return to_csv(rows)


def refuse_foreign_files(out: Path, students: Iterable[str]) -> None:
    """Refuse a new output folder that holds a file with one of our names."""
    for_students = (path for student in students for path in _files_of(out, file_name(student, ())))
    for path in (out / GRADES, out / REPORT, out / SIMILAR, out / JUNIT, *for_students):
        if path.exists():
            raise Unusable(f"{path} would be overwritten, and it is not ours. Move it, or give --out another folder.")


def refuse_changed_grades(book: Gradebook) -> None:
    path, ours = book.out / GRADES, book.session.get(Remembered, GRADES)
    if path.exists() and (ours is None or _fingerprint_of(path.read_bytes()) not in ours.text.split()):
        raise Unusable(
            f"{path} was changed after we wrote it, and would be overwritten. Rename or delete it, and run "
            "the command again. To change a score, use marks.csv."
        )


def _fingerprint_of(content: bytes) -> str:
    return fingerprint(content.replace(b"\r\n", b"\n"))  # git may change the line endings
