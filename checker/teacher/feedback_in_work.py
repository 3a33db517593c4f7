"""A student's own notebook or script with the feedback written into it, for an LMS that can return nothing else.

It is made from the cells that were graded, so its only outputs are the figures that were marked.
"""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from checker.gradebook.book import Gradebook
from checker.gradebook.score import Score
from checker.teacher.feedback import AnnotatedCell, AnnotatedFile, Feedback, feedback_for
from checker.teacher.html import with_code
from checker.teacher.remarks import Figure, Remark
from checker.values.show import shorten

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_MAX_QUOTED_CHARACTERS = 80


def feedback_notebook(book: Gradebook, score: Score) -> str:
    """The notebook as JSON. Each code cell has as its count the number by which the messages call it."""
    feedback = feedback_for(book, score)
    cells = [_quotation([*_summary(feedback), "The number beside a code cell is the one that the messages use."])]
    for file in feedback.files:
        if above := _above(file, feedback):
            cells.append(_quotation(above))
        for cell in file.cells:
            figures = [figure for remark in cell.remarks for figure in remark.figures]
            cells.append(_their_cell(cell, figures))
            if cell.remarks:
                remarks = [remark for _, _, below in cell.parts() for remark in below]
                words = [_in_words(remark, _line_of(remark, cell)) for remark in remarks]
                cells.append(_quotation(words, () if cell.is_code else figures))
    cells = [{"id": f"cell-{number}", "metadata": {}, **cell} for number, cell in enumerate(cells, 1)]
    document = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": _KERNEL}, "cells": cells}
    return json.dumps(document, indent=1, ensure_ascii=False)


def feedback_script(book: Gradebook, score: Score) -> str:
    """The code, with the feedback and the student's Markdown as comments."""
    feedback = feedback_for(book, score)
    lines = ["# Feedback", ""]  # Python takes an encoding from the first two lines
    lines += _comments([*_summary(feedback), "Lines and cells are counted as in what you handed in."])
    for file in feedback.files:
        lines += _comments(_above(file, feedback))
        for cell in file.cells:
            lines += [""] if file.is_script else ["", f"# %% Cell {cell.number}{'' if cell.is_code else ' [markdown]'}"]
            for start, stop, remarks in cell.parts():
                source = cell.source.split("\n")[start:stop]
                lines += source if cell.is_code else _comments(source, "# ")
                lines += _comments(map(_in_words, remarks))
    return "\n".join(lines) + "\n"


def _summary(feedback: Feedback) -> list[str]:
    """The score, the first thing to fix, and the points for each exercise."""
    score, *others = feedback.overview
    if first := feedback.first_to_fix:
        others.insert(0, f"Fix this first: {_in_words(first, feedback.place_of(first))}")
    return [score, *others, "\n".join(f"{each.heading}: {each.points}." for each in feedback.exercises)]


def _above(file: AnnotatedFile, feedback: Feedback) -> list[str]:
    """What is said before the file's first cell."""
    name = [f"About {file.name}:"] if len(feedback.files) > 1 else []
    return [*name, *map(_in_words, file.remarks)]


def _in_words(remark: Remark, place: str = "") -> str:
    heading = f"{remark.exercise} ({place})." if place else f"{remark.exercise}."
    words = " ".join(filter(None, [heading, remark.message, remark.mark]))
    return f"{words}\nYour teacher writes: {remark.comment}" if remark.comment else words


def _line_of(remark: Remark, cell: AnnotatedCell) -> str:
    """The line's number and its code, since a notebook shows no numbers unless it is asked to."""
    lines = cell.source.split("\n")
    if not remark.lines or len(lines) == 1 or remark.lines[0] > len(lines):
        return ""
    code = shorten(lines[remark.lines[0] - 1].strip().replace("`", "'"), _MAX_QUOTED_CHARACTERS)
    return f"line {cell.first_line + remark.lines[0] - 1}, `{code}`"


def _their_cell(cell: AnnotatedCell, figures: Sequence[Figure]) -> dict[str, Any]:
    if not cell.is_code:
        return {"cell_type": "markdown", "source": cell.source}
    outputs = [{"output_type": "display_data", "data": {kind: content}, "metadata": {}} for kind, content in figures]
    return {"cell_type": "code", "source": cell.source, "execution_count": cell.number, "outputs": outputs}


def _quotation(paragraphs: Sequence[str], figures: Sequence[Figure] = ()) -> dict[str, Any]:
    """A cell with one line of HTML, in which Markdown means nothing. An element around `$` keeps formulas out too."""
    html = "".join(f"<p>{with_code(paragraph)}</p>" for paragraph in paragraphs)
    html = re.sub(r"[$\\`]", lambda found: f"<span>&#{ord(found[0])};</span>", "<br>".join(html.splitlines()))
    pictures = "".join(f'<img alt="Your figure" src="data:{kind};base64,{content}">' for kind, content in figures)
    source = f"<blockquote><p><strong>Feedback</strong></p>{pictures}{html}</blockquote>"
    return {"cell_type": "markdown", "source": source}


def _comments(texts: Iterable[str], prefix: str = "# > ") -> list[str]:
    return [(prefix + line).rstrip() for text in texts for line in text.replace("\0", "").splitlines() or [""]]
