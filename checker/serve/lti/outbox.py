"""Sends final grades to the LMS, and tries again until each has arrived.

One thread sends them, and it has one row for each student and assignment. So no grade overtakes a newer one.
"""

import logging
import threading
import time
from collections import defaultdict
from datetime import datetime, timedelta

from sqlalchemy import delete, update

from checker.errors import Unusable
from checker.serve.assignments import Assignment
from checker.serve.lti.accounts import accounts_in
from checker.serve.lti.platform import SCORE_SCOPE, Services
from checker.serve.lti.tables import Delivery, LineItem, LmsCourse
from checker.serve.tables import now
from checker.serve.term import Term

_TICK_SECONDS = 1
_BUSY_SECONDS = 20  # for this long after a change, such as an extension, an assignment is looked at at each tick
_QUIET_SECONDS = 30  # between looks otherwise
_BATCH_SECONDS = 2  # after that the grades are read anew, and other assignments have their turn
_LONGEST_WAIT_SECONDS = 900
_log = logging.getLogger(__name__)


def _next_try(delivery: Delivery) -> datetime:
    """Never within a second of the last, which Moodle would refuse. The wait doubles with each failure."""
    wait = min(2 ** min(delivery.failures, 20), _LONGEST_WAIT_SECONDS)
    return delivery.tried_at + timedelta(seconds=wait) if delivery.tried_at else datetime.min


class Outbox:
    def __init__(self, term: Term) -> None:
        self._term, self._store = term, term.store
        self._tokens: dict[str, tuple[str, float]] = {}
        self._changed_at = dict.fromkeys(term.assignments, float("-inf"))
        self._looked_at = dict.fromkeys(term.assignments, float("-inf"))

    def start(self) -> None:
        """Start the thread, which lasts as long as the process."""
        threading.Thread(target=self._work, daemon=True).start()

    def note_change(self, name: str) -> None:
        """The grades of this assignment may have changed, or where they go."""
        self._changed_at[name] = time.monotonic()

    def is_behind(self, name: str) -> bool:
        return self._changed_at[name] > self._looked_at[name]

    def try_again(self, name: str, also_sent: bool) -> None:
        rows = update(Delivery).where(Delivery.assignment == name)
        rows = rows if also_sent else rows.where(~Delivery.is_sent)
        with self._store.change() as session:
            session.execute(rows.values(is_sent=False, failures=0, problem=""))

    def _work(self) -> None:
        while True:
            for assignment in self._term.assignments.values():
                try:
                    if self._needs_a_look(assignment):
                        self.send(assignment)
                except Exception:
                    _log.exception("Sending the grades of %s failed, and will be tried again.", assignment.name)
                    time.sleep(_QUIET_SECONDS / 2)
            time.sleep(_TICK_SECONDS)

    def _needs_a_look(self, assignment: Assignment) -> bool:
        """Reading the final grades of a large class takes a tenth of a second, so it is not done at each tick."""
        name, moment = assignment.name, time.monotonic()
        is_busy = self.is_behind(name) or moment - self._changed_at[name] < _BUSY_SECONDS
        is_time = is_busy or moment - self._looked_at[name] > _QUIET_SECONDS
        return is_time or (assignment.is_released and bool(self._due(name)))

    def _due(self, name: str) -> list[Delivery]:
        """Those that have failed least come first."""
        unsent = self._store.rows(Delivery, Delivery.assignment == name, ~Delivery.is_sent, Delivery.user_id != "")
        return sorted((each for each in unsent if _next_try(each) <= now()), key=lambda each: each.failures)

    def send(self, assignment: Assignment) -> None:
        """Bring its rows up to date, and send some of those that are due."""
        self._follow_grades(assignment)
        by_place = defaultdict(list)
        for delivery in self._due(assignment.name):
            by_place[delivery.course_id, delivery.line_item_url].append(delivery)
        for (course_id, url), due in by_place.items():
            if (course := self._store.row(LmsCourse, course_id)) is None:
                continue  # it was disconnected meanwhile
            try:
                services = Services(self._store, course, self._tokens)
                line_item = url or services.own_line_item(assignment.name, assignment.title, due[0].max_score)
                services.token(SCORE_SCOPE)
            except Unusable as problem:
                self._record(due, str(problem))
                continue
            self._follow_grades(assignment)  # since the LMS may have been slow
            still_due = [each for each in self._due(assignment.name) if each.course_id == course_id]
            self._send_batch(assignment, services, line_item, [each for each in still_due if each.line_item_url == url])

    def _send_batch(self, assignment: Assignment, services: Services, line_item: str, due: list[Delivery]) -> None:
        end = time.monotonic() + _BATCH_SECONDS
        for delivery in due:
            if not assignment.is_released:
                return
            try:
                services.send_score(line_item, delivery.user_id, delivery.score, delivery.max_score)
                self._record([delivery], "")
            except Unusable as problem:
                self._record([delivery], str(problem))
            if time.monotonic() > end or self.is_behind(assignment.name):
                return

    def _record(self, deliveries: list[Delivery], problem: str) -> None:
        with self._store.change() as session:
            for delivery in deliveries:
                delivery.is_sent, delivery.problem, delivery.tried_at = not problem, problem, now()
                delivery.failures = delivery.failures + 1 if problem else 0
                session.merge(delivery)

    def _follow_grades(self, assignment: Assignment) -> None:
        """A changed grade takes the place of the earlier one. An unsent one that is no longer final is dropped."""
        start, name = time.monotonic(), assignment.name
        wanted = self._wanted(assignment)
        rows = {each.person_id: each for each in self._store.rows(Delivery, Delivery.assignment == name)}
        dropped = [id for id, row in rows.items() if id not in wanted and not row.is_sent]
        changed = [each for id, each in wanted.items() if id not in rows or _content(each) != _content(rows[id])]
        if dropped or changed:
            with self._store.change() as session:
                session.execute(delete(Delivery).where(Delivery.assignment == name, Delivery.person_id.in_(dropped)))
                for delivery in changed:
                    delivery.tried_at = rows[delivery.person_id].tried_at if delivery.person_id in rows else None
                    session.merge(delivery)
        self._looked_at[name] = start

    def _wanted(self, assignment: Assignment) -> dict[str, Delivery]:
        """What the LMS should have, by student."""
        courses = {course.id for course in self._store.rows(LmsCourse)} if assignment.is_released else None
        if not courses:
            return {}
        students = {person.id for person in self._term.people.everyone() if person.role == "student"}
        accounts = {a.person_id: a for a in accounts_in(self._store) if a.is_certain and a.course_id in courses}
        urls = {each.course_id: each.url for each in self._store.rows(LineItem, LineItem.assignment == assignment.name)}
        wanted = {}
        for grade in (grade for grade in assignment.final_grades() if grade.person_id in students):
            account = accounts.get(grade.person_id)
            course_id, user_id = (account.course_id, account.user_id) if account else ("", "")
            wanted[grade.person_id] = Delivery(
                assignment=assignment.name,
                person_id=grade.person_id,
                score=grade.score,
                max_score=grade.max_score,
                course_id=course_id,
                user_id=user_id,
                line_item_url=urls.get(course_id, ""),
                is_sent=False,
                failures=0,
                problem="",
            )
        return wanted


def _content(delivery: Delivery) -> tuple[object, ...]:
    return delivery.score, delivery.max_score, delivery.course_id, delivery.user_id, delivery.line_item_url
