"""Made-up slips in work on data, each beside a right solution that may be written in another way."""

import re
from dataclasses import replace

import pytest
from without_kernel import NOTEBOOK, course_of, key_for, notebook_of, run_here

from checker.catalogue.key import Key
from checker.grade.classmates import MAX_CLASSMATES, Classmates
from checker.grade.courses_solution import CoursesSolution, with_traces
from checker.grade.grader import NO_OPENINGS, Grader, with_causes
from checker.kernel.observation import Observation
from checker.notebooks.cells import Submission

DATA = """import numpy as np, pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, recall_score, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
rng = np.random.default_rng(0)
X = rng.normal(size=(120, 3)) * [1, 5, 20]
y = (X[:, 0] + rng.normal(size=120) > 0.4).astype(int)
rides = pd.DataFrame({'zone': ['a', 'b ', 'b', 'c'] * 15, 'mins': np.arange(60) % 52 * 1.5})"""
SPLIT = "train, test, y_train, y_test = train_test_split(X, y, random_state=1)"
FIT = "model = LogisticRegression(C=0.05).fit(train, y_train)"
SCORE = "x = roc_auc_score(y_test, model.predict_proba(test)[:, 1])"


def grader_for(solution, answers=("x",), **top):
    course = course_of({"answers": list(answers), "solution": "\n".join([DATA, *solution])}, **top)
    key = key_for(course, [DATA, *solution])
    return Grader(course, course.exercises(hidden=True), key, [CoursesSolution(course, key, without_search)])


def without_search(job):
    return run_here(job) if job.traced or not job.is_search else Observation()


def work_of(cells):
    return {NOTEBOOK: Submission(notebook_of([DATA, *cells]))}


def graded(cells, grader, runner=without_search):
    return grader.grade(work_of(cells), runner, [with_causes]).result


def told(cells, solution):
    [answer] = graded(cells, grader_for(solution)).exercises[0].answers
    assert answer.status == "wrong"
    return answer


