"""The list of kinds. An answer is of the first kind whose `chosen_by` keys it has, and otherwise a plain value."""

from checker.answers.base import Answer
from checker.answers.bounded import BoundedAnswer
from checker.answers.choice import ChoiceAnswer
from checker.answers.raises import RaisesAnswer
from checker.answers.review import ReviewAnswer
from checker.answers.value import ValueAnswer

KINDS: tuple[type[Answer], ...] = (
    ReviewAnswer,
    RaisesAnswer,
    BoundedAnswer,
    ChoiceAnswer,
    ValueAnswer,
)
