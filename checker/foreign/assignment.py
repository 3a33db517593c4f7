"""A solution notebook, sorted into the cells of a reference and the questions that are asked about them."""

from dataclasses import dataclass, field
from typing import Any

from checker.records.part import Part


@dataclass
class ForeignTest:
    code: str  # as the `test` of an answer
    position: int  # how many of the reference's cells come before it
    name: str | None = None
    points: float | None = None
    is_hidden: bool = False
    say_if_wrong: str | None = None
    say_if_right: str | None = None
    gives_points: bool = False


@dataclass(eq=False)
class ForeignQuestion:
    first_cell: int  # its number in the solution notebook
    name: str | None = None
    points: float | None = None  # for all its tests together, or for marking by hand
    cells: list[Part] = field(default_factory=list)  # in which a student answers
    tests: list[ForeignTest] = field(default_factory=list)
    is_marked_by_hand: bool = False
    is_task: bool = False  # nbgrader's: an instruction with points, and no cell of its own
    rubric: str = ""
    all_or_nothing: bool = False
    seed: int | None = None
    end: int = 0  # how many of the reference's cells come before its check


@dataclass
class Assignment:
    parts: list[Part] = field(default_factory=list)
    questions: list[ForeignQuestion] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)  # otter's
    is_from_nbgrader: bool = False
    is_handout: bool = False  # nbgrader has already taken its solutions out

    def add(self, part: Part, question: ForeignQuestion | None = None) -> None:
        self.parts.append(part)
        if question:
            question.cells.append(part)
            question.end = len(self.parts)

    def add_test(self, test: ForeignTest, question: ForeignQuestion) -> None:
        question.tests.append(test)
        question.end = len(self.parts)

    def begin(self, question: ForeignQuestion) -> ForeignQuestion:
        question.end = len(self.parts)
        self.questions.append(question)
        return question
