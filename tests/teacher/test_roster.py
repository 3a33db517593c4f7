"""Who is a student, and which of their files is graded."""

import unicodedata

import pytest
from helpers import LOAD, RIGHT, TOTAL, document, grade, make_course, named, notebook, write, zipped

from checker.catalogue.course import open_course
from checker.errors import Unusable
from checker.notebooks.handin import hand_in
from checker.teacher.roster import find_students

GOOD, HALF = document(*RIGHT), document(LOAD, TOTAL, "share = 0.3")


def chosen(course, *paths, student=None):
    """For each student, the file that would be graded, or why none can be."""
    opened = open_course(course)
    found = {}
    for each in find_students(opened.expected_notebooks, paths, course / "out", student).students:
        work = hand_in(each.attempts[-1].entries, opened.expected_notebooks).notebooks
        found[each.name] = [str(w) if isinstance(w, Exception) else w.notebook.name for w in work.values()]
    return found


def test_archives_give_one_real_file_for_each_student(course, tmp_path):
    inner = zipped({"lab.ipynb": GOOD, "__MACOSX/._lab.ipynb": "x"})
    archive = zipped(
        {
            "all/ann/.ipynb_checkpoints/lab-checkpoint.ipynb": GOOD,
            "all/ann/lab.ipynb": HALF,
            "all/bob/outer.zip": zipped({"inner.zip": inner}),
            unicodedata.normalize("NFD", "all/Zoë.ipynb"): GOOD,
            "all/cy/../../../../lab.ipynb": GOOD,
            "all\\dee\\LAB.IPYNB.txt": GOOD,
            "all/eve.zip": b"PK not really",
            "all/fay/exercises.yaml": "",
            "all/fay/reference/lab.ipynb": GOOD,
            "all/fay/exercises/lab.ipynb": document("total = ..."),
            "__MACOSX/all/._ann": "x",
        }
    )
    assert chosen(course, write(tmp_path / "all.zip", archive)) == {
        "ann": ["lab.ipynb"], "bob": ["outer.zip/inner.zip/lab.ipynb"], "cy": ["lab.ipynb"], "dee": ["LAB.IPYNB.txt"],
        "eve": ["eve.zip is damaged, or is not a zip archive."], "fay": ["exercises/lab.ipynb"], "Zoë": ["Zoë.ipynb"],
    }  # fmt: skip
    assert chosen(course, write(tmp_path / "gil.zip", inner)) == {"gil": ["lab.ipynb"]}


@pytest.mark.parametrize(
    ("files", "path", "students"),
    [
        ({"ann.zip": zipped({"lab.ipynb": GOOD}), "lab.ipynb": HALF}, ".", ["ann", "lab"]),
        ({"lab-1001.ipynb": GOOD, "lab-1002.ipynb": GOOD}, ".", ["lab-1001", "lab-1002"]),
        (
            {"lab_1_20231001_a.ipynb": GOOD, "lab_1_20231002_b.ipynb": GOOD},
            ".",
            ["lab_1_20231001_a", "lab_1_20231002_b"],
        ),
        ({"a.zip": zipped({"c/cy/a.ipynb": GOOD, "c/di/a.ipynb": GOOD, "README.txt": ""})}, "a.zip", ["cy", "di"]),
        ({"a.zip": zipped({"al_11_901_a.ipynb": GOOD, "team_1_12_902_a.ipynb": GOOD})}, ".", ["al_11", "team_1_12"]),
        ({"eve/lab.ipynb": GOOD, "eve/figures/a.png": ""}, "eve", ["eve"]),
        ({"ann/lab.ipynb": GOOD, "bob/lab.ipynb": GOOD}, "*/lab.ipynb", ["ann", "bob"]),
    ],
    ids=[
        "a zip beside a notebook",
        "numbered notebooks",
        "names that look like Canvas's",
        "a zipped class folder",
        "a download inside a folder",
        "one student's folder",
        "one notebook name in many folders",
    ],
)
def test_a_class_is_neither_merged_nor_split(course, tmp_path, files, path, students):
    work = tmp_path / "class"
    for name, content in files.items():
        write(work / name, content)
    assert list(chosen(course, *(work.glob(path) if "*" in path else [work / path]))) == students


ONE_STUDENT = {
    "a renamed notebook": {"ann/lab_final.ipynb": GOOD},
    "a copy": {"ann/Copy of lab (1).ipynb": GOOD, "ann/data.csv": ""},
    "no name at all": {"ann/Untitled2.ipynb": GOOD},
}


