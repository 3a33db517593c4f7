"""Made-up assignments for nbgrader and otter, and their import."""

import textwrap
from functools import partial

from helpers import markdown, notebook, write

from checker.author.importing.draft import try_out
from checker.author.new import draft_course, finish_import
from checker.catalogue.course import open_course
from checker.notebooks.reading import read_notebook
from checker.run.runner import run
from checker.student.checking import check_work


def nbgrader_cell(source, id, kind="code", **flags):
    return {"cell_type": kind, "source": textwrap.dedent(source), "metadata": {"nbgrader": {"grade_id": id, **flags}}}


def solution(source, id):
    return nbgrader_cell(source, id, solution=True)


def graded(source, id, points=1):
    return nbgrader_cell(source, id, grade=True, points=points)


def raw(source):
    return {"cell_type": "raw", "source": source}


def with_output(source, text):
    output = {"output_type": "execute_result", "data": {"text/plain": text}, "metadata": {}}
    return {"source": source, "execution_count": 1, "outputs": [output]}


def otter_question(name, solutions, tests, settings=""):
    return [
        raw(f"# BEGIN QUESTION\nname: {name}\n{settings}"),
        markdown(f"Do {name}."),
        *(raw("# BEGIN SOLUTION"), *solutions, raw("# END SOLUTION")),
        *(raw("# BEGIN TESTS"), *tests, raw("# END TESTS")),
        raw("# END QUESTION"),
    ]


def solution_notebook(folder, *cells):
    """Writes old/hw.ipynb in the folder, beside a data file."""
    write(folder / "old" / "data" / "numbers.txt", "10\n15\n7\n")
    return notebook(folder / "old" / "hw.ipynb", *cells)


class Imported:
    """What `check new --from` makes in folder/new, on a launcher that is running already."""

    def __init__(self, folder, launcher, source, names=()):
        self.folder, self._runner = folder / "new", partial(run, launcher=launcher)
        draft = draft_course(self.folder, source, names)
        try_out(draft, self._runner)
        self.said = "\n".join(finish_import(draft))
        self.course = open_course(self.folder)

    def in_starter(self, *words):
        """Those of the words that students can read in a starter."""
        starters = [read_notebook(path.name, path.read_bytes()) for path in self.folder.glob("exercises/*.ipynb")]
        text = "\n".join(cell.source for starter in starters for cell in starter.cells)
        return [word for word in words if word in text]

    def result(self, *cells):
        path = notebook(self.folder.parent / "student" / "hw.ipynb", *cells)
        return check_work(self.course, self.course.exercises(hidden=True), path, self._runner)

    def scores(self, *cells):
        return {exercise.id: exercise.score for exercise in self.result(*cells).exercises}


def imported(folder, launcher, *cells, names=()):
    return Imported(folder, launcher, solution_notebook(folder, *cells), names)
