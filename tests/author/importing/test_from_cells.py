import pytest
import yaml
from assignments import imported, solution_notebook
from helpers import markdown

from checker.author.build import built_starter
from checker.author.new import draft_course
from checker.catalogue.answers.plot import PlotAnswer
from checker.catalogue.course import open_course


def test_regions_that_only_display_or_print_become_exercises(tmp_path, warm):
    def cells(double, following):
        return ["k = 4", markdown("Double it."), double, markdown("Print the next."), following]

    region = "### BEGIN SOLUTION\n{}\n### END SOLUTION"
    course = imported(tmp_path, warm, *cells(region.format("k * 2"), region.format("print(k + 1)")))
    assert course.scores(*cells("k + k", "print(5)")) == {"1": 1, "2": 1}
    assert course.scores(*cells("k", "print(6)")) == {"1": 0, "2": 0}


def test_without_markers_the_answers_are_what_cells_set_or_display(tmp_path, warm):
    load = "with open('data/numbers.txt') as file:\n    lines = file.readlines()"
    cells = [load, markdown("Set `total`."), "total = sum(map(int, lines))", markdown("Show the last."), "max(lines)"]
    course = imported(tmp_path, warm, *cells)
    first, second = yaml.safe_load((course.folder / "exercises.yaml").read_text())["exercises"]
    assert first["answers"] == [{"name": "total", "at": "cell"}]
    assert second["answers"] == [{"name": "the result", "cell": "shown"}]
    assert course.in_starter("sum(", "max(", "numbers.txt") == ["numbers.txt"]


@pytest.mark.parametrize("label", ["**Answer:** ", "Why?\n\n*Model answer*: ", "### Solution\n"])
def test_text_after_an_answers_label_becomes_the_rubric(tmp_path, label):
    draft = draft_course(tmp_path / "new", solution_notebook(tmp_path, markdown(f"{label}Because of Walden.")))
    assert draft.exercises[0].answers == [{"name": "your answer", "cell": "text", "review": "Because of Walden."}]
    assert b"Walden" not in built_starter(open_course(draft.folder), "hw.ipynb")


def test_without_markers_written_answers_are_kept_back_and_marked_by_hand(tmp_path, warm):
    course = imported(
        tmp_path,
        warm,
        *(markdown("Answer these: all of them."), markdown("**Answer:** Because of Walden.")),
        *(markdown("Set `why`."), "why = 'One very long loan pulls the mean up.'"),
        *(markdown("Set `n`."), markdown("Solution: take the root."), "n = 49 ** 0.5"),
    )
    result = course.result("why = 'An outlier drags it.'", "n = 7")
    assert course.in_starter("Walden", "long loan", "root", "all of them", "why = ...") == ["all of them", "why = ..."]
    assert [exercise.status for exercise in result.exercises] == ["not_attempted", "needs_review", "passed"]


def drafted(tmp_path, *cells):
    draft = draft_course(
        tmp_path / "new", solution_notebook(tmp_path, "import pandas as pd\ndf = pd.read_csv('a.csv')", *cells)
    )
    return [exercise.answers for exercise in draft.exercises], built_starter(open_course(draft.folder), "hw.ipynb")


def test_remarks_and_other_ways_belong_to_their_task_and_are_kept_back(tmp_path):
    answers, starter = drafted(
        tmp_path,
        *(markdown("1. What is the sum of each row?"), "df.sum(axis=1)", markdown("Nicer, by Walden:"), "df.T.sum()"),
        *(markdown("2. What is the mean?"), "df.mean()", markdown("A picture, for fun."), "df.plot()"),
        *(markdown("Now find the median."), "df.median()"),
        *(markdown("3. Plot the rows."), "df.plot()", markdown("Another way is to give the kind."), "df.plot(kind='line')"),
    )  # fmt: skip
    assert [answer["cell"] for [answer] in answers] == ["shown", "shown", "shown", "figure"]
    assert b"Walden" not in starter and b"median." in starter


@pytest.mark.parametrize(
    ("task", "strict"), [("Make the column an integer column.", "types"), ("Double the column.", None)]
)
def test_a_change_of_type_is_required_where_it_is_the_task(tmp_path, task, strict):
    [[answer]], _ = drafted(tmp_path, markdown(task), "df['n'] = (df.n * 2).astype(int)")
    assert (answer["name"], answer.get("strict")) == ("df", strict)


def test_a_cell_that_asks_for_code_begins_an_answer_and_may_hold_it(tmp_path, warm):
    prompt = "# CODE HERE"
    course = imported(tmp_path, warm, markdown("Show the square, then the cube."), prompt, "7 ** 2", prompt, "7 ** 3")
    cells = [markdown("Show the square, then the cube."), f"{prompt}\n7 * 7", "", f"{prompt}\n7 * 3", ""]
    assert course.scores(*cells) == {"1": 1, "2": 0}


@pytest.mark.slow
def test_a_task_that_asks_for_one_figure_is_judged_as_a_plot(tmp_path, warm):
    cells = [
        "import matplotlib.pyplot as plt",
        markdown("Plot the squares of 1, 2 and 3 as a line."),
        "plt.plot([1, 4, 9])",
    ]
    [answer] = open_course(imported(tmp_path, warm, *cells).folder).catalogue.exercises[0].answers
    assert isinstance(answer, PlotAnswer)
