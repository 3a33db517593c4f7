"""Tells what the names in a test stand for: a library's function, a constant, or something of the student's."""

import ast
import builtins
import copy
from collections.abc import Iterable
from dataclasses import dataclass, field

from checker.judge.assertions import LIBRARY, call, names_in
from checker.notebooks.names import full_names_bound_by

# A test may use these without importing them. The helpers' names belong to one library only.
_AT_HAND = {
    "np": "numpy",
    "numpy": "numpy",
    "pd": "pandas",
    "pandas": "pandas",
    "math": "math",
    "pytest": "pytest",
    **{
        name: f"numpy.testing.{name}" for name in ("assert_allclose", "assert_array_equal", "assert_array_almost_equal")
    },
    **{name: f"pandas.testing.{name}" for name in ("assert_frame_equal", "assert_series_equal", "assert_index_equal")},
}
_MOVED = {"pandas.util.testing.": "pandas.testing.", "pandas._testing.": "pandas.testing."}

# A constant is evaluated in the grader, so it may call nothing but these.
# Not `abs`, `sum`, `sorted` and the like, which courses ask students to write.
_ALLOWED_BY_MODULE = {
    "": "list tuple set frozenset dict range float int complex str bool object",
    "numpy.": "array asarray arange linspace zeros ones eye full sqrt exp log nan inf pi e "
    "dtype float32 float64 int32 int64 uint8 bool_ datetime64",
    "pandas.": "Series DataFrame Index Timestamp Timedelta Categorical to_datetime NA NaT",
    "math.": "sqrt exp log sin cos tan factorial nan inf pi e tau",
    "datetime.": "date datetime timedelta",
    "fractions.": "Fraction",
    "decimal.": "Decimal",
    "collections.": "Counter OrderedDict",
    "pytest.": "approx",
}
_ALLOWED = {module + name for module, names in _ALLOWED_BY_MODULE.items() for name in names.split()}
_STRUCTURES = (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.UnaryOp, ast.BinOp, ast.Call, ast.keyword)

MAX_LABEL_CHARACTERS = 70
_DESCRIBING = {"len", "sum", "min", "max", "round", "sorted", "list", "set", "tuple", "str", "int", "float", "next"}
_PLAIN_NODES = (
    ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.keyword, ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict,
    ast.Slice, ast.UnaryOp, ast.USub, ast.Load,
)  # fmt: skip


class Libraries:
    """Knows which library's function a name stands for, from the test's imports."""

    def __init__(self, statements: Iterable[ast.stmt]) -> None:
        nodes = [node for statement in statements for node in ast.walk(statement)]
        imported = {name: meaning for node in nodes for name, meaning in imported_by(node).items()}
        self.own_names = {name for node in nodes for name in _bound_by(node)}  # those that the test sets itself
        self._meanings = {name: full for name, full in (_AT_HAND | imported).items() if name not in self.own_names}

    def full_name(self, expression: ast.AST) -> str | None:
        """Gives "numpy.allclose" for `np.allclose`, and "len" for a bare name that is not imported."""
        match expression:
            case ast.Name(name) if name not in self.own_names:
                return self._meanings.get(name, name)
            case ast.Attribute(holder, attribute) if self.is_library(holder):
                return _after_any_move(f"{self.full_name(holder)}.{attribute}")
        return None

    def is_library(self, expression: ast.AST) -> bool:
        while isinstance(expression, ast.Attribute):
            expression = expression.value
        return isinstance(expression, ast.Name) and expression.id in self._meanings


def imported_by(node: ast.AST) -> dict[str, str]:
    """The full name of each name that an import binds, as today's pandas has it."""
    return {name: _after_any_move(full) for name, full in full_names_bound_by(node).items()}


def _after_any_move(name: str) -> str:
    return next((name.replace(old, new) for old, new in _MOVED.items() if name.startswith(old)), name)


def _bound_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.ClassDef(name):
            return [name]
    return []


def from_library(name: str) -> ast.expr:
    """The syntax by which a template reaches what has that full name."""
    return call(LIBRARY, ast.Constant(name))


