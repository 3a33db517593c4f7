"""Made-up mistakes, each in a notebook that is otherwise right. `wrong >> right` marks where the two differ."""

import re

import pytest
from without_kernel import NOTEBOOK, course_of, key_for, notebook_of, run_here

from checker.grade.grader import NO_OPENINGS, Grader, with_causes
from checker.grade.starters import Openings
from checker.kernel.observation import Failure, Observation, Reading
from checker.notebooks.cells import Submission

DATA = """import numpy as np, pandas as pd
rides = pd.DataFrame({
    'zone': ['a', 'B ', 'b', 'a', 'c', 'a'] * 50,
    'mins': [n * 7 % 45 + 0.5 * (n % 2) for n in range(300)],
    'fare': [None if n % 11 == 0 else n * 13 % 29 / 3 for n in range(300)],
})
xs = [31.5, 2.25, 17.125, 2.25, 40.0, 8.5]"""
CALLS = ["f([3, 11, 7])", "f([50, 20, 90, 40])", "f([8])", "f([6, 6, 1])"]

# After an opening, as in a class, the likely edits are tried first. That often spares the others.
DATA_IS_GIVEN = Openings(given={NOTEBOOK: [DATA]}, variables={NOTEBOOK: ["x"]})


def version(code, side):
    return re.sub(r"<<(.*?) ?>> ?(.*?)>>", lambda marked: marked[side], code, flags=re.DOTALL)


def graded(cells, *exercises, ids=(), runner=run_here, openings=NO_OPENINGS, **top):
    """The result for the wrong version of the cells. Each exercise is a list of its answers."""
    course = course_of(*({"answers": answers} for answers in exercises), **top)
    key = key_for(course, [DATA, *(version(cell, 2) for cell in cells)])
    grader = Grader(course, course.exercises(ids, hidden=True), key)
    submission = Submission(notebook_of([DATA, *(version(cell, 1) for cell in cells)]))
    return grader.grade({NOTEBOOK: submission}, runner, [with_causes], openings).result


def lines_of(result):
    return [line.text for exercise in result.exercises for line in exercise.lines() if line.status != "passed"]


def function(*lines):
    return "\n    ".join(["def f(ns):", *lines])


