"""Finds out which placeholders the starters have, beyond `...` and empty functions.

`total = None` is a placeholder if the starter had it, and otherwise it is the student's answer. A release records
the placeholders in its key. Elsewhere they are read from exercises/, unless the student works in those very files.
"""

import contextlib
from collections.abc import Sequence

from checker.catalogue.answers.choice import ChoiceAnswer
from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.catalogue.shape import Exercise
from checker.catalogue.starters import starter_parts
from checker.errors import Unusable
from checker.grade.released_key import read_released_key
from checker.judge.notebook_run import Placeholders
from checker.judge.placeholders import BLANK_LITERALS
from checker.notebooks.cells import Notebook
from checker.notebooks.course_folder import BUILT_STAMP
from checker.notebooks.layout import Layout
from checker.notebooks.locating import look_of
from checker.notebooks.names import Setting, mentions, settings
from checker.notebooks.parsing import parse, statement_fingerprint
from checker.notebooks.reading import read_notebook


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
            code = [part.source for part in starter_parts(course, notebook) if part.is_code]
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
