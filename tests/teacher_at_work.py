"""A teacher with a course of two notebooks, who grades one made-up class after another into the same folder."""

import shutil

from helpers import make_course, notebook, result_of, write
from in_process import grade_here

CATALOGUE = """
exercises:
  - {id: 1, notebook: one.ipynb, points: 2, answers: [{name: a, expect: 1}, {name: b, expect: 2}]}
  - {id: 2, notebook: one.ipynb, answers: [{name: c, expect: 3}]}
  - {id: 3, notebook: two.ipynb, answers: [{name: z, expect: 4}]}
"""


ONE, TWO, WRONG_ONE, STARTER = "a, b, c = 1, 2, 3", "z = 4", "a, b, c = 1, 0, 0", "a = 0\nb = ...\nc = ..."


CLASS = {"ann": (ONE, TWO), "bob": (WRONG_ONE, TWO)}


LATE = {"al": (ONE, TWO)}


class Teacher:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"
        self.course = make_course(folder / "course", CATALOGUE, None)
        notebook(self.course / "exercises" / "one.ipynb", STARTER)

    def grade(self, students, **options):
        """`students` has the code of each one's first and second notebook."""
        shutil.rmtree(self.folder / "class", ignore_errors=True)
        for student, sources in students.items():
            write(self.folder / "class" / student / "notes.md", "")
            for name, source in zip(("one", "two"), sources, strict=True):
                if source:
                    notebook(self.folder / "class" / student / f"{name}.ipynb", source)
        return grade_here(self.course, self.folder / "class", out=self.out, **options)

    def table(self):
        return (self.out / "grades.csv").read_text().splitlines()[1:]

    def reasons(self, student):
        return [attention["reason"] for attention in result_of(self.out, student)["attention"]]
