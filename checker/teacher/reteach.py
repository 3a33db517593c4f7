"""What to teach again: the exercises by the points that the class lost, each with its commonest mistakes."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from checker.causes.method import MISTAKES_OF_METHOD
from checker.gradebook.assignment import AskedAnswer, AskedExercise
from checker.gradebook.book import Gradebook
from checker.gradebook.tables import Group
from checker.notebooks.cells import Cell
from checker.teacher.html import CodeLine, code_lines
from checker.teacher.links import Links
from checker.teacher.model_scores import ClassScores, class_scores
from checker.teacher.remarks import lines_that_set
from checker.teacher.summary import NOT_ATTEMPTED, ClassSummary, Loss, StudentSummary, Tally

MAX_MISTAKES = 4  # of one exercise
MAX_WITH_CODE = 5  # exercises
MAX_LINES = 20
_LINES_AROUND = 4
_LONG_DECIMAL = re.compile(r"(?<![\d.])\d{1,3}\.\d{5,}(?![\de])")
_Losses = list[tuple[StudentSummary, Loss]]


@dataclass(frozen=True)
class Mistake:
    """The answers to one exercise that went wrong in one way, and the commonest of them."""

    asked: AskedAnswer
    other_answers: int  # of the exercise, in which the mistake shows too
    name: str  # empty if only the value says what is wrong
    students: int
    points: float
    example: int  # a student who gave the commonest
    alike: int  # how many did
    text: str  # what they gave, or else what the checker said
    key_text: str | None  # if they gave a value
    code: Sequence[CodeLine]


class Topic(NamedTuple):
    exercise: AskedExercise
    tally: Tally
    students: int  # who lost points
    mistakes: Sequence[Mistake]
    rarer: int  # how many more there are
    undecided: int  # answers that wait for the teacher's decision on their group
    models: Sequence[ClassScores]


def topics(book: Gradebook, summary: ClassSummary, links: Links) -> list[Topic]:
    """Every exercise, the one that lost most points first. Marks by hand count like the checker's verdicts."""
    alike: dict[tuple[object, str], _Losses] = defaultdict(list)
    losers: dict[str, set[int]] = defaultdict(set)
    read = {id for id, asked in summary.assignment.answers.items() if asked.rubric is not None}
    undecided = Counter[str]()
    for student in summary.students:
        undecided.update(wait.answer[0] for wait in student.waits if wait.group)
        for loss in student.losses:
            exercise_id = loss.answer[0]
            # One slip can spoil several automatic answers. What the teacher found in two texts is two things.
            place = loss.answer if loss.answer in read or not loss.mistake else exercise_id
            alike[place, loss.mistake or loss.value].append((student, loss))
            losers[exercise_id].add(student.id)
    by_exercise: dict[str, list[_Losses]] = defaultdict(list)
    for losses in sorted(alike.values(), key=_weight, reverse=True):
        by_exercise[losses[0][1].answer[0]].append(losses)

    found = []
    ranked = sorted(summary.assignment.graded, key=lambda exercise: -summary.exercises[exercise.id].lost)
    for rank, exercise in enumerate(ranked):
        kinds = by_exercise[exercise.id]
        mistakes = [_mistake(book, exercise, each, links, rank < MAX_WITH_CODE) for each in kinds[:MAX_MISTAKES]]
        tally, rarer = summary.exercises[exercise.id], len(kinds) - len(mistakes)
        found.append(
            Topic(
                exercise,
                tally,
                len(losers[exercise.id]),
                mistakes,
                rarer,
                undecided[exercise.id],
                class_scores(exercise, summary.students),
            )
        )
    return found


def mistakes_of_method(summary: ClassSummary) -> list[tuple[str, list[int]]]:
    """The name of each, with the ids of the students who made it. The commonest comes first."""
    made = [
        (row.for_teachers, [student.id for student in summary.students if code in student.mistakes_of_method])
        for code, row in MISTAKES_OF_METHOD.items()
    ]
    return sorted((each for each in made if each[1]), key=lambda each: -len(each[1]))


def _weight(losses: _Losses) -> tuple[float, int]:
    return round(sum(loss.points for _, loss in losses), 4), len(losses)


def _mistake(book: Gradebook, exercise: AskedExercise, losses: _Losses, links: Links, with_code: bool) -> Mistake:
    [((id, value), count)] = Counter((loss.answer, loss.value) for _, loss in losses).most_common(1)
    student, loss = next((student, loss) for student, loss in losses if (loss.answer, loss.value) == (id, value))
    asked, group = book.assignment.answers[loss.answer], book.session.get(Group, value)
    code: Sequence[CodeLine] = ()
    stored = student.notebooks.get(exercise.notebook)
    if with_code and stored and loss.mistake != NOT_ATTEMPTED and asked.rubric is None:
        cell = next((cell for cell in book.cells(stored) if cell.number == loss.cell), None)
        code = code_behind(asked, cell, loss.line, student.id, links) if cell else ()
    text, key_text = _for_a_slide(group.text, group.key_text) if group else (loss.text, "")
    return Mistake(
        asked=asked,
        other_answers=len({loss.answer for _, loss in losses}) - 1,
        name=loss.mistake,
        students=len({student.id for student, _ in losses}),
        points=_weight(losses)[0],
        example=student.id,
        alike=count,
        text=links.their_text(text, student.id),
        key_text=key_text if group and not group.is_typed_in else None,
        code=code,
    )


def _for_a_slide(text: str, key_text: str) -> tuple[str, str]:
    """Two values in one line with fewer decimals, if they then still differ."""
    one, other = (_LONG_DECIMAL.sub(lambda number: f"{float(number[0]):.4g}", each) for each in (text, key_text))
    return (one, other) if one != other and "\n" not in text + key_text else (text, key_text)


def code_behind(asked: AskedAnswer, cell: Cell, cause: int | None, student_id: int, links: Links) -> list[CodeLine]:
    """A few lines of a student's cell, around its cause or else the statement that sets the answer, which is marked."""
    marked = {cause} if cause else lines_that_set(asked.name, cell)
    lines = code_lines(links.their_text(cell.source.rstrip(), student_id), marked=marked)
    first, last = min(marked, default=len(lines)), max(marked, default=len(lines))
    return lines[max(first - 1 - _LINES_AROUND, 0) : min(last + _LINES_AROUND, first + MAX_LINES)]
