"""Decides one recorded assertion by evaluating its template on plain copies of the operands, and says why it failed."""

import ast
import builtins
import contextlib
import doctest
import itertools
import math
import pkgutil
import re
import unittest
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from checker.judge import diagnoses
from checker.judge.assertions import LIBRARY, OPERAND, SAME_AS_SOLUTION, Assertion, names_in
from checker.judge.compare import wrong_type
from checker.judge.diagnoses import Finding
from checker.judge.numbers import Options
from checker.judge.relations import diagnose
from checker.kernel.observation import Failure, Reading
from checker.notebooks.parsing import literal_value, parse_expression
from checker.values import Value, is_a, is_number
from checker.values.capture import capture
from checker.values.exact import Unknown, unpack

MAX_BROADCAST_ITEMS = 5_000_000
_NUMPY_SCALAR = re.compile(r"np\.(?:(?:float|u?int|str_)\d*\(([^()]*)\)|(True|False)_)")
# These do not ask that their two arguments be the same.
_NOT_FOR_SAMENESS = ("numpy.testing.assert_array_less", "unittest.assertNotAlmostEqual", "any", "numpy.any")


class RecordedAssertion:
    """One assertion, with the operands that were recorded for it once."""

    def __init__(self, assertion: Assertion, operands: Sequence[Reading], solution: Sequence[Reading]) -> None:
        """`solution` holds the operands that the solution recorded here, if the assertion compares with them."""
        self.assertion, self.operands, self._solution = assertion, operands, solution
        self.error: Failure | None = None  # of an operand that `and` or `or` reached
        self.difference: Finding | None = None  # from the solution's value

    @cached_property
    def holds(self) -> bool:
        """Whether the assertion is true. As in plain Python, a comparison that raises has failed."""
        assert self.assertion.template
        try:
            with warnings.catch_warnings(action="ignore"):
                return not self._would_be_huge() and bool(self.evaluate(self.assertion.template))
        except ImportError:  # a library that we lack is our own fault
            raise
        except Exception:
            return False

    def evaluate(self, template: ast.expr) -> Any:
        """Evaluates a template: the author's text, with no names but these and no calls but what names.py allows."""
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
        """Whether broadcasting the operands would make too many items, as a column against a row does."""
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
    """The library's own helper, made to return True where it does not raise."""
    is_method = name.startswith("unittest.")
    function = getattr(unittest.TestCase(), name.removeprefix("unittest.")) if is_method else _library(name)

    def holds(*arguments: object, **options: object) -> bool:
        function(*arguments, **options)
        return True

    return holds


def _shows(recorded: tuple[str, str, str], want: str, flags: int) -> bool:
    """Whether an example of a doctest gave the text `want`. What is printed beside the right value does no harm."""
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
    """A literal as Python shows it. Jupyter breaks a long list into lines, and older libraries wrote more digits."""
    try:
        return f"{literal_value(want)!r}\n"
    except (ValueError, SyntaxError, TypeError):
        return None


def _plain(text: str) -> str:
    """The text without spaces at the ends of lines, and with 3.5 where NumPy 2 shows np.float64(3.5)."""
    lines = _NUMPY_SCALAR.sub(lambda match: match[1] or match[2] or "", text).rstrip().split("\n")
    return "".join(f"{line.rstrip()}\n" for line in lines) if text.strip() else ""


# Why an assertion did not hold


def diagnose_assertion(decision: RecordedAssertion) -> Finding | None:
    """What is wrong with the student's operand, or None if there is nothing to say that is both sure and safe."""
    labels, template = decision.assertion.labels, decision.assertion.template
    # With two such operands, either could be the right value.
    if not labels or labels[0] is None or any(labels[1:]) or template is None:
        return None
    with contextlib.suppress(Exception):  # the comparison itself may have failed by raising
        finding = decision.difference or _FailedAssertion(decision).of(template)
        others = names_in(*(operand.expression for operand in decision.assertion.operands[1:]))
        return finding and replace(finding.with_facts(compared_with=others), label=labels[0])
    return None


