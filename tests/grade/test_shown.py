"""A plain notebook is imported, and answers that a cell shows are judged as a reader would judge them."""

import pytest
from assignments import imported
from helpers import markdown

LOAD = """\
import pandas as pd
teams = pd.DataFrame({
    "team": ["Ash", "Birch", "Cedar", "Dale", "Elm", "Fir", "Glen"], "town": ["York", "York", "Hull", "Bath", "Hull", "York", "Bath"],
    "goals": [310, 120, 470, 250, 180, 390, 205], "cards": [4, 9, 2, 7, 3, 5, 8],
})"""
MEANS = "teams.groupby('town').goals.mean()"
RANKED = "teams.groupby('town').sum().sort_values('goals', ascending=False)"

# A task, its solution, and students' cells by the status that they earn.
CASES = [
    ("Keep the teams with few cards.", "teams[teams.cards < 9].head()", {
        "passed": ["teams[teams.cards < 9]", "teams[teams.cards < 9].tail(2)", "few = teams.query('cards < 9')"],
        "wrong": ["teams[teams.cards.between(0, 7)].head()", "teams[teams.cards < 9][:4]", "teams", "teams[teams.cards < 9].goals"],
    }),
    ("See the first 3 rows.", "teams.head(3)", {
        "passed": ["teams[:3]", "print(teams.head(3).to_string())"], "wrong": ["teams", "teams.head()", "teams.tail(3)", "top = teams.head(3)"],
    }),
    ("What is the mean of the goals in each town?", MEANS, {
        "passed": [f"{MEANS}.reset_index()", f"{MEANS}.round(2).to_dict()", "teams.groupby('town').agg({'goals': ['mean']})", f"{MEANS}.sort_values()"],
        "needs_review": ["teams.groupby('town').goals.describe()", f"{MEANS}.max()"],
        "wrong": ["teams.groupby('town').goals.max()", f"{MEANS}.set_axis(['Hull', 'York', 'Bath'])"],
    }),
    ("What is the mean of the cards?", "print(f'The mean is {teams.cards.mean():.1f} cards.')", {
        "passed": ["teams.cards.mean()", "print('Cards: ' + str(round(teams.cards.mean(), 2)))", "print('%.3f' % teams.cards.mean())", "teams.cards.describe()"],
        "needs_review": ["print('It is 5.43')", "for n in range(500, 600): print(n / 100)"],
        "error": ["print('Cards: ' + teams.cards.mean())"],
        "wrong": ["teams.cards.median()", "round(teams.cards.mean())", "mean = teams.cards.mean()\nmean * 2"],
    }),
    ("How many teams are from York?", "teams[teams.town == 'York'].count()", {
        "passed": ["(teams.town == 'York').sum()", "teams[teams.town == 'York'].shape"], "wrong": ["len(teams)", "print('Not 3 but', len(teams))"],
    }),
    ("How many rows and columns are there?", "teams.info()", {
        "passed": ["teams.shape", "teams.info()", "print(len(teams), 'by', len(teams.columns))"],
        "needs_review": ["len(teams)"], "wrong": ["print(len(teams), teams.size)"],
    }),
    ("Which town has the most goals?", f"{RANKED}.head(1)", {
        "passed": [f"{RANKED}.index[0]", "teams.groupby('town').goals.sum().nlargest(1)", f"{RANKED}.goals"],
        "wrong": [f"{RANKED}.tail(1)", f"{RANKED}.index[1]", "teams.groupby('town').cards.max().nlargest(1)"],
    }),
    ("What percentage of the teams is from Hull?", "(teams.town == 'Hull').mean()", {
        "passed": ["100 * 2 / 7", "print(f'{2 / 7:.1%}')"], "wrong": ["100 * 3 / 7", "2"],
    }),
    ("Lay the goals out with a column for each town.", "teams.groupby(['team', 'town']).goals.sum().unstack(fill_value=0)", {
        "passed": ["teams.pivot_table('goals', 'team', 'town', fill_value=0)"], "wrong": ["teams.groupby(['team', 'town']).goals.sum()"],
    }),
    ("Find the goals for each card of each team.", "for team in teams.itertuples():\n    print(team.team, team.goals, team.goals / team.cards)", {
        "passed": ["teams.assign(ratio=teams.goals / teams.cards)", "for _, t in teams.iterrows(): print(f'{t.team}: {t.goals}, or {t.goals / t.cards:.1f}')"],
        "wrong": ["teams.assign(ratio=teams.cards / teams.goals)"],
    }),
    ("What are the mean cards? Round to two decimals.", "print('Mean:', round(teams.cards.mean(), 2))", {
        "passed": ["print(f'{teams.cards.mean():.2f}')", "print('{1} {0:.2f}'.format(teams.cards.mean(), 'It is'))", "print('%s %.2f' % (teams.town[0], teams.cards.mean()))"],
        "wrong": ["teams.cards.mean()", "print(f'{teams.cards.mean():.1f}')"],
    }),
    ("Which town has the fewest cards?", "teams.groupby('town').cards.sum()", {
        "passed": ["teams.groupby('town').cards.sum().idxmin()", "teams.groupby('town').cards.sum().nsmallest(1)"],
        "needs_review": ["teams.groupby('town').cards.sum().idxmax()"],
    }),
    ("Show the first four multiples of five.", "for n in range(1, 5):\n    print(5 * n)", {
        "passed": ["for n in range(5, 21, 5): print(n)"], "wrong": ["print(20)", "for n in range(6): print(5 * n)", "for n in range(20, 0, -5): print(n)"],
    }),
    ("Find the numbers below 20 that seven divides.", "[n for n in range(1, 20) if n % 7 == 0]", {
        "passed": ["print(7); print(14)"], "wrong": ["[7, 14, 21]"], "needs_review": ["[14, 7]"],
    }),
    ("Show the larger of 12 and 30.", "max(12, 30)", {
        "passed": ["print('Of', 12, 'and', 30, 'it is', max(12, 30))"], "needs_review": ["print('Of', 12, 'and', 30, 'it is', min(12, 30))", "[12, 30]"],
    }),
    ("Calculate the lowest, highest goals.", "print('Low', teams.goals.min())\nprint('High', teams.goals.max())", {
        "passed": ["teams.goals.min(), teams.goals.max()", "teams.goals.agg(['max', 'min'])"],
        "needs_review": ["print('Low', teams.goals.max(), 'High', teams.goals.min())", "teams.goals.max()"],
        "wrong": ["print(teams.goals.mean(), teams.goals.max())"],
    }),
    ("Sort the teams by goals and show the highest five.", "teams.sort_values('goals', ascending=False).head()", {
        "passed": ["teams.nlargest(5, 'goals')"], "wrong": ["teams.sort_values('goals', ascending=False).tail()"],
    }),
    ("What are the most cards?", "teams.cards.max()", {
        "passed": ["print(teams.cards.max(), 'of', teams.cards.sum())"], "needs_review": ["[[teams.cards.max()]]", "print('Most', teams.cards.min(), 'Fewest', teams.cards.max())"],
    }),
    ("Check whether Ash and Birch have many goals.", "print(teams.goals[0] > 200)\nprint(teams.goals[1] > 200)", {
        "passed": ["print(True, False)"], "needs_review": ["print(False, True)"],
    }),
    ("How many teams are from York, and how many not?", "display(((teams.town == 'York').sum(), (teams.town != 'York').sum()))\nteams.town.eq('York').value_counts(ascending=True)", {
        "passed": ["print(3, 'are, and', 4, 'are not')", "(teams.town == 'York').value_counts()"], "needs_review": ["print(4, 'are, and', 3, 'are not')"],
    }),
    ("Is 17 even or odd?", "n = 17\nif n % 2:\n    print(n, 'is odd')\nelse:\n    print(n, 'is even')", {
        "passed": ["print('17 is odd')"], "wrong": ["print(17, 'is even')"],
    }),
    ("Print the total of the goals.", "print('Total:', teams.goals.sum())", {"passed": ["print(sum(teams.goals))"], "wrong": ["print('Total:', len(teams))"]}),
    ("Do all teams come from one town?", "teams.town.unique()", {"passed": ["teams.town.value_counts()"], "needs_review": ["teams.town.nunique() == 1"]}),
    ("Is the mean above 200 goals?", "teams.goals.mean() > 200", {"passed": ["print(True)"], "wrong": ["print(True); print(False)", "1"]}),
]  # fmt: skip


