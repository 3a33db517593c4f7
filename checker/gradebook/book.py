"""The gradebook of one output folder: opening it, reading what stands in it, and recording a teacher's changes."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy
from pydantic import TypeAdapter
from sqlalchemy import ColumnExpressionArgument, func, insert, select, update
from sqlalchemy.orm import Session

from checker.errors import Unusable
from checker.files import fingerprint
from checker.gradebook import database
from checker.gradebook.assignment import Assignment
from checker.gradebook.rubric import Rubric, rubric_for
from checker.gradebook.tables import (
    DECIDED,
    IN_PLAY,
    Change,
    Content,
    DecidedRow,
    Mark,
    Remembered,
    Result,
    SavedAssignment,
    SavedResult,
    SavedRubric,
    Standing,
    Student,
    StudentView,
    Table,
    Whose,
)
from checker.judge.verdict import AnswerId
from checker.notebooks.cells import Cell
from checker.notebooks.pictures import format_of

DATABASE = Path(".check", "gradebook.sqlite3")
REVISION = "4"  # the newest in migrations/versions/
CELLS = TypeAdapter(tuple[Cell, ...])
_Row = TypeVar("_Row", bound=Table)


class Gradebook:
    """Use it only inside `transaction`. Its database is made, or brought up to this version, when it is opened."""

    def __init__(self, out: Path, file: Path = DATABASE) -> None:
        self.out = out
        self.session = Session(database.engine_for(out / file), expire_on_commit=False, autobegin=False)
        self._cells = functools.lru_cache(64)(lambda name: CELLS.validate_json(self.content(name)))
        with self.transaction():
            database.upgrade(self.session.connection(), Table.metadata, REVISION, "checker.gradebook:migrations")

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """All that is done inside is saved or none of it, even if the process is killed."""
        with self.session, self.session.begin():
            self._saved: SavedAssignment | None = None
            yield

    def rows(self, table: type[_Row], *conditions: ColumnExpressionArgument[bool]) -> Sequence[_Row]:
        """The rows that meet the conditions, the oldest first."""
        return self.session.scalars(select(table).where(*conditions).order_by(*table.__table__.primary_key)).all()

    def results(self, *conditions: ColumnExpressionArgument[bool]) -> list[Result]:
        """The results that meet the conditions, in the order of grading."""
        columns = (SavedResult.__table__.columns[each.name] for each in dataclasses.fields(Result))
        return [Result(*row) for row in self.session.execute(select(*columns).where(*conditions).order_by("id")).all()]

    def ids(self, query: sqlalchemy.Select[Any]) -> list[int]:
        """What a query for one column gives, in order. This is quicker than through the session."""
        self.session.flush()
        return sorted(self.session.connection().execute(query).scalars().all())

    def add_results(self, results: Sequence[Result]) -> None:
        if results:
            self._execute(insert(SavedResult), [_without_id(vars(result)) for result in results])

    def set_standing(self, standing: Standing, *conditions: ColumnExpressionArgument[bool]) -> None:
        self._execute(update(SavedResult).where(*conditions).values(standing=standing))

    def _execute(self, statement: sqlalchemy.Executable, values: Sequence[dict[str, Any]] | None = None) -> None:
        """Run a statement past the session, which is several times as quick. Rows that it has read do not change."""
        self.session.flush()
        self.session.connection().execute(statement, values)

    @property
    def saved_assignment(self) -> SavedAssignment | None:
        """None until the first `check grade` has begun."""
        self._saved = self._saved or self.session.get(SavedAssignment, 1)
        return self._saved

    @property
    def assignment(self) -> Assignment:
        if self.saved_assignment is None:
            raise not_an_output_folder(self.out)
        return self.saved_assignment.catalogue

    def require_finished(self) -> None:
        if self.saved_assignment is None or self.saved_assignment.being_graded:
            raise Unusable(f"The last `check grade` into {self.out} did not finish. Run that command again first.")

    def students(self) -> list[Student]:
        """Those whom the grades and reports show, in the order of their names."""
        has_result = (
            select(SavedResult.id)
            .where(SavedResult.student_id == Student.id, SavedResult.standing.in_(IN_PLAY))
            .exists()
        )
        return sorted(self.rows(Student, has_result), key=lambda student: (student.name.casefold(), student.name))

    def marks(self, *conditions: ColumnExpressionArgument[bool]) -> dict[tuple[Whose, AnswerId], list[Mark]]:
        """The history of marks, by student or group and by answer, the oldest first."""
        found: dict[tuple[Whose, AnswerId], list[Mark]] = {}
        for mark in self.rows(Mark, ~Mark.is_undone, *conditions):
            found.setdefault((mark.whose, mark.answer_id), []).append(mark)
        return found

    def rubrics(self) -> dict[AnswerId, Rubric]:
        """The rubric of each answer, as it is now."""
        saved = self.saved_rubrics()
        return {id: rubric_for(asked, saved.get(id)) for id, asked in self.assignment.answers.items()}

    def saved_rubrics(self) -> dict[AnswerId, Rubric]:
        latest = select(func.max(SavedRubric.id)).where(~SavedRubric.is_undone)
        latest = latest.group_by(SavedRubric.exercise, SavedRubric.answer)
        return {row.answer_id: row.rubric for row in self.rows(SavedRubric, SavedRubric.id.in_(latest))}

    def record(self, change: Change, rows: Sequence[DecidedRow]) -> None:
        """Save what a teacher has decided, as one step. The step may be one that is saved already, and goes on."""
        if not rows:
            return
        self.session.add(change)
        self.session.flush()
        for table in DECIDED:
            fixed = {"change_id": change.id, "is_undone": False}
            if values := [_without_id(_columns_of(row)) | fixed for row in rows if isinstance(row, table)]:
                self._execute(insert(table), values)
        self.outdate_those_affected(rows)

    def outdate_those_affected(self, rows: Sequence[DecidedRow]) -> None:
        whose = {row.whose if isinstance(row, Mark) else getattr(row, "student_id", None) for row in rows}
        for rubric in (row for row in rows if isinstance(row, SavedRubric)):
            on_it = Mark.exercise == rubric.exercise, Mark.answer == rubric.answer
            marked = self.session.execute(select(Mark.student_id, Mark.fingerprint).where(*on_it).distinct())
            whose.update(student_id or group_id for student_id, group_id in marked)
        self.outdate([id for id in whose if isinstance(id, int)])
        self.outdate_groups([id for id in whose if isinstance(id, str)])

    def outdate_groups(self, ids: Collection[str]) -> None:
        """Outdate the students of these groups, and those with an answer that comes from one."""
        if ids:
            in_them = SavedResult.group_id.in_(ids) | SavedResult.source_id.in_(ids)
            self.outdate(self.session.scalars(select(SavedResult.student_id).where(in_them).distinct()).all())

    def outdate(self, student_ids: Collection[int] | None = None) -> None:
        """Note that these students, or everyone, must be scored again and have their files written again."""
        which = [] if student_ids is None else [StudentView.student_id.in_(student_ids)]
        self._execute(update(StudentView).where(*which).values(is_current=False, are_files_current=False))

    def put(self, rows: Sequence[_Row]) -> None:
        """Write rows of one table, each in place of any with its key. This is quicker than the session's `add`."""
        if rows:
            self.session.flush()
            table = Table.metadata.tables[rows[0].__tablename__]
            database.put(self.session.connection(), table, list(map(_columns_of, rows)))

    def keep(self, text: str) -> str:
        """Store a notebook's cells or a figure, and return its fingerprint. That of a JPEG, say, ends in .jpeg."""
        kind = format_of(text)
        content = Content(fingerprint=fingerprint(text) + ("" if kind in (None, "png") else f".{kind}"), text=text)
        self.put([content])
        return content.fingerprint

    def content(self, name: str) -> str:
        text = self.session.scalar(select(Content.text).where(Content.fingerprint == name))
        if text is None:
            raise Unusable("The gradebook has no such notebook or figure.")
        return text

    def cells(self, name: str) -> tuple[Cell, ...]:
        """The cells of a stored notebook."""
        return self._cells(name)

    def remembered(self, name: str, made_from: str, make: Callable[[], str]) -> str:
        """The text that `make` gives. It is called again only when `made_from` has changed."""
        row = self.session.get(Remembered, name)
        if row is None or row.made_from != made_from:
            row = self.session.merge(Remembered(name=name, made_from=made_from, text=make()))
        return row.text


def _columns_of(row: Table) -> dict[str, Any]:
    return {column.name: getattr(row, column.name) for column in row.__table__.columns}


def _without_id(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name != "id"}


def not_an_output_folder(out: Path) -> Unusable:
    return Unusable(f"{out} is not an output folder of `check grade`.")
