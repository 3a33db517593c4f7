"""The names that code sets, alters, reads, imports and passes to functions."""

import ast
import builtins
import functools
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from checker.notebooks.parsing import (
    COMPREHENSIONS,
    DEFINITIONS,
    FUNCTIONS,
    is_stub,
    literal_of,
    parse,
    statements_of,
    try_parse,
    walk_outside,
)

_LOOKS_ASSIGNED = re.compile(r"[ \t]*(?:def (?P<function>\w+)|(?P<names>\w+(?:, ?\w+)*)[ \t]*=(?!=)(?P<value>.*))")
_ALWAYS_AT_HAND = {"np", "pd"}  # an answer's expression may use these without the notebook importing them


@dataclass(frozen=True)
class Setting:
    """One place where code sets a name."""

    line: int
    is_stub: bool = False  # it is set to `...`, or is a function with no work in it
    literal: str | None = None  # what it is set to, or all that the function returns, if that is written out

    @property
    def is_placeholder(self) -> bool:
        """Whether it looks like a placeholder, going by the code alone."""
        return self.is_stub or self.literal == "None"


@functools.lru_cache(maxsize=512)
def settings(source: str) -> dict[str, Setting]:
    """The last place where the code sets each global name."""
    if statements := statements_of(source):
        return {name: setting for statement in statements for name, setting in settings_in(statement)}
    return {} if try_parse(source) else apparent_settings(source)


def sets(source: str, name: str) -> bool:
    """Whether the code sets this global name."""
    return name in source and name in settings(source)  # the first test spares most cells a parse


def apparent_settings(text: str) -> dict[str, Setting]:
    """Like `settings`, but going by the look of each line. It works on prose, and on code with a syntax error."""
    found: dict[str, Setting] = {}
    for number, line in enumerate(text.splitlines(), 1):
        match = _LOOKS_ASSIGNED.match(line[:500].strip("`"))
        if match and match["function"]:
            found[match["function"]] = Setting(number)
        elif match:
            is_blank = match["value"].partition("#")[0].strip() in ("", "...", "None")
            found |= dict.fromkeys(re.findall(r"\w+", match["names"]), Setting(number, is_blank))
    return found


def settings_in(tree: ast.AST) -> Iterator[tuple[str, Setting]]:
    """Every setting of a global name, in the order of the code."""
    pending: list[tuple[ast.AST, ast.AST | None]] = [(tree, None)]  # each node, with the assignment that it is in
    while pending:
        node, assignment = pending.pop()
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield node.name, Setting(node.lineno, is_stub(node), literal_of(node))
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id, Setting(node.lineno, is_stub(assignment), literal_of(assignment))
        elif isinstance(node, ast.alias):
            yield (node.asname or node.name).partition(".")[0], Setting(node.lineno)
        elif not isinstance(node, ast.comprehension | ast.Lambda):
            assignment = node if isinstance(node, ast.Assign | ast.AnnAssign) else assignment
            pending += [(child, assignment) for child in reversed(list(ast.iter_child_nodes(node)))]


def names_bound_by(node: ast.AST) -> list[str]:
    """The names that this node itself binds, leaving out the nodes inside it."""
    match node:
        case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.ExceptHandler(_, str(name)):
            return [name]
        case ast.alias(name, other):
            return [other or name.partition(".")[0]]
    return []


def alters(source: str, names: Collection[str]) -> bool:
    """Whether the code sets one of the names, assigns into it, or has a statement such as `model.fit(X, y)`."""
    if settings(source).keys() & names:
        return True
    for node in walk_outside(parse(source), DEFINITIONS):
        match node:
            case ast.Assign([part, *_]) | ast.AugAssign(part) | ast.Expr(ast.Call(ast.Attribute(part))):
                start = _start_of(part)
                if isinstance(start, ast.Name) and start.id in names:
                    return True
    return False


