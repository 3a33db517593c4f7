"""The gradebook's tables. Released folders hold them, so a change here needs a file in migrations/versions/.

Student --< Attempt --< Result, Run, Note     what was handed in, and what the checker found
Group --< Result                              equal answers that did not pass
Change --< Mark, SavedRubric, Decision        what a teacher decided; rows are added, and never overwritten
SheetRow, StudentView, Remembered             what the files in the output folder were written from
Student --< SecondLook                        what a student asks of the teacher
ReceivedForm                                  what `check mark` has been sent
"""

import functools
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import JSON, BigInteger, Dialect, ForeignKey, Index, Text, TypeDecorator, UniqueConstraint, event
from sqlalchemy.orm import DeclarativeBase, Mapped, MappedAsDataclass, mapped_column

from checker.catalogue.answers.held_out import ModelScores
from checker.grade.result import AnswerResult, NotebookResult
from checker.gradebook.assignment import Assignment
from checker.gradebook.rubric import Rubric
from checker.judge.verdict import AnswerId, Status
from checker.values.record import Record

Standing = Literal[
    "counts",  # it is part of the student's score
    "passed_over",  # another attempt's result counts instead, as long as that is worth more
    "set_aside",  # a command without --add left out its student or its exercise
    "replaced",  # it was graded again without --add, or the course no longer asks for it in this way
]
IN_PLAY: tuple[Standing, ...] = ("counts", "passed_over")
TYPED_IN = "typed in"  # in place of a signature, for the one group of all that seem so
Whose = int | str  # the id of a student, or of a group


class Details(Record):
    """What a download says about an attempt, and what was found beside its notebooks."""

    number: int | None = None  # counted from 1
    of: int | None = None  # how many attempts the student has in the download
    submitted: str | None = None  # the time, as ISO text if it can be read
    is_labelled_late: bool | None = None
    feedback_name: str | None = None  # under which the LMS takes the feedback page back
    passed_over: tuple[str, ...] = ()  # other notebooks that were handed in and not graded
    fingerprints: dict[str, str] = {}  # of the catalogue and the key that it was graded with
    variant: int | None = None  # that it was graded as


class Lateness(Record):
    """How an attempt stood to the student's deadline when they were last graded."""

    is_late: bool | None = None  # None if nothing tells
    days: int | None = None
    share: float = 0  # of the full score, that it costs
    lacks_time: bool = False  # it would cost points, but the download does not say how late it is
    due: datetime | None = None  # the class's deadline then
    extension: datetime | None = None

    @property
    def cost(self) -> tuple[float, bool]:
        """Sorts attempts from those that cost nothing to those that cost most."""
        return self.share, self.lacks_time


class Given(Record):
    """What a student gave for one answer, as the teacher's pages show it."""

    text: str = ""
    whole_text: str = ""  # if `text` was cut to what a spreadsheet's cell holds
    python: str | None = None  # the value as code, if it is short enough
    lists: tuple[str, ...] = ()  # the keys under which the catalogue could list this value, such as `also_right`
    advice: str | None = None  # the author's message, if this is a known mistake
    cause: str | None = None  # what the class report calls the cause that was found
    figures: tuple[str, ...] = ()  # the fingerprints of their Content
    scores: ModelScores | None = None  # of a model on held-out rows


class _AsJson(TypeDecorator[Record]):
    """A column that holds a record as JSON text."""

    impl = Text
    cache_ok = True

    def __init__(self, record: type[Record]) -> None:
        super().__init__()
        self.record = record
        self._read = functools.lru_cache(maxsize=16)(record.model_validate_json)  # a class has many equal ones

    def process_bind_param(self, value: Record | None, dialect: Dialect) -> str | None:
        return None if value is None else value.model_dump_json(context="exact")

    def process_result_value(self, value: Any, dialect: Dialect) -> Record | None:
        return None if value is None else self._read(value)


_PLAIN_TYPES: dict[Any, Any] = {str: Text, Literal: Text, list[int]: JSON, list[float]: JSON, list[str]: JSON}
_RECORDS = (AnswerResult, Assignment, Details, Given, Lateness, NotebookResult, Rubric)


