"""Takes out of a test's kernel code what only its templates needed, and finds the names that are left."""

import ast
import builtins
from collections.abc import Collection, Sequence

from checker.assertions import building
from checker.assertions.libraries import Libraries, imported_by
from checker.records.question import TEST_RECORDER
from checker.syntax.flow import names_read_first

_HELPER_MODULES = ("nose", "pytest", "numpy.testing", "pandas.testing")


def without_leftovers(
    module: ast.Module, constant_assignments: Sequence[ast.Assign], expected: Collection[str], provides: Collection[str]
) -> ast.Module:
    """Without the assignments of `expected` names, and the imports of helpers, that the kernel has no use for."""
    read = _names_read(module)
    unused = set(expected) - read
    idle = {id(assignment) for assignment in constant_assignments if building.names_in(*assignment.targets) <= unused}
    for statement in [node for node in ast.walk(module) if isinstance(node, ast.stmt | ast.Module)]:
        for holder, field in building.blocks_of(statement):
            setattr(holder, field, _tidy_block(getattr(holder, field), idle, {*read, *provides}))
    return module


def _names_read(module: ast.Module) -> set[str]:
    nodes = list(ast.walk(module))
    read = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store)}
    return read | building.names_in(*(node.target for node in nodes if isinstance(node, ast.AugAssign)))


def _tidy_block(block: Sequence[ast.stmt], idle: Collection[int], needed: Collection[str]) -> list[ast.stmt]:
    return [part for part in block if id(part) not in idle and not _is_idle(part, needed)] or [ast.Pass()]


def _is_idle(statement: ast.stmt, needed: Collection[str]) -> bool:
    """A docstring, or an import of helpers that are no longer called."""
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant)
    imported = imported_by(statement)
    are_helpers = bool(imported) and all(full.startswith(_HELPER_MODULES) for full in imported.values())
    return are_helpers and not any(name in needed or name == "*" for name in imported)


def notebook_names(module: ast.Module, operands: Sequence[ast.expr], libraries: Libraries) -> tuple[str, ...]:
    """The names that the test reads without having set them. Those that an operand starts from come first."""
    names = [name for name in names_read_first(module.body) if name != TEST_RECORDER]
    names = [name for name in names if not libraries.is_library(ast.Name(name))]
    in_operands = [name for operand in operands for name in names_read_first([operand]) if name in names]
    ordered = list(dict.fromkeys([*in_operands, *names]))
    return tuple(name for name in ordered if not hasattr(builtins, name))
