"""What stood in a notebook's way and is no part of the task, in sentences for the teacher."""

from collections.abc import Iterator

from checker.feedback.words import how_it_stopped
from checker.judge.notebook_run import NotebookRun
from checker.output.student_result import Attention

MAX_OBSTACLES = 5


def obstacles_in(run: NotebookRun) -> tuple[Attention, ...]:
    found = [*_libraries(run), *_files_and_network(run), *_limits(run)]
    return tuple(dict.fromkeys(found))[:MAX_OBSTACLES]


def _libraries(run: NotebookRun) -> Iterator[Attention]:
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
        yield Attention(reason="missing_library", message=message)


def _files_and_network(run: NotebookRun) -> Iterator[Attention]:
    for incident in run.observation.all_incidents:
        reads, files = f"{run.notebook.name} reads {incident.subject}", " or ".join(incident.course_files)
        if incident.kind == "network_refused":
            advice = "If it is one of the course's files, list its address under `urls` in exercises.yaml."
            yield Attention(reason="no_network", message=f"{reads}, and grading has no network. {advice}")
        elif incident.kind == "missing_file":
            message = f"{reads}, which is not one of the course's files and was not handed in."
            yield Attention(reason="missing_file", message=message)
        elif incident.kind == "ambiguous_file":
            yield Attention(reason="ambiguous_file", message=f"{reads}, which could be {files}.")
        elif incident.kind == "upload" and len(incident.course_files) > 1:
            message = f"{run.notebook.name} asks for a file to be uploaded, which could be {files}."
            yield Attention(reason="ambiguous_file", message=message)


def _limits(run: NotebookRun) -> Iterator[Attention]:
    """Only the first is told, since the others often follow from it."""
    places = {str(run.notebook.place(cell)): failure for cell, failure in run.observation.failures.items()}
    places |= {id: reading.failure for id, reading in run.observation.readings.items() if reading.failure}
    for place, failure in places.items():
        if failure.cause not in ("exception", "not_run"):
            stopped = f"In {run.notebook.name}, {how_it_stopped(place, failure)}, also with the machine to itself."
            advice = (
                "" if failure.cause in ("crash", "disk") else " If the code is sound, raise `limits` in exercises.yaml."
            )
            yield Attention(reason="crash" if failure.cause == "crash" else "over_limit", message=stopped + advice)
            return
