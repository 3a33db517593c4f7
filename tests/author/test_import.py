"""Courses for nbgrader and otter, all made up, and notebooks without markers."""

import json
import textwrap

import pytest
import yaml
from helpers import CONFINEMENT, LOAD, answers, cli, make_course, markdown, notebook, snapshot, write

from checker.author.build import build_starters, built_starter
from checker.author.importing.importer import closing_lines, import_course
from checker.catalogue.course import open_course
from checker.errors import Unusable
from checker.notebooks.reading import read_notebook
from checker.run.runner import run
from checker.student.checking import check_work


def role(source, id, kind="code", **flags):
    return {"cell_type": kind, "source": textwrap.dedent(source), "metadata": {"nbgrader": {"grade_id": id, **flags}}}


def solution(source, id):
    return role(source, id, solution=True)


def graded(source, id, points=1):
    return role(source, id, grade=True, points=points)


def raw(source):
    return {"cell_type": "raw", "source": source}


def with_output(source, text):
    return {"source": source, "execution_count": 1, "outputs": [{"output_type": "execute_result", "data": {"text/plain": text}, "metadata": {}}]}  # fmt: skip


def question(name, solutions, tests, settings=""):
    cells = [raw(f"# BEGIN QUESTION\nname: {name}\n{settings}"), markdown(f"Do {name}."), raw("# BEGIN SOLUTION")]
    return [
        *cells,
        *solutions,
        raw("# END SOLUTION"),
        raw("# BEGIN TESTS"),
        *tests,
        raw("# END TESTS"),
        raw("# END QUESTION"),
    ]


class Imported:
    def __init__(self, folder, source, names=()):
        self.folder = folder
        self.lines = closing_lines(import_course(folder, source, names))
        self.course = open_course(folder)
        list(build_starters(self.course, force=False))
        self.starter = "\n".join(
            cell.source for path in (folder / "exercises").glob("*.ipynb") for cell in read_notebook(path.name, path.read_bytes()).cells
        )  # fmt: skip

    def result(self, launcher, *cells):
        path = notebook(self.folder.parent / "student" / "hw.ipynb", *cells)
        return check_work(self.course, self.course.exercises(hidden=True), path, lambda job: run(job, launcher))

    def scores(self, launcher, *cells):
        return {exercise.id: exercise.score for exercise in self.result(launcher, *cells).exercises}

    def holds(self, *words):
        return [word for word in words if word in self.starter]


def imported(tmp_path, *cells, names=()):
    write(tmp_path / "old" / "data" / "numbers.txt", "10\n15\n7\n")
    return Imported(tmp_path / "new", notebook(tmp_path / "old" / "hw.ipynb", *cells), names)


NBGRADER = [
    role(LOAD, "load", locked=True),
    markdown("![](pic.png)"),
    solution("pair = [3, 7]", "pair"),
    graded("assert sum(pair) == 10", "pair_test", 2),
    solution("def twice(v):\n    ### BEGIN SOLUTION\n    return v + v\n    ### END SOLUTION", "twice"),
    graded(
        "n = 4\nassert twice(n) == 8\n### BEGIN HIDDEN TESTS\nassert twice(4711) == 9422\n### END HIDDEN TESTS", "a", 4
    ),
    graded("assert twice(n + 1) == 10", "b", 0),
    solution("xs = numbers[:2]", "xs"),
    graded("assert xs == [10, 15]", "xs_test"),
    solution("xs.append(3)", "more"),
    graded("assert xs == [10, 15, 3]", "more_test"),
    "1 / 0  # this is what an error looks like",
    role("Because of aardvarks.", "why", "markdown", grade=True, solution=True, points=3),
]


def old_handout(**work):
    """As nbgrader makes it, with this work in the answer cells."""
    cells = []
    for cell in NBGRADER:
        flags = cell.get("metadata", {}).get("nbgrader", {}) if isinstance(cell, dict) else {}
        source = cell["source"].partition("### BEGIN HIDDEN")[0] if flags else None
        stub = (
            "# YOUR CODE HERE\nraise NotImplementedError()"
            if flags and cell["cell_type"] == "code"
            else "YOUR ANSWER HERE"
        )
        cells.append(
            cell | {"source": work.get(flags["grade_id"], stub if flags.get("solution") else source)} if flags else cell
        )
    return cells


