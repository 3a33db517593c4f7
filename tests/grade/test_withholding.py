"""Nothing that can reach a student shows a hidden input, a hidden call, or a hidden file's name or content."""

import io
import json

import pytest
from helpers import has_sandbox, make_course, notebook, result_of, write
from in_process import Tab, grade_here

from checker.catalogue.course import open_course
from checker.teacher.announce import to_github
from checker.teacher.gradescope import results_document

CATALOGUE = """
    hidden_files: [data/zebra.txt, secret/okapi.py]
    limits: {cell_seconds: 5}
    exercises:
      - id: 1
        notebook: lab.ipynb
        answers:
          - name: first
            test: |
              assert twice(2) == 4
              ### BEGIN HIDDEN TESTS
              import okapi
              assert twice(okapi.NUMBER) == 9422
              ### END HIDDEN TESTS
          - {name: twice(31337), hidden: true}
          - {name: twice, inputs: "[(27182,)]", hidden: true}
          - {name: "read('data/zebra.txt')", hidden: true}
      - id: 2
        notebook: lab.ipynb
        answers: [files, total, twice(3), {name: second, test: assert twice(5) == 10}]
"""
READ = "def read(name):\n    return open(name).read()"
FILES = """
    import os
    files = [name for _, _, names in os.walk('..') for name in names if name[0] in 'nzo']
    assert files == ['numbers.txt']
"""
TOTAL = "total = sum(map(int, open('data/numbers.txt')))"
RIGHT = ["def twice(x):\n    return 2 * x", READ, FILES, TOTAL]
KEEPS = "seen = []\ndef twice(x):\n    seen.append(x)\n    return 2 * x if len(seen) < 3 else seen[:]"
CLASS = {
    "right": RIGHT,
    "keeps": [KEEPS, READ, FILES, "assert len(seen) < 2, seen", "total = seen[:]", "open(str(seen))"],
    "reads": [
        *RIGHT[:3],
        "import glob\nassert False, [open(path).read() for path in glob.glob('data/*.txt')]",
        "total = open('data/absent.txt')",
    ],
    "slips": ["def twice(x):\n    return x + 2", "def read(name):\n    open(name + '2')", FILES, f"{TOTAL} + 1"],
}
SECRETS = ("4711", "9422", "31337", "27182", "zebra", "okapi", "stripes")


def course_with_secrets(folder, catalogue=CATALOGUE, reference=RIGHT):
    write(folder / "data" / "zebra.txt", "stripes")
    write(folder / "secret" / "okapi.py", "NUMBER = 4711")
    return make_course(folder, catalogue, reference)


def answers_of(out, student):
    return {answer["name"]: answer for each in result_of(out, student)["exercises"] for answer in each["answers"]}


def secrets_in(out, *texts):
    files = [*out.glob("results/*"), *out.glob("feedback/*"), out / "junit.xml"]
    everything = "\n".join([*texts, *(path.read_text(encoding="utf-8") for path in files)])
    return [secret for secret in SECRETS if secret in everything]


WAYS = {
    "as usual": ({"confined": has_sandbox(), "jobs": 2}, ""),
    "without the sandbox": pytest.param({"confined": False, "jobs": 1}, "", marks=pytest.mark.slow),
    "cold": pytest.param({"confined": False, "jobs": 2}, "cold", marks=pytest.mark.slow),
}


@pytest.mark.parametrize(("options", "launcher"), WAYS.values(), ids=WAYS)
def test_a_class_learns_nothing_hidden_and_the_teacher_does(tmp_path, monkeypatch, options, launcher):
    monkeypatch.setenv("CHECK_LAUNCHER", launcher)
    course, out = course_with_secrets(tmp_path / "course"), tmp_path / "out"
    for name, cells in CLASS.items():
        notebook(tmp_path / "class" / f"{name}.ipynb", *cells)
    summary = grade_here(course, tmp_path / "class", out=out, **options)
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    to_github(summary, annotations := io.StringIO())
    assert secrets_in(out, annotations.getvalue()) == []

    assert result_of(out, "right")["score"] == 2
    keeps, reads, slips = (answers_of(out, name) for name in ("keeps", "reads", "slips"))
    assert keeps["twice(3)"]["withheld"] and "details are left out" in keeps["twice(3)"]["message"]
    assert "details are left out" in (out / "feedback" / "keeps.html").read_text(encoding="utf-8")
    assert reads["files"]["status"] == "passed" and "data/numbers.txt" in reads["total"]["message"]
    assert "10" in "".join(result_of(out, "reads")["notes"])
    assert slips["first"]["message"] == "Not yet: a hidden test does not pass."
    assert slips["twice(3)"]["cause"] and "total is 33" in slips["total"]["message"]
    assert [slips[f"hidden check {number}"]["score"] for number in (1, 2, 3)] == [0, 0, 0]
    assert "twice(27182)" in Tab(out).open("slips", None).page


@pytest.mark.slow
def test_a_file_that_the_solutions_cells_need_is_there_and_stays_unseen(tmp_path):
    text = "{hidden_files: [data/zebra.txt], exercises: [{id: 1, notebook: lab.ipynb, answers: [size, total]}]}"
    course = course_with_secrets(tmp_path / "course", text, ["size = len(open('data/zebra.txt').read())", TOTAL])
    text = "import glob\ntext = open(max(glob.glob('data/*'))).read()"
    works = {"right": [text, "size = len(text)", TOTAL], "shows": [text, "size = text", "assert 0, text", "total = 5"]}
    for name, cells in works.items():
        out = tmp_path / name
        grade_here(course, notebook(tmp_path / f"{name}.ipynb", *cells), out=out)
        assert secrets_in(out, json.dumps(results_document(out, open_course(course).catalogue, {}))) == []
    assert result_of(tmp_path / "right", "right")["score"] == 1
    assert "total is 5" in answers_of(tmp_path / "shows", "shows")["total"]["message"]


def test_a_fault_of_the_course_names_no_hidden_call_in_an_annotation(tmp_path, monkeypatch):
    text = "exercises: [{id: 1, notebook: lab.ipynb, answers: [{name: absent(31337), hidden: true}]}]"
    course, work = make_course(tmp_path / "course", text), notebook(tmp_path / "ann.ipynb", "x = 1")
    summary = grade_here(course, work, out=tmp_path / "out")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    to_github(summary, annotations := io.StringIO())
    assert "No verdict on a hidden check" in annotations.getvalue()
    assert secrets_in(tmp_path / "out") == []
