"""Decides between an answer's mark in the page and its mark in the sheet, so that neither is lost without a word."""

from dataclasses import dataclass
from typing import Literal

from checker.marking.entries import InSheet, PageMark
from checker.marking.marks import Mark

NO_MARK = Mark(None, "", None, "")
MAX_REMEMBERED = 20

Outcome = Literal[
    "page",  # the sheet has not changed, or agrees
    "sheet",  # the teacher has typed another mark there since
    "old_copy",  # the sheet has gone back to what it held before, as when an open copy is saved
    "conflict",  # both have changed
]


@dataclass(frozen=True)
class Reconciled:
    mark: Mark
    outcome: Outcome
    in_sheet: Mark
    page_mark: PageMark | None  # None if it was undone


def reconcile(page_mark: PageMark | None, as_mark: Mark, in_sheet: Mark, seen: InSheet) -> Reconciled:
    """`as_mark` is what the page's mark comes to."""
    *older, last = [Mark(points, comment, None, "") for points, comment in seen.values] or [NO_MARK]
    is_written = page_mark == seen.page_mark and as_mark.says_the_same(last)
    outcome: Outcome = "page"
    if not in_sheet.says_the_same(last) and not in_sheet.says_the_same(as_mark):
        is_old = any(in_sheet.says_the_same(mark) for mark in (NO_MARK, *older))
        outcome = "old_copy" if is_old else "sheet" if is_written else "conflict"
    # A sheet that agrees may also have had its flag emptied.
    is_from_sheet = outcome == "sheet" or (is_written and outcome == "page" and in_sheet.digest is not None)
    return Reconciled(in_sheet if is_from_sheet else as_mark, outcome, in_sheet, page_mark)


def having_seen(seen: InSheet, mark: Mark) -> InSheet:
    value = (mark.points, mark.comment)
    values = (*(other for other in seen.values if other != value), value)
    return seen.model_copy(update={"values": values[-MAX_REMEMBERED:]})
