"""The pages for the whole class and for one student."""

from typing import Any

import flask
from flask import request

from checker.batch.attention import attention_for, token_of
from checker.errors import Unusable
from checker.marking.entries import Decision
from checker.marking_page.sitting import read_points, read_text
from checker.marking_page.visit import current, go_to, state_of

views = flask.Blueprint("class", __name__)


@views.get("/")
def overview() -> str:
    visit = current()
    results = visit.desk.results(student for student in visit.desk.students.values() if student.may_need_attention)
    return visit.render("overview", left=visit.desk.open_counts(), attention=[r for r in results if r.attention])


@views.get("/students")
def students() -> str:
    return current().render("students", scores=current().desk.scores())


@views.get("/student/<which>")
def student(which: str) -> str:
    visit = current()
    desk, known = visit.desk, visit.student(which)
    [result] = desk.results([known])
    decision, record = desk.decision(result.student), known.record
    return visit.render(
        "student",
        known=known,
        result=result,
        record=desk.folder.record(desk.class_record.files[result.student]) or record,
        decision=decision,
        state=state_of(decision),
        attention={token_of(each, record): each for each in attention_for(result, record, desk.class_record)},
        questions={question.key: question for question in desk.questions.values()},
    )


@views.post("/student/<which>")
def decide(which: str) -> Any:
    visit = current()
    result = visit.student(which).record.result
    decision = visit.desk.decision(result.student)
    visit.require_unchanged(state_of(decision))
    visit.store.put(Decision, {(result.student,): _changed(decision, result.max_score)})
    visit.desk.take_in(visit.store, None, ())
    return visit.saved()


def _changed(decision: Decision, most: float) -> Decision:
    if "settle" in request.form:
        return decision.model_copy(update={"settled": tuple(sorted({*decision.settled} ^ {request.form["settle"]}))})
    adjustment = read_points(request.form["adjustment"].strip() or "0", -most, most)
    reason = read_text(request.form["reason"])
    if adjustment and not reason:
        raise Unusable("Give a reason, which the student will see. Nothing was saved.")
    return decision.model_copy(update={"adjustment": adjustment, "reason": reason})


@views.post("/undo")
def undo() -> Any:
    where = current().store.undo(request.form.get("tab", ""))
    if where is None:
        raise Unusable("There is nothing to undo in this tab.")
    return go_to(where)
