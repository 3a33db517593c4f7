"""A student, and which of their attempts in an LMS's download counts."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import islice
from typing import Any

from checker.errors import Unusable
from checker.submissions.lms_names import Label, receipt_name
from checker.submissions.tree import MAX_OWN_FILES, File, Folder, walk

Entry = File | Folder
Upload = tuple[Label, Entry]


@dataclass(frozen=True)
class Student:
    id: str
    entries: Sequence[Entry]
    details: dict[str, Any] = field(default_factory=dict)  # from the LMS: fields of StudentResult
    doubt: str | None = None  # why we cannot tell what to grade


def holds_work(entry: Entry) -> bool:
    """Whether it is or holds a notebook or an archive. A script alone may be only a module."""
    names = (file.name.lower() for _, file in islice(walk(entry), MAX_OWN_FILES))
    return any(".ipynb" in name or name.endswith(".zip") for name in names)


def from_lms(downloads: Sequence[Sequence[Upload]], due: datetime | None) -> Student:
    """The latest attempt that has a notebook counts, whole. Where names have no time, each download is one."""
    grouped: dict[tuple[datetime, str, int, int], list[Upload]] = {}
    for position, uploads in enumerate(downloads):
        newest = max(label.upload for label, _ in uploads)
        for label, entry in uploads:
            when = (label.time or datetime.min, label.order, newest, 0 if label.time or label.order else position)
            grouped.setdefault(when, []).append((label, entry))
    attempts = [grouped[when] for when in sorted(grouped)]
    contents = list(map(_content, attempts))
    chosen = max(range(len(attempts)), key=lambda n: (any(map(holds_work, contents[n])), bool(contents[n]), n))
    label = attempts[chosen][0][0]
    name, lms_id = _receipt(attempts[chosen]) or (label.name, label.id)
    is_late = label.time > due if label.time and due else label.late
    details: dict[str, Any] = {"name": name, "lms": label.lms, "lms_id": lms_id, "late": is_late}
    if label.time or label.order or len(attempts) > 1:
        submitted = label.time.isoformat() if label.time else label.order or None
        details |= {"attempt": chosen + 1, "attempts": len(attempts), "submitted": submitted}
    undated = [own.order for uploads in attempts for own, _ in uploads if own.order and not own.time]
    is_unordered = undated and len(attempts) > 1
    doubt = f"dates such as {undated[0]} cannot be read, so the latest attempt is unknown" if is_unordered else None
    return Student(lms_id if label.lms == "blackboard" else label.student, contents[chosen], details, doubt)


def _content(uploads: Sequence[Upload]) -> list[Entry]:
    entries: list[Entry] = []
    for label, entry in uploads:
        if isinstance(entry, Folder):
            entries += entry.entries()
        elif label.file:
            entries.append(replace(entry, name=label.file))
    return entries


def _receipt(uploads: Sequence[Upload]) -> tuple[str, str] | None:
    for label, entry in uploads:
        if label.lms == "blackboard" and not label.file and isinstance(entry, File) and entry.size < 2**20:
            with contextlib.suppress(Unusable):
                return receipt_name(entry.read().decode(errors="replace"))
    return None
