"""The one function that turns a student's results and marks into a score. Every page, sheet and export uses it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Literal

from checker.grade.result import AnswerResult, CheckResult, ExerciseResult, Points, points, total, worst
from checker.gradebook.assignment import AskedExercise, Assignment
from checker.gradebook.attention import Attention, needing_attention, token_of
from checker.gradebook.book import Gradebook
from checker.gradebook.groups import GroupMarks, group_marks
from checker.gradebook.marks import AppliedMark, mark_on, not_graded
from checker.gradebook.rubric import Rubric
from checker.gradebook.tables import IN_PLAY, Attempt, Decision, Mark, Note, Result, Run, SavedResult, Student
from checker.judge.verdict import DONE, AnswerId

StudentStatus = Literal["graded", "unreadable", "missing", "fault"]
_EQUAL = 1e-4  # points that differ by less are the same
_STUDENTS_AT_ONCE = 200


class StudentResult(CheckResult):
    """A result with whose it is, what the LMS said, and what the teacher decided. It is results/<student>.json."""

    student: str
    status: StudentStatus
    name: str | None = None
    lms: str | None = None
    lms_id: str | None = None
    attempt: int | None = None  # the one that was graded, counted from 1
    attempts: int | None = None
    submitted: str | None = None
    late: bool | None = None
    passed_over: tuple[str, ...] = ()  # other notebooks that were handed in and not graded
    attention: tuple[Attention, ...] = ()
    settled: tuple[Attention, ...] = ()  # what no longer needs attention, by the teacher's decision
    penalty: Points = 0  # for lateness. `score` is after this and the adjustment
    adjustment: Points = 0  # by the teacher
    adjustment_reason: str | None = None

    @property
    def all_answers(self) -> list[AnswerResult]:
        return [answer for exercise in self.exercises for answer in exercise.answers]

    @property
    def is_final(self) -> bool:
        """Whether there is a score, and the teacher has nothing left to mark or to confirm."""
        return self.score is not None and not any(map(_is_waiting, self.all_answers))


@dataclass
class StudentRows:
    """All that the gradebook holds on one student."""

    student: Student
    attempts: dict[int, Attempt] = field(default_factory=dict)
    results: list[Result] = field(default_factory=list)  # those in play, in the order of grading
    runs: dict[tuple[int, str], Run] = field(default_factory=dict)  # by attempt and notebook
    notes: list[Note] = field(default_factory=list)
    marks: dict[AnswerId, list[Mark]] = field(default_factory=dict)
    decision: Decision | None = None

    def order_of(self, result: Result) -> tuple[datetime | None, int]:
        """Sorts results from old to new: by the times of their attempts if all are known, and then as graded."""
        are_known = all(attempt.time for attempt in self.attempts.values())
        return self.attempts[result.attempt_id].time if are_known else None, result.id


@dataclass(frozen=True)
class Score:
    """A student's result, with the rows that it was made from."""

    student: Student
    result: StudentResult
    attempt: Attempt  # the one whose lateness counts
    answers: Mapping[AnswerId, Result]  # the automatic results that count, as the student is told of them
    as_graded: Mapping[AnswerId, Result]  # the same in the checker's own words, which say nothing of groups
    marks: Mapping[AnswerId, AppliedMark]  # the student's own, and not those of their groups
    runs: Mapping[str, Run]  # by exercise
    notes: Sequence[Note]
    has_weaker_late_attempt: bool  # so an earlier one counts
    rubrics: Mapping[AnswerId, Rubric]
    groups: GroupMarks

    @cached_property
    def undecided(self) -> dict[AnswerId, AnswerResult]:
        """The answers that wait for the teacher's decision on a group."""
        answers = {(each.id, answer.name): answer for each in self.result.exercises for answer in each.answers}
        return {
            id: answer
            for id, answer in answers.items()
            if answer.undecided or (answer.status == "needs_review" and self.answers[id].group_id)
        }


