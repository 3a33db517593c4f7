"""Says why code stopped: at which of the student's lines, and whether it lacked a name, a file or the network."""

import difflib
import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from checker.judge import diagnoses
from checker.judge.diagnoses import Finding
from checker.judge.notebook_run import NotebookRun
from checker.kernel.observation import Failure, Incident
from checker.notebooks.cells import Cell, Place
from checker.notebooks.file_names import NameIndex, parts_of
from checker.notebooks.parsing import lines_before_python

MAX_FILES_LISTED = 4
_QUOTED = re.compile(r"""["']([^"']+)["']""")


def about_failed_cell(cell: Cell, run: NotebookRun) -> Finding:
    """Says why this cell stopped, and at which line."""
    failure = run.observation.failures[cell.number]
    finding = (
        _used_before_set(failure, cell, run)
        or about_surroundings(failure, run.observation.incidents.get(cell.number, ()), run)
        or _backslashes_in_path(failure, cell, run)
        or Finding(diagnoses.CELL_FAILED, {"failure": failure})
    )
    place, inner = run.notebook.place(cell.number, failure.line), own_line(failure, run)
    return replace(finding.with_facts(inner=inner) if inner and inner != place else finding, place=place)


def first_to_fail(cell: Cell, run: NotebookRun) -> Cell:
    """Follows a NameError in this cell back to the failed cell that should have set the name."""
    failures = run.observation.failures
    while missing := failures[cell.number].missing_name:
        earlier = [other for other in run.setters(missing) if other.number < cell.number and other.number in failures]
        if not earlier:
            break
        cell = earlier[-1]
    return cell


def own_line(failure: Failure, run: NotebookRun) -> Place | None:
    """The innermost line of the student's functions and modules that was running."""
    for frame in reversed(failure.frames):
        if frame.owner in run.student_files:
            return Place(0, frame.line, False, frame.owner)
        cells = run.setters(frame.owner)
        if cells and cells[-1].number not in run.located.given:
            return run.notebook.place(cells[-1].number, frame.line + lines_before_python(cells[-1].source))
    return None


def about_surroundings(failure: Failure, incidents: Sequence[Incident], run: NotebookRun) -> Finding | None:
    """Names the file or the address that the code lacked. `incidents` are those of the cell or call that failed."""
    if "OSError" not in failure.bases:
        return None
    last = {incident.kind: incident for incident in incidents}
    if incident := last.get("ambiguous_file"):
        finding = Finding(diagnoses.AMBIGUOUS_FILE, {"files": " or ".join(incident.course_files)})
    elif incident := last.get("missing_file"):
        finding = Finding(diagnoses.MISSING_FILE, {"files": _likeliest_files(incident.subject, run.course_files)})
    elif incident := last.get("network_refused"):
        finding = Finding(diagnoses.NO_NETWORK)
    else:
        return None
    return finding.with_facts(incident=incident, subject=incident.subject)


def _likeliest_files(asked: str, course_files: Collection[str]) -> str:
    name = "".join(parts_of(asked)[-1:]).casefold()

    def likeness(path: str) -> float:
        return difflib.SequenceMatcher(None, name, path.rpartition("/")[2].casefold()).quick_ratio()

    listed = ", ".join(sorted(course_files, key=likeness, reverse=True)[:MAX_FILES_LISTED])
    return f"{listed} and more" if len(course_files) > MAX_FILES_LISTED else listed or "none"


def _used_before_set(failure: Failure, cell: Cell, run: NotebookRun) -> Finding | None:
    setters = run.setters(failure.missing_name) if failure.missing_name else []
    if not setters or setters[0].number <= cell.number:
        return None
    facts = {"used": failure.missing_name, "later": run.notebook.place(setters[0].number)}
    return Finding(diagnoses.USED_BEFORE_SET, facts)


def _backslashes_in_path(failure: Failure, cell: Cell, run: NotebookRun) -> Finding | None:
    """Names the file that was meant by a path such as "C:\\Users", which Python cannot even read."""
    if "unicodeescape" not in failure.message or not run.course_files:
        return None
    line = dict(enumerate(cell.source.split("\n"), 1)).get(failure.line or 0, "")
    index = NameIndex(run.course_files)
    named = [file for text in _QUOTED.findall(line) for file in index.matches(text)]
    return Finding(diagnoses.WRONG_PATH, {"failure": failure, "course_file": [*named, *run.course_files][0]})
