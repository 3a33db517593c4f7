"""Solution regions in a cell, as nbgrader and otter mark them.

A region runs from a line with `BEGIN SOLUTION` to a line with `END SOLUTION`. A comment `# SOLUTION` at the end of a
line makes a region of the whole statement that the line belongs to.
"""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

from checker.errors import Unusable
from checker.syntax.parsing import parse

_BEGIN_WORDS = "BEGIN SOLUTION"
_END_WORDS = "END SOLUTION"
BEGIN = f"### {_BEGIN_WORDS}"
END = f"### {_END_WORDS}"
_MARKED_LINE = re.compile(r"(?P<code>\s*\S.*?)\s*#\s*SOLUTION( NO PROMPT)?\s*")


class Region(NamedTuple):
    is_solution: bool
    text: str


def has_solution(text: str) -> bool:
    return _BEGIN_WORDS in text or any(_MARKED_LINE.fullmatch(line) for line in text.split("\n"))


def regions(text: str) -> list[Region]:
    r"""The text in pieces, without the markers. Raises Unusable if they do not come in pairs.

    >>> regions("a = 1\nb = 2  # SOLUTION")
    [Region(is_solution=False, text='a = 1'), Region(is_solution=True, text='b = 2')]
    """
    found = []
    in_solution = False
    lines: list[str] = []
    for line in _with_begin_and_end(text):
        begins = _BEGIN_WORDS in line
        if not begins and _END_WORDS not in line:
            lines.append(line)
            continue
        if begins == in_solution:  # a beginning inside a region, or an end outside one
            raise Unusable(f"`{line.strip()}` has no partner. Solution regions come in pairs and cannot nest.")
        if lines or in_solution:
            found.append(Region(in_solution, "\n".join(lines)))
        in_solution = begins
        lines = []
    if in_solution:
        raise Unusable(f"A solution region is not closed. End it with `{END}`.")
    if lines:
        found.append(Region(False, "\n".join(lines)))
    return found


def unmarked(text: str) -> str:
    """The text with its solutions, but without the markers."""
    return "\n".join(region.text for region in regions(text))


def _with_begin_and_end(text: str) -> list[str]:
    """The text's lines, where each `# SOLUTION` comment has become BEGIN and END around its statement."""
    lines = text.split("\n")
    statements = _statement_spans(text)
    spans: list[range] = []
    for index, line in enumerate(lines):
        marked = _MARKED_LINE.fullmatch(line)
        if not marked:
            continue
        lines[index] = marked["code"]
        if _leaves_region_open(lines[:index]) or any(index in span for span in spans):
            continue
        statement = _smallest_span_around(index, statements)
        spans = [span for span in spans if span.start not in statement]  # regions cannot nest
        spans.append(statement)
    for span in reversed(spans):  # from the bottom, so that the new lines move no span that is still to come
        lines[span.start : span.stop] = [BEGIN, *lines[span.start : span.stop], END]
    return lines


def _statement_spans(code: str) -> list[range]:
    """The lines of every statement, nested ones too, counted from 0."""
    statements = [node for node in ast.walk(parse(code)) if isinstance(node, ast.stmt)]
    return [range(statement.lineno - 1, statement.end_lineno or 0) for statement in statements]


def _smallest_span_around(index: int, spans: Sequence[range]) -> range:
    """If no span holds the line, as in code that does not parse, then the line alone."""
    around = [span for span in spans if index in span]
    return min(around, key=len, default=range(index, index + 1))


def _leaves_region_open(lines: Sequence[str]) -> bool:
    text = "".join(lines)
    return text.count(_BEGIN_WORDS) > text.count(_END_WORDS)
