"""Something that a notebook asked of its surroundings, and that went otherwise than on the student's machine."""

from typing import Literal

from checker.records.base import Record

IncidentKind = Literal[
    "course_file_used",  # a path or an address named one of the course's files, and gave that file
    "ambiguous_file",  # it named several of them
    "missing_file",  # it named none, and there was no such file
    "student_file_read",  # a file from beside the notebook that is not the course's
    "outside_file_read",  # a file elsewhere on this machine, which the sandbox would have hidden
    "folder_not_entered",  # a change to a folder that only the student has
    "network_used",
    "network_refused",
    "import_failed",  # the cell went on without it
    "install",  # a command to install packages did nothing
    "colab",
    "upload",  # Colab's files.upload() gave the course's data files
]


class Incident(Record):
    kind: IncidentKind
    subject: str = ""  # the path, address or module, as the notebook named it
    course_files: tuple[str, ...] = ()  # those that it stands for
