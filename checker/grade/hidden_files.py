"""Decides when a course's hidden files lie beside a notebook: only during hidden answers, unless cells need them."""

import ast
import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from checker.catalogue.course import Course
from checker.notebooks.cells import Files
from checker.notebooks.file_names import modules_among, parts_of
from checker.notebooks.names import imports
from checker.notebooks.parsing import parse
from checker.run.job import HiddenFiles

_KEPT_AS = "_hidden_files"
_GAP = re.compile(r"\{[^{}]*\}|%[sd]")  # in a text that is filled in as the code runs
_SHELL_LINE = re.compile(r"^[ \t]*(?:\w+[ \t]*=[ \t]*)?[!%].*", re.MULTILINE)


def hidden_files_of(course: Course) -> HiddenFiles:
    """The hidden files that no cell gets, and the questions that do get them.

    A file is there all along if it stands in for a given one, or if the solution or a visible answer names it.
    """
    # Every job needs this, so it is kept on the course, in the way of a cached_property.
    if _KEPT_AS not in vars(course):
        vars(course)[_KEPT_AS] = _worked_out(course)
    kept: HiddenFiles = vars(course)[_KEPT_AS]
    return kept


def _worked_out(course: Course) -> HiddenFiles:
    if not course.catalogue.hidden_files or course.is_for_students:
        return HiddenFiles()
    given = course.as_students_get_it().supplied_paths()
    answers = [answer for exercise in course.catalogue.exercises for answer in exercise.answers]
    code = [shown.code for answer in answers if (shown := answer.visible())]
    code += [exercise.solution for exercise in course.catalogue.exercises if exercise.solution]
    code += Files({name: data for name, data in course.supplied.content.items() if name in given}).modules.values()
    for reference in filter(None, map(course.reference, course.catalogue.notebooks)):
        code += [*(cell.source for cell in reference.notebook.code), *reference.files.modules.values()]
    hidden = course.supplied.content.keys() - given.keys()
    needed = _named_in(code, hidden, given)
    # A hidden module that the cells import may need further files.
    modules = Files({name: course.supplied.content[name] for name in needed}).modules
    needed = hidden if modules else needed

    questions = {
        question.id
        for answer in answers
        if answer.visible() is not answer
        for question in (answer.question, *answer.questions_for_solution)
    }
    questions -= {answer.question.id for answer in answers if answer.visible() is answer}
    return HiddenFiles(tuple(sorted(hidden - needed)), tuple(sorted(questions)))


def _named_in(code: Collection[str], files: Collection[str], given: Collection[str]) -> set[str]:
    """The files that the code imports, or names by their name, a pattern, or a folder that holds no `given` file."""
    imported = {module.partition(".")[0] for source in code for module in imports(source)} - modules_among(given)
    words = {parts[-1].casefold() for source in code for text in _texts_in(source) if (parts := parts_of(text))}
    patterns = [word for word in words if "*" in word and ("." in word or "_" in word) and re.search(r"\w", word)]
    given_folders = {folder for name in given for folder in PurePosixPath(name).parents}

    def is_named(file: str) -> bool:
        path = PurePosixPath(file)
        names = [path.name, path.stem, *(folder.name for folder in path.parents if folder not in given_folders)]
        fits_a_pattern = any(fnmatchcase(path.name.casefold(), pattern) for pattern in patterns)
        return (
            fits_a_pattern or any(name.casefold() in words for name in names) or bool(imported & modules_among([file]))
        )

    return set(filter(is_named, files))


def _texts_in(code: str) -> Iterator[str]:
    """The code's strings, with * for each part that is filled in, and the words of its shell commands."""
    for node in ast.walk(parse(code)):
        match node:
            case ast.Constant(str(text)):
                yield _GAP.sub("*", text)
            case ast.JoinedStr(parts):
                yield "".join(str(part.value) if isinstance(part, ast.Constant) else "*" for part in parts)
    for line in _SHELL_LINE.findall(code):
        yield from line.split()
