"""What the reports say of each student and of the whole class: what to teach again, and who needs a look.

A student's summary is made from their score and kept in the gradebook, so a changed mark costs only that student's.
"""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from checker.grade.result import AnswerResult, ExerciseResult
from checker.grade.sentences import name_for_teachers
from checker.grade.terminal import one_line
from checker.gradebook.assignment import Assignment
from checker.gradebook.attention import Attention
from checker.gradebook.book import Gradebook
from checker.gradebook.groups import ShownGroup
from checker.gradebook.score import Score, StudentResult, StudentStatus, scores
from checker.gradebook.sheet import rows_to_mark
from checker.gradebook.tables import Student, StudentView
from checker.judge.diagnoses import NOT_YOUR_DOING
from checker.judge.verdict import DONE, Status
from checker.teacher.feedback import anchor_of, cell_of, lines_that_set
from checker.values.record import Record
from checker.values.show import plural, shorten

if TYPE_CHECKING:
    from checker.teacher.similar import SimilarPair

BANDS = 10
MAX_FILES_NAMED = 5
MAX_STUDENTS_NAMED = 3
MAX_QUOTED = 80
_UNEXPLAINED = ("value", "choice", "not_a_choice", "stray")  # diagnoses that only say "this is wrong"
_JUNIT_OUTCOMES = {"passed": None, "needs_review": "skipped", "fault": "error"}


class ExerciseSummary(NamedTuple):
    status: Status | None  # None for work that was never run, which says nothing about what the student understood
    score: float | None
    lost: float  # points, of the answers that have a score
    possible: float
    unread: int


class WrongValue(NamedTuple):
    """A wrong value that no diagnosis and no cause explains."""

    exercise: str
    answer: str
    called: str
    diagnosis: str
    text: str
    python: str | None
    fingerprint: str


class StudentSummary(Record):
    id: int
    name: str
    full_name: str | None = None
    lms: str | None = None
    lms_id: str | None = None
    file: str = ""
    status: StudentStatus = "graded"
    score: float | None
    max_score: float
    is_final: bool
    attention: tuple[Attention, ...] = ()
    is_settled: bool = False  # the teacher has looked at what needed attention, and lets the score stand
    may_need_attention: bool = False  # now, or if the teacher takes back an override or a settlement
    by_hand: float | None = None  # the points from marks, if there are any
    undecided: float | None = None  # the points that wait for the teacher's decision on a group, if any answer does
    penalty: float = 0
    adjustment: float = 0
    is_adjusted: bool = False
    exercises: tuple[ExerciseSummary, ...] = ()
    mistakes: tuple[tuple[str, str, str], ...] = ()  # the exercise, what it is about, and what the report calls it
    wrong_values: tuple[WrongValue, ...] = ()
    remarks: tuple[str, ...] = ()
    notebooks: dict[str, str] = {}  # the fingerprint of each one's stored cells
    attempted_code: tuple[str, ...] = ()  # the fingerprints of the notebooks that the student has worked in
    sheet_rows: tuple[dict[str, str], ...] = ()
    junit: str = ""


def summaries(book: Gradebook, students: Sequence[Student]) -> list[StudentSummary]:
    """The summaries of these students. Only those that are out of date are made again."""
    views = book.rows(StudentView, StudentView.is_current, StudentView.student_id.in_([each.id for each in students]))
    saved = {view.student_id: view.summary for view in views}
    for score in scores(book, [student for student in students if student.id not in saved]):
        saved[score.student.id] = save_summary(book, score, are_files_current=False)
    return [StudentSummary.model_validate_json(saved[student.id]) for student in students]


