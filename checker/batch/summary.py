"""Counts over the whole class: what to teach again, and who needs a look."""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from checker.batch.course_exercises import is_gap
from checker.batch.remarks import identical_code, remarks_on
from checker.copying.pairs import Pair
from checker.grade.result import AnswerResult, ExerciseResult
from checker.grade.sentences import name_for_teachers
from checker.judge.verdict import DONE
from checker.output.stored import ClassRecord, GivenAnswer, StudentRecord
from checker.output.student_result import StudentResult, StudentScore
from checker.reports.feedback_page import anchor_of

BANDS = 10
_UNEXPLAINED = ("value", "choice", "not_a_choice", "stray")  # diagnoses that only say "this is wrong"


@dataclass
class Tally:
    """How many students have each status in one exercise."""

    heading: str
    anchor: str  # of its section on a feedback page
    statuses: Counter[str] = field(default_factory=Counter)
    lost: float = 0  # points, of the answers that have a score
    possible: float = 0
    unread: int = 0

    def add(self, exercise: ExerciseResult) -> None:
        self.statuses[exercise.status] += 1
        self.unread += sum(answer.status == "needs_review" for answer in exercise.answers)
        for answer in exercise.answers:
            if answer.score is not None and answer.status != "needs_review":
                self.lost += answer.max_score - answer.score
                self.possible += answer.max_score

    @property
    def judged(self) -> int:
        return self.statuses.total() - self.statuses["fault"]

    @property
    def done(self) -> int:
        return sum(self.statuses[status] for status in DONE)


@dataclass
class CommonMistake:
    exercise: str
    answer: str
    name: str
    students: list[StudentScore] = field(default_factory=list)


@dataclass
class SharedValue:
    """A wrong value that no diagnosis explains, and the students who gave it."""

    exercise: str
    answer: str
    python: str
    students: list[StudentScore] = field(default_factory=list)

    @property
    def stub(self) -> str:
        """YAML that the author can paste into the catalogue, to give this value a message."""
        name = json.dumps(self.answer, ensure_ascii=False)
        value = json.dumps(self.python, ensure_ascii=False)
        return f"- name: {name}\n  mistakes:\n    - value: {value}\n      say: Write what went wrong."


@dataclass(frozen=True)
class NeedsLook:
    who: StudentScore
    remarks: list[str]


class Summary:
    """Is given the students one at a time, with `add`."""

    def __init__(self, class_record: ClassRecord, marks_path: Path) -> None:
        self.files = class_record.files
        self.marks_path = marks_path
        self.left_out = None if class_record.left_out is None else list(class_record.left_out)  # by --exercise
        self.ignored: list[str] = []  # files that are no student's work
        self.notes: list[str] = []  # about the folder as a whole
        self.students: list[StudentScore] = []
        self.exercises: dict[str, Tally] = {}
        self.pairs: list[Pair] = []  # of similar work
        self.waiting = 0  # answers that the teacher has not read yet
        self._mistakes: dict[tuple[str, str, str], CommonMistake] = {}  # by exercise, answer and name
        self._values: dict[tuple[str, str, str], SharedValue] = {}  # by exercise, answer and value
        self._students_by_code: dict[str, list[str]] = defaultdict(list)
        self._remarks: dict[str, list[str]] = {}

    def add(self, record: StudentRecord, result: StudentResult) -> None:
        """`result` is the record's result with the teacher's marks in it."""
        student = result.to_score()
        self.students.append(student)
        self.waiting += sum(answer.status == "needs_review" for answer in result.all_answers)
        for position, (exercise, unmarked) in enumerate(zip(result.exercises, record.result.exercises, strict=True)):
            tally = self.exercises.setdefault(exercise.id, Tally(exercise.heading, anchor_of(position)))
            # Work that was never run says nothing about what the student understood.
            if result.status not in ("unreadable", "missing") and not is_gap(exercise):
                tally.add(exercise)
                self._add_mistakes(student, unmarked, record.given[exercise.id])
        for code in _attempted_code(result):
            self._students_by_code[code].append(result.student)
        self._remarks[result.student] = remarks_on(record, result)

    def _add_mistakes(self, student: StudentScore, exercise: ExerciseResult, given: dict[str, GivenAnswer]) -> None:
        names = set()
        for answer in exercise.answers:
            if answer.status in ("wrong", "error") and answer.follows_from is None:
                name = given[answer.name].advice or given[answer.name].cause or name_for_teachers(answer.diagnosis)
                about = (
                    answer.called.partition("(")[0] if answer.label is None else answer.called
                )  # a function, not each call
                names.add((about, name))
                self._add_value(student, exercise.id, answer, given[answer.name])
        for key in sorted((exercise.id, about, name) for about, name in names if name):
            self._mistakes.setdefault(key, CommonMistake(*key)).students.append(student)

    def _add_value(self, student: StudentScore, exercise: str, answer: AnswerResult, given: GivenAnswer) -> None:
        if answer.diagnosis in _UNEXPLAINED and given.python and not given.cause:
            key = (exercise, answer.name, _without_rounding_noise(given.python))
            self._values.setdefault(key, SharedValue(exercise, answer.name, given.python)).students.append(student)

    @property
    def by_name(self) -> list[StudentScore]:
        """Émile comes before Zoë."""
        return sorted(self.students, key=lambda who: unicodedata.normalize("NFKD", who.name or who.student).casefold())

    @property
    def scores(self) -> list[float]:
        graded = [student.score for student in self.students if student.status == "graded"]
        return sorted(score for score in graded if score is not None)

    @property
    def bands(self) -> list[int]:
        """How many students fall in each tenth of the full score."""
        full_score = self.students[0].max_score or 1
        counts = Counter(min(int(BANDS * score / full_score + 1e-9), BANDS - 1) for score in self.scores)
        return [counts[band] for band in range(BANDS)]

    @property
    def mistakes(self) -> list[CommonMistake]:
        return sorted(self._mistakes.values(), key=lambda mistake: -len(mistake.students))

    @property
    def shared_values(self) -> list[SharedValue]:
        shared = [value for value in self._values.values() if len(value.students) > 1]
        return sorted(shared, key=lambda value: -len(value.students))

    @property
    def need_attention(self) -> list[StudentScore]:
        return [student for student in self.students if student.attention]

    @property
    def need_a_look(self) -> list[NeedsLook]:
        remarks = {student: list(found) for student, found in self._remarks.items()}
        groups = [group for _, group in sorted(self._students_by_code.items()) if len(group) > 1]
        for group in groups:
            for student in group:
                remarks[student].append(identical_code(student, group))
        looks = [NeedsLook(who, list(dict.fromkeys(remarks[who.student]))) for who in self.students]
        return [look for look in looks if look.remarks]


def _attempted_code(result: StudentResult) -> set[str]:
    """Fingerprints of the notebooks that the student worked in. Untouched starters are all alike, and no copies."""
    attempted = set()
    for exercise in result.exercises:
        if any(answer.status != "not_attempted" for answer in exercise.answers):
            attempted.add(exercise.notebook)
    return {notebook.fingerprint for notebook in result.notebooks if notebook.notebook in attempted}


def _without_rounding_noise(python: str) -> str:
    return re.sub(r"-?\d+\.\d+", lambda number: f"{float(number[0]):.6g}", python)
