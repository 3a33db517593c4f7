"""A class across several assignments, and who in it is falling behind."""

import statistics
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from checker.gradebook.names import comparable
from checker.teacher.summary import StudentSummary

BEHIND = 0.2  # of the points, below the class's median


class TermRow(NamedTuple):
    work: Sequence[StudentSummary | None]  # for each assignment
    shares: Sequence[float | None]  # of the points that have been decided. None if there are none
    is_weak: Sequence[bool]  # missing, or well below the class
    why_behind: str  # empty for a student who is not

    @property
    def latest(self) -> int:
        """The position of their latest work."""
        return max(position for position, work in enumerate(self.work) if work)


def term_table(assignments: Sequence[Sequence[StudentSummary]]) -> list[TermRow]:
    """A row for each student, with those who are falling behind first. The assignments are in the term's order."""
    people = _people(assignments)
    shares = [[_share_of(student) for student in work] for work in people]
    medians = [
        statistics.median([each for each in column if each is not None] or [0]) for column in zip(*shares, strict=True)
    ]
    # Until half of the class has handed it in, an assignment may not be due yet.
    due = [position for position, students in enumerate(assignments) if 2 * len(students) >= len(people)]
    rows = [_row_of(work, own, medians, due) for work, own in zip(people, shares, strict=True)]
    return sorted(rows, key=lambda row: not row.why_behind)


def _people(assignments: Sequence[Sequence[StudentSummary]]) -> list[list[StudentSummary | None]]:
    """Each person's work. They are known by their LMS's id, or else by a name that nobody else in the class has."""
    people: list[list[StudentSummary | None]] = []
    known: dict[object, list[StudentSummary | None]] = {}
    for position, students in enumerate(assignments):
        names = Counter(comparable(student.full_name or student.name) for student in students)
        for student in students:
            name = comparable(student.full_name or student.name)
            keys: list[object] = [_lasting_id(student) or student.name, *([name] if names[name] == 1 else [])]
            fitting = (known[key] for key in keys if key in known and _can_join(student, known[key], position))
            work = next(fitting, None)
            if work is None:
                people.append([None] * len(assignments))
                work = people[-1]
            work[position] = student
            known.update(dict.fromkeys(keys, work))
    return people


def _lasting_id(student: StudentSummary) -> tuple[str | None, str] | None:
    """Moodle gives a student another number in each assignment."""
    return (student.lms, student.lms_id) if student.lms_id and student.lms != "moodle" else None


def _can_join(student: StudentSummary, work: Sequence[StudentSummary | None], position: int) -> bool:
    ids = {_lasting_id(each) for each in (student, *work) if each} - {None}
    return work[position] is None and len(ids) <= 1


def _share_of(student: StudentSummary | None) -> float | None:
    possible = sum(exercise.possible for exercise in student.exercises) if student else 0
    return 1 - sum(exercise.lost for exercise in student.exercises) / possible if student and possible else None


def _row_of(
    work: Sequence[StudentSummary | None], shares: Sequence[float | None], medians: Sequence[float], due: Sequence[int]
) -> TermRow:
    """Only the assignments at the positions in `due` count."""
    gaps = [None if share is None else round(median - share, 6) for share, median in zip(shares, medians, strict=True)]
    is_missing = [student is None or student.status in ("missing", "unreadable") for student in work]
    is_weak = [at in due and (is_missing[at] or (gaps[at] or 0) >= BEHIND) for at in range(len(work))]
    missing, weak = ([each[at] for at in due] for each in (is_missing, is_weak))
    why = _why_behind(missing, weak, [gaps[at] for at in due]) if due else ""
    return TermRow(work, shares, is_weak, why)


def _why_behind(is_missing: Sequence[bool], is_weak: Sequence[bool], gaps: Sequence[float | None]) -> str:
    """A student is behind after two weak assignments in a row. One is enough if it is missing, or a sharp fall."""
    earlier = [gap for gap in gaps[:-1] if gap is not None]
    if list(is_missing[-2:]) == [True, True]:
        return "No work in the last two assignments"
    if is_missing[-1]:
        return "No work in the last assignment"
    if list(is_weak[-2:]) == [True, True]:
        return "Well below the class" + (", after missing one" if is_missing[-2] else " twice in a row")
    if is_weak[-1] and earlier and (gaps[-1] or 0) - statistics.mean(earlier) >= 2 * BEHIND:
        return "A sharp fall in the last assignment"
    return ""