# The student's cells, the solution's, the cell of the cause, and a part of the message.
SLIPS = {
    "an option left out": (
        [SPLIT, "model = LogisticRegression()\nmodel.fit(train, y_train)", "x = model.coef_.sum()"],
        [SPLIT, FIT, "x = np.sum(model.coef_)"],
        3,
        "Up to cell 2, your work on it agrees with a right solution. Look at `LogisticRegression` in cell 3, line 1: "
        "what does the task need for its option `C`?",
    ),
    "another seed": ([SPLIT.replace("=1", "=2"), FIT, SCORE], [SPLIT, FIT, SCORE], 2, "its option `random_state`"),
    "a harmless option before the slip": (
        [SPLIT, FIT.replace("C=", "max_iter=999, C="), SCORE.replace("[:, 1]", "[:, 0]")],
        [SPLIT, FIT, SCORE],
        4,
        "Look at `model.predict_proba(test)[:, 0]`",
    ),
    "other rows": (
        [SPLIT, "model = LogisticRegression(C=0.05).fit(X, y)", "x = model.coef_"],
        [SPLIT, FIT, "x = model.coef_"],
        3,
        "something is fitted on `X`. Which rows may it learn from?",
    ),
    "classes for scores": (
        [SPLIT, FIT, "classes = np.int8(model.decision_function(test) > 0)", "x = roc_auc_score(y_test, classes)"],
        [SPLIT, FIT, SCORE],
        5,
        "`classes` has only two different values",
    ),
    "a threshold left out, after the same call above": (
        [SPLIT, f"{FIT}\nmodel.predict(test)", "p = model.predict_proba(test)\nx = recall_score(y_test, model.predict(test))"],
        [SPLIT, FIT, "x = recall_score(y_test, model.predict_proba(test)[:, 1] > 0.3)"],
        4,
        "`predict`",
    ),
    "columns counted in other rows": (
        [SPLIT, "x = train.shape[1]\nn = len(test.T)"],
        ["x = X[:, :2].shape[1]"],
        2,
        "has a column that a right solution leaves out",
    ),
    "a split that is unpacked in another order": (
        ["train, y_train, test, y_test = train_test_split(X, y, random_state=1)", "x = test.mean()"],
        [SPLIT, "x = test.mean()"],
        2,
        "in which order do the parts come?",
    ),
    "exchanged inputs": (
        [SPLIT, FIT, "x = recall_score(model.predict(test), y_test)"],
        [SPLIT, FIT, "guess = model.predict(test)\nx = recall_score(y_true=y_test, y_pred=guess)"],
        4,
        "gets the right two inputs",
    ),
    "another function": (
        ["scaler = MinMaxScaler()\nscaler.fit(X)\nx = scaler.transform(X)"],
        ["x = StandardScaler().fit_transform(X)"],
        2,
        "Look at `MinMaxScaler`",
    ),
    "a pipeline that lacks a step": (
        ["x = make_pipeline(Ridge(50)).fit(X, y).predict(X)"],
        ["x = make_pipeline(StandardScaler(), Ridge(50)).fit(X, y).predict(X)"],
        2,
        "has fewer steps than a right one",
    ),
    "a last step left out": (["x = X - X.mean(0)"], ["x = (X - X.mean(0)) / X.std(0)"], 2, "Which step is missing after"),
    "test rows scaled by their own mean": (
        [SPLIT, "x = (test - test.mean(axis=0)) / test.std(axis=0)"],
        [SPLIT, "x = StandardScaler().fit(train).transform(test)"],
        3,
        "learns from test rows",
    ),
    "repeated rows": (
        ["x = rides.groupby('zone').mins.mean()"],
        ["x = rides.drop_duplicates().groupby('zone')['mins'].mean()"],
        2,
        "still has repeated rows",
    ),
    "spaces": (["x = rides.zone.value_counts()"], ["x = rides['zone'].str.strip().value_counts()"], 2, "spaces around it"),
    "a slip in a function, behind a column of the student's own": (
        ["def cost(t):\n    return t.mins * 3\nrides['unused'] = 1", "rides['c'] = cost(rides)", "x = rides.groupby('zone').c.sum()"],
        ["rides['cost'] = rides.mins * 2\nx = rides.groupby('zone').cost.sum()"],
        2,
        "Look at `t.mins * 3` in cell 2, line 2",
    ),
    "a column too many": (
        ["x = Ridge().fit(X, y).predict(X)"],
        ["x = Ridge().fit(X[:, :2], y).predict(X[:, :2])"],
        2,
        "has a column that a right solution leaves out",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("cells", "solution", "cell", "words"), SLIPS.values(), ids=SLIPS)
def test_the_step_that_differs_is_named(cells, solution, cell, words):
    answer = told(cells, solution)
    assert words in answer.message
    assert answer.cause.cell == cell
    # No word of the solution that the student's own code lacks, other than a parameter of their function.
    only_right = (
        set(re.findall(r"[\w.]+", " ".join(solution))) - set(re.findall(r"[\w.]+", " ".join(cells))) - {"C", "2"}
    )
    assert only_right.isdisjoint(re.findall(r"[\w.]*\w", answer.message.partition(". ")[2]))


def test_where_nothing_can_be_said_the_message_says_how_far_the_work_is_right():
    cells = [SPLIT, FIT, "odds = np.exp(model.coef_)\nx = np.ptp(odds)"]
    answer = told(cells, [SPLIT, FIT, "x = np.abs(model.coef_).max() + 1"])
    assert answer.message.endswith(". Up to cell 3, your work on it agrees with a right solution.")
    assert answer.cause is None


def test_a_value_that_the_solution_works_out_twice_is_compared_where_it_is_the_answer():
    cells = [f"{DATA}\ncapped = X.clip(max=2)\nx = capped.sum()", "a = capped.sum(axis=0).sum() / 2"]
    course = course_of(*({"answers": [name], "solution": code} for name, code in zip("xa", cells, strict=True)))
    key = key_for(course, cells)
    grader = Grader(course, course.exercises(), key, [CoursesSolution(course, key, run_here)])
    assert "is it ready for this step" in graded(["x = X.sum()"], grader).exercises[0].answers[0].message


def test_a_mean_of_rows_is_no_leak_where_nothing_is_fitted():
    answer = told(
        ["x = rides.mins - rides.mins.mean()"], ["x = rides.mins - rides.groupby('zone').mins.transform('mean')"]
    )
    assert "test rows" not in answer.message


def test_an_option_that_a_grid_search_sets_is_not_blamed():
    search = "from sklearn.model_selection import GridSearchCV, cross_val_score\ngrid = {'alpha': [9]}"
    cells = [search, "x = GridSearchCV(Ridge(), grid, cv=2).fit(X[:50], y[:50]).best_score_"]
    assert "alpha" not in told(cells, [search, "x = cross_val_score(Ridge(9), X, y, cv=2).mean()"]).message


def test_a_filter_of_the_solution_that_changes_nothing_is_not_blamed():
    answer = told(["x = rides.mins.median() * 2"], ["x = rides[rides.mins > 0].mins.sum()"])
    assert "rows" not in answer.message


def test_of_two_slips_the_first_is_named_and_then_the_second():
    second = [FIT.replace("0.05", "5"), SCORE.replace("roc_auc_score(y_test, ", "np.mean(")]
    solution = [SPLIT, FIT, second[1]]
    assert told([SPLIT.replace("=1", "=2"), *second], solution).cause.cell == 2
    assert told([SPLIT, *second], solution).cause.cell == 3


def test_a_later_answer_with_the_same_slip_points_to_the_first():
    cells = [SPLIT, "a = train.mean()", "x = test.mean()"]
    result = graded([SPLIT.replace("=1", "=2"), *cells[1:]], grader_for(cells, ["a", "x"]))
    assert result.exercises[0].answers[1].message == "Not yet: x is not right either. Begin with a."


def test_a_hidden_answer_is_never_traced_and_neither_is_right_work():
    jobs = []

    def runner(job):
        jobs.append(job)
        return run_here(job)

    solution = [SPLIT, FIT, SCORE]
    graded([SPLIT.replace("=1", "=2"), FIT, SCORE], grader_for(solution, [{"name": "x", "hidden": True}]), runner)
    graded(solution, grader_for(solution), runner)
    assert [job.traced for job in jobs] == [(), ()]


def test_work_that_comes_out_otherwise_each_time_is_not_compared():
    answer = told(["x = np.random.default_rng().normal(X).mean()"], ["x = X.mean()"])
    assert "right solution" not in answer.message


def test_a_classmate_who_passed_explains_what_the_solution_cannot():
    grader = grader_for(["x = np.sqrt(np.square(X).mean())"])
    cells = ["n = X.size", "x = np.linalg.norm(X, ord=2) / n ** 0.5"]
    classmates = Classmates(grader, run_here, NO_OPENINGS)
    for _ in range(MAX_CLASSMATES):  # one student takes one place, however often they hand in
        classmates.add("ann", lambda: work_of(["x = np.linalg.norm(X, ord=1) / X.size ** 0.5"]))
    assert "option" not in graded(cells, classmates.for_comparing(grader)).exercises[0].answers[0].message
    classmates.add("bob", lambda: work_of(["x = np.linalg.norm(X) / X.size ** 0.5"]))
    assert "its option `ord`" in graded(cells, classmates.for_comparing(grader)).exercises[0].answers[0].message


def released(solution, answers):
    grader = grader_for(solution, answers)
    return Key.model_validate_json(with_traces(grader.key, grader.course, grader.key, run_here).model_dump_json())


def test_a_release_holds_no_word_of_the_solution():
    text = released([SPLIT, FIT, SCORE], ["x"]).traces[NOTEBOOK].model_dump_json(exclude_defaults=True)
    words = set(re.findall(r'"([^"]*)"', text)) - set(re.findall(r'"([0-9a-f]{10}|\d)"', text))
    fields = {"steps", "answers", "x", "action", "inputs", "value", "results", "kind", "whole", "any_order", "rows"}
    assert words - fields <= {"columns", "words", "traits", "long", "two_values", "table", "column", "item", "option", "model", "object", ""}  # fmt: skip


@pytest.mark.parametrize(
    "hidden",
    [
        {"name": "len(test)", "hidden": True},
        {"name": "n", "hidden": True},
        {"name": "round(n, 1)", "hidden": True},
        {"name": "total", "test": "assert n != 3", "hidden": True},
        {"name": "total", "test": "assert n\n### BEGIN HIDDEN TESTS\nassert n != 3\n### END HIDDEN TESTS"},
    ],
)
def test_a_release_holds_no_fingerprint_of_a_hidden_answer(hidden):
    solution = ["other = X.std()", SPLIT, "n = test.sum()\nx = n / 2"]
    key = released(solution, ["x", "other", hidden])
    assert list(key.traces[NOTEBOOK].answers) == ["other"]


def test_nor_of_its_value_where_another_line_works_that_out():
    key = released(["n = X.sum()", "x = X.sum() / 2", "other = X.std()"], ["x", "other", {"name": "n", "hidden": True}])
    assert list(key.traces[NOTEBOOK].answers) == ["other"]


def test_a_hidden_answer_may_be_any_number():
    hidden = {"name": "10 ** 400, 2j, float('nan')", "hidden": True}
    assert list(released(["x = X.std()"], ["x", hidden]).traces[NOTEBOOK].answers) == ["x"]


# Mistakes of method

METHOD = {
    "scored on the fitted rows": ("other = Ridge().fit(test, y_test)\nother.score(test, y_test)", 2, "was fitted on"),
    "fitted on all rows": (
        "other = LogisticRegression().fit(X, y)\np = other.predict_proba(test)\nroc_auc_score(y_test, p[:, 1])",
        3,
        "was fitted on",
    ),
    "a scaler fitted on the test rows": ("StandardScaler().fit_transform(test)", 1, "learns from test rows"),
    "a scaler fitted on all rows": ("s = StandardScaler()\ns.fit(X)\ns.transform(test)", 2, "learns from test rows"),
    "scaled before a split": (
        "Z = pd.DataFrame(StandardScaler().fit_transform(X))\ntrain_test_split(Z, y)",
        1,
        "learns from test rows",
    ),
    "the target, with other labels": ("Ridge().fit(np.c_[X, 5 - y], y)", 1, "gives the target away"),
    "the target, in other units": ("Ridge().fit(np.c_[X[:, :2], X[:, 2] / 9], X[:, 2])", 1, "gives the target away"),
}
SOUND = {
    "training and test scores side by side": "model.score(train, y_train), model.score(test, y_test)",
    "a last fit on all rows": "make_pipeline(StandardScaler(), Ridge()).fit(X, y).predict(X[:3] + 1)",
    "predictions that nothing scores": "Ridge().fit(X, y).predict(X).mean()",
    "scaled for a plot, and split as it was": "Z = StandardScaler().fit_transform(X)\ntrain_test_split(X, y)",
    "a scaler fitted on the training rows": "StandardScaler().fit(train).transform(test)",
    "halves of one size": "a, b, c, d = train_test_split(X, y, test_size=0.5)\nRidge().fit(a, c).score(b, d)",
    "few different rows": "Z = np.sign(X)\nRidge().fit(Z[:90], y[:90]).score(Z[90:], y[90:])",
}


@pytest.mark.parametrize(("code", "line", "words"), METHOD.values(), ids=METHOD)
def test_a_mistake_of_method_is_told_though_the_answer_passes_and_costs_nothing(code, line, words):
    result = graded([SPLIT, FIT, SCORE, code], grader_for([SPLIT, FIT, SCORE]))
    [note] = result.notes
    assert note.startswith(f"in cell 5, line {line}, ")
    assert words in note
    assert result.score == result.max_score


@pytest.mark.parametrize("code", SOUND.values(), ids=SOUND)
def test_sound_method_gets_no_note(code):
    assert graded([SPLIT, FIT, SCORE, code], grader_for([SPLIT, FIT, SCORE])).notes == ()


def test_what_the_solution_does_too_is_no_mistake_and_a_course_can_ask_for_silence():
    cells = [SPLIT, FIT, SCORE, "StandardScaler().fit_transform(test)"]
    assert graded(cells, grader_for(cells)).notes == ()
    comparing = [SPLIT, FIT, SCORE, SOUND["training and test scores side by side"]]
    assert graded([*comparing, METHOD["scored on the fitted rows"][0]], grader_for(comparing)).notes
    assert graded(cells, grader_for(cells[:3], explain=False)).notes == ()
    in_sample = ["x = Ridge().fit(X, y).coef_"]
    assert graded([*in_sample, "Ridge().fit(X, y).score(X, y)"], grader_for(in_sample)).notes == ()


def test_a_mistake_of_method_behind_a_wrong_answer_is_its_cause_and_is_told_once():
    grader = replace(grader_for([SPLIT, FIT, SCORE]), right_solutions=())
    result = graded([SPLIT, FIT.replace("train, y_train", "test, y_test"), SCORE], grader)
    assert (result.exercises[0].answers[0].cause.kind, result.notes) == ("scored_on_fitted", ())
