"""What a student's page says about each exercise: the checker's messages with their code, and the teacher's marks."""

from collections.abc import Sequence
from dataclasses import dataclass

from checker.grade.result import AnswerResult, ExerciseResult, Line, points
from checker.judge.verdict import DONE
from checker.output.stored import StudentRecord
from checker.output.student_result import StudentResult
from checker.reports import pages
from checker.reports.excerpts import Excerpt, excerpt_for


@dataclass(frozen=True)
class Block:
    """The messages about one cell."""

    lines: Sequence[Line]
    excerpt: Excerpt | None


@dataclass(frozen=True)
class Section:
    exercise: ExerciseResult
    anchor: str
    blocks: Sequence[Block]
    figures: Sequence[tuple[str, str]]  # each with its answer's label
    marks: Sequence[str]
    comments: Sequence[str]

    @property
    def has_lost_points(self) -> bool:
        return self.exercise.status not in DONE


def anchor_of(position: int) -> str:
    """Of the exercise at this position in a result."""
    return f"exercise-{position + 1}"


def feedback_page(title: str, result: StudentResult, record: StudentRecord, is_beside_report: bool) -> str:
    """`result` is the record's result with the teacher's marks in it."""
    both = enumerate(zip(result.exercises, record.result.exercises, strict=True))
    sections = [_section(marked, automatic, anchor_of(position), record) for position, (marked, automatic) in both]
    content = {"title": title, "result": result, "record": record, "sections": sections}
    return pages.render("feedback", is_beside_report=is_beside_report, **content)


def _section(exercise: ExerciseResult, automatic: ExerciseResult, anchor: str, record: StudentRecord) -> Section:
    pairs = list(zip(exercise.answers, automatic.answers, strict=True))
    # What the checker found still stands beside a mark, except that the answer is no longer waiting for one.
    found = [own for marked, own in pairs if own.status != "needs_review" or marked.diagnosis != "marked"]
    lines = automatic.model_copy(update={"answers": tuple(found)}).lines()
    blocks = [_block(cell, lines, automatic, record) for cell in dict.fromkeys(line.cell for line in lines)]
    written = [own for marked, own in pairs if own not in found and not own.hidden]
    blocks += [Block((), excerpt_for([answer], exercise.notebook, record)) for answer in written]
    shown = [answer for answer in exercise.answers if not answer.hidden]
    figures = [(answer.called, png) for answer in shown for png in record.given[exercise.id][answer.name].figures]
    blocks.sort(key=lambda block: bool(block.lines) and all(line.status == "passed" for line in block.lines))
    return Section(exercise, anchor, blocks, figures, _marks(exercise), _comments(exercise))


def _block(cell: int | None, lines: Sequence[Line], exercise: ExerciseResult, record: StudentRecord) -> Block:
    own_lines = sorted((line for line in lines if line.cell == cell), key=lambda line: line.status == "passed")
    answers = [a for a in exercise.answers if a.cell == cell and not a.hidden and a.status != "passed"]
    return Block(own_lines, excerpt_for(answers, exercise.notebook, record) if answers else None)


def _marks(exercise: ExerciseResult) -> list[str]:
    marked = [answer for answer in exercise.answers if answer.diagnosis == "marked"]
    if any(answer.stale_mark for answer in marked):
        return ["This has changed since your teacher marked it, so its points may change too."]
    if len(marked) == len(exercise.answers) > 1:
        return [f"Your teacher gave this exercise {points(exercise.score, 2)} of {points(exercise.max_score, 2)}."]
    return [f"Your teacher gave {_name_of(a)} {points(a.score, 2)} of {points(a.max_score, 2)}." for a in marked]


def _name_of(answer: AnswerResult) -> str:
    return "a hidden check" if answer.hidden else answer.called


def _comments(exercise: ExerciseResult) -> list[str]:
    return list(dict.fromkeys(a.comment for a in exercise.answers if a.comment and not a.stale_mark))
