"""A student's feedback page: the checker's messages beside their own code, and the teacher's marks."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from checker.grade.result import AnswerResult, ExerciseResult, Line, points
from checker.gradebook.book import Gradebook
from checker.gradebook.score import Score
from checker.gradebook.tables import Run
from checker.judge.verdict import DONE
from checker.notebooks.cells import Cell
from checker.notebooks.dependence import Dependence
from checker.notebooks.names import roots
from checker.notebooks.parsing import parse
from checker.teacher.html import CodeLine, code_lines, render
from checker.values.show import plural

WHOLE_CELL_LINES = 14  # a longer cell is shown in part
MAX_LINES = 40
_AROUND = 2  # lines above and below


class Excerpt(NamedTuple):
    caption: str
    lines: Sequence[CodeLine]


class Block(NamedTuple):
    """The messages about one cell."""

    lines: Sequence[Line]
    excerpt: Excerpt | None


class ExerciseSection(NamedTuple):
    exercise: ExerciseResult  # as a student may see it
    anchor: str
    blocks: Sequence[Block]
    figures: Sequence[tuple[str, str]]  # each with its answer's label
    marks: Sequence[str]
    comments: Mapping[str, int | None]  # each of the teacher's, with the cell that it is about

    @property
    def has_lost_points(self) -> bool:
        return self.exercise.status not in DONE


def anchor_of(position: int) -> str:
    """The id on the page of the exercise at this position in a result."""
    return f"exercise-{position + 1}"


def feedback_page(book: Gradebook, score: Score, is_beside_report: bool) -> str:
    """The page as HTML. Only the one in the output folder links back to the class report."""
    content = {"overview": overview(book, score), "result": score.result, "sections": sections_of(book, score)}
    return render("feedback", title=book.assignment.title, is_beside_report=is_beside_report, **content)


def overview(book: Gradebook, score: Score) -> list[str]:
    """The sentences that the feedback begins with: the score, what has changed it, and what was graded."""
    result, lateness = score.result, score.attempt.lateness
    earned = f"{points(result.score, 2)} of {points(result.max_score, 2)} points"
    if result.score is None:
        earned = "no score yet, because the checker failed. This is not your doing"
    elif not result.is_final:
        earned += ", so far. Your teacher has yet to read some answers"
    sentences = [f"{book.assignment.title}: {earned}."]
    if result.penalty:
        late = f"{plural(lateness.days or 0, 'day')} late{' for your extension' if lateness.extension else ''}"
        sentences.append(f"Your work was {late}, which took {plural(round(result.penalty, 2), 'point')} off.")
    if score.has_weaker_late_attempt:
        sentences.append(
            "You also handed in a late attempt. This earlier one counts, since it is worth at least as much."
        )
    if result.adjustment_reason:
        amount = plural(round(abs(result.adjustment), 2), "point")
        change = f"took {amount} off" if result.adjustment < 0 else f"added {amount}"
        sentences.append(f"Your teacher {change}: {result.adjustment_reason}")
    if result.notebooks:
        graded = list(dict.fromkeys(notebook.file for notebook in result.notebooks))
        graded += [f"attempt {result.attempt}"] if result.attempt else []
        sentences.append(f"Graded: {', '.join(graded)}{', handed in late' if result.late else ''}.")
    return sentences


def sections_of(book: Gradebook, score: Score) -> list[ExerciseSection]:
    exercises = enumerate(score.result.exercises)
    return [_section(book, score, exercise, anchor_of(position)) for position, exercise in exercises]


def _section(book: Gradebook, score: Score, exercise: ExerciseResult, anchor: str) -> ExerciseSection:
    """What the checker found still stands beside a mark, unless the teacher has accepted the answer or read it."""
    run, rows = score.runs.get(exercise.id), [score.answers[exercise.id, answer.name] for answer in exercise.answers]
    found, read = [], []
    for marked, row in zip(exercise.answers, rows, strict=True):
        is_marked = marked.diagnosis == "marked"
        if is_marked and marked.hidden:
            found.append(marked)  # only its status is shown
        elif is_marked and row.verdict.status == "needs_review":
            read.append(row.verdict)
        elif not (is_marked and marked.status == "passed"):
            found.append(row.verdict)

    lines = exercise.model_copy(update={"answers": tuple(found)}).lines()
    blocks = []
    for cell in dict.fromkeys(line.cell for line in lines):
        about_it = sorted((line for line in lines if line.cell == cell), key=lambda line: line.status == "passed")
        to_show = [
            answer for answer in found if answer.cell == cell and not answer.hidden and answer.status != "passed"
        ]
        blocks.append(Block(about_it, _excerpt(book, run, to_show) if to_show else None))
    blocks += [Block((), _excerpt(book, run, [answer])) for answer in read]
    blocks.sort(key=lambda block: bool(block.lines) and all(line.status == "passed" for line in block.lines))

    shown = [row for row in rows if not row.verdict.hidden]
    figures = [(row.verdict.called, book.content(figure)) for row in shown for figure in row.given.figures]
    for_students = exercise.for_students()
    comments: dict[str, int | None] = {}
    for answer in for_students.answers:
        if answer.comment and not answer.stale_mark:
            comments.setdefault(answer.comment, answer.cell)
    return ExerciseSection(for_students, anchor, blocks, figures, _marks(exercise), comments)


def _marks(exercise: ExerciseResult) -> list[str]:
    marked = [answer for answer in exercise.answers if answer.diagnosis == "marked"]
    if any(answer.stale_mark for answer in marked):
        return ["This has changed since your teacher marked it, so its points may change too."]
    if len(marked) == len(exercise.answers) > 1:
        return [f"Your teacher gave this exercise {points(exercise.score, 2)} of {points(exercise.max_score, 2)}."]
    sentences = []
    for answer in marked:
        name = "a hidden check" if answer.is_hidden_check else answer.called
        sentences.append(f"Your teacher gave {name} {points(answer.score, 2)} of {points(answer.max_score, 2)}.")
    return sentences


def _excerpt(book: Gradebook, run: Run | None, answers: Sequence[AnswerResult]) -> Excerpt | None:
    """The lines of the cell that these answers point to. Of a long cell, those near a cause or an answer's variable."""
    cell = cell_of(book, run, answers[0].cell)
    if cell is None or run is None:
        return None
    causes = {a.cause.line for a in answers if a.cause and a.cause.cell == cell.number and a.cause.line}
    offset = cell.number - 1 if run.is_script else 0
    lines = code_lines(cell.source.rstrip(), offset + 1, {line + offset for line in causes})
    if len(lines) > WHOLE_CELL_LINES:
        concerned = causes.union(*(lines_that_set(answer.name, cell) for answer in answers)) or range(1, MAX_LINES)
        near = {line + step for line in concerned for step in range(-_AROUND, _AROUND + 1)}
        nearest = sorted(near, key=lambda line: min((abs(line - cause) for cause in causes), default=line))[:MAX_LINES]
        lines = [line for line in lines if line.number - offset in nearest]
    return Excerpt("Your script" if run.is_script else f"Cell {cell.number}", lines)


def cell_of(book: Gradebook, run: Run | None, number: int | None) -> Cell | None:
    return next((cell for cell in book.cells(run.cells) if cell.number == number), None) if run and number else None


def lines_that_set(answer: str, cell: Cell) -> set[int]:
    """The lines of the last statement in the cell that changes the answer's variable."""
    statements = parse(cell.source).body
    name = next(iter(roots(answer)), "")
    position = Dependence(statements).last_change(name, len(statements)) if name in cell.source else None
    if position is None:
        return set()
    return set(range(statements[position].lineno, (statements[position].end_lineno or 0) + 1))
