"""Which of a student's attempts in an LMS's download counts."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from checker.errors import Unusable
from checker.submissions.lms_names import Label, Receipt, feedback_name, read_receipt
from checker.submissions.search import holds_work
from checker.submissions.student import Student
from checker.submissions.tree import Entry, File, Folder

MAX_RECEIPT_BYTES = 2**20


@dataclass(frozen=True)
class Upload:
    """A file or folder in a download, and what its name says."""

    label: Label
    entry: Entry


class _When(NamedTuple):
    """Sorts attempts from the oldest to the newest. An earlier field counts more than a later one."""

    time: datetime
    time_text: str
    newest_file_id: int
    download: int  # where names have no time, each download is one attempt


def student_from(downloads: Sequence[Sequence[Upload]], due: datetime | None) -> Student:
    """Choose among one student's uploads in each download. The latest attempt that has a notebook counts."""
    attempts = _attempts(downloads)
    contents = [_content(attempt) for attempt in attempts]
    chosen = _position_to_grade(contents)
    earlier = [position for position in range(chosen) if any(map(holds_work, contents[position]))]
    *others, student = (_as_student(attempts, position, contents[position], due) for position in [*earlier, chosen])
    return replace(student, earlier=others)


def _as_student(
    attempts: Sequence[Sequence[Upload]], position: int, entries: list[Entry], due: datetime | None
) -> Student:
    first = attempts[position][0]
    label, receipt = first.label, receipt_in(attempts[position])
    name, lms_id = (receipt.name, receipt.username) if receipt else (label.name, label.id)
    is_late = label.time > due if label.time and due else label.late
    details = {"name": name, "lms": label.lms, "lms_id": lms_id, "late": is_late}
    details |= _attempt_details(label, position + 1, len(attempts))
    id = lms_id if label.lms == "blackboard" else label.student
    named = next((upload for upload in attempts[position] if holds_work(upload.entry)), first)
    page = feedback_name(named.entry.name, named.label, is_a_folder=isinstance(named.entry, Folder))
    return Student(id, entries, details, _doubt(attempts), label.time, feedback_name=page)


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


def _position_to_grade(contents: Sequence[Sequence[Entry]]) -> int:
    """The last attempt with a notebook, or else the last with any file, or else the last."""
    with_notebook = [position for position, entries in enumerate(contents) if any(map(holds_work, entries))]
    with_file = [position for position, entries in enumerate(contents) if entries]
    return max(with_notebook or with_file or [len(contents) - 1])


def _attempt_details(label: Label, attempt: int, attempts: int) -> dict[str, Any]:
    if not label.has_time and attempts == 1:
        return {}
    submitted = label.time.isoformat() if label.time else label.time_text or None
    return {"attempt": attempt, "attempts": attempts, "submitted": submitted}


def _doubt(attempts: Sequence[Sequence[Upload]]) -> str | None:
    labels = [upload.label for attempt in attempts for upload in attempt]
    unreadable = [label.time_text for label in labels if label.time_text and not label.time]
    if unreadable and len(attempts) > 1:
        return f"dates such as {unreadable[0]} cannot be read, so the latest attempt is unknown"
    return None


def receipt_in(uploads: Sequence[Upload]) -> Receipt | None:
    """Blackboard adds a text file to each attempt, which has the student's full name."""
    for upload in uploads:
        is_receipt = upload.label.lms == "blackboard" and not upload.label.file
        if is_receipt and isinstance(upload.entry, File) and upload.entry.size < MAX_RECEIPT_BYTES:
            with contextlib.suppress(Unusable):
                return read_receipt(upload.entry.read().decode(errors="replace"))
    return None
