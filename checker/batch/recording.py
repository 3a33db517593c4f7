"""Saves the records of one `check grade` command, together with those that --add keeps."""

from collections.abc import Sequence

from checker.batch import resubmission
from checker.batch.attention import final_result
from checker.batch.course_exercises import completed, course_answers
from checker.batch.deadlines import Deadlines, better_attempt
from checker.batch.earlier import Scope, set_aside, when_adding, when_replacing
from checker.batch.request import Request
from checker.catalogue.shape import Exercise
from checker.grade.placeholders import given_statements
from checker.judge.verdict import AnswerId
from checker.marking.merging import read_marks
from checker.output.file_names import file_names
from checker.output.folder import OutputFolder
from checker.output.name_lists import some_names
from checker.output.stored import ClassRecord, StudentRecord


class Recorder:
    """Making one changes nothing, but refuses bad marks. Then call `begin`, `save` for each student, and `finish`."""

    def __init__(
        self, request: Request, students: Sequence[str], exercises: Sequence[Exercise], deadlines: Deadlines
    ) -> None:
        self._folder, self.deadlines = OutputFolder(request.out), deadlines
        scope = Scope(students, [exercise.id for exercise in exercises], request.course.catalogue.exercises)
        self._earlier = when_adding(self._folder, scope) if request.add else when_replacing(self._folder, scope)
        self._exercises = self._exercises_to_hold(scope) if self._earlier.kept else exercises
        held_ids = {exercise.id for exercise in self._exercises}
        self._class = ClassRecord(
            title=request.course.catalogue.title,
            files=self._file_names(students),
            slots=tuple(answer for exercise in self._exercises for answer in course_answers(exercise)),
            left_out={other.id: other.notebook for other in scope.course_exercises if other.id not in held_ids},
            being_graded=tuple(students),
            has_penalties=deadlines.policy is not None,
            extensions=dict(deadlines.extensions),
            given=given_statements(request.course),
        )
        self._marks = read_marks(request.out, self._class)
        self._resubmitted: list[str] = []
        self.marked: dict[str, dict[AnswerId, str]] = {}  # by student: the digest that each of their marks holds
        for answer, mark in self._marks.marks.items():
            if mark.digest:
                self.marked.setdefault(answer.student, {})[answer.exercise, answer.answer] = mark.digest

    def _exercises_to_hold(self, scope: Scope) -> list[Exercise]:
        ids = set(scope.exercise_ids)
        for record in self._earlier.kept.values():
            ids.update(exercise.id for exercise in record.result.exercises)
        return [exercise for exercise in scope.course_exercises if exercise.id in ids]

    def _file_names(self, students: Sequence[str]) -> dict[str, str]:
        return file_names(sorted({*students, *self._earlier.kept}, key=lambda id: (id.casefold(), id)))

    def begin(self) -> None:
        """Each record is in its new place before it leaves the old one, so a stop in between loses nothing."""
        set_aside(self._folder, self._earlier)
        for student, record in self._earlier.kept.items():
            self._folder.save_record(self._class.files[student], completed(record, self._exercises))
        self._folder.begin(self._class)
        for student in self._earlier.brought_back:
            self._folder.forget_set_aside(student)

    def save(self, record: StudentRecord) -> None:
        student = record.result.student
        earlier = self._earlier.kept.get(student)
        if earlier:
            is_new_work = resubmission.has_other_work(earlier, record)
            record = resubmission.updated(earlier, record)
            if is_new_work and earlier.result.max_score == record.result.max_score:
                record = better_attempt(earlier, record)
            if resubmission.has_other_work(earlier, record):
                self._resubmitted.append(student)
        if self._earlier.kept:
            record = completed(record, self._exercises)
        file = self._class.files[student]
        self._folder.save_record(file, record)
        self._folder.save_result(file, final_result(record, self._marks, self._class))

    def finish(self) -> None:
        self._folder.finish(self._class)

    @property
    def notes(self) -> list[str]:
        """What the teacher should know about the results that the folder held before."""
        notes = list(self._earlier.notes)
        if self._resubmitted:
            names = some_names(sorted(self._resubmitted))
            notes.append(f"The folder already had these students, and their new work now counts: {names}.")
        return notes
