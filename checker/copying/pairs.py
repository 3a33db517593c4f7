"""Gathers what each student has that could be shared, and lists the pairs with their evidence."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from checker.copying.pieces import Unit, units_of
from checker.copying.shared_code import SharedCell, shared_code
from checker.output.stored import StudentRecord

MAX_WITH_A_RARE_VALUE = 3
MIN_RARE_VALUES = 2  # for a pair without shared code
MIN_CLASS_FOR_VALUES = 8  # in a smaller one, every value is rare
_HAS_MANY_DIGITS = re.compile(r"[1-9](\.?\d){2}")


@dataclass(frozen=True)
class SharedValue:
    exercise: str
    answer: str
    text: str


@dataclass(frozen=True)
class Pair:
    students: tuple[str, str]
    cells: Sequence[SharedCell]
    values: Sequence[SharedValue]

    @property
    def weight(self) -> int:
        return sum(cell.rare_pieces for cell in self.cells) + 10 * len(self.values)


class Comparison:
    """Is given the students one at a time, with `add`."""

    def __init__(self, given: Collection[str]) -> None:
        self._given = frozenset(given)
        self._units: dict[str, list[Unit]] = {}
        self._holders: dict[tuple[SharedValue, str], list[str]] = defaultdict(list)  # by value and its digest

    def add(self, record: StudentRecord) -> None:
        student = record.result.student
        files = {cells: notebook for notebook, cells in record.cells.items()}  # one may stand for two notebooks
        self._units[student] = [unit for cells, name in files.items() for unit in units_of(name, cells, self._given)]
        for value in _unexplained_values(record):
            self._holders[value].append(student)

    def pairs(self) -> list[Pair]:
        """The strongest first."""
        code = shared_code(self._units)
        values: dict[tuple[str, str], list[SharedValue]] = defaultdict(list)
        for (value, _), students in self._holders.items():
            if len(students) <= MAX_WITH_A_RARE_VALUE and len(self._units) >= MIN_CLASS_FOR_VALUES:
                for pair in combinations(students, 2):
                    values[pair].append(value)
        listed = [*code, *(pair for pair in values if len(values[pair]) >= MIN_RARE_VALUES and pair not in code)]
        found = (Pair(pair, code.get(pair, ()), values.get(pair, ())) for pair in listed)
        return sorted(found, key=lambda pair: -pair.weight)


def _unexplained_values(record: StudentRecord) -> Iterator[tuple[SharedValue, str]]:
    """Wrong values that are hard to hit by chance, and that no usual mistake or earlier answer explains."""
    for exercise in record.result.exercises:
        for answer in exercise.answers:
            given = record.given[exercise.id][answer.name]
            is_odd = answer.diagnosis == "value" and answer.follows_from is None and given.cause is None
            if is_odd and (given.python is None or _HAS_MANY_DIGITS.search(given.python)) and given.text:
                yield SharedValue(exercise.id, answer.called, given.text[:100]), given.digest
