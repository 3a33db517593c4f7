import ast
import functools

import matplotlib
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plot_cases import GIVEN, TASKS
from without_kernel import answer_with

from checker.catalogue.answers.plot import panels_of
from checker.catalogue.key import Expected
from checker.catalogue.tasks import Task
from checker.grade.plot_choices import choices_in
from checker.grade.sentences import message
from checker.kernel.observation import Reading
from checker.kernel.plots import DrawnFigures
from checker.kernel.reports import as_json
from checker.values import Node
from checker.values.plots import Panel, Series, as_value

LIBRARIES = {"sns": "seaborn", "px": "plotly.express", "alt": "altair"}


@functools.cache
def given_names():
    matplotlib.use("agg")
    exec(GIVEN, names := {})
    return names


@functools.cache
def drawn(code):
    """What the cell draws. Its last value is displayed."""
    names = given_names().copy()
    exec("\n".join(f"import {module} as {name}" for name, module in LIBRARIES.items() if f"{name}." in code), names)
    figures = DrawnFigures(lambda figure: figures.displayed(figure))
    with figures.noting(names):
        if code.startswith(("px.", "alt.")):
            figures.displayed(eval(code, names))
        else:
            exec(code, names)
    names["plt"].close("all")
    value = Node("sequence", tuple(figures.plots)) if figures.plots else None
    return Reading.model_validate_json(as_json({"value": value, "output": code}))


def said(solution, attempt, task="", plot=True, **keys):
    answer, right = answer_with(plot=plot, label="the plot", **keys), drawn(solution).value
    choices = choices_in(answer, ast.parse(solution).body, panels_of(right), Task(task))
    return message("the plot", answer.judge(drawn(attempt), Expected(value=right).with_leeway(plot_choices=choices)))


@pytest.mark.slow
@pytest.mark.parametrize("name", TASKS)
def test_a_plot_is_judged_by_what_it_shows(name):
    solution, task, attempts = TASKS[name]
    messages = {attempt: said(solution, attempt, task) for attempt in attempts}
    assert {attempt: text for attempt, text in messages.items() if attempts[attempt] not in text} == {}


def test_a_list_says_what_alone_counts():
    solution = "plt.plot(df.week, df.sales); plt.title('Sales')"
    assert said(solution, "plt.plot(df.week, df.sales)", plot=["kind", "data"]).startswith("Check passed")
    assert said(solution, "plt.bar(df.week, df.sales)", plot=["data"]).startswith("Check passed")
    assert said(solution, "plt.bar(df.week, df.cost)", plot=["data"]).startswith("Not yet")
    assert said(solution, "plt.plot(df.cost); plt.title('T')", plot=["kind", "title"]).startswith("Check passed")


def test_a_label_that_the_library_added_counts_only_if_it_is_listed():
    solution, attempt = "df.plot.scatter('cost', 'sales')", "plt.scatter(df.cost, df.sales)"
    assert said(solution, attempt).startswith("Check passed")
    assert said(solution, attempt, plot=["data", "labels"]) == "Not yet: the plot has no x label or y label."


def test_a_tolerance_widens_the_numbers():
    solution, attempt = "plt.bar(means.index, means)", "plt.bar(means.index, means + 0.3)"
    assert said(solution, attempt).startswith("Not yet")
    assert said(solution, attempt, tolerance=0.5).startswith("Check passed")


def test_with_a_rubric_a_person_marks_only_the_plots_that_pass():
    solution = "plt.bar(means.index, means)"
    assert said(solution, solution, review="Is it clear?").startswith("For review")
    assert said(solution, "plt.bar(means.index, -means)", review="Is it clear?").startswith("Not yet")


def figure_of(kind, rows):
    names, numbers = zip(*rows, strict=True)
    series = Series(kind, [float(at) for at in range(len(rows))], numbers, names)
    return Node("sequence", (as_value([Panel([series])]),))


@given(
    st.sampled_from(["bars", "points"]),
    st.dictionaries(st.text("abc", min_size=3, max_size=3), st.integers(1, 1000).map(float), min_size=1, max_size=8),
    st.randoms(),
)
def test_named_numbers_pass_in_any_order_and_not_with_one_changed(kind, numbers, dice):
    answer, rows = answer_with(plot=True), list(numbers.items())
    expected = Expected(value=figure_of(kind, rows))
    dice.shuffle(rows)
    assert answer.judge(Reading(value=figure_of(kind, rows)), expected).status == "passed"
    rows[0] = rows[0][0], rows[0][1] + 1
    assert answer.judge(Reading(value=figure_of(kind, rows)), expected).status == "wrong"


@pytest.mark.parametrize("forged", [3, Node("too_large"), Node("sequence", (Node("mapping", (1,), ("series",)),))])
def test_a_figure_that_is_too_large_or_forged_goes_to_the_teacher(forged):
    expected = Expected(value=figure_of("bars", [("a", 1.0)]))
    assert answer_with(plot=True).judge(Reading(value=Node("sequence", (forged,))), expected).status == "needs_review"
