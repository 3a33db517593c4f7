"""The page on which the teacher marks one answer of the class, and the ways from one answer to the next."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import flask
from flask.typing import ResponseReturnValue
from sqlalchemy import func, select

from checker.gradebook.groups import note_on_source
from checker.gradebook.marks import is_about
from checker.gradebook.tables import Attempt, Change, Group, Mark, Run, StudentView
from checker.notebooks.cells import Cell
from checker.teacher.html import CodeLine, code_lines
from checker.teacher.next_year import yaml_for
from checker.teacher.reteach import code_behind
from checker.teacher.summary import summaries
from checker.web import forms
from checker.web.answers import ClassAnswers, SameAnswers, StudentAnswer
from checker.web.new_marks import save_marks
from checker.web.page import IN_AN_ASSIGNMENT, Page, find_folder, with_page
from checker.web.second_looks import second_look_on

LISTED = 12  # different answers, below the one that is being marked
MAX_HISTORY = 20

pages = flask.Blueprint("marking", __name__, url_prefix=f"{IN_AN_ASSIGNMENT}/question/<question>")


class Listed(NamedTuple):
    same: SameAnswers
    group: Group | None
    code: Sequence[CodeLine]


@pages.get("/")
@with_page
def next_open(page: Page, question: str) -> ResponseReturnValue:
    """Go to the next answer that waits for the teacher. If none does, go to what needs them now."""
    _choose_attempts(page)
    answers = page.answers_to(page.find_question(question))
    current = answers.find(flask.request.args.get("after", ""))
    waiting = answers.open_from(answers.position_of(current.first.result.student_id) + 1 if current else 0)
    waiting = [same for same in waiting if current is None or same.token != current.token]
    taken = page.folder.at_work.others_on(answers.asked.id, forms.who())
    if free := [same for same in waiting if same.token not in taken]:
        return _go_to(page, answers, free[0])
    if "after" not in flask.request.args and answers.different:
        return _go_to(page, answers, (waiting or answers.different)[0])
    page.folder.at_work.leave(forms.who())
    return flask.redirect(page.url("overview.todo"))


def _choose_attempts(page: Page) -> None:
    """A new mark may have made a student's late attempt the one that counts. Scoring them finds that out."""
    is_outdated = Attempt.student_id.not_in(select(StudentView.student_id).where(StudentView.is_current))
    has_others = select(Attempt.student_id).group_by(Attempt.student_id).having(func.count() > 1)
    attempts = page.book.rows(Attempt, Attempt.student_id.in_(has_others), is_outdated)
    if late := {attempt.student_id for attempt in attempts if any(attempt.lateness.cost)}:
        summaries(page.book, [page.roster.shown[id] for id in late & page.roster.shown.keys()])


@pages.get("/like/<int:student_id>")
@with_page
def like(page: Page, question: str, student_id: int) -> ResponseReturnValue:
    """Go to this student's answer and those like it. With `own`, go to where their own mark is."""
    answers = page.answers_to(page.find_question(question))
    same = answers.different[answers.position_of(page.find_student(student_id).id)]
    is_apart = same.group_id or answers.by_student[student_id] not in same.together
    return _go_to(page, answers, answers.alone(student_id) if is_apart and "own" in flask.request.args else same)


def _go_to(page: Page, answers: ClassAnswers, same: SameAnswers) -> ResponseReturnValue:
    """htmx can take the page and its address in one reply, which is quicker than a redirect."""
    address = page.question("marking.show", answers.asked.id, token=same.token)
    page.folder.at_work.note(forms.who(), answers.asked.id, same.token)
    if "HX-Request" in flask.request.headers:
        return _page_of(page, answers, same), {"HX-Push-Url": address}
    return flask.redirect(address)


@pages.get("/<token>")
@with_page
def show(page: Page, question: str, token: str) -> ResponseReturnValue:
    answers = page.answers_to(page.find_question(question))
    same = answers.find(token)
    if same is None:  # a regrade has taken it away
        return flask.redirect(page.unmarked(answers.asked.id))
    return _page_of(page, answers, same)


