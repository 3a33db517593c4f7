from datetime import timedelta

import pytest
from lti_platform import CLAIM

from checker.serve.lti import outbox, platform
from checker.serve.lti.outbox import Outbox
from checker.serve.tables import now


@pytest.fixture
def send(school, monkeypatch):
    """One round of a new outbox, as after a restart. Its clock first goes on by so many seconds."""
    moment = now()
    for module in (outbox, platform):
        monkeypatch.setattr(module, "now", lambda: moment)

    def send(after=0):
        nonlocal moment
        moment += timedelta(seconds=after)
        Outbox(school.term).send(school.rain)
        with school.app.app_context():
            return school.app.jinja_env.globals["lti_grades"]("rain")

    return send


def test_grades_are_tried_until_they_arrive_and_only_the_newest_goes(school, lms, send):
    school.comes_in_as("ann")
    school.grades, lms.is_failing = {"ann": 1, "bob": 2, "una": 6}, True
    problems = {names: problem for problem, names in send()["problems"].items()}
    assert "503" in problems["Ann Lee (ann)"]
    assert "Fetch its roster" in problems["Bob Roy (bob)"]
    assert send(after=2)["failed"] == 2
    asked = len(lms.requests)
    send(after=2)
    assert len(lms.requests) == asked  # the wait has doubled

    lms.is_failing, lms.refused, school.grades["ann"] = False, {"ann"}, 3
    school.teacher.post("/people/lms/roster")
    assert (send(after=1)["sent"], lms.grades("rain")) == (1, {"bob": 2})
    lms.refused = set()
    assert send(after=2)["sent"] == 2
    send(after=1000)
    assert [(each["user"], each["scoreGiven"]) for each in lms.scores] == [("bob", 2), ("ann", 3)]
    assert {key: lms.scores[0][key] for key in ("scoreMaximum", "gradingProgress")} == {"scoreMaximum": 6, "gradingProgress": "FullyGraded"}  # fmt: skip
    assert lms.scores[0]["https://canvas.instructure.com/lti/submission"] == {"new_submission": False}

    school.grades["ann"] = 4
    assert send()["sent"] == 2
    school.grades["ann"] = 5
    assert send()["waiting"] == 1  # Moodle would refuse another within a second
    send(after=1)
    assert lms.grades("rain") == {"ann": 5, "bob": 2}


def test_a_grade_that_is_no_longer_final_is_not_sent(school, lms, send):
    school.teacher.post("/people/lms/roster")
    school.grades, lms.is_failing = {"ann": 1, "bob": 2}, True
    send()
    school.grades, lms.is_failing, school.rain.is_released = {"bob": 2}, False, False
    send(after=10)
    assert lms.scores == []

    school.rain.is_released = True  # without a link's column, one is made, and found the next time
    send()
    school.grades["ann"] = 4
    send()
    assert (list(lms.line_items), lms.grades("made-0")) == (["made-0"], {"bob": 2, "ann": 4})


def test_only_a_teacher_moves_the_grades_to_another_column(school, lms, send):
    school.comes_in_as("ann")
    school.grades = {"ann": 5}
    column = {"lineitem": lms.add_line_item("exam", {})["id"]}
    lms.claims = {f"{CLAIM.replace('/lti/', '/lti-ags/')}endpoint": column}
    school.comes_in_as("ann")
    send()
    assert (lms.grades("rain"), lms.grades("exam")) == ({"ann": 5}, {})
    school.teacher.launch("una")
    send(after=1)
    assert lms.grades("exam") == {"ann": 5}