@pytest.mark.parametrize("files", **named(ONE_STUDENT))
def test_a_folder_whose_notebook_names_nobody_is_one_students(course, tmp_path, files):
    for name, content in files.items():
        write(tmp_path / name, content)
    assert list(chosen(course, tmp_path / "ann")) == ["ann"]


@pytest.mark.parametrize("other", ["lab (1).ipynb", "bob.ipynb"])
def test_a_folder_that_could_be_a_student_or_a_class_is_a_question(course, tmp_path, other):
    files = [write(tmp_path / "ann" / name, GOOD) for name in ("lab.ipynb", other)]
    with pytest.raises(Unusable, match=r"ann could be one student's work, or that of .*--student NAME"):
        chosen(course, tmp_path / "ann")
    assert len(chosen(course, *files)) == 2
    assert list(chosen(course, tmp_path / "ann", student="Ann")) == ["Ann"]


def test_a_small_folder_among_students_folders_is_a_question(course, tmp_path):
    write(tmp_path / "ann" / "lab.ipynb", GOOD)
    write(tmp_path / "bob" / "rainfall.ipynb", GOOD)
    with pytest.raises(Unusable, match="bob could be one student's work, or that of rainfall"):
        chosen(course, tmp_path / "ann", tmp_path / "bob")


def test_a_solved_script_beats_a_blank_starter_but_a_module_does_not(course, tmp_path):
    for student, cell in (("ann", "total = ..."), ("bob", "from solved import *")):
        notebook(tmp_path / "class" / student / "lab.ipynb", cell)
        write(tmp_path / "class" / student / "solved.py", "\n".join(RIGHT))
    assert chosen(course, tmp_path / "class") == {"ann": ["solved.py"], "bob": ["lab.ipynb"]}


def test_a_loose_notebook_gets_no_file_of_the_class_folder(course, tmp_path):
    notebook(tmp_path / "class" / "ann.ipynb", "open('mine.csv'); glob('*.csv'); open('bob.ipynb'); 'my gradebook.csv'")
    for name in ("mine.csv", "gradebook.csv", "bob.ipynb"):
        write(tmp_path / "class" / name, "1")
    expected = open_course(course).expected_notebooks
    ann, _ = find_students(expected, [tmp_path / "class"], tmp_path / "out").students
    [attempt] = ann.attempts
    assert hand_in(attempt.entries, expected).notebooks["lab.ipynb"].files.content == {}


@pytest.mark.slow
def test_a_damaged_class_archive_changes_nothing(course, tmp_path):
    done = grade(course, write(tmp_path / "all.zip", b"PK"), out=tmp_path / "out")
    assert done.returncode == 2 and not (tmp_path / "out").exists()


def test_archives_past_a_limit_cost_only_their_owner(course, tmp_path):
    nested = zipped({"lab.ipynb": GOOD})
    for _ in range(6):
        nested = zipped({"again.zip": nested})
    write(tmp_path / "class" / "deep.zip", nested)
    write(tmp_path / "class" / "large.zip", zipped({"lab.ipynb": b" " * (101 * 2**20)}))
    write(tmp_path / "class" / "many.zip", zipped({f"{n}.py": "" for n in range(300)}))
    found = chosen(course, tmp_path / "class")
    assert len(found) == 3 and all("past the limit" in reason for [reason] in found.values())


def test_two_of_one_name_are_never_merged(course, tmp_path):
    paths = [write(tmp_path / group / "ann.ipynb", GOOD).parent for group in "ab"]
    assert list(chosen(course, *paths)) == ["ann", "ann (2)"]


def test_each_notebook_of_a_course_finds_its_own_file(tmp_path):
    text = "exercises:\n" + "".join(
        f"- {{id: {name}, notebook: {name}.ipynb, solution: x = {name} = 1, answers: [x, {name}]}}\n" for name in "ab"
    )
    notebook(tmp_path / "class" / "both.ipynb", "x = a = b = 1")
    notebook(tmp_path / "class" / "one.ipynb", "x = a = 1")
    notebook(tmp_path / "class" / "two" / "first.ipynb", "x = b = 1")
    notebook(tmp_path / "class" / "two" / "second.ipynb", "x = a = 1")
    found = chosen(make_course(tmp_path / "course", text, None), tmp_path / "class")
    assert found == {"both": ["both.ipynb"] * 2, "one": ["one.ipynb"], "two": ["second.ipynb", "first.ipynb"]}
