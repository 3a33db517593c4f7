"""The output folders that `check mark` has open, and what it keeps of each in memory so that its pages are quick.

Another command may change a gradebook at any time. So all that is kept is known by an id or a version, which is looked
up in the gradebook for each request.
"""

import contextlib
import functools
import secrets
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import ColumnElement, func, select

from checker.catalogue.course import in_term_order
from checker.errors import Unusable
from checker.gradebook.book import not_an_output_folder
from checker.gradebook.folder import is_output_folder, open_gradebook
from checker.gradebook.groups import find_disputes
from checker.gradebook.sheet import CSV_NAME, WORKBOOK_NAME, sheet_path, state_of
from checker.gradebook.sheet_import import import_marks
from checker.gradebook.tables import SavedResult, Student, StudentView
from checker.teacher.summary import StudentSummary, summaries
from checker.web.answers import KeptAnswers
from checker.web.at_work import AtWork

QUESTIONS_KEPT = 12
_SCORED_AT_ONCE = 2  # students, in the background; a request may have to wait for that
_SCORED_FOR_A_PAGE = 8
_SMALL_CLASS = 100  # scoring all of it takes less time than reading that a page lags
_BEING_GRADED = "Grading has not finished, so some of these may be the earlier answers. Your marks are saved."


@dataclass
class Roster:
    """The students, as the last `check grade` left them."""

    as_of: object = None
    everyone: dict[int, Student] = field(default_factory=dict)  # also those who are set aside
    shown: dict[int, Student] = field(default_factory=dict)  # in the order of their names


class OpenFolder:
    """Use its gradebook only inside `transaction`, which lets in one thread at a time."""

    def __init__(self, out: Path) -> None:
        self.name = out.resolve().name
        self.book = open_gradebook(out)
        self.roster = Roster()
        self.warning: str | None = None
        self.kept_answers = functools.lru_cache(QUESTIONS_KEPT)(KeptAnswers)
        self.at_work = AtWork()
        self.has_background = False  # a thread calls `catch_up`
        self._known_as_of: object = None  # the roster for which every student has a summary
        self._identity = ""
        self._lock = threading.Lock()
        self._sheets: object = None  # their state when their marks were last taken in
        self._sheet_problem: str | None = None
        self._summaries: dict[int, tuple[str, StudentSummary]] = {}  # by student, with their version

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            self._take_in_sheets()
            with self.book.transaction():
                self._follow_grading()
                yield

    def paused(self) -> contextlib.AbstractContextManager[bool]:
        """Keeps requests waiting, while another `Gradebook` of this process has a long transaction."""
        return self._lock

    def _take_in_sheets(self) -> None:
        try:
            sheets = [state_of(sheet_path(self.book.out, name)) for name in (CSV_NAME, WORKBOOK_NAME)]
            if sheets != self._sheets:
                with self.book.transaction():
                    _, notes = import_marks(self.book)
                    find_disputes(self.book)
                self._sheets, self._sheet_problem = sheets, " ".join(notes)
        except (Unusable, OSError) as problem:
            self._sheet_problem = " ".join(map(str, problem.args[:3]))

    def _follow_grading(self) -> None:
        book, saved = self.book, self.book.saved_assignment
        being_graded = saved.being_graded if saved else []
        self.warning = self._sheet_problem or (_BEING_GRADED if being_graded else None)
        identity = book.remembered("identity", "", secrets.token_hex)
        if identity != self._identity:  # the folder was deleted and graded anew, so its ids mean other things
            self._identity, self._summaries = identity, {}
            self.kept_answers.cache_clear()
        as_of = identity, book.session.scalar(select(func.max(SavedResult.id))), being_graded
        if as_of != self.roster.as_of:
            everyone = {student.id: student for student in book.rows(Student)}
            self.roster = Roster(as_of, everyone, {student.id: student for student in book.students()})
            for student in self.roster.everyone.values():
                book.session.expunge(student)  # or a rollback would empty it

    def summaries(self) -> list[StudentSummary]:
        """Each student's, up to date."""
        self._renew(self.outdated())
        self._known_as_of = self.roster.as_of
        return [self._summaries[id][1] for id in self.roster.shown]

    def summaries_at_hand(self) -> tuple[list[StudentSummary], int]:
        """Each student's without a long wait, and how many of them the background has yet to bring up to date."""
        outdated = self.outdated()
        is_quick = len(outdated) <= _SCORED_FOR_A_PAGE or len(self.roster.shown) <= _SMALL_CLASS
        if is_quick or not self.has_background or self._known_as_of != self.roster.as_of:
            return self.summaries(), 0
        return [self._summaries[id][1] for id in self.roster.shown], len(outdated)

    def catch_up(self) -> Iterator[None]:
        """Renew the summaries. It pauses before each few, so that no page has to wait for many."""
        with self.transaction():
            outdated, roster = self.outdated(), self.roster
        for start in range(0, len(outdated), _SCORED_AT_ONCE):
            yield
            with self.transaction():
                if self.roster is roster:  # otherwise some may be set aside by now
                    self._renew(outdated[start : start + _SCORED_AT_ONCE])

    def outdated(self) -> list[Student]:
        versions, kept = self._versions(), self._summaries
        return [each for id, each in self.roster.shown.items() if id not in kept or kept[id][0] != versions.get(id)]

    def _versions(self, *conditions: ColumnElement[bool]) -> dict[int, str]:
        query = select(StudentView.student_id, StudentView.version).where(StudentView.is_current, *conditions)
        return dict(self.book.session.connection().execute(query).all())

    def _renew(self, students: list[Student]) -> None:
        if students:
            renewed = summaries(self.book, students)
            versions = self._versions(StudentView.student_id.in_([student.id for student in students]))
            self._summaries.update({summary.id: (versions[summary.id], summary) for summary in renewed})


def open_folders(path: Path) -> dict[str, OpenFolder]:
    """One output folder, or those in a term's folder."""
    inner = in_term_order(filter(is_output_folder, path.iterdir())) if path.is_dir() else []
    paths = [path] if is_output_folder(path) else inner
    if not paths:
        raise not_an_output_folder(path)
    return {folder.name: folder for folder in map(OpenFolder, paths)}
