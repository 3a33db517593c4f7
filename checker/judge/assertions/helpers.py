"""The helpers of NumPy, pandas, pytest, unittest and nose, and the other ways to write an assertion."""

import ast
import re
from typing import NamedTuple

from checker.judge.assertions import building
from checker.judge.assertions.names import Libraries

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


class Stated(NamedTuple):
    """An assertion, however it was written."""

    condition: ast.expr
    message: ast.expr | None = None
    is_helper: bool = False  # the condition is a call that raises if it does not hold


def helper_name(node: ast.Call, libraries: Libraries) -> str:
    """The function's full name. A method of unittest, or nose's function for it, is "unittest.assertEqual"."""
    name = libraries.full_name(node.func) or ""
    if name.startswith("nose.tools.assert_"):
        name = "unittest.assert" + name.removeprefix("nose.tools.assert_").title().replace("_", "")
    elif isinstance(node.func, ast.Attribute) and re.fullmatch(r"assert[A-Z]\w+", node.func.attr):
        name = f"unittest.{node.func.attr}"
    return _OTHER_NAMES.get(name, name.replace("Equals", "Equal"))


def comparing_helper(node: ast.Call, libraries: Libraries) -> str | None:
    name = helper_name(node, libraries)
    return name if name in _COMPARING else None


def stated_by(statement: ast.stmt, libraries: Libraries) -> Stated | None:
    match statement:
        case ast.Assert(condition, message):
            return Stated(condition, message)
        case ast.Expr(ast.Call() as node) if not any(isinstance(item, ast.Starred) for item in node.args):
            return _stated_by_helper(node, libraries)
        case ast.If(condition, body, otherwise) if objects(body) and _only_prints(otherwise):
            return Stated(building.negated(condition), message_in(body))
        case ast.If(condition, body, otherwise) if objects(otherwise) and _only_prints(body):
            return Stated(condition, message_in(otherwise))
    return None


def _stated_by_helper(node: ast.Call, libraries: Libraries) -> Stated | None:
    name = helper_name(node, libraries)
    message = next((keyword.value for keyword in node.keywords if keyword.arg in _MESSAGE_KEYWORDS), None)
    if name in _COMPARING:
        keywords = [keyword for keyword in node.keywords if keyword.arg not in _MESSAGE_KEYWORDS]
        if len(node.args) == 3 and "Almost" not in name and name.endswith("Equal"):
            return Stated(ast.Call(node.func, node.args[:2], keywords), node.args[2], is_helper=True)
        return Stated(ast.Call(node.func, node.args, keywords), message, is_helper=True)
    found = _as_condition(name.removeprefix("unittest.assert"), node.args) if name.startswith("unittest.") else None
    return found and Stated(found.condition, found.message or message)


def _as_condition(method: str, arguments: list[ast.expr]) -> Stated | None:
    match method, arguments:
        case "True" | "False", [thing, *message]:
            condition = thing if method == "True" else building.negated(thing)
        case "IsNone" | "IsNotNone", [thing, *message]:
            condition = ast.Compare(thing, [_OPERATORS[method.removesuffix("None")]()], [ast.Constant(None)])
        case "IsInstance", [thing, types, *message]:
            condition = building.call("isinstance", thing, types)
        case _, [first, second, *message] if method in _OPERATORS:
            condition = ast.Compare(first, [_OPERATORS[method]()], [second])
        case _:
            return None
    return Stated(condition, message[0] if message else None)


def objects(block: list[ast.stmt]) -> bool:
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
        case ast.Raise(ast.Call(args=[message])) if building.text_of(message):
            return message
    return next((text for text in map(_printed, block) if building.text_of(text)), None)


class OwnRaises(ast.NodeTransformer):
    """Puts our `raises` in place of each library's, so that the kernel needs neither pytest nor nose for it."""

    def __init__(self, libraries: Libraries) -> None:
        self._libraries = libraries

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        match helper_name(node, self._libraries), node.args:
            case "unittest.assertRaises", arguments:
                return ast.Call(building.to_kernel("raises").func, arguments, node.keywords)
            case "unittest.assertRaisesRegex", [error, pattern, *others]:
                keywords = [*node.keywords, ast.keyword("match", pattern)]
                return ast.Call(building.to_kernel("raises").func, [error, *others], keywords)
        return node
