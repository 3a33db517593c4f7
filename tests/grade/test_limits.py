import pytest
from without_kernel import NOTEBOOK, course_of, notebook_of, run_here

from checker.grade.grader import Grader
from checker.grade.key import key_from
from checker.grade.solution import observe_solution
from checker.notebooks.cells import Submission
from checker.run.job import RunLimits


@pytest.mark.parametrize(
    ("given", "longest", "in_all", "for_solution", "for_students"),
    [
        ({}, 1, 3, (600, 2400), (30, 120)),
        ({}, 40, 45, (600, 2400), (240, 960)),
        ({}, 2, 200, (600, 2400), (480, 1920)),
        ({"cell_seconds": 50}, 40, 45, (50, 2400), (50, 960)),
        ({"cell_seconds": 5, "notebook_seconds": 9}, 4, 8, (5, 9), (5, 9)),
    ],
)
def test_times_that_the_catalogue_does_not_give_follow_from_the_solutions(
    given, longest, in_all, for_solution, for_students
):
    course, limits = course_of({"solution": "x = 1", "answers": ["x"]}, limits=given), []

    def taking_long(job):
        limits.append(job.limits)
        return run_here(job).model_copy(update={"longest_step_seconds": longest, "seconds": in_all})

    key = key_from(
        course, {NOTEBOOK: observe_solution(course, NOTEBOOK, taking_long, course.supplied)}, course.supplied
    )
    Grader(course, course.exercises(), key).grade({NOTEBOOK: Submission(notebook_of(["x = 1"]))}, taking_long)
    assert limits == [RunLimits(*for_solution, 2048), RunLimits(*for_students, 2048)]
