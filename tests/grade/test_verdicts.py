"""What holds for every kind of answer: absent names, placeholders, rules on the code, and bugs of our own."""

import logging

import pytest
from helpers import named
from without_kernel import course_of, key_for, notebook_of, run_here

from checker.catalogue.key import Expected, Key
from checker.causes.comparing import Comparer
from checker.causes.find import FurtherRuns
from checker.causes.search import Searcher
from checker.grade import verdicts as module
from checker.grade.plan import make_job, plan_for_student
from checker.grade.verdicts import add_causes, judge_exercise, judged_answers, updated, without_explanations
from checker.judge import diagnoses
from checker.judge.diagnoses import Finding
from checker.judge.notebook_run import NotebookRun
from checker.judge.verdict import PASSED, not_passed
from checker.kernel.observation import Observation, Reading
from checker.notebooks.cells import Submission
from checker.notebooks.layout import AnswerCells, Located
from checker.values.capture import capture


def job_and_run(course, key, cells, **located):
    notebook, located = notebook_of(cells), Located(**located)
    questions = plan_for_student(course, course.exercises(hidden=True), key)
    job = make_job(course, Submission(notebook), questions, course.supplied, located)
    return job, NotebookRun(notebook, run_here(job), asked=course.exercises(hidden=True)[0].variables, located=located)


def verdict_on(answer, solution, *cells, **located):
    course = course_of({"answers": [answer]})
    key = key_for(course, [solution])
    _, run = job_and_run(course, key, cells, **located)
    [verdict] = judge_exercise(course.exercises()[0], key.answers["1"], run).values()
    return verdict


def verdict_on_output(cells, shown, right, **keys):
    """The verdict on an answer that cell 2 displays."""
    [exercise] = course_of({"answers": [{"name": "table", "cell": "shown", **keys}]}).exercises()
    observation = Observation(readings={exercise.answers[0].question.id: Reading(value=capture(shown), cell=2)})
    run = NotebookRun(notebook_of(cells), observation, located=Located({"1/table": AnswerCells((2,), (2,))}))
    return judge_exercise(exercise, {"table": Expected(value=right)}, run)["table"]


def summary(verdict):
    return verdict.status, verdict.finding and verdict.finding.diagnosis.code, verdict.cell


def fail(*arguments):
    raise KeyError("the right value")


F = "def f(n):\n    return n + 1"
NONE = "def f(n):\n    return {}.get(n)"
EMPTY = "def f(n):\n    pass"
IS_SET = {"name": "t", "test": "assert x is not None", "at": "end"}
# Each case is the answer, the solution, the student's cells, and the status, the diagnosis and the cell to show.
ATTEMPTS = {
    "a right variable": ("x", "x = 5", ["x = 1", "x = 5", "y = 1"], ("passed", None, 2)),
    "a wrong variable": ("x", "x = 5", ["y = 1", "x = 7"], ("wrong", "value", 2)),
    "a variable that a later cell changes in place": ("x", "x = [5]", ["x = []", "x.append(5)"], ("passed", None, 2)),
    "a right call": ("f(4)", F, ["f = 1", F, "y = 1"], ("passed", None, 2)),
    "a call that fails": ("f(4)", F, ["def f(n):\n    return n / 0"], ("error", "call_failed", 1)),
    "a call that lacks a name of its own": ("f(4)", F, ["def f(n):\n    return m"], ("error", "call_failed", 1)),
    "a call without a name that fails": ({"name": "1 / 0", "expect": 1}, "", [], ("error", "call_failed", None)),
    "a function that finds None": ("f(4)", NONE, [NONE], ("passed", None, 1)),
    "a right text that looks like a placeholder": ("x", "x = 'todo'", ["x = 'todo'"], ("passed", None, 1)),
    "a test that passes": (IS_SET, "x = 5", ["x = 7"], ("passed", None, 1)),
    "an empty class in a test": (IS_SET, "x = 5", ["class x:\n    pass"], ("passed", None, 1)),
}  # fmt: skip