def scores(book: Gradebook, students: Sequence[Student]) -> Iterator[Score]:
    """Score these students, and note in the gradebook which of their results count."""
    rubrics, groups = book.rubrics(), group_marks(book)
    for start in range(0, len(students), _STUDENTS_AT_ONCE):
        for rows in _rows_of(book, students[start : start + _STUDENTS_AT_ONCE]):
            scored = score(rows, book.assignment, rubrics, groups)
            counting = {result.id for result in scored.answers.values()}
            if any((result.standing == "counts") != (result.id in counting) for result in rows.results):
                book.set_standing("passed_over", SavedResult.id.in_([result.id for result in rows.results]))
                book.set_standing("counts", SavedResult.id.in_(counting))
            yield scored


def _rows_of(book: Gradebook, students: Sequence[Student]) -> list[StudentRows]:
    found = {student.id: StudentRows(student) for student in students}
    by_attempt = {}
    for attempt in book.rows(Attempt, Attempt.student_id.in_(found)):
        by_attempt[attempt.id] = found[attempt.student_id]
        found[attempt.student_id].attempts[attempt.id] = attempt
    for result in book.results(SavedResult.student_id.in_(found), SavedResult.standing.in_(IN_PLAY)):
        found[result.student_id].results.append(result)
    for run in book.rows(Run, Run.attempt_id.in_(by_attempt)):
        by_attempt[run.attempt_id].runs[run.attempt_id, run.notebook] = run
    for note in book.rows(Note, Note.attempt_id.in_(by_attempt)):
        by_attempt[note.attempt_id].notes.append(note)
    for (student_id, answer), marks in book.marks(Mark.student_id.in_(found)).items():
        found[int(student_id)].marks[answer] = marks
    for decision in book.rows(Decision, Decision.student_id.in_(found), ~Decision.is_undone):
        found[decision.student_id].decision = decision
    return list(found.values())


def score(rows: StudentRows, assignment: Assignment, rubrics: Mapping[AnswerId, Rubric], groups: GroupMarks) -> Score:
    """The results that count, with the teacher's marks in them, less the penalty and plus the adjustment.

    Each attempt replaces the notebooks that it has. Earlier work that costs less for lateness stays in the running,
    and counts unless the later work can be worth more.
    """
    first, *later = _by_attempt(rows)
    work = _Work(rows, assignment, rubrics, groups, {result.answer_id: result for result in first})
    in_the_running, replaced = [work], []
    for results in later:
        newer = work.with_attempt(results)
        replaced += [each for each in in_the_running if each.cost >= newer.cost]
        in_the_running = [*(each for each in in_the_running if each.cost < newer.cost), newer]
        work = max(in_the_running, key=lambda each: each.at_best)  # of equals, the earliest

    attempts = {result.attempt_id for result in work.results.values()}
    notes = [note for note in rows.notes if note.attempt_id in attempts and work.is_about_it(note)]
    result = _result_of(work, notes)
    found = needing_attention(result, assignment, work.attempt, work.runs.values(), notes, _best_of(replaced, work))
    settled = [each for each in found if rows.decision and token_of(each, result) in rows.decision.settled]
    attention = {"attention": tuple(each for each in found if each not in settled), "settled": tuple(settled)}
    return Score(
        student=rows.student,
        result=result.model_copy(update=attention),
        attempt=work.attempt,
        answers=work.answers,
        as_graded=work.as_graded,
        marks=work.marks,
        runs=work.runs,
        notes=notes,
        has_weaker_late_attempt=work is not in_the_running[-1],
        rubrics=rubrics,
        groups=groups,
    )


def _by_attempt(rows: StudentRows) -> list[list[Result]]:
    """The results of each attempt, the oldest attempt first."""
    results: dict[int, list[Result]] = defaultdict(list)
    for result in rows.results:
        results[result.attempt_id].append(result)
    return sorted(results.values(), key=lambda its_results: rows.order_of(its_results[-1]))


