"""Solution regions in a cell, as nbgrader and otter mark them."""

import re
from collections.abc import Iterator

from checker.errors import Unusable

BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"
_ONE_LINE = re.compile(r"(\s*)(\S.*?)\s*#\s*SOLUTION( NO PROMPT)?\s*")


def has_solution(text: str) -> bool:
    return "BEGIN SOLUTION" in text or any(map(_ONE_LINE.fullmatch, text.split("\n")))


def regions(text: str) -> Iterator[tuple[bool, str]]:
    """The text in pieces, each with whether it is a solution. The markers go."""
    inside, lines = False, list[str]()
    for line in text.split("\n"):
        if "BEGIN SOLUTION" in line or "END SOLUTION" in line:
            if inside == ("BEGIN SOLUTION" in line):
                raise Unusable(f"`{line.strip()}` has no partner. Solution regions come in pairs and cannot nest.")
            if lines or inside:
                yield inside, "\n".join(lines)
            inside, lines = not inside, []
        elif not inside and (marked := _ONE_LINE.fullmatch(line)):
            if lines:
                yield False, "\n".join(lines)
            yield True, marked[1] + marked[2]
            lines = []
        else:
            lines.append(line)
    if inside:
        raise Unusable(f"A solution region is not closed. End it with `{END}`.")
    if lines:
        yield False, "\n".join(lines)


def unmarked(text: str) -> str:
    return "\n".join(piece for _, piece in regions(text))