@pytest.mark.parametrize(("answer", "solution", "cells", "expected"), **named(ATTEMPTS))
def test_an_attempt_is_judged_by_its_kind_and_shown_at_its_cell(answer, solution, cells, expected):
    assert summary(verdict_on(answer, solution, *cells)) == expected


# Each case is the answer, the solution, the student's cells, and the diagnosis, the name to set and the cell to show.
NO_ATTEMPTS = {
    "no variable": ("x", "x = 5", ["y = 5"], ("not_set", "x", None)),
    "no function": ("f(4)", F, ["y = 5"], ("not_set", "f", None)),
    "no argument": ("f(k)", F + "\nk = 4", [F], ("not_set", "k", None)),
    "no argument for an empty function": ("f(k)", F + "\nk = 4", [EMPTY], ("not_set", "k", None)),
    "dots": ("x", "x = 5", ["y = 1", "x = ..."], ("placeholder", "x", 2)),
    "dots in a list": ("x", "x = [5]", ["x = [...]"], ("placeholder", "x", 1)),
    "an empty function": ("f(4)", F, ["y = 1", EMPTY], ("placeholder", "f", 2)),
    "an empty function, where None is right": ("f(4)", NONE, [EMPTY], ("placeholder", "f", 1)),
    "an empty class that raises the right error": ({"name": "A().n", "raises": "AttributeError"}, "class A:\n    pass", ["class A:\n    pass"], ("placeholder", "A", 1)),
    "a function that is not implemented": ("f(4)", F, ["def f(n):\n    raise NotImplementedError"], ("placeholder", "f", 1)),
    "dots as the argument": ("f(k)", F + "\nk = 4", [F, "k = ..."], ("placeholder", "k", 2)),
    "two unwritten arguments": ("f(j + k)", F + "\nj = k = 2", [F, "j = ...", "k = ..."], ("placeholder", "j", 2)),
    "dots inside the function": ("f(k)", F + "\nk = 4", ["k = 4", "def f(n):\n    m = ...\n    return n + m"], ("placeholder", "f", 2)),
    "dots that would pass a test": (IS_SET, "x = 5", ["y = 1", "x = ..."], ("placeholder", "x", 2)),
}  # fmt: skip


@pytest.mark.parametrize(("answer", "solution", "cells", "expected"), **named(NO_ATTEMPTS))
def test_an_absent_name_or_a_placeholder_is_no_attempt(answer, solution, cells, expected):
    verdict = verdict_on(answer, solution, *cells)
    assert (verdict.status, verdict.credit) == ("not_attempted", 0)
    assert (verdict.finding.diagnosis.code, verdict.finding.facts["variable"], verdict.cell) == expected


def test_a_function_may_be_meant_to_raise_not_implemented():
    code = "def f(n):\n    raise NotImplementedError('Not for numbers.')"
    assert verdict_on({"name": "f(4)", "raises": "NotImplementedError"}, code, code).status == "passed"


def test_a_cell_that_displays_dots_is_no_attempt():
    verdict = verdict_on_output(["y = 1", "..."], shown=..., right=5)
    assert (verdict.status, verdict.finding.facts["variable"]) == ("not_attempted", "table")


def test_a_cell_without_an_answer_is_the_one_to_show():
    answer = {"name": "Why", "cell": "text", "review": "Any."}
    verdict = verdict_on(answer, "", "y = 1", {"source": "", "is_code": False}, places={"1": AnswerCells(cells=(2,))})
    assert summary(verdict) == ("not_attempted", "not_written", 2)


def test_text_for_a_teacher_is_not_searched_for_placeholders():
    answer, place = {"name": "Why", "cell": "code", "review": "Any."}, AnswerCells(cells=(1,), written=(1,))
    assert verdict_on(answer, "", "pass", places={"1": place}).status == "needs_review"


