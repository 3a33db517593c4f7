"""Takes out of a test's kernel code what only its templates needed, and finds the names that are left.

Goes through a test's statements, and puts a record in place of each assertion.
"""

import ast
import builtins
import copy
import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from checker.judge.assertions import building, helpers
from checker.judge.assertions import script as shaping
from checker.judge.assertions.helpers import Stated
from checker.judge.assertions.names import Constants, Labels, Libraries, imported_by
from checker.judge.assertions.script import EXAMPLE, read_test
from checker.judge.assertions.templates import OPERAND, Assertion, Operand, SplitTest, make_template
from checker.kernel.question import TEST_RECORDER
from checker.notebooks.names import names_read_first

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


@functools.lru_cache(maxsize=2048)
def split(
    text: str, provides: tuple[str, ...] = (), unsplit: tuple[int, ...] = (), is_scored: bool = False
) -> SplitTest:
    """The assertions in `unsplit` are left to the kernel. With `is_scored`, the last value is recorded as well."""
    statements = shaping.with_tests_called(read_test(text))
    libraries = Libraries(statements)
    statements = list(map(helpers.OwnRaises(libraries).visit, statements))
    if is_scored and statements and isinstance(last := statements[-1], ast.Expr):
        statements[-1] = ast.copy_location(ast.Expr(building.to_kernel("score", last.value)), last)
    spans = tuple(range(part.lineno, (part.end_lineno or part.lineno) + 1) for part in statements)
    can_fail = is_scored or any(map(shaping.can_fail, statements))
    splitter = _Splitter(libraries, statements, provides, unsplit)
    constants = Constants(libraries)
    code: list[ast.stmt] = []
    for statement in statements:
        code.append(ast.Expr(building.to_kernel("reached", ast.Constant(statement.lineno))))
        code += splitter.block([statement], _Context(constants))
    expected_names = constants.used_outside - set(provides)
    module = without_leftovers(ast.Module(code, []), splitter.constant_assignments, expected_names, provides)
    operands = [operand.expression for assertion in splitter.assertions for operand in assertion.operands]
    names = notebook_names(module, operands, libraries)
    return SplitTest(ast.unparse(ast.fix_missing_locations(module)), tuple(splitter.assertions), names, spans, can_fail)


@dataclass(frozen=True)
class _Context:
    constants: Constants
    is_certain: bool = True
    may_be_swallowed: bool = False
    message: ast.expr | None = None  # of the handler that passes a failed assertion on


