import base64
import json
import zlib

import pytest
from helpers import cli, make_course, notebook, released_files, write

from checker.author.build import built_starter
from checker.author.checks import gives_away
from checker.catalogue.course import open_course
from checker.catalogue.shape import Exercise
from checker.notebooks.reading import read_notebook
from checker.values.capture import capture


def sources(data):
    return [cell.source for cell in read_notebook("a.ipynb", data).cells]


def test_a_release_holds_no_answer_and_works_alone(tmp_path):
    text = """
        files: [lib/tools.py]
        second_data: other
        exercises:
          - id: 1.10
            notebook: lab.ipynb
            answers:
              - {name: total, mistakes: [{value: total - SEVEN, say: A row is missing.}]}
              - {name: city, expect: Ouagadougou}
              - {name: why, review: Mentions aardvarks.}
          - id: "no"
            notebook: lab.ipynb
            solution: "def twice(x):\\n    return x + x"
            answers: [twice(2), {name: twice(None), raises: TypeError}, {name: twice(31337), hidden: true}]
          - {id: secret, notebook: lab.ipynb, hidden: true, answers: [twice(99991)]}
    """
    region = "### BEGIN SOLUTION\nSEVEN = 7\ntotal = sum(tools.load())\n### END SOLUTION"
    course = make_course(tmp_path / "course", text, ["import tools", region])
    write(course / "lib" / "tools.py", "def load(): return map(int, open('data/numbers.txt'))")
    write(course / "other" / "numbers.txt", "1\n")
    assert cli("release", tmp_path / "out", cwd=course).returncode == 0
    files = released_files(tmp_path / "out")
    usual = {"exercises.yaml", "exercises.key", "exercises/lab.ipynb", "data/numbers.txt", "tools.py"}
    assert set(files) == usual | {"colab/lab.ipynb"}
    secrets = (
        "SEVEN",
        "sum(",
        "Ouagadougou",
        "aardvarks",
        "x + x",
        "31337",
        "99991",
        "expect",
        "solution:",
        "TypeError",
    )
    assert not [word for word in secrets for content in files.values() if word.encode() in content]
    key = zlib.decompress(base64.b64decode(files["exercises.key"].partition(b"\n")[2]))
    assert b"Ouagadougou" in key and b"31337" not in key and b"62674" not in key

    mine = notebook(
        tmp_path / "a.ipynb", "import tools\ntotal, city, why = 25, 'Ouagadougou', 'So.'\ntwice = lambda x: 2 * x"
    )
    done = cli("exercise", "1.10", "no", "--notebook", mine, cwd=tmp_path / "out")
    assert (
        "A row is missing." in done.stdout
        and "city is right" in done.stdout
        and "(twice(2), twice(None)) is right" in done.stdout
    )
    assert "does not include a solution" in cli("solution", "no", "--yes", cwd=tmp_path / "out").stderr
    assert cli("release", tmp_path / "out", cwd=course).returncode == 2


