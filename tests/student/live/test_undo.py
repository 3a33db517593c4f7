"""A live check puts back what its calls have changed."""

import pytest
from calls_with_state import WITH_STATE
from helpers import named
from without_kernel import course_of

from checker.catalogue.key import Key
from checker.grade.plan import plan_for_student
from checker.kernel.answering import answer_questions
from checker.student.live.undo import undoing


@pytest.mark.parametrize(("code", "first", "second"), **named(WITH_STATE))
def test_a_live_check_leaves_everything_as_it_was(code, first, second):
    course = course_of({"answers": [first]}, {"answers": [second]})
    questions = plan_for_student(course, course.exercises(), Key(answers={}))
    namespace = {"__name__": "__main__"}
    exec(code, namespace)
    checks = []
    for _ in range(2):
        with undoing(namespace, questions, [code]):
            checks.append(answer_questions(namespace, questions))
    for_real, again = answer_questions(namespace, questions), answer_questions(namespace, questions)
    assert checks == [for_real, for_real]
    assert again != for_real and not any("failure" in reading for reading in for_real.values())


def test_a_live_check_keeps_the_students_own_iterators():
    code = "def total(n=0):\n    while True:\n        n += yield n\ng, items = total(), iter([1])\nnext(g)\nadd = lambda n: g.send(n)"
    course, namespace = course_of({"answers": ["add(5)", "type(items).__name__"]}), {"__name__": "__main__"}
    questions = plan_for_student(course, course.exercises(), Key(answers={}))
    exec(code, namespace)
    before = namespace["g"], namespace["items"]
    with undoing(namespace, questions, [code]):
        assert [reading["value"] for reading in answer_questions(namespace, questions).values()] == [5, "list_iterator"]
    assert (namespace["g"], namespace["items"]) == before
