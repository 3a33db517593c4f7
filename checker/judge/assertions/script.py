"""Reads a test, and finds its assertions however they are written: as a doctest, a helper's call or `if …: raise`."""

import ast
import doctest
import re
from typing import NamedTuple

from checker.judge.assertions import call, names_in, to_kernel
from checker.judge.assertions.names import Libraries
from checker.notebooks.parsing import try_parse

EXAMPLE = "__example__"  # `with __example__(want, flags): statement` stands for one example of a doctest
_DOCTEST = re.compile(r"\A(\s*#.*\n)*\s*>>> ")
_COMMENT = re.compile(r"^[ \t]*#+\s*(BEGIN|END) HIDDEN TESTS.*$", re.MULTILINE | re.IGNORECASE)
_TRUTHS = {"True": True, "np.True_": True, "False": False, "np.False_": False}
_YES_OR_NO = re.compile(r"isclose|allclose|array_equal|isinstance|all|any|equals")

_NUMPY = "equal array_equal allclose almost_equal array_almost_equal approx_equal array_less string_equal"
_COMPARING = {
    *(f"numpy.testing.assert_{name}" for name in _NUMPY.split()),
    *(f"pandas.testing.assert_{name}_equal" for name in ("frame", "series", "index")),
    *(f"unittest.assert{name}Equal" for name in ("Almost", "NotAlmost", "Count", "Sequence", "List", "Tuple", "Dict")),
    *(f"unittest.assert{name}Equal" for name in ("Set", "MultiLine")),
}
_OPERATORS: dict[str, type[ast.cmpop]] = {
    "Equal": ast.Eq, "NotEqual": ast.NotEq, "Is": ast.Is, "IsNot": ast.IsNot, "In": ast.In, "NotIn": ast.NotIn,
    "Greater": ast.Gt, "GreaterEqual": ast.GtE, "Less": ast.Lt, "LessEqual": ast.LtE,
}  # fmt: skip
_OTHER_NAMES = {
    "nose.tools.eq_": "unittest.assertEqual",
    "nose.tools.ok_": "unittest.assertTrue",
    "numpy.testing.assert_": "unittest.assertTrue",
    "numpy.testing.assert_raises": "unittest.assertRaises",
    "numpy.testing.assert_raises_regex": "unittest.assertRaisesRegex",
    "pytest.raises": "unittest.assertRaises",
}
_MESSAGE_KEYWORDS = ("msg", "err_msg")


def read_test(text: str) -> list[ast.stmt]:
    """The statements of a test in Python or of a doctest. A ValueError tells the author what is wrong with it."""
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
    """The statements for one example of a doctest, whose expected text is `want`."""
    if not statements or not (want or isinstance(statements[-1], ast.Expr)):
        return statements
    last = statements[-1]
    if isinstance(last, ast.Expr) and want.strip() in _TRUTHS and is_yes_or_no(last.value):
        condition = last.value if _TRUTHS[want.strip()] else _negated(last.value)
        return [*statements[:-1], ast.copy_location(ast.Assert(condition, None), last)]
    example = call(EXAMPLE, ast.Constant(want), ast.Constant(flags))
    return [ast.copy_location(ast.With([ast.withitem(example)], statements), last)]


def is_yes_or_no(expression: ast.expr) -> bool:
    """Whether it surely gives True or False. On a line of its own, it is an assertion in all but name."""
    match expression:
        case ast.Compare() | ast.UnaryOp(ast.Not()):
            return True
        case ast.BoolOp(values=values):
            return all(map(is_yes_or_no, values))
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return _YES_OR_NO.fullmatch(name) is not None
    return False


def can_fail(statement: ast.stmt) -> bool:
    """False for what only comments, imports, prints words, or sets a name to a literal."""
    match statement:
        case ast.Pass() | ast.Import() | ast.ImportFrom() | ast.FunctionDef() | ast.Expr(ast.Constant()):
            return False
        case ast.Expr(ast.Call(ast.Name("print"), words)):
            return bool(names_in(*words))
        case ast.Assign(_, value):
            return bool(names_in(value))
    return True


# The ways to write an assertion


class Stated(NamedTuple):
    """An assertion, however it was written."""

    condition: ast.expr
    message: ast.expr | None = None
    is_helper: bool = False  # the condition is a call that raises if it does not hold


def stated_by(statement: ast.stmt, libraries: Libraries) -> Stated | None:
    """The assertion that the statement makes, if it is one."""
    match statement:
        case ast.Assert(condition, message):
            return Stated(condition, message)
        case ast.Expr(ast.Call() as node) if not any(isinstance(item, ast.Starred) for item in node.args):
            return _stated_by_helper(node, libraries)
        case ast.If(condition, body, otherwise) if _only_raises(body) and _only_prints(otherwise):
            return Stated(_negated(condition), message_in(body))
        case ast.If(condition, body, otherwise) if _only_raises(otherwise) and _only_prints(body):
            return Stated(condition, message_in(otherwise))
    return None


