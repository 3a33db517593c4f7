"""The list of kinds. An answer is of the first kind whose `chosen_by` keys it has, and otherwise a plain value."""

from checker.catalogue.answers.base import Answer
from checker.catalogue.answers.bounded import BoundedAnswer
from checker.catalogue.answers.cell_output import PrintedAnswer
from checker.catalogue.answers.choice import ChoiceAnswer
from checker.catalogue.answers.held_out import HeldOutAnswer
from checker.catalogue.answers.inputs import InputsAnswer
from checker.catalogue.answers.marked_cell import MarkedCellAnswer
from checker.catalogue.answers.plot import PlotAnswer
from checker.catalogue.answers.raises import RaisesAnswer
from checker.catalogue.answers.review import ReviewAnswer
from checker.catalogue.answers.shown import ShownAnswer
from checker.catalogue.answers.test import TestAnswer
from checker.catalogue.answers.value import ValueAnswer

KINDS: tuple[type[Answer], ...] = (
    PlotAnswer,
    MarkedCellAnswer,
    ShownAnswer,
    PrintedAnswer,
    TestAnswer,
    ReviewAnswer,
    HeldOutAnswer,
    RaisesAnswer,
    InputsAnswer,
    BoundedAnswer,
    ChoiceAnswer,
    ValueAnswer,
)
