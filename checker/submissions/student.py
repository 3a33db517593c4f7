"""One student, and the files that they handed in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from checker.submissions.tree import Entry, File


@dataclass(frozen=True)
class Student:
    id: str
    entries: Sequence[Entry]
    details: dict[str, Any] = field(default_factory=dict)  # from the LMS: fields of StudentResult
    doubt: str | None = None  # why we cannot tell what to grade
    nearby: Sequence[File] = ()  # beside a loose notebook in the class's folder: files that are nobody's work
