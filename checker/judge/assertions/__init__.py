"""An author's test, split in two: what the kernel runs, and what is decided outside it.

For `assert f(3) == 9` the kernel runs `__check__.record(0, f(3))`. The 9 and the comparison stay outside, in the
assertion's template `_operand(0) == 9`, which is evaluated on a plain copy of what was recorded.

script.py reads a test, running.py has all of it run, splitting.py goes through its statements, templates.py splits each
condition, and deciding.py judges what was recorded.

A released key names assertions by their numbers, so how they are counted from 0 cannot change. The forms that the first
releases did not count, a bare comparison and the cases of `parametrize`, are numbered from -1 downwards. What a
test function returns came later still, and is numbered from a million upwards.
"""

import ast
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from checker.kernel.question import TEST_RECORDER

# The functions that a template calls. deciding.py defines them.
OPERAND = "_operand"  # `_operand(0)` is the first thing that was recorded
LIBRARY = "_library"  # `_library("numpy.array")` is that function
SAME_AS_SOLUTION = "matches_solution"

# What is recorded of an operand. Each but the first is a method of the recorder in kernel/testing.py.
Form = Literal["whole", "truth", "singleton", "members", "bases", "meaning"]


@dataclass(frozen=True)
class Operand:
    """A part of an assertion that needs the student's code, and so is evaluated in the kernel."""

    expression: ast.expr
    form: Form = "whole"
    is_optional: bool = False  # `and` or `or` may never reach it, so an error in it is only recorded

    def for_kernel(self) -> ast.expr:
        recorded = self.expression if self.form == "whole" else to_kernel(self.form, self.expression)
        if not self.is_optional:
            return recorded
        return to_kernel("attempt", ast.Lambda(ast.arguments([], [], None, [], [], None, []), recorded))


@dataclass(frozen=True)
class Assertion:
    """One condition of a test, after splitting."""

    number: int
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
        """Whether the kernel could not decide it, as it compares with the solution or with a doctest's text."""
        return self.needs_solution or self.is_example


@dataclass(frozen=True)
class SplitTest:
    """A whole test, after splitting."""

    code: str  # for the kernel
    assertions: tuple[Assertion, ...]
    names: tuple[str, ...]  # the notebook's names that it uses, the likeliest answer first
    spans: tuple[range, ...]  # the lines of each top-level statement
    can_fail: bool
    blocks: tuple[int, ...]  # the lines of the functions and loops that the solution's run must get into

    @cached_property
    def by_number(self) -> dict[int | None, Assertion]:
        return {assertion.number: assertion for assertion in self.assertions}

    def lines_of_statement_at(self, line: int) -> set[int]:
        """The lines that a failure at this one may come from. An error is known only by its statement's first line."""
        around = (span for span in self.spans if line in span)
        return {line, *(number for span in around for number in span if number < line or span.start == line)}


def call(function: str, *arguments: ast.expr) -> ast.Call:
    """The syntax of a call of that name."""
    return ast.Call(ast.Name(function, ast.Load()), list(arguments), [])


def to_kernel(method: str, *arguments: ast.expr) -> ast.Call:
    """The syntax of a call of the recorder in kernel/testing.py."""
    return ast.Call(ast.Attribute(ast.Name(TEST_RECORDER, ast.Load()), method, ast.Load()), list(arguments), [])


def names_in(*nodes: ast.AST) -> set[str]:
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}
