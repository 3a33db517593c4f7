"""Explains a failure by what the code asked of its surroundings: a file, or the network."""

import difflib
import re
from collections.abc import Collection, Sequence

from checker.judge.notebook_run import NotebookRun
from checker.records import diagnoses
from checker.records.file_names import NameIndex, parts_of
from checker.records.finding import Finding
from checker.records.incident import Incident
from checker.records.observation import Failure

MAX_FILES_LISTED = 4
_QUOTED = re.compile(r"""["']([^"']+)["']""")


def about_surroundings(failure: Failure, incidents: Sequence[Incident], run: NotebookRun) -> Finding | None:
    """The finding has no place. `incidents` are those of the cell or the call that failed."""
    if "OSError" not in failure.bases:
        return None
    for kind in ("ambiguous_file", "missing_file", "network_refused"):
        incident = next((incident for incident in reversed(incidents) if incident.kind == kind), None)
        if incident:
            return _finding_for(incident, run).with_facts(incident=incident, subject=incident.subject)
    return None


def _finding_for(incident: Incident, run: NotebookRun) -> Finding:
    if incident.kind == "network_refused":
        return Finding(diagnoses.NO_NETWORK)
    if incident.kind == "ambiguous_file":
        return Finding(diagnoses.AMBIGUOUS_FILE, {"files": " or ".join(incident.course_files)})
    return Finding(diagnoses.MISSING_FILE, {"files": _likeliest_files(incident.subject, run.course_files)})


def _likeliest_files(asked: str, course_files: Collection[str]) -> str:
    name = "".join(parts_of(asked)[-1:]).casefold()

    def likeness(path: str) -> float:
        return difflib.SequenceMatcher(None, name, path.rpartition("/")[2].casefold()).quick_ratio()

    listed = ", ".join(sorted(course_files, key=likeness, reverse=True)[:MAX_FILES_LISTED])
    return f"{listed} and more" if len(course_files) > MAX_FILES_LISTED else listed or "none"


def about_backslashes(failure: Failure, line: str, run: NotebookRun) -> Finding | None:
    """Python cannot even read a cell with "C:\\Users" in it, so no stand-in can help there."""
    if "unicodeescape" not in failure.message or not run.course_files:
        return None
    index = NameIndex(run.course_files)
    named = [file for text in _QUOTED.findall(line) for file in index.matches(text)]
    return Finding(diagnoses.WRONG_PATH, {"failure": failure, "course_file": [*named, *run.course_files][0]})
