"""An imported otter course grades as it did there."""

import pytest
from assignments import imported, otter_question, raw, with_output
from helpers import LOAD, markdown

SET_UP = f"import random\n{LOAD}"
ASSIGNMENT = [
    raw("# ASSIGNMENT CONFIG\nname: lab\ngenerate:\n  seed: 3"),
    SET_UP,
    *otter_question(
        "q1",
        ["step = 0 # SOLUTION NO PROMPT\ntotal = sum(numbers) # SOLUTION: add them", "for i in [3]:\n    sq = i * i # SOLUTION"],
        [
            with_output("# Did you read the file?\ntotal > 0", "True"),
            with_output('""" # BEGIN TEST CONFIG\nhidden: true\npoints: 4\n""" # END TEST CONFIG\ntotal + 4711', "4743"),
            with_output('""" # BEGIN TEST CONFIG\npoints: 0\nfailure_message: Square it.\n""" # END TEST CONFIG\nsq', "9"),
        ],
        "points: 5",
    ),
    'grader.check("q1")',
    *otter_question("q2", ["drawn = random.random() # SOLUTION"], ["def test_drawn(drawn):\n    assert 0.2379 < drawn < 0.238"]),
    *otter_question("q3", [markdown("Because of aardvarks.")], [], "manual: true\npoints: 2"),
]  # fmt: skip


def handout(first_answer):
    """The notebook that otter hands out, with this answer to q1 and a right one to q2."""
    return [
        *("import otter\ngrader = otter.Notebook('hw.ipynb')", SET_UP),
        *(markdown("Do q1."), first_answer, 'grader.check("q1")'),
        *(markdown("Do q2."), "drawn = random.random()", 'grader.check("q2")'),
        "grader.export()",
    ]


@pytest.fixture(scope="module")
def course(tmp_path_factory, warm):
    return imported(tmp_path_factory.mktemp("otter"), warm, *ASSIGNMENT)


def test_tests_without_points_share_what_the_question_has_left(course):
    [first] = course.course.exercises(["q1"], hidden=True)
    assert course.said.endswith("3 of 3 questions carried over.")
    assert [(answer.hidden, first.points_of(answer)) for answer in first.answers] == [(False, 1), (True, 4), (False, 0)]


def test_the_starter_has_placeholders_and_checks_but_nothing_of_the_staffs(course):
    assert course.in_starter("sum(n", "4711", "aardvarks", "step", "grader", "i * i", "add them") == []
    assert course.in_starter("total = ...", "sq = ...", 'check("q1")') == ["total = ...", "sq = ...", 'check("q1")']


def test_right_work_in_the_old_handout_earns_its_points(course):
    result = course.result(*handout("total, sq = 32, 9"))
    assert ([exercise.score for exercise in result.exercises], result.notes) == ([5, 1, 0], ())


def test_otters_prompt_and_footer_are_no_answer(course):
    prompt = markdown("_Type your answer here, replacing this text._")
    footer = markdown("---\n\nTo double-check your work, the cell below will rerun all of the autograder tests.")
    last_cells = ("grader.check_all()", "# Save your notebook first.\ngrader.export(run_tests=True)")
    assert course.result(markdown("Do q3."), prompt, footer, *last_cells).exercises[2].status == "not_attempted"


def test_a_failed_test_shows_its_failure_message(course):
    first = course.result(*handout("total, sq = 31, 6")).exercises[0]
    assert first.score == 1
    assert first.answers[2].message.endswith("Square it.")


def test_the_comment_above_a_public_test_is_its_hint(course):
    assert "Did you read the file?" in course.result(*handout("total, sq = -1, 9")).exercises[0].answers[0].message


def test_the_older_format_keeps_its_points_and_releases_nothing_of_the_staffs(tmp_path, warm):
    course = imported(
        tmp_path,
        warm,
        markdown("Add one.\n\n```\nBEGIN QUESTION\nname: q1\npoints: 2\n```"),
        "w = 41 + 1 # SOLUTION: add one",
        with_output("## Test ##\nw > 0", "True"),
        with_output("## Hidden Test ##\nw + 4711", "4753"),
        markdown("Say why.\n\n<!--\nBEGIN QUESTION\nname: q2\nmanual: true\n-->"),
        markdown("**SOLUTION**: Because of aardvarks."),
        "# TEST YOUR FUNCTION HERE",
    )
    assert course.said.endswith("2 of 2 questions carried over.")
    assert course.in_starter("41", "4711", "aardvarks", "BEGIN", "w = ...", "YOUR FUNCTION") == [
        "w = ...",
        "YOUR FUNCTION",
    ]
    assert (course.scores("w = 42")["q1"], course.scores("w = 1")["q1"]) == (2, 1)