class Table(MappedAsDataclass, DeclarativeBase, kw_only=True, eq=False):
    type_annotation_map = _PLAIN_TYPES | {kind: _AsJson(kind) for kind in _RECORDS}


def keep_states_safe(base: type[DeclarativeBase]) -> None:
    """Have the dict of each row's state made at once, while the row is surely alive.

    Otherwise it is made as the session closes, and if the row is collected just then, Python 3.11 corrupts its memory.
    """

    def give_it_its_dict(state: object, *_: object) -> None:
        vars(state)

    for moment in ("load", "init"):
        event.listen(base, moment, give_it_its_dict, raw=True, propagate=True)


keep_states_safe(Table)


class SavedAssignment(Table, kw_only=True, eq=False):
    __tablename__ = "assignment"

    id: Mapped[int] = mapped_column(primary_key=True)
    catalogue: Mapped[Assignment]
    being_graded: Mapped[list[str]]  # the students of a `check grade` that has not finished


class Student(Table, kw_only=True, eq=False):
    __tablename__ = "student"

    id: Mapped[int] = mapped_column(primary_key=True, init=False)
    name: Mapped[str] = mapped_column(unique=True)  # as in grades.csv, such as leeann_101
    former_names: Mapped[list[str]] = mapped_column(default_factory=list)
    full_name: Mapped[str | None] = mapped_column(default=None)
    lms: Mapped[str | None] = mapped_column(default=None)
    lms_id: Mapped[str | None] = mapped_column(default=None)
    file: Mapped[str]  # the name of their files in the output folder, without an ending
    extension: Mapped[datetime | None] = mapped_column(default=None)  # their own deadline

    @property
    def names(self) -> list[str | None]:
        """All by which a teacher may mean them."""
        return [self.name, *self.former_names, self.lms_id, self.full_name]


class Attempt(Table, kw_only=True, eq=False):
    """One hand-in. Grading the same work again adds no row, and no row is ever deleted."""

    __tablename__ = "attempt"
    __table_args__ = (UniqueConstraint("student_id", "fingerprint"),)

    id: Mapped[int] = mapped_column(primary_key=True, init=False)
    student_id: Mapped[int] = mapped_column(ForeignKey("student.id"))
    fingerprint: Mapped[str]  # of its files and its time
    time: Mapped[datetime | None]
    details: Mapped[Details]
    lateness: Mapped[Lateness] = mapped_column(default=Lateness())


class Content(Table, kw_only=True, eq=False):
    """The cells of a notebook as JSON, or a figure in base64. What is equal is stored once."""

    __tablename__ = "content"

    fingerprint: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str]


class Run(Table, kw_only=True, eq=False):
    """The file of an attempt that was run for one of the course's notebooks."""

    __tablename__ = "run"

    attempt_id: Mapped[int] = mapped_column(ForeignKey("attempt.id"), primary_key=True)
    notebook: Mapped[str] = mapped_column(primary_key=True)
    about: Mapped[NotebookResult]
    cells: Mapped[str] = mapped_column(ForeignKey("content.fingerprint"))
    is_script: Mapped[bool]  # it has no cells, so its lines are counted from the top
    is_untouched: Mapped[bool]  # it is just as the course gave it out


class Note(Table, kw_only=True, eq=False):
    """A sentence about an attempt that belongs to no one answer."""

    __tablename__ = "note"

    id: Mapped[int] = mapped_column(primary_key=True, init=False)
    attempt_id: Mapped[int] = mapped_column(ForeignKey("attempt.id"), index=True, init=False)
    # For the student's page; for "Needs attention"; for "Who needs a look"; or for "What to teach again".
    kind: Mapped[Literal["feedback", "attention", "look", "method"]]
    message: Mapped[str]
    reason: Mapped[str] = mapped_column(default="")  # a code for programs
    notebook: Mapped[str | None] = mapped_column(default=None)  # if it matters only where this one lost points


class _OnAnAnswer(MappedAsDataclass, kw_only=True, eq=False):
    exercise: Mapped[str]
    answer: Mapped[str]

    @property
    def answer_id(self) -> AnswerId:
        return self.exercise, self.answer