@dataclass(frozen=True)
class _Work:
    """A student's work as it stood after one of their attempts."""

    rows: StudentRows
    assignment: Assignment
    rubrics: Mapping[AnswerId, Rubric]
    groups: GroupMarks
    results: dict[AnswerId, Result]

    def with_attempt(self, results: Sequence[Result]) -> "_Work":
        """The newer result stands, except that a notebook which the attempt lacks replaces nothing."""

        def rank(result: Result) -> tuple[bool, object]:
            return result.verdict.diagnosis != "no_notebook", self.rows.order_of(result)

        newer = {new.answer_id: max(new, self.results.get(new.answer_id, new), key=rank) for new in results}
        return replace(self, results=self.results | newer)

    @cached_property
    def attempt(self) -> Attempt:
        """Of the attempts that the results come from, the one that costs most, and then the newest."""
        used = {result.attempt_id: result for result in self.results.values()}
        id = max(used, key=lambda id: (self.rows.attempts[id].lateness.cost, self.rows.order_of(used[id])))
        return self.rows.attempts[id]

    @property
    def cost(self) -> tuple[float, bool]:
        return self.attempt.lateness.cost

    @cached_property
    def as_graded(self) -> dict[AnswerId, Result]:
        """A result for each answer that the scores include."""
        asked = (answer for exercise in self.assignment.graded for answer in exercise.answers)
        return {each.id: self.results.get(each.id) or not_graded(self.rows.student.id, each) for each in asked}

    @cached_property
    def answers(self) -> dict[AnswerId, Result]:
        """The same as the student is told of them. One with points of its own does not wait for its group."""
        marked = {id for id, mark in self.marks.items() if mark.points is not None}
        return {id: each if id in marked else self.groups.as_it_stands(each) for id, each in self.as_graded.items()}

    @property
    def at_best(self) -> float:
        """The score if every answer that waits for the teacher gets full points.

        As the teacher marks, it falls, and another attempt may take over and be marked in its turn. Work with a fault
        could be worth anything, so the student has no score until that is mended.
        """
        if self.points is None:
            return math.inf
        answers = [answer for exercise in self.exercises for answer in exercise.answers]
        best = sum(answer.max_score if _is_waiting(answer) else answer.score or 0 for answer in answers)
        return round(best - self.penalty_on(best), 4)

    def penalty_on(self, earned: float) -> float:
        return min(self.attempt.lateness.share * self.max_score, earned)

    @property
    def points(self) -> float | None:
        return total(self.exercises)

    @property
    def max_score(self) -> float:
        return sum(exercise.max_score for exercise in self.exercises)

    @cached_property
    def marks(self) -> dict[AnswerId, AppliedMark]:
        marked = self.as_graded.keys() & self.rows.marks.keys()
        return {id: mark_on(self.as_graded[id], self.rows.marks[id], self.rubrics[id]) for id in marked}

    @cached_property
    def exercises(self) -> list[ExerciseResult]:
        """With the marks in them."""
        return [self._exercise(asked) for asked in self.assignment.graded]

    def _exercise(self, asked: AskedExercise) -> ExerciseResult:
        results = [self.answers[each.id] for each in asked.answers]
        answers = [_with_mark(result.verdict, self._mark_for(result)) for result in results]
        if asked.all_or_nothing:
            answers = _restored(answers, results)
        return ExerciseResult(
            id=asked.id,
            title=asked.title,
            notebook=asked.notebook,
            status=worst(answers),
            score=total(answers),
            max_score=sum(answer.max_score for answer in answers),
            answers=tuple(answers),
        )

    def _mark_for(self, result: Result) -> AppliedMark | None:
        """The student's own points win over their group's. A comment of their own is added to the group's."""
        own = self.marks.get(result.answer_id)
        if result.group_id is None or (own and own.points is not None):
            return own
        mark = self.groups.mark_for(result)
        return replace(mark, comment=f"{mark.comment}\n{own.comment}".strip()) if own else mark

    @cached_property
    def runs(self) -> dict[str, Run]:
        """By exercise, the newest last."""
        runs = {}
        for result in sorted(self.results.values(), key=self.rows.order_of):
            asked = None if result.exercise in runs else self.assignment.exercise(result.exercise)
            if asked and (run := self.rows.runs.get((result.attempt_id, asked.notebook))):
                runs[result.exercise] = run
        return runs

    def is_about_it(self, note: Note) -> bool:
        """Whether the note is about a run that counts, or about no run in particular."""
        return note.notebook is None or self.rows.runs.get((note.attempt_id, note.notebook)) in self.runs.values()


