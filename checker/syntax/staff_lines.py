"""The other lines of a cell that are for the staff alone: hidden tests, mark schemes, and otter's notes."""

import re
from collections.abc import Iterator

from checker.syntax.markers import marker

_MODEL_ANSWER = r"(\*\*|<(strong|b)>)[ \t]*SOLUTION[ \t]*:?[ \t]*(\*\*|</(strong|b)>):?"
MODEL_ANSWER = re.compile(_MODEL_ANSWER)
MODEL_ANSWER_IN_ANY_CASE = re.compile(_MODEL_ANSWER, re.IGNORECASE)
_SIGNS = {
    "a hidden test": re.compile(marker("BEGIN HIDDEN TESTS").pattern + r"|(?im:^#+[ \t]*hidden[ \t]*tests?[ \t#]*$)"),
    "a test's settings": marker("BEGIN TEST CONFIG"),
    "a mark scheme": marker("BEGIN MARK SCHEME"),
    "a block of tests": re.compile(r"\A\s*#\s*BEGIN TESTS\b", re.IGNORECASE),
    "a model answer": MODEL_ANSWER,
}


def signs_of_staff_lines(text: str) -> Iterator[str]:
    """What the text holds that no student should see, other than solution regions."""
    return (what for what, sign in _SIGNS.items() if sign.search(text))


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
    left_out = lines_within(words, text)
    return "\n".join(line for number, line in enumerate(text.split("\n"), 1) if number not in left_out)


def within(words: str, text: str) -> str:
    """The text between the markers."""
    lines, markers = text.split("\n"), marker(f"(BEGIN|END) {words}")
    inside = (lines[number - 1] for number in sorted(lines_within(words, text)))
    return "\n".join(line for line in inside if not markers.search(line))


def without_lines_ending_in(words: str, text: str) -> str:
    """Such as otter's `np.random.seed(42)  # SEED`. `words` is a pattern."""
    return re.sub(rf"(?m)^.*#+[ \t]*({words})[ \t]*(\n|\Z)", "", text)