def test_an_answer_at_its_cell_is_judged_by_the_code_up_to_there():
    cells, places = [F, "f = f"], {"1": AnswerCells(cells=(1,), after=1)}
    assert verdict_on({"name": "f(4)", "at": "cell"}, F, *cells, places=places).cell == 1
    assert verdict_on("f(4)", F, *cells, places=places).cell == 2


def test_a_verdict_keeps_what_the_student_gave():
    assert verdict_on("x", "x = 5", "x = 7").reading.value == 7


def test_a_rule_of_the_table_of_causes_says_more():
    assert summary(verdict_on("x", "x = 5", "x = 5", "x = 7")) == ("wrong", "overwritten", 2)


def test_the_answers_of_an_exercise_are_compared_with_each_other():
    course = course_of({"answers": ["a", "b"]})
    key = key_for(course, ["a, b = 10, 27"])
    _, run = job_and_run(course, key, ["a, b = 27, 10"])
    verdicts = judge_exercise(course.exercises()[0], key.answers["1"], run)
    assert [verdict.finding.diagnosis for verdict in verdicts.values()] == [diagnoses.SWAPPED] * 2


# Each case is the rule, the student's cells, and the status, the diagnosis and the cell to show. The right value is 5.
CODE_RULES = {
    "what it must use": ({"uses": ["sum"]}, ["x = sum([2, 3])"], ("passed", None, 1)),
    "without what it must use": ({"uses": ["sum"]}, ["y = 1", "x = 5"], ("wrong", diagnoses.UNUSED.code, 2)),
    "without what it must avoid": ({"avoids": ["sum"]}, ["y = sum([])", "x = 5"], ("passed", None, 2)),
    "what it must avoid": ({"avoids": ["sum"]}, ["y = sum([2, 3])", "x = y"], ("wrong", diagnoses.FORBIDDEN.code, 1)),
    "a wrong value is told first": ({"avoids": ["sum"]}, ["x = sum([7])"], ("wrong", "value", 1)),
}


@pytest.mark.parametrize(("rule", "cells", "expected"), **named(CODE_RULES))
def test_a_right_value_must_also_keep_the_rules_on_its_code(rule, cells, expected):
    assert summary(verdict_on({"name": "x", **rule}, "x = 5", *cells)) == expected


def test_the_rules_on_a_cells_output_are_for_that_cell():
    assert verdict_on_output(["y = 1", "sum([5])"], shown=5, right=5, avoids=["sum"]).status == "wrong"
    assert verdict_on_output(["y = sum([])", "5"], shown=5, right=5, avoids=["sum"]).status == "passed"


def test_an_answer_that_the_solution_lacks_is_a_fault():
    verdict = verdict_on("x", "y = 5", "x = 5")
    assert (verdict.status, verdict.finding.facts) == (
        "fault",
        {"reason": "the course's own solution gives no value for it"},
    )


def test_a_bug_in_judging_is_a_fault_of_that_answer_alone(monkeypatch):
    monkeypatch.setattr(module, "explain", fail)
    course = course_of({"answers": ["a", "b"]})
    key = key_for(course, ["a = b = 5"])
    _, run = job_and_run(course, key, ["a, b = 7, 5"])
    a, b = judge_exercise(course.exercises()[0], key.answers["1"], run).values()
    assert (a.status, a.finding.facts["reason"], b.status) == ("fault", "judging it failed with KeyError", "passed")


# Causes

DATA = "xs = [31.5, 2.25, 17.125]"


def with_causes(cells, first="a", told_of=("1", "2"), is_given=lambda statement: False):
    """The verdicts on `a` in exercise 1, and on `b`, which is computed from it, in exercise 2."""
    course = course_of({"answers": [first]}, {"answers": ["b"]})
    exercises, key = course.exercises(hidden=True), key_for(course, [DATA, "a = max(xs)", "b = a * 1.7"])
    job, run = job_and_run(course, key, [DATA, *cells])
    verdicts = {exercise.id: judge_exercise(exercise, key.answers[exercise.id], run) for exercise in exercises}
    answers = judged_answers(exercises, key, verdicts)
    further = FurtherRuns(Searcher(job, run_here), Comparer(job, run_here, []))
    return add_causes({id: verdicts[id] for id in told_of}, answers, run, is_given, [], further)


