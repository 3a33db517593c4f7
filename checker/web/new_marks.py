"""Turns the marking form into marks. Each is on the very answer that was on the screen, and none is ever refused.

If someone else has marked that answer meanwhile, both marks are kept, and a flag holds the grade until one is chosen.
"""

import dataclasses
from typing import Any

import flask
from flask import request

from checker.errors import Unusable
from checker.files import fingerprint
from checker.gradebook.book import Gradebook
from checker.gradebook.groups import as_row, find_disputes
from checker.gradebook.history import FROM_THE_CATALOGUE, last_step
from checker.gradebook.marks import TWO_MARKS, AppliedMark, is_about, mark_on, new_mark, not_graded, two_marks_flag
from checker.gradebook.tables import Change, Group, Mark, Result, SavedResult, SavedRubric, SheetRow
from checker.web import forms
from checker.web.answers import UNMARKED, ClassAnswers, content_of, content_of_mark

NO_ITEM = "none"  # the box that says that none of the rubric's items applies


def save_marks(book: Gradebook, answers: ClassAnswers) -> None:
    content, is_alone = _read_content(answers), "alone" in request.form
    shown = _shown_answers(book, answers)
    before = [_mark_so_far(book, answers, each) for each in shown]
    elsewhere = forms.made_elsewhere(book, [mark.row for mark in before if mark.row])
    marks = []
    for answer, old in zip(shown, before, strict=True):
        mark = new_mark(answer, old.row, **content)
        mark.is_individual = content_of_mark(mark) != UNMARKED and (is_alone or mark.is_individual)
        other = elsewhere.get(old.row.id) if old.row and is_about(old.row, answer) else None
        if other and old.row and old.row.is_individual and not is_alone:
            continue  # this student was picked out meanwhile
        mark.flag = _flag_for(mark, old, other)
        if (content_of_mark(mark), mark.flag) != (content_of_mark(old.row), old.flag) or _is_moved(old, answer):
            marks.append(mark)
    if not marks:
        return
    keep_rubric(book, answers)
    if change := _comment_that_goes_on(book, marks[-1]):
        book.record(change, marks)
    else:
        forms.save(book, marks)
    if request.form["group"]:
        find_disputes(book, after_decisions=True)


def _read_content(answers: ClassAnswers) -> dict[str, Any]:
    chosen = request.form.getlist("items")
    known = {item.token: item.id for item in answers.rubric.items}
    if not {*chosen} <= {*known, NO_ITEM}:
        raise Unusable("The rubric has changed since this page was shown. Open the answer again, and choose its items.")
    worth = request.form.get("worth", answers.asked.points, type=float)
    return {
        "items": [known[token] for token in chosen if token != NO_ITEM] if chosen else None,
        "points": forms.read_points("points", 0, worth),
        "comment": forms.read_text("comment"),
        "max_points": worth,
    }


def _shown_answers(book: Gradebook, answers: ClassAnswers) -> list[Result | SheetRow]:
    """The group, or each student's answer, as the page showed it. A regrade may have replaced it since."""
    form, asked = request.form, answers.asked
    if form["group"]:
        return [as_row(book.session.get(Group, form["group"]) or flask.abort(404), asked)]
    ids = [int(id) for id in form["students"].split() if id.isdecimal()]
    now = (answers.by_student.get(id) for id in ids)
    shown = {each.result.student_id: each.result for each in now if each and each.content == form["content"]}
    if replaced := set(ids) - shown.keys():
        on_it = SavedResult.exercise == asked.exercise, SavedResult.answer == asked.name
        earlier = book.results(SavedResult.student_id.in_(replaced), *on_it)
        shown |= {each.student_id: each for each in earlier if content_of(each, asked) == form["content"]}
    # Grading the same attempt again deletes its results, and then only the form knows what the answer was.
    gone: dict[str, Any] = {"fingerprint": form["fingerprint"], "work": form["work"]}
    return [shown.get(id) or dataclasses.replace(not_graded(id, asked), **gone) for id in ids]


def _mark_so_far(book: Gradebook, answers: ClassAnswers, shown: Result | SheetRow) -> AppliedMark:
    if shown.student_id and shown.student_id in answers.by_student:
        return mark_on(shown, answers.by_student[shown.student_id].history, answers.rubric)
    history = book.marks(Mark.student_id == shown.student_id, Mark.answer == shown.answer)
    return mark_on(shown, history.get((shown.student_id or shown.fingerprint, shown.answer_id), ()), answers.rubric)


def _flag_for(mark: Mark, old: AppliedMark, other: Change | None) -> str:
    """Any change confirms a mark for the answer as it is now. Only the teacher's word settles two marks."""
    if other and content_of_mark(old.row) != content_of_mark(mark):
        return two_marks_flag(_place_of(other), old.points, old.comment)
    return old.flag if old.flag.startswith(TWO_MARKS) and fingerprint(old.flag) != request.form["settles"] else ""


def _place_of(other: Change) -> str:
    if other.visit is None:
        return other.source
    return "another tab" if other.who in (None, forms.who()) else f"another tab, by {other.who}"


def _is_moved(old: AppliedMark, answer: Result | SheetRow) -> bool:
    """Whether a mark was given to an earlier answer, so that giving it to this one is a change."""
    return old.row is not None and content_of_mark(old.row) != UNMARKED and not is_about(old.row, answer)


def _comment_that_goes_on(book: Gradebook, mark: Mark) -> Change | None:
    """The last change, if this mark only adds to its comment. So a comment that is saved as it grows is one step."""
    step = last_step(book, forms.who())
    if step is None or step.change.visit != request.form["visit"] or not isinstance(step.row, Mark):
        return None
    last = step.row
    is_same = (last.whose, last.items, last.points, last.flag) == (mark.whose, mark.items, mark.points, mark.flag)
    return step.change if is_same and last.comment and mark.comment.startswith(last.comment) else None


def keep_rubric(book: Gradebook, answers: ClassAnswers) -> None:
    """Save the rubric as the catalogue gives it, so that the items of a mark keep their ids when that changes."""
    exercise, name = answers.asked.id
    if book.saved_rubrics().get(answers.asked.id) != answers.rubric:
        saved = SavedRubric(exercise=exercise, answer=name, rubric=answers.rubric)
        book.record(Change(source=FROM_THE_CATALOGUE), [saved])
