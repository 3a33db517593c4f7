"""Finds the statements that an answer depends on, and in them the constructs that `uses` and `avoids` name.

Dependence goes by the names that each statement reads and changes. A construct is a thing such as `sorted`, `.sort`,
`numpy.mean`, `for`, `**` or `recursion`.
"""

import ast
import bisect
import builtins
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from checker.notebooks.names import full_names_bound_by, names_bound_by, names_read_first, settings_in
from checker.notebooks.parsing import COMPREHENSIONS, DEFINITIONS

_CHANGING_METHODS = {
    *("append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse", "update", "add", "discard"),
    *("setdefault", "appendleft", "popleft", "fill", "resize", "fit", "fit_transform", "fit_predict", "seed"),
}
_CHANGING_FUNCTIONS = {"shuffle", "heapify", "heappush", "heappop", "insort", "fill_diagonal"}  # their first argument

_BY_WORD: dict[str, tuple[type[ast.AST], ...]] = {
    "for": (ast.For, *COMPREHENSIONS),
    "while": (ast.While,),
    "loop": (ast.For, ast.While, *COMPREHENSIONS),
    "comprehension": COMPREHENSIONS,
    "if": (ast.If, ast.IfExp),
    "lambda": (ast.Lambda,),
    "def": (ast.FunctionDef,),
    "class": (ast.ClassDef,),
    "import": (ast.Import, ast.ImportFrom),
    "try": (ast.Try,),
    "with": (ast.With,),
    "yield": (ast.Yield, ast.YieldFrom),
    "slice": (ast.Slice,),
    **{word: (getattr(ast, word.title()),) for word in ("return", "raise", "break", "continue", "global", "match")},
}
_OPERATORS: dict[str, type[ast.AST]] = {
    "+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.Div, "//": ast.FloorDiv, "%": ast.Mod, "**": ast.Pow,
    "@": ast.MatMult, "in": ast.In, "and": ast.And, "or": ast.Or, "not": ast.Not,
}  # fmt: skip
_USUAL_NAMES = {"np": "numpy", "pd": "pandas"}
_NAME = re.compile(r"\.?\w+(\.\w+)*")


class Dependence:
    """Tells which of a notebook's top-level statements a value comes from. Each is given by its position."""

    def __init__(self, statements: Sequence[ast.stmt]) -> None:
        self._statements = statements
        self._changers = _changers(statements)
        self._reads: dict[int, list[str]] = {}

    def last_change(self, name: str, before: int) -> int | None:
        """The last statement above the position `before` that may change the name."""
        changers = self._changers.get(name, [])
        earlier = bisect.bisect_left(changers, before)
        return changers[earlier - 1] if earlier else None

    def reads(self, position: int) -> list[str]:
        """The names that the statement takes from the code before it."""
        if position not in self._reads:
            self._reads[position] = names_read_first([self._statements[position]])
        return self._reads[position]

    def behind(self, names: Iterable[str], end: int) -> set[int]:
        """The statements that these names' values come from, as they are just before the position `end`."""
        included: set[int] = set()
        pending = [(name, end) for name in names]
        followed: set[tuple[str, int]] = set()
        while pending:
            name, before = pending.pop()
            position = self.last_change(name, before)
            if position is None or (name, position) in followed:
                continue
            followed.add((name, position))
            if not _sets_anew(self._statements[position], name):
                pending.append((name, position))
            if position not in included:
                is_run_later = _is_run_later(self._statements[position])
                pending += [(read, end if is_run_later else position) for read in self.reads(position)]
            included.add(position)
        return included


def depended_on(statements: Sequence[ast.stmt], names: Iterable[str]) -> list[ast.stmt]:
    """Those of a notebook's top-level statements that the final values of these names come from, in order."""
    return [statements[position] for position in sorted(Dependence(statements).behind(names, len(statements)))]


def _is_run_later(statement: ast.stmt) -> bool:
    """Whether it defines code that reads its names only when it is called."""
    return isinstance(statement, DEFINITIONS) or isinstance(getattr(statement, "value", None), ast.Lambda)


def _changers(statements: Sequence[ast.stmt]) -> dict[str, list[int]]:
    """For each name, the positions of the statements that may change it."""
    defined = {node.name for part in statements for node in ast.walk(part) if isinstance(node, ast.FunctionDef)}
    changers: dict[str, list[int]] = defaultdict(list)
    for position, statement in enumerate(statements):
        for name in {*dict(settings_in(statement)), *_changed_in_place(statement, defined)}:
            changers[name].append(position)
    return changers