class _FailedAssertion:
    """Finds in a template what the first operand, the student's, was compared with, and how it differs."""

    def __init__(self, decision: RecordedAssertion) -> None:
        self._decision = decision
        self._given = decision.evaluate(parse_expression(f"{OPERAND}(0)").body)
        self._broadcasts = re.search(r"numpy\.|\.all\(", ast.unparse(decision.assertion.template or ast.Pass()))

    def of(self, template: ast.expr) -> Finding | None:
        match template:
            case ast.Call(ast.Name("_is_instance" | "_has_type"), [_, *types]):
                wanted = [literal_value(name).rpartition(".")[2] for name in types]
                return wrong_type(self._given[0].rpartition(".")[2], *wanted)
            case ast.Call(ast.Name("_shows"), [_, ast.Constant(str(want)), _]):
                return self._of_example(want)
            case ast.Call() if not _is_given(template):
                return self._of_call(template)
            case ast.Compare():
                return self._of_comparison(template)
        is_truth = self._decision.assertion.operands[0].form == "truth" and len(self._decision.operands) == 1
        return Finding(diagnoses.NOT_TRUE, {"truth": "true" if self._given else "false"}) if is_truth else None

    def _of_example(self, want: str) -> Finding | None:
        _, shown, _ = self._given
        if want.startswith("Traceback"):
            return None
        return self._difference(literal_value(shown or "None"), literal_value(want or "None"))

    def _of_call(self, template: ast.Call) -> Finding | None:
        match template:
            case ast.Call(ast.Call(args=[ast.Constant(name)])) if name in _NOT_FOR_SAMENESS:
                return None
            case ast.Call(ast.Call(), [inner]) | ast.Call(ast.Attribute(inner, "all")):
                return self.of(inner)
            case ast.Call(ast.Call(), [first, second, *_]) | ast.Call(ast.Attribute(first, "equals"), [second]):
                return self._of_pair(first, second)
        return None

    def _of_comparison(self, template: ast.Compare) -> Finding | None:
        match template:
            case ast.Compare(first, [ast.Eq() | ast.Is()], [second]):
                return self._of_pair(first, second)
            case ast.Compare(ast.BinOp(distance, ast.Div()) | distance, [ast.Lt() | ast.LtE()]) if _terms_of(distance):
                return self._of_pair(*_terms_of(distance))
            case ast.Compare(first, [ast.In()], [ast.List() | ast.Tuple() | ast.Set()]) if _is_given(first):
                return Finding(diagnoses.VALUE, {"given": _as_value(self._given)})
        return self._of_bounds(template)

    def _of_bounds(self, template: ast.Compare) -> Finding | None:
        terms = [template.left, *template.comparators]
        given = _as_value(self._given)
        for left, operator, right in zip(terms, template.ops, terms[1:], strict=False):
            is_bound = isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE) and (
                _is_given(left) or _is_given(right)
            )
            if is_bound and not is_number(given):
                facts = {"thing": given, "wanted": "a number"}
                return None if _has_items(self._given) else Finding(diagnoses.KIND, facts)
            if is_bound and not self._decision.evaluate(ast.Compare(left, [operator], [right])):
                should_be_less = isinstance(operator, ast.Lt | ast.LtE) == _is_given(left)
                return Finding(diagnoses.TOO_HIGH if should_be_less else diagnoses.TOO_LOW, {"given": given})
        return None

    def _of_pair(self, first: ast.expr, second: ast.expr) -> Finding | None:
        if not _is_given(first) and not _is_given(second):
            return None
        right = self._decision.evaluate(second if _is_given(first) else first)
        return self._difference(self._given, getattr(right, "expected", right))  # pytest.approx holds it there

    def _difference(self, given: Any, right: Any) -> Finding | None:
        given_value, right_value = _as_value(given), _as_value(right)
        if given is None and right is not None:
            is_call = str(self._decision.assertion.labels[0]).endswith(")")
            return Finding(diagnoses.NO_RETURN if is_call else diagnoses.IS_NONE)
        if is_a(given_value, "too_large"):
            return Finding(diagnoses.TOO_LARGE)
        if is_a(given_value, "opaque") or (self._broadcasts and _has_items(given) != _has_items(right)):
            return None  # its type may be just what the test wants
        if finding := diagnose(given_value, right_value, Options()):
            return finding
        if is_number(given_value):
            return Finding(diagnoses.NOT_EXACT)
        return diagnose(given_value, right_value, Options(strict=("types", "labels", "column_order")))


def _is_given(term: ast.expr) -> bool:
    return ast.unparse(term) == f"{OPERAND}(0)"


def _terms_of(distance: ast.expr) -> tuple[ast.expr, ...]:
    """The two in `abs(a - b)`."""
    match distance:
        case ast.Call(ast.Call(), [ast.BinOp(first, ast.Sub(), second)]):
            return first, second
    return ()


def _has_items(thing: object) -> bool:
    return isinstance(thing, list | tuple) or bool(getattr(thing, "shape", ()))


def _as_value(thing: object) -> Value:
    return thing.value if isinstance(thing, Unknown) else capture(thing)