SLIP = ["a = min(xs)", "b = a * 1.7"]


def test_a_cause_is_added_to_the_first_wrong_answer():
    verdicts = with_causes(SLIP)
    assert verdicts["1"]["a"].cause.diagnosis.code == "method"
    assert verdicts["2"]["b"].follows.facts["answer"] == "a"


def test_an_exercise_that_is_not_checked_is_only_pointed_to():
    verdicts = with_causes(SLIP, told_of=["2"])
    assert list(verdicts) == ["2"] and verdicts["2"]["b"].follows.facts["answer"] == "a"


def test_a_hidden_answer_gets_no_cause_and_is_not_pointed_to():
    verdicts = with_causes(SLIP, first={"name": "a", "hidden": True})
    assert (verdicts["1"]["a"].cause, verdicts["2"]["b"].follows) == (None, None)


def test_no_cause_is_laid_to_given_code():
    assert with_causes(SLIP, is_given=lambda statement: True)["1"]["a"].cause is None


def test_causes_are_not_looked_for_unless_a_checked_answer_fails(monkeypatch, caplog):
    monkeypatch.setattr(module, "find_causes", fail)
    assert with_causes(["a = max(xs)", "b = 1"], told_of=["1"])["1"]["a"].status == "passed"
    assert caplog.messages == []


def test_a_bug_in_finding_causes_is_logged_without_its_message_and_the_verdicts_stand(monkeypatch, caplog):
    monkeypatch.setattr("checker.grade.verdicts._log.filters", [])  # in other tests, conftest.py raises it
    monkeypatch.setattr(module, "find_causes", fail)
    monkeypatch.setattr(logging.getLogger(module.__name__), "filters", [])
    verdict = with_causes(SLIP)["1"]["a"]
    assert (verdict.status, verdict.cause) == ("wrong", None)
    assert caplog.messages == ["Looking for causes failed with KeyError in fail."]


def test_what_a_teacher_marks_has_no_cause_to_find():
    course = course_of({"answers": [{"name": "why", "review": "Any."}, {"name": "Plot", "cell": "figure"}, "a"]})
    key = Key(answers={"1": {"a": Expected(value=5)}})
    [judged] = judged_answers(course.exercises(), key, {"1": {"a": PASSED}})
    assert (judged.id, judged.expected.value, judged.verdict) == (("1", "a"), 5, PASSED)


def test_without_explanations_a_wrong_value_is_only_not_right_and_keeps_its_credit():
    mistake = not_passed(Finding(diagnoses.KNOWN_MISTAKE, advice="You left out a row."), credit=0.5)
    assert without_explanations({"1": {"a": mistake}}) == {"1": {"a": not_passed(Finding(diagnoses.NOT_RIGHT), 0.5)}}


@pytest.mark.parametrize("name", ["CELL_FAILED", "PLACEHOLDER", "FORBIDDEN", "UNUSED", "TYPED_IN"])
def test_without_explanations_errors_and_broken_rules_are_still_told(name):
    verdicts = {"1": {"a": not_passed(Finding(getattr(diagnoses, name))), "b": PASSED}}
    assert without_explanations(verdicts) == verdicts


def test_updating_verdicts_changes_only_the_named_one_and_in_a_copy():
    wrong = not_passed(Finding(diagnoses.NOT_RIGHT))
    verdicts = {"1": {"a": wrong}, "2": {"a": wrong}}
    assert updated(verdicts, {("2", "a"): PASSED}) == {"1": {"a": wrong}, "2": {"a": PASSED}}
    assert verdicts["2"]["a"] is wrong
