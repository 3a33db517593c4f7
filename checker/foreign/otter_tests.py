"""Turns one of otter's test cells into the text of a `test`."""

import ast
import itertools
import re
import textwrap
from typing import Any

import yaml

from checker.errors import Unusable
from checker.foreign.assignment import ForeignQuestion, ForeignTest
from checker.foreign.source_cells import SourceCell
from checker.syntax import staff_lines
from checker.syntax.parsing import parse

_HEADER = re.compile(r"#+[ \t]*(?:.*\bhidden\b.*|test[ \t#]*|test[ \t]*:.*)(\n|\Z)", re.IGNORECASE)
_CONFIG = "TEST CONFIG"
_NUMPY_TRUTH = {"np.True_": "True", "np.False_": "False"}


def read_settings(text: str) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(text) or {})
    except (yaml.YAMLError, ValueError, TypeError, RecursionError):
        raise Unusable("its settings are not valid YAML.") from None


def as_points(raw: object) -> float | None:
    if raw is None:
        return None
    if isinstance(raw, bool) or not isinstance(raw, int | float) or not 0 <= raw < 1e9:
        raise Unusable(f"its points must be a number, and are {str(raw)[:30]}.")
    return raw


def read_test(cell: SourceCell, position: int) -> ForeignTest:
    source = cell.part.source.lstrip()
    header = _HEADER.match(source)
    code = source[header.end() :] if header else source
    settings = read_settings(staff_lines.within(_CONFIG, code))
    is_hidden = settings.get("hidden", bool(header and "hidden" in header[0].lower()))
    code = staff_lines.without(_CONFIG, code).strip()
    wrong, right = (str(settings.get(key) or "").strip() or None for key in ("failure_message", "success_message"))
    wrong = wrong or (None if is_hidden else _opening_comment(code))
    text = _without_function(code) or _with_output(code, cell.saved_output)
    return ForeignTest(text, position, None, as_points(settings.get("points")), bool(is_hidden), wrong, right)


def _opening_comment(code: str) -> str | None:
    """otter shows a failing public test whole, so authors put their hints in its comments."""
    lines = itertools.takewhile(lambda line: line.startswith("#"), code.split("\n"))
    return " ".join(line.strip("# \t") for line in lines).strip() or None


def _without_function(code: str) -> str | None:
    """otter calls a test function with the notebook's names for its parameters, and with all of them for `env`."""
    match parse(code).body:
        case [ast.FunctionDef(name) as function]:
            pass
        case [ast.FunctionDef(name) as function, ast.Expr(ast.Call(ast.Name(called), arguments))] if (
            called == name and list(map(ast.unparse, arguments)) in _usual_arguments(function)
        ):
            pass
        case _:
            return None
    parameters = [parameter.arg for parameter in function.args.args]
    opening = "env = globals()\n" if "env" in parameters else ""
    if any(isinstance(node, ast.Return) for statement in function.body for node in _outside_functions(statement)):
        return f"{opening}{ast.unparse(function)}\n{name}({', '.join(parameters)})"
    return opening + "\n".join(map(ast.unparse, function.body))


def _usual_arguments(function: ast.FunctionDef) -> list[list[str]]:
    """What an author passes who calls the test as otter will."""
    parameters = [parameter.arg for parameter in function.args.args]
    return [parameters, ["globals()" if name == "env" else name for name in parameters]]


def _outside_functions(statement: ast.stmt) -> list[ast.AST]:
    return [] if isinstance(statement, ast.FunctionDef) else list(ast.walk(statement))


def _with_output(code: str, saved: str | None) -> str:
    """otter expects the cell's saved output again. A test that only asserts needs none."""
    statements = parse(code).body
    if not statements:
        return code
    last, want = statements[-1], _NUMPY_TRUTH.get((saved or "").strip(), (saved or "").rstrip())
    if not isinstance(last, ast.Expr):
        return _as_doctest(statements, want) if want else code
    before, expression = "\n".join(code.split("\n")[: last.lineno - 1]), ast.get_source_segment(code, last.value)
    is_alone_on_its_line = last.col_offset == 0 and "\n" not in str(expression)
    if want == "True" and isinstance(last.value, ast.Compare) and is_alone_on_its_line:
        return f"{before}\nassert {expression}".strip()
    if _only_acts(last.value, want):
        return code
    if saved is None:  # the notebook was saved without its outputs, so the solution has to tell
        return "\n".join([*map(ast.unparse, statements[:-1]), f"assert matches_solution({ast.unparse(last.value)})"])
    return _as_doctest(statements, want)


def _only_acts(expression: ast.expr, want: str) -> bool:
    is_assertion = isinstance(expression, ast.Call) and re.search(r"assert|^print$", ast.unparse(expression.func))
    return not want and bool(is_assertion)


def _as_doctest(statements: list[ast.stmt], want: str) -> str:
    examples = [">>> " + textwrap.indent(ast.unparse(part), "... ", lambda _: True)[4:] for part in statements]
    return "\n".join([*examples, *(line or "<BLANKLINE>" for line in want.split("\n") if want)])


def share_points(question: ForeignQuestion, written: object) -> None:
    """Applies a question's `points`, which may be a number, a list with one for each test, or `{each: 2}`."""
    tests = question.tests
    if isinstance(written, list):
        if len(written) != len(tests):
            raise Unusable(f"the question has {len(written)} points in its list, and {len(tests)} tests.")
        for test, points in zip(tests, written, strict=True):
            test.points = as_points(points)
    elif isinstance(written, dict):
        question.points = (as_points(written.get("each", 1)) or 0) * len(tests)
    else:
        question.points = as_points(written)
    if question.points is None and any(test.points for test in tests):  # then the others get none
        for test in tests:
            test.points = test.points or 0
    _settle_total(question)


def _settle_total(question: ForeignQuestion) -> None:
    """Without a total, tests that have no points share one."""
    tests = question.tests
    if tests and all(test.points is not None for test in tests):
        question.points = None
    elif question.points is None and (tests or question.is_marked_by_hand):
        question.points = 1
    elif sum(test.points or 0 for test in tests) > (question.points or 0):
        raise Unusable("the question's tests have more points than the question.")
