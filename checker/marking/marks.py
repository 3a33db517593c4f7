"""What a mark is, and how the marks sheet is laid out."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from checker.disk.fingerprint import fingerprint

CSV_NAME = "marks.csv"
COLUMNS = (
    "exercise",
    "answer",
    "student",
    "text",
    "identical",
    "rubric",
    "max_points",
    "points",
    "comment",
    "flag",
    "ref",
)
# What the `flag` column can say. Stored sheets hold these sentences, so they must not change.
ANSWER_CHANGED = "The answer changed after it was marked. Empty this cell to confirm the mark."
ABSENT = "Not in the last run. The mark is kept."
# Format 1 of the `ref` column: fingerprints of whose answer it is, and of the answer as the teacher saw it.
REF = re.compile(r"m1-(?P<token>[0-9a-f]{10})-(?P<digest>[0-9a-f]{10})")


class AnswerId(NamedTuple):
    """One student's answer to one part of an exercise."""

    student: str
    exercise: str
    answer: str

    @property
    def token(self) -> str:
        """Stands for these names in `ref`, where a spreadsheet cannot change them as it changes 007 to 7."""
        return fingerprint(*self)[:10]

    def ref(self, digest: str) -> str:
        return f"m1-{self.token}-{digest}"


@dataclass(frozen=True)
class Mark:
    points: float | None
    comment: str
    digest: str | None  # of the answer when it was marked; None in a row that the teacher added
    is_flagged: bool
    added_cells: dict[str, str]  # in columns that the teacher added

    def is_stale(self, current_digest: str) -> bool:
        """Whether the teacher must confirm these points, because they were given for another answer."""
        return self.points is not None and (self.is_flagged or self.digest not in (None, current_digest))
