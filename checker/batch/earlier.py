"""What becomes of the results that the output folder holds already, when a new command grades into it.

With --add they stay. Without it the folder shows the new command alone, and the rest is set aside, not deleted.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from checker.batch.course_exercises import fits, graded_only
from checker.catalogue.shape import Exercise
from checker.errors import Unusable
from checker.output.combining import combined, only_exercises
from checker.output.folder import OutputFolder
from checker.output.name_lists import some_names
from checker.output.stored import ClassRecord, StudentRecord
from checker.values.show import plural


@dataclass(frozen=True)
class Scope:
    """The students and exercises that one command grades."""

    students: Sequence[str]
    exercise_ids: Sequence[str]
    course_exercises: Sequence[Exercise]  # all that the course has

    def covers(self, student: str, exercise_id: str) -> bool:
        return student in self.students and exercise_id in self.exercise_ids


@dataclass
class Earlier:
    kept: dict[str, StudentRecord] = field(default_factory=dict)  # by student
    to_set_aside: list[str] = field(default_factory=list)  # file names
    brought_back: list[str] = field(default_factory=list)  # students whose results had been set aside
    notes: list[str] = field(default_factory=list)  # for the teacher


def when_replacing(folder: OutputFolder, scope: Scope) -> Earlier:
    held = folder.class_record()
    if held is None:
        return Earlier()
    students = [student for student in held.files if student not in scope.students]
    not_in_scope = {exercise.id for exercise in scope.course_exercises} - set(scope.exercise_ids)
    exercises = [id for id in held.exercise_ids if id in not_in_scope]
    affected = held.files if exercises else students
    notes = [_set_aside_note(folder, "student", students), _set_aside_note(folder, "exercise", exercises)]
    return Earlier(to_set_aside=[held.files[student] for student in affected], notes=list(filter(None, notes)))


def _set_aside_note(folder: OutputFolder, kind: str, names: Sequence[str]) -> str | None:
    if not names:
        return None
    return (
        f"{folder.path} also held results for {plural(len(names), f'other {kind}')}: {some_names(names)}. They are "
        "now left out of the grades and reports. To get them back, run this command again with --add."
    )


def set_aside(folder: OutputFolder, earlier: Earlier) -> None:
    for file in earlier.to_set_aside:
        record = folder.record(file)
        if record:
            record = graded_only(record)
            from_before = folder.record_set_aside(record.result.student)
            folder.set_aside(combined(from_before, record) if from_before else record)


def when_adding(folder: OutputFolder, scope: Scope) -> Earlier:
    earlier = Earlier()
    if not folder.is_used:
        return earlier
    held = _class_to_add_to(folder, scope)
    for student, file in held.files.items():
        record = folder.record(file)
        if record:
            earlier.kept[student] = _still_valid(graded_only(record), scope)
        elif student not in scope.students:
            raise Unusable(f"The result of {student} in {folder.path} is lost. Add this student again first.")
    if set(held.files) == set(scope.students) and set(held.exercise_ids) == set(scope.exercise_ids):
        _bring_back(folder, scope, earlier)  # the last command is being repeated, now with --add
    return earlier


def _class_to_add_to(folder: OutputFolder, scope: Scope) -> ClassRecord:
    """An unfinished run can be added to only by a command that also finishes it."""
    held = folder.class_record()
    if held and set(held.being_graded or held.files) <= set(scope.students):
        return held
    return folder.finished_class()


def _still_valid(record: StudentRecord, scope: Scope) -> StudentRecord:
    outdated = _outdated(record, scope)
    if outdated:
        raise Unusable(
            f"The points or answers of exercise {outdated[0]} have changed since {record.result.student} was graded, "
            "or the course no longer has it. Grade the whole class again, without --add."
        )
    exercises = record.result.exercises
    return only_exercises(record, [exercise.id for exercise in exercises if fits(exercise, scope.course_exercises)])


def _outdated(record: StudentRecord, scope: Scope) -> list[str]:
    """The exercises that no longer fit the course, and that this command will not grade again."""
    staying = [exercise for exercise in record.result.exercises if not scope.covers(record.result.student, exercise.id)]
    return [exercise.id for exercise in staying if not fits(exercise, scope.course_exercises)]


def _bring_back(folder: OutputFolder, scope: Scope, earlier: Earlier) -> None:
    outdated = []
    for record in folder.records_set_aside():
        student = record.result.student
        if student in earlier.kept:
            record = combined(record, earlier.kept[student])
        if _outdated(record, scope):
            outdated.append(student)
        else:
            earlier.kept[student] = _still_valid(record, scope)
            earlier.brought_back.append(student)
    if earlier.brought_back:
        earlier.notes.append(f"Brought back the earlier results of {some_names(sorted(earlier.brought_back))}.")
    if outdated:
        earlier.notes.append(
            f"The earlier results of {some_names(sorted(outdated))} were not brought back, because the course's "
            "points or answers have changed. Grade these students again, with --add."
        )
