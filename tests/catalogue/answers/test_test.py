"""Answers with `test`: hidden parts, points, the author's words, and replies that no test can have made."""

import pytest
from helpers import named
from pydantic import ValidationError
from without_kernel import answer_with, course_of, judge_against, judge_test, key_for

from checker.catalogue.key import Expected
from checker.grade.sentences import message
from checker.judge.verdict import fault
from checker.kernel.observation import Failure, Observation, Reading
from checker.values import Node

TWICE, SQUARE = "def f(n): return 2 * n", "def f(n): return n * n"


@pytest.mark.parametrize("student", ["x = ...", "y = 1", "def x():\n    raise NotImplementedError()"])
def test_a_placeholder_is_not_attempted_even_if_it_would_pass(student):
    assert judge_test("assert x is not None", "x = 1", student).status == "not_attempted"


def test_an_empty_class_is_an_attempt():
    code = "class Oops(Exception):\n    pass"
    assert judge_test("assert issubclass(Oops, Exception)", code, code).status == "passed"


PARTLY_HIDDEN = "assert f(2) == 4\n### BEGIN HIDDEN TESTS\nassert f(4711) == 9422, 'secret'\n### END HIDDEN TESTS"


@pytest.mark.parametrize("student", [SQUARE, "def f(n): return {2: 4}[n]"], ids=["wrong", "raises"])
def test_a_hidden_test_shows_nothing_of_itself(student):
    assert (
        judge_test(PARTLY_HIDDEN, TWICE, student, say_if_wrong="secret").message
        == "Not yet: a hidden test does not pass."
    )
    assert (
        judge_test("assert f(4711) == 9422", TWICE, student, hidden=True).message
        == "Not yet: a hidden test does not pass."
    )


def test_students_get_only_the_visible_part():
    course = course_of({"answers": [{"name": "t", "test": PARTLY_HIDDEN}]}).as_students_get_it()
    assert judge_against([TWICE], [SQUARE], course)["t"].status == "passed"
    assert "f(2) is 3" in judge_test(PARTLY_HIDDEN, TWICE, "f = lambda n: 3").message
    only_hidden = course_of({"answers": [{"name": "t", "test": "'Docs.'\n" + PARTLY_HIDDEN.partition("\n")[2]}]})
    assert only_hidden.exercises() == []


def test_a_test_leaves_only_the_names_that_it_provides():
    first = {"name": "a", "test": "n = 4\nkept = f(n)\nassert kept == 8", "provides": ["kept"]}
    course = course_of({"answers": [first, {"name": "b", "test": "assert (n, kept) == (1, 8)"}, "n + 0"]})
    assert {a.status for a in judge_against([TWICE, "n = 1"], [TWICE, "n = 1"], course).values()} == {"passed"}


@pytest.mark.parametrize(("points", "score"), [(2, 2), (0.5, 0.5), (0, 0), (3, 0), (-1, 0), ("'all'", 0), (None, 0)])
def test_a_test_may_give_points(points, score):
    assert judge_test("x", "x = 2", f"x = {points}", gives_points=True, points=2).score == score


def test_a_last_line_that_gives_the_solution_no_number_need_not_give_one():
    assert judge_test("x", "x = 'done'", "x = None", gives_points=True, points=2).score == 2


def test_a_name_that_the_solution_lacks_too_is_the_tests_slip():
    assert judge_test("assert f(3) == nine", SQUARE, SQUARE).status == "fault"
    assert judge_test("assert f(3) == nine", SQUARE, "").status == "not_attempted"


@pytest.mark.parametrize("branch", ["words = slip\n    assert False, words", "assert slip"])
def test_an_unknown_name_in_a_branch_is_the_tests_slip(branch):
    test = f"if f(3) != 9:\n    {branch}\nassert f(0) == 0"
    result = judge_test(test, SQUARE, TWICE)
    assert result.status == "fault" and "slip" not in result.message
    assert judge_test(test, SQUARE, SQUARE).status == "passed"


@pytest.mark.parametrize(
    "lines", ["def set_up():\n    global n\n    n = 3\nset_up()\nassert f(n)", "assert f(m)\ndel m"]
)
def test_a_name_that_the_test_itself_sets_or_deletes_is_not_unknown(lines):
    course = course_of({"answers": [{"name": "t", "test": lines}]})
    assert course.exercises()[0].answers[0].unknown_names(key_for(course, [SQUARE, "m = 1"]).answers["1"]["t"]) == []


def test_a_slip_excuses_neither_an_earlier_failure_nor_a_name_that_the_solution_has():
    test, solution = "assert f(2) == 4\nif f(3) != nine:\n    print(slip)", SQUARE + "\nnine = 9"
    assert judge_test(test, solution, "f, nine = abs, 9").status != "fault"
    assert judge_test(test, solution, SQUARE).diagnosis == "not_set"


