"""The markers by which nbgrader and otter set apart what is for the staff: solutions, hidden tests and mark schemes.

A solution region runs from a line with `BEGIN SOLUTION` to a line with `END SOLUTION`. A comment `# SOLUTION` at the
end of a line makes a region of the whole statement that the line belongs to.
"""

import ast
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from checker.errors import Unusable
from checker.notebooks.parsing import parse

BEGIN = "### BEGIN SOLUTION"
END = "### END SOLUTION"
NO_PROMPT = " NO PROMPT"
_ONE_LINE = " \0"  # on the BEGIN that stands for a comment `# SOLUTION`


def marker(words: str) -> re.Pattern[str]:
    """Finds the words in capitals anywhere, as nbgrader does, or in any letter case at the start of a comment."""
    spaced = words.replace(" ", r"[ \t]+")
    return re.compile(rf"{words}|(?i:#[ \t]*{spaced}\b)")


_BEGIN, _END = marker("BEGIN SOLUTION"), marker("END SOLUTION")
# In small letters, words may follow only after a colon: `x = solve(a)  # solution of the system` is no marker.
_COMMENT = re.compile(r"(?<!#)#+[ \t]*(SOLUTION\b.*|(?i:solution)(\s*:.*|(?i: no prompt))?[\s#]*)$")
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")

_MODEL_ANSWER = r"(\*\*|<(strong|b)>)[ \t]*SOLUTION[ \t]*:?[ \t]*(\*\*|</(strong|b)>):?"
MODEL_ANSWER = re.compile(_MODEL_ANSWER)
MODEL_ANSWER_IN_ANY_CASE = re.compile(_MODEL_ANSWER, re.IGNORECASE)
_SIGNS_OF_STAFF_LINES = {
    "a hidden test": re.compile(marker("BEGIN HIDDEN TESTS").pattern + r"|(?im:^#+[ \t]*hidden[ \t]*tests?[ \t#]*$)"),
    "a test's settings": marker("BEGIN TEST CONFIG"),
    "a mark scheme": marker("BEGIN MARK SCHEME"),
    "a block of tests": re.compile(r"\A\s*#\s*BEGIN TESTS\b", re.IGNORECASE),
    "a model answer": MODEL_ANSWER,
}

Prompt = Literal["for_answers", "for_line", "none"]  # what a starter gets in a solution's stead


class Region(NamedTuple):
    """Lines of a cell that are all a solution, or all given."""

    is_solution: bool
    text: str
    prompt: Prompt = "for_answers"


def has_solution(text: str) -> bool:
    """Whether the text has a solution marker of either form."""
    if "solution" not in text.lower():
        return False
    return bool(_BEGIN.search(text)) or any(map(_marked_line, text.split("\n")))


def as_solution(text: str) -> str:
    """The text with solution markers around it."""
    return f"{BEGIN}\n{text}\n{END}"


def regions(text: str) -> list[Region]:
    """The text in pieces, without the markers. Raises Unusable if they do not come in pairs."""
    found = []
    opening: str | None = None
    lines: list[str] = []
    for line in _with_begin_and_end(text):
        begins = bool(_BEGIN.search(line))
        if not begins and not _END.search(line):
            lines.append(line)
            continue
        if begins == (opening is not None):  # a beginning inside a region, or an end outside one
            raise Unusable(f"`{line.strip()}` has no partner. Solution regions come in pairs and cannot nest.")
        if lines or opening:
            found.append(Region(opening is not None, "\n".join(lines), _prompt(opening or "")))
        opening, lines = line if begins else None, []
    if opening:
        raise Unusable(f"A solution region is not closed. End it with `{END}`.")
    return [*found, Region(False, "\n".join(lines))] if lines else found


def _prompt(opening: str) -> Prompt:
    if NO_PROMPT in opening.upper():
        return "none"
    return "for_line" if _ONE_LINE in opening else "for_answers"


def unmarked(text: str) -> str:
    """The text with its solutions, but without the markers."""
    return "\n".join(region.text for region in regions(text))


def solutions_in(text: str) -> list[str]:
    """The text of each solution region."""
    return [region.text for region in regions(text) if region.is_solution]


def _marked_line(line: str) -> re.Match[str] | None:
    """The comment, if it is a marker that follows code."""
    if "solution" not in line.lower() or line.lstrip().startswith("#"):
        return None
    return _COMMENT.search(_STRING.sub(lambda text: "_" * len(text[0]), line))


def _with_begin_and_end(text: str) -> list[str]:
    """The text's lines, where each `# SOLUTION` comment has become BEGIN and END around its statement."""
    lines = text.split("\n")
    statements = _statement_spans(text) if "solution" in text.lower() else []
    spans: dict[range, str] = {}  # each with its opening
    for index, line in enumerate(lines):
        marked = _marked_line(line)
        if not marked:
            continue
        lines[index] = line[: marked.start()].rstrip()
        if _leaves_region_open(lines[:index]) or any(index in span for span in spans):
            continue
        # In code that does not parse, no statement holds the line, and it is a region by itself.
        statement = min((span for span in statements if index in span), key=len, default=range(index, index + 1))
        spans = {span: opening for span, opening in spans.items() if span.start not in statement}  # they cannot nest
        spans[statement] = BEGIN + (NO_PROMPT if NO_PROMPT in marked[0].upper() else _ONE_LINE)
    for span, opening in reversed(spans.items()):  # from the bottom, so that new lines move no span that is to come
        lines[span.start : span.stop] = [opening, *lines[span.start : span.stop], END]
    return lines


def _statement_spans(code: str) -> list[range]:
    """The lines of every statement, nested ones too, counted from 0."""
    statements = [node for node in ast.walk(parse(code)) if isinstance(node, ast.stmt)]
    return [range(statement.lineno - 1, statement.end_lineno or 0) for statement in statements]


def _leaves_region_open(lines: Sequence[str]) -> bool:
    text = "\n".join(lines)
    return len(_BEGIN.findall(text)) > len(_END.findall(text))


def staff_lines_in(text: str) -> str | None:
    """Names what the text holds that no student should see, such as "a mark scheme". Solution regions do not count."""
    return next((what for what, sign in _SIGNS_OF_STAFF_LINES.items() if sign.search(text)), None)


def lines_within(words: str, text: str) -> set[int]:
    """The numbers of the lines from each `BEGIN words` to its `END words`, or to the end if it has none."""
    begin, end = marker(f"BEGIN {words}"), marker(f"END {words}")
    numbers, is_inside = set(), False
    for number, line in enumerate(text.split("\n") if words.split()[0] in text.upper() else (), 1):
        is_inside = is_inside or bool(begin.search(line))
        if is_inside:
            numbers.add(number)
        is_inside = is_inside and not end.search(line)
    return numbers


def without(words: str, text: str) -> str:
    """The text without the lines from each `BEGIN words` to its `END words`."""
    left_out = lines_within(words, text)
    return "\n".join(line for number, line in enumerate(text.split("\n"), 1) if number not in left_out)


def within(words: str, text: str) -> str:
    """The text between each `BEGIN words` and its `END words`."""
    lines, markers = text.split("\n"), marker(f"(BEGIN|END) {words}")
    inside = (lines[number - 1] for number in sorted(lines_within(words, text)))
    return "\n".join(line for line in inside if not markers.search(line))


def without_lines_ending_in(words: str, text: str) -> str:
    """The text without lines such as otter's `np.random.seed(42)  # SEED`. `words` is a pattern."""
    return re.sub(rf"(?m)^.*#+[ \t]*({words})[ \t]*(\n|\Z)", "", text)
