"""A student and their attempts, as they are found in a folder or in the downloads from an LMS."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from checker.errors import Unusable
from checker.gradebook.tables import Details
from checker.notebooks.folders import Entry, File, Folder, holds_work
from checker.teacher.lms_names import Receipt, UploadName, feedback_name, read_receipt

MAX_RECEIPT_BYTES = 2**20


@dataclass(frozen=True)
class FoundAttempt:
    entries: Sequence[Entry]
    time: datetime | None = None  # when it was handed in, if the download says
    details: Details = Details()  # noqa: RUF009  # it is frozen


@dataclass(frozen=True)
class FoundStudent:
    name: str  # as in grades.csv
    attempts: Sequence[FoundAttempt]  # the oldest first
    full_name: str | None = None
    lms: str | None = None
    lms_id: str | None = None
    doubt: str | None = None  # why we cannot tell what to grade
    folder: str | None = None  # the class's folder, if their notebook lay loose in it


@dataclass(frozen=True)
class Upload:
    """A file or folder in a download, and what its name says."""

    label: UploadName
    entry: Entry


class _When(NamedTuple):
    """Sorts attempts from the oldest to the newest. An earlier field counts more than a later one."""

    time: datetime
    time_text: str
    newest_file_id: int
    download: int  # where names have no time, each download is one attempt


def student_from(downloads: Sequence[Sequence[Upload]]) -> FoundStudent:
    """One student, from their uploads in each download.

    Their attempts are those that have a notebook. If none has, it is the last with any file, or else the last.
    """
    uploads = _attempts(downloads)
    attempts = [_attempt(each, number, len(uploads)) for number, each in enumerate(uploads, 1)]
    with_notebook = [attempt for attempt in attempts if any(map(holds_work, attempt.entries))]
    with_file = [attempt for attempt in attempts if attempt.entries]

    doubt = None
    labels = [upload.label for each in uploads for upload in each]
    unreadable = [label.time_text for label in labels if label.time_text and not label.time]
    if unreadable and len(attempts) > 1:
        doubt = f"dates such as {unreadable[0]} cannot be read, so the latest attempt is unknown"

    label, receipt = labels[-1], receipt_in([upload for each in reversed(uploads) for upload in each])
    full_name, lms_id = (receipt.name, receipt.username) if receipt else (label.name, label.id)
    name = lms_id if label.lms == "blackboard" else label.student
    return FoundStudent(name, with_notebook or (with_file or attempts)[-1:], full_name, label.lms, lms_id, doubt)


def _attempt(uploads: Sequence[Upload], number: int, of: int) -> FoundAttempt:
    label = uploads[0].label
    named = max(uploads, key=_fitness_for_feedback)
    is_numbered = label.has_time or of > 1
    details = Details(
        number=number if is_numbered else None,
        of=of if is_numbered else None,
        submitted=label.time.isoformat() if label.time else label.time_text or None,
        is_labelled_late=label.late,
        feedback_name=feedback_name(named.entry.name, named.label, is_a_folder=isinstance(named.entry, Folder)),
    )
    return FoundAttempt(_content(uploads), label.time, details)


def _fitness_for_feedback(upload: Upload) -> tuple[bool, bool, bool]:
    """The feedback goes back in place of a notebook, or else of a zip, or else of a script."""
    name = upload.entry.name.lower()
    return ".ipynb" in name, holds_work(upload.entry), name.endswith(".py")


def _attempts(downloads: Sequence[Sequence[Upload]]) -> list[list[Upload]]:
    """The uploads of each attempt, the oldest attempt first."""
    attempts: dict[_When, list[Upload]] = {}
    for position, uploads in enumerate(downloads):
        newest_file_id = max(upload.label.file_id for upload in uploads)
        for upload in uploads:
            label = upload.label
            download = 0 if label.has_time else position
            when = _When(label.time or datetime.min, label.time_text, newest_file_id, download)
            attempts.setdefault(when, []).append(upload)
    return [attempts[when] for when in sorted(attempts)]


def _content(uploads: Sequence[Upload]) -> list[Entry]:
    """The files of an attempt, under the names that the student gave them."""
    entries: list[Entry] = []
    for upload in uploads:
        if isinstance(upload.entry, Folder):
            entries += upload.entry.entries()
        elif upload.label.file:
            entries.append(replace(upload.entry, name=upload.label.file))
    return entries


def receipt_in(uploads: Sequence[Upload]) -> Receipt | None:
    """Blackboard adds a text file to each attempt, which has the student's full name."""
    for upload in uploads:
        is_receipt = upload.label.lms == "blackboard" and not upload.label.file
        if is_receipt and isinstance(upload.entry, File) and upload.entry.size < MAX_RECEIPT_BYTES:
            with contextlib.suppress(Unusable):
                return read_receipt(upload.entry.read().decode(errors="replace"))
    return None
