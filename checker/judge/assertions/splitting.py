"""Goes through a test's statements, and puts a record of its operands in place of each assertion."""

import ast
import builtins
import copy
import functools
import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from checker.judge.assertions import OPERAND, Assertion, Operand, SplitTest, call, names_in, script, to_kernel
from checker.judge.assertions.names import Constants, Labels, Libraries, imported_by
from checker.judge.assertions.running import has_own_runner, mark_blocks, with_tests_called, with_unread_result
from checker.judge.assertions.script import Stated, message_in, stated_by, text_of
from checker.judge.assertions.templates import make_template
from checker.kernel.question import TEST_RECORDER
from checker.notebooks.names import names_read_first

MAX_UNROLLED = 100
_FIRST_NUMBER_OF_A_RETURN = 1_000_000
_SWALLOWING_CONTEXT = re.compile(r"suppress|raises\((AssertionError|Exception|BaseException)")
_CATCH_ASSERTIONS = {"AssertionError", "Exception", "BaseException"}
_CASE = "__case__"  # the parameter that says which row of a table a test function is run for
_HELPER_MODULES = ("nose", "pytest", "numpy.testing", "pandas.testing")


@functools.lru_cache(maxsize=2048)
def split(
    text: str, provides: tuple[str, ...] = (), unsplit: tuple[int, ...] = (), is_scored: bool = False
) -> SplitTest:
    """Splits a test. The assertions in `unsplit` are left to the kernel. `is_scored` records the last value too."""
    statements = with_tests_called(script.read_test(text))
    libraries = Libraries(statements)
    statements = list(map(script.OwnRaises(libraries).visit, statements))
    if is_scored and statements and isinstance(last := statements[-1], ast.Expr):
        statements[-1] = ast.copy_location(ast.Expr(to_kernel("score", last.value)), last)
    spans = tuple(map(_lines_of, statements))
    can_fail = is_scored or any(map(script.can_fail, statements))
    blocks = mark_blocks(statements, provides)

    splitter = _Splitter(libraries, statements, provides, unsplit)
    constants = Constants(libraries)
    module = ast.Module([], [])
    for statement, span in zip(statements, spans, strict=True):
        module.body.append(ast.Expr(to_kernel("reached", ast.Constant(span.start))))
        module.body += splitter.block([statement], _Context(constants))
    _remove_unused(module, splitter.constant_assignments, constants.used_outside - set(provides), provides)

    operands = [operand.expression for assertion in splitter.assertions for operand in assertion.operands]
    names = _notebook_names(module, operands, libraries)
    code = ast.unparse(ast.fix_missing_locations(module))
    return SplitTest(code, tuple(splitter.assertions), names, spans, can_fail, blocks)


def _lines_of(statement: ast.stmt) -> range:
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    return range(first, (statement.end_lineno or first) + 1)


@dataclass(frozen=True)
class _Context:
    """What is known at one point of a test."""

    constants: Constants
    is_certain: bool = True  # a run without an error is sure to get here
    may_be_swallowed: bool = False  # the test itself may catch a failed assertion
    message: ast.expr | None = None  # of the handler that passes a failed assertion on
    may_be_for_its_error: bool = False  # a bare `a < b` here may only be meant to raise one
    counts_down: bool = False  # its assertions get the numbers below 0
    result_is_unread: bool = False  # this is a test function, and nothing looks at what it returns


