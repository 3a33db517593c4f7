"""What Canvas gets back for a notebook, a script and a zip. Every name and id is made up."""

import ast
import html
import io
import re
import zipfile

import nbformat
import pytest
from helpers import LOAD, document, make_course, markdown, write, zipped
from in_process import grade_here
from markdown_it import MarkdownIt

from checker.teacher.export import export_feedback

CATALOGUE = """
exercises:
  - {id: 1, notebook: lab.ipynb, answers: [{name: total, expect: 32}]}
  - {id: 2, notebook: lab.ipynb, answers: [{name: 'half(8)', expect: 4}, {name: 'half(7777)', expect: 9, hidden: true}]}
"""
CODE = [LOAD, "total = '<img src=x> *a* $b$'", "def half(n):\n    return n / 2"]
NOTEBOOK = document(markdown("# Mine"), *CODE)
COMMENT = "See [this](http://a.example), <b>$5 or $6</b>\n\n# and \\(x\\) `\rprint(1)"
HANDED_IN = {
    "team_1_4821_990016_data.zip": zipped({"a.txt": ""}),
    "team_1_4821_990017_lab.ipynb": NOTEBOOK,
    "bo_4822_990018_essay.pdf": "%PDF",
    "bo_4822_990019_lab.py": "\n".join(CODE),
    "cy_4823_990020_work.zip": zipped({"lab.ipynb": NOTEBOOK}),
    "di_4824_990021_lab.pdf": "%PDF",
    "ed_4825_990022_lab.ipynb": "{",
}


@pytest.fixture(scope="module")
def exported(tmp_path_factory, own_environment):
    """The files in the zip, and what the teacher is told."""
    folder = tmp_path_factory.mktemp("canvas")
    course = make_course(folder / "course", CATALOGUE, None)
    grade_here(course, write(folder / "in.zip", zipped(HANDED_IN)), out=folder / "out")
    marks = "".join(f'{student},1,0.5,"{COMMENT}"\n' for student in ("team_1_4821", "bo_4822"))
    write(folder / "out" / "marks.csv", f"student,exercise,points,comment\n{marks}")
    remarks = export_feedback(folder / "out", folder / "back.zip")
    with zipfile.ZipFile(folder / "back.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}, remarks


def test_each_file_is_of_the_kind_that_was_handed_in_and_its_first_numbers_are_the_ids(exported):
    files, remarks = exported
    assert list(files) == [
        "bo_4822_990019_feedback.py",
        "cy_4823_990020_feedback.zip",
        "di_4824.html",
        "ed_4825_990022_feedback.ipynb",
        "team_no1_4821_990017_feedback.ipynb",
    ]
    assert "The LMS will not know these pages: di_4824." in " ".join(remarks)
    assert b"0.5 of 2 points" in zipfile.ZipFile(io.BytesIO(files["cy_4823_990020_feedback.zip"])).read("feedback.html")
    top, on_the_file = nbformat.reads(files["ed_4825_990022_feedback.ipynb"].decode(), 4).cells
    assert "is cut off" in top.source and "is cut off" in on_the_file.source


def test_a_notebook_has_the_score_at_the_top_and_each_message_below_its_cell(exported):
    content = exported[0]["team_no1_4821_990017_feedback.ipynb"].decode()
    notebook = nbformat.reads(content, 4)
    nbformat.validate(notebook)
    top, mine, load, total, on_total, half, on_half = notebook.cells
    assert [cell.source for cell in (mine, load, total, half)] == ["# Mine", *CODE] and total.execution_count == 3
    assert "1 of 2 points" in top.source and "Fix this first: Exercise 1 (cell 3, line 1)." in top.source
    assert "Hidden checks: 0 of 1 passed." in on_half.source and "7777" not in content
    assert "Not yet: total is text" in on_total.source and "half(8) is right" in on_half.source

    shown = MarkdownIt().render(on_total.source)
    assert set(re.findall(r"</?(\w+)", shown)) <= {"blockquote", "p", "strong", "br", "span"}
    assert "$" not in shown and "\\" not in shown
    assert "[this](http://a.example), <b>$5 or $6</b># and \\(x\\)" in html.unescape(re.sub(r"<.*?>", "", shown))


def test_a_script_has_the_feedback_as_comments_and_is_the_same_program(exported):
    script = exported[0]["bo_4822_990019_feedback.py"].decode()
    assert ast.dump(ast.parse(script)) == ast.dump(ast.parse("\n".join(CODE))) and "7777" not in script
    assert script.index("1 of 2 points") < script.index(CODE[1]) < script.rindex("See [this]") < script.index(CODE[2])
