"""What stood in a notebook's way and is no part of the task, in sentences for the teacher."""

import ast
import re
from collections.abc import Iterator, Sequence

from checker.grade.result import AnswerResult
from checker.grade.sentences import how_it_stopped
from checker.judge.notebook_run import NotebookRun
from checker.notebooks.cells import Notebook
from checker.notebooks.dependence import depended_on
from checker.notebooks.names import settings, settings_in
from checker.notebooks.parsing import parse

MAX_OBSTACLES = 5
_SEARCH = re.compile(r"\b(i?glob|rglob|listdir|scandir|iterdir|walk|exists|is_?file)\(")

Obstacle = tuple[str, str]  # a reason for attention, and its sentence


def obstacles_in(run: NotebookRun) -> list[Obstacle]:
    about_files = list(_files_and_network(run)) or list(_file_errors(run)) or list(_data_never_read(run))
    return list(dict.fromkeys([*_libraries(run), *about_files, *_limits(run)]))[:MAX_OBSTACLES]


def other_work_in(run: NotebookRun, answers: Sequence[AnswerResult], starter: Notebook | None) -> Iterator[Obstacle]:
    """Another week's notebook, which shares a name or two with this week's.

    Work that has only begun lacks most answers too, but it has little code that leads to none of them.
    """
    absent = sum(answer.diagnosis in ("not_set", "no_cell") for answer in answers)
    is_begun = any(answer.status != "not_attempted" for answer in answers)
    if not is_begun or absent <= len(answers) / 2 or any(answer.score for answer in answers):
        return
    statements = [statement for cell in run.notebook.code for statement in parse(cell.source).body]
    own = (statement for statement in statements if not isinstance(statement, ast.Import | ast.ImportFrom))
    unrelated = {name for statement in own for name, _ in settings_in(statement)}
    unrelated -= {name for statement in depended_on(statements, run.asked) for name, _ in settings_in(statement)}
    unrelated -= {name for cell in (starter.code if starter else ()) for name in settings(cell.source)}
    if len(unrelated) >= absent:
        message = f"Most of the answers are not in {run.notebook.name}, and it has other work in their place."
        yield "other_notebook", f"{message} It may be the notebook of another assignment."


def _libraries(run: NotebookRun) -> Iterator[Obstacle]:
    for failure in run.observation.all_failures:
        if failure.missing_module:
            message = (
                f"{run.notebook.name} uses the module {failure.missing_module}, which is not installed here and was "
                "not handed in. If it is a library that students may use, install it and run the same command again."
            )
        elif "ImportError" in failure.bases:
            message = (
                f"{run.notebook.name} needs a library, or a version of one, that is not installed here. "
                f"The error is: {failure.message.rstrip('.')}."
            )
        else:
            continue
        yield "missing_library", message


def _files_and_network(run: NotebookRun) -> Iterator[Obstacle]:
    for incident in run.observation.all_incidents:
        reads, files = f"{run.notebook.name} reads {incident.subject}", " or ".join(incident.course_files)
        if incident.kind == "network_refused":
            need = f"{run.notebook.name} needs the network for {incident.subject}, and grading has none."
            advice = "If it downloads one of the course's files, list the file's address under urls in exercises.yaml."
            yield "no_network", f"{need} {advice}"
        elif incident.kind == "missing_file":
            message = f"{reads}, which is not one of the course's files and was not handed in."
            yield "missing_file", message
        elif incident.kind == "ambiguous_file":
            yield "ambiguous_file", f"{reads}, which could be {files}."
        elif incident.kind == "upload" and len(incident.course_files) > 1:
            message = f"{run.notebook.name} asks for an upload, and does not say which of the course's files it wants."
            yield "ambiguous_file", message


def _file_errors(run: NotebookRun) -> Iterator[Obstacle]:
    """File errors that no incident explains, such as from a worker process or a library that opens files itself."""
    for cell, failure in run.observation.failures.items():
        if failure.type in ("FileNotFoundError", "NotADirectoryError", "PermissionError"):
            stopped = how_it_stopped(str(run.notebook.place(cell)), failure)
            message = f"In {run.notebook.name}, {stopped}. That file may exist only on the student's machine."
            yield "missing_file", message


def _data_never_read(run: NotebookRun) -> Iterator[Obstacle]:
    """A search for the data that found nothing, which raises no error of its own."""
    has_data = any(path.startswith("data/") for path in run.course_files)
    searches = any(_SEARCH.search(cell.source) for cell in run.notebook.code)
    if has_data and searches and run.observation.has_read_data is False:
        message = f"{run.notebook.name} searches for files, and never opens one of the course's data files."
        yield "missing_file", f"{message} It may look in a folder that only the student has."


def _limits(run: NotebookRun) -> Iterator[Obstacle]:
    """The first limit or crash, since any others often follow from it."""
    places = {str(run.notebook.place(cell)): failure for cell, failure in run.observation.failures.items()}
    places |= {id: reading.failure for id, reading in run.observation.readings.items() if reading.failure}
    for place, failure in places.items():
        if failure.cause not in ("exception", "not_run"):
            stopped = f"In {run.notebook.name}, {how_it_stopped(place, failure)}, also with the machine to itself."
            advice = (
                ""
                if failure.cause in ("crash", "disk")
                else " If the code is sound, raise the limits in exercises.yaml."
            )
            yield "crash" if failure.cause == "crash" else "over_limit", stopped + advice
            return