# Each with the kind of its cause, and its line.
VALUES = {
    "a boundary": ("x = (rides.mins <<> >> >=>> 14).sum()", "comparison", 1),
    "or for and": ("long = rides.mins > 20\nx = rides.fare[long <<| >> &>> (rides.zone == 'a')].sum()", "logic", 2),
    "a negation": ("long = rides.mins > 20\nx = rides.fare[<< >> ~>>long].mean()", "condition", 2),
    "a division": ("x = sum(xs) <<// >> />> 7", "operator", 1),
    "a caret": ("n = len(rides)\nx = n <<^ >> **>> 2", "operator", 2),
    "brackets": ("x = <<xs[0] + xs[2] >> (xs[0] + xs[2])>> / 2", "brackets", 1),
    "brackets before two factors": ("x = <<xs[0] - 32 >> (xs[0] - 32)>> * 5 / 9", "brackets", 1),
    "brackets between conditions": ("a, b = rides.zone == 'a', rides.zone == 'b'\nx = rides.fare[<<a | b >> (a | b)>> & (rides.mins > 20)].sum()", "brackets", 2),
    "the whole table for a group": ("x = {z: <<rides >> g>>.mins.sum() for z, g in rides.groupby('zone')}", "variable", 1),
    "a method in a chain of lines": ("x = (\n    rides.groupby('zone')\n    .fare\n    .<<mean >> median>>()\n)", "method", 4),
    "a position": ("x = sorted(xs)[<<4 >> 3>>] * 2", "position", 1),
    "a slice": ("x = sum(xs[:<<2 >> 3>>])", "off_by_one", 1),
    "a share for a percentage": ("x = np.percentile(xs, <<0.7 >> 70>>)", "method", 1),
    "a similar method": ("x = rides.fare.<<mean >> median>>()", "method", 1),
    "a method by its name": ("x = rides.groupby('zone').fare.agg(<<'sum' >> 'mean'>>)", "method", 1),
    "an option left out": ("x = np.std(xs<< >> , ddof=1>>)", "option", 1),
    "an option too many": ("x = sorted(xs<<, reverse=True >> >>)[:3]", "option", 1),
    "an axis left out twice": ("m = np.reshape(xs, (3, 2))\nx = m - <<m.min() >> m.min(axis=0)>> / <<m.max() >> m.max(axis=0)>>", "option", 2),
    "exchanged arguments": ("x = np.divide(<<xs[0], xs[2] >> xs[2], xs[0]>>)", "order", 1),
    "a step too many": ("x = rides.fare<<.fillna(0) >> >>.mean()", "extra_step", 1),
    "a step left out": ("x = rides.zone.str.lower()<< >> .str.strip()>>", "missing_step", 1),
    "another variable": ("paid = rides.dropna()\nx = <<rides >> paid>>.mins.sum()", "variable", 2),
    "another column": ("y = rides['fare']\nx = rides[<<'fare' >> 'mins'>>].sum()\nz = rides['mins']", "column", 2),
    "letter case": ("x = rides.mins[rides.zone == <<'A' >> 'a'>>].sum()", "text", 1),
    "a total that is replaced": ("x = 0\nfor n in xs:\n    x <<= >> +=>> n", "accumulation", 3),
    "a line outside its loop": ("x = []\nfor n in xs:\n    m = n * 2<<\n >> ; >>x.append(m)", "indentation", 4),
    "a result that nothing keeps": ("x = rides[['zone']]\n<< >> x = >>x.drop_duplicates()", "discarded", 2),
    "a large table": ("x = rides.sort_values(['mins', 'fare']<< >> , ascending=False>>)", "option", 1),
    "None from sort": ("x = <<xs.sort() >> sorted(xs)>>", "gives_none", 1),
    "None from inplace": ("x = rides.dropna(<<inplace=True >> >>)", "gives_none", 1),
    "equal to NaN": ("x = (<<rides.fare == np.nan >> rides.fare.isna()>>).sum()", "nan", 1),
    "and between columns": ("x = ((rides.mins > 3) <<and >> &>> (rides.fare > 3)).sum()", "logic", 1),
    "or with a bare text": ("x = [z for z in 'abc' if z == 'a' or << >> z == >>'b']", "logic", 1),
    "a change to a row from iterrows": ("x = rides.copy()\nfor n, row in x.iterrows():\n    <<row['mins'] >> x.loc[n, 'mins']>> = 1.5", "lost_write", 3),
    "a change to the loop's variable": ("x = list(xs)\nfor n in <<x >> range(6)>>:\n    <<n >> x[n]>> *= 2", "lost_write", 3),
    "the value for its position": ("x = pd.Series(xs[:4]).<<min >> idxmin>>()", "method", 1),
    "a built-in used again": ("<<sum >> total>> = 3\nx = sum(xs)", "shadowed", 1),
    "a line that failed": ("x = rides.copy()\nx['mins'] = x[<<'Mins' >> 'mins'>>] * 2", "error", 2),
    "an error inside a function": ("def g(k):\n    return xs[k]\nx = g(<<9 >> 1>>)", "error", 2),
}  # fmt: skip
FUNCTIONS = {
    "a return inside the loop": (function("t = 0", "for n in ns:", "    t += n", "<<    return t >> return t>>"), "early_return", 3),
    "a reset inside the loop": (function("<<for n in ns:\n        t = 0 >> t = 0\n    for n in ns:>>", "    t += n", "return t"), "accumulation", 3),
    "a range": (function("return sum(ns[i] for i in range(<<1 >> 0>>, len(ns)))"), "off_by_one", 2),
    "a return at the first repeat": (function("out = []", "for n in ns:", "    if n not in out:", "        out.append(n)", "<<    else:\n            return out >> return out>>"), "indentation", 7),
    "if for elif": (function("t = sum(ns)", "if t > 100:", "    t = t / 7", "<<if >> elif>> t > 10:", "    t = t * 1.5", "return t"), "control_flow", 5),
    "elif for if": (function("t = sum(ns)", "if t > 100:", "    t = t / 7", "<<elif >> if>> t > 10:", "    t = t * 1.5", "return t"), "control_flow", 5),
    "a print": (function("<<print(sum(ns)) >> return sum(ns)>>"), "prints", 2),
    "no return": (function("t = sum(ns)", "<<pass >> return t>>"), "missing_return", 3),
    "return of sort": (function("return <<ns.sort() >> sorted(ns)>>"), "gives_none", 2),
    "an item for a list": (function("out = []", "for n in ns:", "    out += <<n >> [n]>>", "return out"), "option", 4),
    "the other end": (function("return <<min >> max>>(ns)"), "method", 2),
    "None for a case": (function("if len(ns) == 1:", "    return <<None >> 0>>", "return sum(ns)"), "missing_return", 3),
    "the last item for the best": (function("out, best = [], ns[0]", "for n in ns:", "    best = max(best, n)", "out.append(<<n >> best * 3>>)", "return out"), "variable", 5),
    "an unset local": (function("<<pass >> t = 0>>", "t += sum(ns)", "return t"), "error", 3),
    "the input unchanged": (function("return <<ns >> [n * n + 1 for n in ns]>>"), "unchanged", 1),
}  # fmt: skip


