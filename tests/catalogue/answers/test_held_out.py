import random

import pytest
from helpers import make_course, named, write
from without_kernel import NOTEBOOK, judge_against, key_for

from checker.catalogue.course import open_course
from checker.errors import Unusable
from checker.grade.plan import plan_for_student

DICE = random.Random(3)
ROWS = [(round(DICE.uniform(0, 10), 2), DICE.choice("ab")) for _ in range(60)]
TEST = "x,town,left\n" + "".join(f"{x},{town},{int(x > 6)}\n" for x, town in ROWS)
TRAIN = """
import numpy as np, pandas as pd
from sklearn.linear_model import LogisticRegression
train = pd.DataFrame({"x": np.arange(100) / 10, "town": ["a", "b"] * 50}).assign(left=lambda t: (t.x > 6) * 1)
"""
RULE = "model = lambda rows: rows.x > 6"
PIPELINE = """
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
columns = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
model = make_pipeline(columns, LogisticRegression()).fit(train[["town", "x"]], train.left)
"""


def course_with(folder, metric="f1", bound="at_least: 0.9", rows=TEST, data="reference/test.csv", top=""):
    write(folder / data, rows)
    answer = f"{{name: model, held_out: {{data: {data}, target: left, metric: {metric}}}, {bound}}}"
    return open_course(make_course(folder, f"{top}\nexercises: [{{id: 1, notebook: {NOTEBOOK}, answers: [{answer}]}}]"))


def said(course, code):
    return judge_against([RULE], [TRAIN, code], course)["model"].message


MODELS = {
    "a pipeline": (PIPELINE, "Check passed: model is right. It has f1"),
    "a model of some columns": ("model = LogisticRegression().fit(train[['x']], train.left)", "Check passed"),
    "a function": (RULE, "It has f1 1 on rows"),
    "words for classes": ("model = lambda rows: np.where(rows.x > 6, 'Yes', 'no')", "Check passed"),
    "a column of predictions": ("model = lambda rows: (rows[['x']] > 6).to_numpy()", "Check passed"),
    "rows in another order": ("model = lambda rows: rows.sort_values('x').x > 6", "Check passed"),
    "a weak model": ("model = lambda rows: rows.x > 3", "which is not as good as the task asks"),
    "one guess": ("model = lambda rows: [0] * len(rows)", "no better than one guess for all"),
    "the target as a feature": ("model = LogisticRegression().fit(train[['x', 'left']], train.left)", "'left' among its features"),
    "reading the target": ("model = lambda rows: rows['left']", "stopped with KeyError"),
    "prepared columns": ("model = LogisticRegression().fit(pd.get_dummies(train[['town']]), train.left)", "needs the column 'town_a'"),
    "fitted on an array": ("model = LogisticRegression().fit(train[['x']].to_numpy(), train.left)", "fitted on an array"),
    "not fitted": ("model = LogisticRegression()", "NotFittedError"),
    "probabilities": ("model = lambda rows: rows.x / 10", "not one of the classes"),
    "too few": ("model = lambda rows: (rows.x > 6)[1:]", "one prediction for each row"),
    "gaps": ("model = lambda rows: (rows.x > 6).where(rows.x > 1)", "missing or infinite"),
    "its predictions": ("model = train.left", "a fitted model, or a function of a table"),
    "a placeholder": ("model = ...", "still has its placeholder"),
}  # fmt: skip


@pytest.mark.parametrize(("code", "words"), **named(MODELS))
def test_a_model_is_scored_on_rows_that_it_has_not_seen(tmp_path, code, words):
    assert words in said(course_with(tmp_path), code)


@pytest.mark.parametrize(
    ("metric", "bound", "right", "wrong"),
    [
        ("roc_auc", "at_least: 0.99", PIPELINE, "model = lambda rows: -rows.x"),
        ("roc_auc", "at_least: 0.99", "model = lambda rows: rows.x", "model = lambda rows: rows.town"),
        ("neg_log_loss", "at_least: -0.2", PIPELINE, "model = lambda rows: rows.x"),
        ("mean_absolute_error", "at_most: 0.1", RULE, "model = lambda rows: rows.x / 10"),
        ("R2", "at_least: 0.9", RULE, "model = lambda rows: rows.x"),
    ],
)
def test_each_metric_gets_what_it_needs(tmp_path, metric, bound, right, wrong):
    course = course_with(tmp_path, metric, bound)
    assert said(course, right).startswith("Check passed") and said(course, wrong).startswith("Not yet")


def test_na_is_a_class_among_words_and_columns_have_the_notebooks_types(tmp_path):
    rows = "zip,day,left\n" + "".join(f"0{n % 2},2024-01-0{n + 1},{('NA', 'EU')[n % 2]}\n" for n in range(8))
    course = course_with(tmp_path, "accuracy", rows=rows)
    own = "seen = pd.DataFrame({'zip': ['01'], 'day': pd.to_datetime(['2024-01-01'])})\n"
    assert "accuracy 1 " in said(
        course, own + "model = lambda t: np.where((t.zip == '01') & (t.day.dt.year > 1), 'EU', 'NA')"
    )
    assert "accuracy 0.5 " in said(course, "model = lambda t: ['EU'] * len(t)")


def test_the_kernel_gets_no_target_and_cannot_tell_one_from_the_order(tmp_path):
    course = course_with(tmp_path, "accuracy", rows="x,left\n" + "".join(f"{n},secret{n // 20}\n" for n in range(40)))
    [question] = plan_for_student(course, course.exercises(), key_for(course, [RULE]))
    numbers = list(map(int, question.inputs.split()[1:]))
    assert "secret" not in repr(question) and sorted(numbers) == list(range(40)) != numbers


@pytest.mark.parametrize(
    "saved",
    [
        TEST.replace(",", ";").replace(".", ","),
        TEST.replace(",", "\t").encode("utf-16"),
        "\ufeffNew customers,,\r\n\r\n" + TEST.replace("left", "Left").replace("\n", "\r\n") + ",,\r\n",
    ],
)
def test_the_file_may_be_saved_as_a_spreadsheet_does(tmp_path, saved):
    assert "It has f1 1 on" in said(course_with(tmp_path, rows=saved), RULE)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"metric": "acuracy"}, "such as accuracy"),
        ({"rows": TEST.replace("left", "gone")}, "test.csv has no column left"),
        ({"rows": "x,left\n1,stay\n2,go\n"}, "f1 cannot score its targets"),
    ],
)
def test_a_fault_of_the_course_is_no_zero(tmp_path, keys, words):
    result = judge_against([RULE], [RULE], course_with(tmp_path, **keys))["model"]
    assert result.score is None and words in result.message


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"data": "data/test.csv"}, "Notebooks could read data/test.csv"),
        ({"data": "more/test.csv", "top": "hidden_files: [more]"}, "Notebooks could read more/test.csv"),
        ({"metric": "mean_squared_error"}, "less is better"),
        ({"bound": "points: 1"}, "needs the score to reach"),
    ],
)
def test_a_catalogue_that_would_show_the_targets_or_ask_for_nothing_is_refused(tmp_path, keys, words):
    with pytest.raises(Unusable, match=words):
        course_with(tmp_path, **keys)


def test_a_pytorch_model_works_behind_a_function(tmp_path):
    pytest.importorskip("torch")
    code = "import torch\nmodel = lambda rows: (torch.tensor(rows[['x']].to_numpy(), requires_grad=True) - 6).sigmoid()"
    assert said(course_with(tmp_path, "roc_auc"), code).startswith("Check passed")
