"""Checks `uses` and `avoids` on the student's own code that an answer depends on."""

import ast
import builtins
import itertools
from collections.abc import Collection, Sequence

from checker.judge import diagnoses
from checker.judge.finding import Finding
from checker.judge.notebook_run import NotebookRun
from checker.notebooks.dependence import Constructs, depended_on
from checker.notebooks.names import imports, names_bound_by, names_read_first
from checker.notebooks.parsing import parse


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