@pytest.mark.parametrize("name", [*VALUES, *FUNCTIONS])
def test_the_cause_is_located_and_told_once(name, snapshot):
    code, kind, line = {**VALUES, **FUNCTIONS}[name]
    result = graded([code], ["x"] if name in VALUES else CALLS)
    [cause] = {answer.cause for answer in result.exercises[0].answers if answer.status != "passed"}
    assert (cause.kind, cause.cell, cause.line) == (kind, 2, line)
    assert len([text for text in lines_of(result) if "not right either" not in text]) == 1
    assert lines_of(result) == snapshot


@pytest.mark.parametrize("name", [*VALUES, *FUNCTIONS])
def test_right_code_runs_once_and_hears_nothing(name):
    jobs = []
    code = version({**VALUES, **FUNCTIONS}[name][0], 2)
    result = graded([code], ["x"] if name in VALUES else CALLS, runner=lambda job: jobs.append(job) or run_here(job))
    assert (len(jobs), lines_of(result), result.notes) == (1, [], ())


@pytest.mark.parametrize("name", ["a slice", "a total that is replaced", "a position"])
def test_the_same_is_said_with_and_without_an_opening(name):
    cells = [VALUES[name][0]]
    assert lines_of(graded(cells, ["x"])) == lines_of(graded(cells, ["x"], openings=DATA_IS_GIVEN))


IN_DOUBT = {
    "a truth value": "x = <<xs[0] < xs[1] >> len(xs) == 6>>",
    "a small count": "x = <<sum(n > 20 for n in xs) >> 3>>",
    "a number that was typed in": "x = <<4710 >> 4711>>",
    "no small edit mends it": "x = <<sum(xs) >> max(xs) * 1.37>>",
    "code with effects": "import os\nx = <<sum >> max>>(xs) + (os.getpid() * 0)",
}


@pytest.mark.parametrize("name", IN_DOUBT)
def test_in_doubt_nothing_is_said(name):
    [answer] = graded([IN_DOUBT[name]], ["x"]).exercises[0].answers
    assert answer.cause is None and answer.message.endswith("which is not right.")


def test_a_nested_empty_list_is_not_transposed():
    [message] = lines_of(graded([function("return <<[ns] >> ns[::2]>>")], ["f([])"]))
    assert "each row" not in message


def test_sorting_the_input_is_not_offered_for_a_faulty_sort():
    faulty = "<<for n in ns:\n        out.insert(0, n) >> out = sorted(ns, reverse=True)>>"
    result = graded([function("out = []", faulty, "return out")], CALLS)
    assert not any("Look at `ns`" in line for line in lines_of(result))


def test_only_the_empty_input_fails():
    result = graded([function("return ns[0]<< >>  if ns else 0>>")], [*CALLS, "f([])"])
    assert result.exercises[0].answers[-1].cause.model_dump() == {"cell": 2, "line": 2, "kind": "empty_input"}


def test_an_endless_edit_is_cut_short():
    code = function("i = t = 0", "while i < len(ns):", "    t <<-= >> +=>> ns[i]", "    i += 1", "return t")
    assert "`-=` in cell 2, line 4" in lines_of(graded([code], CALLS))[0]


CHAIN = [
    "paid = rides[rides.mins <<> >> >=>> 14]",
    "mean = paid.fare.mean()",
    "total = paid.fare.sum() * <<3.7 >> 1.1>>",
]


def test_later_answers_point_to_the_first_wrong_one(snapshot):
    result = graded(CHAIN, ["paid"], ["mean"], ["total"])
    assert [exercise.answers[0].follows_from for exercise in result.exercises] == [None, "paid", "paid"]
    assert ["looks right" in line for line in lines_of(result)] == [False, True, False]
    assert lines_of(result) == snapshot
    assert lines_of(graded(CHAIN, ["paid"], ["mean"], ["total"], ids=["2"])) == lines_of(result)[1:2]


def test_an_answer_that_the_earlier_slip_does_not_touch_has_its_own_message():
    cells = ["t = rides.assign(rate=rides.fare <<* >> />> 3)", "x = t.mins.sum() * <<3.7 >> 1.1>>"]
    assert graded(cells, ["t"], ["x"]).exercises[1].answers[0].follows_from is None


def test_one_error_is_told_once():
    result = graded(
        ["t = rides[<<'Fare' >> 'fare'>>]", "a, b = t.sum(), t.min()", "c = a * 2"], ["t"], ["a", "b"], ["c"]
    )
    assert sum("KeyError" in line for line in lines_of(result)) == 1 and len(lines_of(result)) == 3
    assert {answer.status for exercise in result.exercises for answer in exercise.answers} == {"error"}


def test_a_hidden_answer_is_neither_searched_nor_named():
    result = graded(CHAIN[:2], [{"name": "paid", "hidden": True}], ["mean"])
    hidden, shown = (exercise.answers[0] for exercise in result.exercises)
    assert (hidden.cause, shown.follows_from, shown.cause.kind) == (None, None, "comparison")


