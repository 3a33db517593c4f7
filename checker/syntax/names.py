"""The names that code sets, alters, uses and imports."""

import ast
import builtins
import functools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from checker.syntax.parsing import parse, try_parse
from checker.syntax.stubs import is_stub, literal_of

_LOOKS_ASSIGNED = re.compile(r"[ \t]*(?:def (?P<function>\w+)|(?P<names>\w+(?:, ?\w+)*)[ \t]*=(?!=)(?P<value>.*))")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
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
    tree = try_parse(source)
    return dict(settings_in(tree)) if tree else apparent_settings(source)


def sets(source: str, name: str) -> bool:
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
        if isinstance(node, _DEFINITIONS):
            yield node.name, Setting(node.lineno, is_stub(node), literal_of(node))
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id, Setting(node.lineno, is_stub(assignment), literal_of(assignment))
        elif isinstance(node, ast.alias):
            yield (node.asname or node.name).partition(".")[0], Setting(node.lineno)
        elif not isinstance(node, ast.comprehension | ast.Lambda):
            assignment = node if isinstance(node, ast.Assign | ast.AnnAssign) else assignment
            pending += [(child, assignment) for child in reversed(list(ast.iter_child_nodes(node)))]


@functools.lru_cache(maxsize=512)
def roots(expression: str) -> tuple[str, ...]:
    """The notebook's names that an expression starts from: `model`, `X` and `y` in `model.score(X, y)`.

    Built-in names are left out, unless there is no other: in `max([1, 2])`, the student was to write `max`.
    """
    if expression.isidentifier():
        return (expression,)
    names = _free_names(expression)
    return tuple(name for name in names if not hasattr(builtins, name)) or tuple(names[:1])


def _free_names(expression: str) -> list[str]:
    nodes = [node for node in ast.walk(parse(expression)) if isinstance(node, ast.Name)]
    nodes.sort(key=lambda node: node.col_offset)
    bound = {node.id for node in nodes if isinstance(node.ctx, ast.Store)} | _ALWAYS_AT_HAND
    return list(dict.fromkeys(node.id for node in nodes if node.id not in bound))


@functools.lru_cache(maxsize=512)
def used_names(source: str) -> frozenset[str]:
    return frozenset(node.id for node in ast.walk(parse(source)) if isinstance(node, ast.Name))


def imports(source: str) -> Iterator[str]:
    """The modules that the code imports at its top level."""
    statements = parse(source).body if "import" in source else []
    return (module for statement in statements for module in _imported_by(statement))


@functools.lru_cache(maxsize=512)
def needed_imports(source: str) -> frozenset[str]:
    """The packages that the code imports anywhere but under `try`, where it can do without them."""
    packages = set()
    pending: list[ast.AST] = [parse(source)] if "import" in source else []
    while pending:
        node = pending.pop()
        packages |= {module.partition(".")[0] for module in _imported_by(node)}
        if not isinstance(node, ast.Try):
            pending += ast.iter_child_nodes(node)
    return frozenset(packages)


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


def alters(source: str, names: Collection[str]) -> bool:
    """Whether the code sets one of the names, assigns into it, or has a statement such as `model.fit(X, y)`."""
    if settings(source).keys() & names:
        return True
    pending: list[ast.AST] = [parse(source)]
    while pending:
        node = pending.pop()
        if _altered_name(node) in names:
            return True
        if not isinstance(node, _DEFINITIONS):
            pending += ast.iter_child_nodes(node)
    return False


def _altered_name(statement: ast.AST) -> str | None:
    match statement:
        case ast.Assign(targets=[part, *_]) | ast.AugAssign(target=part) | ast.Expr(ast.Call(ast.Attribute(part))):
            while isinstance(part, ast.Attribute | ast.Subscript):
                part = part.value
            return part.id if isinstance(part, ast.Name) else None
    return None


def mentions(source: str, name: str) -> bool:
    """Whether the name stands in the text as a whole word."""
    return name in source and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", source) is not None
