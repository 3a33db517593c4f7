"""Where the values in a piece of code come from, as far as that shows without running it: a file, or the keyboard."""

import ast
import contextlib
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from checker.notebooks.names import full_names_bound_by
from checker.notebooks.parsing import parse
from checker.values import Value, is_number

_READS = re.compile(r"(read|scan|load|fetch)_\w+|load(txt)?|genfromtxt|(url)?open|connect|ExcelFile")
_NUMBER_OR_WORD = re.compile(r"(\d+(?:\.\d+)?)|[^\W\d]+")
_MAX_DEPTH = 100  # of the arithmetic that is worked out
_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


@dataclass(frozen=True)
class DataNames:
    """The names by which code can get at data."""

    files: frozenset[str]  # without their folders
    modules: frozenset[str] = frozenset()  # those beside the notebook that read data

    def with_modules(self, modules: Iterable[tuple[str, str]]) -> "DataNames":
        """Adds those of these modules that read data. Each is given by its path without `.py`, and its code."""
        reading = {path.partition("/")[0] for path, code in modules if self.are_read_by(parse(code))}
        return DataNames(self.files, self.modules | reading)

    def are_read_by(self, code: ast.AST) -> bool:
        """Whether the code names a data file, calls a function such as `read_csv`, or imports a module that does."""
        for node in ast.walk(code):
            match node:
                case ast.Constant(str(text)) if text.rpartition("/")[2] in self.files or text.startswith("data/"):
                    return True
                case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if _READS.fullmatch(name):
                    return True
                case ast.Import() | ast.ImportFrom():
                    if any(name.partition(".")[0] in self.modules for name in full_names_bound_by(node).values()):
                        return True
        return False


def typed_values(statements: Sequence[ast.stmt]) -> Iterator[Value]:
    """The constants that can end up in what the code gives: 605, 2 and 302.5 for `605 / 2`.

    Those that only choose or steer are left out, as in `rows[0]`, `x > 3`, `axis=1` and `table.head(5)`.
    """
    known: dict[str, float | None] = {}  # by name
    pending: list[ast.AST] = list(reversed(statements))
    while pending:
        node = pending.pop()
        inner = list(ast.iter_child_nodes(node))
        match node:
            case ast.Constant(int() | float() | str() as value):
                yield value
            case ast.Assign([ast.Name(name)], expression):
                known[name] = _worked_out(expression, known)
            case ast.BinOp():
                yield _worked_out(node, known)
            case ast.Call(ast.Name("round"), arguments):
                yield _worked_out(node, known)
                inner = [*arguments[:1]]
            case ast.Call(ast.Attribute() | ast.Name("range")) | ast.keyword():
                inner = [part for part in inner if not isinstance(part, ast.Constant)]
            case ast.Subscript(whole) | ast.FormattedValue(whole):
                inner = [whole]
            case ast.FunctionDef(body=[ast.Expr(ast.Constant()) as docstring, *_]):
                inner.remove(docstring)
            case ast.Compare():
                inner = []
        pending += reversed(inner)


def _worked_out(node: ast.AST, known: Mapping[str, float | None], depth: int = 0) -> float | None:
    """The result of arithmetic in which only typed numbers count: 302.5 for `(605 + 0 * len(rain)) / 2`."""
    with contextlib.suppress(ArithmeticError):
        match node:
            case ast.Constant(int() | float() as number):
                return float(number)
            case ast.Name(name):
                return known.get(name)
            case ast.Call(ast.Name("round"), [inner, ast.Constant(int(decimals))]):
                exact = _worked_out(inner, known, depth + 1)
                return None if exact is None else round(exact, decimals)
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS and depth < _MAX_DEPTH:
                first, second = _worked_out(left, known, depth + 1), _worked_out(right, known, depth + 1)
                if first is not None and second is not None:
                    return _OPERATORS[type(sign)](first, second)
                if isinstance(sign, ast.Mult) and 0 in (first, second):
                    return 0
    return None


def numbers_and_words(values: Iterable[Value]) -> Iterator[float | str]:
    """What the values are spelled with, whatever their signs and formats: "Sum" and 2.5 for "Sum: -2.50"."""
    for value in values:
        if is_number(value):
            yield abs(value)
        elif isinstance(value, str | bool):
            yield from (float(match[1]) if match[1] else match[0] for match in _NUMBER_OR_WORD.finditer(str(value)))
