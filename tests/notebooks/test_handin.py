from helpers import document, notebook, write

from checker.files import zipped
from checker.notebooks.folders import on_disk
from checker.notebooks.handin import ExpectedNotebooks, hand_in

COURSE = ExpectedNotebooks({"lab.ipynb": frozenset({"total"})}, supplied=frozenset({"data"}))


def test_the_file_with_the_work_is_graded_whatever_it_is_called(tmp_path):
    notebook(tmp_path / "lab.ipynb", "total = ...")
    notebook(tmp_path / "Untitled.ipynb", "total = 3")
    work = hand_in([on_disk(tmp_path)], COURSE)
    assert (work.notebooks["lab.ipynb"].notebook.name, work.passed_over) == ("Untitled.ipynb", ("lab.ipynb",))


def test_a_blank_copy_loses_to_work_that_sets_no_variable(tmp_path):
    course = ExpectedNotebooks({"lab.ipynb": frozenset()}, frozenset(), {"lab.ipynb": frozenset({"A", "B", "C"})})
    a, b, c = ({"cell_type": "markdown", "source": text} for text in "ABC")
    notebook(tmp_path / "colab" / "course" / "lab.ipynb", a, "# here", b, "# here", c)
    notebook(tmp_path / "lab.ipynb", a, "1 + 1", b, "# here")
    work = hand_in([on_disk(tmp_path)], course)
    assert (work.notebooks["lab.ipynb"].notebook.name, work.guessed) == ("lab.ipynb", frozenset())


def test_a_notebook_in_a_zip_gets_the_modules_that_it_imports_and_theirs(tmp_path):
    files = {"lab.ipynb": document("import mine\ntotal = 3"), "mine.py": "import more", "more.py": "", "cv.pdf": ""}
    write(tmp_path / "work.zip", zipped({name: text.encode() for name, text in files.items()}))
    work = hand_in([on_disk(tmp_path)], COURSE)
    assert set(work.notebooks["lab.ipynb"].files.content) == {"mine.py", "more.py"}


def test_a_damaged_archive_is_named_to_the_student(tmp_path):
    write(tmp_path / "work.zip", "not a zip")
    assert "work.zip is damaged" in str(hand_in([on_disk(tmp_path)], COURSE).notebooks["lab.ipynb"])
