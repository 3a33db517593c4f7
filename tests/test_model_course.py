"""A course on models in real kernels: causes from the solution, and mistakes of method, on each user's path."""

import pytest
import yaml
from bs4 import BeautifulSoup
from helpers import CONFINEMENT, answers, check, cli, grade, live, result_of, shown

pytestmark = pytest.mark.slow
SET_UP = """from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
X, y = load_diabetes(return_X_y=True)
train, test, y_train, y_test = train_test_split(X, y, random_state=0)"""
RIGHT = f"{SET_UP}\nr2 = Ridge(alpha=0.2).fit(train, y_train).score(test, y_test)"
WRONG = RIGHT.replace("alpha=0.2", "")
FLATTERING = "Ridge().fit(test, y_test).score(test, y_test)"
# In another process, nothing follows the steps of this function.
IN_WORKERS = f"""{SET_UP}
from joblib import Parallel, delayed
def scored(alpha):
    return Ridge(alpha).fit(train, y_train).score(test, y_test)
[r2] = Parallel(2)([delayed(scored)(0.2)])"""


@pytest.fixture(scope="module")
def course(tmp_path_factory, own_environment):
    course = tmp_path_factory.mktemp("models")
    exercise = {"id": 1, "notebook": "lab.ipynb", "solution": RIGHT, "answers": ["r2"]}
    (course / "exercises.yaml").write_text(yaml.safe_dump({"exercises": [exercise]}))
    return course


def test_a_release_names_the_option_and_the_live_notebook_the_mistake_of_method(course, tmp_path, cold):
    done = cli("release", tmp_path / "out", *CONFINEMENT, cwd=course)
    assert done.returncode == 0, done.stdout + done.stderr
    (tmp_path / "mine.py").write_text(WRONG)
    message = answers(check(tmp_path / "out", tmp_path / "mine.py", cold))["r2"].message
    assert message.endswith("Look at `Ridge` in line 6: what does the task need for its option `alpha`?")
    *_, output = live(
        tmp_path / "out" / "exercises", "from checker import check\ncheck.setup()", RIGHT, FLATTERING, "check(1)"
    )
    assert "Check passed" in shown(output) and "a model is scored on rows that it was fitted on" in shown(output)


def test_the_teacher_sees_the_cause_and_who_made_a_mistake_of_method(course, tmp_path):
    (tmp_path / "in").mkdir()
    for student, code in {"ann": IN_WORKERS, "ben": WRONG, "cara": f"{RIGHT}\n{FLATTERING}"}.items():
        (tmp_path / "in" / f"{student}.py").write_text(code)
    grade(course, tmp_path / "in", out=(out := tmp_path / "graded"))
    assert [result_of(out, student)["score"] for student in ("ann", "ben", "cara")] == [1, 0, 1]
    assert "was fitted on" in result_of(out, "cara")["notes"][0]
    report = BeautifulSoup((out / "report.html").read_text(encoding="utf-8"), "html.parser")
    method, exercise = (" ".join(topic.text.split()) for topic in report.select(".topic"))
    assert method.endswith("A model scored on the rows that it was fitted on: 1 student. cara")
    assert "An option or its default: Ridge" in exercise
