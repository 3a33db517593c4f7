"""What a student is told about an exercise, by the checker and by the teacher, and at which line of their work."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from checker.grade.result import AnswerResult, ExerciseResult, points, worst
from checker.gradebook.assignment import Assignment
from checker.gradebook.marks import ANSWER_CHANGED, AppliedMark
from checker.gradebook.score import Score
from checker.gradebook.tables import Run
from checker.judge.verdict import DONE, Status
from checker.notebooks.cells import Cell, Place
from checker.notebooks.dependence import Dependence
from checker.notebooks.names import roots
from checker.notebooks.parsing import statements_of
from checker.notebooks.pictures import format_of


class StoredWork(Protocol):
    """What feedback needs of a gradebook."""

    @property
    def assignment(self) -> Assignment: ...
    def cells(self, name: str) -> tuple[Cell, ...]: ...
    def content(self, name: str) -> str: ...


class Figure(NamedTuple):
    media_type: str
    content: str  # in base64


@dataclass(frozen=True)
class Remark:
    """What the checker and the teacher say about one answer, or about several at once."""

    exercise: str  # its heading
    status: Status
    message: str = ""  # the checker's
    mark: str = ""  # a sentence on the teacher's points
    comment: str = ""  # the teacher's own words
    figures: tuple[Figure, ...] = ()
    cell: int | None = None
    lines: tuple[int, ...] = ()  # counted within the cell. Without any, it is about the whole cell
    may_change: bool = False  # the teacher has yet to decide or to confirm it
    is_consequence: bool = False  # of another wrong answer
    anchor: str = ""  # only one remark of an exercise has it

    @property
    def is_to_fix(self) -> bool:
        return self.status in ("wrong", "error", "not_attempted")


def remarks_on(book: StoredWork, score: Score, exercise: ExerciseResult) -> list[Remark]:
    """The remarks, with the first thing to fix first. One without a cell goes to the last cell that has another.

    So the place of a remark on a hidden check depends only on the answers that are not hidden.
    """
    run, answers = score.runs.get(exercise.id), exercise.for_students().answers
    on_the_whole = _remark_on_the_whole(score, exercise)

    remarks, others = [], []
    for marked, answer in zip(exercise.answers, answers, strict=True):
        row, is_marked = score.answers[exercise.id, marked.name], marked.diagnosis == "marked"
        # Beside a mark, what the checker found still stands, unless the teacher has accepted the answer or read it.
        found = row.verdict if is_marked and not answer.hidden else answer
        is_overruled = is_marked and (answer.status == "passed" or found.status in DONE)
        own = Remark(
            exercise.heading,
            "needs_review" if answer.stale_mark else answer.status,
            message="" if is_overruled or answer.is_hidden_check else found.message,
            mark=_mark_in_words(answer, score.marks.get(row.answer_id)) if is_marked and not on_the_whole else "",
            comment="" if on_the_whole or answer.stale_mark else answer.comment or "",  # it may be about other work
            figures=() if answer.hidden else tuple(_figure(book.content(name)) for name in row.given.figures),
        )
        needs_its_own = bool(own.mark or own.comment or own.figures)
        if needs_its_own:
            remarks.append(_placed(own, found, book, run))
        if answer.is_hidden_check or not (needs_its_own or is_overruled):
            others.append(found)
    remarks += _messages(book, run, exercise.model_copy(update={"answers": tuple(others)}))

    cells = [remark.cell for remark in remarks]
    if on_the_whole:
        remarks.append(on_the_whole)
        cells += [answer.cell for answer in answers if cell_of(book, run, answer.cell)]
    last = max(filter(None, cells), default=None)
    return [remark if remark.cell else replace(remark, cell=last) for remark in sorted(remarks, key=_urgency)]


def _urgency(remark: Remark) -> tuple[object, ...]:
    """What is to fix comes first, from the top of the notebook down, and a consequence after its cause."""
    place = remark.cell or math.inf, remark.lines[:1]
    return not remark.is_to_fix, remark.status == "passed", remark.may_change, remark.is_consequence, place


def _remark_on_the_whole(score: Score, exercise: ExerciseResult) -> Remark | None:
    """The teacher's points and comment, if they were for the whole exercise. They are stored with each answer."""
    answers, comment = exercise.answers, exercise.answers[0].comment or ""
    if len(answers) == 1 or any(answer.stale_mark or (answer.comment or "") != comment for answer in answers):
        return None
    are_marked = [answer.diagnosis == "marked" for answer in answers]
    was_read = any(score.answers[exercise.id, answer.name].status == "needs_review" for answer in answers)
    if all(are_marked) and (comment or not was_read):
        mark = f"Your teacher gave this exercise {points(exercise.score, 2)} of {points(exercise.max_score, 2)}."
        return Remark(exercise.heading, exercise.status, mark=mark, comment=comment)
    return Remark(exercise.heading, exercise.status, comment=comment) if comment and not any(are_marked) else None


