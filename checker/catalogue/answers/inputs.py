"""A function that is tried on many arguments, as one answer. The smallest that it gets wrong is named."""

from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from checker.catalogue.answers.base import question_about, require_expression
from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.key import Expected
from checker.catalogue.yaml_text import Text
from checker.judge import diagnoses
from checker.judge.diagnoses import Finding
from checker.judge.notebook_run import looks_like_placeholder
from checker.judge.verdict import PASSED, Verdict, not_passed
from checker.kernel.observation import Failure, Observation, Reading
from checker.kernel.question import Question
from checker.values import Node, Value, is_a, leaves
from checker.values.exact import as_json, is_exact, unpack
from checker.values.show import shorten

MAX_ARGUMENT_CHARACTERS = 80


class InputsAnswer(ValueAnswer):
    """An answer with `inputs`. The key's `value` holds them, packed, and its `parts` what the solution gave."""

    chosen_by: ClassVar = ("inputs",)
    released_keys: ClassVar = (*ValueAnswer.released_keys, "inputs")
    gives_one_value: ClassVar = False

    inputs: Text | None = Field(None, description="An expression that gives tuples of arguments for the function.")

    @property
    def key(self) -> str:
        # One function may have both visible inputs and hidden ones.
        return f"{self.name} (hidden)" if self.hidden else self.name

    @property
    def question(self) -> Question:
        question = replace(question_about(self.code), kind="inputs", inputs=str(self.inputs), keeps_output=self.printed)
        return self._placed(question, is_its_own=True)

    def question_for_student(self, expected: Expected) -> Question:
        # The inputs go as values, so they are the same for everyone. Only those that are no plain data go as code.
        if expected.fault or not is_exact(expected.value):
            return self.question
        return replace(self.question, inputs="", packed_inputs=as_json(expected.value))

    @property
    def has_one_right_value(self) -> bool:
        return False

    def expected(self, solution: Observation) -> Expected:
        reading = solution.readings.get(self.question.id)
        if reading is None or reading.failure or all(part.failure for part in reading.parts):
            return Expected(fault="the course's own solution gives no value for its inputs")
        reasons = filter(None, (self.why_unusable(part.value) for part in reading.parts))
        parts = tuple(part.model_copy(update={"failure": _bare(part.failure)}) for part in reading.parts)
        reason = next(reasons, None)
        return Expected(fault=reason) if reason else Expected(value=reading.value, parts=parts)

    def judge(self, reading: Reading, expected: Expected) -> Verdict:
        if reading.failure or len(reading.parts) != len(expected.parts):
            return not_passed(Finding(diagnoses.CALL_FAILED, {"failure": reading.failure or Failure(cause="crash")}))
        assert isinstance(expected.value, Node)
        each = expected.each or [None] * len(expected.parts)
        cases = zip(expected.value.items, reading.parts, expected.parts, each, strict=True)
        for arguments, given, right, its_expected in sorted(cases, key=lambda case: _size(case[0])):
            if finding := self.fault_in(given, right, its_expected):
                is_about_all = finding.diagnosis is diagnoses.PLACEHOLDER
                return not_passed(finding if is_about_all else replace(finding, label=self._call_with(arguments)))
        return PASSED

    def fault_in(self, given: Reading, right: Reading, expected: Expected | None = None) -> Finding | None:
        """What is wrong with one call. Where the solution raises an error, the student must raise that kind too."""
        if given.failure and right.failure and right.failure.type in given.failure.bases:
            return None  # even a NotImplementedError, since a stub fails on the other inputs
        is_unfinished = looks_like_placeholder(given.failure) if given.failure else is_a(given.value, "placeholder")
        if is_unfinished:
            return Finding(diagnoses.PLACEHOLDER, {"variable": self.variable or self.label})
        if given.failure:
            return Finding(diagnoses.CALL_FAILED, {"failure": given.failure})
        if right.failure:
            return Finding(diagnoses.NO_ERROR)
        if given.value is None and right.value is not None:
            return Finding(diagnoses.PRINTS if given.printed else diagnoses.NO_RETURN)
        expected = expected or Expected(value=right.value)
        return super().judge(given, expected.model_copy(update={"output": right.output})).finding

    def _call_with(self, arguments: Value) -> str:
        shown = " ".join(", ".join(map(repr, unpack(arguments))).split()) if is_exact(arguments) else "..."
        return f"{self.name}({shorten(shown, MAX_ARGUMENT_CHARACTERS)})"

    def contradiction(self) -> str | None:
        if self.is_written_out or self.mistakes or self.also_right:
            return "`inputs` cannot go with `expect`, `also_right` or `mistakes`. Give one call for those"
        try:
            require_expression(str(self.inputs))
        except ValueError as error:
            return f"in `inputs`, {error}"
        return super().contradiction()

    def effective_keys(self, expected: Expected) -> set[str]:
        each = (Expected(value=part.value, output=part.output) for part in expected.parts)
        return {key for one in each for key in ValueAnswer.effective_keys(self, one)}


def _bare(failure: Failure | None) -> Failure | None:
    """The failure without the solution's own words, which a release must not hold."""
    return failure and Failure(cause=failure.cause, type=failure.type)


def _size(arguments: Value) -> tuple[int, float]:
    """Sorts calls by how many leaves their arguments have, and then by how long or large those are."""
    parts = leaves(arguments)
    sizes = (len(part) if isinstance(part, str) else abs(part) for part in parts if isinstance(part, str | int | float))
    return len(parts), sum(min(size, 1e100) for size in sizes if size == size)
