"""The author's own assertions. They are split, so that what they expect stays outside the kernel."""

import base64
import importlib.util
import re
import sys
import textwrap
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, Field, PrivateAttr, StringConstraints

from checker.catalogue.answers.base import Answer
from checker.catalogue.key import Expected
from checker.catalogue.yaml_text import Text
from checker.judge import diagnoses
from checker.judge.assertions import SplitTest
from checker.judge.assertions.deciding import RecordedAssertion, diagnose_assertion
from checker.judge.assertions.splitting import split
from checker.judge.diagnoses import Diagnosis, Finding
from checker.judge.verdict import PASSED, Verdict, fault, not_passed
from checker.kernel.observation import Failure, Observation, Reading
from checker.kernel.question import NO_ERROR_RAISED, TEST_RECORDER, NeverRanError, Question
from checker.notebooks.markers import lines_within, within, without
from checker.notebooks.names import mentions, needed_imports, sets, settings
from checker.values import Node, is_a, is_number
from checker.values.exact import is_exact

TEST_FAILED = Diagnosis("test_failed", ["{words}", 'the test "{it}" does not pass.'])
HIDDEN_TEST_FAILED = Diagnosis("hidden_test_failed", ["a hidden test does not pass."])
EXPECTED_ERROR = Diagnosis(
    "expected_error",
    ['the test "{it}" expects your code to raise an error, and it does not.'],
    diagnoses.NO_ERROR.for_teachers,
)
PARTLY_RIGHT = Diagnosis("partly_right", ['the test "{it}" gives you only some of its points.'])

SOLUTION_FAILS = fault("the course's own solution does not pass this test either")
UNKNOWN_NAME = fault("the test has a mistake in the lines that it runs for this answer")

HIDDEN = "HIDDEN TESTS"
_PACKED = "packed:"
_MAX_TEST_BYTES = 2**21
_FUNCTION = re.compile(r"\bdef (\w+)")


def _unpacked(text: str) -> str:
    """Decodes the test of a release, which holds it as it holds its key: not secret, but not readable at a glance."""
    if not text.startswith(_PACKED):
        return text
    try:
        return zlib.decompressobj().decompress(base64.b64decode(text.removeprefix(_PACKED)), _MAX_TEST_BYTES).decode()
    except (ValueError, zlib.error):
        raise ValueError("it is damaged. Get the course again") from None


def _is_installed(package: str) -> bool:
    return package in sys.modules or importlib.util.find_spec(package) is not None


