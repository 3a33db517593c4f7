"""Who is late, what that costs, and which of a student's attempts counts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from checker.batch.extensions import read_extensions
from checker.batch.request import Request
from checker.batch.roster import Student
from checker.catalogue.shape import Late
from checker.output.folder import OutputFolder
from checker.output.name_lists import some_names
from checker.output.stored import Lateness, StudentRecord

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Deadlines:
    due: datetime | None
    policy: Late | None
    extensions: Mapping[str, datetime]  # by student
    notes: Sequence[str]  # for the teacher

    def lateness_of(self, student: Student) -> Lateness | None:
        """None if the attempt is on time, or if nothing says that it is not."""
        due = self.extensions.get(student.id, self.due)
        if student.time is None or due is None:
            is_late = self.policy and student.details.get("late")
            return Lateness(extension=self.extensions.get(student.id)) if is_late else None
        grace = timedelta(minutes=self.policy.grace_minutes if self.policy else 0)
        if student.time <= due + grace:
            return None
        days = math.ceil((student.time - due) / _DAY)
        share = min(days * self.policy.per_day, self.policy.at_most) if self.policy else 0
        return Lateness(days=days, share=share, extension=self.extensions.get(student.id))

    def attempts_to_grade(self, student: Student) -> list[Student]:
        """The latest, and if that costs points, the latest of those that cost less, and so on. The oldest is first."""
        chosen = [student]
        for earlier in reversed(student.earlier if self.policy and not student.doubt else ()):
            if self._cost(replace(earlier, id=student.id)) < self._cost(chosen[0]):
                chosen.insert(0, replace(earlier, id=student.id))
        return chosen

    def _cost(self, student: Student) -> tuple[bool, float]:
        lateness = self.lateness_of(student)
        return lateness is not None, lateness.share if lateness else 0

    def with_lateness(self, record: StudentRecord, student: Student) -> StudentRecord:
        lateness, is_known = self.lateness_of(student), student.time and self.extensions.get(student.id, self.due)
        result = record.result.model_copy(update={"late": lateness is not None}) if is_known else record.result
        return record.model_copy(update={"result": result, "lateness": lateness if self.policy else None})


def deadlines_for(request: Request, students: Sequence[Student]) -> Deadlines:
    """Extensions stay with the output folder, so that a later command cannot drop them by mistake."""
    catalogue, held = request.course.catalogue, OutputFolder(request.out).class_record()
    due, extensions, notes = request.due or catalogue.due, dict(held.extensions if held else {}), []
    if request.extensions:
        given, unknown = read_extensions(request.extensions, students, due)
        ids = {student.id for student in students}
        extensions = {student: moment for student, moment in extensions.items() if student not in ids} | given
        notes += [f"These extensions fit no student in this command: {some_names(unknown)}."] if unknown else []
    elif kept := [student.id for student in students if student.id in extensions]:
        notes.append(f"The extensions that you gave before still count: {some_names(kept)}.")
    return Deadlines(due, catalogue.late, extensions, [*notes, *_on_unknown_times(catalogue.late, due, students)])


def _on_unknown_times(policy: Late | None, due: datetime | None, students: Sequence[Student]) -> list[str]:
    if policy and due is None:
        return ["The catalogue has `late`, but no deadline, so nobody loses points. Give `due`, or --due."]
    untimed = [student.id for student in students if student.time is None and student.details.get("late") is None]
    if policy and untimed:
        return [f"Nothing says when these students handed in, so they lose no points: {some_names(untimed)}."]
    return []


def better_attempt(earlier: StudentRecord, later: StudentRecord) -> StudentRecord:
    """A later attempt that costs more counts only if it is worth more. Answers still to be marked count in full."""
    if later.lateness is None or later.result.score is None or _cost(later) <= _cost(earlier):
        return later
    if earlier.result.score is None:
        return earlier  # a fault, which the same command mends
    has_other_text = _to_be_marked(earlier) != _to_be_marked(later)
    if _worth(later) <= _worth(earlier) + 1e-9 or later.result.score < earlier.result.score:
        return earlier.model_copy(update={"has_weaker_late_attempt": True, "other_attempt_differs": has_other_text})
    floor = max(earlier.result.score - _penalty(earlier), earlier.lateness.floor if earlier.lateness else 0)
    lateness = later.lateness.model_copy(update={"floor": floor})
    return later.model_copy(update={"lateness": lateness, "other_attempt_differs": has_other_text})


def _cost(record: StudentRecord) -> tuple[bool, float]:
    return record.lateness is not None, record.lateness.share if record.lateness else 0


def _penalty(record: StudentRecord) -> float:
    return record.lateness.share * record.result.max_score if record.lateness else 0


def _worth(record: StudentRecord) -> float:
    waiting = sum(answer.max_score for answer in record.result.all_answers if answer.status == "needs_review")
    return (record.result.score or 0) + waiting - _penalty(record)


def _to_be_marked(record: StudentRecord) -> set[tuple[str, str]]:
    answers = ((exercise.id, answer) for exercise in record.result.exercises for answer in exercise.answers)
    return {
        (a.name, record.given[id][a.name].digest) for id, a in answers if a.status == "needs_review" and a.max_score
    }