class _Splitter:
    def __init__(
        self, libraries: Libraries, statements: list[ast.stmt], provides: Collection[str], unsplit: Collection[int]
    ) -> None:
        self.assertions: list[Assertion] = []
        self.constant_assignments: list[ast.Assign] = []
        self._libraries, self._provides, self._unsplit = libraries, provides, unsplit
        self._labels = Labels(libraries)
        self._may_swallow = shaping.may_swallow_anywhere(statements)

    def block(self, statements: list[ast.stmt], context: _Context) -> list[ast.stmt]:
        return [new for statement in statements for new in self._statement(statement, context)]

    def _statement(self, statement: ast.stmt, context: _Context) -> list[ast.stmt]:
        if stated := helpers.stated_by(statement, self._libraries):
            return [self._assertion(part, statement.lineno, context) for part in _each_part(stated)]
        match statement:
            case ast.Raise(ast.Call() | ast.Name("AssertionError")):
                return [self._objection(statement, context)]
            case ast.With([ast.withitem(ast.Call(ast.Name(name), [want, flags]))], body) if name == EXAMPLE:
                return self._example(statement.lineno, want, flags, body, context)
            case ast.For() if rows := shaping.unrolled(statement, context.constants):
                return self.block(rows, context)
            case ast.FunctionDef() | ast.ClassDef():
                return [self._definition(statement, context)]
        return [self._other(statement, context)]

    def _other(self, statement: ast.stmt, context: _Context) -> ast.stmt:
        self._labels.note(statement, context.constants)
        match statement:
            case ast.Assign([ast.Name(name)], value):
                if context.constants.assign(name, value):
                    self.constant_assignments.append(statement)
            case _ if list(building.blocks_of(statement)):
                self._compound(statement, context)
            case _:
                context.constants.expose(statement)
        return statement

    def _compound(self, statement: ast.stmt, context: _Context) -> None:
        runs_once = isinstance(statement, ast.Try | ast.With)
        if not runs_once:  # in a loop, a later line changes what an earlier one sees
            context.constants.expose(statement)
        context.constants.expose(*getattr(statement, "items", ()))
        for holder, field in building.blocks_of(statement):
            inner = replace(context, constants=context.constants.for_block(), is_certain=False)
            if holder is statement and field == "body":
                inner = _for_body(statement, inner)
            setattr(holder, field, self.block(getattr(holder, field), inner))
            context.constants.expose(*getattr(holder, field))

    def _definition(self, statement: ast.FunctionDef | ast.ClassDef, context: _Context) -> ast.stmt:
        """One that later tests call must stand alone, so it stays as it is."""
        context.constants.expose(statement)
        if statement.name not in self._provides:
            inner = _Context(context.constants.for_function(), False, self._may_swallow)
            self._labels.forget(node.arg for node in ast.walk(statement) if isinstance(node, ast.arg))
            statement.body = self.block(statement.body, inner)
        return statement

    def _assertion(self, stated: Stated, line: int, context: _Context) -> ast.stmt:
        number = ast.Constant(len(self.assertions))
        message = self._words(stated.message, context)
        each = _for_each(stated.condition)
        context.constants.expose(*(each.generators if each else ()))
        template, operands = make_template(each.elt if each else stated.condition, context.constants)
        is_lone_truth = [operand.form for operand in operands] == ["truth"]
        if number.value in self._unsplit or context.may_be_swallowed or (stated.is_helper and is_lone_truth):
            context.constants.expose(stated.condition)
            self.assertions.append(Assertion(line, None, tuple(operands), message=message, is_only_a_truth=True))
            return building.within(building.to_kernel("asserting", number), [_in_kernel(stated, operands)])
        labels = tuple(None if each else self._labels.of(o.expression, context.constants) for o in operands)
        is_certain, is_only_a_truth = context.is_certain and not each, any(map(_hides_a_comparison, operands))
        assertion = Assertion(line, template, tuple(operands), labels, message, is_certain)
        self.assertions.append(replace(assertion, is_only_a_truth=is_only_a_truth))
        record = building.to_kernel("record", number, *(operand.for_kernel() for operand in operands))
        return ast.Expr(ast.ListComp(record, each.generators) if each else record)

    def _objection(self, statement: ast.Raise, context: _Context) -> ast.stmt:
        """A `raise` stays, as the test may catch it. An AssertionError loses its words, which may hold the answer."""
        number = ast.Constant(len(self.assertions))
        message = self._words(helpers.message_in([statement]), context)
        self.assertions.append(Assertion(statement.lineno, None, message=message))
        if isinstance(statement.exc, ast.Call) and building.names_in(statement.exc.func) == {"AssertionError"}:
            statement.exc = statement.exc.func
        context.constants.expose(statement)
        return building.within(building.to_kernel("objecting", number), [statement])

    def _example(
        self, line: int, want: ast.expr, flags: ast.expr, body: list[ast.stmt], context: _Context
    ) -> list[ast.stmt]:
        number = ast.Constant(len(self.assertions))
        last = body[-1]
        if not building.text_of(want) and helpers.stated_by(last, self._libraries):
            return self.block(body, context)
        label = self._labels.of(last.value, context.constants) if isinstance(last, ast.Expr) else None
        template = building.call("_shows", building.call(OPERAND, ast.Constant(0)), want, flags)
        operand = Operand(last.value if isinstance(last, ast.Expr) else ast.Constant(None))
        self.assertions.append(
            Assertion(line, template, (operand,), (label,), is_certain=context.is_certain, is_example=True)
        )
        context.constants.expose(*body)
        if isinstance(last, ast.Expr):
            body[-1] = ast.Expr(building.to_kernel("show", last.value))
        expects_error = ast.Constant(str(building.text_of(want)).startswith("Traceback"))
        return [building.within(building.to_kernel("example", number, expects_error), body)]

    def _words(self, message: ast.expr | None, context: _Context) -> str | None:
        """Only words that are written out. A message that is put together may hold the right value."""
        if message is None:
            return building.text_of(context.message)
        context.constants.used_outside |= building.names_in(message)
        return building.text_of(context.constants.written_out(message))


def _for_body(statement: ast.stmt, context: _Context) -> _Context:
    if shaping.swallows(statement):
        return replace(context, may_be_swallowed=True)
    handler = shaping.assertion_handler(statement)
    return replace(context, message=helpers.message_in(handler.body)) if handler else context


def _each_part(stated: Stated) -> list[Stated]:
    """`assert a and b` is two assertions."""
    match stated.condition:
        case ast.BoolOp(ast.And(), values):
            return [part for value in values for part in _each_part(Stated(value, stated.message))]
    return [stated]


def _for_each(condition: ast.expr) -> ast.GeneratorExp | ast.ListComp | None:
    """`assert all(... for ...)` is one assertion, made many times."""
    match condition:
        case ast.Call(ast.Name("all"), [ast.GeneratorExp() | ast.ListComp() as each], []):
            return each
    return None


def _hides_a_comparison(operand: Operand) -> bool:
    parts = list(ast.walk(operand.expression))
    compares = any(isinstance(part, ast.Eq | ast.Lt | ast.LtE | ast.Gt | ast.GtE) for part in parts)
    return operand.form == "truth" and compares and any(isinstance(part, ast.Constant) for part in parts)


def _in_kernel(stated: Stated, operands: list[Operand]) -> ast.stmt:
    """The assertion as plain Python would run it, except that an object which equals everything fails."""
    compared = [operand.expression for operand in operands if operand.form in ("whole", "members")]
    guarded = {id(expression): building.to_kernel("honest", expression) for expression in compared}
    condition = copy.deepcopy(stated.condition, guarded)  # deepcopy takes what the dict has for an id as its copy
    return ast.Expr(condition) if stated.is_helper else ast.Assert(condition, None)
