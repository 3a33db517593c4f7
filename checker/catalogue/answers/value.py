"""An answer that must be the same value as the solution's, or as one that is written out."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self, get_args

from pydantic import BeforeValidator, Field

from checker.catalogue.answers.base import Answer, question_about, require_expression
from checker.catalogue.key import Expected, KnownMistake
from checker.catalogue.yaml_text import Amount, Section, Text, as_code, typed
from checker.judge import diagnoses
from checker.judge.compare import difference
from checker.judge.diagnoses import Diagnosis, Finding
from checker.judge.leeway import Leeway, is_same, what_counts
from checker.judge.numbers import Options, Strictness
from checker.judge.relations import diagnose
from checker.judge.texts import compare_printed
from checker.judge.verdict import PASSED, Verdict, not_passed
from checker.kernel.observation import Observation, Reading
from checker.kernel.question import MAX_OUTPUT_CHARACTERS, Question
from checker.notebooks.parsing import literal_value
from checker.values import Node, Value, is_a, is_number, leaves, sorts_of_leaves
from checker.values.capture import capture
from checker.values.show import describe

RETURNS = Diagnosis(
    "returns", ["{it} returns its result, but the task asks it to print. Use print."], "Returns instead of printing"
)


class Tolerance(Section):
    absolute: Amount = Field(0, description="The largest difference that passes.")
    relative: Amount = Field(0, description="The same, as a share of the right value.")


class Mistake(Section):
    value: Any = Field(description="The wrong value: an expression, evaluated after the reference solution.")
    say: Text = Field(description="What to tell a student who has that value.")
    credit: float = Field(0, ge=0, lt=1, description="The share of the answer's points that it still earns.")


def _as_tolerance(raw: Any) -> Any:
    return raw if raw is None or isinstance(raw, dict | Tolerance) else {"absolute": raw}


ToleranceKey = Annotated[
    Tolerance | None,
    BeforeValidator(_as_tolerance, json_schema_input_type=Amount | Tolerance),
    Field(description="A number is absolute; {relative: 0.01} is relative."),
]


def _as_strictness(raw: Any) -> Any:
    if isinstance(typed(raw), bool):
        return get_args(Strictness) if typed(raw) else ()
    return [raw] if isinstance(raw, str) else raw


class ValueAnswer(Answer):
    """An answer that is compared with one right value. It is the kind for any answer that no other kind chooses."""

    shared_keys: ClassVar = (*Answer.shared_keys, "tolerance", "decimals", "any_order", "strict", "printed")
    released_keys: ClassVar = (*Answer.released_keys, "tolerance", "decimals", "any_order", "strict", "printed")
    diagnoses: ClassVar[tuple[Diagnosis, ...]] = (RETURNS,)

    expect: Any = Field(None, description="The right value, written out. Without it, the reference gives it.")
    also_right: tuple[Any, ...] = Field(
        (), description="Other right values: expressions, evaluated after the solution."
    )
    mistakes: tuple[Mistake, ...] = Field((), description="Known wrong values, each with its own message.")
    tolerance: ToleranceKey = None
    decimals: int | None = Field(None, ge=0, le=15, description="Makes rounding part of the task.")
    any_order: bool = Field(False, description="Items or rows may come in any order.")
    strict: Annotated[
        tuple[Strictness, ...],
        BeforeValidator(_as_strictness, json_schema_input_type=bool | Strictness | list[Strictness]),
    ] = Field((), description="What must match too: labels, column_order, types. `true` means all three.")
    printed: bool = Field(False, description="What the call prints counts, as well as what it returns.")

    @property
    def question(self) -> Question:
        return self._placed(question_about(self.code, self.printed), is_its_own=self.printed)

    def question_for_student(self, expected: Expected) -> Question:
        return replace(self.question, any_name=True) if expected.leeway.any_name else self.question

    @property
    def is_written_out(self) -> bool:
        return "expect" in self.written_keys

    @property
    def needs_solution(self) -> bool:
        return self.printed or not self.is_written_out

    @property
    def has_one_right_value(self) -> bool:
        """Whether its value alone decides, so that it can be mixed up with another answer's."""
        return not self.printed

    @property
    def lists(self) -> tuple[str, ...]:
        """The keys under which the author can list a value that a student gave."""
        return ("also_right", "mistakes") if self.gives_one_value and not self.printed else ()

    @property
    def written_value(self) -> Value:
        """The value of `expect`."""
        return capture(typed(self.expect))

    @cached_property
    def options(self) -> Options:
        tolerance = self.tolerance or Tolerance()
        return Options(tolerance.absolute, tolerance.relative, self.decimals, self.any_order, self.strict)

    def with_texts(self, change: Callable[[str], str]) -> Self:
        mistakes = tuple(mistake.model_copy(update={"say": change(mistake.say)}) for mistake in self.mistakes)
        return self.model_copy(update={"mistakes": mistakes})

    # The key

    @property
    def questions_for_solution(self) -> list[Question]:
        return [question_about(code) for code in self._other_codes if _read_literal(code) is None]

    @property
    def _other_codes(self) -> list[str]:
        """The expressions of the other right values, and of the known mistakes."""
        return [self.code_of(value) for value in (*self.also_right, *(mistake.value for mistake in self.mistakes))]

    def code_of(self, written: Any) -> str:
        """A value from the catalogue as Python. Where the answer is written-out text, bare words are text as well."""
        code = as_code(written)
        expects_text = self.is_written_out and any(isinstance(leaf, str) for leaf in leaves(self.written_value))
        return repr(typed(written)) if expects_text and not code.startswith(("'", '"')) else code

    def read(self, written: Any, solution: Observation) -> Reading | None:
        """The value that a mistake, or an item of `also_right`, stands for."""
        code = self.code_of(written)
        return _read_literal(code) or solution.readings.get(code)

    def expected(self, solution: Observation) -> Expected:
        mistakes = []
        for mistake in self.mistakes:
            reading = self.read(mistake.value, solution)
            if reading and not reading.failure:
                mistakes.append(KnownMistake(value=reading.value, say=mistake.say, credit=mistake.credit))
        also_right = []
        for number, written in enumerate(self.also_right, 1):
            reading = self.read(written, solution)
            if reading is None or reading.failure or self.why_unusable(reading.value):
                return Expected(fault=f"item {number} of its `also_right` gives no value that can be compared")
            also_right.append(Expected(value=reading.value))
        others = Expected(mistakes=tuple(mistakes), also_right=tuple(also_right))
        if not self.needs_solution:
            return others.model_copy(update={"value": self.written_value})
        reading = solution.readings.get(self.question.id)
        if reading is None or reading.failure:
            return Expected(fault="the course's own solution gives no value for it")
        if reason := self.why_unusable(reading.value):
            return Expected(fault=reason)
        if len(reading.output or "") > MAX_OUTPUT_CHARACTERS:
            return Expected(fault=f"the course's own solution prints more than {MAX_OUTPUT_CHARACTERS:,} characters")
        value = self.written_value if self.is_written_out else reading.value
        return others.model_copy(update={"value": value, "output": reading.output})

    def why_unusable(self, right: Value) -> str | None:
        """Why the solution's value cannot be compared with. Students read this, so it quotes nothing."""
        if is_a(right, "function"):
            return "in the course's own solution it is a function, so the catalogue must give a call of it or `inputs`"
        for leaf in sorts_of_leaves(right):
            if is_a(leaf, "placeholder", "too_large", "function", "opaque"):
                return f"in the course's own solution it is {describe(leaf)}, which cannot be compared"
        return None

    # Judging

    def judge(self, reading: Reading, expected: Expected) -> Verdict:
        if reading.failure:
            return not_passed(Finding(diagnoses.CALL_FAILED, {"failure": reading.failure}))
        given = reading.value
        finding = self.compare(*what_counts(given, expected.value, expected.leeway))
        if finding is None:
            return self._judge_output(reading, expected.output)
        if given is not None and expected.value is None and expected.output and not reading.printed:
            return not_passed(Finding(RETURNS))
        for mistake in expected.mistakes:
            if self.is_mistake(given, mistake):
                facts = {} if isinstance(given, Node) else {"given": given}
                return not_passed(Finding(diagnoses.KNOWN_MISTAKE, facts, advice=mistake.say), mistake.credit)
        if self.is_right(given, expected):
            return self._judge_output(reading, expected.output)
        # Against another right value, all that may be missing is the rounding.
        findings = (self.compare(given, right.value) for right in expected.also_right)
        return not_passed(next((one for one in findings if one and one.diagnosis is diagnoses.NOT_ROUNDED), finding))

    def is_right(self, given: Value, expected: Expected) -> bool:
        """Whether it is any of the right values, within the leeway of that one."""
        return any(
            self.compare(given, right.value) is None
            if right.leeway == Leeway()
            else is_same(given, right.value, self.options, right.leeway)
            for right in expected.right_values()
        )

    def _judge_output(self, reading: Reading, right: str | None) -> Verdict:
        finding = None if right is None else compare_printed(reading.output or "", right, self.options)
        return not_passed(replace(finding, label=self.label)) if finding else PASSED

    def compare(self, given: Value, right: Value) -> Finding | None:
        """What is wrong with the student's value, or None if it is right."""
        return diagnose(given, right, self.options)

    def is_mistake(self, given: Value, mistake: KnownMistake) -> bool:
        """Whether the student has made this mistake, with or without rounding afterwards."""
        ways = (self.options, replace(self.options, decimals=None))
        return any(difference(given, mistake.value, options) is None for options in ways)

    def is_right_but_for_rounding(self, given: Value, right: Value) -> bool:
        finding = self.compare(given, right)
        return finding is None or finding.diagnosis is diagnoses.NOT_ROUNDED

    # Checks on the catalogue

    def contradiction(self) -> str | None:
        try:
            for code in self._other_codes:
                require_expression(code)
        except ValueError as error:
            return f"in {'`also_right` or ' if self.also_right else ''}a mistake, {error}"
        if self.printed and self.question.is_variable:
            return "`printed` needs a call, and this is a variable. For what a cell prints, give `cell: printed`"
        return super().contradiction()

    def effective_keys(self, expected: Expected) -> set[str]:
        parts = sorts_of_leaves(expected.value)
        has_numbers = any(map(is_number, parts)) or any(map(str.isdigit, expected.output or ""))
        has_amounts = any(
            is_a(part, "formula") or getattr(part, "type", "") in ("duration", "complex") for part in parts
        )
        applies = {
            "decimals": has_numbers,
            "tolerance": has_numbers or has_amounts,
            "any_order": _has_an_order(expected.value) or self.printed,
        }
        return {key for key in super().effective_keys(expected) if applies.get(key, True)}


def _has_an_order(value: Value) -> bool:
    if is_a(value, "mapping"):
        return any(map(_has_an_order, value.items))
    return is_a(value, "sequence", "set", "series", "table")


def _read_literal(code: str) -> Reading | None:
    """The reading of a mistake that is written out, which needs no kernel."""
    try:
        return Reading(value=capture(literal_value(code)))
    except (ValueError, TypeError):
        return None
