"""What a kernel is asked and given. A verdict never depends on which exercises are checked, or how often."""

import random

import numpy as np
import pytest
from calls_with_state import ACCOUNT, WITH_STATE
from helpers import named
from without_kernel import NOTEBOOK, course_of, judge_against, notebook_of

from checker.catalogue.key import Expected, Key
from checker.grade.plan import make_job, plan_for_solution, plan_for_student
from checker.kernel.question import BEFORE_ALL_CELLS
from checker.notebooks.cells import Files, Submission
from checker.notebooks.layout import AnswerCells, Located
from checker.run.job import RunLimits, Seeds


@pytest.fixture(autouse=True)
def _keep_random_state():
    states = random.getstate(), np.random.get_state()
    yield
    random.setstate(states[0])
    np.random.set_state(states[1])


@pytest.mark.parametrize(("code", "first", "second"), **named(WITH_STATE))
def test_the_solution_passes_each_exercise_alone(code, first, second):
    course = course_of({"answers": [first]}, {"answers": [second]})
    for ids in (["1"], ["2"], ["2", "1"], []):
        assert {answer.status for answer in judge_against([code], [code], course, ids).values()} == {"passed"}


def test_a_written_out_value_sees_the_same_calls_in_the_key():
    course = course_of(
        {"answers": [{"name": "account.deposit(10)", "expect": 10}]}, {"answers": ["account.deposit(5)"]}
    )
    assert {answer.status for answer in judge_against([ACCOUNT], [ACCOUNT], course).values()} == {"passed"}


CALLS = ["clean(xs)", "clean(v=xs)", "clean(*[xs])", "clean(**{'v': xs})", "clean(rows[0])", "[clean(v=xs)][0]"]


@pytest.mark.parametrize("call", CALLS)
def test_a_function_cannot_alter_an_argument_for_later_answers(call):
    data = "xs = [1, 2]\nrows = ([1, 2],)"
    course = course_of({"answers": [call, "len(xs) + len(rows[0])"]})
    altering = "def clean(v):\n    v.pop()\n    return v"
    outcomes = judge_against([data, "def clean(v):\n    return v[:-1]"], [data, altering], course)
    assert [answer.status for answer in outcomes.values()] == ["passed", "passed"]


def test_a_method_call_inside_an_argument_does_alter_its_object():
    course = course_of({"answers": ["abs(xs.pop())", {"name": "len(xs)", "expect": 1}]})
    assert [answer.status for answer in judge_against(["xs = [1, 2]"], ["xs = [1, 2]"], course).values()] == [
        "passed"
    ] * 2


def test_an_argument_that_cannot_be_copied_is_passed_as_it_is():
    code = "xs = [(n for n in [1])]"
    assert judge_against([code], [code], course_of({"answers": ["len(xs)"]}))["len(xs)"].status == "passed"


# Which questions, in what order

NO_KEY = Key(answers={})


def asked(course, *ids, hidden=False, key=NO_KEY):
    return [question.id for question in plan_for_student(course, course.exercises(ids, hidden), key)]


def test_only_the_chosen_exercises_variables_are_asked():
    assert asked(course_of({"answers": ["a"]}, {"answers": ["b", "c"]}, {"answers": ["d"]}), "2") == ["b", "c"]


def test_variables_are_read_before_any_call():
    assert asked(course_of({"answers": ["f(1)", "a"]})) == ["a", "f(1)"]


def test_earlier_calls_are_made_and_later_ones_are_not():
    course = course_of(*({"answers": [f"f({n})"]} for n in (1, 2, 3, 4)))
    assert asked(course, "2") == ["f(1)", "f(2)"]


def test_no_call_is_made_for_an_exercise_of_variables():
    assert asked(course_of({"answers": ["f(1)"]}, {"answers": ["a"]}), "2") == ["a"]


def test_a_call_that_two_exercises_share_is_made_once_at_its_first_turn():
    course = course_of({"answers": ["f(1)"], "seed": 7}, {"answers": ["f(2)", "f(1)"]})
    questions = plan_for_student(course, course.exercises(["2"]), NO_KEY)
    assert [(question.id, question.seed) for question in questions] == [("f(1)", 7), ("f(2)", None)]


def test_hidden_calls_come_last_and_only_when_they_count():
    course = course_of({"answers": [{"name": "f(9)", "hidden": True}, "f(1)"]}, {"answers": ["f(2)"]})
    assert asked(course, "1") == ["f(1)"]
    assert asked(course, "1", hidden=True) == ["f(1)", "f(2)", "f(9)"]


def test_every_call_between_the_cells_is_made_in_its_turn_even_a_hidden_one():
    hidden, shown = {"name": "f(9)", "at": "cell", "hidden": True}, {"name": "f(1)", "at": "cell"}
    course = course_of({"answers": ["a"]}, {"answers": [hidden, shown, {"name": "b", "at": "cell"}]})
    assert asked(course, "1") == ["a", "f(9) in exercise 2", "f(1) in exercise 2"]


def test_a_file_for_two_notebooks_is_asked_the_questions_of_both():
    course = course_of({"answers": ["a", "f(1)"]}, {"answers": ["a", "b"], "notebook": "other.ipynb"})
    assert asked(course) == ["a", "f(1)", "b"]
    assert asked(course, "2") == ["a", "b"]


def test_no_kernel_is_asked_for_a_text_cell():
    assert asked(course_of({"answers": [{"name": "Why", "cell": "text", "review": "Any."}, "a"]})) == ["a"]


