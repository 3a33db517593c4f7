"""What the page keeps in memory of an output folder, so that it answers at once. It follows what others change."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from checker.batch.attention import attention_for, final_result
from checker.errors import Unusable
from checker.files import fingerprint
from checker.marking.applying import penalty_and_adjustment
from checker.marking.entries import Decision, InSheet, PageMark
from checker.marking.marks import AnswerId, Mark
from checker.marking.merging import FolderMarks, read_sheets, with_page_marks
from checker.marking.page_marks import PageMarks, page_marks_in, reconcile_one, rubric_in
from checker.marking.reconciling import NO_MARK, Reconciled
from checker.marking.store import Store
from checker.marking_page.questions import Question, StudentAnswer
from checker.output.folder import OutputFolder
from checker.output.stored import ClassRecord, StudentRecord
from checker.output.student_result import StudentResult


@dataclass(frozen=True)
class Student:
    record: StudentRecord  # without its cells and its answers' figures
    token: str  # stands for them in an address
    number: int  # what they are called while names are hidden
    may_need_attention: bool


class Desk:
    def __init__(self, out: Path) -> None:
        self.folder = OutputFolder(out)
        self._load_class(self.folder.finished_class())
        self._sheet_times = self._times_of_sheets()
        self._sheets = read_sheets(out, self.class_record)
        self._store_version = -1
        self.page = PageMarks({}, {})
        self.warning: str | None = None

    def _load_class(self, class_record: ClassRecord) -> None:
        self._class_version = self.folder.version()
        numbers = {student: number for number, student in enumerate(sorted(class_record.files, key=fingerprint), 1)}
        students: dict[str, Student] = {}
        questions = {(a.exercise, a.answer): Question(a, "", {}) for a in class_record.answers}
        for record in self.folder.records(class_record):
            student = record.result.student
            given = _add_answers(record, class_record.files[student], questions)
            needs_it = bool(attention_for(record.result, record, class_record))
            slim = record.model_copy(update={"cells": {}, "code": {}, "given": given})
            students[student] = Student(slim, fingerprint(student)[:12], numbers[student], needs_it)
        for question in (question for question in questions.values() if question.to_read):
            _ = question.groups  # now, and not at the teacher's first key
        self.class_record, self.students = class_record, students
        self.questions = {question.token: question for question in questions.values() if question.answers}

    def follow(self, store: Store) -> None:
        """Takes in a new `check grade`, a saved sheet, and the changes of another server."""
        self.warning = None
        try:
            self._follow_files()
        except (Unusable, OSError) as problem:
            self.warning = " ".join(map(str, problem.args[:3]))
        if self._store_version != store.version:
            self.page = page_marks_in(store, self.class_record, self._sheets.marks)
            self._store_version = store.version

    def _follow_files(self) -> None:
        if self._class_version != self.folder.version():
            class_record = self.folder.class_record()
            if class_record is None or not class_record.is_complete:
                raise Unusable(
                    "`check grade` has not finished, so these are the earlier answers. Your marks are saved."
                )
            self._load_class(class_record)
            self._sheet_times, self._store_version = [], -1
        if self._sheet_times != (times := self._times_of_sheets()):
            self._sheets = read_sheets(self.folder.path, self.class_record)
            self._sheet_times, self._store_version = times, -1

    def _times_of_sheets(self) -> list[tuple[str, int]]:
        sheets = (path for path in self.folder.path.iterdir() if path.stem.lower() == "marks")
        return [("", 0), *sorted((path.name, path.stat().st_mtime_ns) for path in sheets)]

    def forget_marks(self) -> None:
        self._store_version = -1

    def take_in(self, store: Store, question: Question | None, changed: Iterable[AnswerId]) -> None:
        """After a change of our own, to these marks or to a decision."""
        rubric = question and rubric_in(store, question.asked)
        for id in changed:
            mark, seen = store.get(PageMark, id), store.get(InSheet, id)
            if question and rubric and (mark or seen):
                self.page.reconciled[id] = reconcile_one(mark, seen, self._sheets.marks.get(id), rubric, question.asked)
        if question is None:
            self.page.decisions.update({key[0]: decision for key, decision in store.all(Decision).items()})
        self._store_version = store.version

    def reconciled(self, id: AnswerId) -> Reconciled:
        in_sheet = self._sheets.marks.get(id, NO_MARK)
        return self.page.reconciled.get(id) or Reconciled(in_sheet, "sheet", in_sheet, None)

    def mark(self, id: AnswerId) -> Mark:
        reconciled = self.page.reconciled.get(id)
        return reconciled.mark if reconciled else self._sheets.marks.get(id, NO_MARK)

    def why_open(self, answer: StudentAnswer) -> str | None:
        """Why the teacher has yet to deal with it."""
        mark, reconciled = self.mark(answer.id), self.page.reconciled.get(answer.id)
        if reconciled and reconciled.outcome == "conflict":
            return "conflict"
        if mark.points is None:
            return "unmarked" if answer.result.status == "needs_review" else None
        return "changed" if mark.flag_for(answer.given.digest) else None

    def open_answers(self, question: Question) -> list[StudentAnswer]:
        return [answer for answer in question.answers.values() if self.why_open(answer)]

    def open_counts(self) -> dict[str, int]:
        """By the token of each question that has answers to read, or marks."""
        marked = {(id.exercise, id.answer) for id in (*self._sheets.marks, *self.page.reconciled)}
        questions = (q for q in self.questions.values() if q.to_read or q.key in marked)
        return {question.token: len(self.open_answers(question)) for question in questions}

    def decision(self, student: str) -> Decision:
        return self.page.decisions.get(student, Decision())

    @property
    def all_marks(self) -> FolderMarks:
        return with_page_marks(self._sheets, self.page)

    def results(self, students: Iterable[Student]) -> list[StudentResult]:
        marks = self.all_marks
        return [final_result(student.record, marks, self.class_record) for student in students]

    def scores(self) -> dict[str, float | None]:
        """As in the results, which take too long to make for a whole class."""
        by_key = {question.key: question for question in self.questions.values()}
        scores = {id: student.record.result.score for id, student in self.students.items()}
        for id, mark in self.all_marks.marks.items():
            score, automatic = scores[id.student], by_key[id.exercise, id.answer].answers[id.student].result
            if score is not None and mark.points is not None:
                scores[id.student] = score + min(mark.points, automatic.max_score) - (automatic.score or 0)
        for student, score in scores.items():
            if score is not None:
                penalty, adjustment = penalty_and_adjustment(
                    score, self.students[student].record, self.decision(student)
                )
                scores[student] = score - penalty + adjustment
        return scores


def _add_answers(record: StudentRecord, file: str, questions: dict[tuple[str, str], Question]) -> object:
    """Returns the record's `given`, without the figures."""
    slim = {id: dict(answers) for id, answers in record.given.items()}
    for exercise in record.result.exercises:
        for result in exercise.answers:
            given, question = record.given[exercise.id][result.name], questions[exercise.id, result.name]
            figures = list(given.figure_files(file))
            slim[exercise.id][result.name] = given = given.model_copy(update={"figures": ()}) if figures else given
            id = AnswerId(record.result.student, exercise.id, result.name)
            question.heading, question.answers[id.student] = exercise.heading, StudentAnswer(id, result, given, figures)
    return slim
