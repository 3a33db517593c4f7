"""A student's work with each remark at its line: on the page, in the notebook for Canvas and in the script."""

import ast
import base64
import re
import shutil

import nbformat
import pytest
from helpers import LOAD, make_course, markdown, notebook, write
from in_process import grade_here, publish_here

from checker.gradebook.folder import open_gradebook
from checker.gradebook.score import scores
from checker.teacher.feedback import feedback_for
from checker.teacher.feedback_in_work import feedback_notebook, feedback_script

CATALOGUE = """
exercises:
  - {id: 1, notebook: lab.ipynb, points: 3, answers: [{name: a, expect: 1}, {name: b, expect: 2}, {name: c, expect: 3}]}
  - id: 2
    notebook: lab.ipynb
    answers: [{name: d, expect: 4}, {name: 'secret(7777)', expect: 8888, hidden: true}]
  - {id: 3, notebook: lab.ipynb, points: 4, answers: [{name: why, review: Any.}, {name: how, review: Any.}]}
  - {id: 4, notebook: lab.ipynb, answers: [{name: the plot, cell: figure, review: Any.}]}
  - {id: 5, notebook: lab.ipynb, answers: [{name: z, expect: 5}]}
"""
ABC = "a = 1\nb = len(\n    'Ann Lee'\n)\nc = 30\nprint(a)"
WRITTEN = "why = '''Because\nof this.'''\nhow = 'Like so.'"
SECRET = "def secret(n):\n    return n"
PLOT = {
    "source": "import matplotlib.pyplot as plt\nplt.figure(figsize=(1, 1))\nplt.plot(numbers)",
    "metadata": {"tags": ["exercise-4"]},
}
CELLS = [markdown("Read this.\n\n" * 10), LOAD, markdown("Set three."), ABC, "d = 4", SECRET, WRITTEN, PLOT]
SCRIPT = "a = 1\nb = len('''\n''')\nc = 1 + \\\n    1\nif a:\n    e = 0\n    d = 1 / e\n    print(d)\n"


@pytest.fixture(scope="module")
def graded(tmp_path_factory, own_environment):
    folder = tmp_path_factory.mktemp("remarks")
    make_course(folder / "course", CATALOGUE, None)
    notebook(folder / "class" / "ann.ipynb", *CELLS)
    write(folder / "class" / "bob.py", SCRIPT)
    grade_here(folder / "course", folder / "class", out=folder / "out")
    return folder


@pytest.fixture
def out(graded, tmp_path):
    return shutil.copytree(graded / "out", tmp_path / "out")


def written(out, write_it=feedback_for, student=0, marks="", **options):
    if marks:
        write(out / "marks.csv", f"student,exercise,answer,points,comment\n{marks}")
        publish_here(out)
    book = open_gradebook(out)
    with book.transaction():
        [score] = scores(book, [book.students()[student]])
        return write_it(book, score, **options)


def remarks_of(feedback, exercise):
    [file] = feedback.files
    remarks = [*file.remarks, *(remark for cell in file.cells for remark in cell.remarks)]
    return [remark for remark in remarks if remark.exercise == f"Exercise {exercise}"]


def page_of(out):
    return (out / "feedback" / "ann.html").read_text(encoding="utf-8").partition("<body>")[2]


def is_in_order(text, *pieces):
    return re.search(".*".join(map(re.escape, pieces)), text, re.DOTALL) is not None


def test_the_page_begins_with_the_first_thing_to_fix_and_shows_each_line_once(out):
    page = page_of(out)
    text = re.sub(r"<[^>]*>", "", page)
    assert is_in_order(text, "of 10 points", "Fix this first", "b is 7", "(cell 4, line 2)", "Exercise 5", "ann.ipynb")
    assert is_in_order(text, "Ann Lee", ")", "b is 7", "c = 30", "c is 30", "print(a)", "a is right")
    assert text.count("c = 30") == 1 and "<script" not in page
    links, ids = re.findall(r'href="#(exercise-\d)"', page), re.findall(r' id="([^"]*)"', page)
    assert links == ["exercise-1", *sorted(ids)] and len(ids) == 5
    assert re.search(r'id="exercise-1">\s*<p.*\s*<p>Not yet: b is 7', page)


def test_a_long_stretch_without_remarks_is_folded_but_not_the_task(out):
    [folded] = re.findall(r"<details>.*?</details>", page_of(out), re.DOTALL)
    assert "Cells 1 to 2" in folded and "Read this." in folded and "Set three." not in folded


