"""Finds the things that `uses` and `avoids` can name: `sorted`, `.sort`, `numpy.mean`, `for`, `**` or `recursion`."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator, Mapping

from checker.syntax.flow import names_bound_by
from checker.syntax.names import full_names_bound_by

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_BY_WORD: dict[str, tuple[type[ast.AST], ...]] = {
    "for": (ast.For, *_COMPREHENSIONS),
    "while": (ast.While,),
    "loop": (ast.For, ast.While, *_COMPREHENSIONS),
    "comprehension": _COMPREHENSIONS,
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


def is_construct(term: str) -> bool:
    return term in _OPERATORS or _NAME.fullmatch(term) is not None


class Constructs:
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