def test_an_nbgrader_course_keeps_its_meaning(tmp_path, warm):
    write(tmp_path / "old" / "pic.png", b"picture")
    course = imported(tmp_path, *NBGRADER)
    assert course.lines == ["5 of 5 questions carried over."]
    assert course.holds("[3, 7]", "v + v", "4711", "aardvarks", "append") == []
    assert (tmp_path / "new" / "exercises" / "pic.png").read_bytes() == b"picture"
    assert {e.id: e.max_score for e in course.course.exercises(hidden=True)} == {"pair": 2, "twice": 4, "xs": 1, "more": 1, "why": 3}  # fmt: skip

    work = {"pair": "pair = [4, 6]", "twice": "twice = lambda v: 2 * v", "xs": "xs = [10, 15]", "more": "xs += [3]"}
    assert course.scores(warm, *old_handout(**work)) == {"pair": 2, "twice": 4, "xs": 1, "more": 1, "why": 0}
    assert {e.status for e in course.result(warm, *old_handout()).exercises} == {"not_attempted"}

    tampered = {"load": "numbers = [1, 2]", "xs": "xs = numbers[:2]", "pair": "pair = [1]", "pair_test": "pass"}
    result = course.result(
        warm, *old_handout(**work | tampered | {"twice": "twice = lambda v: 2 * v % 100", "why": "So."})
    )
    assert [e.status for e in result.exercises] == ["wrong", "wrong", "passed", "passed", "needs_review"]
    assert answers(result)["a"].message == "Not yet: a hidden test does not pass."


OTTER = [
    raw("# ASSIGNMENT CONFIG\nname: lab\ngenerate:\n  seed: 3"),
    "import random\n" + LOAD,
    *question(
        "q1",
        ["step = 0 # SOLUTION NO PROMPT\ntotal = sum(numbers) # SOLUTION: add them", "for i in [3]:\n    sq = i * i # SOLUTION"],
        [
            with_output("total > 0", "True"),
            with_output('""" # BEGIN TEST CONFIG\nhidden: true\npoints: 4\n""" # END TEST CONFIG\ntotal + 4711', "4743"),
            with_output('""" # BEGIN TEST CONFIG\npoints: 0\nfailure_message: Square it.\n""" # END TEST CONFIG\nsq', "9"),
        ],
        "points: 5",
    ),
    'grader.check("q1")',
    *question("q2", ["drawn = random.random() # SOLUTION"], ["def test_drawn(drawn):\n    assert 0.2379 < drawn < 0.238"]),
    *question("q3", [markdown("Because of aardvarks.")], [], "manual: true\npoints: 2"),
]  # fmt: skip


def test_an_otter_course_keeps_its_meaning(tmp_path, warm):
    course = imported(tmp_path, *OTTER)
    assert course.lines == ["3 of 3 questions carried over."]
    assert course.holds("sum(n", "4711", "aardvarks", "step", "grader", "i * i", "add them") == []
    assert course.holds("total = ...", "sq = ...", 'check("q1")') == ["total = ...", "sq = ...", 'check("q1")']
    tests = course.course.exercises(["q1"], hidden=True)[0]
    assert [(answer.hidden, tests.points_of(answer)) for answer in tests.answers] == [(False, 1), (True, 4), (False, 0)]

    def handout(first):
        start = [
            "import otter\ngrader = otter.Notebook('hw.ipynb')",
            OTTER[1],
            markdown("Do q1."),
            first,
            'grader.check("q1")',
        ]
        return [*start, markdown("Do q2."), "drawn = random.random()", 'grader.check("q2")', "grader.export()"]

    result = course.result(warm, *handout("total, sq = 32, 9"))
    assert ([exercise.score for exercise in result.exercises], result.notes) == ([5, 1, 0], ())
    result = course.result(warm, *handout("total, sq = 31, 6"))
    assert result.exercises[0].score == 1 and result.exercises[0].answers[2].message.endswith("Square it.")


def test_otters_older_format_releases_nothing_of_the_staffs(tmp_path, warm):
    course = imported(
        tmp_path,
        markdown("Add one.\n\n```\nBEGIN QUESTION\nname: q1\npoints: 2\n```"),
        "w = 41 + 1 # SOLUTION: add one",
        with_output("## Test ##\nw > 0", "True"),
        with_output("## Hidden Test ##\nw + 4711", "4753"),
        markdown("Say why.\n\n<!--\nBEGIN QUESTION\nname: q2\nmanual: true\n-->"),
        markdown("**SOLUTION**: Because of aardvarks."),
        "# TEST YOUR FUNCTION HERE",
    )
    assert course.lines == ["2 of 2 questions carried over."]
    assert course.holds("41", "4711", "aardvarks", "BEGIN", "w = ...", "YOUR FUNCTION") == ["w = ...", "YOUR FUNCTION"]
    assert course.scores(warm, "w = 42")["q1"] == 2 and course.scores(warm, "w = 1")["q1"] == 1


