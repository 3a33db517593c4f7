"""A call that must raise an error, such as `mean([])` with `raises: ValueError`. A subclass of that error will do."""

import builtins
from typing import Any, ClassVar

from pydantic import Field

from checker.answers.base import Answer
from checker.judge.placeholders import looks_like_placeholder
from checker.records import diagnoses
from checker.records.finding import Diagnosis, Finding
from checker.records.key import Expected
from checker.records.observation import Failure, Observation, Reading
from checker.records.verdict import PASSED, Verdict, not_passed
from checker.values import Node
from checker.yaml_text.section import Text

NO_ERROR = Diagnosis("no_error", ["{it} ends without an error, but the task asks it to raise one."], "No error raised")
PRINTS_ERROR = Diagnosis(
    "prints_error",
    ["{it} prints a message, but the task asks it to raise an error. Use raise, not print."],
    NO_ERROR.for_teachers,
)
OTHER_ERROR = Diagnosis(
    "other_error", ["{failure:failure}. That is not the kind of error that the task asks for."], "Another error raised"
)

# Python raises these at the call itself if a function or method is absent, or has other parameters.
_ERRORS_OF_A_BAD_CALL = {"NameError", "AttributeError", "TypeError"}


class RaisesAnswer(Answer):
    chosen_by: ClassVar = ("raises",)
    diagnoses: ClassVar = (NO_ERROR, PRINTS_ERROR, OTHER_ERROR)

    raises: Text | None = Field(None, description="The error that the call must raise. A subclass will do.")

    def expected(self, solution: Observation) -> Expected:
        """The error's name, and whether the solution too fails at the call itself, as `Point(1)` may be meant to."""
        name = str(self.raises).rpartition(".")[2]
        name = getattr(getattr(builtins, name, None), "__name__", name)  # IOError is another name for OSError
        reading = solution.readings.get(self.question.id)
        failure = reading.failure if reading else None
        is_meant_as_bad_call = failure is not None and _is_bad_call(failure) and failure.type == name
        return Expected(value=Node("sequence", (name, is_meant_as_bad_call)))

    def judge(self, reading: Reading, expected: Expected) -> Verdict:
        assert isinstance(expected.value, Node)
        name, is_meant_as_bad_call = expected.value.items
        failure = reading.failure
        if failure is None:
            return not_passed(Finding(PRINTS_ERROR if reading.printed else NO_ERROR))
        if _is_accident(failure, str(name)) or (_is_bad_call(failure) and not is_meant_as_bad_call):
            return not_passed(Finding(diagnoses.CALL_FAILED, {"failure": failure}))
        return PASSED if name in failure.bases else not_passed(Finding(OTHER_ERROR, {"failure": failure}))

    def contradiction(self) -> str | None:
        if self.question.is_variable:
            return "`raises` needs a call, such as `mean([])`, and this is a variable"
        if not all(part.isidentifier() for part in str(self.raises).split(".")):
            return "`raises` must be the name of one error, such as ValueError"
        return None

    def for_release(self) -> dict[str, Any]:
        return super().for_release() | {"raises": "Exception"}  # the key knows which one


def _is_bad_call(failure: Failure) -> bool:
    return failure.type in _ERRORS_OF_A_BAD_CALL and not failure.is_from_call


def _is_accident(failure: Failure, wanted: str) -> bool:
    """Whether it stopped for a reason that has nothing to do with the task: a limit, input(), or a placeholder."""
    if failure.cause != "exception" or failure.type == "StdinNotImplementedError":
        return True
    if failure.type == wanted == "NotImplementedError":
        return False
    return looks_like_placeholder(failure)