def save_summary(book: Gradebook, score: Score, are_files_current: bool) -> str:
    """Returns the summary as JSON."""
    student, result = score.student, score.result
    marks = [answer.score or 0 for answer in result.all_answers if answer.diagnosis == "marked"]
    has_override = any(score.answers[id].status != "needs_review" for id in score.marks)
    has_obstacle = any(note.kind == "attention" for note in score.notes)
    undecided = [answer.max_score - (answer.score or 0) for answer in score.undecided.values()]
    # Untouched starters are all alike, and no copies.
    attempted = {e.notebook for e in result.exercises if any(answer.status != "not_attempted" for answer in e.answers)}
    mistakes, wrong_values = _mistakes_of(score)
    summary = StudentSummary(
        id=student.id,
        name=student.name,
        full_name=student.full_name,
        lms=student.lms,
        lms_id=student.lms_id,
        file=student.file,
        status=result.status,
        score=result.score,
        max_score=result.max_score,
        is_final=result.is_final,
        attention=result.attention,
        is_settled=bool(result.settled),
        may_need_attention=bool(result.attention or result.settled) or has_override or has_obstacle,
        by_hand=sum(marks) if marks else None,
        undecided=sum(undecided) if undecided else None,
        penalty=result.penalty,
        adjustment=result.adjustment,
        is_adjusted=result.adjustment_reason is not None,
        exercises=tuple(_exercise_summary(exercise, score) for exercise in result.exercises),
        mistakes=tuple(sorted(mistakes)),
        wrong_values=tuple(wrong_values),
        remarks=(*_remarks_on_answers(book, score), *_remarks_on_attempt(score)),
        notebooks={run.notebook: run.cells for run in score.runs.values()},
        attempted_code=tuple(sorted({each.fingerprint for each in result.notebooks if each.notebook in attempted})),
        sheet_rows=tuple(rows_to_mark(book, score)),
        junit=_junit_suite(result),
    ).model_dump_json()
    view = StudentView(student_id=student.id, summary=summary, is_current=True, are_files_current=are_files_current)
    book.put([view])
    return summary


def _exercise_summary(exercise: ExerciseResult, score: Score) -> ExerciseSummary:
    diagnoses = {answer.diagnosis for answer in exercise.answers}
    if "marked" not in diagnoses and (score.result.status in ("unreadable", "missing") or "not_graded" in diagnoses):
        return ExerciseSummary(None, exercise.score, 0, 0, 0)
    scored = [answer for answer in exercise.answers if answer.score is not None and answer.status != "needs_review"]
    possible = sum(answer.max_score for answer in scored)
    unread = sum(a.status == "needs_review" and score.answers[exercise.id, a.name].is_to_read for a in exercise.answers)
    return ExerciseSummary(
        exercise.status, exercise.score, possible - sum(a.score or 0 for a in scored), possible, unread
    )


def _mistakes_of(score: Score) -> tuple[set[tuple[str, str, str]], list[WrongValue]]:
    """The named mistakes, and the wrong values without a name. An answer that the teacher accepted is neither."""
    mistakes, values = set(), []
    for exercise in score.result.exercises if score.runs else ():
        for marked in exercise.answers:
            row = score.as_graded[exercise.id, marked.name]
            answer, given = row.verdict, row.given
            if marked.status == "passed" or answer.status not in ("wrong", "error") or answer.follows_from:
                continue
            if name := given.advice or given.cause or name_for_teachers(answer.diagnosis):
                about = answer.label or answer.name.partition("(")[0]  # a function, not each call
                mistakes.add((exercise.id, about, name))
            if answer.diagnosis in _UNEXPLAINED and not given.cause:
                content = (given.text[:100], given.python, row.fingerprint)
                values.append(WrongValue(exercise.id, answer.name, answer.called, answer.diagnosis, *content))
    return mistakes, values


def _remarks_on_answers(book: Gradebook, score: Score) -> Iterator[str]:
    answers = score.result.all_answers
    if faults := [answer.message for answer in answers if answer.diagnosis == "fault"]:
        advice = " Run `check validate` for the details." if "course's own solution" in faults[0] else ""
        yield faults[0].removesuffix(NOT_YOUR_DOING) + advice
    yield from (note.message for note in score.notes if note.kind == "look")
    for exercise in score.result.exercises:
        for answer in (answer for answer in exercise.answers if answer.typed_in and answer.diagnosis != "marked"):
            evidence = _line_that_sets(answer, book, score, exercise.id)
            yield f"{answer.called} is right, but does not seem to come from the data, so it may be typed in.{evidence}"
    if changed := [answer.name for answer in answers if answer.stale_mark]:
        yield f"Changed since it was marked, so see the flag column of your marks: {', '.join(changed)}"


