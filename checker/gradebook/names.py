"""Students' names: who is meant by one, when two are one person, and what a student's files are called."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Generic, Protocol, TypeVar

import pathvalidate

from checker.files import fingerprint
from checker.gradebook.spreadsheets import number

MAX_NAMED = 8
MAX_FILE_NAME_BYTES = 150
LAB_NUMBER_OR_YEAR = re.compile(r"\d\d?|20\d\d")  # in a file's name, such a number may only look like an id


class Person(Protocol):
    @property
    def name(self) -> str: ...  # as in grades.csv
    @property
    def full_name(self) -> str | None: ...
    @property
    def lms(self) -> str | None: ...
    @property
    def lms_id(self) -> str | None: ...


_Named = TypeVar("_Named")


def comparable(name: str) -> str | float:
    """What is the same however a name is typed: `Doe, Jane` equals `jane_doe`, and a spreadsheet's 7.0 equals 007."""
    value = number(name.lstrip("#"))
    return " ".join(sorted(words_of(name))) if value is None else value


def words_of(name: str) -> list[str]:
    characters = unicodedata.normalize("NFKC", name).casefold()
    # Letters, numbers and marks: in scripts such as Devanagari, the vowels are marks.
    return "".join(
        character if unicodedata.category(character)[0] in "LNM" else " " for character in characters
    ).split()


class NameLookup(Generic[_Named]):
    """Finds who is meant by a name or an id that was typed. Each is given with all their names, the main one first."""

    def __init__(self, named: Iterable[tuple[_Named, Sequence[str | None]]]) -> None:
        self._exact: dict[str | None, list[_Named]] = defaultdict(list)
        self._alike: dict[str | float, list[_Named]] = defaultdict(list)
        for who, names in named:
            self._exact[names[0]].append(who)
            for name in {comparable(name) for name in names if name} - {""}:
                self._alike[name].append(who)

    def find(self, typed: str) -> list[_Named]:
        """Those whose main name this is, or else everyone whom it fits."""
        return self._exact.get(typed) or self._alike.get(comparable(typed), [])


def has_the_same_id(one: Person, other: Person) -> bool:
    """Whether an LMS's id shows that these are one person, although their name may have changed."""
    if one.lms_id is None or (one.lms, one.lms_id) != (other.lms, other.lms_id):
        return False
    # A Moodle team can have the number of a participant, and lab_1_… looks like Canvas's name for a student with id 1.
    is_weak = one.lms == "moodle" or (one.lms == "canvas" and LAB_NUMBER_OR_YEAR.fullmatch(one.lms_id))
    share_a_word = not set(words_of(one.full_name or "")).isdisjoint(words_of(other.full_name or ""))
    return not is_weak or one.full_name == other.full_name or share_a_word


def file_name(student: str, taken: Collection[str]) -> str:
    """A name that every file system accepts. `taken` holds the names of other students' files, in lower case.

    A name that had to change, or that differs from another only in letter case, gets a fingerprint at its end.
    """
    safe = pathvalidate.sanitize_filename(student, "_", max_len=MAX_FILE_NAME_BYTES, fs_encoding="utf-8")
    safe = re.sub(r"^\.", "_", safe)  # or it would be hidden
    return safe if safe == student and safe.casefold() not in taken else f"{safe}-{fingerprint(student)[:8]}"


def some_names(names: Sequence[str]) -> str:
    """Such as "ann, bob", or for a long list "ann, bob, ... and 20 more"."""
    unnamed = len(names) - MAX_NAMED
    return ", ".join(names[:MAX_NAMED]) + (f" and {unnamed} more" if unnamed > 0 else "")
