"""Finds each student's row in a gradebook. Where there is any doubt, nobody gets the row."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from checker.lms.layouts import LAYOUTS, Row
from checker.output.student_result import StudentScore


@dataclass
class Matches:
    pairs: list[tuple[StudentScore, Row]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # about everyone who has no pair


def match_students(lms: str, students: Sequence[StudentScore], rows: Sequence[Row]) -> Matches:
    index = _RowIndex(lms, rows)
    matches = Matches(remarks=index.on_missing_ids(students))
    students_by_row: dict[int, list[StudentScore]] = defaultdict(list)
    in_doubt = set()
    for student in students:
        found = index.rows_for(student)
        for row in found:
            students_by_row[row.position].append(student)
        if not found:
            matches.remarks.append(f"Not in the gradebook: {student.student}.")
        elif len(found) > 1:
            in_doubt.add(student.student)
            matches.remarks.append(f"Not filled in: {student.student} could be {' or '.join(map(str, found))}.")
    for row in rows:
        _pair_row(matches, row, students_by_row[row.position], in_doubt)
    return matches


def _pair_row(matches: Matches, row: Row, students: Sequence[StudentScore], in_doubt: set[str]) -> None:
    if not students:
        matches.remarks.append(f"No submission: {row}.")
    elif len(students) > 1:
        matches.remarks.append(f"Not filled in: {row} could be {' or '.join(who.student for who in students)}.")
    elif students[0].student not in in_doubt:
        matches.pairs.append((students[0], row))


class _RowIndex:
    """The gradebook's rows, by each id and name that a student can be known by."""

    def __init__(self, lms: str, rows: Sequence[Row]) -> None:
        self._lms = lms
        self._by_lms_id: dict[str, list[Row]] = defaultdict(list)
        self._by_any_id: dict[str, list[Row]] = defaultdict(list)
        self._by_name: dict[tuple[str, ...], list[Row]] = defaultdict(list)
        id_column = (LAYOUTS[lms].id_column or "").casefold()
        self._has_lms_ids = any(id_column in row.ids for row in rows)
        for row in rows:
            self._by_lms_id[row.ids.get(id_column, "").casefold()].append(row)
            for id in _all_ids(row):
                self._by_any_id[id].append(row)
            # Some Brightspace sites put the username before the name.
            for words in {_words(row.name), _words(f"{row.ids.get('username', '')} {row.name}")} - {()}:
                self._by_name[words].append(row)

    def on_missing_ids(self, students: Sequence[StudentScore]) -> list[str]:
        column = LAYOUTS[self._lms].id_column
        if self._has_lms_ids or column is None or not any(student.lms == self._lms for student in students):
            return []
        return [
            f"The gradebook has no `{column}` column, or it is empty, so students can be matched only by name. "
            f"Download the gradebook from {self._lms.title()} again, and keep that column."
        ]

    def rows_for(self, student: StudentScore) -> list[Row]:
        if student.lms == self._lms and student.lms_id and self._has_lms_ids:
            return self._rows_with_id(student.lms_id, student.name)
        # An id from one system means nothing in another, but a username does.
        is_username = student.lms in (None, "blackboard")
        if is_username and student.student.casefold() in self._by_any_id:
            return self._by_any_id[student.student.casefold()]
        return self._by_name[_words(student.name or student.student)]

    def _rows_with_id(self, lms_id: str, name: str | None) -> list[Row]:
        rows = self._by_lms_id[lms_id.casefold()]
        if self._lms == "moodle" and name:  # a team's number looks just like a participant's
            return [row for row in rows if not row.name or set(_words(name)) & set(_words(row.name))]
        return rows


def _all_ids(row: Row) -> set[str]:
    """An email address also counts without its domain."""
    ids = {id.casefold() for id in row.ids.values()}
    return ids | {id.partition("@")[0] for id in ids}


def _words(name: str) -> tuple[str, ...]:
    """The words of a name in a fixed order, so that `Doe, Jane` equals `jane_doe`."""
    characters = unicodedata.normalize("NFKC", name).casefold()
    # Letters, numbers and marks: in scripts such as Devanagari, the vowels are marks.
    spaced = "".join(character if unicodedata.category(character)[0] in "LNM" else " " for character in characters)
    return tuple(sorted(spaced.split()))
