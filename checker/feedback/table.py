"""The whole table of findings by code: the general rows, and those that the kinds of answer add."""

from checker.answers.kinds import KINDS
from checker.records import diagnoses
from checker.records.finding import Diagnosis

_GENERAL = [row for row in vars(diagnoses).values() if isinstance(row, Diagnosis)]
_OF_KINDS = [row for kind in KINDS for row in kind.diagnoses]
DIAGNOSES = {row.code: row for row in (*_GENERAL, *_OF_KINDS)}


def name_for_teachers(code: str | None) -> str:
    """What the class report calls the mistake. It is empty for a diagnosis that explains nothing."""
    row = DIAGNOSES.get(code or "")
    return row.for_teachers if row else ""
