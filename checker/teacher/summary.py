"""What the reports say of each student and of the whole class.

A student's summary is made from their score and kept in the gradebook, so a changed mark costs only that student's.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from checker.catalogue.answers.held_out import ModelScores
from checker.files import fingerprint
from checker.grade.result import AnswerResult, ExerciseResult
from checker.grade.sentences import name_for_teachers
from checker.grade.terminal import one_line
from checker.gradebook.assignment import Assignment
from checker.gradebook.attention import Attention
from checker.gradebook.book import Gradebook
from checker.gradebook.groups import ShownGroup
from checker.gradebook.score import Score, StudentResult, StudentStatus, scores
from checker.gradebook.sheet import rows_to_mark
from checker.gradebook.tables import Result, Student, StudentView
from checker.judge.diagnoses import NOT_YOUR_DOING
from checker.judge.verdict import DONE, AnswerId, Status
from checker.teacher.feedback import anchor_of
from checker.teacher.remarks import cell_of, lines_that_set
from checker.values.record import Record
from checker.values.show import plural, shorten

if TYPE_CHECKING:
    from checker.teacher.similar import SimilarGroup

BANDS = 10
MAX_FILES_NAMED = 5
MAX_VALUE = 300
NOT_ATTEMPTED = "Not attempted"
MAX_QUOTED = 80
_JUNIT_OUTCOMES = {"passed": None, "needs_review": "skipped", "fault": "error"}


class ExerciseSummary(NamedTuple):
    status: Status | None  # None for work that was never run, which says nothing about what the student understood
    score: float | None
    lost: float  # points, of the answers that have a score
    possible: float
    unread: int


class Wait(NamedTuple):
    """An answer that the teacher has yet to read, whose mark they must confirm, or whose group they must decide."""

    answer: AnswerId
    reason: Literal["unread", "flag", "group"]
    group: str | None = None
    holds_grade: bool = True  # one that is worth no points does not


class Loss(NamedTuple):
    """An answer that lost points."""

    answer: AnswerId
    points: float
    mistake: str  # its name, if it has one
    value: str  # equal answers share this. It is the id of their group, if they have one
    text: str  # without a group: what the student gave, or else what the checker said
    cell: int | None  # with `line`, where to look
    line: int | None


class StudentSummary(Record):
    id: int
    name: str
    full_name: str | None = None
    former_names: tuple[str, ...] = ()
    lms: str | None = None
    lms_id: str | None = None
    file: str = ""
    status: StudentStatus = "graded"
    score: float | None
    max_score: float
    is_final: bool
    attention: tuple[Attention, ...] = ()
    is_settled: bool = False  # the teacher has looked at what needed attention, and lets the score stand
    fault: str = ""  # why there is no score
    waits: tuple[Wait, ...] = ()
    undecided: float | None = None  # the points that wait for the teacher's decision on a group, if any answer does
    penalty: float = 0
    adjustment: float = 0
    is_adjusted: bool = False
    exercises: tuple[ExerciseSummary, ...] = ()
    losses: tuple[Loss, ...] = ()
    models: tuple[tuple[AnswerId, ModelScores], ...] = ()  # their scores on held-out rows
    mistakes_of_method: tuple[str, ...] = ()  # their codes
    remarks: tuple[str, ...] = ()
    notebooks: dict[str, str] = {}  # the fingerprint of each one's stored cells
    sheet_rows: tuple[dict[str, str], ...] = ()
    junit: str = ""
    feedback_name: str | None = None  # under which the LMS takes their feedback back
    feedback_fingerprint: str = ""  # of all that their feedback is made from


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
    undecided = [answer.max_score - (answer.score or 0) for answer in score.undecided.values()]
    fault = _fault_of(result)
    summary = StudentSummary(
        id=student.id,
        name=student.name,
        full_name=student.full_name,
        former_names=tuple(student.former_names),
        lms=student.lms,
        lms_id=student.lms_id,
        file=student.file,
        status=result.status,
        score=result.score,
        max_score=result.max_score,
        is_final=result.is_final,
        attention=result.attention,
        is_settled=bool(result.settled),
        fault=fault,
        waits=tuple(_waits_of(score)),
        undecided=sum(undecided) if undecided else None,
        penalty=result.penalty,
        adjustment=result.adjustment,
        is_adjusted=result.adjustment_reason is not None,
        exercises=tuple(_exercise_summary(exercise, score) for exercise in result.exercises),
        losses=tuple(_losses_of(score)),
        models=tuple((id, result.given.scores) for id, result in score.answers.items() if result.given.scores),
        mistakes_of_method=tuple(note.reason for note in score.notes if note.kind == "method"),
        remarks=tuple(
            dict.fromkeys(filter(None, (fault, *_remarks_on_answers(book, score), *_remarks_on_attempt(score))))
        ),
        notebooks={run.notebook: run.cells for run in score.runs.values()},
        sheet_rows=tuple(rows_to_mark(book, score)),
        junit=_junit_suite(result),
        feedback_name=score.attempt.details.feedback_name,
        feedback_fingerprint=_feedback_fingerprint(book, score),
    ).model_dump_json()
    state = {"is_current": True, "are_files_current": are_files_current}
    book.put([StudentView(student_id=student.id, summary=summary, version=fingerprint(summary), **state)])
    return summary


def _feedback_fingerprint(book: Gradebook, score: Score) -> str:
    return fingerprint(
        book.assignment.title,
        score.result.model_dump_json(exclude={"attention", "settled", "fingerprints"}),
        f"{score.attempt.lateness.days} {score.has_weaker_late_attempt}",
        *(run.cells for run in score.runs.values()),
        *(part for row in score.answers.values() for part in (row.verdict.message, *row.given.figures)),
    )


def _was_run(exercise: ExerciseResult, score: Score) -> bool:
    """Whether the student's notebook was there to be judged, or else the teacher has marked their work."""
    diagnoses = {answer.diagnosis for answer in exercise.answers}
    return "marked" in diagnoses or diagnoses.isdisjoint(("no_notebook", "unreadable", "not_graded"))