class TestAnswer(Answer):
    """An answer with `test`. Its reading has one part for each record that the kernel made.

    The key's `value` says whether the solution's last line gave a number, which libraries the test imports, and
    which of its names the solution ran it without.
    """

    __test__ = False  # for pytest
    chosen_by: ClassVar = ("test",)
    released_keys: ClassVar = (*Answer.released_keys, "provides", "gives_points", "say_if_wrong", "say_if_right")
    diagnoses: ClassVar = (TEST_FAILED, HIDDEN_TEST_FAILED, EXPECTED_ERROR, PARTLY_RIGHT)
    name_is_code: ClassVar = False
    gives_one_value: ClassVar = False

    test: Annotated[str, StringConstraints(min_length=1), AfterValidator(_unpacked)] | None = Field(
        None, description="Assertions in Python, or a doctest. All must hold."
    )
    provides: tuple[Text, ...] = Field((), description="Names that the test sets, for later tests and cells to use.")
    gives_points: bool = Field(False, description="The value of the test's last line is the points that it earns.")
    say_if_wrong: Text | None = Field(None, description="Added to the message when the test does not pass.")
    say_if_right: Text | None = Field(None, description="Added to the message when the test passes.")
    _is_whole: bool = PrivateAttr(True)  # not once its hidden lines are taken out, which may be what calls a function

    def split(self, unsplit: tuple[int, ...] = ()) -> SplitTest:
        return split(str(self.test), self.provides, unsplit, self.gives_points)

    @property
    def code(self) -> str:
        return self.split().code

    @property
    def names(self) -> tuple[str, ...]:
        return self.split().names

    @property
    def is_placed(self) -> bool:
        return self.at != "end"

    @property
    def question(self) -> Question:
        code, blocks = self.code, self.split().blocks
        if blocks and self._is_whole:
            code += f"\n{TEST_RECORDER}.require_entered({', '.join(map(str, blocks))})"
        if len(self.names) > 1:  # a single one is the answer itself
            code += f"\n{TEST_RECORDER}.report_absent(*{self.names!r})"
        question = Question("", code, kind="test", subject=self.variable, provides=self.provides)
        return self._placed(question, is_its_own=True)

    def question_for_student(self, expected: Expected) -> Question:
        return replace(self.question, code=self.split(expected.unsplit).code)

    def visible(self) -> Self | None:
        """The test without its hidden lines, or None if nothing is left that could fail or that later cells need."""
        if self.hidden or not lines_within(HIDDEN, str(self.test)):
            return super().visible()
        shown = self.model_copy(update={"test": without(HIDDEN, str(self.test)) or "pass"})
        shown._is_whole = False
        is_needed = any(sets(str(shown.test), name) for name in self.provides)
        return shown if is_needed or shown.split().can_fail else None

    @property
    def needs_solution(self) -> bool:
        return any(assertion.needs_solution for assertion in self.split().assertions)

    @property
    def needs_second_run(self) -> bool:
        return True

    def passed_message(self) -> str:
        return " ".join(filter(None, (f"Check passed: {self.label}.", None if self.hidden else self.say_if_right)))

    # The key

    def expected(self, solution: Observation) -> Expected:
        reading = solution.readings.get(self.question.id, Reading())
        if reading.failure and reading.failure.type == NeverRanError.__name__:
            return Expected(fault=f"the assertions below line {reading.failure.line} of the test are never run")
        assertions = self.split().by_number
        kept = tuple(record for record in reading.parts if assertions[record.assertion].needs_solution)
        if self.needs_solution and (reading.failure or not all(is_exact(o.value) for r in kept for o in r.parts)):
            return Expected(fault="the course's own solution gives no value that can be compared")

        # Where the solution's operands are no plain data, or plain copies of them fail, the kernel has to decide.
        unsplit = set()
        for number, decision in self._decisions(reading, Expected(parts=kept)):
            holds_outside = decision and all(is_exact(part.value) for part in decision.operands) and decision.holds
            if not assertions[number].is_always_split and not holds_outside:
                unsplit.add(number)
        fails = reading.failure is not None and not self._lacks_the_answer(reading)
        return Expected(
            value=self._value_in_key(reading), parts=kept, unsplit=tuple(sorted(unsplit)), solution_fails=fails
        )

    def _lacks_the_answer(self, of_solution: Reading) -> bool:
        """Whether the course has no solution to try the test on. Any other name that is missing is the test's slip."""
        return of_solution.failure is not None and of_solution.failure.missing_name in self.names[:1]

    def _value_in_key(self, of_solution: Reading) -> Node | None:
        """An import that is not installed is no library: it may be a module that students are to write."""
        libraries = sorted(filter(_is_installed, needed_imports(self.code)))
        items = (is_number(of_solution.value), " ".join(libraries), of_solution.output or "")
        fields = ("gives_number", "libraries", "unknown_names")
        return Node("sequence", items, type="tuple", fields=fields) if any(items) else None

    def unknown_names(self, expected: Expected) -> list[str]:
        """The names that the solution does not have, in lines of the test that it does not reach."""
        items = expected.value.items if isinstance(expected.value, Node) else ()
        return str(items[2]).split() if len(items) > 2 else []  # earlier releases lack the third

    def ends_in_score(self, solution: Observation) -> bool:
        """Whether its last line gave the solution its points, or any number if the test has nothing else to go by."""
        value = solution.readings.get(self.question.id, Reading()).value
        return is_number(value) and (value == self.points or not self.split().assertions)

    def after_second_run(self, expected: Expected, again: Reading | None) -> Expected:
        if self.needs_solution:
            return super().after_second_run(expected, again)
        fails = again is not None and not self._lacks_the_answer(again) and bool(self._first_fault(again, expected))
        return expected.model_copy(update={"solution_fails": expected.solution_fails or fails})

    # Judging

    def judge(self, reading: Reading, expected: Expected) -> Verdict:
        if any(is_a(operand.value, "placeholder") for record in reading.parts for operand in record.parts):
            return not_passed(Finding(diagnoses.PLACEHOLDER, {"variable": self.variable or self.label}))
        gives_number, libraries = expected.value.items[:2] if isinstance(expected.value, Node) else (False, "")
        found = self._first_fault(reading, expected)
        if found is None:
            return self._verdict_by_last_value(reading, bool(gives_number)) if self.gives_points else PASSED
        if reading.failure and reading.failure.missing_module in str(libraries).split():
            return fault(f"the test needs {reading.failure.missing_module}, which is not installed here")
        if expected.solution_fails:
            return SOLUTION_FAILS
        line, finding = found
        failure = finding.facts.get("failure")
        if isinstance(failure, Failure) and failure.missing_name in self.unknown_names(expected):
            return UNKNOWN_NAME
        if self.hidden or self._is_hidden_line(line):
            return not_passed(Finding(HIDDEN_TEST_FAILED))
        return not_passed(replace(finding, advice=self.say_if_wrong))

    def failing_line(self, reading: Reading, expected: Expected) -> int:
        """The line at which the test failed. It is for the author, who may see hidden lines."""
        line, _ = self._first_fault(reading, expected) or (None, None)
        return line or 1

    def _first_fault(self, reading: Reading, expected: Expected) -> tuple[int | None, Finding] | None:
        """The first thing that is wrong, with the line of the test at which it was found."""
        assertions = self.split(expected.unsplit).by_number
        for number, decision in self._decisions(reading, expected):
            if decision is None:
                return None, Finding(TEST_FAILED)
            if not decision.holds:
                return assertions[number].line, self._why_not(decision)
        if reading.failure:
            stopped_at = assertions.get(reading.assertion)
            line = stopped_at.line if stopped_at else reading.failure.line
            return line, self._why_stopped(reading.failure, stopped_at.message if stopped_at else None)
        recorded = Counter(record.assertion for record in reading.parts)
        is_complete = all(recorded[number] for number, assertion in assertions.items() if assertion.is_certain)
        is_complete = is_complete and Counter(record.assertion for record in expected.parts) <= recorded
        return None if is_complete else (None, Finding(TEST_FAILED))

    def _decisions(self, reading: Reading, expected: Expected) -> Iterator[tuple[int, RecordedAssertion | None]]:
        """A decision for each record, with its assertion's number. None is for one that the test cannot have made."""
        assertions = self.split(expected.unsplit).by_number
        of_solution = {n: iter([r.parts for r in expected.parts if r.assertion == n]) for n in assertions}
        for record in reading.parts:
            number = record.assertion or 0
            assertion = assertions.get(number)
            if assertion is None or assertion.template is None or len(record.parts) != len(assertion.operands):
                yield number, None
            else:
                yield number, RecordedAssertion(assertion, record.parts, next(of_solution[number], ()))

    def _why_not(self, decision: RecordedAssertion) -> Finding:
        if decision.error:
            return self._why_stopped(decision.error, None)
        if decision.assertion.message:
            return Finding(TEST_FAILED, {"words": decision.assertion.message})
        return diagnose_assertion(decision) or Finding(TEST_FAILED)

    def _why_stopped(self, failure: Failure, message: str | None) -> Finding:
        if failure.type == NO_ERROR_RAISED:
            return Finding(EXPECTED_ERROR)
        if failure.is_from_test:
            return Finding(TEST_FAILED, {"words": message} if message else {})
        return Finding(diagnoses.CALL_FAILED, {"failure": failure}, label=f'the test "{self.label}"')

    def _is_hidden_line(self, line: int | None) -> bool:
        """Whether a failure at this line could show something hidden. An unknown line may be a hidden one."""
        test, split = str(self.test), self.split()
        hidden = lines_within(HIDDEN, test)
        if not hidden or line is None:
            return bool(hidden)
        if hidden & split.lines_of_statement_at(line):
            return True
        lines, secret = test.split("\n"), textwrap.dedent(within(HIDDEN, test))

        # Hidden lines may pass their values to a function that is visible.
        helpers = set(_FUNCTION.findall(test)) - set(_FUNCTION.findall(secret))
        is_nested = any(line in span[1:] for span in split.spans)
        if is_nested and any(mentions(secret, name) for name in helpers):
            return True

        # The lines below may use a name that hidden lines set or add to, such as a table with a hidden row.
        touched = {number for first in hidden for number in split.lines_of_statement_at(first)}
        around = "\n".join(text for number, text in enumerate(lines, 1) if number in touched)
        names = {*settings(secret), *(name for name in settings(test) if mentions(around, name))}
        return line > min(hidden) and any(mentions("\n".join(lines[max(hidden) :]), name) for name in names)

    def _verdict_by_last_value(self, reading: Reading, must_be_number: bool) -> Verdict:
        if not self.points or not (must_be_number or is_number(reading.value)):
            return PASSED
        if is_number(reading.value) and reading.value == self.points:
            return PASSED
        if is_number(reading.value) and 0 <= reading.value < self.points:
            return not_passed(Finding(PARTLY_RIGHT), reading.value / self.points)
        return not_passed(Finding(TEST_FAILED))

    # Checks on the catalogue

    def contradiction(self) -> str | None:
        try:
            can_fail = self.split().can_fail
            self.visible()
        except (ValueError, RecursionError) as error:
            return f"`test` cannot be read: {error}"
        if self.gives_points and self.points is None:
            return "`gives_points` needs the answer's own `points`"
        return super().contradiction() if can_fail or self.provides else "`test` has nothing in it that could fail"

    def for_release(self) -> dict[str, Any]:
        packed = base64.b64encode(zlib.compress(str(self.test).encode())).decode()
        return super().for_release() | {"test": _PACKED + packed}