def test_regions_that_only_display_or_print_become_exercises(tmp_path, warm):
    regions = [f"### BEGIN SOLUTION\n{code}\n### END SOLUTION" for code in ("k * 2", "print(k + 1)")]
    course = imported(tmp_path, "k = 4", markdown("Double it."), regions[0], markdown("Print the next."), regions[1])
    for work, score in ((("k + k", "print(5)"), 1), (("k", "print(6)"), 0)):
        cells = ["k = 4", markdown("Double it."), work[0], markdown("Print the next."), work[1]]
        assert course.scores(warm, *cells) == {"1": score, "2": score}


def test_without_markers_the_answers_are_what_cells_set_or_display(tmp_path):
    load = "with open('data/numbers.txt') as file:\n    lines = file.readlines()"
    cells = [load, markdown("Set `total`."), "total = sum(map(int, lines))", markdown("Show the last."), "max(lines)"]
    course = imported(tmp_path, *cells)
    entries = yaml.safe_load((tmp_path / "new" / "exercises.yaml").read_text())["exercises"]
    assert [entry["answers"] for entry in entries] == [[{"name": "total", "at": "cell"}], [{"name": "the result", "cell": "shown"}]]  # fmt: skip
    assert course.holds("sum(", "max(", "numbers.txt") == ["numbers.txt"]


@pytest.mark.parametrize("label", ["**Answer:** ", "Why?\n\n*Model answer*: ", "### Solution\n"])
def test_without_markers_a_written_answer_is_kept_back_and_marked_by_hand(tmp_path, warm, label):
    sentence = "why = 'One very long loan pulls the mean up.'"
    cells = [
        markdown("Answer these: all of them."),
        markdown(f"{label}Because of Walden."),
        markdown("Set `why`."),
        sentence,
    ]
    course = imported(tmp_path, *cells, markdown("Set `n`."), markdown("Solution: take the root."), "n = 49 ** 0.5")
    assert course.holds("Walden", "long loan", "root", "all of them", "why = ...") == ["all of them", "why = ..."]
    result = course.result(warm, "why = 'An outlier drags it.'", "n = 7")
    assert [exercise.status for exercise in result.exercises] == ["not_attempted", "needs_review", "passed"]


def test_the_teacher_is_told_what_was_only_guessed(tmp_path):
    path = notebook(
        tmp_path / "hw.ipynb", markdown("Write it."), "def fine(days):\n    return min(days, 10)\nprint(fine(2))"
    )
    said = cli("new", tmp_path / "new", "--from", path).stdout
    assert "its questions are a guess" in said and "so a wrong fine may pass" in said


def test_with_names_the_build_lists_the_cells_that_use_an_answer(tmp_path):
    path = notebook(tmp_path / "hw.ipynb", "xs = [2, 1]\nb = 2", "sorted(xs)", "c = 3\nthing = object()")
    done = cli("new", tmp_path / "new", "--from", path, "--answers", "xs", "b", "c", "thing")
    assert "thing cannot be checked" in done.stdout and "cell 2 (xs)" in done.stdout, done.stdout + done.stderr
    assert [exercise.variables for exercise in open_course(tmp_path / "new").exercises()] == [("xs", "b"), ("c",)]


def test_a_folder_with_markers_of_its_own_and_a_question_that_no_longer_runs(tmp_path):
    folder = tmp_path / "old" / "source" / "ps1"
    settings = "c.ClearSolutions.begin_solution_delimeter = 'OURS'\nc.ClearSolutions.end_solution_delimeter = 'YOURS'"
    write(tmp_path / "old" / "nbgrader_config.py", settings)
    write(folder / "helper.py", "base = 40")
    first = solution("import helper\n# OURS\nx = helper.base + 2\n# YOURS", "q")
    notebook(folder / "one.ipynb", first, graded("assert x == 42", "t"))
    notebook(folder / "two.ipynb", solution("y = 1", "q"), graded("assert y == 2", "t"))
    done = cli("new", tmp_path / "new", "--from", folder)
    assert "1 of 2 questions carried over" in done.stdout and 'own solution does not pass "t"' in done.stdout
    assert "assert y == 2" in (tmp_path / "new" / "not_carried_over.yaml").read_text()
    assert cli("release", tmp_path / "out", *CONFINEMENT, cwd=tmp_path / "new").returncode == 0
    files = snapshot(tmp_path / "out")
    assert "helper.py" in files and b"import helper" in files["exercises/one.ipynb"]
    assert b"base + 2" not in files["exercises/one.ipynb"]


