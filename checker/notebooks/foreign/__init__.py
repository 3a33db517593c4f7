"""An assignment as nbgrader and otter write it: one solution notebook that also holds tests, points and settings.

`reading.read_assignment` sorts such a notebook into the records below. A reference of our own is read in the same way.
"""

from dataclasses import dataclass, field
from typing import Any

from checker.notebooks.cells import EditableCell


@dataclass
class ForeignTest:
    """One of the other tool's test cells."""

    code: str  # as the `test` of an answer
    position: int  # how many of the reference's cells come before it
    name: str | None = None
    points: float | None = None
    is_hidden: bool = False
    say_if_wrong: str | None = None
    say_if_right: str | None = None
    gives_points: bool = False
    provides: list[str] = field(default_factory=list)  # the names that it sets for later cells and tests


@dataclass(eq=False)
class ForeignQuestion:
    """What becomes one exercise: the cells that a student fills in, and the tests or the rubric for them."""

    first_cell: int  # its number in the solution notebook
    name: str | None = None
    points: float | None = None  # for all its tests together, or for marking by hand
    cells: list[EditableCell] = field(default_factory=list)
    tests: list[ForeignTest] = field(default_factory=list)
    is_marked_by_hand: bool = False
    is_task: bool = False  # nbgrader's: an instruction with points, and no cell of its own
    rubric: str = ""
    all_or_nothing: bool = False
    seed: int | None = None
    end: int = 0  # how many of the reference's cells come before its check


@dataclass
class SolutionNotebook:
    """A solution notebook, sorted into the cells of a reference and the questions that are asked about them."""

    cells: list[EditableCell] = field(default_factory=list)
    questions: list[ForeignQuestion] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)  # otter's
    is_from_nbgrader: bool = False
    is_handout: bool = False  # nbgrader has already taken its solutions out

    def begin(self, question: ForeignQuestion) -> ForeignQuestion:
        """Adds a question that starts after the cells so far, and returns it."""
        question.end = len(self.cells)
        self.questions.append(question)
        return question

    def add(self, cell: EditableCell, question: ForeignQuestion | None = None) -> None:
        """Adds a cell to the reference. With a question, it is one in which that is answered."""
        self.cells.append(cell)
        if question:
            question.cells.append(cell)
            question.end = len(self.cells)

    def add_test(self, test: ForeignTest, question: ForeignQuestion) -> None:
        question.tests.append(test)
        question.end = len(self.cells)
