"""A student's own notebook or script with the feedback written into it, for an LMS that can return nothing else.

It is made from the cells that were graded, so it has no outputs, and it says no more than the feedback page.
"""

import json
import re
from collections import defaultdict
from typing import Any, NamedTuple

from checker.grade.result import points
from checker.gradebook.book import Gradebook
from checker.gradebook.score import Score
from checker.notebooks.cells import Cell
from checker.teacher.feedback import overview, sections_of
from checker.teacher.html import with_code

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


class _Part(NamedTuple):
    """One of the student's cells or none, and the feedback that follows it."""

    cell: Cell | None
    feedback: list[str]
    is_in_script: bool = False


def feedback_notebook(book: Gradebook, score: Score) -> str:
    """The notebook as JSON. Each code cell has as its count the number by which the messages call it."""
    cells: list[dict[str, Any]] = []
    for cell, feedback, _ in _parts(book, score, "The number beside a code cell is the one that the messages use."):
        if cell and cell.is_code:
            cells.append({"cell_type": "code", "source": cell.source, "execution_count": cell.number, "outputs": []})
        elif cell:
            cells.append({"cell_type": "markdown", "source": cell.source})
        if feedback:
            cells.append({"cell_type": "markdown", "source": _as_quotation(feedback)})
    cells = [{"id": f"cell-{number}", "metadata": {}, **cell} for number, cell in enumerate(cells, 1)]
    document = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": _KERNEL}, "cells": cells}
    return json.dumps(document, indent=1, ensure_ascii=False)


def feedback_script(book: Gradebook, score: Score) -> str:
    """The code, with the feedback and the student's Markdown as comments."""
    pieces = []
    for cell, feedback, is_in_script in _parts(book, score, "Lines and cells are counted as in what you handed in."):
        if cell:
            marker = "" if is_in_script else f"# %% Cell {cell.number}{'' if cell.is_code else ' [markdown]'}\n"
            pieces.append(marker + (cell.source.rstrip() if cell.is_code else _as_comment(cell.source, "# ")))
        if feedback:
            pieces.append(_as_comment("\n".join(feedback), "# > "))
    return "# Feedback\n\n" + "\n\n".join(pieces) + "\n"  # Python takes an encoding from the first two lines


def _parts(book: Gradebook, score: Score, on_numbers: str) -> list[_Part]:
    """The score, and then each graded file. What is about no cell of theirs is said at the top."""
    top = [*overview(book, score), *(f"Note: {note}" for note in score.result.notes), on_numbers]
    files = {run.about.file: run for run in score.runs.values()}
    cells = {file: book.cells(run.cells) for file, run in files.items()}
    beside: dict[tuple[str, int | None], list[str]] = defaultdict(list)

    for section in sections_of(book, score):
        exercise, run = section.exercise, score.runs.get(section.exercise.id)
        earned = "no score" if exercise.score is None else points(exercise.score, 2)
        top.append(" ".join([f"{exercise.heading}: {earned} / {points(exercise.max_score, 2)}.", *section.marks]))
        remarks = [(line.cell, line.text) for block in section.blocks for line in block.lines]
        remarks += [(cell, f"Your teacher: {comment}") for comment, cell in section.comments.items()]
        for number, text in remarks:
            if run and any(cell.number == number for cell in cells[run.about.file]):
                beside[run.about.file, number].append(f"{exercise.heading}. {text}")
            else:
                top.append(text)

    parts = [_Part(None, top)]
    for file, run in files.items():
        if len(files) > 1:
            parts.append(_Part(None, [f"This is {file}."]))
        parts += [_Part(cell, beside[file, cell.number], run.is_script) for cell in cells[file]]
    return parts


def _as_quotation(paragraphs: list[str]) -> str:
    """One line of HTML, in which Markdown means nothing. An element around `$` and `\\` keeps formulas out too."""
    html = "".join(f"<p>{with_code(paragraph)}</p>" for paragraph in paragraphs)
    html = re.sub(r"[$\\`]", lambda found: f"<span>&#{ord(found[0])};</span>", "<br>".join(html.splitlines()))
    return f"<blockquote><p><strong>Feedback</strong></p>{html}</blockquote>"


def _as_comment(text: str, prefix: str) -> str:
    return "\n".join((prefix + line).rstrip() for line in text.replace("\0", "").splitlines())
