"""The page that hands grades and feedback on. Each button first shows what would change."""

import base64
import io
import tempfile
from collections import Counter
from pathlib import Path

import flask
import pathvalidate
from flask import request

from checker.errors import Unusable
from checker.gradebook.book import Gradebook
from checker.teacher.feedback_zip import feedback_zip, plan_feedback
from checker.teacher.lms_gradebooks import LAYOUTS, ColumnNeeded
from checker.teacher.lms_grades import Export, GradesPlan, plan_grades
from checker.teacher.publish import write_files
from checker.web.page import IN_AN_ASSIGNMENT, Page, find_folder, with_page

MAX_GRADEBOOK_BYTES = 20_000_000
_OPTIONS = ("scale", "replace_grades", "per_exercise")

pages = flask.Blueprint("export", __name__, url_prefix=f"{IN_AN_ASSIGNMENT}/export")


@pages.get("")
@with_page
def show(page: Page) -> str:
    usual = Counter(student.lms for student in page.roster.shown.values() if student.lms).most_common(1)
    return page.render("export", platforms=LAYOUTS, lms=usual[0][0] if usual else None)


@pages.post("/grades")
@with_page
def grades(page: Page) -> str:
    """What would change in the uploaded gradebook. The reply holds the very file that it describes."""
    request.max_content_length = MAX_GRADEBOOK_BYTES
    upload = request.files.get("gradebook")
    try:
        if not upload or request.form["lms"] not in LAYOUTS:
            raise Unusable("Choose your LMS, and the gradebook as you downloaded it from there.")
        page.book.require_finished()
        name = Path(pathvalidate.sanitize_filename(upload.filename or "").lstrip(".") or "gradebook.csv")
        target = name.with_stem(f"{name.stem}-filled")
        plan = _plan(page, name, upload.read(), target)
    except Unusable as problem:
        candidates = problem.candidates if isinstance(problem, ColumnNeeded) else ()
        return page.render("grades_refused", problems=problem.args, candidates=candidates)
    return page.render("grades_plan", plan=plan, name=target.name, content=base64.b64encode(plan.content).decode())


def _plan(page: Page, name: Path, content: bytes, target: Path) -> GradesPlan:
    options = {option: option in request.form for option in _OPTIONS}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(content)
        export = Export(
            request.form["lms"], Path(folder, name), target, request.form["column"].strip() or None, **options
        )
        try:
            return plan_grades(export, page.assignment, page.folder.summaries())
        except Unusable as problem:
            problem.args = tuple(each.replace(str(Path(folder, name)), str(name)) for each in problem.args)
            raise


@pages.get("/feedback")
@with_page
def feedback(page: Page) -> str:
    page.book.require_finished()
    return page.render("feedback_plan", plan=plan_feedback(page.book, page.folder.summaries()))


@pages.post("/feedback")
def zip_of_feedback(folder: str) -> flask.Response:
    """This takes long in a large class, so it has a gradebook of its own, and other pages go on meanwhile."""
    content = feedback_zip(Gradebook(find_folder(folder).book.out))
    return flask.send_file(io.BytesIO(content), as_attachment=True, download_name=f"{folder}-feedback.zip")


@pages.post("/files")
def files(folder: str) -> str:
    try:
        notes, has_grades = write_files(find_folder(folder).book.out), True
    except Unusable as problem:
        notes, has_grades = list(problem.args), False
    return flask.render_template("files_written.html", notes=notes, has_grades=has_grades, folder=folder)


@pages.get("/grades.csv")
def grades_file(folder: str) -> flask.Response:
    return flask.send_from_directory(find_folder(folder).book.out.resolve(), "grades.csv", as_attachment=True)
