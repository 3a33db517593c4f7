"""A student's feedback: their score, and their notebook with each remark at its line.

`feedback_for` makes it. The page, the notebook for Canvas and the script are all written from what that returns.
"""

import contextlib
import functools
import io
import math
import tokenize
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from checker.grade.result import ExerciseResult, points
from checker.gradebook.book import Gradebook
from checker.gradebook.score import Score
from checker.judge.verdict import Status
from checker.notebooks.cells import Place
from checker.teacher.html import render
from checker.teacher.remarks import Remark, StoredWork, remarks_on
from checker.values.show import plural

MAX_UNFOLDED_LINES = 12  # a longer stretch of cells without a remark is folded
_CHARACTERS_IN_A_LINE = 100


class AnnotatedCell(NamedTuple):
    number: int
    source: str
    is_code: bool
    first_line: int  # as messages count it
    remarks: tuple[Remark, ...]

    @property
    def html(self) -> Markup:
        return _cell_as_html(self)

    def parts(self) -> list[tuple[int, int, list[Remark]]]:
        """Where each part of the cell's lines starts and stops, and the remarks below it. No statement is split."""
        last = self.source.count("\n") + 1
        below: dict[int, list[Remark]] = {last: []}
        for remark in self.remarks:
            line = _end_of_statement(self.source, max(remark.lines)) if remark.lines else None
            below.setdefault(min(line or last, last), []).append(remark)
        stops = sorted(below)
        return [(start, stop, below[stop]) for start, stop in zip([0, *stops], stops, strict=False)]

    @property
    def lines_to_fix(self) -> set[int]:
        return {self.first_line + line - 1 for remark in self.remarks if remark.is_to_fix for line in remark.lines}


class AnnotatedFile(NamedTuple):
    name: str
    is_script: bool
    remarks: Sequence[Remark]  # those that belong to no cell
    cells: Sequence[AnnotatedCell]

    def stretches(self) -> Iterator[tuple[bool, list[AnnotatedCell]]]:
        """The cells in order, and whether to fold them. Text just above a remark's cell is its task, and stays."""
        wanted = {cell.number for cell in self.cells if cell.remarks}
        for above, cell in zip(self.cells, self.cells[1:], strict=False):
            if not above.is_code and any(remark.status != "passed" or remark.mark for remark in cell.remarks):
                wanted.add(above.number)
        for is_wanted, group in groupby(self.cells, key=lambda cell: cell.number in wanted):
            cells = list(group)
            lines = sum(1 + cell.source.count("\n") + len(cell.source) // _CHARACTERS_IN_A_LINE for cell in cells)
            yield bool(wanted) and not is_wanted and lines > MAX_UNFOLDED_LINES, cells


class ListedExercise(NamedTuple):
    heading: str
    anchor: str
    status: Status
    points: str  # in words, such as "1 of 2 so far"


class Feedback(NamedTuple):
    overview: Sequence[str]  # the first sentence has the score
    first_to_fix: Remark | None
    exercises: Sequence[ListedExercise]
    files: Sequence[AnnotatedFile]

    def place_of(self, remark: Remark) -> str:
        """Such as "cell 3, line 2", after the file's name if there are several. It can be empty."""
        for file in self.files:
            if any(remark in cell.remarks for cell in file.cells):
                place = Place(remark.cell or 0, min(remark.lines, default=None), file.is_script)
                return f"{file.name}, {place}" if len(self.files) > 1 else str(place)
        return ""


def anchor_of(position: int) -> str:
    """The id on the page of the exercise at this position in a result."""
    return f"exercise-{position + 1}"


def feedback_page(book: Gradebook, score: Score) -> str:
    """The page as HTML."""
    content = {"student": score.result.name or score.result.student, "feedback": feedback_for(book, score)}
    return render("feedback", title=book.assignment.title, **content)


def feedback_for(book: StoredWork, score: Score, their_text: Callable[[str], str] = str) -> Feedback:
    """All that the student is told. `their_text` may hide names in their work, and must keep its line breaks."""
    exercises, leading = [], []
    by_file: dict[tuple[str, str], list[Remark]] = defaultdict(list)  # by its name and its stored cells
    scripts = {run.cells for run in score.runs.values() if run.is_script}
    for position, exercise in enumerate(score.result.exercises):
        run = score.runs.get(exercise.id)
        remarks = [
            replace(remark, message=their_text(remark.message), comment=their_text(remark.comment))
            for remark in remarks_on(book, score, exercise)
        ]
        remarks[0] = replace(remarks[0], anchor=anchor_of(position))
        leading.append(remarks[0])
        by_file[(run.about.file, run.cells) if run else (exercise.notebook, "")] += remarks
        exercises.append(_listed(exercise, anchor_of(position)))

    files = []
    for (name, stored), remarks in by_file.items():
        cells = []
        for cell in book.cells(stored) if stored else ():
            source = their_text(cell.source).rstrip()
            its_remarks = tuple(remark for remark in remarks if remark.cell == cell.number)
            first_line = cell.number if stored in scripts else 1
            if source or its_remarks:
                cells.append(AnnotatedCell(cell.number, source, cell.is_code, first_line, its_remarks))
        without_cell = [remark for remark in remarks if remark.cell is None]
        files.append(AnnotatedFile(their_text(name), stored in scripts, without_cell, cells))
    to_fix = [remark for remark in leading if remark.is_to_fix and not remark.may_change]
    # A notebook that is missing or cannot be read costs more than any slip.
    without_a_notebook = [remark for (_, stored), remarks in by_file.items() if not stored for remark in remarks]
    first_to_fix = min(to_fix, key=lambda each: (each not in without_a_notebook, each.is_consequence), default=None)
    return Feedback(_overview(book, score), first_to_fix, exercises, files)


def _overview(book: StoredWork, score: Score) -> list[str]:
    """The sentences that the feedback begins with: the score, what has changed it, and what was graded."""
    result, lateness = score.result, score.attempt.lateness
    earned = f"{points(result.score, 2)} of {points(result.max_score, 2)} points"
    if result.score is None:
        earned = "no score yet, because the checker failed. This is not your doing"
    elif not result.is_final:
        earned += ", so far. Your teacher has yet to look at some answers"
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
    return [*sentences, *(f"Note: {note}" for note in result.notes)]


def _listed(exercise: ExerciseResult, anchor: str) -> ListedExercise:
    """An answer that nobody has read yet has not earned 0 points."""
    unread = sum(answer.max_score for answer in exercise.answers if answer.status == "needs_review")
    words = f"{points(exercise.score, 2)} of {points(exercise.max_score, 2)}"
    status = exercise.status
    if exercise.score is None:
        words = "no score"
    elif unread and math.isclose(unread, exercise.max_score):
        words = f"not marked yet (worth {points(unread, 2)})"
    elif unread:
        words += " so far"
    elif any(answer.stale_mark or answer.undecided for answer in exercise.answers):
        words, status = f"{words}, to be confirmed", "needs_review"
    return ListedExercise(exercise.heading, anchor, status, words)


@functools.lru_cache(maxsize=512)  # a class shares the starter's cells, and many answers
def _cell_as_html(cell: AnnotatedCell) -> Markup:
    return Markup(render("feedback_cell", cell=cell))


def _end_of_statement(code: str, line: int) -> int | None:
    """The line on which the statement at this line ends, or the head of a compound one."""
    with contextlib.suppress(tokenize.TokenError, SyntaxError, ValueError):
        for token in tokenize.generate_tokens(io.StringIO(code).readline):
            if token.type == tokenize.NEWLINE and token.start[0] >= line:
                return token.start[0]
    return None
