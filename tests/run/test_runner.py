"""A step that hangs or crashes costs only itself."""

import pytest
from helpers import CATALOGUE, answers, check, job_of, make_course, named, notebook, said
from notebook_cases import ENDLESS, between

from checker.run.runner import run


@pytest.fixture(scope="module")
def strict_course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("course"), CATALOGUE.replace("cell_seconds: 3", "cell_seconds: 0.5"))


@pytest.mark.parametrize(("cells", "note"), **named(ENDLESS))
def test_the_cells_after_an_endless_one_run(strict_course, tmp_path, warm, cells, note):
    result = check(strict_course, notebook(tmp_path / "a.ipynb", *cells), warm)
    assert result.score == 2 and note in " ".join(result.notes)


@pytest.mark.slow
def test_a_cold_kernel_that_ignores_the_interrupt_is_replaced(strict_course, tmp_path, cold):
    cells, note = ENDLESS["ignores the interrupt"]
    result = check(strict_course, notebook(tmp_path / "a.ipynb", *cells), cold)
    assert result.score == 2 and note in " ".join(result.notes)


@pytest.mark.slow
def test_the_notebook_limit_keeps_what_came_before(tmp_path, warm):
    course = make_course(tmp_path, CATALOGUE.replace("notebook_seconds: 30", "notebook_seconds: 1.5"))
    result = check(course, notebook(tmp_path / "a.ipynb", *between(*["import time; time.sleep(1)"] * 5)), warm)
    assert [answer.status for answer in answers(result).values()] == ["passed", "error"]
    assert "reached its time limit at cell 4" in said(result)


@pytest.mark.slow
def test_reruns_are_few(course, tmp_path, warm):
    result = check(course, notebook(tmp_path / "a.ipynb", *between(*["import os; os._exit(1)"] * 50)), warm)
    assert [answer.status for answer in answers(result).values()] == ["passed", "error"]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("return p / (1 - p)", "passed", "is right"),
        ("print(p / (1 - p))", "wrong", "prints something"),
        ("p / (1 - p)", "wrong", "returns None"),
        ("pass", "not_attempted", "placeholder"),
        ("return p / 0", "error", "odds(0.2) stopped with ZeroDivisionError"),
        pytest.param("while True: p += 0", "error", "time limit", marks=pytest.mark.slow),
        ("import os; os._exit(1)", "error", "crashed"),
    ],
)
def test_a_call_costs_only_its_own_answer(tmp_path, warm, body, status, words):
    text = """
        limits: {cell_seconds: 1}
        exercises:
          - {id: 1, notebook: a.ipynb, answers: [{name: odds(0.2), expect: 0.25}, {name: len(x), expect: 1}]}
    """
    path = notebook(tmp_path / "a.ipynb", f"def odds(p):\n    {body}", "x, len = [0], 5")
    result = check(make_course(tmp_path, text, None), path, warm)
    assert [answer.status for answer in answers(result).values()] == [status, "passed"]
    assert words in said(result)


@pytest.mark.slow
def test_the_calls_after_an_endless_one_are_answered(warm):
    job = job_of("def endless():\n    while True: pass", asking=["endless()", "abs(-1)"], seconds=0.3)
    endless, after = run(job, warm).readings.values()
    assert (endless.failure.cause, after.value) == ("timeout", 1)
