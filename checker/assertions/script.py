"""Reads the text of a test, which is Python or a doctest, into statements."""

import ast
import doctest
import re

from checker.assertions import building
from checker.syntax.parsing import try_parse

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
