"""A teacher's changes as a list, and undoing and redoing them. What is undone stays in the gradebook."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnExpressionArgument, func, select

from checker.errors import Unusable
from checker.gradebook.book import Gradebook
from checker.gradebook.groups import find_disputes
from checker.gradebook.tables import DECIDED, Change, DecidedRow, Mark, SavedRubric

FROM_THE_CATALOGUE = "the catalogue"  # the source of a change that only keeps a rubric as the author wrote it


class Step(NamedTuple):
    """A change, with the last of its rows, which stands for them all."""

    change: Change
    row: DecidedRow
    students: int  # how many have a mark in it


def steps(book: Gradebook, *conditions: ColumnExpressionArgument[bool], most: int) -> list[Step]:
    """The latest changes that meet the conditions, the newest first."""
    query = select(Change).where(Change.source != FROM_THE_CATALOGUE, *conditions).order_by(Change.id.desc())
    changes = {change.id: change for change in book.session.scalars(query.limit(most))}
    found: dict[int, Step] = {}
    for table in DECIDED:
        if waiting := changes.keys() - found.keys():
            students = func.count(getattr(table, "student_id", table.change_id).distinct())
            last_rows = select(func.max(table.id), students).where(table.change_id.in_(waiting))
            counts = dict(book.session.execute(last_rows.group_by(table.change_id)).all())
            for row in book.rows(table, table.id.in_(counts)):
                found[row.change_id] = Step(changes[row.change_id], row, counts[row.id])
    return [found[id] for id in changes]


def last_step(book: Gradebook, who: str | None) -> Step | None:
    """The one that Undo takes back: the latest that this person made on a page, and that still stands."""
    standing = Change.who == who, Change.visit.is_not(None), Change.undone_at.is_(None)
    return next(iter(steps(book, *standing, most=1)), None)


def last_undone(book: Gradebook, who: str | None) -> Step | None:
    """The one that Redo brings back: their change that was undone last, unless they have made one since."""
    undone_at = select(func.max(Change.undone_at)).where(Change.who == who).scalar_subquery()
    changed_at = select(func.max(Change.time)).where(Change.who == who).scalar_subquery()
    return next(iter(steps(book, Change.undone_at == undone_at, Change.undone_at >= changed_at, most=1)), None)


def set_undone(book: Gradebook, change: Change, is_undone: bool) -> None:
    """Undo or redo a change. That is refused if a later one has superseded a part of it."""
    if (change.undone_at is not None) == is_undone:
        return
    rows: list[DecidedRow] = []
    for table in DECIDED:
        if own := book.rows(table, table.change_id == change.id):
            later = book.rows(table, table.id > own[0].id, table.change_id != change.id, ~table.is_undone)
            if not _subjects_of(own).isdisjoint(_subjects_of(later)):
                action = "undone" if is_undone else "redone"
                raise Unusable(f"That cannot be {action}, because it was changed again since. See the history.")
            rows += own
    for row in rows:
        row.is_undone = is_undone
    change.undone_at = datetime.now() if is_undone else None
    book.outdate_those_affected(rows)
    if any(isinstance(row, SavedRubric) or row.student_id is None for row in rows):
        find_disputes(book, after_decisions=True)


def _subjects_of(rows: Sequence[DecidedRow]) -> set[object]:
    """The students or groups, and the answers, that these rows are about."""
    return {
        (row.whose if isinstance(row, Mark) else getattr(row, "student_id", None), getattr(row, "answer_id", None))
        for row in rows
    }
