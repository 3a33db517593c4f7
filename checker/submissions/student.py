"""One student, and the files that they handed in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from checker.submissions.tree import Entry, File


@dataclass(frozen=True)
class Student:
    id: str
    entries: Sequence[Entry]
    details: dict[str, Any] = field(default_factory=dict)  # from the LMS: fields of StudentResult
    doubt: str | None = None  # why we cannot tell what to grade
    time: datetime | None = None  # when it was handed in, if the download says
    earlier: Sequence["Student"] = ()  # their earlier attempts that have a notebook, the oldest first
    feedback_name: str | None = None  # the name under which the LMS takes a feedback page back
    nearby: Sequence[File] = ()  # beside a loose notebook in the class's folder: files that are nobody's work
