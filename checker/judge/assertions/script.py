"""Reads the text of a test, which is Python or a doctest, into statements.

Rewrites a test's statements into plainer ones that mean the same, before they are split.
"""

import ast
import copy
import doctest
import re
from collections.abc import Iterator

from checker.judge.assertions import building
from checker.judge.assertions.names import Constants
from checker.notebooks.parsing import try_parse

EXAMPLE = "__example__"  # `with __example__(want, flags): statement` stands for one example of a doctest
_DOCTEST = re.compile(r"\A(\s*#.*\n)*\s*>>> ")
_COMMENT = re.compile(r"^[ \t]*#+\s*(BEGIN|END) HIDDEN TESTS.*$", re.MULTILINE | re.IGNORECASE)
_TRUTHS = {"True": True, "np.True_": True, "False": False, "np.False_": False}
_YES_OR_NO = re.compile(r"isclose|allclose|array_equal|isinstance|all|any|equals")


def read_test(text: str) -> list[ast.stmt]:
    """Raises a ValueError that tells the author what is wrong with it."""
    if not _DOCTEST.match(text):
        return _statements(text)
    statements = []
    for example in doctest.DocTestParser().get_examples(_COMMENT.sub("", text)):
        flags = sum(flag for flag, is_on in example.options.items() if is_on)
        for statement in [] if flags & doctest.SKIP else _with_want(_statements(example.source), example.want, flags):
            statements.append(ast.increment_lineno(ast.fix_missing_locations(statement), example.lineno))
    return statements


def _statements(code: str) -> list[ast.stmt]:
    tree = try_parse(code)
    if tree is None:
        raise ValueError("it is not valid Python. Write `test: |` and the code below it")
    return tree.body


def _with_want(statements: list[ast.stmt], want: str, flags: int) -> list[ast.stmt]:
    if not statements or not (want or isinstance(statements[-1], ast.Expr)):
        return statements
    last = statements[-1]
    if isinstance(last, ast.Expr) and want.strip() in _TRUTHS and _is_yes_or_no(last.value):
        condition = last.value if _TRUTHS[want.strip()] else building.negated(last.value)
        return [*statements[:-1], ast.copy_location(ast.Assert(condition, None), last)]
    example = building.call(EXAMPLE, ast.Constant(want), ast.Constant(flags))
    return [ast.copy_location(building.within(example, statements), last)]


def _is_yes_or_no(expression: ast.expr) -> bool:
    """Then it is an assertion in all but name, and can be split like one."""
    match expression:
        case ast.Compare() | ast.UnaryOp(ast.Not()):
            return True
        case ast.BoolOp(values=values):
            return all(map(_is_yes_or_no, values))
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return _YES_OR_NO.fullmatch(name) is not None
    return False


MAX_UNROLLED = 100
_SWALLOWING_CONTEXT = re.compile(r"suppress|raises\((AssertionError|Exception|BaseException)")
_CATCH_ASSERTIONS = {"AssertionError", "Exception", "BaseException"}
_OWN_RUNNER = {"TextTestRunner", "TestLoader", "TestResult"}


