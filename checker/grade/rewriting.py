"""Changes to a solution's code that show what its values depend on: no rounding, and ties in another order."""

import ast

from checker.notebooks.parsing import parse_expression

_ROUNDS = ("round", "around")
_SORTS_BY_KEY = ("sorted", "sort", "max", "min")
SORTS = ("sort_values", "value_counts", "nlargest", "nsmallest", "idxmax", "idxmin", "most_common")
_WITH_OTHER_TIES = "__import__('importlib').import_module('checker.kernel.ties').with_other_ties"


class Unrounding(ast.NodeTransformer):
    """Turns `round(x, 2)`, `np.round(x, 2)` and `x.round(2)` into `x`."""

    def __init__(self, has_whole_numbers: bool) -> None:
        self._has_whole_numbers = has_whole_numbers
        self._parameters: set[str] = set()  # a function that rounds its own argument is there to round

    def visit_arg(self, parameter: ast.arg) -> ast.AST:
        self._parameters.add(parameter.arg)
        return parameter

    def visit_Module(self, cell: ast.Module) -> ast.AST:
        self._parameters = set()
        return self.generic_visit(cell)

    def visit_Compare(self, comparison: ast.Compare) -> ast.AST:
        return comparison  # there it decides something, and a loop may not end without it

    def visit_Call(self, call: ast.Call) -> ast.AST:
        self.generic_visit(call)
        match call:
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("np" | "numpy"), name), [number, *digits]):
                pass
            case ast.Call(ast.Attribute(number, name), digits):
                pass
            case _:
                return call
        decimals = "".join(ast.unparse(part) for part in (*digits, *(keyword.value for keyword in call.keywords)))
        is_to_tens_or_hours = decimals.startswith(("-", "'"))
        is_kept = is_to_tens_or_hours or (decimals in ("", "0") and not self._has_whole_numbers)
        return number if name in _ROUNDS and not is_kept and ast.unparse(number) not in self._parameters else call


class MixingTies(ast.NodeTransformer):
    """Makes each call that sorts, or picks the highest, put tied items in another order."""

    def __init__(self, seed: int) -> None:
        self._seed = seed

    def visit_Module(self, cell: ast.Module) -> ast.AST:
        calls = [node for node in ast.walk(cell) if isinstance(node, ast.Call)]
        # Python's own sort keeps ties as they were, which is how two sorts in a row order by two things.
        sorts_twice = sum(_name_of(call) in ("sorted", "sort") for call in calls) > 1
        for call in calls:
            name, has_key = _name_of(call), any(keyword.arg == "key" for keyword in call.keywords)
            if name in SORTS or (name in _SORTS_BY_KEY and has_key and not sorts_twice):
                arguments = [call.func, ast.Constant(name), ast.Constant(self._seed)]
                call.func = ast.Call(parse_expression(_WITH_OTHER_TIES).body, arguments, [])
        return cell


def _name_of(call: ast.Call) -> str:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", "")
