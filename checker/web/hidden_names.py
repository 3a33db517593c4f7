"""Hides a student's name in what they wrote, for a teacher who marks without knowing whose work it is."""

import re
import unicodedata

from checker.gradebook.tables import Student

HIDDEN = "█" * 4
_WORD = re.compile(r"[^\W\d_]+|\d+")
_LINE_WITH_A_NAME = re.compile(
    r"""^([ \t#*_>-]*(?:(?:student|full|my|your)[ _]?)?(?:name|author|student|e-?mail|collaborators)s?[*_]*[ \t]*"""
    r"""(?::|=(?=[ \t]*["'])))[^\n]+""",
    re.IGNORECASE | re.MULTILINE,
)
_MIN_DIGITS = 4  # a shorter number is more likely part of an answer than an id


def without_name(text: str, student: Student) -> str:
    """The text without the words of the student's names and ids, and without the rest of a line such as `Name: …`."""
    own = {_plain(word) for name in student.names if name for word in _WORD.findall(name)}
    own = {word for word in own if len(word) >= (_MIN_DIGITS if word.isdigit() else 2)}
    present = {_plain(word) for word in _WORD.findall(text)}
    for word in list(own):  # Canvas knows Ann Lee only as leeann
        halves = ((word[:cut], word[cut:]) for cut in range(2, len(word) - 1))
        own.update(half for pair in halves if present.issuperset(pair) for half in pair)
    text = _WORD.sub(lambda word: HIDDEN if _plain(word[0]) in own else word[0], text)
    return _LINE_WITH_A_NAME.sub(rf"\1 {HIDDEN}", text)


def _plain(word: str) -> str:
    return "".join(each for each in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(each))
