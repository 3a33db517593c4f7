"""What code says without being run: the names it sets, uses and imports."""

import ast
import builtins
import functools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from checker.syntax.parsing import parse, try_parse

_LOOKS_ASSIGNED = re.compile(r"[ \t]*(?:def (\w+)|(\w+(?:, ?\w+)*)[ \t]*=(?!=)(.*))")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class Setting:
    line: int
    is_placeholder: bool = False


@functools.lru_cache(maxsize=512)
def settings(source: str) -> dict[str, Setting]:
    """The last place where the code sets each global name."""
    tree = try_parse(source)
    return dict(settings_in(tree)) if tree else apparent_settings(source)


def sets(source: str, name: str) -> bool:
    return name in source and name in settings(source)  # the first test spares most cells a parse


def apparent_settings(text: str) -> dict[str, Setting]:
    """The same by the look of each line, for prose and for code that does not parse."""
    found: dict[str, Setting] = {}
    for number, line in enumerate(text.splitlines(), 1):
        if match := _LOOKS_ASSIGNED.match(line[:500].strip("`")):
            blank = (match[3] or "x").split("#")[0].strip() in ("", "...", "None")
            found |= dict.fromkeys(re.findall(r"\w+", match[1] or match[2]), Setting(number, blank))
    return found


def settings_in(tree: ast.AST) -> Iterator[tuple[str, Setting]]:
    pending = [(tree, False)]
    while pending:
        node, blank = pending.pop()
        if isinstance(node, _SCOPES):
            yield node.name, Setting(node.lineno, all(map(_is_blank, node.body)))
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id, Setting(node.lineno, blank)
        elif isinstance(node, ast.alias):
            yield (node.asname or node.name).split(".")[0], Setting(node.lineno)
        elif not isinstance(node, ast.comprehension | ast.Lambda):
            if isinstance(node, ast.Assign | ast.AnnAssign):
                blank = _is_blank(node.value)
            pending += [(child, blank) for child in ast.iter_child_nodes(node)][::-1]


def _is_blank(node: ast.AST | None) -> bool:
    match node:
        case ast.Constant(value=value):
            return value is None or value is Ellipsis
        case ast.Tuple(elts=items):
            return bool(items) and all(map(_is_blank, items))
        case ast.Return(value=result):
            return _is_blank(result)
        case ast.Raise(exc=ast.Name(id=name) | ast.Call(func=ast.Name(id=name))):
            return name == "NotImplementedError"
        case ast.Expr(value=ast.Constant()) | ast.Pass() | None:
            return True
    return False


@functools.lru_cache(maxsize=512)
def roots(expression: str) -> tuple[str, ...]:
    """The notebook's names that an answer's expression starts from: `model` in `model.score(X, y)`."""
    if expression.isidentifier():
        return (expression,)
    nodes = [node for node in ast.walk(parse(expression)) if isinstance(node, ast.Name)]
    local = {node.id for node in nodes if isinstance(node.ctx, ast.Store)} | {"np", "pd"}
    names = dict.fromkeys(n.id for n in sorted(nodes, key=lambda n: n.col_offset) if n.id not in local)
    return tuple(name for name in names if not hasattr(builtins, name)) or tuple(names)[:1]


def imports(source: str) -> Iterator[str]:
    for node in parse(source).body if "import" in source else ():
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module


def alters(source: str, names: Collection[str]) -> bool:
    """Whether the code sets one of the names, assigns into it, or has a statement such as `model.fit(X, y)`."""
    if settings(source).keys() & names:
        return True
    pending: list[ast.AST] = [parse(source)]
    while pending:
        statement = pending.pop()
        pending += [] if isinstance(statement, _SCOPES) else ast.iter_child_nodes(statement)
        match statement:
            case ast.Assign(targets=[part, *_]) | ast.AugAssign(target=part) | ast.Expr(ast.Call(ast.Attribute(part))):
                while isinstance(part, ast.Attribute | ast.Subscript):
                    part = part.value
                if isinstance(part, ast.Name) and part.id in names:
                    return True
    return False


def mentions(source: str, name: str) -> bool:
    return name in source and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", source) is not None
