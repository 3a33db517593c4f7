"""The one function that gives a score. No kernel and no database is needed."""

from datetime import datetime

import pytest
from helpers import named

from checker.grade.result import AnswerResult, Cause, NotebookResult
from checker.gradebook.assignment import AskedAnswer, AskedExercise, Assignment
from checker.gradebook.groups import GroupMarks
from checker.gradebook.marks import ANSWER_CHANGED, POINTS_CHANGED, new_mark, new_result
from checker.gradebook.rubric import rubric_for
from checker.gradebook.score import StudentRows, score
from checker.gradebook.tables import Attempt, Decision, Details, Given, Lateness, Note, Run, Student

POINTS = {"a": 3, "b": 1, "why": 6}  # a and b are in one.ipynb, and why is in two.ipynb
EXERCISE = {"a": "1", "b": "1", "why": "2"}
NOTEBOOK = {"1": "one.ipynb", "2": "two.ipynb"}
VERDICTS = {
    "right": {"status": "passed"},
    "wrong": {"status": "wrong", "diagnosis": "value", "cause": Cause(cell=1, line=1, kind="x"), "follows_from": "b"},
    "absent": {"status": "not_attempted", "diagnosis": "no_notebook"},
    "unreadable": {"status": "error", "diagnosis": "unreadable"},
    "fault": {"status": "fault", "diagnosis": "fault", "score": None},
    "right, for nothing": {"status": "passed", "score": 0},
    "typed in": {"status": "passed", "score": 0, "typed_in": True},
}


class Ann:
    """A student's rows. An answer is given by its name in VERDICTS, and any other text is for review."""

    def __init__(self, all_or_nothing=False):
        self.rows = StudentRows(Student(name="ann_7", full_name="Ann", lms="canvas", lms_id="7", file="ann"))
        self.rows.student.id = 1
        exercises = []
        for id, notebook in NOTEBOOK.items():
            answers = [
                AskedAnswer(exercise=id, name=name, points=POINTS[name]) for name in POINTS if EXERCISE[name] == id
            ]
            exercises.append(
                AskedExercise(
                    id=id, title=f"Part {id}", notebook=notebook, answers=answers, all_or_nothing=all_or_nothing
                )
            )
        self.assignment = Assignment(title="Lab", exercises=exercises)

    def hands_in(self, share=0, details=None, **answers):
        number = len(self.rows.attempts) + 1
        lateness = Lateness(is_late=bool(share), share=share)
        attempt = Attempt(
            student_id=1, fingerprint="", time=None, details=details or Details(number=number), lateness=lateness
        )
        attempt.id, self.rows.attempts[number] = number, attempt
        for name, text in answers.items():
            facts = {"diagnosis": None, "score": POINTS[name] * (text == "right")} | VERDICTS.get(
                text, {"status": "needs_review"}
            )
            verdict = AnswerResult(name=name, message=text, max_score=POINTS[name], **facts)
            result = new_result(1, (EXERCISE[name], name), verdict, Given(text=text))
            result.id, result.attempt_id = len(self.rows.results) + 1, number
            self.rows.results.append(result)
            if text not in ("absent", "unreadable", "fault"):
                notebook = NOTEBOOK[EXERCISE[name]]
                about = NotebookResult(
                    notebook=notebook, file=f"{number}.ipynb", fingerprint=str(answers), isolation=()
                )
                run = Run(
                    attempt_id=number, notebook=notebook, about=about, cells="", is_script=False, is_untouched=False
                )
                self.rows.runs[number, notebook] = run
        return self

    def is_marked(self, name, on=None, **mark):
        """`on` is the text that the teacher saw, if not the latest."""
        result = [each for each in self.rows.results if each.answer == name and on in (None, each.given.text)][-1]
        self.rows.marks.setdefault(result.answer_id, []).append(new_mark(result, None, **mark))
        return self

    def has_note(self, attempt, **note):
        self.rows.notes.append(Note(**note))
        self.rows.notes[-1].attempt_id = attempt
        return self

    def is_adjusted(self, by):
        self.rows.decision = Decision(student_id=1, adjustment=by, reason="So." if by else "")
        return self

    @property
    def score(self):
        rubrics = {id: rubric_for(asked, None) for id, asked in self.assignment.answers.items()}
        return score(self.rows, self.assignment, rubrics, GroupMarks())

    @property
    def result(self):
        return self.score.result

    def answer(self, name):
        return next(answer for answer in self.result.all_answers if answer.name == name)

    @property
    def reasons(self):
        return [each.reason for each in self.result.attention]