def test_validate_reports_every_problem_at_once(tmp_path):
    text = """
        exercises:
          - {id: random, notebook: lab.ipynb, answers: [drawn]}
          - {id: free, notebook: lab.ipynb, answers: [given]}
          - {id: object, notebook: lab.ipynb, answers: [thing]}
          - {id: bound, notebook: lab.ipynb, answers: [{name: total / 100, at_least: 0.9}]}
          - id: words
            notebook: lab.ipynb
            hints: [It is 32., Sort first, then add.]
            answers:
              - name: total
                mistakes:
                  - {value: 30 + 2, say: Same.}
                  - {value: 5, say: First.}
                  - {value: 10 / 2, say: Shadowed.}
                  - {value: nowhere + 1, say: Broken.}
          - {id: prints, notebook: lab.ipynb, solution: "def hello(): print('hi')", answers: [hello(), {name: hello(1), raises: TypeError}, {name: helo(), raises: KeyError}]}
          - {id: idle, notebook: lab.ipynb, solution: "w, n = 'a', [1]", any_order: true, decimals: 1, answers: [{name: w, tolerance: 1}, "n[0]", n.sort()]}
          - {id: fails, notebook: other.ipynb, solution: x = 1 / 0, answers: [x]}
    """
    cells = ["import numpy\ndrawn = numpy.random.rand()", "given, total, thing = 1, 32, object()"]
    course = make_course(tmp_path / "course", text, cells)
    notebook(course / "exercises" / "lab.ipynb", "given = 1", "assert total == 32")
    done = cli("validate", "--json", cwd=course)
    problems = json.loads(done.stdout)["problems"]
    expected = [
        "drawn differs between two runs. It needs a seed", "starter already earns given", "thing cannot be checked",
        "an assert in the starter", "does not earn total / 100", "hint 1 contains the answer", "(`30 + 2`) does not differ",
        "(`10 / 2`) does not get its own message", "(`nowhere + 1`) cannot be evaluated",
        "solution of exercise fails, line 1 stopped with ZeroDivisionError", "hello() tests nothing",
    ]  # fmt: skip
    assert [words for words in expected if not any(words in problem for problem in problems)] == [], problems
    assert (done.returncode, len(problems)) == (1, len(expected))
    assert any("the solution has no helo" in note for note in json.loads(done.stdout)["notes"])
    assert any('"Sort first" may have been cut' in note for note in json.loads(done.stdout)["notes"])
    assert [note.partition("idle: ")[2] for note in json.loads(done.stdout)["notes"] if "idle" in note] == [
        "`tolerance` has no effect on w. Remove it.",
        "`any_order` has no effect on any of its answers. Remove it.",
    ]
    assert cli("release", tmp_path / "out", cwd=course).returncode == 1 and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "value", "leaks"),
    [("About 0.46.", 0.4569, True), ("Say 45.7%.", 0.457, True), ("Use 3 decimals.", 3, False), ("It is 4.", 4, True),
     ("Between 0 and 1.", 1, False), ("F1 of x_1.", 1, False), ("Try paris.", "Paris", True), ("Not 14.", 4, False),
     ("Near 12,345.", 12345, True)],
)  # fmt: skip
def test_what_counts_as_giving_the_answer_away(text, value, leaks):
    exercise = Exercise(id="1", notebook="a.ipynb", task="At cut-off 3.", answers=["x"])
    assert gives_away(text, capture(value), exercise.answers[0], exercise) == leaks


@pytest.mark.parametrize("name", ["lab.ipynb", "lab.py"])
def test_build_replaces_its_own_starter_and_never_an_edited_one(tmp_path, name):
    text = f"exercises: [{{id: 1, notebook: {name}, task: First., solution: x = 1, answers: [x]}}]"
    course, starter = make_course(tmp_path, text, None), tmp_path / "exercises" / name
    assert cli("build", cwd=course).returncode == 0
    write(course / "exercises.yaml", text.replace("First.", "Second."))
    assert cli("build", cwd=course).returncode == 0 and "Second." in starter.read_text()
    write(starter, edited := starter.read_text().replace("x = ...", "x = 5"))
    assert cli("build", cwd=course).returncode == 2 and starter.read_text() == edited
    assert cli("build", "--force", cwd=course).returncode == 0 and "x = ..." in starter.read_text()


def test_without_markers_a_starter_keeps_only_what_is_given(tmp_path):
    text = "exercises: [{id: 1, notebook: lab.ipynb, task: Do it., answers: [clean, f(1)]}]"
    cells = [
        "given = 1",
        "import pandas as pd\nraw = pd.read_csv('data/numbers.txt')\nstep = raw.dropna()\nclean = step",
        "clean['a'] = 1",
        'def f(x, y=2):\n    """Doc."""\n    return x',
    ]
    assert sources(built_starter(open_course(make_course(tmp_path, text, cells)), "lab.ipynb"))[1:] == [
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
    built = sources(built_starter(open_course(course), "lab.ipynb"))
    assert [cell for cell in built if not cell.startswith(("from checker", "###"))] == starter
