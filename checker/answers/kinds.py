"""The list of kinds. An answer is of the first kind whose `chosen_by` keys it has, and otherwise a plain value."""

from checker.answers.base import Answer
from checker.answers.bounded import BoundedAnswer
from checker.answers.cell_output import CellOutputAnswer
from checker.answers.choice import ChoiceAnswer
from checker.answers.inputs import InputsAnswer
from checker.answers.marked_cell import MarkedCellAnswer
from checker.answers.raises import RaisesAnswer
from checker.answers.review import ReviewAnswer
from checker.answers.test import TestAnswer
from checker.answers.value import ValueAnswer

KINDS: tuple[type[Answer], ...] = (
    MarkedCellAnswer,
    CellOutputAnswer,
    TestAnswer,
    ReviewAnswer,
    RaisesAnswer,
    InputsAnswer,
    BoundedAnswer,
    ChoiceAnswer,
    ValueAnswer,
)