def _changed_in_place(statement: ast.stmt, own_functions: Collection[str]) -> list[str]:
    """The names whose objects the statement changes: `xs` for `xs.sort()`, but not for `xs.count(3)`."""
    changed: list[ast.expr] = []
    for node in () if isinstance(statement, DEFINITIONS) else ast.walk(statement):
        match node:
            case ast.Subscript(holder, _, ast.Store() | ast.Del()) | ast.Attribute(holder, _, ast.Store()):
                changed.append(holder)
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments) if name in _CHANGING_FUNCTIONS:
                changed += arguments[:1]
            case ast.Call(ast.Attribute(holder, name)) if name in _CHANGING_METHODS or is_in_place(node):
                changed.append(holder)
            case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name)) as call) if name in own_functions:
                changed += [call.func, *call.args]
    return [name for name in map(root_of, changed) if name and name not in own_functions]


def is_in_place(call: ast.Call) -> bool:
    """Whether the call has pandas' option `inplace`."""
    return any(option.arg == "inplace" and ast.unparse(option.value) != "False" for option in call.keywords)


def root_of(expression: ast.expr) -> str | None:
    """The name that an expression begins with: `trips` in `trips.loc[late].head()`."""
    while isinstance(expression, ast.Attribute | ast.Subscript | ast.Call):
        expression = expression.func if isinstance(expression, ast.Call) else expression.value
    return expression.id if isinstance(expression, ast.Name) else None


def _sets_anew(statement: ast.stmt, name: str) -> bool:
    match statement:
        case ast.Assign(targets):
            return any(name in names_bound_by(node) for target in targets for node in ast.walk(target))
        case ast.FunctionDef() | ast.ClassDef() | ast.Import() | ast.ImportFrom():
            return True
    return False


def is_construct(term: str) -> bool:
    """Whether `uses` and `avoids` can have this term."""
    return term in _OPERATORS or _NAME.fullmatch(term) is not None


class Constructs:
    """Finds constructs in a notebook's statements, under whatever names the notebook imports them."""

    def __init__(self, whole_notebook: Iterable[ast.AST]) -> None:
        nodes = [node for statement in whole_notebook for node in ast.walk(statement)]
        bound = (pair for node in nodes for pair in full_names_bound_by(node).items())
        self._imported = {name: full for name, full in bound if name != full}

    def find(self, term: str, statement: ast.stmt) -> ast.AST | None:
        """The first node in the statement that is the thing that `term` names."""
        if term == "recursion":
            return _recursive_call(statement)
        if term in _BY_WORD:
            return next((node for node in ast.walk(statement) if isinstance(node, _BY_WORD[term])), None)
        if term in _OPERATORS:
            return next((node for node in ast.walk(statement) if _has_operator(node, _OPERATORS[term])), None)
        return next(self._uses_of_name(term, statement), None)

    def _uses_of_name(self, term: str, statement: ast.stmt) -> Iterator[ast.AST]:
        head, dot, rest = term.partition(".")
        wanted = _USUAL_NAMES.get(head, head) + dot + rest
        nodes = list(ast.walk(statement))
        own = {name for node in nodes if not isinstance(node, ast.alias) for name in names_bound_by(node)}
        own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        for node in nodes:
            if not isinstance(node, ast.Name | ast.Attribute) or not isinstance(node.ctx, ast.Load):
                continue
            if isinstance(node, ast.Name) and hasattr(builtins, node.id) and node.id in own:  # `sum = 0`
                continue
            if _is_named(_full_name(node, self._imported), wanted):
                yield node


def _is_named(full_name: str, wanted: str) -> bool:
    if wanted.startswith("."):
        return full_name.endswith(wanted)
    is_imported_bare = "." not in wanted and not hasattr(builtins, wanted) and full_name.endswith(f".{wanted}")
    return full_name == wanted or full_name.startswith(f"{wanted}.") or is_imported_bare


def _full_name(node: ast.AST, imported: Mapping[str, str]) -> str:
    """`numpy.mean` for `np.mean`, and `.sort` for `rows[0].sort`."""
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    start = imported.get(node.id, node.id) if isinstance(node, ast.Name) else ""
    return ".".join([start, *attributes]).removeprefix("builtins.").removeprefix("__builtins__.")


def _has_operator(node: ast.AST, operator: type[ast.AST]) -> bool:
    return any(isinstance(part, operator) for part in (getattr(node, "op", None), *getattr(node, "ops", ())))


def _recursive_call(statement: ast.stmt) -> ast.AST | None:
    for own_name, function in _named_functions(statement):
        for call in (node for node in ast.walk(function) if isinstance(node, ast.Call)):
            match call.func:
                case ast.Name(name) if name == own_name:
                    return call
                case ast.Attribute(attr=name) if name == own_name and "self" in ast.unparse(function.args):
                    return call
    return None


def _named_functions(statement: ast.stmt) -> Iterator[tuple[str, ast.FunctionDef | ast.Lambda]]:
    for node in ast.walk(statement):
        match node:
            case ast.FunctionDef(name) as function:
                yield name, function
            case ast.Assign([ast.Name(name)], ast.Lambda() as unnamed):
                yield name, unnamed