def half_right(share=0):
    return Ann().hands_in(share, a="right", b="wrong", why="So.")


def test_the_result_says_whose_it_is_and_what_was_graded():
    details = Details(number=2, of=3, submitted="today", passed_over=("old.ipynb",), fingerprints={"key": "k"})
    ann = (
        Ann()
        .hands_in(details=details, a="right", b="wrong", why="So.")
        .has_note(1, kind="feedback", message="Note this.")
    )
    assert ann.result.model_dump(exclude={"exercises", "notebooks"}) == {
        "format": 1, "student": "ann_7", "name": "Ann", "lms": "canvas", "lms_id": "7", "status": "graded",
        "score": 3, "max_score": 10, "penalty": 0, "adjustment": 0, "adjustment_reason": None,
        "attempt": 2, "attempts": 3, "submitted": "today", "late": False, "passed_over": ("old.ipynb",),
        "notes": ("Note this.",), "fingerprints": {"key": "k"}, "attention": (), "settled": (),
    }  # fmt: skip
    assert [(e.heading, e.notebook, e.status, e.score, e.max_score) for e in ann.result.exercises] == [
        ("Exercise 1: Part 1", "one.ipynb", "wrong", 3, 4),
        ("Exercise 2: Part 2", "two.ipynb", "needs_review", 0, 6),
    ]
    scored = ann.score
    assert (scored.student.name, scored.attempt.id, list(scored.runs), len(scored.notes)) == ("ann_7", 1, ["1", "2"], 1)
    assert scored.has_weaker_late_attempt is False and scored.marks == {} and len(scored.answers) == 3


MARKS = {
    "typed points": ({"points": 4}, 4, "wrong", None),
    "full points": ({"points": 6, "comment": "Good."}, 6, "passed", "Good."),
    "zero": ({"points": 0}, 0, "wrong", None),
    "an item": ({"items": [2], "comment": "Say more."}, 3, "wrong", "Partly right\nSay more."),
    "none of the items": ({"items": []}, 0, "wrong", None),
    "points in place of an item": ({"items": [1], "points": 5.5}, 5.5, "wrong", "Right"),
}


@pytest.mark.parametrize(("mark", "points", "status", "comment"), **named(MARKS))
def test_a_mark_takes_the_place_of_the_automatic_score(mark, points, status, comment):
    ann = half_right().is_marked("why", **mark)
    why = ann.answer("why")
    assert (why.score, why.status, why.comment, why.diagnosis) == (points, status, comment, "marked")
    assert why.message == f"Marked by hand: why, {points} of 6."
    assert ann.result.score == 3 + points and ann.result.is_final


def test_a_comment_alone_leaves_the_answer_to_be_marked():
    ann = half_right().is_marked("why", comment="See me.")
    assert (ann.answer("why").status, ann.answer("why").comment, ann.result.is_final) == (
        "needs_review",
        "See me.",
        False,
    )


def test_the_latest_mark_counts_and_an_empty_one_takes_it_away():
    ann = half_right().is_marked("why", points=1).is_marked("why", points=2)
    assert ann.result.score == 5
    assert ann.is_marked("why").answer("why") == half_right().answer("why")


def test_an_accepted_answer_has_no_cause_any_more():
    partly, fully = (half_right().is_marked("b", points=points).answer("b") for points in (0.5, 1))
    assert partly.cause and partly.follows_from
    assert (fully.cause, fully.follows_from, fully.typed_in) == (None, None, False)


def test_a_mark_on_another_answer_stands_flagged_until_that_answer_returns():
    ann = half_right().is_marked("why", points=4).hands_in(why="Other words.")
    assert (ann.result.score, ann.result.is_final, ann.score.marks["2", "why"].flag) == (7, False, ANSWER_CHANGED)
    ann.is_marked("why", points=1).hands_in(why="So.")
    assert (ann.result.score, ann.result.is_final) == (7, True)


