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
from checker.notebooks.names import full_names_bound_by, imports, names_bound_by, names_read_first, settings_in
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
# These take the name of a function, a method or a module as text.
_BY_TEXT = {"getattr", "methodcaller", "attrgetter", "agg", "aggregate", "apply", "transform"}
_IMPORTS_BY_TEXT = {"__import__", "import_module"}
_NUMPYS_VARIANT = re.compile(r"(?<=^numpy\.)(nan(?=max|min|sum|prod|mean|median|std|var|arg|cum)|a(?=max$|min$))")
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
    constructs = Constructs(list(cell_of), needed)
    for term, statement in itertools.product(avoids, own):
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


def _is_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _shown(term: str) -> str:
    if term in ("loop", "comprehension", "slice"):
        return f"a {term}"
    return term if term == "recursion" else f"`{term}`"


def is_construct(term: str) -> bool:
    """Whether `uses` and `avoids` can have this term."""
    return term in _OPERATORS or _NAME.fullmatch(term) is not None


class Constructs:
    """Finds constructs in a notebook's statements, under whatever names the notebook imports them."""

    def __init__(self, whole_notebook: Sequence[ast.stmt], needed: Sequence[ast.stmt]) -> None:
        """`needed` are the statements behind the answer, in order."""
        nodes = [node for statement in whole_notebook for node in ast.walk(statement)]
        bound = [pair for node in nodes for pair in full_names_bound_by(node).items()]
        self._imported = {name: full for name, full in bound if name != "*"}
        self._all_of = [full.removesuffix("*") for name, full in bound if name == "*"]  # "numpy." after `import *`
        self._set_anywhere = {name for node in nodes for name in names_bound_by(node)}
        self._set_anywhere |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        self._own_attributes = set(_attributes_set_in(nodes))
        # A function may be defined below its use. A variable is the student's own only once it is set.
        own = {name for statement in needed for name in _defined_by(statement)}
        self._own_before: dict[ast.stmt, set[str]] = {}
        for statement in needed:
            self._own_before[statement] = set(own)
            own |= set() if _is_import(statement) else {name for name, _ in settings_in(statement)}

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
        from_outside = set(names_read_first([statement])) - self._own_before.get(statement, set())
        nodes = list(ast.walk(statement))
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        for node in nodes:
            if isinstance(node, ast.Name) and hasattr(builtins, node.id) and node.id not in from_outside:  # `sum = 0`
                continue
            # `values.max()` is a `max`, but neither the student's own `self.max` nor `sys.float_info.max` is.
            if term == getattr(node, "attr", None) and hasattr(builtins, term):
                is_in_module = ast.unparse(node).rpartition(".")[0] in (*self._imported, *_USUAL_NAMES, "__builtins__")
                if not is_in_module and (node not in called or term in self._own_attributes):
                    continue
            if any(_is_named(name, wanted) for name in self._meanings(node)):
                yield node

    def _meanings(self, node: ast.AST) -> list[str]:
        """The full names that the node may stand for, also where it gives one as text."""
        match node:
            case ast.Name(name, ast.Load()) if name not in self._imported:
                if hasattr(builtins, name):
                    return [f"builtins.{name}"]
                return [name, *(module + name for module in self._all_of if name not in self._set_anywhere)]
            case ast.Name(_, ast.Load()) | ast.Attribute(_, _, ast.Load()):
                return [_full_name(node, self._imported)]
            case ast.Call(ast.Name("eval" | "exec"), [ast.Constant(str(code)), *_]):
                return [name for part in ast.walk(parse(code)) for name in self._meanings(part)]
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in _IMPORTS_BY_TEXT:
                return _texts_in(node.args[:1])
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments) if name in _BY_TEXT:
                holder = _full_name(arguments[0], self._imported) if name == "getattr" and arguments else ""
                return [f"{holder}.{text}" for text in _texts_in([*arguments, *(k.value for k in node.keywords)])]
        return []


def _defined_by(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Assign([ast.Name(name)], ast.Lambda()):
            return [name]
    return []


def _attributes_set_in(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        match node:
            case ast.Attribute(_, name, ast.Store()):
                yield name
            case ast.ClassDef(body=body):
                yield from (name for statement in body for name, _ in settings_in(statement))


def _texts_in(arguments: Iterable[ast.expr]) -> list[str]:
    """The texts among these arguments, also in a list of them or as a dict's values."""
    texts = []
    for argument in arguments:
        match argument:
            case ast.Constant(str(text)):
                texts.append(text)
            case ast.List(items) | ast.Dict(values=items):
                texts += _texts_in(items)
            case ast.Tuple(items):  # `agg(top=("goals", "max"))`
                texts += _texts_in(items[-1:])
    return texts


def _is_named(full_name: str, wanted: str) -> bool:
    """A term without a module, such as `max`, names a function or method of any module: `numpy.nanmax` too."""
    for name in (full_name, _NUMPYS_VARIANT.sub("", full_name)):
        if wanted.startswith("."):  # a bare `sum` is no `.sum`
            is_found = name.endswith(wanted) and not name.startswith("builtins.")
        else:
            is_found = f"{name}.".startswith(f"{wanted}.") or ("." not in wanted and name.endswith(f".{wanted}"))
        if is_found:
            return True
    return False


def _full_name(node: ast.AST, imported: Mapping[str, str]) -> str:
    """`numpy.mean` for `np.mean`, and `.sort` for `rows[0].sort`."""
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    start = imported.get(node.id, node.id) if isinstance(node, ast.Name) else ""
    return ".".join(["builtins" if start == "__builtins__" else start, *attributes])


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