@pytest.mark.parametrize("cases", [CASES[:4], pytest.param(CASES[4:], marks=pytest.mark.slow)], ids=["first", "others"])
def test_a_shown_value_passes_in_any_form_that_gives_a_reader_the_same_facts(tmp_path, warm, cases):
    def cells(codes):
        return [LOAD, *(cell for (task, *_), code in zip(cases, codes, strict=True) for cell in (markdown(task), code))]

    course = imported(tmp_path, warm, *cells(solution for _, solution, _ in cases))
    tries = [[(code, status) for status, codes in by_status.items() for code in codes] for *_, by_status in cases]
    got, wanted = {}, {}
    for turn in range(max(map(len, tries))):
        chosen = [its[turn % len(its)] for its in tries]
        result = course.result(*cells(code for code, _ in chosen))
        for exercise, (code, status) in zip(result.exercises, chosen, strict=True):
            got[exercise.id, code], wanted[exercise.id, code] = exercise.status, status
    assert {case: status for case, status in got.items() if status != wanted[case]} == {}


@pytest.mark.parametrize("prose", [[], [markdown("Add a column `double` with twice the goals.")]])
def test_a_change_and_its_preview_are_one_exercise_about_the_whole_table(tmp_path, warm, prose):
    load = "import pandas as pd\nteams = pd.read_csv('data/numbers.txt', names=['goals'])"
    seven = "teams = pd.concat([teams] * 3, ignore_index=True)"
    change = "teams['double'] = teams.goals * 2"
    course = imported(tmp_path, warm, load, *prose, f"{seven}\n{change}", "teams.head()")
    assert course.scores(load, *prose, f"{seven}\n{change}", "teams") == {"1": 1}
    assert course.scores(load, *prose, f"{seven}\n{change}\nteams.loc[7, 'double'] = 0", "teams.head()") == {"1": 0}