def test_a_mark_out_of_other_points_is_flagged_and_earns_at_most_the_new_ones():
    ann = half_right().is_marked("why", points=9, max_points=10)
    assert (ann.answer("why").score, ann.answer("why").stale_mark) == (6, True)
    assert ann.score.marks["2", "why"].flag == POINTS_CHANGED


def test_a_mark_that_was_given_a_flag_keeps_it():
    assert half_right().is_marked("why", points=1, flag="Look.", max_points=9).score.marks["2", "why"].flag == "Look."
    assert half_right().is_marked("why", comment="So.", max_points=9).score.marks["2", "why"].flag == ""


def test_all_or_nothing_gives_the_right_answers_their_points_once_the_wrong_one_is_accepted():
    def exercise_score(a, b, points=None):
        ann = Ann(all_or_nothing=True).hands_in(a=a, b=b, why="So.")
        return (ann if points is None else ann.is_marked("b", points=points)).result.exercises[0].score

    assert [exercise_score("right, for nothing", "wrong", points) for points in (None, 0.5, 1)] == [0, 0.5, 4]
    assert (exercise_score("typed in", "wrong", 1), exercise_score("right, for nothing", "right")) == (1, 1)
    assert Ann().hands_in(a="right, for nothing", b="wrong").is_marked("b", points=1).result.score == 1


@pytest.mark.parametrize(
    ("share", "by", "expected"),
    [(0.1, 0, (2, 1, 0)), (0.5, 0, (0, 3, 0)), (0, 2, (5, 0, 2)), (0.1, -1, (1, 1, -1)), (0.1, -5, (0, 1, -2)), (0.5, 2, (2, 3, 2))],
)  # fmt: skip
def test_the_penalty_and_the_adjustment_never_take_the_score_below_zero(share, by, expected):
    result = half_right(share).is_adjusted(by).result
    assert (result.score, result.penalty, result.adjustment) == expected
    assert (result.adjustment_reason, result.late) == ("So." if by else None, bool(share))


def test_nothing_earned_costs_no_penalty():
    assert Ann().hands_in(0.5, a="wrong", b="wrong", why="So.").result.penalty == 0


def test_a_fault_is_no_score_until_the_teacher_marks_its_answers():
    ann = Ann().hands_in(0.1, a="fault", b="fault", why="fault").is_adjusted(1)
    result = ann.result
    assert (result.status, result.score, result.adjustment, result.adjustment_reason) == ("fault", None, 0, None)
    assert not result.is_final
    for name in POINTS:
        ann.is_marked(name, points=1)
    assert (ann.result.status, ann.result.score) == ("graded", 3)


@pytest.mark.parametrize(
    ("one", "two", "status", "reasons"),
    [
        ("absent", "absent", "missing", ["no_notebook"]),
        ("unreadable", "absent", "unreadable", ["notebook_missing", "unreadable"]),
        ("right", "absent", "graded", ["notebook_missing"]),
        ("right", "unreadable", "graded", ["unreadable"]),
    ],
)
def test_work_that_could_not_be_run_has_a_status_and_needs_attention(one, two, status, reasons):
    ann = Ann().hands_in(a=one, b=one, why=two)
    assert (ann.result.status, ann.reasons) == (status, reasons)


def test_an_exercise_that_was_graded_only_for_others_scores_zero_and_says_so():
    ann = Ann().hands_in(a="right", b="right")
    why = ann.answer("why")
    assert (why.status, why.diagnosis, why.score, why.max_score, why.hidden) == (
        "not_attempted",
        "not_graded",
        0,
        6,
        False,
    )
    assert why.message == "This exercise has not been graded. If you handed it in, tell your teacher."
    assert (ann.result.score, ann.result.max_score, ann.reasons) == (4, 10, ["not_graded"])