class _Splitter:
    """Rewrites statements for the kernel, and collects the assertions that it takes out of them."""

    def __init__(
        self, libraries: Libraries, statements: list[ast.stmt], provides: Collection[str], unsplit: Collection[int]
    ) -> None:
        self.assertions: list[Assertion] = []
        self.constant_assignments: list[ast.Assign] = []
        self._libraries, self._provides, self._unsplit = libraries, provides, unsplit
        self._labels = Labels(libraries)
        self._upwards, self._downwards = itertools.count(), itertools.count(-1, -1)
        self._for_returns = itertools.count(_FIRST_NUMBER_OF_A_RETURN)
        self._with_unread_result = with_unread_result(statements)
        # If so, an assertion in a function may be meant to fail now and then.
        nodes = (node for statement in statements for node in ast.walk(statement))
        self._may_swallow = has_own_runner(statements) or any(map(_swallows, nodes))

    def block(self, statements: list[ast.stmt], context: _Context) -> list[ast.stmt]:
        return [new for statement in statements for new in self._statement(statement, context)]

    def _statement(self, statement: ast.stmt, context: _Context) -> list[ast.stmt]:
        if stated := stated_by(statement, self._libraries):
            return [self._assertion(part, statement.lineno, context) for part in _each_part(stated)]
        match statement:
            case ast.Expr(value) if script.is_yes_or_no(value) and not context.may_be_for_its_error:
                return [self._assertion(Stated(value), statement.lineno, replace(context, counts_down=True))]
            case ast.Return(ast.expr() as value) if context.result_is_unread and (stated := script.returned(value)):
                return [self._assertion(stated, statement.lineno, context, next(self._for_returns)), ast.Return(None)]
            case ast.Raise(ast.Call() | ast.Name("AssertionError")):
                return [self._own_raise(statement, context)]
            case ast.With([ast.withitem(ast.Call(ast.Name(name), [want, flags]))], body) if name == script.EXAMPLE:
                return self._example(statement.lineno, want, flags, body, context)
            case ast.For() if rows := _unrolled(statement, context.constants):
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
            case _ if list(_blocks_of(statement)):
                self._compound(statement, context)
            case _:
                context.constants.expose(statement)
        return statement

    def _compound(self, statement: ast.stmt, context: _Context) -> None:
        runs_once = isinstance(statement, ast.Try | ast.With)
        if not runs_once:  # in a loop, a later line changes what an earlier one sees
            context.constants.expose(statement)
        context.constants.expose(*getattr(statement, "items", ()))
        for holder, field in _blocks_of(statement):
            inner = replace(context, constants=context.constants.for_block(), is_certain=False)
            if holder is statement and field == "body" and runs_once:
                inner = _for_body(statement, replace(inner, may_be_for_its_error=True))
            setattr(holder, field, self.block(getattr(holder, field), inner))
            context.constants.expose(*getattr(holder, field))

    def _definition(self, statement: ast.FunctionDef | ast.ClassDef, context: _Context) -> ast.stmt:
        """Splits the body of a function or class. One that later tests call must stand alone, so it stays as it is."""
        if statement.name in self._provides:
            context.constants.expose(statement)
            return statement
        cases = _take_cases(statement, context.constants) if isinstance(statement, ast.FunctionDef) else []
        context.constants.expose(statement)
        inner = _Context(context.constants.for_function(), False, self._may_swallow, counts_down=context.counts_down)
        inner = replace(inner, may_be_for_its_error=not statement.name.startswith("test"))
        inner = replace(inner, result_is_unread=statement.name in self._with_unread_result)
        self._labels.note_parameters(node.arg for node in ast.walk(statement) if isinstance(node, ast.arg))
        statement.body = self.block(statement.body, inner)
        if cases:  # the body was split all the same, since its assertions keep their numbers
            statement.body = self.block(cases, replace(inner, counts_down=True))
        return statement

    def _next_number(self, context: _Context) -> int:
        return next(self._downwards if context.counts_down else self._upwards)

    def _assertion(self, stated: Stated, line: int, context: _Context, number: int | None = None) -> ast.stmt:
        number = number or self._next_number(context)
        message = self._words(stated.message, context)
        each = _for_each(stated.condition)
        context.constants.expose(*(each.generators if each else ()))
        template, operands = make_template(each.elt if each else stated.condition, context.constants)
        is_lone_truth = [operand.form for operand in operands] == ["truth"]
        if number in self._unsplit or context.may_be_swallowed or (stated.is_helper and is_lone_truth):
            context.constants.expose(stated.condition)
            self.assertions.append(Assertion(number, line, None, tuple(operands), (), message, is_only_a_truth=True))
            return _within(to_kernel("asserting", ast.Constant(number)), [_in_kernel(stated, operands)])
        labels = tuple(None if each else self._labels.of(o.expression, context.constants) for o in operands)
        is_certain, is_only_a_truth = context.is_certain and not each, any(map(_hides_a_comparison, operands))
        self.assertions.append(
            Assertion(
                number, line, template, tuple(operands), labels, message, is_certain, is_only_a_truth=is_only_a_truth
            )
        )
        record = to_kernel("record", ast.Constant(number), *(operand.for_kernel() for operand in operands))
        return ast.Expr(ast.ListComp(record, each.generators) if each else record)

    def _own_raise(self, statement: ast.Raise, context: _Context) -> ast.stmt:
        """Keeps a `raise`, which the test may catch. An AssertionError loses its words, which may hold the answer."""
        number = self._next_number(context)
        message = self._words(message_in([statement]), context)
        self.assertions.append(Assertion(number, statement.lineno, None, message=message))
        if isinstance(statement.exc, ast.Call) and names_in(statement.exc.func) == {"AssertionError"}:
            statement.exc = statement.exc.func
        context.constants.expose(statement)
        return _within(to_kernel("objecting", ast.Constant(number)), [statement])

    def _example(
        self, line: int, want: ast.expr, flags: ast.expr, body: list[ast.stmt], context: _Context
    ) -> list[ast.stmt]:
        last = body[-1]
        if not text_of(want) and stated_by(last, self._libraries):
            return self.block(body, context)
        number = self._next_number(context)
        label = self._labels.of(last.value, context.constants) if isinstance(last, ast.Expr) else None
        template = call("_shows", call(OPERAND, ast.Constant(0)), want, flags)
        operand = Operand(last.value if isinstance(last, ast.Expr) else ast.Constant(None))
        self.assertions.append(
            Assertion(number, line, template, (operand,), (label,), is_certain=context.is_certain, is_example=True)
        )
        context.constants.expose(*body)
        if isinstance(last, ast.Expr):
            body[-1] = ast.Expr(to_kernel("show", last.value))
        expects_error = ast.Constant(str(text_of(want)).startswith("Traceback"))
        return [_within(to_kernel("example", ast.Constant(number), expects_error), body)]

    def _words(self, message: ast.expr | None, context: _Context) -> str | None:
        """The author's message, if it is written out. One that is put together may hold the right value."""
        if message is None:
            return text_of(context.message)
        context.constants.used_outside |= names_in(message)
        return text_of(context.constants.written_out(message))


