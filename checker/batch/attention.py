"""Reasons to think that a student lost points through something outside the task.

Each reason is a function that yields an Attention, and RULES lists them. They read only what the output folder
stores, so `check export` finds them too. They see the result with the teacher's marks in it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from checker.batch.course_exercises import NOT_GRADED, is_gap
from checker.files import fingerprint
from checker.grade.result import AnswerResult, points
from checker.judge.verdict import DONE
from checker.marking.applying import with_marks, with_total
from checker.marking.entries import Decision
from checker.marking.merging import FolderMarks
from checker.output.name_lists import some_names
from checker.output.stored import ClassRecord, StudentRecord
from checker.output.student_result import Attention, StudentResult

_HAS_ITS_PLACEHOLDER = ("placeholder", "unfinished", "not_written")


@dataclass(frozen=True)
class Case:
    """What the rules know about one student."""

    result: StudentResult  # with the teacher's marks
    record: StudentRecord
    class_record: ClassRecord

    def answers_in(self, notebook: str) -> list[AnswerResult]:
        exercises = [exercise for exercise in self.result.exercises if exercise.notebook == notebook]
        return [answer for exercise in exercises for answer in exercise.answers]

    def is_partly_graded(self, notebook: str) -> bool:
        """Whether --exercise left out some of the notebook, so that we see only a part of the student's work."""
        has_gap = any(answer.diagnosis == NOT_GRADED for answer in self.answers_in(notebook))
        return has_gap or notebook in (self.class_record.left_out or {}).values()


def final_result(record: StudentRecord, marks: FolderMarks, class_record: ClassRecord) -> StudentResult:
    """The result as it is published: with the teacher's marks and decisions, and with what needs their attention."""
    decision = marks.decisions.get(record.result.student, Decision())
    result = with_total(with_marks(record, marks.marks), record, decision)
    found = attention_for(result, record, class_record)
    settled = tuple(attention for attention in found if token_of(attention, record) in decision.settled)
    return result.model_copy(update={"attention": tuple(a for a in found if a not in settled), "settled": settled})


def attention_for(result: StudentResult, record: StudentRecord, class_record: ClassRecord) -> list[Attention]:
    """Each sentence once, whether the teacher has settled it or not."""
    case = Case(result, record, class_record)
    return list(dict.fromkeys(attention for rule in RULES for attention in rule(case)))


def token_of(attention: Attention, record: StudentRecord) -> str:
    """What was settled for one submission is not settled for the next."""
    return fingerprint(attention.reason, attention.message, *(n.fingerprint for n in record.result.notebooks))[:12]


def nothing_handed_in(case: Case) -> Iterator[Attention]:
    if case.result.status == "missing" and any(answer.diagnosis == "no_notebook" for answer in case.result.all_answers):
        yield Attention(reason="no_notebook", message="No notebook was found in what this student handed in.")


def notebook_missing(case: Case) -> Iterator[Attention]:
    if case.result.status == "missing":
        return
    for notebook in dict.fromkeys(exercise.notebook for exercise in case.result.exercises):
        if any(answer.diagnosis == "no_notebook" for answer in case.answers_in(notebook)):
            message = f"No file was found for {notebook}, so its exercises score 0."
            yield Attention(reason="notebook_missing", message=message)


def unreadable(case: Case) -> Iterator[Attention]:
    problems = [answer.message for answer in case.result.all_answers if answer.diagnosis == "unreadable"]
    for problem in problems:
        message = f"A file could not be read. The student is told: {problem.removeprefix('Not yet: ')}"
        yield Attention(reason="unreadable", message=message)


def obstacles(case: Case) -> Iterator[Attention]:
    """A library, a file, the network or a limit, in a notebook that lost points which the teacher has not marked."""
    for notebook in case.result.notebooks:
        answers = case.answers_in(notebook.notebook)
        if any(answer.status not in (*DONE, "fault") and answer.diagnosis != "marked" for answer in answers):
            yield from case.record.obstacles.get(notebook.notebook, ())


def untouched_starter(case: Case) -> Iterator[Attention]:
    for notebook in case.result.notebooks:
        if _is_untouched(case, notebook.notebook):
            message = f"No answer is attempted in {notebook.file}. The student may have sent the starter by mistake."
            yield Attention(reason="untouched_starter", message=message)


def _is_untouched(case: Case, notebook: str) -> bool:
    answers = case.answers_in(notebook)
    if notebook in case.record.untouched:
        return any(answer.diagnosis != "marked" for answer in answers)
    if case.is_partly_graded(notebook) or _absent_count(answers) == len(answers):
        return False
    return all(answer.status == "not_attempted" for answer in answers)


def other_notebook(case: Case) -> Iterator[Attention]:
    """Another week's notebook may share a name or two with this one, so not every answer has to be absent."""
    for notebook in case.result.notebooks:
        answers = case.answers_in(notebook.notebook)
        if case.is_partly_graded(notebook.notebook) or _is_untouched(case, notebook.notebook):
            continue
        if _absent_count(answers) > len(answers) / 2 and not any(answer.score for answer in answers):
            message = f"Most of the answers are not in {notebook.file}. It may be the notebook of another assignment."
            yield Attention(reason="other_notebook", message=message)


def _absent_count(answers: list[AnswerResult]) -> int:
    """How many answers the notebook does not have at all, not even as a placeholder."""
    return sum(answer.status == "not_attempted" and answer.diagnosis not in _HAS_ITS_PLACEHOLDER for answer in answers)


def not_graded(case: Case) -> Iterator[Attention]:
    ids = [exercise.id for exercise in case.result.exercises if is_gap(exercise)]
    if ids:
        message = (
            f"These exercises were graded for others but not for this student, and count as 0: {some_names(ids)}. "
            "If the student handed them in, grade them with --add."
        )
        yield Attention(reason="not_graded", message=message)


def replaced_better_work(case: Case) -> Iterator[Attention]:
    before = case.record.replaced_score
    if before is not None:
        message = (
            f"Other work under this name scored {points(before, 2)} before --add replaced it. "
            "If these are two students, give their files different names and add both again."
        )
        yield Attention(reason="replaced_work", message=message)


def late_without_a_time(case: Case) -> Iterator[Attention]:
    lateness = case.record.lateness
    if lateness and lateness.days is None and not case.result.adjustment_reason:
        extension = f" Their extension ran until {lateness.extension:%Y-%m-%d %H:%M}." if lateness.extension else ""
        message = (
            f"The download says that this work was late, but not by how much, so no points were taken off.{extension} "
            "Look up the time in your LMS, and adjust the total in `check mark`."
        )
        yield Attention(reason="late_unknown", message=message)


def other_attempt(case: Case) -> Iterator[Attention]:
    if case.record.other_attempt_differs:
        message = (
            "Two attempts were compared by their automatic scores, but their answers for you to mark differ. "
            "If the other attempt would score higher, adjust the total in `check mark`."
        )
        yield Attention(reason="other_attempt", message=message)


RULES: tuple[Callable[[Case], Iterator[Attention]], ...] = (
    nothing_handed_in,
    notebook_missing,
    unreadable,
    obstacles,
    untouched_starter,
    other_notebook,
    not_graded,
    replaced_better_work,
    late_without_a_time,
    other_attempt,
)
