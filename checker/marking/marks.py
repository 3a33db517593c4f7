"""What a mark is, and how the marks sheet is laid out."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from checker.files import fingerprint

CSV_NAME = "marks.csv"
WORKBOOK_NAME = "marks.xlsx"
ROUNDING = 0.005  # a spreadsheet shows, and saves, a third as 0.33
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
POINTS_CHANGED = "max_points changed after this was marked. Correct the points, then empty this cell."
FLAGS = (ANSWER_CHANGED, POINTS_CHANGED)  # these keep a mark out of the gradebook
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
    flag: str  # one of FLAGS, or empty

    def flag_for(self, current_digest: str) -> str:
        """Why the teacher must confirm these points. Empty if there is no need."""
        if self.points is None:
            return ""
        return self.flag or ("" if self.digest in (None, current_digest) else ANSWER_CHANGED)

    def says_the_same(self, other: "Mark") -> bool:
        if self.points is None or other.points is None:
            has_same_points = self.points == other.points
        else:
            has_same_points = abs(self.points - other.points) <= ROUNDING
        return has_same_points and self.comment.split() == other.comment.split()