def _line_that_sets(answer: AnswerResult, book: Gradebook, score: Score, exercise: str) -> str:
    cell = cell_of(book, score.runs.get(exercise), answer.cell)
    numbers = lines_that_set(answer.name, cell) if cell else ()
    if not cell or not numbers:
        return ""
    line = cell.source.split("\n")[min(numbers) - 1].strip()
    return f" Cell {answer.cell} has `{shorten(line, MAX_QUOTED)}`."


def _remarks_on_attempt(score: Score) -> Iterator[str]:
    result, lateness = score.result, score.attempt.lateness
    if score.has_weaker_late_attempt:
        yield "A later attempt was late and worth no more, so an earlier one counts"
    elif result.attempt != result.attempts:
        yield f"Attempt {result.attempt} of {result.attempts} was graded, the last with a notebook"
    if lateness.is_late:
        cost = f", which cost {plural(round(result.penalty, 2), 'point')}" if result.penalty else ""
        yield f"Late by {plural(lateness.days, 'day')}{cost}" if lateness.days else "The work came after the deadline"
    elif lateness.extension:
        yield f"Has an extension until {lateness.extension:%Y-%m-%d %H:%M}, and the download gives no time"
    if result.passed_over:
        yield f"Also handed in, not graded: {', '.join(result.passed_over[:MAX_FILES_NAMED])}"


def _junit_suite(result: StudentResult) -> str:
    """JUnit XML with a case for each exercise."""
    student = one_line(result.student)
    outcomes = [_JUNIT_OUTCOMES.get(exercise.status, "failure") for exercise in result.exercises]
    counts = Counter(outcomes)
    totals = {
        "tests": len(outcomes),
        "failures": counts["failure"],
        "errors": counts["error"],
        "skipped": counts["skipped"],
    }
    suite = Element("testsuite", {"name": student} | {name: str(count) for name, count in totals.items()})
    for exercise, outcome in zip(result.exercises, outcomes, strict=True):
        case = SubElement(suite, "testcase", classname=student, name=one_line(exercise.heading))
        if outcome:
            lines = [one_line(text).replace("[[", "[ [") for status, text, _ in exercise.lines() if status != "passed"]
            SubElement(case, outcome, message=lines[0]).text = "\n".join(lines)  # GitLab shows only the text
    return tostring(suite, encoding="unicode")


@dataclass
class Tally:
    """How the class did in one exercise."""

    heading: str
    anchor: str  # of its section on a feedback page
    statuses: Counter[str] = field(default_factory=Counter)
    lost: float = 0
    possible: float = 0
    unread: int = 0

    @property
    def judged(self) -> int:
        return self.statuses.total() - self.statuses["fault"]

    @property
    def done(self) -> int:
        return sum(self.statuses[status] for status in DONE)


class CommonMistake(NamedTuple):
    """A named mistake or a wrong value, and the students who have it."""

    exercise: str
    answer: str
    name: str  # or the value, as code
    students: list[StudentSummary]

    @property
    def stub(self) -> str:
        """YAML that the author can paste into the catalogue, to give this value a message."""
        name, value = (json.dumps(text, ensure_ascii=False) for text in (self.answer, self.name))
        return f"- name: {name}\n  mistakes:\n    - value: {value}\n      say: Write what went wrong."


class NeedsLook(NamedTuple):
    who: StudentSummary
    remarks: list[str]