def _page_of(page: Page, answers: ClassAnswers, same: SameAnswers) -> str:
    asked, result = answers.asked, same.first.result
    page.folder.at_work.note(forms.who(), asked.id, same.token)
    position = answers.position_of(result.student_id)
    start = position - position % LISTED
    cell = _cell_of(page, same.first)
    cause = {result.verdict.cause.line} if result.verdict.cause and result.verdict.cause.line else ()
    return page.render(
        "question",
        **_state_of_mark(page, answers, same),
        exercise=page.book.assignment.exercise(asked.exercise),
        position=position,
        value=page.book.session.get(Group, result.group_id) if result.group_id else None,
        code=code_lines(page.their_text(cell.source.rstrip(), result.student_id), marked=cause) if cell else (),
        note=note_on_source(page.book, result, answers.decided) if same.group_id else "",
        listed=[_listed(page, answers, each) for each in answers.different[start : start + LISTED]],
        start=start,
        colleague=page.folder.at_work.others_on(asked.id, forms.who()).get(same.token),
        second_look=second_look_on(page.book, result) if same.is_alone else None,
        seen=forms.newest(page.book, Mark),
    )


@pages.post("/<token>")
def mark(folder: str, question: str, token: str) -> ResponseReturnValue:
    """The mark has a transaction of its own, so that no trouble with the reply can take it back."""
    opened = find_folder(folder)
    with opened.transaction():
        page = Page(opened)
        if forms.is_news(page.book):
            save_marks(page.book, page.answers_to(page.find_question(question)))
    return _after_marking(folder, question=question, token=token)


@with_page
def _after_marking(page: Page, question: str, token: str) -> str:
    """Only what lies around the answer and the fields, which stay as they are on the screen."""
    asked = page.find_question(question)
    answers = page.answers_to(asked)
    same = answers.find(token)
    if same is None or not (same.group_id or same.first.content == flask.request.form["content"]):
        return page.render("saved_on_replaced", asked=asked)
    return page.render("saved_mark", **_state_of_mark(page, answers, same))


def _state_of_mark(page: Page, answers: ClassAnswers, same: SameAnswers) -> dict[str, Any]:
    """What the parts of the page need that change with the mark."""
    book, asked, result = page.book, answers.asked, same.first.result
    group = book.session.get(Group, same.group_id) if same.group_id else None
    whose = (
        Mark.student_id.is_(None) & (Mark.fingerprint == group.id) if group else Mark.student_id == result.student_id
    )
    latest = select(func.max(Mark.id)).where(Mark.exercise == asked.exercise, Mark.answer == asked.name, whose)
    rows = book.rows(Mark, Mark.id.in_(latest.group_by(Mark.change_id)))[::-1][:MAX_HISTORY]
    changes = {each.id: each for each in book.rows(Change, Change.id.in_([row.change_id for row in rows]))}
    return {
        "answers": answers,
        "same": same,
        "group": group,
        "left": sum(len(each.together) or 1 for each in answers.open_from(0)),
        "history": [(changes[row.change_id], row, bool(group) or is_about(row, result)) for row in rows],
        "yaml": yaml_for(asked, same.mark, result, _cell_of(page, same.first, at_cause=False)) if group else "",
    }


def _listed(page: Page, answers: ClassAnswers, same: SameAnswers) -> Listed:
    result, cell = same.first.result, _cell_of(page, same.first, at_cause=False)
    lines = (
        code_behind(answers.asked, cell, None, result.student_id, page) if cell and result.status != "passed" else []
    )
    group = page.book.session.get(Group, same.group_id) if same.group_id else None
    return Listed(same, group, [line for line in lines if line.is_marked][:3] or lines[-2:])


def _cell_of(page: Page, answer: StudentAnswer, at_cause: bool = True) -> Cell | None:
    """The code behind an automatic verdict: the cell with its cause, or else that of the answer."""
    result, exercise = answer.result, page.book.assignment.exercise(answer.result.exercise)
    number = (at_cause and result.verdict.cause and result.verdict.cause.cell) or result.verdict.cell
    if exercise is None or number is None or result.is_to_read:
        return None
    run = page.book.session.get(Run, (result.attempt_id, exercise.notebook))
    return next((cell for cell in page.book.cells(run.cells) if cell.number == number), None) if run else None
