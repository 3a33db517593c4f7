"""Warns a student about modules that grading will lack, or will have in another version.

The libraries that a course needs, whether or not they are installed here.
"""

import sys
from collections.abc import Collection

from checker.catalogue.course import Course
from checker.catalogue.key import Key, Library
from checker.grade.released_key import read_released_key
from checker.grade.solution import solution_of
from checker.judge.notebook_run import NotebookRun
from checker.notebooks.file_names import modules_among
from checker.notebooks.names import needed_imports
from checker.run.software import ABSENT, Software, version_of

NOT_LIBRARIES = ("checker", "google", "otter")  # google.colab and otter are imitated


def installed_libraries(also: Collection[str]) -> dict[str, Library]:
    """What a release records of the machine that it is made on. `also` are modules that may lack a version."""
    unversioned = {module.partition(".")[0]: Library() for module in also}
    names = Software().distributions
    return unversioned | {module: Library(name=name, version=version_of(name)) for module, name in names.items()}


def library_warnings(run: NotebookRun, key: Key) -> list[str]:
    modules = {module for cell in run.notebook.code for module in needed_imports(cell.source)}
    modules -= {*sys.stdlib_module_names, *NOT_LIBRARIES, *_module_names(run.course_files)}
    students_own = modules & _module_names(run.student_files)
    remarks = [f"this notebook imports your own module {name}. Hand that in with it." for name in sorted(students_own)]
    if key.libraries:
        libraries = sorted(modules - students_own)
        remarks += [_lacking(module) for module in libraries if module not in key.libraries]
        remarks += _other_versions([key.libraries[module] for module in libraries if module in key.libraries])
    return remarks


def _module_names(files: Collection[str]) -> set[str]:
    return modules_among(file for file in files if file.endswith(".py"))


def _lacking(module: str) -> str:
    return f"this notebook imports {module}, which your teacher does not have. Code that uses it will fail in grading."


def _other_versions(libraries: list[Library]) -> list[str]:
    here = {library: version_of(library.name) for library in libraries if library.name}
    differing = [library for library, version in here.items() if version not in (library.version, ABSENT)]
    if not differing:
        return []
    theirs = " and ".join(f"{library.name} {library.version}" for library in differing)
    yours = " and ".join(here[library] for library in differing)
    return [f"this course was made with {theirs}, and you have {yours}. Your code may give other results in grading."]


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
