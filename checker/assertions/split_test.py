"""A test after splitting."""

import ast
from dataclasses import dataclass

from checker.assertions.templates import Operand


@dataclass(frozen=True)
class Assertion:
    line: int
    template: ast.expr | None  # None if the kernel decides it
    operands: tuple[Operand, ...] = ()
    labels: tuple[str | None, ...] = ()  # what a message may call each operand
    message: str | None = None  # the author's
    is_certain: bool = False  # a run without an error is sure to reach it
    is_example: bool = False  # of a doctest
    is_only_a_truth: bool = False  # it compares something, and the kernel tells only how that came out

    @property
    def needs_solution(self) -> bool:
        return any(operand.form == "meaning" for operand in self.operands)

    @property
    def is_always_split(self) -> bool:
        """The kernel cannot decide one that compares with the solution, or with a doctest's text."""
        return self.needs_solution or self.is_example


@dataclass(frozen=True)
class SplitTest:
    code: str  # for the kernel
    assertions: tuple[Assertion, ...]  # each is known by its position here
    names: tuple[str, ...]  # the notebook's names that it uses, the likeliest answer first
    spans: tuple[range, ...]  # the lines of each top-level statement
    can_fail: bool

    def lines_of_statement_at(self, line: int) -> set[int]:
        """An error is known only by the first line of its top-level statement, and may be anywhere in that."""
        return {line, *(number for span in self.spans if span.start == line for number in span)}
