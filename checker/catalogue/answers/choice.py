"""An answer that is one of the choices that the task lists, or a list of them."""

from typing import Any, ClassVar

from pydantic import Field

from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.key import Expected, KnownMistake
from checker.catalogue.yaml_text import Label, Plain, as_code, typed
from checker.judge.compare import difference
from checker.judge.diagnoses import Diagnosis, Finding
from checker.values import Node, Value, is_a, leaves
from checker.values.capture import capture

OTHER_CHOICE = Diagnosis("choice", ["{it} is {given:value}, which is not the right choice."])
NOT_A_CHOICE = Diagnosis(
    "not_a_choice", ["{it} is {given:value}, which is not one of the choices that the task lists."]
)


class ChoiceAnswer(ValueAnswer):
    """An answer with `choices`."""

    chosen_by: ClassVar = ("choices",)
    shared_keys: ClassVar = (*ValueAnswer.shared_keys, "choices")
    released_keys: ClassVar = (*ValueAnswer.released_keys, "choices")
    diagnoses: ClassVar = (OTHER_CHOICE, NOT_A_CHOICE)

    choices: tuple[Label, ...] = Field((), description="The answer is one of these, in any letter case.")

    def choice_for(self, value: Value) -> str | None:
        """The choice that a value stands for: "Recall " for `recall`, or 2.0 for `2`."""
        if isinstance(value, str | bool) or value is None:
            words = str(value).casefold().split()
            return next((choice for choice in self.choices if choice.casefold().split() == words), None)
        return next((choice for choice in self.choices if typed(Plain(choice)) == value), None)

    @property
    def may_be_typed_in(self) -> bool:
        return True

    @property
    def written_value(self) -> Value:
        # Choices stay as they were typed, so `1.10` is not read as a number.
        return capture(self.expect) if isinstance(self.expect, str | list) else super().written_value

    def code_of(self, written: Any) -> str:
        if isinstance(written, list):
            return repr([str(item) for item in written])
        return repr(str(written)) if self.choice_for(str(written)) else as_code(written)

    def why_unusable(self, right: Value) -> str | None:
        if reason := super().why_unusable(right):
            return reason
        return None if self._are_choices(right) else "the course's own solution is not among the choices"

    def compare(self, given: Value, right: Value) -> Finding | None:
        if is_a(right, "sequence", "set"):
            return difference(self._as_choices(given), self._as_choices(right), self.options)
        choice = self.choice_for(given)
        if choice is None:
            return Finding(NOT_A_CHOICE, {"given": given})
        return None if choice == self.choice_for(right) else Finding(OTHER_CHOICE, {"given": given})

    def is_mistake(self, given: Value, mistake: KnownMistake) -> bool:
        choice = self.choice_for(given)
        return choice == self.choice_for(mistake.value) if choice else super().is_mistake(given, mistake)

    def contradiction(self) -> str | None:
        if self.is_written_out and not self._are_choices(self.written_value):
            return f"`expect` is not among the choices. Use one of: {', '.join(self.choices)}"
        return super().contradiction()

    def effective_keys(self, expected: Expected) -> set[str]:
        return super().effective_keys(expected) - {"tolerance", "decimals"}

    def _are_choices(self, value: Value) -> bool:
        return all(map(self.choice_for, leaves(value)))

    def _as_choices(self, value: Value) -> Value:
        """A list or set, with each item spelled as the choice that it stands for."""
        if not is_a(value, "sequence", "set"):
            return value
        return Node(value.kind, tuple(self.choice_for(item) or item for item in value.items), type=value.type)
