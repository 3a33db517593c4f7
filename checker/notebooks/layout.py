"""Where the exercises are: in the starter, and in one student's notebook.

A place is named by an exercise's id. An answer that has a cell to itself has a place too, from `place_of`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from checker.values.record import Record


def place_of(exercise: str, answer: str) -> str:
    """The name of the place of an answer that has a cell to itself."""
    return f"{exercise}/{answer}"


class KnownCell(Record):
    """A cell of the starter, or a test cell of the handout that the course was imported from."""

    text: str
    is_code: bool = True
    marks: tuple[str, ...] = ()
    places: tuple[str, ...] = ()  # those that it is an answer cell of, the exercise's first
    variables: tuple[str, ...] = ()  # those that are worked out in it
    closes: str | None = None  # the exercise that is checked here
    is_test: bool = False
    may_raise: bool = False
    is_read_only: bool = False


class Layout(Record):
    """A starter's cells, described so that a student's can be matched to them. It shows only what is handed out."""

    cells: tuple[KnownCell, ...] = ()
    reused: tuple[str, ...] = ()  # the exercises whose variables the solution changes again further down
    other_texts: tuple[str, ...] = ()  # Markdown that the teacher added to the starter by hand

    @classmethod
    def joined(cls, layouts: Sequence["Layout"]) -> "Layout":
        """The layout of one file that stands for several notebooks."""
        return cls(
            cells=tuple(cell for layout in layouts for cell in layout.cells),
            reused=tuple(exercise for layout in layouts for exercise in layout.reused),
            other_texts=tuple(text for layout in layouts for text in layout.other_texts),
        )


@dataclass(frozen=True)
class AnswerCells:
    """The cells of a student's notebook in which an exercise or an answer is worked out, by their numbers."""

    cells: tuple[int, ...] = ()  # the one that is likeliest to hold the answer comes last
    written: tuple[int, ...] = ()  # the cells in which the student has written something, from the top
    after: int | None = None  # the cell after which its questions are asked; None for the end


@dataclass(frozen=True)
class Located:
    """What a student's cells are to the starter: where each exercise is, and which cells are given or are tests."""

    places: Mapping[str, AnswerCells] = field(default_factory=dict)
    given: frozenset[int] = frozenset()  # the cells that are as they were handed out
    tests: frozenset[int] = frozenset()  # copies of the course's tests, which we run in their stead
    may_raise: frozenset[int] = frozenset()
    restored: Mapping[int, str] = field(default_factory=dict)  # read-only cells that were changed, as they should be

    def at(self, place: str | None) -> AnswerCells:
        return self.places.get(place or "", AnswerCells())

    def of_answer(self, exercise: str, answer: str) -> AnswerCells:
        return self.places.get(place_of(exercise, answer)) or self.at(exercise)
