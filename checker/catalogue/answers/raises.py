"""A call that must raise an error, such as `mean([])` with `raises: ValueError`. A subclass of that error will do."""

import ast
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
from checker.notebooks.parsing import COMPREHENSIONS, parse_expression, walk_outside
from checker.values import Node

PRINTS_ERROR = Diagnosis(
    "prints_error",
    ["{it} prints a message, but the task asks it to raise an error. Use raise, not print."],
    diagnoses.NO_ERROR.for_teachers,
)
OTHER_ERROR = Diagnosis(
    "other_error", ["{failure:failure}. That is not the kind of error that the task asks for."], "Another error raised"
)
EARLY_ERROR = Diagnosis(
    "early_error",
    ["{it} raises the error too early, in {step}. That step should work."],
    "An error raised at another step",
)
LATE_ERROR = Diagnosis(
    "late_error", ["{it} raises the error too late. {step} should raise it."], EARLY_ERROR.for_teachers
)

# Python's words for a call with the wrong arguments, a call of what is no function, and `raise "some text"`.
_MISTAKEN_CALL = re.compile(
    r"\(\) (takes|missing|got an unexpected|got multiple)|object is not callable|must derive from BaseException"
)
# These run a generator, which may raise its error when it is made or when it is run.
_CONSUMERS = ("list", "tuple", "set", "dict", "next", "sum", "sorted")


class RaisesAnswer(Answer):
    """An answer with `raises`.

    The key holds the error's name, whether the solution raises it by a slip too, and how many calls come before it.
    """

    chosen_by: ClassVar = ("raises",)
    diagnoses: ClassVar = (PRINTS_ERROR, OTHER_ERROR, EARLY_ERROR, LATE_ERROR)

    raises: Text | None = Field(None, description="The error that the call must raise. A subclass will do.")

    def expected(self, solution: Observation) -> Expected:
        name = str(self.raises).rpartition(".")[2]
        name = getattr(getattr(builtins, name, None), "__name__", name)  # IOError is another name for OSError
        reading = solution.readings.get(self.question.id)
        failure = reading.failure if reading else None
        # A call such as `Point(1)` may be meant to fail in a way that is otherwise a slip.
        solution_slips = failure is not None and failure.type == name and _is_slip(failure)
        items = (name, solution_slips, self._calls_done_before(failure if failure and name in failure.bases else None))
        return Expected(value=Node("sequence", items, type="tuple", fields=("error", "may_be_a_slip", "calls_before")))

    @property
    def _first_calls(self) -> list[ast.Call]:
        """The calls before the expression's last step, in order: `Account(5)` in `Account(5).take(9)`."""
        last = parse_expression(self.code).body
        while isinstance(last, ast.Call) and ast.unparse(last.func) in _CONSUMERS and len(last.args) == 1:
            last = last.args[0]
        nodes = walk_outside(last, (ast.Lambda, *COMPREHENSIONS))
        calls = [node for node in nodes if isinstance(node, ast.Call) and node is not last]
        return sorted(calls, key=lambda call: call.end_col_offset or 0)

    def _calls_done_before(self, failure: Failure | None) -> int:
        """How many of the first calls had ended when this was raised. Without a failure, all of them."""
        end = failure.end_column if failure else None
        return sum(end is None or (call.end_col_offset or 0) < end for call in self._first_calls)

    def judge(self, reading: Reading, expected: Expected) -> Verdict:
        assert isinstance(expected.value, Node)
        wanted, may_be_a_slip, *calls_before = expected.value.items  # the first releases lack the third
        failure = reading.failure
        if failure is None:
            return not_passed(Finding(PRINTS_ERROR if reading.printed else diagnoses.NO_ERROR))
        if _is_beside_the_task(failure, str(wanted)) or (_is_slip(failure) and not may_be_a_slip):
            return not_passed(Finding(diagnoses.CALL_FAILED, {"failure": failure}))
        if wanted not in failure.bases:
            return not_passed(Finding(OTHER_ERROR, {"failure": failure}))
        match calls_before, self._calls_done_before(failure):
            case [int(due)], done if done != due:
                step = ast.unparse(self._first_calls[min(done, due)])
                return not_passed(Finding(EARLY_ERROR if done < due else LATE_ERROR, {"step": step}))
        return PASSED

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
    if failure.is_deliberate:
        return False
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
    return (
        failure.type in ("TypeError", "AttributeError")
        and not failure.is_deliberate
        and looks_like_placeholder(failure)
    )