def test_a_later_attempt_replaces_only_the_notebooks_that_it_has():
    ann = half_right().has_note(1, kind="look", message="Old.", notebook="one.ipynb")
    ann.has_note(1, kind="look", message="Still so.", notebook="two.ipynb").hands_in(a="right", b="right", why="absent")
    assert (ann.result.score, ann.answer("why").status, ann.result.attempt) == (4, "needs_review", 2)
    assert [(each.notebook, each.file) for each in ann.result.notebooks] == [
        ("two.ipynb", "1.ipynb"),
        ("one.ipynb", "2.ipynb"),
    ]
    assert [note.message for note in ann.score.notes] == ["Still so."]


def test_the_notes_on_a_replaced_attempt_go_with_it():
    ann = half_right().has_note(1, kind="feedback", message="Old.").hands_in(a="right", b="right", why="So.")
    assert ann.has_note(2, kind="look", message="For the teacher.").result.notes == ()


def test_worse_work_counts_but_may_be_another_students():
    ann = Ann().hands_in(a="right", b="right", why="So.").hands_in(a="right", b="wrong", why="So.")
    assert (ann.result.score, ann.reasons) == (3, ["replaced_work"]) and "scored 4 before" in ann.result.attention[
        0
    ].message
    assert ann.hands_in(details=Details(feedback_name="from an LMS"), a="wrong", b="wrong", why="So.").reasons == []
    assert half_right().hands_in(a="right", b="wrong", why="Other words.").reasons == []


@pytest.mark.parametrize(
    ("share", "a", "attempt", "points"), [(0.1, "right", 2, 3), (0.3, "right", 1, 1), (0.4, "right", 1, 1), (0.1, "wrong", 1, 1)]
)  # fmt: skip
def test_a_late_attempt_counts_only_if_it_is_worth_more(share, a, attempt, points):
    ann = Ann().hands_in(a="wrong", b="right", why="So.").hands_in(share, a=a, b="right", why="So.")
    assert (ann.result.attempt, ann.result.score, ann.score.has_weaker_late_attempt) == (attempt, points, attempt == 1)


def test_a_late_attempt_with_another_text_counts_while_it_could_be_worth_more():
    ann = half_right().hands_in(0.2, a="right", b="wrong", why="Better.")
    assert ann.result.attempt == 1
    assert (ann.is_marked("why", on="So.", points=3).result.attempt, ann.result.is_final) == (2, False)
    assert (ann.is_marked("why", points=4).result.attempt, ann.result.score, ann.result.is_final) == (1, 6, True)
    assert (ann.is_marked("why", points=6).result.attempt, ann.result.score) == (2, 7)


def test_a_late_notebook_keeps_its_penalty_when_another_is_replaced():
    assert half_right(0.1).hands_in(a="right", b="right", why="absent").result.score == 3


@pytest.mark.parametrize(("first", "second"), [("fault", "right"), ("right", "fault")])
def test_a_fault_in_either_attempt_leaves_no_score(first, second):
    assert (
        Ann().hands_in(a=first, b=first, why=first).hands_in(0.1, a=second, b=second, why=second).result.score is None
    )


def test_an_obstacle_needs_attention_only_where_points_are_lost_and_not_marked():
    obstacle = {"kind": "attention", "reason": "no_network", "message": "No network.", "notebook": "one.ipynb"}
    assert half_right().has_note(1, **obstacle).reasons == ["no_network"]
    assert half_right().has_note(1, **obstacle).is_marked("b", points=0).reasons == []
    assert half_right().has_note(1, **obstacle | {"notebook": "two.ipynb"}).reasons == []


def test_the_work_in_time_stays_in_the_running_after_several_late_attempts():
    ann = half_right().hands_in(0.05, a="right", b="right", why="So.").hands_in(0.05, a="wrong", b="right", why="So.")
    assert (ann.result.attempt, ann.result.score) == (1, 3)


def test_attempts_go_by_their_times_if_all_are_known():
    ann = half_right().hands_in(a="wrong", b="wrong", why="So.")
    ann.rows.attempts[1].time = datetime(2026, 3, 2)
    assert ann.result.attempt == 2
    ann.rows.attempts[2].time = datetime(2026, 3, 1)
    assert (ann.result.attempt, ann.result.score) == (1, 3)
