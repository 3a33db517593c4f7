"""A number that must lie within bounds, such as the score of a model that the student chose."""

from typing import Annotated, ClassVar

from pydantic import Field

from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.key import Expected
from checker.judge import diagnoses
from checker.judge.diagnoses import Finding
from checker.judge.numbers import fit_in_floats, is_rounded, within_noise
from checker.values import Value, is_number

AtLeast = Annotated[float | None, Field(description="Judge by this lower bound, not by the reference's value.")]
AtMost = Annotated[float | None, Field(description="Judge by this upper bound, not by the reference's value.")]


class BoundedAnswer(ValueAnswer):
    """An answer with `at_least` or `at_most`."""

    chosen_by: ClassVar = ("at_least", "at_most")
    shared_keys: ClassVar = (*ValueAnswer.shared_keys, "at_least", "at_most")
    released_keys: ClassVar = (*ValueAnswer.released_keys, "at_least", "at_most")

    at_least: AtLeast = None
    at_most: AtMost = None

    @property
    def needs_solution(self) -> bool:
        return False

    @property
    def has_one_right_value(self) -> bool:
        return False

    def compare(self, given: Value, right: Value) -> Finding | None:
        if not is_number(given):
            return Finding(diagnoses.KIND, {"thing": given, "wanted": "a number"})
        if self.decimals is None or not fit_in_floats(given) or is_rounded(given, self.decimals):
            return self._outside_bounds(given, given)
        not_rounded = Finding(diagnoses.NOT_ROUNDED, {"decimals": self.decimals})
        return self._outside_bounds(round(given, self.decimals), given) or not_rounded

    def _outside_bounds(self, number: float, given: float) -> Finding | None:
        if self.at_least is not None and number < self.at_least and not within_noise(number, self.at_least):
            return Finding(diagnoses.TOO_LOW, {"given": given})
        if self.at_most is not None and number > self.at_most and not within_noise(number, self.at_most):
            return Finding(diagnoses.TOO_HIGH, {"given": given})
        return None

    @property
    def lists(self) -> tuple[str, ...]:
        return tuple(key for key in super().lists if key != "also_right")

    def contradiction(self) -> str | None:
        if self.is_written_out or self.also_right:
            return f"it has both a bound and `{'also_right' if self.also_right else 'expect'}`. Keep one"
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            return "`at_least` is above `at_most`, so nothing can pass. Exchange them"
        return super().contradiction()

    def effective_keys(self, expected: Expected) -> set[str]:
        # A tolerance does not widen the bounds. It only helps to recognise a known mistake.
        idle = {"any_order"} if self.mistakes else {"any_order", "tolerance"}
        return set(type(self).model_fields) - idle
