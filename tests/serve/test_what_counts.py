"""Which of a student's hand-ins counts, by when, and for whom."""

import contextlib
import subprocess
from datetime import timedelta

import pytest
from helpers import CHECK, LOAD, TOTAL, document, make_course, notebook, rows, write
from in_process import scores
from serving import PEOPLE, Site, work

from checker.serve.tables import now

pytestmark = pytest.mark.slow

LAB, EXAM = document(LOAD, TOTAL), document(LOAD, "top = max(numbers)")
TWO_NOTEBOOKS = """
title: Two
exercises:
  - {id: 1, notebook: lab.ipynb, task: Set `total`., points: 2, answers: [total]}
  - {id: 2, notebook: exam.ipynb, task: Set `top`., points: 5, hidden: true, answers: [top]}
"""


def tagged(number, code):
    return {"source": code, "metadata": {"tags": [f"exercise-{number}"]}}


def test_each_notebook_counts_until_one_that_is_surely_it_comes(tmp_path, validated):
    course = make_course(tmp_path / "term" / "rain", TWO_NOTEBOOKS, [LOAD, tagged(1, TOTAL)])
    notebook(course / "reference" / "exam.ipynb", LOAD, tagged(2, "top = max(numbers)"))
    subprocess.run([*CHECK, "build"], cwd=course, check=True, capture_output=True)
    write(tmp_path / "roster.csv", PEOPLE)
    with contextlib.closing(Site(tmp_path)) as site:
        ann, bob = map(site.visitor, ("ann", "bob"))
        ann.upload("rain/hand-ins", LAB)
        ann.upload("rain/hand-ins", EXAM, name="exam.ipynb")
        bob.upload("rain/hand-ins", EXAM, name="exam.ipynb")
        bob.upload("rain/hand-ins", LAB)
        for name, content in [("helpers.py", "x = 1"), ("week2.ipynb", document("y = 2")), ("lab.ipynb", "{")]:
            reply = ann.upload("rain/hand-ins", content, name=name)
            assert "Nothing in this hand-in looks like lab.ipynb, so the one in attempt 1 still counts." in reply.result.notes  # fmt: skip
        site.wait_until_recorded()
        assert scores(tmp_path / "out" / "rain") == {"ann": "7", "bob": "7"}

        ann.upload("rain/hand-ins", document(LOAD, "total = 0"))
        site.wait_until_recorded()
        assert scores(tmp_path / "out" / "rain") == {"ann": "5", "bob": "7"}


def test_an_extension_never_shortens_the_time_however_far_off(site_with, tmp_path):
    def day(days):
        return f"{now() + timedelta(days=days):%Y-%m-%d %H:%M}"

    site = site_with(f"timezone: UTC\ndue: {day(2)}\nlate: {{per_day: 0.25, grace_minutes: 15}}\n")
    una = site.visitor("una")
    for person, due in [("ann", day(-2)), ("bob", "9999-12-31T23:59")]:
        una.go("/assignment/rain/hand-ins").press_button("Set it", person=person, due=due)
        assert not site.visitor(person).upload("rain/hand-ins", work()).receipt.is_late
    una.press_button("Release")
    site.wait_until_recorded()
    assert "That is 0 students" in una.page and "Your marks" not in site.visitor("ann").go("/me/rain/").page
    assert scores(tmp_path / "out" / "rain") == {"ann": "4", "bob": "4"}


def test_a_grade_does_not_go_to_a_namesake(folder):
    write(folder / "roster.csv", PEOPLE.replace("Bob Roy", "Ann Lee"))
    with contextlib.closing(Site(folder)) as site:
        una = site.visitor("una")
        site.visitor("ann").upload("rain/hand-ins", work())
        site.wait_until_recorded()
        una.go("/").follow("Mark 1 answer").mark(1)
        assert una.send("/assignment/rain/export/files", {}, stay=True) == 200
        assert "ann,graded,6" in una.client.get("/assignment/rain/export/grades.csv").text
    for login, grade in [("bob", ""), ("ann", "6")]:
        sheet = f'Student,ID,SIS Login ID,Section,Rainfall (7)\nPoints Possible,,,,6\n"Lee, Ann",101,{login},A,\n'
        gradebook, filled = write(folder / "canvas.csv", sheet), folder / f"{login}.csv"
        command = ["export", "canvas", folder / "out" / "rain", "--gradebook", gradebook, "--to", filled]
        subprocess.run([*CHECK, *command], capture_output=True, check=False)
        assert (rows(filled)[-1]["Rainfall (7)"] if filled.exists() else "") == grade