def test_an_unread_answer_is_not_shown_as_zero(out):
    assert written(out).exercises[2][2:] == ("needs_review", "not marked yet (worth 4)")
    assert written(out, marks="ann,3,why,2,\n").exercises[2].points == "2 of 4 so far"


def test_each_comment_stands_with_its_own_mark_at_its_own_line(out):
    feedback = written(out, marks="ann,3,why,2,Good.\nann,3,how,0.5,Too short.\nann,1,c,,Count again.\n")
    assert [(remark.lines, remark.mark, remark.comment) for remark in remarks_of(feedback, 3)] == [
        ((3,), "Your teacher gave how 0.5 of 2.", "Too short."),
        ((1, 2), "Your teacher gave why 2 of 2.", "Good."),
    ]
    [commented] = [remark for remark in remarks_of(feedback, 1) if remark.comment]
    assert commented.lines == (5,) and "c is 30" in commented.message
    assert is_in_order(
        page_of(out).partition("their-cell")[2], "why 2 of 2", "Good.", "Like so", "how 0.5", "Too short."
    )
    assert "b is 7" in feedback.first_to_fix.message


def test_a_mark_on_a_whole_exercise_is_said_once_and_the_mistakes_are_still_named(out):
    remarks = remarks_of(written(out, marks="ann,1,,1.5,Half.\n"), 1)
    assert [remark.comment for remark in remarks] == ["", "", "Half."]
    assert "b is 7" in remarks[0].message and remarks[2].mark == "Your teacher gave this exercise 1.5 of 3."


def test_a_comment_on_a_whole_exercise_is_said_once(out):
    assert written(out, feedback_notebook, marks="ann,1,,,See me.\nann,3,,3,Nearly.\n").count("See me.") == 1
    assert page_of(out).count("Nearly.") == 1


def test_a_flagged_mark_is_shown_as_one_and_without_its_comment(graded, out, tmp_path):
    written(out, marks="ann,3,why,2,Good.\nann,3,how,2,\n")
    again = notebook(tmp_path / "ann.ipynb", *CELLS, "why = 'Other words.'")
    grade_here(graded / "course", again, out=out, add=True)
    assert written(out).exercises[2][2:] == ("needs_review", "4 of 4, to be confirmed")
    assert "gave why 2 of 2, but it has changed since" in page_of(out) and "Good." not in page_of(out)


def test_no_place_gives_a_hidden_check_away(out):
    feedback = written(out, marks="ann,2,secret(7777),0.25,Try more.\n")
    assert {(remark.cell, remark.lines) for remark in remarks_of(feedback, 2)} == {(5, ())}  # that of d, not of secret
    assert "Try more." in page_of(out) and not re.search("7777|8888", repr(feedback[:3]) + str(remarks_of(feedback, 2)))


def test_a_remark_without_a_cell_comes_before_the_notebook(out):
    assert [remark.message for remark in written(out).files[0].remarks] == ["Not yet: there is no z in the notebook."]
    assert is_in_order(page_of(out), "there is no z in the notebook", "Read this.")


def test_a_figure_is_at_its_cell(out):
    document = nbformat.reads(written(out, feedback_notebook), 4)
    nbformat.validate(document)
    [cell] = [cell for cell in document.cells if cell.get("outputs")]
    picture = cell.outputs[0].data["image/png"]
    assert cell.source == PLOT["source"] and base64.b64decode(picture).startswith(b"\x89PNG")
    assert is_in_order(page_of(out), "plt.plot", picture[:40], "will read the plot")


def test_names_can_be_hidden_without_moving_a_remark(out):
    feedback = written(out, their_text=lambda text: re.sub("Ann Lee|ann", "a student", text))
    assert feedback.files[0].name == "a student.ipynb" and "Ann Lee" not in repr(feedback)
    assert feedback.first_to_fix.lines == (2, 3, 4)


def test_in_a_script_a_remark_follows_its_whole_statement(out):
    script = written(out, feedback_script, student=1)
    assert ast.dump(ast.parse(script)) == ast.dump(ast.parse(SCRIPT))
    assert is_in_order(script, "''')\n# > Exercise 1.", "    1\n# > Exercise 1.", "1 / e\n# > Exercise 2.", "print(d)")
