"""The installed libraries that much of a class imports. Only the students' code is read, and none of it is run."""

import contextlib
import sys
from collections import Counter
from collections.abc import Collection, Sequence
from importlib.machinery import PathFinder

from checker.batch.roster import Student
from checker.catalogue.course import Course
from checker.grade.solution import is_library
from checker.notebooks.cells import Submission
from checker.notebooks.file_names import modules_among
from checker.notebooks.handin import hand_in
from checker.notebooks.needs import ON_FIRST_USE, modules_loaded_by

SAMPLE_SIZE = 24
MIN_STUDENTS = 3  # so that no single student chooses
MIN_SHARE = 0.25


def class_imports(course: Course, students: Sequence[Student], loaded: Collection[str]) -> frozenset[str]:
    """`loaded` are the modules that every kernel has anyway."""
    sample = students[:: max(len(students) // SAMPLE_SIZE, 1)]
    counts = Counter(module for student in sample for module in _modules_of(student, course))
    common = (module for module, count in counts.items() if count >= max(MIN_STUDENTS, MIN_SHARE * len(sample)))
    of_course = modules_among(course.supplied.content)
    return frozenset(
        module
        for module in common
        if module not in loaded and module.partition(".")[0] not in of_course and _may_load_early(module)
    )


def _modules_of(student: Student, course: Course) -> set[str]:
    with contextlib.suppress(Exception):  # grading this student tells what is wrong
        handed_in = hand_in(student.entries, course.outline, student.nearby).notebooks.values()
        cells = (cell for work in handed_in if isinstance(work, Submission) for cell in work.notebook.code)
        return {module for cell in cells for module in modules_loaded_by(cell.source)}
    return set()


def _may_load_early(module: str) -> bool:
    parts = module.split(".")
    if parts[0] in sys.stdlib_module_names or not is_library(module):
        return False
    return (module in ON_FIRST_USE or not any(part.startswith("_") for part in parts)) and _is_installed(parts)


def _is_installed(parts: Sequence[str]) -> bool:
    """Unlike `importlib.util.find_spec`, this imports no package on the way."""
    folders: Sequence[str] = [folder for folder in sys.path if folder]
    for part in parts:
        spec = PathFinder.find_spec(part, folders) if folders else None
        if spec is None:
            return False
        folders = list(spec.submodule_search_locations or ())
    return True
