"""Reads a roster: a sheet with a row for each person in a class."""

from pathlib import Path
from typing import Literal, NamedTuple

from checker.errors import Unusable
from checker.gradebook.names import words_of
from checker.gradebook.spreadsheets import read_sheet, unescape_formula, without_controls

Role = Literal["student", "assistant", "teacher"]
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("", "student", "learner"), "student"),
    **dict.fromkeys(("assistant", "ta", "teaching assistant", "tutor", "grader"), "assistant"),
    **dict.fromkeys(("teacher", "instructor", "lecturer"), "teacher"),
}


class RosterRow(NamedTuple):
    id: str
    role: Role
    cells: dict[str, str]  # by their column's title, in lower case


def roster_rows(path: Path) -> list[RosterRow]:
    wanted = "student, and perhaps name and role"
    sheet = read_sheet(path, lambda cells: "student" in map(str.casefold, cells), wanted, least_columns=1)
    header = [title.casefold() for title in sheet.header]
    people: dict[str, RosterRow] = {}
    problems = []
    for position, cells in sheet.body():
        row = {title: without_controls(unescape_formula(cell)) for title, cell in zip(header, cells, strict=False)}
        id, role = row.get("student", ""), _ROLES.get(row.get("role", "").casefold())
        where = f"{path.name}, row {position + 1}:"
        if id == "Points Possible":  # the second row of Canvas's gradebook
            continue
        if any(cells[len(header) :]):
            problems.append(f"{where} it has more cells than the header. Put quotes around a cell with a comma.")
        elif not words_of(id):
            lacks = "has no letter or digit" if id else "is empty"
            problems.append(f"{where} its `student` cell {lacks}. Fill it in, or delete the row.")
        elif role is None:
            problems.append(f"{where} the role is {row['role'][:30]!r}. Write student, assistant or teacher.")
        elif id.casefold() in people:
            problems.append(f"{where} {id} is in the roster twice. Keep one row.")
        else:
            people[id.casefold()] = RosterRow(id, role, row)
    if problems or not people:
        raise Unusable(*problems or [f"{path.name} has nobody in it."])
    return list(people.values())
