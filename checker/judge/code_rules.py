"""Checks `uses` and `avoids` on the student's own code that an answer depends on.

Each names a construct: a thing such as `sorted`, `.sort`, `numpy.mean`, `for`, `**` or `recursion`.
"""

import ast
import builtins
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from checker.judge import diagnoses
from checker.judge.diagnoses import Finding
from checker.judge.notebook_run import NotebookRun
from checker.notebooks.dependence import depended_on
from checker.notebooks.names import full_names_bound_by, imports, names_bound_by, names_read_first
from checker.notebooks.parsing import COMPREHENSIONS, parse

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


def broken_rule(
    uses: Sequence[str], avoids: Sequence[str], names: Collection[str], cells: Collection[int], run: NotebookRun
) -> Finding | None:
    """The first rule that is broken by the code behind an answer, which is what sets `names` and what is in `cells`."""
    cell_of: dict[ast.stmt, int | None] = {}
    for cell in run.notebook.code:
        if cell.number not in run.located.tests:
            cell_of |= dict.fromkeys(parse(cell.source).body, cell.number)
    in_cells = [statement for statement, number in cell_of.items() if number in cells]
    needed = [*depended_on(list(cell_of), [*names, *names_read_first(in_cells)]), *in_cells]
    in_modules = _in_own_modules(needed, run)
    needed, cell_of = needed + in_modules, cell_of | dict.fromkeys(in_modules)

    own = [statement for statement in needed if cell_of[statement] not in run.located.given]
    constructs = Constructs(cell_of)
    forbidden = [term for term in avoids if term not in _replaced_builtins(needed)]
    for term, statement in itertools.product(forbidden, own):
        if node := constructs.find(term, statement):
            number = cell_of[statement]
            place = run.notebook.place(number, getattr(node, "lineno", None)) if number else None
            return Finding(diagnoses.FORBIDDEN, {"construct": _shown(term)}, place=place)
    for term in uses:
        if not any(constructs.find(term, statement) for statement in own):
            return Finding(diagnoses.UNUSED, {"construct": _shown(term)})
    return None


def _in_own_modules(needed: Sequence[ast.stmt], run: NotebookRun) -> list[ast.stmt]:
    """The statements of the student's modules that these import."""
    modules = {module for statement in filter(_is_import, needed) for module in imports(ast.unparse(statement))}
    own = sorted(modules & run.student_modules.keys())
    return [statement for name in own for statement in parse(run.student_modules[name]).body]


def _replaced_builtins(needed: Sequence[ast.stmt]) -> set[str]:
    """The built-in names that the student has set. Their own `sum` is not Python's."""
    defined = {name for statement in needed if not _is_import(statement) for name in _set_by(statement)}
    return defined & set(vars(builtins))


def _is_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _set_by(statement: ast.stmt) -> list[str]:
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement]
    return [name for target in targets for name in names_bound_by(target)]


def _shown(term: str) -> str:
    if term in ("loop", "comprehension", "slice"):
        return f"a {term}"
    return term if term == "recursion" else f"`{term}`"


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
