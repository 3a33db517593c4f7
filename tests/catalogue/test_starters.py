import pytest
from helpers import make_course

from checker.catalogue.course import open_course
from checker.catalogue.starters import handed_out_cells


def starter_of(folder):
    return [cell.source for cell in handed_out_cells(open_course(folder), "lab.ipynb")]


def test_without_markers_a_starter_keeps_only_what_is_given(tmp_path):
    text = "exercises: [{id: 1, notebook: lab.ipynb, task: Do it., answers: [clean, f(1)]}]"
    cells = [
        "given = 1",
        "import pandas as pd\nraw = pd.read_csv('data/numbers.txt')\nstep = raw.dropna()\nclean = step",
        "clean['a'] = 1",
        'def f(x, y=2):\n    """Doc."""\n    return x',
    ]
    assert starter_of(make_course(tmp_path, text, cells))[1:] == [
        "given = 1",
        "### Exercise 1\n\nDo it.",
        "import pandas as pd\nraw = pd.read_csv('data/numbers.txt')\n\nclean = ...",
        "# Your code here",
        'def f(x, y=2):\n    """Doc."""\n    return ...',
        "from checker import check\n\ncheck(1)",
    ]


@pytest.mark.parametrize(
    ("answer", "cells", "starter"),
    [
        ("d", ["d = {}", "for x in [1]:\n    d[x] = x"], ["d = ...", "# Your code here"]),
        ("d", ["d = (1 +\n     2) # SOLUTION\nprint(d)"], ["d = ...\nprint(d)"]),
        ("d", ["d = 0\nfor x in [1]: # SOLUTION\n    d += x # SOLUTION"], ["d = 0\nd = ..."]),
        (
            "d['y']",
            ["d = read('data/numbers.txt')", "d['y'] = 1"],
            ["d = read('data/numbers.txt')", "# Your code here"],
        ),
    ],
)
def test_a_solution_goes_whole_and_what_is_given_stays(tmp_path, answer, cells, starter):
    course = make_course(tmp_path, f'exercises: [{{id: 1, notebook: lab.ipynb, answers: ["{answer}"]}}]', cells)
    built = starter_of(course)
    assert [cell for cell in built if not cell.startswith(("from checker", "###"))] == starter
