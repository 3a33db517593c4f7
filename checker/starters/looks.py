"""Tells by its text whether a student's cell is one of the starter's, and whether they have written in it."""

import re

MAX_PROSE_CHARACTERS = 1000

# What otter adds to a question's Markdown on the way to its handout, or leaves there.
_OTTERS_ADDITIONS = re.compile(r"<!--.*?-->|_Points:_ *[\d.]+|```\s*BEGIN QUESTION.*?```", re.DOTALL)
_NO_PART_OF_THE_LOOK = re.compile(r"^(import |from \S+ import |[ \t]*#).*$", re.MULTILINE)
_OTTERS_FOOTER = re.compile(r"[\s#-]*(To double-check your work, the cell|Submission\s+Make sure you have run all)")
_PLACEHOLDER_LINE = re.compile(
    r"([\w.,\[\]'\" ]*= *|return )?\.\.\.|pass|raise NotImplementedError(\(\))?"
    r"|[\W_]*((write|type|enter) )?your (answer|code|solution|text)( goes)? here(, replacing this text)?[\W_]*",
    re.IGNORECASE,
)


def look_of(text: str, is_code: bool) -> str:
    """The same for two cells that differ only in spaces, comments and imports."""
    if not is_code:
        return "prose " + " ".join(_prose(text[: 2 * MAX_PROSE_CHARACTERS]).split())[:MAX_PROSE_CHARACTERS]
    return "code " + " ".join((_NO_PART_OF_THE_LOOK.sub("", text).strip() or text).split())


def is_otters_footer(text: str) -> bool:
    return _OTTERS_FOOTER.match(_prose(text[:MAX_PROSE_CHARACTERS])) is not None


def _prose(text: str) -> str:
    return _OTTERS_ADDITIONS.sub("", text)


def words_of(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text[: 4 * MAX_PROSE_CHARACTERS]))


def has_more_than(text: str, handed_out: str) -> bool:
    """Whether the text has a line that is neither a placeholder nor one of those that were handed out."""
    known = {"".join(line.split()) for line in handed_out.split("\n")}
    lines = (line.strip() for line in (_prose(text) if len(text) < 20_000 else text).split("\n"))
    return any(line and "".join(line.split()) not in known and not _is_placeholder(line) for line in lines)


def _is_placeholder(line: str) -> bool:
    return len(line) < 200 and _PLACEHOLDER_LINE.fullmatch(line) is not None
