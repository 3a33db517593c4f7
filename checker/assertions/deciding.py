"""Decides one recorded assertion, by evaluating its template on plain copies of the operands."""

import ast
import builtins
import doctest
import itertools
import math
import pkgutil
import re
import unittest
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from checker.assertions.constants import LIBRARY
from checker.assertions.split_test import Assertion
from checker.assertions.templates import OPERAND, SAME_AS_SOLUTION
from checker.judge.options import Options
from checker.judge.structure_relations import diagnose
from checker.records.finding import Finding
from checker.records.observation import Failure, Reading
from checker.values import Value
from checker.values.exact.unpacking import Unknown, unpack

MAX_BROADCAST_ITEMS = 5_000_000
_NUMPY_SCALAR = re.compile(r"np\.(?:(?:float|u?int|str_)\d*\(([^()]*)\)|(True|False)_)")


class Decision:
    def __init__(self, assertion: Assertion, operands: Sequence[Reading], solution: Sequence[Reading]) -> None:
        """`solution` holds the operands that the solution recorded here, if the assertion compares with them."""
        self.assertion, self.operands, self._solution = assertion, operands, solution
        self.error: Failure | None = None  # of an operand that `and` or `or` reached
        self.difference: Finding | None = None  # from the solution's value

    @cached_property
    def holds(self) -> bool:
        """As in plain Python, a comparison that raises has failed. A library that we lack is our own fault."""
        assert self.assertion.template
        try:
            with warnings.catch_warnings(action="ignore"):
                return not self._would_be_huge() and bool(self.evaluate(self.assertion.template))
        except ImportError:
            raise
        except Exception:
            return False

    def evaluate(self, template: ast.expr) -> Any:
        """A template is the author's text. It has no names but these, and calls only what constants.py lists."""
        functions = {
            OPERAND: self._operand,
            LIBRARY: _library,
            SAME_AS_SOLUTION: self._matches_solution,
            "_helper": _helper,
            "_shows": _shows,
            "_is_instance": lambda bases, *names: any(name in bases for name in names),
            "_has_type": lambda bases, *names: bases[0] in names,
        }
        return eval(ast.unparse(template), {"__builtins__": {}, **functions})

    def _operand(self, position: int) -> Any:
        operand = self.operands[position]
        if operand.failure:
            self.error = operand.failure
            raise ValueError
        return position if self.assertion.operands[position].form == "meaning" else self._unpacked[position]

    @cached_property
    def _unpacked(self) -> list[Any]:
        forms = [operand.form for operand in self.assertion.operands]
        return [None if form == "meaning" else unpack(o.value) for form, o in zip(forms, self.operands, strict=True)]

    def _matches_solution(self, position: int, decimals: int | None = None, same_type: bool = False) -> bool:
        given: Value = self.operands[position].value
        right: Value = self._solution[position].value
        if decimals is not None and isinstance(given, float) and isinstance(right, float):
            given, right = round(given, decimals), round(right, decimals)
        self.difference = diagnose(given, right, Options(strict=("types",) if same_type else ()))
        return self.difference is None

    def _would_be_huge(self) -> bool:
        """A column against a row makes a square."""
        shapes = [_shape(thing) for thing in self._unpacked if not isinstance(thing, Unknown)]
        sides = itertools.zip_longest(*map(reversed, shapes), fillvalue=1)
        return math.prod(map(max, sides)) > MAX_BROADCAST_ITEMS


def _shape(thing: Any) -> tuple[int, ...]:
    if isinstance(thing, list | tuple | range):
        return (len(thing), *_shape(thing[0])) if thing else (0,)
    return tuple(getattr(thing, "shape", ()))


def _library(name: str) -> Any:
    return pkgutil.resolve_name(name) if "." in name else getattr(builtins, name)


def _helper(name: str) -> Callable[..., bool]:
    """The library's own helper, which raises unless the assertion holds."""
    is_method = name.startswith("unittest.")
    function = getattr(unittest.TestCase(), name.removeprefix("unittest.")) if is_method else _library(name)

    def holds(*arguments: object, **options: object) -> bool:
        function(*arguments, **options)
        return True

    return holds


def _shows(recorded: tuple[str, str, str], want: str, flags: int) -> bool:
    """For an example of a doctest. What the student prints beside the right value does no harm."""
    printed, shown, error = recorded
    if want.startswith("Traceback"):
        want, candidates = want.strip().rpartition("\n")[2] + "\n", [error]
        if flags & doctest.IGNORE_EXCEPTION_DETAIL:
            return error.partition(":")[0].strip() == want.partition(":")[0].strip()
    else:
        candidates = [printed + shown, shown]
    if any(doctest.OutputChecker().check_output(_plain(want), _plain(got), flags) for got in candidates):
        return True
    return _as_shown_today(_plain(want)) == _plain(shown)


def _as_shown_today(want: str) -> str | None:
    """Jupyter breaks a long list into lines, and older libraries wrote 0.17 as 0.17000000000000001."""
    try:
        return f"{ast.literal_eval(want)!r}\n"
    except (ValueError, SyntaxError, TypeError):
        return None


def _plain(text: str) -> str:
    """NumPy 2 shows 3.5 as np.float64(3.5), and spaces at the end of a line cannot be seen."""
    lines = _NUMPY_SCALAR.sub(lambda match: match[1] or match[2] or "", text).rstrip().split("\n")
    return "".join(f"{line.rstrip()}\n" for line in lines) if text.strip() else ""