def _each_part(stated: Stated) -> list[Stated]:
    """Makes two assertions of `assert a and b`, and gives their meaning to forms that Python always finds true."""
    match stated.condition:
        case ast.Tuple([condition, ast.Constant(str()) | ast.JoinedStr() as message]):
            return [Stated(condition, message)]
        case ast.Tuple([_, _, *_] as parts) | ast.List([_, _, *_] as parts) if all(map(script.is_yes_or_no, parts)):
            return [Stated(ast.BoolOp(ast.And(), parts), stated.message)]  # one assertion, so that no number moves
        case ast.ListComp(each) if not script.is_yes_or_no(each):  # it asks whether there is any item
            return [stated]
        case ast.GeneratorExp() | ast.ListComp():
            return [Stated(call("all", stated.condition), stated.message)]
        case ast.BoolOp(ast.And(), values):
            return [part for value in values for part in _each_part(Stated(value, stated.message))]
    return [stated]


def _for_each(condition: ast.expr) -> ast.GeneratorExp | ast.ListComp | None:
    """The generator of `assert all(... for ...)`, which is one assertion made many times."""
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
    guarded = {id(expression): to_kernel("honest", expression) for expression in compared}
    condition = copy.deepcopy(stated.condition, guarded)  # deepcopy takes what the dict has for an id as its copy
    return ast.Expr(condition) if stated.is_helper else ast.Assert(condition, None)


def _within(context: ast.expr, body: list[ast.stmt]) -> ast.With:
    return ast.With([ast.withitem(context)], body)