def test_a_test_is_asked_as_the_key_says():
    course = course_of({"answers": [{"name": "t", "test": "assert x == 4711"}]})
    in_kernel = Key(answers={"1": {"t": Expected(unsplit=(0,))}})
    assert "4711" not in plan_for_student(course, course.exercises(), NO_KEY)[0].code
    assert "4711" in plan_for_student(course, course.exercises(), in_kernel)[0].code


def test_a_call_gets_copies_of_the_arguments_that_the_key_was_made_with():
    course = course_of({"answers": ["f(v=xs)", "g(v=xs)"]})
    key = Key(answers={}, copied_arguments={"f(v=xs)": ()})
    assert [question.arguments for question in plan_for_student(course, course.exercises(), key)] == [(), ("xs",)]


def test_only_the_solution_is_asked_for_known_mistakes_and_after_all_answers():
    mistakes = [{"value": "a + 1", "say": "One too many."}, {"value": "b", "say": "That is b."}]
    course = course_of({"answers": [{"name": "a", "mistakes": mistakes}]}, {"answers": ["b", "f(1)"]})
    assert [question.id for question in plan_for_solution(course, NOTEBOOK)] == ["a", "b", "f(1)", "a + 1"]
    assert asked(course) == ["a", "b", "f(1)"]


# The job

CHECK = "from checker import check\ncheck(1)"


def job_for(cells, course=None, files=None, **located):
    course = course or course_of({"answers": ["a"]})
    submission = Submission(notebook_of(cells), Files(files or {}))
    return make_job(course, submission, plan_for_solution(course, NOTEBOOK), course.supplied, Located(**located))


def test_a_job_has_the_code_cells_by_their_numbers():
    assert job_for(["a = 1", {"source": "Words.", "is_code": False}, "b = 2"]).cells == {1: "a = 1", 3: "b = 2"}


def test_of_the_check_cells_only_the_first_runs():
    assert list(job_for(["a = 1", CHECK, CHECK, "b = 2", CHECK]).cells) == [1, 2, 4]


def test_the_students_copies_of_the_tests_do_not_run():
    assert list(job_for(["a = 1", "assert a == 1"], tests=frozenset({2})).cells) == [1]


def test_a_read_only_cell_runs_as_it_was_handed_out():
    assert job_for(["limit = 99", "a = 1"], restored={1: "limit = 3"}).cells == {1: "limit = 3", 2: "a = 1"}


def test_the_cells_that_may_raise_are_passed_on_in_order():
    assert job_for(["a = 1"], may_raise=frozenset({8, 1})).may_raise == (1, 8)


def test_the_courses_file_wins_over_the_students_copy():
    course = course_of({"answers": ["a"]}, supplied=["data/x.csv"])
    job = job_for([], course, files={"data/x.csv": b"mine", "tools.py": b"a = 1"})
    assert (job.student_files.content, job.course_files.content) == ({"tools.py": b"a = 1"}, {"data/x.csv": b""})


def test_a_job_has_the_courses_limits():
    course = course_of({"answers": ["a"]}, limits={"cell_seconds": 2, "notebook_seconds": 9, "memory_mb": 256})
    assert job_for([], course).limits == RunLimits(2, 9, 256)


def test_a_job_has_the_courses_addresses():
    course = course_of({"answers": ["a"]})
    vars(course)["urls"] = {"an address": "data/x.csv"}
    assert job_for([], course).urls == {"an address": "data/x.csv"}


# Each case is the cell after which the exercise ends, and the one after which it is asked. Cells 1 and 3 do not run.
PLACES = {
    "a cell that runs": (4, 4),
    "a cell that is left out": (3, 2),
    "before any cell that runs": (1, BEFORE_ALL_CELLS),
    "the end": (None, None),
}


@pytest.mark.parametrize(("ends_after", "asked_after"), **named(PLACES))
def test_a_question_is_asked_after_the_last_cell_that_runs_up_to_its_place(ends_after, asked_after):
    course = course_of({"answers": [{"name": "a", "at": "cell"}, "b"]})
    places = {"1": AnswerCells(cells=(2,), after=ends_after)}
    placed, at_end = job_for(["pass"] * 5, course, places=places, tests=frozenset({1, 3})).questions
    assert (placed.after, placed.cells) == (asked_after, (2,))
    assert (at_end.after, at_end.cells) == (None, ())


def test_an_answer_with_its_own_cell_is_read_there_and_asked_after_the_exercise():
    course = course_of({"answers": [{"name": "table", "cell": "shown"}]})
    places = {"1": AnswerCells(cells=(1, 2), after=2), "1/table": AnswerCells(cells=(1,), after=1)}
    [question] = job_for(["1", "2"], course, places=places).questions
    assert (question.cells, question.after) == ((1,), 2)


def test_a_job_has_the_courses_seed():
    course = course_of({"answers": ["a"]}, seed=5, seed_variable="SEED")
    assert job_for(["a = 1"], course, places={"1": AnswerCells(cells=(1,))}).seeds == Seeds(5, {}, "SEED")


def test_an_exercises_seed_is_for_its_cells_and_for_those_that_set_its_variables():
    course = course_of({"answers": ["a"], "seed": 7}, {"answers": ["b"], "seed": 8})
    job = job_for(["x = 1", "a = 1", "b = 1", "y = 1"], course, places={"1": AnswerCells(cells=(4,))})
    assert job.seeds.by_cell == {2: 7, 4: 7}


def test_a_cell_of_two_exercises_has_the_seed_of_the_first():
    course = course_of({"answers": ["a"], "seed": 7}, {"answers": ["b"], "seed": 8})
    job = job_for(["a = b = 1", "b = 2"], course, places={"1": AnswerCells(), "2": AnswerCells()})
    assert job.seeds.by_cell == {1: 7, 2: 8}
