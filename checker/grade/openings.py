"""Finds how much of a notebook is the same for everyone: the starter's first cells, and the class's libraries."""

import contextlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from checker.catalogue.course import Course
from checker.catalogue.starters import StarterCell, starter_cells
from checker.errors import Unusable
from checker.grade.released_key import read_released_key
from checker.kernel.question import OUTPUT_KINDS
from checker.notebooks.check_cells import is_check_cell
from checker.notebooks.file_names import modules_among
from checker.notebooks.layout import BEFORE_ALL_CELLS
from checker.notebooks.needs import modules_loaded_by, reached_without_import, sets_up_libraries
from checker.run.job import GivenCell, Job, Opening

# A parent has no event loop, and Colab's `files.upload()` gives what the rest of the notebook names.
_NOT_FOR_A_PARENT = ("async", "await", "upload")
_WATCHES_GARBAGE = ("weakref", "__del__", "gc.get_")  # a kernel never collects what its parent made


def given_openings(course: Course) -> dict[str, tuple[str, ...]]:
    """For each notebook, the code cells of its starter that come before any that a student fills in."""
    if course.is_release:
        return read_released_key(course).openings
    found = {}
    for notebook in course.catalogue.notebooks:
        with contextlib.suppress(Unusable):  # a course that is only graded need not be fit to build
            code = (cell for cell in starter_cells(course, notebook) if cell.part.is_code and cell.part.source.strip())
            found[notebook] = tuple(cell.part.source.rstrip() for cell in itertools.takewhile(_is_given, code))
    return found


def _is_given(cell: StarterCell) -> bool:
    is_to_fill_in = bool(cell.exercises) or cell.closes is not None
    return not is_to_fill_in and not any(word in cell.part.source for word in _NOT_FOR_A_PARENT)


@dataclass(frozen=True)
class Openings:
    """What the notebooks of a class may begin with. Without any, every notebook runs from its top."""

    given: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by notebook
    variables: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by notebook
    class_imports: frozenset[str] = frozenset()

    @classmethod
    def in_course(cls, course: Course, class_imports: frozenset[str] = frozenset()) -> Self:
        """Finds the given cells of a course's starters. `class_imports` are libraries that much of the class uses."""
        variables = {
            notebook: [a.question.code for exercise in exercises for a in exercise.answers if a.question.is_variable]
            for notebook, exercises in course.asked.items()
        }
        return cls(given_openings(course), variables, class_imports)

    def of(self, job: Job, notebooks: Sequence[str]) -> Opening:
        """The opening of a job, which runs the file that stands for these notebooks of the course."""
        cells = self._given_cells(job, self.given.get(notebooks[0], ()))
        variables = {name for notebook in notebooks for name in self.variables.get(notebook, ())}
        are_followed = variables.issuperset(question.code for question in job.questions if question.is_variable)
        if not are_followed or any(word in code for code in job.cells.values() for word in _WATCHES_GARBAGE):
            cells = ()
        return Opening(cells, self._imports(job, len(cells)), tuple(sorted(variables)) if cells else ())

    def _given_cells(self, job: Job, given: Sequence[str]) -> tuple[GivenCell, ...]:
        """The first cells, up to where the notebook differs from the starter, or a kernel must be there to be asked."""
        places = {question.after for question in job.questions}
        with_output = {cell for question in job.questions if question.kind in OUTPUT_KINDS for cell in question.cells}
        if job.student_files.content or BEFORE_ALL_CELLS in places:  # a given cell might read one of those files
            return ()
        cells = []
        for (number, code), starters in zip(job.cells.items(), given, strict=False):
            # A cell that only calls `check` does nothing here, whatever course or address it names.
            is_given = code.rstrip() == starters or (is_check_cell(code) and is_check_cell(starters))
            if not is_given or number in with_output:
                break
            cells.append(GivenCell(starters, job.seeds.by_cell.get(number, job.seeds.default)))
            if number in places:
                break
        return tuple(cells)

    def _imports(self, job: Job, given_cells: int) -> tuple[str, ...]:
        """The class's libraries that the notebook would load by itself. No other may make up for a forgotten import."""
        own = list(job.cells.values())[given_cells:] if self.class_imports else []
        loaded = self.class_imports & frozenset().union(*map(modules_loaded_by, own))
        if any(map(sets_up_libraries, own)) or (loaded and loaded & reached_without_import(job.cells.values())):
            return ()
        beside_it = modules_among(job.student_files.content)
        return () if any(name.partition(".")[0] in beside_it for name in loaded) else tuple(sorted(loaded))