def _with_mark(verdict: AnswerResult, mark: AppliedMark | None) -> AnswerResult:
    if mark is None:
        return verdict
    if mark.points is None:
        return verdict.model_copy(update={"comment": mark.comment or None})
    earned = min(mark.points, verdict.max_score)  # the answer may be worth less than when it was marked
    changes = {
        "score": earned,
        "status": "wrong",
        "diagnosis": "marked",
        "message": f"Marked by hand: {verdict.called}, {points(earned)} of {points(verdict.max_score)}.",
        "comment": mark.comment or None,
        "undecided": False,
        "stale_mark": bool(mark.flag),
    }
    if earned >= verdict.max_score - _EQUAL:
        changes |= {"status": "passed", "cause": None, "follows_from": None, "typed_in": False}
    return verdict.model_copy(update=changes)


def _restored(answers: list[AnswerResult], results: Sequence[Result]) -> list[AnswerResult]:
    """Under `all_or_nothing`, the right answers get their points back once the teacher accepts all the others."""
    failed = [answer for answer, result in zip(answers, results, strict=True) if result.status not in DONE]
    if not failed or any(answer.status != "passed" for answer in failed):
        return answers
    restored = []
    for answer in answers:
        has_lost_out = answer.status == "passed" and not answer.typed_in
        restored.append(answer.model_copy(update={"score": answer.max_score}) if has_lost_out else answer)
    return restored


def _is_waiting(answer: AnswerResult) -> bool:
    return (answer.status == "needs_review" and answer.max_score > 0) or answer.undecided or answer.stale_mark


def _result_of(work: _Work, notes: Sequence[Note]) -> StudentResult:
    """Neither the penalty nor the adjustment takes the score below 0."""
    student, details, decision = work.rows.student, work.attempt.details, work.rows.decision
    earned = work.points
    penalty = work.penalty_on(earned or 0)
    adjustment = max(decision.adjustment, penalty - earned) if decision and earned is not None else 0
    status: StudentStatus = "graded"
    if earned is None:
        status = "fault"
    elif not work.runs and not any(result.verdict.status == "fault" for result in work.answers.values()):
        is_unreadable = any(result.verdict.status == "error" for result in work.answers.values())
        status = "unreadable" if is_unreadable else "missing"
    return StudentResult(
        score=None if earned is None else earned - penalty + adjustment,
        max_score=work.max_score,
        exercises=tuple(work.exercises),
        notes=tuple(dict.fromkeys(note.message for note in notes if note.kind == "feedback")),
        notebooks=tuple({run.notebook: run.about for run in work.runs.values()}.values()),
        fingerprints=details.fingerprints,
        student=student.name,
        status=status,
        name=student.full_name,
        lms=student.lms,
        lms_id=student.lms_id,
        attempt=details.number,
        attempts=details.of,
        submitted=details.submitted,
        late=work.attempt.lateness.is_late,
        passed_over=details.passed_over,
        penalty=penalty,
        adjustment=adjustment,
        adjustment_reason=decision.reason or None if decision and earned is not None else None,
    )


def _best_of(replaced: Sequence[_Work], work: _Work) -> float | None:
    """The highest automatic score of other code that this work has replaced, if it is higher than this work's."""
    code = {run.about.fingerprint for run in work.runs.values()}
    higher = []
    for earlier in replaced:
        before = sum(result.verdict.score or 0 for result in earlier.answers.values())
        now = sum(work.answers[id].verdict.score or 0 for id in earlier.answers)
        if before > now + _EQUAL and any(run.about.fingerprint not in code for run in earlier.runs.values()):
            higher.append(before)
    return max(higher, default=None)
