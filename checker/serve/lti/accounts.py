"""Which person a user of the LMS is, and the LMS's list of people.

They are someone who is known here only if the school's id for them is that person's id, or if that person or a teacher
has confirmed it. A name or an email address is never enough, since students can edit theirs.
"""

import threading
from collections.abc import Sequence
from typing import get_args

from sqlalchemy import delete, select, update

from checker.errors import Unusable
from checker.files import fingerprint
from checker.gradebook.names import comparable, words_of
from checker.gradebook.roster_sheet import Role
from checker.serve.lti.messages import Member
from checker.serve.lti.platform import Services, registration_in, require_registration
from checker.serve.lti.tables import Account, LineItem, LmsCourse
from checker.serve.people import People
from checker.serve.store import Store
from checker.serve.tables import Person

LMS = "the LMS"  # as the source of a person
_RANK = get_args(Role).index


def accounts_in(store: Store) -> Sequence[Account]:
    """Those of the LMS that is registered."""
    registration = registration_in(store)
    return store.rows(Account, Account.issuer == registration.issuer) if registration else []


class Accounts:
    def __init__(self, store: Store, people: People) -> None:
        self._store, self._people = store, people
        self._turn = threading.Lock()

    def admit(self, course: LmsCourse, member: Member, signed_in: Person | None) -> Person | None:
        """The person who has launched. None while they only resemble someone, unless they are signed in as them."""
        with self._turn:
            [account] = self._take_in([(course, member)])
        if account.is_certain:
            return self._people.find(account.person_id or "")
        if signed_in is None or signed_in.id != account.person_id:
            return None
        self.decide(member.user_id, is_same=True)
        return signed_in

    def connect(self, course: LmsCourse, member: Member, teacher: Person) -> None:
        """The teacher is signed in both here and there, so this member is them."""
        issuer = require_registration(self._store).issuer
        with self._turn, self._store.change() as session:
            session.merge(course)
            if session.get(Account, (issuer, member.user_id)) is None:
                session.add(Account(issuer=issuer, user_id=member.user_id, person_id=teacher.id, is_certain=True))

    def disconnect(self, course_id: str) -> None:
        """Those who came only from that course can no longer sign in."""
        with self._turn:
            theirs = [each.person_id for each in accounts_in(self._store) if each.course_id == course_id]
            with self._store.change() as session:
                session.execute(delete(LineItem).where(LineItem.course_id == course_id))
                session.execute(delete(LmsCourse).where(LmsCourse.id == course_id))
                leaving = update(Person).where(Person.source == LMS, Person.id.in_(theirs))
                session.execute(leaving.values(is_active=False))
            self._people.write_links()

    def decide(self, user_id: str, is_same: bool) -> None:
        """Settle whether they are the person whom they resemble. No person gets a second account."""
        key = require_registration(self._store).issuer, user_id
        with self._turn, self._store.change() as session:
            account = session.get(Account, key)
            if account is None or account.is_certain or account.person_id is None:
                return
            same_person = Account.issuer == account.issuer, Account.person_id == account.person_id
            if is_same and not session.scalar(select(Account).where(*same_person, Account.is_certain)):
                account.is_certain = True
            else:
                account.person_id = None

    def fetch_roster(self) -> None:
        """Nothing changes unless each connected course gives its whole list, with a student in it."""
        members: list[tuple[LmsCourse, Member]] = []
        for course in self._store.rows(LmsCourse):
            found = [member for member in Services(self._store, course, {}).members() if member.role]
            if not any(member.role == "student" for member in found):
                raise Unusable(f"The LMS lists no student in {course.title}, so nothing was changed.")
            members += [(course, member) for member in found]
        if not members:
            raise Unusable("No course of the LMS is connected.")
        with self._turn:
            # Someone in two courses gets the higher role, which comes last.
            self._take_in(sorted(members, key=lambda each: _RANK(each[1].role)), whole_list=LMS)

    def _take_in(self, members: Sequence[tuple[LmsCourse, Member]], whole_list: str | None = None) -> list[Account]:
        """Give each an account, and enrol those whom no other list has."""
        issuer = require_registration(self._store).issuer
        accounts = {account.user_id: account for account in accounts_in(self._store)}
        people = {person.id: person for person in self._store.rows(Person)}
        names, listed = _Names(list(people.values()), list(accounts.values())), {}
        for course, member in members:
            account, school_id = accounts.get(member.user_id), member.school_id(course.is_moodle)
            if account is None or not account.is_certain:
                id, is_certain = names.find(member, school_id, may_resemble=not account or bool(account.person_id))
                account = Account(issuer=issuer, user_id=member.user_id, person_id=id, is_certain=is_certain)
            account.course_id = course.id
            account.label = ", ".join(filter(None, (member.name, member.email, school_id, member.role)))
            accounts[member.user_id] = account
            assert account.person_id and member.role
            known = people.get(account.person_id)
            if account.is_certain and (known is None or known.source == LMS or not known.is_active):
                details = {"name": member.name, "email": member.email, "source": LMS}
                listed[account.person_id] = Person(
                    id=account.person_id, role=member.role, is_active=True, link_number=1, **details
                )

        # Accounts go first, so that a kill leaves no person whom nobody can be.
        with self._store.change() as session:
            saved = [session.merge(accounts[member.user_id]) for _, member in members]
        if whole_list or not all(_is_unchanged(person, people.get(id)) for id, person in listed.items()):
            self._people.enrol(list(listed.values()), whole_list)
        return saved


def _is_unchanged(person: Person, known: Person | None) -> bool:
    fields = ("name", "email", "role", "source", "is_active")
    return known is not None and all(getattr(person, name) == getattr(known, name) for name in fields)


class _Names:
    """The ids that are in use, and the people who have no account yet."""

    def __init__(self, people: Sequence[Person], accounts: Sequence[Account]) -> None:
        self._with_account = {each.person_id.casefold() for each in accounts if each.person_id and each.is_certain}
        self._by_id = {person.id.casefold(): person for person in people}
        self._by_email = {person.email.casefold(): person for person in people if person.email}
        self._by_name = {comparable(person.name): person for person in people if words_of(person.name)}

    def find(self, member: Member, school_id: str, may_resemble: bool) -> tuple[str, bool]:
        """The id of the person who this member is, and whether that is certain."""
        same = self._without_account(self._by_id.get(school_id.casefold()))
        if may_resemble and same and _RANK(same.role) <= _RANK(member.role):
            return self._give(same.id), True
        if may_resemble and (similar := same or self._resembled_by(member)):
            return similar.id, False
        if school_id and school_id.casefold() not in self._by_id and school_id.casefold() not in self._with_account:
            return self._give(school_id), True
        # With its ending, no choice of name gives an id that a later roster or the Hub has for someone else.
        name = ".".join(words_of(member.name))[:40] or "user"
        return self._give(f"{name}-{fingerprint(member.user_id)[:8]}"), True

    def _resembled_by(self, member: Member) -> Person | None:
        email = member.email.casefold()
        ids = (email, email.partition("@")[0], member.lis_person_sourcedid.casefold())
        found = (self._by_email.get(email), *map(self._by_id.get, ids), self._by_name.get(comparable(member.name)))
        return next((person for person in found if person and person.is_active and self._without_account(person)), None)

    def _without_account(self, person: Person | None) -> Person | None:
        return None if person and person.id.casefold() in self._with_account else person

    def _give(self, id: str) -> str:
        self._with_account.add(id.casefold())
        return id