def _blocks_of(statement: ast.AST) -> Iterator[tuple[ast.AST, str]]:
    """Each list of statements directly inside this one, as its holder and the name of its field."""
    holders = [statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    for holder in holders:
        yield from ((holder, name) for name in ("body", "orelse", "finalbody") if getattr(holder, name, None))


# Blocks that catch a failed assertion


def _for_body(statement: ast.stmt, context: _Context) -> _Context:
    if _swallows(statement):
        return replace(context, may_be_swallowed=True)
    handler = _assertion_handler(statement)
    return replace(context, message=message_in(handler.body)) if handler else context


def _swallows(node: ast.AST) -> bool:
    """Whether a failed assertion in this statement's body could go unnoticed."""
    if isinstance(node, ast.With):
        return any(_SWALLOWING_CONTEXT.search(ast.unparse(item)) for item in node.items)
    handler = _assertion_handler(node)
    return handler is not None and not isinstance(handler.body[-1], ast.Raise)


def _assertion_handler(node: ast.AST) -> ast.ExceptHandler | None:
    handlers = node.handlers if isinstance(node, ast.Try) else []
    return next((h for h in handlers if h.type is None or names_in(h.type) & _CATCH_ASSERTIONS), None)


# Loops over a table of cases


def _unrolled(loop: ast.For, constants: Constants) -> list[ast.stmt] | None:
    """A loop over a table of cases as one case after another, so that its right values need not enter the kernel."""
    has_jumps = any(isinstance(node, ast.Break | ast.Continue) for node in ast.walk(loop))
    rows = _rows(loop.iter, constants)
    if has_jumps or loop.orelse or rows is None or not 0 < len(rows) <= MAX_UNROLLED:
        return None
    if names_in(*loop.body) & names_in(loop.iter) & constants.values.keys():
        return None
    constants.used_outside |= names_in(loop.iter, loop.target)
    statements: list[ast.stmt] = []
    for row in rows:
        for target, value in _paired(loop.target, row):
            statements.append(ast.copy_location(ast.Assign([target], value), loop))
        statements += copy.deepcopy(loop.body)
    return statements


def _take_cases(function: ast.FunctionDef, constants: Constants) -> list[ast.stmt]:
    """A body for the function that has a branch for each row of its `parametrize`, if those are constants.

    The decorator then gives only the row's position, so that the right values need not enter the kernel.
    """
    for decorator in function.decorator_list:
        match decorator:
            case ast.Call(ast.Attribute(attr="parametrize"), [ast.Constant(str(names)), table], keywords):
                rows = _rows(table, constants) if all(keyword.arg == "ids" for keyword in keywords) else None
                if rows and len(rows) <= MAX_UNROLLED:
                    break
    else:
        return []
    parameters = names.replace(",", " ").split()
    constants.used_outside |= {*parameters, *names_in(table)}
    positions = ast.List([ast.Constant(position) for position in range(len(rows))], ast.Load())
    decorator.args, decorator.keywords = [ast.Constant(_CASE), positions], []
    function.args.args = [*(arg for arg in function.args.args if arg.arg not in parameters), ast.arg(_CASE)]

    targets: list[ast.expr] = [ast.Name(parameter, ast.Store()) for parameter in parameters]
    target = ast.Tuple(targets, ast.Store()) if "," in names else targets[0]
    cases: list[ast.stmt] = []
    for position, row in enumerate(rows):
        given = [ast.copy_location(ast.Assign([name], value), function) for name, value in _paired(target, row)]
        is_this_case = ast.Compare(ast.Name(_CASE, ast.Load()), [ast.Eq()], [ast.Constant(position)])
        cases.append(ast.If(is_this_case, [*given, *copy.deepcopy(function.body)], []))
    return cases


def _rows(table: ast.expr, constants: Constants) -> list[ast.expr] | None:
    match constants.written_out(table):
        case ast.List(rows) | ast.Tuple(rows) if constants.is_constant(table):
            return rows
        case ast.Call(ast.Attribute(ast.Dict(keys, values) as pairs, "items"), []) if constants.is_constant(pairs):
            return (
                [ast.Tuple([k, v], ast.Load()) for k, v in zip(keys, values, strict=True) if k] if all(keys) else None
            )
        case ast.Call(ast.Name("zip"), tables, []):
            columns = [_rows(column, constants) or [] for column in tables]
            return [ast.Tuple(list(row), ast.Load()) for row in zip(*columns, strict=False)]
    return None


def _paired(target: ast.expr, value: ast.expr) -> Iterator[tuple[ast.expr, ast.expr]]:
    """`a, b = 1, 2` as `a = 1` and `b = 2`. The value must be a constant that is written out."""
    match target, value:
        case ast.Tuple(targets) | ast.List(targets), ast.Tuple(values) | ast.List(values) if _fit(targets, values):
            for pair in zip(targets, values, strict=True):
                yield from _paired(*pair)
        case _:
            yield target, value


def _fit(targets: list[ast.expr], values: list[ast.expr]) -> bool:
    return len(targets) == len(values) and not any(isinstance(target, ast.Starred) for target in targets)


# What is left for the kernel


def _remove_unused(
    module: ast.Module, constant_assignments: Sequence[ast.Assign], expected: Collection[str], provides: Collection[str]
) -> None:
    """Takes out the assignments of `expected` names, and the imports of helpers, that only the templates needed."""
    nodes = list(ast.walk(module))
    read = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store)}
    read |= names_in(*(node.target for node in nodes if isinstance(node, ast.AugAssign)))
    unused, needed = set(expected) - read, {*read, *provides}
    idle = {assignment for assignment in constant_assignments if names_in(*assignment.targets) <= unused}
    for statement in (node for node in nodes if isinstance(node, ast.stmt | ast.Module)):
        for holder, field in _blocks_of(statement):
            kept = [part for part in getattr(holder, field) if part not in idle and not _is_idle(part, needed)]
            setattr(holder, field, kept or [ast.Pass()])


def _is_idle(statement: ast.stmt, needed: Collection[str]) -> bool:
    """Whether it is a docstring, or an import of helpers that are no longer called."""
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant)
    imported = imported_by(statement)
    are_helpers = bool(imported) and all(full.startswith(_HELPER_MODULES) for full in imported.values())
    return are_helpers and not any(name in needed or name == "*" for name in imported)


def _notebook_names(module: ast.Module, operands: Sequence[ast.expr], libraries: Libraries) -> tuple[str, ...]:
    """The names that the test reads without having set them. Those that an operand starts from come first."""
    names = [name for name in names_read_first(module.body) if name != TEST_RECORDER]
    names = [name for name in names if not libraries.is_library(ast.Name(name))]
    in_operands = [name for operand in operands for name in names_read_first([operand]) if name in names]
    ordered = list(dict.fromkeys([*in_operands, *names]))
    return tuple(name for name in ordered if not hasattr(builtins, name))