@pytest.mark.parametrize(("module", "status"), [("sympy", "fault"), ("students_own", "error")])
def test_a_library_that_the_test_lacks_is_no_error_of_the_students(module, status):
    answer = answer_with(test="import sympy, students_own\nassert x")
    failure = Failure(cause="exception", type="ModuleNotFoundError", missing_module=module)
    assert answer.judge(Reading(failure=failure), answer.expected(Observation())).status == status


def test_the_authors_words_are_added():
    words = {"say_if_wrong": "Double it.", "say_if_right": "Well done."}
    assert judge_test("assert f(3) == 6", TWICE, TWICE, **words).message == "Check passed: it works. Well done."
    assert judge_test("assert f(3) == 6", TWICE, SQUARE, **words).message.endswith("not right. Double it.")


def recorded(*values):
    """The reading of a test whose first assertion has recorded each of these."""
    return Reading(parts=[Reading(assertion=0, parts=[Reading(value=value)]) for value in values])


def test_a_test_that_the_solution_fails_costs_nobody_a_point():
    answer = answer_with(test="assert x == 1")
    expected = answer.after_second_run(Expected(), recorded(2))
    assert answer.judge(recorded(2), expected) == fault("the course's own solution does not pass this test either")
    assert answer.judge(recorded(1), expected).status == "passed"


@pytest.mark.parametrize(
    ("again", "fails"),
    [
        (recorded(1), False),
        (None, False),
        (Reading(failure=Failure(cause="exception", missing_name="x")), False),
        (Reading(failure=Failure(cause="exception", missing_name="other")), True),
    ],
)
def test_a_solution_that_lacks_the_answer_has_not_failed_the_test(again, fails):
    assert answer_with(test="assert x == 1").after_second_run(Expected(), again).solution_fails is fails


def test_a_test_that_compares_with_the_solution_needs_one_that_gives_its_value_twice():
    answer, expected = answer_with(test="assert matches_solution(x)"), Expected(parts=recorded(1).parts)
    assert answer.after_second_run(expected, recorded(1)) == expected
    assert "needs a seed" in answer.after_second_run(expected, recorded(2)).fault


@pytest.mark.parametrize("solution", ["y = 1", "x = object()"])
def test_a_test_cannot_compare_with_a_solution_that_has_no_plain_value(solution):
    result = judge_test("assert matches_solution(x)", solution, "x = 1")
    assert result.message.startswith(
        "No verdict on it works: the course's own solution gives no value that can be compared."
    )


def test_the_key_holds_only_what_is_compared_with_the_solution_and_what_the_kernel_must_decide():
    test = "assert x == 1\nassert matches_solution(x + 1)\nassert y == y\nassert x == 2"
    [expected] = (
        key_for(course_of({"answers": [{"name": "t", "test": test}]}), ["x, y = 1, object()"]).answers["1"].values()
    )
    assert expected == Expected(parts=[Reading(assertion=1, parts=[Reading(value=2)])], unsplit=(2, 3))


def test_each_time_is_compared_with_the_same_time_in_the_solution():
    test, solution = "for n in xs:\n    assert matches_solution(n)", "xs = [1, 2]"
    statuses = [judge_test(test, solution, f"xs = {xs}").status for xs in ([1, 2], [2, 1], [1], [1, 2, 3])]
    assert statuses == ["passed", "wrong", "wrong", "wrong"]


@pytest.mark.parametrize(
    ("reading", "unsplit", "line"),
    [
        (recorded(2), (), 2),
        (Reading(failure=Failure(cause="exception", line=3)), (), 3),
        (Reading(failure=Failure(cause="exception", line=3), assertion=0), (0,), 2),
        (Reading(failure=Failure(cause="exception", line=1), assertion=1), (1,), 3),
        (Reading(), (), 1),
    ],
)
def test_the_author_is_told_the_line_that_fails(reading, unsplit, line):
    answer = answer_with(test="n = 1\nassert x == 1\nassert y")
    assert answer.failing_line(reading, Expected(unsplit=unsplit)) == line


def test_a_record_of_an_assertion_that_the_kernel_decides_is_forged():
    assert answer_with(test="assert x == 1").judge(recorded(1), Expected(unsplit=(0,))).status == "wrong"


def test_a_placeholder_among_the_operands_is_named():
    verdict = answer_with(test="assert y == 1").judge(recorded(Node("placeholder")), Expected())
    assert message("x", verdict).startswith("Not yet: y still has its placeholder.")


def test_a_release_holds_the_test_in_a_form_that_is_read_back():
    released = answer_with(test="assert x == 4711").for_release()
    assert "4711" not in released["test"]
    assert answer_with(**released).test == "assert x == 4711"


