"""The libraries that a course needs, and those that are installed here."""

import sys
from collections.abc import Collection, Iterable

from checker.catalogue.course import Course
from checker.catalogue.key import Library
from checker.grade.key import read_released_key
from checker.grade.solution import imported_libraries, solution_of
from checker.notebooks.cells import Files
from checker.notebooks.file_names import modules_among
from checker.notebooks.names import needed_imports
from checker.run.software import Software, version_of

NOT_LIBRARIES = ("checker", "google", "otter")  # google.colab and otter are imitated


def libraries(course: Course, notebooks: Iterable[str]) -> tuple[str, ...]:
    """The modules for kernels to have ready before there is a key."""
    return read_released_key(course).imports if course.is_release else imported_libraries(course, notebooks)


def installed_libraries(also: Collection[str]) -> dict[str, Library]:
    """Every library on this machine, by module, for a release to record. `also` are modules without a version."""
    unversioned = {module.partition(".")[0]: Library() for module in also}
    names = Software().distributions
    return unversioned | {module: Library(name=name, version=version_of(name)) for module, name in names.items()}


def libraries_of(course: Course) -> dict[str, Library]:
    """The libraries that the course needs, by module. Only a release knows their names and the teacher's versions."""
    if course.is_release:
        key = read_released_key(course)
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
        files = Files({**course.supplied.content, **solution.files.content})
        sources = [*files.modules.values(), *(cell.source for cell in solution.notebook.code)]
        beside_it = modules_among(files.content)
        modules |= {module for source in sources for module in needed_imports(source)} - beside_it
    return modules