def test_without_explanations_there_are_only_verdicts_and_errors():
    jobs = []
    cells = [*CHAIN[:2], "bad = <<1 / 0 >> 1>>", "share = <<25.0 >> 0.25>>"]
    result = graded(
        cells, ["paid", "mean", "bad", "share"], explain=False, runner=lambda job: jobs.append(job) or run_here(job)
    )
    assert len(jobs) == 1 and lines_of(result) == [
        "Not yet: paid is not right.",
        "Not yet: mean is not right.",
        "Not yet: bad was never set, because cell 4, line 1 stopped with ZeroDivisionError: division by zero.",
        "Not yet: share is not right.",
    ]


def test_the_search_holds_no_right_value_and_changes_no_score():
    jobs = []
    result = graded(["x = sum(xs) * <<2 >> 3>>"], ["x"], runner=lambda job: jobs.append(job) or run_here(job))
    assert result.score == 0 and result.exercises[0].answers[0].cause.kind == "number"
    assert jobs[1].is_search and "304.875" not in repr(jobs) and "304" not in lines_of(result)[0]


OTHER_MESSAGES = {
    "calls are not exchanged": (["even = lambda n: n % 2 == <<1 >> 0>>"], ["even(2)", "even(3)"]),
    "a placeholder above": (["<<a, b = ... >> a, b = 1, 2>>\nx = a + b"], ["x"]),
    "a placeholder in the cell above": (["<<a, b = ... >> a, b = 1, 2>>", "x = a + b"], ["x"]),
    "a choice without quotes": (["x = <<true positive >> 'true positive'>>"], [{"name": "x", "choices": ["true positive", "no"]}]),
    "one word without quotes": (["x = <<no >> 'no'>>"], [{"name": "x", "choices": ["true positive", "no"]}]),
    "a later cell sets another answer's value": (["p, r = <<0.5 >> 0.25>>, 0.75", "<<r = 0.25 >> pass>>"], ["p", "r"]),
    "a change through another name": (["x = [1, 2]", "y = <<x >> x.copy()>>\ny.append(3)"], ["x"]),
    "an untouched exercise": (["a = <<... >> 1>>\nb = <<... >> 2>>\nc = <<... >> 3>>"], ["a", "b", "c"]),
}  # fmt: skip


@pytest.mark.parametrize("name", OTHER_MESSAGES)
def test_a_message_that_once_misled(name, snapshot):
    lines = lines_of(graded(*OTHER_MESSAGES[name]))
    assert not re.search(r"each of the two|inside a function|SyntaxError|0\.25", " ".join(lines))
    assert lines == snapshot


# Each with its sentence for all but the first answer.
SEVERAL = {
    "one edit mends them": ([function("return <<min >> max>>(ns)")], CALLS, "for the same reason"),
    "one error stops them": ([function("return ns[<<9 >> 0>>] * <<1 >> 1.37>>")], CALLS, "for the same reason"),
    "nothing shows that one slip explains them": (
        [function("if len(ns) == 1:", "    return <<77 >> 13.1>>", "for n in ns:", "    return <<n >> sum(ns) * 1.37>>")],
        CALLS, "Begin with f([8]).",
    ),
    "two edits in one line": (["a, b = <<min >> max>>(xs), <<sum >> min>>(xs)"], ["a", "b"], "Look at `sum`"),
    "two errors in one line": (
        [function("return <<ns[3] / (ns[0] - 50) >> sum(ns) * 1.37>>")], CALLS[:2], "stopped with ZeroDivisionError",
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", SEVERAL)
def test_answers_have_the_same_reason_only_where_that_was_shown(name):
    cells, answers, words = SEVERAL[name]
    _, second = lines_of(graded(cells, answers))
    assert words in second


def test_a_method_is_not_judged_by_its_name_alone():
    own = "class Tree:\n    def insert(self, n):\n        return <<None >> n * 7.1>>\nx = Tree().insert(3)"
    of_a_library = "x = rides.columns.insert(0, <<'a' >> 'no'>>)"
    assert not any("in place" in line for code in (own, of_a_library) for line in lines_of(graded([code], ["x"])))


def test_an_exception_in_the_kernels_search_is_logged(logged_errors):
    def failing(job):
        broken = Reading(failure=Failure(cause="exception", type="KeyError", message="304.875"))
        return Observation(readings={"0": broken}) if job.is_search else run_here(job)

    assert lines_of(graded(["x = sum(xs) * <<2 >> 3>>"], ["x"], runner=failing))[0].endswith("which is not right.")
    assert logged_errors.pop().startswith("Looking for causes failed with KeyError in the kernel.")