@dataclass
class Constants:
    """The names that hold a constant at one point of a test. A constant needs nothing of the student's."""

    libraries: Libraries
    values: dict[str, ast.expr] = field(default_factory=dict)  # as they were written, without other names
    used_outside: set[str] = field(default_factory=set)

    def for_block(self) -> "Constants":
        """A copy, for a block that may not run."""
        return Constants(self.libraries, dict(self.values), self.used_outside)

    def for_function(self) -> "Constants":
        """The constants inside a function: none, since it may be called when any name has changed."""
        return Constants(self.libraries, {}, self.used_outside)

    def is_constant(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Constant | ast.operator | ast.unaryop | ast.expr_context):
            return True
        if isinstance(node, ast.Name | ast.Attribute):
            return getattr(node, "id", None) in self.values or self.libraries.full_name(node) in _ALLOWED
        return isinstance(node, _STRUCTURES) and all(map(self.is_constant, ast.iter_child_nodes(node)))

    def for_template(self, expression: ast.expr) -> ast.expr:
        """The constant expression as a template has it."""
        self.used_outside |= names_in(expression) & self.values.keys()
        rewritten: ast.expr = _LibraryNames(self.libraries).visit(self.written_out(expression))
        return rewritten

    def written_out(self, expression: ast.expr) -> ast.expr:
        """A copy of the expression, with each constant in place of its name."""
        rewritten: ast.expr = _Substitution(self.values).visit(copy.deepcopy(expression))
        return rewritten

    def assign(self, name: str, value: ast.expr) -> bool:
        """Notes an assignment, and returns whether the name now holds a constant."""
        self.expose(value)  # two names for one list would change together
        if not self.is_constant(value):
            self.values.pop(name, None)
            return False
        self.values[name] = self.written_out(value)
        return True

    def expose(self, *code: ast.AST) -> bool:
        """Forgets what this code in the kernel could change. Returns whether there was any such name."""
        names = [node for part in code for node in ast.walk(part) if isinstance(node, ast.Name)]
        known = [node for node in names if node.id in self.values]
        lost = {n.id for n in known if not isinstance(n.ctx, ast.Load) or _can_change(self.values[n.id])}
        for name in lost:
            del self.values[name]
        return bool(lost)


def _can_change(value: ast.expr) -> bool:
    return any(isinstance(node, ast.List | ast.Set | ast.Dict | ast.Call) for node in ast.walk(value))


class _Substitution(ast.NodeTransformer):
    def __init__(self, values: dict[str, ast.expr]) -> None:
        self._values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return copy.deepcopy(self._values.get(node.id, node))


class _LibraryNames(ast.NodeTransformer):
    def __init__(self, libraries: Libraries) -> None:
        self._libraries = libraries

    def visit_Name(self, node: ast.expr) -> ast.expr:
        return from_library(str(self._libraries.full_name(node)))

    visit_Attribute = visit_Name


class Labels:
    """Finds what a message may call an operand. Only a plain use of the student's names will do, as `len(pair)`."""

    def __init__(self, libraries: Libraries) -> None:
        self._libraries = libraries
        self._results: dict[str, ast.expr] = {}  # after `result = f(3)`, a student knows `result` as `f(3)`
        self._parameters: set[str] = set()

    def note(self, statement: ast.stmt, constants: Constants) -> None:
        """Follows what a statement that is no assertion does to the test's own names."""
        match statement:
            case ast.Assign([ast.Name(name)], value) if not constants.is_constant(value):
                self._results[name] = self._spelled_out(value, constants)
            case _:  # it may change any object that it mentions
                for name in names_in(statement):
                    self._results.pop(name, None)

    def note_parameters(self, parameters: Iterable[str]) -> None:
        self._parameters.update(parameters)

    def of(self, operand: ast.expr, constants: Constants) -> str | None:
        expression = self._spelled_out(operand, constants)
        if not self._starts_from_student(expression):
            return None
        if self._is_plain(expression):
            return ast.unparse(expression)
        if isinstance(expression, ast.Call) and isinstance(expression.func, ast.Name) and not _describes(expression):
            return f"{expression.func.id}(...)"
        return None

    def _spelled_out(self, expression: ast.expr, constants: Constants) -> ast.expr:
        names = [node for node in ast.walk(expression) if isinstance(node, ast.Name) and node.id in self._results]
        return constants.written_out(copy.deepcopy(expression, {id(node): self._results[node.id] for node in names}))

    def _starts_from_student(self, expression: ast.expr) -> bool:
        while not isinstance(expression, ast.Name):
            if isinstance(expression, ast.Call):
                expression = expression.args[0] if _describes(expression) else expression.func
            elif isinstance(expression, ast.Attribute | ast.Subscript):
                expression = expression.value
            else:
                return False
        is_known = self._libraries.is_library(expression) or hasattr(builtins, expression.id)
        return not is_known and expression.id not in self._libraries.own_names | self._parameters

    def _is_plain(self, expression: ast.expr) -> bool:
        has_own_names = names_in(expression) & (self._libraries.own_names | self._parameters)
        is_short = len(ast.unparse(expression)) <= MAX_LABEL_CHARACTERS
        return is_short and not has_own_names and all(isinstance(node, _PLAIN_NODES) for node in ast.walk(expression))


def _describes(node: ast.Call) -> bool:
    return isinstance(node.func, ast.Name) and node.func.id in _DESCRIBING and bool(node.args)
