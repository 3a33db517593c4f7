"""Warns a student about modules that grading will lack, or will have in another version."""

import sys
from collections.abc import Collection

from checker.judge.notebook_run import NotebookRun
from checker.records.file_names import modules_among
from checker.records.key import Key, Library
from checker.run.software import ABSENT, Software, version_of
from checker.syntax.names import needed_imports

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