def _exercise_summary(exercise: ExerciseResult, score: Score) -> ExerciseSummary:
    if not _was_run(exercise, score):
        return ExerciseSummary(None, exercise.score, 0, 0, 0)
    scored = [answer for answer in exercise.answers if answer.score is not None and answer.status != "needs_review"]
    possible = sum(answer.max_score for answer in scored)
    unread = sum(a.status == "needs_review" and score.answers[exercise.id, a.name].is_to_read for a in exercise.answers)
    return ExerciseSummary(
        exercise.status, exercise.score, possible - sum(a.score or 0 for a in scored), possible, unread
    )


def _waits_of(score: Score) -> Iterator[Wait]:
    for exercise in score.result.exercises:
        for answer in exercise.answers:
            id = exercise.id, answer.name
            result = score.answers[id]
            if answer.stale_mark:
                yield Wait(id, "flag")
            elif id in score.undecided:
                yield Wait(id, "group", score.groups.holding(result) or result.group_id, answer.max_score > 0)
            elif answer.status == "needs_review":
                yield Wait(id, "unread", holds_grade=answer.max_score > 0)


def _losses_of(score: Score) -> Iterator[Loss]:
    """The answers that lost points, by the checker's verdict or by a mark. Work that was never run has none."""
    for exercise in (exercise for exercise in score.result.exercises if _was_run(exercise, score)):
        lost = {answer.name: answer for answer in exercise.answers if answer.status not in (*DONE, "fault")}
        for answer in lost.values():
            id = exercise.id, answer.name
            if answer.follows_from in lost:
                continue  # its points count with those of the answer that it follows from
            with_it = [answer, *(other for other in lost.values() if other.follows_from == answer.name)]
            result, mark = score.as_graded[id], score.marks.get(id)
            verdict, items = result.verdict, mark.row.items if mark and mark.row else None
            shortfalls = score.rubrics[id].shortfalls(items) if items is not None else ()
            yield Loss(
                answer=id,
                points=sum(each.max_score - (each.score or 0) for each in with_it),
                mistake=_name_of_mistake(result, shortfalls),
                value=result.group_id or result.fingerprint,
                text="" if result.group_id else shorten(result.given.text or _message_of(verdict), MAX_VALUE),
                cell=(verdict.cause and verdict.cause.cell) or verdict.cell,
                line=verdict.cause.line if verdict.cause and verdict.cause.cell else None,
            )


def _name_of_mistake(result: Result, shortfalls: Sequence[str]) -> str:
    """What went wrong, in words that fit other students too. It is empty if only the value can say."""
    verdict, given = result.verdict, result.given
    if verdict.status == "not_attempted":
        return NOT_ATTEMPTED
    if result.is_to_read:
        return "; ".join(shortfalls) or "Marked down by hand"
    if verdict.follows_from:
        return f"It may follow from a wrong `{verdict.follows_from}`"
    return given.advice or given.cause or name_for_teachers(verdict.diagnosis)


def _message_of(verdict: AnswerResult) -> str:
    return "" if verdict.status in ("not_attempted", "needs_review") else verdict.message.removeprefix("Not yet: ")


def _fault_of(result: StudentResult) -> str:
    message = next((answer.message for answer in result.all_answers if answer.diagnosis == "fault"), "")
    advice = " Run `check validate` for the details." if "course's own solution" in message else ""
    return message.removesuffix(NOT_YOUR_DOING) + advice


def _remarks_on_answers(book: Gradebook, score: Score) -> Iterator[str]:
    answers = score.result.all_answers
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


class NeedsLook(NamedTuple):
    who: StudentSummary
    remarks: list[str]


@dataclass
class ClassSummary:
    out: Path
    assignment: Assignment
    students: Sequence[StudentSummary]
    similar: "Sequence[SimilarGroup]" = ()
    notes: list[str] = field(default_factory=list)  # about the folder as a whole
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
            alike = Counter([student.exercises[position] for student in self.students])
            for (status, _, lost, possible, unread), count in alike.items():
                if status:
                    tally.statuses[status] += count
                    tally.lost += lost * count
                    tally.possible += possible * count
                    tally.unread += unread * count
        return tallies

    @property
    def waiting(self) -> int:
        """How many answers the teacher has not read yet."""
        return sum(wait.reason == "unread" for student in self.students for wait in student.waits)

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
        full_score = max((student.max_score for student in self.students), default=0) or 1
        counts = Counter(min(int(BANDS * score / full_score + 1e-9), BANDS - 1) for score in self.scores)
        return [counts[band] for band in range(BANDS)]

    @property
    def need_attention(self) -> list[StudentSummary]:
        return [student for student in self.students if student.attention]

    @property
    def need_a_look(self) -> list[NeedsLook]:
        return [NeedsLook(student, list(student.remarks)) for student in self.students if student.remarks]
