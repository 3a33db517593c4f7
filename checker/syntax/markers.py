"""Solution regions in a cell, as nbgrader and otter mark them."""

import ast
import re
from collections.abc import Iterator

from checker.errors import Unusable
from checker.syntax.parsing import parse

BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"
_ONE_LINE = re.compile(r"(\s*)(\S.*?)\s*#\s*SOLUTION( NO PROMPT)?\s*")


def has_solution(text: str) -> bool:
    return "BEGIN SOLUTION" in text or any(map(_ONE_LINE.fullmatch, text.split("\n")))


def _as_regions(text: str) -> list[str]:
    """The lines, with a region around each whole statement that has a line ending in `# SOLUTION`."""
    lines = text.split("\n")
    statements = [node for node in ast.walk(parse(text)) if isinstance(node, ast.stmt)]
    spans: list[range] = []
    for index, line in enumerate(lines):
        if marked := _ONE_LINE.fullmatch(line):
            lines[index] = marked[1] + marked[2]
            around = [range(s.lineno - 1, s.end_lineno or 0) for s in statements]
            span = min((own for own in around if index in own), key=len, default=range(index, index + 1))
            is_inside = "".join(lines[:index]).count("BEGIN SOLUTION") > "".join(lines[:index]).count("END SOLUTION")
            if not is_inside and not any(index in other for other in spans):
                spans = [*(other for other in spans if other.start not in span), span]
    for span in reversed(spans):
        lines[span.start : span.stop] = [BEGIN, *lines[span.start : span.stop], END]
    return lines


def regions(text: str) -> Iterator[tuple[bool, str]]:
    """The text in pieces, each with whether it is a solution. The markers go."""
    inside, lines = False, list[str]()
    for line in _as_regions(text):
        if "BEGIN SOLUTION" in line or "END SOLUTION" in line:
            if inside == ("BEGIN SOLUTION" in line):
                raise Unusable(f"`{line.strip()}` has no partner. Solution regions come in pairs and cannot nest.")
            if lines or inside:
                yield inside, "\n".join(lines)
            inside, lines = not inside, []
        else:
            lines.append(line)
    if inside:
        raise Unusable(f"A solution region is not closed. End it with `{END}`.")
    if lines:
        yield False, "\n".join(lines)


def unmarked(text: str) -> str:
    return "\n".join(piece for _, piece in regions(text))