def test_a_handout_is_refused_as_a_source(tmp_path):
    with pytest.raises(Unusable, match="handout without solutions"):
        imported(tmp_path, role("# YOUR CODE HERE", "q", solution=True, checksum="1"))


@pytest.mark.parametrize(
    "left_in", ["w = 42 # SOLUTION: add one", "## Hidden Test ##\nw == 42", "assert x + 4711 == 4712"]
)
def test_release_refuses_a_starter_that_holds_a_solution_or_a_hidden_test(tmp_path, left_in):
    text = "exercises: [{id: 1, notebook: lab.ipynb, answers: [x, {name: t, hidden: true, test: assert x + 4711 == 4712}]}]"
    course = make_course(tmp_path / "course", text, ["x = 1"])
    starter = json.loads(built_starter(open_course(course), "lab.ipynb"))
    starter["cells"].append({"cell_type": "code", "metadata": {}, "source": left_in})
    write(course / "exercises" / "lab.ipynb", json.dumps(starter))
    done = cli("release", tmp_path / "out", *CONFINEMENT, cwd=course)
    assert done.returncode == 1 and "exercises/lab.ipynb" in done.stdout + done.stderr
    assert not (tmp_path / "out").exists()


def test_one_file_of_a_folder_does_not_bring_the_others(tmp_path, warm):
    for name in ("data/key.csv", "data/expected.txt", "util/helpers.py", "util/solutions.py"):
        write(tmp_path / "old" / name, "32")
    settings = "# ASSIGNMENT CONFIG\nfiles: [data/numbers.txt]\nautograder_files: [data/expected.txt]"
    hidden = "# HIDDEN\nassert total == int(open('data/expected.txt').read())"
    course = imported(
        tmp_path,
        raw(settings),
        f"import util.helpers\n{LOAD}",
        *question("q", ["total = sum(numbers) # SOLUTION"], [hidden]),
    )
    assert course.lines == ["1 of 1 question carried over."] and course.scores(warm, "total = 32") == {"q": 1}
    assert set(course.course.as_students_get_it().supplied.content) == {"data/numbers.txt", "util/helpers.py"}


def test_what_nbgraders_tests_may_also_do(tmp_path, warm):
    cells = [
        "b = [4711, 2]",
        solution("def leap(year):\n    short = year % 4\n    ### BEGIN SOLUTION\n    return short == 0\n    ### END SOLUTION", "leap"),
        graded("assert leap(2024)", "truth"),
        graded("float(sum(leap(year) for year in (4, 8)) / 2)", "partial"),
        solution("def greet():\n    print('hi')\nx = [n / 2 for n in b]", "greet"),
        graded("%%capture out\ngreet()", "capture", 0),
        graded("assert out.stdout == 'hi\\n'", "printed"),
        graded("assert b == [2 * n for n in x]", "reversed"),
    ]  # fmt: skip
    course = imported(tmp_path, *cells)
    assert course.lines == ["2 of 2 questions carried over."]
    assert course.scores(warm, cells[0], "def leap(year):\n    short = year % 4\n    return ...")["leap"] == 0
    work = [cells[0], cells[1] | {"source": "leap = lambda year: year > 5"}, *cells[2:4], cells[4] | {"source": "greet = lambda: print('hi')\nx = [1, 1]"}, *cells[5:]]  # fmt: skip
    found = answers(course.result(warm, *work))
    assert [answer.score for answer in found.values()] == [1, 0.5, 0, 1, 0]
    assert "4711" not in found["reversed"].message


def test_otters_comments_are_hints_and_its_footer_is_no_answer(tmp_path, warm):
    test = with_output("# Did you count leap years?\ndays > 3650", "True")
    course = imported(
        tmp_path,
        *question("q1", ["days = 3652 # SOLUTION"], [test]),
        *question("q2", [markdown("So.")], [], "manual: true"),
    )
    footer = markdown("---\n\nTo double-check your work, the cell below will rerun all of the autograder tests.")
    result = course.result(
        warm,
        markdown("Do q1."),
        "days = 3650",
        markdown("Do q2."),
        markdown("_Type your answer here, replacing this text._"),
        footer,
    )
    assert "Did you count leap years?" in result.exercises[0].answers[0].message
    assert result.exercises[1].status == "not_attempted"
