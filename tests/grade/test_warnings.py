"""Students and teachers are told what grading lacks: the student before handing in, the teacher afterwards."""

import json

import pytest
from helpers import (
    CATALOGUE,
    LOAD,
    RIGHT,
    SHARE,
    TOTAL,
    cli,
    library,
    live,
    make_course,
    needs_sandbox,
    notebook,
    result_of,
    shown,
    write,
)
from in_process import export_here, grade_here, printed
from notebook_cases import everyday_course, filled_in

from checker.catalogue.course import open_course
from checker.errors import Unusable


@needs_sandbox
@pytest.mark.slow
def test_a_loss_from_outside_the_task_needs_attention(machine, tmp_path):
    notebooks = {
        "ambiguous_file": [LOAD.replace("data/numbers", "log"), TOTAL, SHARE],
        "crash": [LOAD, "import os\nos.abort()\n" + TOTAL, SHARE],
        "missing_file": [LOAD.replace("data/numbers", "DISK/mine"), TOTAL, SHARE],
        "missing_library": ["import absent_library\nnumbers = absent_library.load()", TOTAL, SHARE],
        "no_network": ["!wget SERVER/mine.txt", "numbers = [1]", TOTAL, SHARE],
        "over_limit": [LOAD, "total = len(bytearray(2**40))", SHARE],
        "missing_file-by-a-search": [
            "import glob\nnumbers = [int(n) for path in glob.glob('*.dat') for n in open(path)]",
            TOTAL,
            SHARE,
        ],
        "right all the same": ["import absent_library\nabsent_library.load()", "!wget SERVER/mine.txt", *RIGHT],
        "simply wrong": ["import absent_library", LOAD, "total = 1 / 0", SHARE],
    }
    for student, cells in notebooks.items():
        notebook(tmp_path / "class" / f"{student}.ipynb", *(filled_in(cell, machine) for cell in cells))
    out = tmp_path / "out"
    summary = grade_here(everyday_course(tmp_path / "course", machine), tmp_path / "class", out=out, confined=True)
    for student in notebooks:
        reasons = [attention["reason"] for attention in result_of(out, student)["attention"]]
        assert reasons == ([] if " " in student else [student.partition("-")[0]])
    for page in (printed(summary), (out / "report.html").read_text(encoding="utf-8")):
        assert "uses the module absent_library, which is not installed here" in page
    book = write(tmp_path / "book.csv", "Username,Lab Points Grade\nmissing_library,2\nsimply wrong,2\n")
    export_here("brightspace", out, book, column=None, scale=False, replace_grades=False)
    assert book.read_text().splitlines()[1:] == ["missing_library,2", "simply wrong,1"]


@pytest.mark.slow
def test_a_student_hears_of_libraries_that_grading_lacks(course, tmp_path):
    teachers, students = library(tmp_path / "teacher", "2.0"), library(tmp_path / "student", "1.0")
    write(tmp_path / "student" / "only_mine.py", "")
    assert cli("release", tmp_path / "handout", cwd=course, env={"PYTHONPATH": teachers}).returncode == 0
    folder = tmp_path / "handout" / "exercises"
    write(folder / "tools.py", "")
    cells = [
        "import json, numpy, only_mine, tools, weigh\ntry:\n    import absent\nexcept ImportError:\n    pass",
        *RIGHT,
    ]
    notebook(folder / "lab.ipynb", *cells)
    notes = json.loads(cli("all", "--json", cwd=folder, env={"PYTHONPATH": students}).stdout)["notes"]
    assert notes == [
        "this notebook imports your own module tools. Hand that in with it.",
        "this notebook imports only_mine, which your teacher does not have. Code that uses it will fail in grading.",
        "this course was made with weigh-lib 2.0, and you have 1.0. Your code may give other results in grading.",
    ]
    first = f"import sys\nsys.path.append({students!r})\nfrom checker import check\ncheck.setup()"
    outputs = live(folder, first, *cells, "open('tools.py').close()", "check(1)", "check(1)")
    assert all(f"Note: {note}" in shown(outputs[-2]) for note in notes)
    assert "cell 6 reads 'tools.py'" in shown(outputs[-2]) and "Note" not in shown(outputs[-1])


@pytest.mark.slow
def test_validate_says_that_the_solution_needs_the_network(machine, tmp_path):
    load = filled_in(
        "from urllib.request import urlopen\nnumbers = list(map(int, urlopen('SERVER/mine.txt')))", machine
    )
    course = make_course(tmp_path / "course", CATALOGUE, [load, TOTAL, SHARE])
    done = cli("release", tmp_path / "handout", cwd=course)
    assert done.returncode == 1 and "mine.txt, but grading has no network" in done.stdout
    assert cli("validate", "--no-sandbox", cwd=course).returncode == 0
    write(course / "exercises.yaml", filled_in("urls:\n  SERVER/mine.txt: data/numbers.txt", machine) + CATALOGUE)
    assert cli("release", tmp_path / "handout", cwd=course).returncode == 0
    done = cli("all", "--notebook", course / "reference" / "lab.ipynb", cwd=tmp_path / "handout")
    assert done.stdout == "Check passed: (total, share) is right.\n"


@pytest.mark.parametrize(("entry", "words"), [("SERVER/a: rain.csv", "no rain.csv"), ("SERVER/a: log.txt", "could be"), ("a.org/a: numbers.txt", "https://")])  # fmt: skip
def test_a_bad_entry_under_urls_is_refused_with_its_line(machine, tmp_path, entry, words):
    course = everyday_course(tmp_path, machine)
    write(course / "exercises.yaml", f"urls:\n  {filled_in(entry, machine)}{CATALOGUE}")
    with pytest.raises(Unusable, match=f"yaml:2: .*{words}"):
        _ = open_course(course).urls
