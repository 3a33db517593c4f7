"""The whole table of findings by code: the general rows, and those that the kinds of answer add."""

from checker.answers.kinds import KINDS
from checker.records import diagnoses
from checker.records.finding import Diagnosis

_GENERAL = [row for row in vars(diagnoses).values() if isinstance(row, Diagnosis)]
_OF_KINDS = [row for kind in KINDS for row in kind.diagnoses]
ROWS = (*_GENERAL, *_OF_KINDS)
DIAGNOSES = {row.code: row for row in reversed(ROWS)}  # of several rows with one code, the first


def name_for_teachers(code: str | None) -> str:
    """What the class report calls the mistake. It is empty for a diagnosis that explains nothing."""
    row = DIAGNOSES.get(code or "")
    return row.for_teachers if row else ""
