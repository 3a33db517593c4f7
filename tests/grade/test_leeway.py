"""The key holds what the solution means: the number before rounding, and the order up to ties."""

import itertools
import random

import pytest
from without_kernel import NOTEBOOK, course_of, notebook_of, run_here

from checker.catalogue.key import Key
from checker.grade.grader import Grader
from checker.grade.key import key_from
from checker.grade.leeway import with_leeway
from checker.grade.solution import observe_solution
from checker.notebooks.cells import Submission

TEAMS = """\
import numpy as np, pandas as pd
from collections import Counter
teams = pd.DataFrame({"team": list("abcdef"), "goals": [3, 1, 3, 2, 1, 3], "size": ["s", "l", "m", "s", "m", "s"]})
words = ["bb", "a", "aa", "ccc", "c"]
"""
BY_GOALS, BY_GOALS_AND_NAME = (
    "teams.sort_values('goals')",
    "teams.sort_values(['goals', 'team'], ascending=[True, False])",
)
IN_SIZES = "teams.astype({'size': pd.CategoricalDtype(['s', 'm', 'l'], ordered=True)})"


def judge_with(solution, task=None, answer=None, **keys):
    """A function that gives the status of a student's code, by a key that has been stored and read again."""
    exercise = {"solution": TEAMS + solution, "task": task, "answers": [answer or {"name": "x", **keys}]}
    course = course_of(exercise)
    solutions = {NOTEBOOK: observe_solution(course, NOTEBOOK, run_here, course.supplied)}
    key = with_leeway(key_from(course, solutions, course.supplied), course, solutions, run_here)
    grader = Grader(course, course.exercises(), Key.model_validate_json(key.model_dump_json()))
    return lambda code: (
        grader.grade({NOTEBOOK: Submission(notebook_of([TEAMS + code]))}, run_here).result.exercises[0].status
    )


@pytest.mark.parametrize(
    ("solution", "right", "wrong"),
    [
        ("round(16 / 35, 2)", ["0.46", "16 / 35", "0.457", "0.4571"], ["0.4612", "0.5", "0.458", "0.45"]),
        ("np.round(16 / 35, decimals=2)", ["16 / 35"], ["0.4612"]),
        ("round(teams.goals.mean())", [], ["13 / 6"]),  # with no task, a whole number may be the point
        ("(lambda price: round(price, 2))(1 / 3)", [], ["1 / 3"]),
        ("(teams.goals / 7).round(2)", ["teams.goals / 7", "(teams.goals / 7).round(3)"], ["teams.goals / 7.01"]),
        ("{'n': 3, 'share': round(1 / 3, 2)}", ["{'n': 3, 'share': 1 / 3}"], ["{'n': 3, 'share': 0.331}"]),
        ("round(1 / 3, 2) * 200", ["66", "200 / 3"], ["66.3"]),
        # Rounding that does some work.
        ("round(sum(teams.goals[: round(6 * 0.6)]) / 7, 2)", ["1.29", "9 / 7"], ["1"]),
        ("round(13 / 6) * 12", ["24"], ["26"]),
        ("round(1234, -2)", ["1200"], ["1234"]),
        ("round(0.1 + 0.2, 5) == 0.3", ["True"], ["False"]),
        # Noise around zero, and numbers that are just small.
        ("0.1 + 0.2 - 0.3", ["0", "-2e-16"], ["1e-9"]),
        ("[1, 0.1 + 0.2 - 0.3]", ["[1, 0]"], ["[0, 0]"]),
        ("1.6e-19 * 200", [], ["0", "1.6e-19 * 100"]),
        # Ties.
        (BY_GOALS, [BY_GOALS_AND_NAME, f"{BY_GOALS_AND_NAME}.reset_index(drop=True)"], ["teams", f"{BY_GOALS}[::-1]"]),
        (f"{BY_GOALS}.team.tolist()", ["list('ebdfac')"], ["list('bdeacf')", "list('bedac')", "list('bedacc')"]),
        (f"{BY_GOALS}.set_index('team').goals", [f"{BY_GOALS_AND_NAME}.set_index('team').goals"], ["teams.set_index('team').goals"]),
        (BY_GOALS_AND_NAME, [], ["teams.sort_values(['goals', 'team'])"]),
        ("teams.sort_values('goals', kind='stable')", [], [BY_GOALS_AND_NAME]),
        ("teams.copy(); x.sort_values('goals', inplace=True, ignore_index=True)", [BY_GOALS_AND_NAME], ["teams"]),
        ("pd.Series(list('abbcd')).value_counts()", ["pd.Series(list('dcbba')).value_counts()"], ["pd.Series(list('abbcd')).value_counts().sort_index()"]),
        ("teams.nlargest(4, 'goals').team.tolist()", ["list('fcad')"], ["list('dacf')"]),
        ("teams.nlargest(2, 'goals').team.tolist()", ["list('ac')", "list('fc')"], ["list('ad')"]),
        ("teams.set_index('team').goals.idxmin()", ["'b'", "'e'"], ["'d'"]),
        ("pd.Series(list('nnsseew')).value_counts().idxmax()", ["'n'", "'s'", "'e'"], ["'w'"]),
        ("(teams.goals < 2).idxmax()", ["1"], ["4"]),
        ("sorted(words, key=len)", ["['c', 'a', 'aa', 'bb', 'ccc']"], ["sorted(words)"]),
        ("sorted(sorted(words), key=len)", [], ["['c', 'a', 'aa', 'bb', 'ccc']"]),
        ("list(words); x.sort(key=len)", ["['c', 'a', 'bb', 'aa', 'ccc']"], ["words"]),
        ("Counter('abbcc').most_common()", ["[('c', 2), ('b', 2), ('a', 1)]"], ["[('a', 1), ('b', 2), ('c', 2)]"]),
        # An order that nobody chose.
        ("teams.groupby('size').goals.sum()", [f"{IN_SIZES}.groupby('size', observed=True).goals.sum()"], ["teams.groupby('size').goals.max()"]),
        (f"{IN_SIZES}.groupby('size', as_index=False, observed=True).goals.sum()", ["teams.groupby('size', as_index=False).goals.sum()"], []),
        ("teams.groupby('size').goals.sum().sort_values()", [], ["teams.groupby('size').goals.sum()[::-1]"]),
        ("teams['size'].unique()", ["sorted(set(teams['size']))"], ["['s', 'l']"]),
        ("teams.goals.tolist()", [], ["sorted(teams.goals)"]),
        ("teams[teams.goals > 1]", [], ["teams[teams.goals > 1][::-1]"]),
        # A type that nobody named.
        ("pd.crosstab(teams.goals, teams['size'])", ["pd.crosstab(teams.goals, teams['size']).to_numpy()"], ["pd.crosstab(teams['size'], teams.goals).to_numpy()"]),
    ],
)  # fmt: skip
def test_what_the_solution_leaves_open_passes_and_nothing_else_does(solution, right, wrong):
    judge = judge_with(f"x = {solution}")
    statuses = {code: judge(f"x = {code}") for code in (solution, *right, *wrong)}
    assert statuses == dict.fromkeys([solution, *right], "passed") | dict.fromkeys(wrong, "wrong")