def _messages(book: StoredWork, run: Run | None, exercise: ExerciseResult) -> Iterator[Remark]:
    """The lines that a check prints for these answers. One line may be about several of them."""
    shown = [answer for answer in exercise.answers if not answer.is_hidden_check]
    hidden = [answer for answer in exercise.answers if answer.is_hidden_check]
    lines = exercise.lines()
    count_of_hidden = lines.pop() if hidden else None
    for line in lines:
        alike = [answer for answer in shown if (answer.cell, answer.status) == (line.cell, line.status)]
        answer = next((answer for answer in alike if answer.message == line.text), alike[0])
        yield _placed(Remark(exercise.heading, line.status, line.text), answer, book, run)
    if count_of_hidden:
        may_change = any(answer.undecided or answer.stale_mark for answer in hidden)
        yield Remark(exercise.heading, worst(hidden), count_of_hidden.text, may_change=may_change)


def _placed(remark: Remark, answer: AnswerResult, book: StoredWork, run: Run | None) -> Remark:
    """The remark at the answer's cause, or else at the line that its message names, or that sets the answer."""
    cell = cell_of(book, run, answer.cell)
    remark = replace(
        remark,
        cell=cell.number if cell else None,
        may_change=answer.undecided,
        is_consequence=answer.follows_from is not None,
    )
    if run is None or cell is None or not cell.is_code or answer.status == "passed" or remark.figures:
        return remark
    if answer.cause and answer.cause.cell == cell.number and answer.cause.line:
        return replace(remark, lines=(answer.cause.line,))
    named = re.findall(r"(?:cell \d+, )?line \d+", answer.message.lower())  # a result keeps these only as words
    for line in range(1, cell.source.count("\n") + 2):
        if str(Place(cell.number, line, run.is_script)) in named:
            return replace(remark, lines=(line,))
    return replace(remark, lines=tuple(sorted(lines_that_set(answer.name, cell))))


def _mark_in_words(answer: AnswerResult, mark: AppliedMark | None) -> str:
    name = "a hidden check" if answer.is_hidden_check else answer.called
    given = f"Your teacher gave {name} {points(answer.score, 2)} of {points(answer.max_score, 2)}"
    if mark and mark.flag == ANSWER_CHANGED:
        return f"{given}, but it has changed since. The points may change when your teacher looks again."
    return f"{given}, and has yet to confirm that. The points may change." if answer.stale_mark else f"{given}."


def _figure(content: str) -> Figure:
    return Figure(f"image/{format_of(content) or 'png'}", content)


def cell_of(book: StoredWork, run: Run | None, number: int | None) -> Cell | None:
    return next((cell for cell in book.cells(run.cells) if cell.number == number), None) if run and number else None


def lines_that_set(answer: str, cell: Cell) -> set[int]:
    """The lines of the last statement in the cell that changes the answer's variable."""
    statements = statements_of(cell.source)
    name = next(iter(roots(answer)), "")
    position = Dependence(statements).last_change(name, len(statements)) if name in cell.source else None
    if position is None:
        return set()
    return set(range(statements[position].lineno, (statements[position].end_lineno or 0) + 1))