def returned(value: ast.expr) -> Stated | None:
    """The assertion that a test function makes by returning this: it must not be False."""
    if isinstance(value, ast.Constant):
        return Stated(value) if value.value is False else None
    return Stated(value if is_yes_or_no(value) else ast.Compare(value, [ast.IsNot()], [ast.Constant(False)]))


def _stated_by_helper(node: ast.Call, libraries: Libraries) -> Stated | None:
    name = _helper_name(node, libraries)
    message = next((keyword.value for keyword in node.keywords if keyword.arg in _MESSAGE_KEYWORDS), None)
    if name in _COMPARING:
        keywords = [keyword for keyword in node.keywords if keyword.arg not in _MESSAGE_KEYWORDS]
        if len(node.args) == 3 and "Almost" not in name and name.endswith("Equal"):
            return Stated(ast.Call(node.func, node.args[:2], keywords), node.args[2], is_helper=True)
        return Stated(ast.Call(node.func, node.args, keywords), message, is_helper=True)
    found = _as_condition(name.removeprefix("unittest.assert"), node.args) if name.startswith("unittest.") else None
    return found and Stated(found.condition, found.message or message)


def _as_condition(method: str, arguments: list[ast.expr]) -> Stated | None:
    """Writes a call such as `assertIn(a, b)` as `a in b`."""
    match method, arguments:
        case "True" | "False", [thing, *message]:
            condition = thing if method == "True" else _negated(thing)
        case "IsNone" | "IsNotNone", [thing, *message]:
            condition = ast.Compare(thing, [_OPERATORS[method.removesuffix("None")]()], [ast.Constant(None)])
        case "IsInstance", [thing, types, *message]:
            condition = call("isinstance", thing, types)
        case _, [first, second, *message] if method in _OPERATORS:
            condition = ast.Compare(first, [_OPERATORS[method]()], [second])
        case _:
            return None
    return Stated(condition, message[0] if message else None)


def _helper_name(node: ast.Call, libraries: Libraries) -> str:
    """The function's full name. A method of unittest, or nose's function for it, is "unittest.assertEqual"."""
    name = libraries.full_name(node.func) or ""
    if name.startswith("nose.tools.assert_"):
        name = "unittest.assert" + name.removeprefix("nose.tools.assert_").title().replace("_", "")
    elif isinstance(node.func, ast.Attribute) and re.fullmatch(r"assert[A-Z]\w+", node.func.attr):
        name = f"unittest.{node.func.attr}"
    return _OTHER_NAMES.get(name, name.replace("Equals", "Equal"))


def comparing_helper(node: ast.Call, libraries: Libraries) -> str | None:
    """The function's full name, if it is a helper that compares its arguments and raises if they differ."""
    name = _helper_name(node, libraries)
    return name if name in _COMPARING else None


def _only_raises(block: list[ast.stmt]) -> bool:
    """Whether the block only raises, perhaps after printing why."""
    return bool(block) and isinstance(block[-1], ast.Raise) and _only_prints(block[:-1])


def _only_prints(block: list[ast.stmt]) -> bool:
    return all(isinstance(statement, ast.Pass) or _printed(statement) for statement in block)


def _printed(statement: ast.stmt) -> ast.expr | None:
    match statement:
        case ast.Expr(ast.Call(ast.Name("print"), arguments)):
            return arguments[0] if len(arguments) == 1 else ast.Constant(None)
    return None


def message_in(block: list[ast.stmt]) -> ast.expr | None:
    """The words with which a block that ends in `raise` objects."""
    match block[-1]:
        case ast.Raise(ast.Call(args=[message])) if text_of(message):
            return message
    return next((text for text in map(_printed, block) if text_of(text)), None)


class OwnRaises(ast.NodeTransformer):
    """Puts our `raises` in place of each library's, so that the kernel needs neither pytest nor nose for it."""

    def __init__(self, libraries: Libraries) -> None:
        self._libraries = libraries

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        match _helper_name(node, self._libraries), node.args:
            case "unittest.assertRaises", arguments:
                return ast.Call(to_kernel("raises").func, arguments, node.keywords)
            case "unittest.assertRaisesRegex", [error, pattern, *others]:
                keywords = [*node.keywords, ast.keyword("match", pattern)]
                return ast.Call(to_kernel("raises").func, [error, *others], keywords)
        return node


def _negated(condition: ast.expr) -> ast.expr:
    match condition:
        case ast.UnaryOp(ast.Not(), operand):
            return operand
        case ast.Compare(left, [ast.NotEq()], others):
            return ast.Compare(left, [ast.Eq()], others)
    return ast.UnaryOp(ast.Not(), condition)


def text_of(node: ast.AST | None) -> str | None:
    """The text, if the node is a literal one."""
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None
