"""Says why an assertion did not hold, where one of its operands is plainly the student's."""

import ast
import contextlib
import re
from dataclasses import replace
from typing import Any

from checker.assertions import building
from checker.assertions.deciding import Decision
from checker.assertions.templates import OPERAND
from checker.judge.options import Options
from checker.judge.structure_relations import diagnose
from checker.judge.types import wrong_type
from checker.records import diagnoses
from checker.records.finding import Finding
from checker.values import Value, is_a, is_number
from checker.values.capture import capture
from checker.values.exact.unpacking import Unknown

_DIFFERENT_FOR_TESTS = ("numpy.testing.assert_array_less", "unittest.assertNotAlmostEqual", "any", "numpy.any")


def diagnose_assertion(decision: Decision) -> Finding | None:
    """None if there is nothing to say that is both sure and safe."""
    labels, template = decision.assertion.labels, decision.assertion.template
    # With two such operands, either could be the right value.
    if not labels or labels[0] is None or any(labels[1:]) or template is None:
        return None
    with contextlib.suppress(Exception):  # the comparison itself may have failed by raising
        finding = decision.difference or _Diagnosing(decision).of(template)
        others = building.names_in(*(operand.expression for operand in decision.assertion.operands[1:]))
        return finding and replace(finding.with_facts(compared_with=others), label=labels[0])
    return None


class _Diagnosing:
    def __init__(self, decision: Decision) -> None:
        self._decision = decision
        self._given = decision.evaluate(ast.parse(f"{OPERAND}(0)", mode="eval").body)
        self._broadcasts = re.search(r"numpy\.|\.all\(", ast.unparse(decision.assertion.template or ast.Pass()))

    def of(self, template: ast.expr) -> Finding | None:
        match template:
            case ast.Call(ast.Name("_is_instance" | "_has_type"), [_, *types]):
                wanted = [ast.literal_eval(name).rpartition(".")[2] for name in types]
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
        return self._difference(ast.literal_eval(shown or "None"), ast.literal_eval(want or "None"))

    def _of_call(self, template: ast.Call) -> Finding | None:
        match template:
            case ast.Call(ast.Call(args=[ast.Constant(name)])) if name in _DIFFERENT_FOR_TESTS:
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
