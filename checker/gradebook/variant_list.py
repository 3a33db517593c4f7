"""variants.csv, which says whose variant is whose. A student who is in it keeps theirs."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from checker.catalogue.course import Course
from checker.errors import Unusable
from checker.files import save_if_changed
from checker.gradebook.names import NameLookup, comparable, words_of
from checker.gradebook.roster_sheet import roster_rows
from checker.gradebook.spreadsheets import number, to_csv

_CHANGED = (
    "{path} says that {student} was given {given}, but variant {number} now has {now}. "
    "Put `variants` and the data back as they were. If nothing has been handed out yet, delete that file instead."
)


class OwnVariant(NamedTuple):
    student: str
    name: str
    number: int

    @property
    def names(self) -> list[str]:
        """With the name as Canvas writes it into a file's: `leeann` for Ann Lee."""
        words = words_of(self.name)
        return [self.student, self.name, *("".join(words[at:] + words[:at]) for at in range(len(words)))]


class VariantList:
    def __init__(self, course: Course, *paths: Path) -> None:
        """Reads those of the files that exist. `save` writes the last."""
        variants, self._path = course.catalogue.variants, paths[-1]
        assert variants
        counts = "".join(f", of {count} rows" for count in variants.row_counts(course.supplied))
        self._given = {number: f"{variants.variant(number)}{counts}" for number in variants.numbers}
        # A spreadsheet may have taken the zeros from 007.
        self._rows = {comparable(row.student): row for path in paths if path.exists() for row in self._read(path)}
        self._lookup = NameLookup((row, row.names) for row in self._rows.values())

    def _read(self, path: Path) -> list[OwnVariant]:
        rows, known = [], [given.casefold().split() for given in self._given.values()]
        for row in roster_rows(path):
            its, given = int(number(row.cells.get("variant", "")) or 0), row.cells.get("given")
            if its not in self._given:
                raise Unusable(f"In {path}, the variant of {row.id} must be a number from 1 to {len(known)}.")
            if given and given.casefold().split() not in known:
                raise Unusable(
                    _CHANGED.format(path=path, student=row.id, given=given, now=self._given[its], number=its)
                )
            if given and given.casefold().split() != known[its - 1]:
                raise Unusable(
                    f"In {path}, {row.id} has variant {its}, which is not what they were `given`. "
                    "If you have changed the number, empty that cell. Otherwise put `variants` back as it was."
                )
            rows.append(OwnVariant(row.id, row.cells.get("name", ""), its))
        return rows

    def __contains__(self, student: str) -> bool:
        return comparable(student) in self._rows

    def of(self, names: Sequence[str | None]) -> int | None:
        """The variant of the student who has these names and ids, if one of them fits a single row."""
        fitting = (self._lookup.find(name) for name in names if name)
        return next((rows[0].number for rows in fitting if len(rows) == 1), None)

    def give(self, student: str, name: str = "") -> int:
        """The student's variant. A new student gets one that fewest others have."""
        if student not in self:
            counts = Counter(row.number for row in self._rows.values())
            self._rows[comparable(student)] = OwnVariant(student, name, min(self._given, key=counts.__getitem__))
        return self._rows[comparable(student)].number

    def save(self) -> None:
        rows = [[*map(str, row), self._given[row.number]] for row in self._rows.values()]
        save_if_changed(self._path, to_csv([["student", "name", "variant", "given"], *rows]))
