"""A call that must raise an error, such as `mean([])` with `raises: ValueError`. A subclass of that error will do."""

import builtins
import re
from typing import Any, ClassVar

from pydantic import Field

from checker.catalogue.answers.base import Answer
from checker.catalogue.key import Expected
from checker.catalogue.yaml_text import Text
from checker.judge import diagnoses
from checker.judge.diagnoses import Diagnosis, Finding
from checker.judge.notebook_run import looks_like_placeholder
from checker.judge.verdict import PASSED, Verdict, not_passed
from checker.kernel.observation import Failure, Observation, Reading
from checker.values import Node

PRINTS_ERROR = Diagnosis(
    "prints_error",
    ["{it} prints a message, but the task asks it to raise an error. Use raise, not print."],
    diagnoses.NO_ERROR.for_teachers,
)
OTHER_ERROR = Diagnosis(
    "other_error", ["{failure:failure}. That is not the kind of error that the task asks for."], "Another error raised"
)

# Python's words for a call with the wrong arguments, a call of what is no function, and `raise "some text"`.
_MISTAKEN_CALL = re.compile(
    r"\(\) (takes|missing|got an unexpected|got multiple)|object is not callable|must derive from BaseException"
)


class RaisesAnswer(Answer):
    """An answer with `raises`. The key holds the error's name, and whether the solution raises it by a slip too."""

    chosen_by: ClassVar = ("raises",)
    diagnoses: ClassVar = (PRINTS_ERROR, OTHER_ERROR)

    raises: Text | None = Field(None, description="The error that the call must raise. A subclass will do.")

    def expected(self, solution: Observation) -> Expected:
        name = str(self.raises).rpartition(".")[2]
        name = getattr(getattr(builtins, name, None), "__name__", name)  # IOError is another name for OSError
        reading = solution.readings.get(self.question.id)
        failure = reading.failure if reading else None
        # A call such as `Point(1)` may be meant to fail in a way that is otherwise a slip.
        solution_slips = failure is not None and failure.type == name and _is_slip(failure)
        return Expected(value=Node("sequence", (name, solution_slips), type="tuple", fields=("error", "may_be_a_slip")))

    def judge(self, reading: Reading, expected: Expected) -> Verdict:
        assert isinstance(expected.value, Node)
        wanted, may_be_a_slip = expected.value.items
        failure = reading.failure
        if failure is None:
            return not_passed(Finding(PRINTS_ERROR if reading.printed else diagnoses.NO_ERROR))
        if _is_beside_the_task(failure, str(wanted)) or (_is_slip(failure) and not may_be_a_slip):
            return not_passed(Finding(diagnoses.CALL_FAILED, {"failure": failure}))
        return PASSED if wanted in failure.bases else not_passed(Finding(OTHER_ERROR, {"failure": failure}))

    def contradiction(self) -> str | None:
        if self.question.is_variable:
            return "`raises` needs a call, such as `mean([])`, and this is a variable"
        if not all(part.isidentifier() for part in str(self.raises).split(".")):
            return "`raises` must be the name of one error, such as ValueError"
        return super().contradiction()

    def for_release(self) -> dict[str, Any]:
        return super().for_release() | {"raises": "Exception"}  # the key knows which one


def _is_slip(failure: Failure) -> bool:
    """Whether Python raised it because a name or a method is absent, or a function has other parameters."""
    if failure.type == "TypeError":
        return _MISTAKEN_CALL.search(failure.message) is not None
    if failure.type == "AttributeError":
        return "has no attribute" in failure.message and not failure.is_from_call
    return "NameError" in failure.bases


def _is_beside_the_task(failure: Failure, wanted: str) -> bool:
    """Whether it stopped at a limit, at input(), or on a placeholder."""
    if failure.cause != "exception" or failure.type == "StdinNotImplementedError":
        return True
    if failure.type == "NotImplementedError":
        return wanted != "NotImplementedError"
    return failure.type in ("TypeError", "AttributeError") and looks_like_placeholder(failure)
