"""The libraries that a course needs, whether or not they are installed here."""

import sys

from checker.catalogue.course import Course
from checker.grading.library_warnings import NOT_LIBRARIES
from checker.grading.released_key import read_released_key
from checker.grading.solution import solution_of
from checker.records.file_names import modules_among
from checker.records.key import Library
from checker.syntax.names import needed_imports


def libraries_of(course: Course) -> dict[str, Library]:
    """By module. Only a release knows their names and the teacher's versions."""
    if course.is_release:
        key = read_released_key(course, ())
        modules, known = {module.partition(".")[0] for module in key.imports}, key.libraries
    else:
        modules, known = _imported_by_solutions(course), {}
    own = modules_among(course.supplied_paths())
    modules -= {*sys.stdlib_module_names, *NOT_LIBRARIES, *own}
    return {module: known.get(module, Library()) for module in sorted(modules)}


def _imported_by_solutions(course: Course) -> set[str]:
    modules: set[str] = set()
    for notebook in course.catalogue.notebooks:
        solution = solution_of(course, notebook)
        files = {**course.supplied.content, **solution.files.content}
        sources = [data.decode(errors="replace") for name, data in files.items() if name.endswith(".py")]
        sources += [cell.source for cell in solution.notebook.code]
        beside_it = modules_among(files)
        modules |= {module for source in sources for module in needed_imports(source)} - beside_it
    return modules