@dataclass
class ClassSummary:
    out: Path
    assignment: Assignment
    students: Sequence[StudentSummary]
    pairs: "Sequence[SimilarPair]"
    notes: list[str]  # about the folder as a whole
    ignored: Sequence[str] = ()  # files that are no student's work
    groups: Sequence[ShownGroup] = ()  # those of marks.csv

    @property
    def undecided(self) -> list[ShownGroup]:
        """The groups that hold grades back. Those that dispute the key come first."""
        return sorted((shown for shown in self.groups if shown.is_waiting), key=lambda shown: shown.group.is_typed_in)

    def students_in(self, shown: ShownGroup) -> list[StudentSummary]:
        ids = set(shown.students)
        return [student for student in self.students if student.id in ids]

    @property
    def left_out(self) -> list[str]:
        return [exercise.id for exercise in self.assignment.left_out]

    @cached_property
    def exercises(self) -> dict[str, Tally]:
        tallies = {}
        for position, asked in enumerate(self.assignment.graded):
            tally = tallies[asked.id] = Tally(asked.heading, anchor_of(position))
            for status, _, lost, possible, unread in (student.exercises[position] for student in self.students):
                if status:
                    tally.statuses[status] += 1
                    tally.lost += lost
                    tally.possible += possible
                    tally.unread += unread
        return tallies

    @property
    def waiting(self) -> int:
        """How many answers the teacher has not read yet."""
        return sum(tally.unread for tally in self.exercises.values())

    @property
    def by_name(self) -> list[StudentSummary]:
        """Émile comes before Zoë."""
        return sorted(
            self.students, key=lambda who: unicodedata.normalize("NFKD", who.full_name or who.name).casefold()
        )

    @property
    def scores(self) -> list[float]:
        """The scores of grades.csv, less the zeros of work that was missing or unreadable."""
        scored = (student.score for student in self.students if student.status == "graded" or student.score)
        return sorted(score for score in scored if score is not None)

    @property
    def bands(self) -> list[int]:
        """How many students fall in each tenth of the full score."""
        full_score = self.students[0].max_score or 1
        counts = Counter(min(int(BANDS * score / full_score + 1e-9), BANDS - 1) for score in self.scores)
        return [counts[band] for band in range(BANDS)]

    @property
    def mistakes(self) -> list[CommonMistake]:
        """The commonest first."""
        found: dict[tuple[str, str, str], CommonMistake] = {}
        for student in self.students:
            for mistake in student.mistakes:
                found.setdefault(mistake, CommonMistake(*mistake, [])).students.append(student)
        return sorted(found.values(), key=lambda mistake: -len(mistake.students))

    @property
    def shared_values(self) -> list[CommonMistake]:
        """The unexplained wrong values that several students gave, apart from noise in their last digits."""
        found: dict[tuple[str, str, str], CommonMistake] = {}
        for student in self.students:
            for exercise, answer, *_, python, _ in student.wrong_values:
                if python:
                    key = exercise, answer, re.sub(r"-?\d+\.\d+", lambda number: f"{float(number[0]):.6g}", python)
                    found.setdefault(key, CommonMistake(exercise, answer, python, [])).students.append(student)
        shared = (value for value in found.values() if len(value.students) > 1)
        return sorted(shared, key=lambda value: -len(value.students))

    @property
    def need_attention(self) -> list[StudentSummary]:
        return [student for student in self.students if student.attention]

    @cached_property
    def need_a_look(self) -> list[NeedsLook]:
        by_code = defaultdict(list)
        for student in self.students:
            for code in student.attempted_code:
                by_code[code].append(student.name)
        looks = []
        for student in self.students:
            remarks = list(student.remarks)
            for group in (by_code[code] for code in student.attempted_code if len(by_code[code]) > 1):
                named = [other for other in group[: MAX_STUDENTS_NAMED + 1] if other != student.name][
                    :MAX_STUDENTS_NAMED
                ]
                unnamed = len(group) - 1 - len(named)
                remarks.append(f"Identical code to {', '.join(named)}" + (f" and {unnamed} more" if unnamed else ""))
            if remarks:
                looks.append(NeedsLook(student, list(dict.fromkeys(remarks))))
        return looks