def test_a_table_that_is_changed_may_have_another_name_and_must_be_kept(tmp_path, warm):
    def cells(load, first, second):
        return [load, markdown("Delete the first row."), first, markdown("Now double it."), second]

    load = "import pandas as pd\nteams = pd.read_csv('data/numbers.txt', names=['goals'])"
    course = imported(tmp_path, warm, *cells(load, "teams = teams[1:]\nteams.head()", "teams = teams * 2"))
    own = load.replace("teams", "df")
    assert course.scores(*cells(own, "df = df.drop(0)", "df += df")) == {"1": 1, "2": 1}
    assert course.scores(*cells(own, "df.drop(0)", "df = df.drop(0) * 2")) == {"1": 0, "2": 1}


def test_an_exercise_on_a_table_is_judged_by_its_own_columns(tmp_path, warm):
    def cells(*codes):
        tasks = [
            "Add the column `double`.",
            "Add the column `half`.",
            "Keep the rows with many goals.",
            "Drop the column `half`.",
        ]
        load = "import pandas as pd\nteams = pd.read_csv('data/numbers.txt', names=['goals'])"
        return [load, *(cell for task, code in zip(tasks, codes, strict=True) for cell in (markdown(task), code))]

    double, half, many = (
        "teams['double'] = teams.goals * 2",
        "teams['half'] = teams.goals / 2",
        "teams[teams.goals > 7]",
    )
    course = imported(tmp_path, warm, *cells(double, half, many, "del teams['half']"))
    assert course.scores(*cells("teams['double'] = 0", f"teams['own'] = 1; {half}", many, "pass")) == {
        "1": 0,
        "2": 1,
        "3": 1,
        "4": 0,
    }
    assert course.scores(*cells(double, "teams['half'] = 0", "teams", "teams.drop(columns='half')")) == {
        "1": 1,
        "2": 0,
        "3": 0,
        "4": 0,
    }
