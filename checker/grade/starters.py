"""What grading learns from the starters: their placeholders, their given code, and the cells that they begin with.

`total = None` is a placeholder if the starter had it, and otherwise it is the student's answer. A release records all
this in its key. Elsewhere placeholders are read from exercises/, unless the student works in those very files.
"""

import contextlib
import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from checker.catalogue.answers.choice import ChoiceAnswer
from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.catalogue.shape import Exercise
from checker.catalogue.starters import StarterCell, handed_out_cells, starter_cells
from checker.catalogue.variants import sets_only
from checker.errors import Unusable
from checker.grade.key import read_released_key
from checker.judge.notebook_run import BLANK_LITERALS, Placeholders
from checker.kernel.question import BEFORE_ALL_CELLS
from checker.notebooks.cells import Notebook
from checker.notebooks.check_cells import is_check_cell
from checker.notebooks.file_names import BUILT_STAMP, modules_among
from checker.notebooks.layout import Layout
from checker.notebooks.locating import look_of
from checker.notebooks.names import Setting, mentions, settings
from checker.notebooks.needs import modules_loaded_by, reached_without_import, sets_up_libraries
from checker.notebooks.parsing import parse, statement_fingerprint
from checker.notebooks.reading import read_notebook
from checker.run.job import GivenCell, Job, Opening

# A parent has no event loop, and Colab's `files.upload()` gives what the rest of the notebook names.
_NOT_FOR_A_PARENT = ("async", "await", "upload")
_WATCHES_GARBAGE = ("weakref", "__del__", "gc.get_")  # a kernel never collects what its parent made


def with_placeholders(key: Key, course: Course, *, student_works_in_starters: bool) -> Key:
    """Adds to the key what the starters in exercises/ show: their placeholders, and the teacher's own Markdown."""
    if course.is_release:
        return key
    known: dict[str, Placeholders] = {}
    layouts = dict(key.layouts)
    for notebook, exercises in course.catalogue.notebooks.items():
        with contextlib.suppress(OSError, Unusable):
            data = course.starter(notebook).read_bytes()
            starter = None if student_works_in_starters else read_notebook(notebook, data)
            if starter and not _holds_work(starter, exercises):
                known[notebook] = placeholders_in(starter, exercises)
                layouts |= {notebook: with_edits(layouts[notebook], starter)} if notebook in layouts else {}
            elif BUILT_STAMP.encode() in data:  # `check build` writes nothing but `...`
                known[notebook] = {}
    return key.model_copy(update={"placeholders": known, "layouts": layouts})


def given_statements(course: Course) -> tuple[str, ...]:
    """The fingerprints of the code that students are handed. No cause is looked for there."""
    if course.is_release:
        return read_released_key(course).given
    found: set[str] = set()
    for notebook in course.catalogue.notebooks:
        with contextlib.suppress(Unusable):  # a course that is only graded need not be fit to build
            code = [cell.source for cell in handed_out_cells(course, notebook) if cell.is_code]
            found.update(statement_fingerprint(statement) for source in code for statement in parse(source).body)
    return tuple(sorted(found))


def with_edits(layout: Layout, starter: Notebook) -> Layout:
    """Adds the Markdown that the teacher wrote into the starter by hand, which is no student's answer."""
    known = {look_of(cell.text, cell.is_code) for cell in layout.cells}
    prose = (cell.source for cell in starter.cells if not cell.is_code)
    return layout.model_copy(update={"other_texts": tuple(text for text in prose if look_of(text, False) not in known)})


def placeholders_in(starter: Notebook, exercises: Sequence[Exercise]) -> Placeholders:
    """The blank values, such as None or 0, that the starter gives to the variables of these exercises."""
    found = _last_settings(starter, exercises)
    return {name: (setting.literal,) for name, setting in found.items() if setting.literal in BLANK_LITERALS}