def _start_of(expression: ast.expr) -> ast.expr:
    """`stacks` in `stacks[0].pop`."""
    while isinstance(expression, ast.Attribute | ast.Subscript):
        expression = expression.value
    return expression


@functools.lru_cache(maxsize=512)
def roots(expression: str) -> tuple[str, ...]:
    """The notebook's names that an expression starts from: `model`, `X` and `y` in `model.score(X, y)`.

    Built-in names are left out, unless there is no other: in `max([1, 2])`, the student was to write `max`.
    """
    if expression.isidentifier():
        return (expression,)
    nodes = [node for node in ast.walk(parse(expression)) if isinstance(node, ast.Name)]
    nodes.sort(key=lambda node: node.col_offset)
    bound = {node.id for node in nodes if isinstance(node.ctx, ast.Store)} | _ALWAYS_AT_HAND
    names = list(dict.fromkeys(node.id for node in nodes if node.id not in bound))
    return tuple(name for name in names if not hasattr(builtins, name)) or tuple(names[:1])


@functools.lru_cache(maxsize=512)
def used_names(source: str) -> frozenset[str]:
    """Every name in the code, whether it is read or set."""
    return frozenset(node.id for node in ast.walk(parse(source)) if isinstance(node, ast.Name))


def mentions(source: str, name: str) -> bool:
    """Whether the name stands in the text as a whole word."""
    return name in source and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", source) is not None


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
        elif isinstance(node, FUNCTIONS + COMPREHENSIONS):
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


def _local_names(scope: ast.AST) -> set[str]:
    nodes = list(ast.walk(scope))
    bound = {name for node in nodes for name in names_bound_by(node)}
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    return (bound | parameters) - {name for node in nodes if isinstance(node, ast.Global) for name in node.names}


def names_in_arguments(expression: str) -> tuple[str, ...]:
    """Each name whose data a function could alter: `xs`, `rows` and `more` in `f(xs, first=rows[0], *more)`.

    In `len(stack.pop())`, `stack` is not among them: the author means that call to change it.
    """
    calls = _calls(expression)
    receivers = {_start_of(call.func) for call in calls}
    arguments = [argument for call in calls for argument in (*call.args, *call.keywords)]
    passed = (node for argument in arguments for node in ast.walk(argument) if node not in receivers)
    return tuple(sorted({node.id for node in passed if isinstance(node, ast.Name)}))


def positional_names(expression: str) -> tuple[str, ...]:
    """The names that are a whole positional argument: `xs` in `f(xs, first=rows[0])`."""
    arguments = (argument for call in _calls(expression) for argument in call.args)
    return tuple(sorted({argument.id for argument in arguments if isinstance(argument, ast.Name)}))


def _calls(expression: str) -> list[ast.Call]:
    return [node for node in ast.walk(parse(expression)) if isinstance(node, ast.Call)]


def imports(source: str) -> Iterator[str]:
    """The modules that the code imports at its top level."""
    statements = statements_of(source) if "import" in source else ()
    return (module for statement in statements for module in _imported_by(statement))


@functools.lru_cache(maxsize=512)
def needed_imports(source: str) -> frozenset[str]:
    """The packages that the code imports anywhere but under `try`, where it can do without them."""
    nodes = walk_outside(parse(source), (ast.Try,)) if "import" in source else ()
    return frozenset(module.partition(".")[0] for node in nodes for module in _imported_by(node))


def full_names_bound_by(node: ast.AST) -> dict[str, str]:
    """What each name that an import binds stands for: {"plt": "matplotlib.pyplot"}. Any other node gives nothing."""
    match node:
        case ast.Import(names):
            packages = {alias: alias.name.partition(".")[0] for alias in names}
            return {alias.asname or top: alias.name if alias.asname else top for alias, top in packages.items()}
        case ast.ImportFrom(str(module), names):
            return {alias.asname or alias.name: f"{module}.{alias.name}" for alias in names}
    return {}


def _imported_by(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    return [node.module] if isinstance(node, ast.ImportFrom) and node.module and not node.level else []
