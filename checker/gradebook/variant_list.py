"""variants.csv, which says whose variant is whose. A student who is in it keeps theirs."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from checker.catalogue.variants import Variants
from checker.errors import Unusable
from checker.files import save_if_changed
from checker.gradebook.names import NameLookup
from checker.gradebook.roster_sheet import roster_rows
from checker.gradebook.spreadsheets import number, to_csv

_CHANGED = (
    "{path} says that {student} was given {given}, but the catalogue now makes {now} of variant {number}. "
    "Put `variants` back as it was. If nothing has been handed out yet, delete that file instead."
)


class OwnVariant(NamedTuple):
    student: str
    name: str
    number: int


class VariantList:
    def __init__(self, variants: Variants, *paths: Path) -> None:
        """Reads those of the files that exist. `save` writes the last."""
        self._variants, self._path = variants, paths[-1]
        rows = [row for path in paths if path.exists() for row in self._read(path)]
        self.rows = {row.student: row for row in rows}
        self._lookup = NameLookup((row, (row.student, row.name)) for row in self.rows.values())

    def _read(self, path: Path) -> list[OwnVariant]:
        rows = []
        for row in roster_rows(path):
            its = number(row.cells.get("variant", "")) or 0
            if its not in self._variants.numbers:
                count = len(self._variants.numbers)
                raise Unusable(f"In {path}, the variant of {row.id} must be a number from 1 to {count}.")
            given, now = row.cells.get("given"), str(self._variants.variant(int(its)))
            if given and given.casefold().split() != now.casefold().split():
                raise Unusable(_CHANGED.format(path=path, student=row.id, given=given, now=now, number=int(its)))
            rows.append(OwnVariant(row.id, row.cells.get("name", ""), int(its)))
        return rows

    def of(self, names: Sequence[str | None]) -> int | None:
        """The variant of the student who has these names and ids, if one of them fits a single row."""
        fitting = (self._lookup.find(name) for name in names if name)
        return next((rows[0].number for rows in fitting if len(rows) == 1), None)

    def give(self, student: str, name: str) -> int:
        """The student's variant. A new student gets one that fewest others have."""
        if student not in self.rows:
            counts = Counter(row.number for row in self.rows.values())
            self.rows[student] = OwnVariant(student, name, min(self._variants.numbers, key=counts.__getitem__))
        return self.rows[student].number

    def save(self) -> None:
        rows = [[*map(str, row), str(self._variants.variant(row.number))] for row in self.rows.values()]
        save_if_changed(self._path, to_csv([["student", "name", "variant", "given"], *rows]))
