"""Who may use the server: the roster, and each person's link."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import itsdangerous
from sqlalchemy import select

from checker.errors import Unusable
from checker.files import save
from checker.gradebook.names import comparable
from checker.gradebook.roster_sheet import roster_rows
from checker.gradebook.spreadsheets import to_csv
from checker.serve.store import Store
from checker.serve.tables import Person

LINKS = "links.csv"
ROSTER = "roster"
_FIRST_TEACHER = "teacher"


class People:
    def __init__(self, store: Store, out: Path, url: str) -> None:
        self._store, self._out, self._url = store, out, url
        self._signer = itsdangerous.URLSafeSerializer(store.secret("signing"), salt="link")

    def everyone(self) -> list[Person]:
        """Those who are active, by name."""
        return sorted(self._store.rows(Person, Person.is_active), key=lambda each: (each.label.casefold(), each.id))

    def find(self, id: str) -> Person | None:
        person = self._store.row(Person, id)
        return person if person and person.is_active else None

    def token_of(self, person: Person) -> str:
        return self._signer.dumps([person.id, person.link_number])

    def link_of(self, person: Person) -> str:
        return f"{self._url}/link/{self.token_of(person)}"

    def with_token(self, token: str) -> Person | None:
        """None if it is not ours, or has been replaced."""
        is_ours, content = self._signer.loads_unsafe(token)
        person = self.find(content[0]) if is_ours else None
        return person if person and person.link_number == content[1] else None

    def replace_link(self, id: str) -> None:
        with self._store.change() as session:
            session.get_one(Person, id).link_number += 1
        self.write_links()

    def enrol(self, people: Sequence[Person], whole_list: str | None = None) -> None:
        """Add or update these people. If they are a `whole_list`, others from that source can no longer sign in."""
        with self._store.change() as session:
            known = {person.id: person for person in session.scalars(select(Person))}
            for person in known.values():
                person.is_active &= person.source != whole_list
            for person in people:
                person.link_number = known[person.id].link_number if person.id in known else 1
                session.merge(person)
        self.write_links()

    def first_teacher(self) -> Person:
        """If no list has a teacher, whoever starts the server is one."""
        teachers = [person for person in self.everyone() if person.role == "teacher"]
        if not teachers:
            if (namesake := self._store.row(Person, _FIRST_TEACHER)) and namesake.role != "teacher":
                raise Unusable("Give someone in the roster the role teacher.")
            teachers = [Person(id=_FIRST_TEACHER, name="", role="teacher", source="the server")]
            self.enrol(teachers)
        return teachers[0]

    def write_links(self) -> None:
        rows = [[person.id, self.link_of(person), person.name, person.role] for person in self.everyone()]
        save(self._out / LINKS, to_csv([["student", "link", "name", "role"], *rows]), is_private=True)


def read_roster(path: Path) -> list[Person]:
    people = []
    for row in roster_rows(path):
        details = {"name": row.cells.get("name", ""), "email": row.cells.get("email", "")}
        people.append(Person(id=row.id, role=row.role, source=ROSTER, is_active=True, link_number=1, **details))
    return people


def full_names(people: Sequence[Person]) -> dict[str, str]:
    """By id. Namesakes have their id after the name, so that no export or table takes one for the other."""
    counts = Counter(comparable(person.name) for person in people)
    return {each.id: each.label if each.name and counts[comparable(each.name)] > 1 else each.name for each in people}