def with_tests_called(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Adds a call for each test function and TestCase that nothing calls, as pytest and unittest would."""
    if _has_own_runner(statements):
        return statements
    kept = [statement for statement in statements if "unittest.main(" not in ast.unparse(statement)]
    mentioned = building.names_in(*kept)
    calls: list[ast.stmt] = []
    for statement in kept:
        match statement:
            case ast.FunctionDef(name, ast.arguments(args=[])) if name.startswith("test") and name not in mentioned:
                calls.append(ast.copy_location(ast.Expr(building.call(name)), statement))
            case ast.ClassDef(name) if _is_test_class(statement) and name not in mentioned:
                run = building.to_kernel("run_class", ast.Name(name, ast.Load()))
                calls.append(ast.copy_location(ast.Expr(run), statement))
    return kept + calls


def _is_test_class(node: ast.ClassDef) -> bool:
    has_tests = any(isinstance(part, ast.FunctionDef) and part.name.startswith("test") for part in node.body)
    return has_tests and (node.name.startswith("Test") or any("TestCase" in ast.unparse(base) for base in node.bases))


def _has_own_runner(statements: list[ast.stmt]) -> bool:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return any(getattr(node, "attr", getattr(node, "id", None)) in _OWN_RUNNER for node in nodes)


def may_swallow_anywhere(statements: list[ast.stmt]) -> bool:
    """If so, an assertion in a function may be meant to fail now and then."""
    nodes = (node for statement in statements for node in ast.walk(statement))
    return _has_own_runner(statements) or any(map(swallows, nodes))


def swallows(node: ast.AST) -> bool:
    """Whether a failed assertion in this statement's body could go unnoticed."""
    if isinstance(node, ast.With):
        return any(_SWALLOWING_CONTEXT.search(ast.unparse(item)) for item in node.items)
    handler = assertion_handler(node)
    return handler is not None and not isinstance(handler.body[-1], ast.Raise)


def assertion_handler(node: ast.AST) -> ast.ExceptHandler | None:
    handlers = node.handlers if isinstance(node, ast.Try) else []
    return next((h for h in handlers if h.type is None or building.names_in(h.type) & _CATCH_ASSERTIONS), None)


def unrolled(loop: ast.For, constants: Constants) -> list[ast.stmt] | None:
    """A loop over a table of cases as one case after another, so that its right values need not enter the kernel."""
    has_jumps = any(isinstance(node, ast.Break | ast.Continue) for node in ast.walk(loop))
    rows = _rows(loop.iter, constants)
    if has_jumps or loop.orelse or rows is None or not 0 < len(rows) <= MAX_UNROLLED:
        return None
    if building.names_in(*loop.body) & building.names_in(loop.iter) & constants.values.keys():
        return None
    constants.used_outside |= building.names_in(loop.iter, loop.target)
    statements: list[ast.stmt] = []
    for row in rows:
        for target, value in paired(loop.target, row):
            statements.append(ast.copy_location(ast.Assign([target], value), loop))
        statements += copy.deepcopy(loop.body)
    return statements


def _rows(table: ast.expr, constants: Constants) -> list[ast.expr] | None:
    match constants.written_out(table):
        case ast.List(rows) | ast.Tuple(rows) if constants.is_constant(table):
            return rows
        case ast.Call(ast.Attribute(ast.Dict(keys, values) as pairs, "items"), []) if constants.is_constant(pairs):
            return (
                [ast.Tuple([k, v], ast.Load()) for k, v in zip(keys, values, strict=True) if k] if all(keys) else None
            )
        case ast.Call(ast.Name("zip"), tables, []):
            columns = [_rows(column, constants) or [] for column in tables]
            return [ast.Tuple(list(row), ast.Load()) for row in zip(*columns, strict=False)]
    return None


def paired(target: ast.expr, value: ast.expr) -> Iterator[tuple[ast.expr, ast.expr]]:
    """`a, b = 1, 2` as `a = 1` and `b = 2`. The value must be a constant that is written out."""
    match target, value:
        case ast.Tuple(targets) | ast.List(targets), ast.Tuple(values) | ast.List(values) if _fit(targets, values):
            for pair in zip(targets, values, strict=True):
                yield from paired(*pair)
        case _:
            yield target, value


def _fit(targets: list[ast.expr], values: list[ast.expr]) -> bool:
    return len(targets) == len(values) and not any(isinstance(target, ast.Starred) for target in targets)


def can_fail(statement: ast.stmt) -> bool:
    """False for what only comments, imports, prints words, or sets a name to a literal."""
    match statement:
        case ast.Pass() | ast.Import() | ast.ImportFrom() | ast.FunctionDef() | ast.Expr(ast.Constant()):
            return False
        case ast.Expr(ast.Call(ast.Name("print"), words)):
            return bool(building.names_in(*words))
        case ast.Assign(_, value):
            return bool(building.names_in(value))
    return True
