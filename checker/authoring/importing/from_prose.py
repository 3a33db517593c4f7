"""Finds the written answers in a notebook without markers. Students must neither get them nor have to match them."""

import ast
import re
from collections.abc import Sequence

from checker.authoring.importing.draft import Entry
from checker.foreign.assignment import Assignment, ForeignQuestion
from checker.syntax import markers

MIN_WORDS = 6  # a shorter text is more likely a label than a sentence
# Such as "**Answer:** It rains", or a line that only says "### Solution".
_ANSWER_LABEL = re.compile(r"(?im)^[ \t>#*_]*+(?:model )?(?:answer|solution)[ \t*_]*+(?::[ \t*_]*+|$)(?=\s*+\S)")


def mark_written_answer(assignment: Assignment, position: int) -> None:
    """For a Markdown cell. If code comes right after such a text, the text explains that code, and is no question."""
    part, following = assignment.parts[position], assignment.parts[position + 1 : position + 2]
    label = _ANSWER_LABEL.search(part.source)
    if label is None:
        return
    task, answer = part.source[: label.start()], markers.as_solution(part.source[label.end() :].strip())
    if following and following[0].is_code and following[0].source.strip():
        part.source = task + answer.replace(markers.BEGIN, markers.BEGIN + markers.NO_PROMPT, 1)
        return
    part.source = task + answer
    question = ForeignQuestion(part.number or 0, cells=[part], is_marked_by_hand=True, end=position + 1)
    assignment.questions.append(question)


def sentences_to_mark(statements: Sequence[ast.stmt]) -> list[Entry]:
    """The variables of code that does nothing but set them to sentences, and perhaps show them."""
    entries: list[Entry] = []
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant(str(text))) if len(text.split()) >= MIN_WORDS:
                entries.append({"name": name, "review": text.strip()})
            case ast.Expr(ast.Name() | ast.Call(ast.Name("print"), [ast.Name()])):
                pass
            case _:
                return []
    return entries
