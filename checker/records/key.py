"""The right values."""

from typing import Literal

from checker.records.base import Record
from checker.values import Value


class Mistaken(Record):
    value: Value
    say: str
    credit: float = 0


class Expected(Record):
    value: Value = None
    mistakes: tuple[Mistaken, ...] = ()
    fault: str | None = None  # why the course has no right value to compare with


class Key(Record):
    format: Literal[1] = 1
    answers: dict[str, dict[str, Expected]]  # by exercise and answer
    imports: tuple[str, ...] = ()  # the libraries that the references use
    data: str = ""  # the digest of the files that it was made on