def likely_placeholders(exercises: Sequence[Exercise]) -> Placeholders:
    """Guesses the placeholders of an unknown starter: None and empty text, unless the task offers None."""
    return {name: ("None", "''") for exercise in exercises if not _offers_none(exercise) for name in exercise.variables}


def _offers_none(exercise: Exercise) -> bool:
    has_choice = any(isinstance(answer, ChoiceAnswer) and answer.choice_for(None) for answer in exercise.answers)
    return has_choice or mentions(exercise.task or "", "None")


def _holds_work(notebook: Notebook, exercises: Sequence[Exercise]) -> bool:
    """Whether someone has begun to answer in it. Then it no longer shows what the starter had."""
    variables = {answer.code for exercise in exercises for answer in exercise.answers}
    found = [setting for name, setting in _last_settings(notebook, exercises).items() if name in variables]
    return any(not setting.is_stub and setting.literal not in BLANK_LITERALS for setting in found)


def _last_settings(notebook: Notebook, exercises: Sequence[Exercise]) -> dict[str, Setting]:
    asked = {name for exercise in exercises for name in exercise.variables}
    return {name: setting for cell in notebook.code for name, setting in settings(cell.source).items() if name in asked}


# Openings: how much of a notebook is the same for everyone


def given_openings(course: Course) -> dict[str, tuple[str, ...]]:
    """For each notebook, the code cells of its starter that come before any that a student fills in."""
    if course.is_release:
        return read_released_key(course).openings
    found = {}
    for notebook in course.catalogue.notebooks:
        with contextlib.suppress(Unusable):  # a course that is only graded need not be fit to build
            code = (
                cell for cell in starter_cells(course, notebook) if cell.content.is_code and cell.content.source.strip()
            )
            found[notebook] = tuple(cell.content.source.rstrip() for cell in itertools.takewhile(_is_given, code))
    return found


def _is_given(cell: StarterCell) -> bool:
    is_to_fill_in = bool(cell.exercises) or cell.closes is not None
    return not is_to_fill_in and not any(word in cell.content.source for word in _NOT_FOR_A_PARENT)


def _only_setting(parameters: Collection[str], cells: Sequence[str]) -> list[str]:
    """The one cell that mentions the parameters, if all that it does is to give them their values."""
    mentioning = [cell for cell in cells if any(mentions(cell, name) for name in parameters)]
    return mentioning if len(mentioning) == 1 and sets_only(parameters, mentioning[0]) else []


@dataclass(frozen=True)
class Openings:
    """What the notebooks of a class may begin with. Without any, every notebook runs from its top."""

    given: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by notebook
    variables: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by notebook
    class_imports: frozenset[str] = frozenset()
    run_later: frozenset[str] = frozenset()  # given cells that set a variant's parameters, which no other one needs

    @classmethod
    def in_course(cls, course: Course, class_imports: frozenset[str] = frozenset()) -> Self:
        """Finds the given cells of a course's starters. `class_imports` are libraries that much of the class uses."""
        variables = {
            notebook: [a.question.code for exercise in exercises for a in exercise.answers if a.question.is_variable]
            for notebook, exercises in course.asked.items()
        }
        given, parameters = given_openings(course), course.variant.parameters if course.variant else {}
        run_later = frozenset(cell for cells in given.values() for cell in _only_setting(parameters, cells))
        given = {notebook: tuple(cell for cell in cells if cell not in run_later) for notebook, cells in given.items()}
        return cls(given, variables, class_imports, run_later)

    def added_to(self, job: Job, notebooks: Sequence[str]) -> Job:
        """The job with its opening. Its parameters are set after that, so that all variants can share one."""
        others = {number: code for number, code in job.cells.items() if code.rstrip() not in self.run_later}
        opening = self.of(replace(job, cells=others), notebooks)
        first = dict(itertools.islice(others.items(), len(opening.cells)))
        if len(others) < len(job.cells) and any(question.after in first for question in job.questions):
            return job
        return replace(job, cells=first | job.cells, opening=opening)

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
        with_output = {cell for question in job.questions if question.is_output for cell in question.cells}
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
