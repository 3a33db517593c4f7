"""Reasons to think that a student lost points through something outside the task."""

from collections.abc import Collection, Iterator, Sequence

from checker.files import fingerprint
from checker.grade.result import AnswerResult, CheckResult, points
from checker.gradebook.assignment import Assignment
from checker.gradebook.names import some_names
from checker.gradebook.tables import Attempt, Note, Run
from checker.judge.verdict import DONE
from checker.values.record import Record

_HAS_ITS_PLACEHOLDER = ("placeholder", "unfinished", "not_written")


class Attention(Record):
    """A loss of points whose likely cause lies outside the task."""

    reason: str  # a code for programs
    message: str  # a sentence for the teacher


def token_of(attention: Attention, result: CheckResult) -> str:
    """What a Decision holds of a reason that is settled. It changes with the student's code, and then is open again."""
    return fingerprint(attention.reason, attention.message, *(each.fingerprint for each in result.notebooks))[:12]


def needing_attention(
    result: CheckResult,
    assignment: Assignment,
    attempt: Attempt,
    runs: Collection[Run],
    notes: Sequence[Note],
    replaced_score: float | None,
) -> list[Attention]:
    """Each reason once, settled or not. `result` has the marks in it, so an answer that is marked needs none."""
    answers: dict[str, list[AnswerResult]] = {}
    for exercise in result.exercises:
        answers.setdefault(exercise.notebook, []).extend(exercise.answers)
    found = list(_on_files(answers, has_run=bool(runs)))

    for note in notes:
        if note.kind == "attention" and (note.notebook is None or _has_unmarked_loss(answers[note.notebook])):
            found.append((note.reason, note.message))

    partly_graded = {exercise.notebook for exercise in assignment.left_out}
    for run in {run.notebook: run for run in runs}.values():
        found += _on_a_wrong_notebook(run, answers[run.notebook], run.notebook in partly_graded)

    if ids := [e.id for e in result.exercises if any(answer.diagnosis == "not_graded" for answer in e.answers)]:
        message = (
            f"These exercises were graded for others but not for this student, and count as 0: {some_names(ids)}. "
            "If the student handed them in, grade them with --add."
        )
        found.append(("not_graded", message))
    if replaced_score is not None and attempt.details.feedback_name is None:  # an LMS's id leaves no doubt
        found.append(("replaced_work", on_replaced_work(replaced_score)))
    if attempt.lateness.lacks_time:
        message = (
            "The download says that this work was late, but not by how much, so no points were taken off. "
            "Look up the time in your LMS, and adjust the total in `check mark`."
        )
        found.append(("late_unknown", message))
    return [Attention(reason=reason, message=message) for reason, message in dict.fromkeys(found)]


def on_replaced_work(score: float) -> str:
    return (
        f"Other work under this name scored {points(score, 2)} before --add replaced it. "
        "If these are two students, give their files different names and add both again."
    )


def _on_files(answers: dict[str, list[AnswerResult]], has_run: bool) -> Iterator[tuple[str, str]]:
    """The notebooks that are absent, or cannot be read."""
    problems = [answer.message for each in answers.values() for answer in each if answer.diagnosis == "unreadable"]
    for notebook, its_answers in answers.items():
        if not any(answer.diagnosis == "no_notebook" for answer in its_answers):
            continue
        if has_run or problems:
            yield "notebook_missing", f"No file was found for {notebook}, so its exercises score 0."
        else:
            yield "no_notebook", "No notebook was found in what this student handed in."
    for problem in problems:
        yield "unreadable", f"A file could not be read. The student is told: {problem.removeprefix('Not yet: ')}"


def _has_unmarked_loss(answers: Sequence[AnswerResult]) -> bool:
    return any(answer.status not in (*DONE, "fault") and answer.diagnosis != "marked" for answer in answers)


def _on_a_wrong_notebook(
    run: Run, answers: Sequence[AnswerResult], is_partly_graded: bool
) -> Iterator[tuple[str, str]]:
    """The starter, or another week's notebook. One that shares a name with this week's is told by a Note."""
    file = run.about.file
    starter = (
        "untouched_starter",
        f"No answer is attempted in {file}. The student may have sent the starter by mistake.",
    )
    if run.is_untouched and any(answer.diagnosis != "marked" for answer in answers):
        yield starter
    if run.is_untouched or is_partly_graded or any(answer.diagnosis == "not_graded" for answer in answers):
        return
    unattempted = [answer for answer in answers if answer.status == "not_attempted"]
    absent = [answer for answer in unattempted if answer.diagnosis not in _HAS_ITS_PLACEHOLDER]
    if len(absent) < len(unattempted) == len(answers):
        yield starter
    elif len(absent) == len(answers):
        yield "other_notebook", f"None of the answers is in {file}. It may be the notebook of another assignment."