@pytest.mark.parametrize(
    ("solution", "student", "asked"),
    [
        ("round(16 / 35, 2)", "16 / 35", {"decimals": 2}),
        ("round(16 / 35, 2)", "16 / 35", {"task": "Give the share, rounded to two places."}),
        ("round(16 / 35, 2)", "16 / 35", {"task": "Give the share (2dp)."}),
        ("round(16 / 35, 2)", "16 / 35", {"task": "Gib den Anteil an, gerundet."}),
        ("round(16 / 35, 2)", "16 / 35", {"mistakes": [{"value": "16 / 35", "say": "Round it."}]}),
        (BY_GOALS, BY_GOALS_AND_NAME, {"task": "Sort by goals, and keep tied teams as they are."}),
        ("teams.groupby('size').goals.sum()", "teams.groupby('size').goals.sum()[::-1]", {"task": "Sum them, in alphabetical order."}),
        ("teams[['goals']] * 2", "teams[['goals']].to_numpy() * 2", {"strict": True}),
        ("teams[['goals']] * 2", "teams[['goals']].to_numpy() * 2", {"task": "Make a DataFrame of twice the goals."}),
    ],
)  # fmt: skip
def test_what_is_asked_for_is_required(solution, student, asked):
    assert judge_with(f"x = {solution}")(f"x = {student}") == "passed"
    assert judge_with(f"x = {solution}", **asked)(f"x = {student}") == "wrong"


@pytest.mark.parametrize("task", ["Find the mean in round 1.", "Find the mean. Do not round."])
@pytest.mark.parametrize("solution", ["round(13 / 6)", "round(13 / 6, 2)"])
def test_a_task_that_does_not_ask_for_rounding_requires_none(task, solution):
    assert judge_with(f"x = {solution}", task)("x = 13 / 6") == "passed"


def test_counts_may_come_in_any_order_if_the_task_asks_for_none():
    judge = judge_with("x = teams['size'].value_counts()", "Count the teams of each size.")
    assert judge("x = teams.groupby('size').size()") == "passed"


def test_a_function_has_the_same_leeway_in_each_call():
    answer = {"name": "f", "inputs": "[(['bb', 'a', 'aa'],), (['a'],)]"}
    judge = judge_with("def f(xs): return [(x, round(len(x) / 3, 2)) for x in sorted(xs, key=len)]", answer=answer)
    assert judge("def f(xs): return [(x, len(x) / 3) for x in sorted(sorted(xs), key=len)]") == "passed"
    assert judge("def f(xs): return [(x, len(x) / 3) for x in xs]") == "wrong"


def test_other_right_values_pass_like_the_solutions():
    judge = judge_with("x = teams.goals.std()", also_right=["teams.goals.std(ddof=0)"], decimals=2)
    assert [judge(f"x = {code}") for code in ("0.98", "0.9", "teams.goals.std(ddof=0)", "0.97")] == [
        *("passed", "passed", "wrong", "wrong")
    ]


def test_another_right_value_that_cannot_be_evaluated_is_the_courses_fault():
    assert judge_with("x = 1", also_right=["team.goals"])("x = 1") == "fault"


@pytest.mark.parametrize("seed", range(4))
def test_a_sorted_list_passes_in_just_the_orders_that_are_sorted(seed):
    dice = random.Random(seed)
    goals = {name: dice.randint(0, 2) for name in "abcd"}
    judge = judge_with(f"x = pd.Series({goals}).sort_values(ascending=False).index.tolist()")
    for order in itertools.permutations(goals):
        is_sorted = all(goals[first] >= goals[second] for first, second in itertools.pairwise(order))
        assert (judge(f"x = {list(order)}") == "passed") == is_sorted, order