@pytest.mark.parametrize("text", ["packed:AAAA", "packed:A"])
def test_a_damaged_test_is_refused(text):
    with pytest.raises(ValidationError, match=r", it is damaged\. Get the course again \["):
        answer_with(test=text)


def packed(name, *items):
    return Node("sequence", items, type=name)


FORGED = {
    "no record": [],
    "another assertion's": [Reading(assertion=7, parts=[Reading(value=1)])],
    "no operand": [Reading(assertion=0)],
    "an unknown type": [Reading(assertion=0, parts=[Reading(value=packed("eval", "1"))])],
    "an array too wide": [
        Reading(assertion=0, parts=[Reading(value=packed("ndarray", "U999999999", packed("tuple", 1), "1"))])
    ],
}


@pytest.mark.parametrize("records", **named(FORGED))
def test_forged_records_fail(records):
    [answer] = course_of({"answers": [{"name": "t", "test": "assert x == 1"}]}).exercises()[0].answers
    assert answer.judge(Reading(parts=records), Expected()).status == "wrong"


def test_a_line_that_may_see_a_hidden_value_is_hidden_too():
    test = "n = 1\n### BEGIN HIDDEN TESTS\nn = 4711\n### END HIDDEN TESTS\nassert f(n) > 0"
    assert "4711" not in judge_test(test, TWICE, "f = lambda n: {}[n]").message


def hidden(*lines):
    return "\n".join(["### BEGIN HIDDEN TESTS", *lines, "### END HIDDEN TESTS\n"])


# Each case is a test that `x = 1` fails, and whether the student may hear why.
AROUND_HIDDEN_LINES = {
    "above a hidden value": ("assert x == 2\n" + hidden("n = 1") + "assert n", True),
    "below a hidden value that nothing uses": (hidden("n = 1", "assert n") + "assert x == 2", True),
    "below a hidden value that is used": (hidden("n = 1") + "assert x == 2\nassert n", False),
    "an error in a statement with hidden lines": ("if x:\n    x / 0\n" + hidden("    assert x"), False),
    "a hidden row of a loop": ("for n in [\n" + hidden("    2,") + "]:\n    assert x == n", False),
    "a hidden row of a table": ("ns = [\n" + hidden("    2,") + "]\nfor n in ns:\n    assert x == n", False),
    "a hidden row of parametrize": ("@pytest.mark.parametrize('n', [\n" + hidden("    2,") + "])\ndef test_x(n):\n    assert x == n", False),
    "a function that hidden lines call": ("def same(n):\n    assert x == n\n" + hidden("same(2)"), False),
    "a function beside a hidden one": ("def test_a():\n    assert x == 2\n" + hidden("def test_b():", "    assert x"), True),
    "an error above that statement": ("x / 0\nif x:\n    x / 1\n" + hidden("    assert x"), True),
}  # fmt: skip


@pytest.mark.parametrize(("test", "is_told"), **named(AROUND_HIDDEN_LINES))
def test_a_failure_is_explained_only_if_nothing_hidden_can_show(test, is_told):
    assert (judge_test(test, "", "x = 1").diagnosis != "hidden_test_failed") is is_told


def test_a_failure_at_an_unknown_line_may_be_a_hidden_one():
    verdict = answer_with(test="assert x\n" + hidden("assert y")).judge(Reading(), Expected())
    assert verdict.finding.diagnosis.code == "hidden_test_failed"


@pytest.mark.parametrize(
    ("keys", "visible"),
    [
        ({"test": "assert x"}, "assert x"),
        ({"test": "assert x\n" + hidden("assert y"), "hidden": True}, None),
        ({"test": hidden("assert y").strip()}, None),
        ({"test": "n = 1\n" + hidden("assert y")}, None),
        ({"test": "n = 1\n" + hidden("assert y"), "provides": ["n"]}, "n = 1"),
        ({"test": "n = 1\n" + hidden("m = y"), "provides": ["m"]}, None),
    ],
)
def test_students_get_a_test_only_if_it_can_fail_or_provides_something(keys, visible):
    shown = answer_with(**keys).visible()
    assert (shown and shown.test.strip()) == visible


def test_a_hidden_test_keeps_its_praise_to_itself():
    assert answer_with(test="assert x", hidden=True, say_if_right="It is 5.").passed_message() == "Check passed: x."


@pytest.mark.parametrize(("points", "diagnosis"), [(0, "partly_right"), (1, "partly_right"), (3, "test_failed")])
def test_a_test_that_gives_only_some_points_says_so(points, diagnosis):
    assert judge_test("x", "x = 2", f"x = {points}", gives_points=True, points=2).diagnosis == diagnosis