class Group(_OnAnAnswer, Table, kw_only=True, eq=False):
    """A value that did not pass. It outlasts its results, so that its mark holds for whoever gives that value later."""

    __tablename__ = "answer_group"
    __table_args__ = (Index("ix_answer_group_signature", "exercise", "answer", "exact", "first_sum"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    exact: Mapped[str]  # with `sums`, the signature of the first that was given
    sums: Mapped[list[float]]
    first_sum: Mapped[float]  # again, for the index
    text: Mapped[str]
    key_text: Mapped[str] = mapped_column(default="")  # what the key has. No student may see it
    is_foreseen: Mapped[bool] = mapped_column(default=False)  # it is a listed mistake, or its code breaks a rule
    # These two follow from the whole class's results, and `find_disputes` sets them.
    is_disputed: Mapped[bool] = mapped_column(default=False)
    right_step_from: Mapped[str | None] = mapped_column(default=None)  # the earlier group that rightly leads to it

    @property
    def is_typed_in(self) -> bool:
        return self.exact == TYPED_IN


class _OnWhatWasGiven(_OnAnAnswer, kw_only=True, eq=False):
    fingerprint: Mapped[str]  # of what the student gave; equal answers of different students share it
    work: Mapped[str]  # of the notebook's code and what it showed, which stay when the author changes a test


class _OnAStudentOrAGroup(_OnWhatWasGiven, kw_only=True, eq=False):
    """For a group it has no student, and both its fingerprints are the group's id."""

    student_id: Mapped[int | None] = mapped_column(ForeignKey("student.id"), index=True)

    @property
    def whose(self) -> Whose:
        return self.student_id or self.fingerprint


class SavedResult(_OnWhatWasGiven, Table, kw_only=True, eq=False):
    """The table of results, for queries. Its rows are read and written as `Result`."""

    __tablename__ = "result"
    __table_args__ = (
        # A row is large, so this holds all that is needed to count a class's answers.
        Index("ix_result_answer", "exercise", "answer", "standing", "status", "group_id"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    student_id: Mapped[int] = mapped_column(ForeignKey("student.id"), index=True)
    attempt_id: Mapped[int] = mapped_column(ForeignKey("attempt.id"))
    status: Mapped[Status]  # the verdict's
    verdict: Mapped[AnswerResult]
    given: Mapped[Given]
    standing: Mapped[Standing]
    group_id: Mapped[str | None] = mapped_column(index=True)
    source_id: Mapped[str | None] = mapped_column(index=True)
    is_right_step: Mapped[bool]


@dataclass(eq=False)
class Result:
    """The automatic verdict on one answer of one attempt. A class has too many of these for a session to track."""

    student_id: int
    exercise: str
    answer: str
    fingerprint: str
    work: str
    status: Status
    verdict: AnswerResult
    given: Given
    attempt_id: int = 0
    standing: Standing = "counts"
    id: int = 0  # a higher one was graded later
    group_id: str | None = None
    source_id: str | None = None  # the group of the student's earlier wrong answer that this one comes from
    is_right_step: bool = False  # mending that answer would mend this one too

    @property
    def is_to_read(self) -> bool:
        """Whether the teacher marks it by itself. One that is in a group is decided with that."""
        return self.status == "needs_review" and self.group_id is None

    @property
    def answer_id(self) -> AnswerId:
        return self.exercise, self.answer


class Change(Table, kw_only=True, eq=False):
    """One step of a teacher's, which may mark many students."""

    __tablename__ = "change"

    id: Mapped[int] = mapped_column(primary_key=True, init=False)
    source: Mapped[str]  # "check mark", or the name of a sheet
    time: Mapped[datetime] = mapped_column(default_factory=datetime.now)
    who: Mapped[str | None] = mapped_column(default=None)  # their name, if it was made on a server
    visit: Mapped[str | None] = mapped_column(default=None)  # the page that it was made on, as it was shown that once
    undone_at: Mapped[datetime | None] = mapped_column(default=None)


class Decided(MappedAsDataclass, kw_only=True, eq=False):
    """A row that supersedes the earlier ones on the same thing, unless it is undone."""

    id: Mapped[int] = mapped_column(primary_key=True, init=False)
    change_id: Mapped[int] = mapped_column(ForeignKey("change.id"), index=True, init=False)
    is_undone: Mapped[bool] = mapped_column(default=False, init=False)


class Mark(Decided, _OnAStudentOrAGroup, Table, kw_only=True, eq=False):
    """A teacher's points and comment on what a student gave. One with neither takes the earlier mark away."""

    __tablename__ = "mark"
    __table_args__ = (Index("ix_mark_answer", "exercise", "answer"),)

    max_points: Mapped[float]  # what the answer was worth then
    items: Mapped[list[int] | None] = mapped_column(default=None)  # those that apply; None if no rubric was used
    points: Mapped[float | None] = mapped_column(default=None)  # typed in, in place of the items' sum
    comment: Mapped[str] = mapped_column(default="")
    flag: Mapped[str] = mapped_column(default="")  # why the teacher has yet to confirm it
    is_individual: Mapped[bool] = mapped_column(default=False)  # a mark for all identical answers leaves it alone


class SavedRubric(Decided, _OnAnAnswer, Table, kw_only=True, eq=False):
    __tablename__ = "rubric"

    rubric: Mapped[Rubric]


class Decision(Decided, Table, kw_only=True, eq=False):
    """What the teacher decided about one student's work as a whole."""

    __tablename__ = "decision"

    student_id: Mapped[int] = mapped_column(ForeignKey("student.id"), index=True)
    adjustment: Mapped[float] = mapped_column(default=0)
    reason: Mapped[str] = mapped_column(default="")  # for the adjustment; the student sees it
    settled: Mapped[list[str]] = mapped_column(default_factory=list)  # tokens of what no longer needs attention


DecidedRow = Mark | SavedRubric | Decision
DECIDED: tuple[type[DecidedRow], ...] = (Mark, SavedRubric, Decision)


class SecondLook(_OnAnAnswer, Table, kw_only=True, eq=False):
    """A student's request to have one answer looked at again. It is open until it has a reply."""

    __tablename__ = "second_look"

    id: Mapped[int] = mapped_column(primary_key=True, init=False)
    student_id: Mapped[int] = mapped_column(ForeignKey("student.id"), index=True)
    reason: Mapped[str]
    reply: Mapped[str | None] = mapped_column(default=None)
    replied_by: Mapped[str | None] = mapped_column(default=None)


class SheetRow(_OnAStudentOrAGroup, Table, kw_only=True, eq=False):
    """A row of the marks sheet as we wrote it, or as we last read it in one file."""

    __tablename__ = "sheet_row"

    ref: Mapped[str] = mapped_column(primary_key=True)
    file: Mapped[str] = mapped_column(primary_key=True, default="")  # empty for the row as we wrote it
    max_points: Mapped[float]
    points: Mapped[float | None] = mapped_column(default=None)
    comment: Mapped[str] = mapped_column(default="")
    flag: Mapped[str] = mapped_column(default="")


class StudentView(Table, kw_only=True, eq=False):
    """What the files about the whole class need of one student. It spares scoring those who have not changed."""

    __tablename__ = "student_view"
    __table_args__ = (Index("ix_student_view_version", "is_current", "version"),)

    student_id: Mapped[int] = mapped_column(ForeignKey("student.id"), primary_key=True)
    summary: Mapped[str]  # as JSON
    version: Mapped[str]  # its fingerprint
    is_current: Mapped[bool]
    are_files_current: Mapped[bool]  # the student's own, in results/, feedback/ and figures/


class ReceivedForm(Table, kw_only=True, eq=False):
    """The latest state in which a form has reached us. A browser may send one twice, or an older one after a newer."""

    __tablename__ = "received_form"

    id: Mapped[str] = mapped_column(primary_key=True)
    step: Mapped[int] = mapped_column(BigInteger)  # it goes up with each edit


class Remembered(Table, kw_only=True, eq=False):
    """Text that is costly to make again, such as the pairs with similar work."""

    __tablename__ = "remembered"

    name: Mapped[str] = mapped_column(primary_key=True)
    made_from: Mapped[str]
    text: Mapped[str]
