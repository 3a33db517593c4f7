"""Which names code takes from the code before it."""

import ast
from collections.abc import Iterator, Sequence

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def names_read_first(code: Sequence[ast.AST]) -> list[str]:
    """The global names that the code reads before it sets them, in that order. A function's body counts as run."""
    return list(dict.fromkeys(_read_first(code, set())))


def _read_first(code: Sequence[ast.AST], bound: set[str]) -> Iterator[str]:
    """Adds the names that the code sets to `bound`. It keeps its own stack, as a student's code may nest deeply."""
    pending = list(reversed(code))
    while pending:
        node = pending.pop()
        bound.update(names_bound_by(node))
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store) and node.id not in bound:
            yield node.id
        elif isinstance(node, _FUNCTIONS + _COMPREHENSIONS):
            yield from _read_first(_in_order_of_running(node), bound | _local_names(node))
        else:
            pending += reversed(_in_order_of_running(node))


def _in_order_of_running(node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.Assign(targets, value):
            return [value, *targets]
        case ast.AugAssign(ast.Name(name) as target, _, value):
            return [ast.Name(name, ast.Load()), value, target]
        case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
            return [value, target]
        case ast.For(target, source, body, otherwise):
            return [source, target, *body, *otherwise]
    return list(ast.iter_child_nodes(node))


def names_bound_by(node: ast.AST) -> list[str]:
    """By this node itself, and not by those inside it."""
    match node:
        case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.ExceptHandler(_, str(name)):
            return [name]
        case ast.alias(name, other):
            return [other or name.partition(".")[0]]
    return []


def _local_names(scope: ast.AST) -> set[str]:
    nodes = list(ast.walk(scope))
    bound = {name for node in nodes for name in names_bound_by(node)}
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    return (bound | parameters) - {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
