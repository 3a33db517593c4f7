"""Notes on what a notebook asked of its surroundings: files, the network and libraries."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from checker.judge.notebook_run import NotebookRun
from checker.records.incident import Incident, IncidentKind

MAX_OF_A_KIND = 3

# What was done differently from the student's own machine.
WHAT_WAS_DONE: dict[IncidentKind, str] = {
    "install": "{place} installs packages. Nothing is installed during a check; the rest of the cell ran.",
    "colab": "{place} uses google.colab, which does nothing during a check; the rest of the cell ran.",
    "upload": "{place} asks for an upload. The course's data was used instead.",
    "course_file_used": "{place} reads '{subject}'. The course's {all_files} was used for it.",
    "folder_not_entered": "{place} changes to the folder '{subject}'. A check stays beside the course's files instead.",
    "import_failed": "{place} cannot import {subject}, as it is not installed here. The rest of the cell ran.",
    "network_refused": "{place} needs the network for '{subject}', and there is none during grading.",
    "ambiguous_file": "{place} reads '{subject}', which could be {any_file}. Say which one.",
}
# What worked on the student's machine, and will not in grading.
WHAT_GRADING_LACKS: dict[IncidentKind, str] = {
    "network_used": "{place} uses the network for '{subject}'. Grading has no network, so this will fail there.",
    "outside_file_read": "{place} reads '{subject}', which is not one of the course's files. "
    "Grading cannot see your computer, so this will fail there.",
    "student_file_read": "{place} reads '{subject}', which is not one of the course's files. "
    "Hand it in with your notebook, or this will fail in grading.",
}


def incident_notes(
    run: NotebookRun, sentences: Mapping[IncidentKind, str], calls: Collection[str], told: Collection[Incident] = ()
) -> list[str]:
    """Each thing is said once. `calls` are the ids of the questions that may be named, so no hidden one."""
    remarks = []
    seen, counts = set(told), Counter[str]()
    for place, incident in _with_places(run, calls):
        if incident.kind in sentences and incident not in seen and counts[incident.kind] < MAX_OF_A_KIND:
            seen.add(incident)
            counts[incident.kind] += 1
            files = {"all_files": ", ".join(incident.course_files), "any_file": " or ".join(incident.course_files)}
            remarks.append(sentences[incident.kind].format(place=place, subject=incident.subject, **files))
    return remarks


def _with_places(run: NotebookRun, calls: Collection[str]) -> Iterator[tuple[str, Incident]]:
    for cell, incidents in run.observation.incidents.items():
        yield from ((str(run.notebook.place(cell)), incident) for incident in incidents)
    for id, reading in run.observation.readings.items():
        yield from ((id, incident) for incident in reading.incidents if id in calls)
