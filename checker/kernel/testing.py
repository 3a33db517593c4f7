"""Runs a test's kernel code. It records operands, and knows nothing of what they should be."""

import ast
import builtins
import contextlib
import importlib
import re
import sys
import traceback
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from checker.kernel import Report
from checker.kernel.cells import Printed
from checker.kernel.question import NO_ERROR_RAISED, TEST_RECORDER, NeverRanError, Question
from checker.kernel.reports import QUESTION_FILE, describe_error
from checker.notebooks.names import names_bound_by
from checker.values import Node, Value, leaves
from checker.values.capture import MAX_ITEMS, capture, type_name
from checker.values.exact import MAX_PACKED_ITEMS, pack

MAX_RECORDS = 10_000
USUAL_IMPORTS = {"np": "numpy", "pd": "pandas"}
_AT_HAND = {**USUAL_IMPORTS, "math": "math", "pytest": "pytest"}  # a test need not import these


def run_test(namespace: dict[str, Any], question: Question) -> tuple[Report, BaseException | None]:
    """Runs a test among the student's own names, as a cell would. Gives its reading, and the error that ended it."""
    recorder, stopped_by = _OperandRecorder(), None
    tree = _SurvivingBuiltins(namespace).visit(ast.parse(question.code))
    with _names_put_back(namespace, tree, question), _figures_closed(), contextlib.redirect_stdout(Printed(False)):
        namespace[TEST_RECORDER] = recorder
        try:
            for node in ast.walk(tree):
                if isinstance(node, ast.Name) and node.id in _AT_HAND and node.id not in namespace:
                    namespace[node.id] = importlib.import_module(_AT_HAND[node.id])
            exec(compile(ast.fix_missing_locations(tree), QUESTION_FILE, "exec"), namespace)
        except BaseException as error:
            stopped_by = error
        set_by_then = {*namespace, *vars(builtins)}
    report: Report = {"parts": recorder.records, "value": recorder.last_value}
    if absent := [name for name in recorder.sought if name not in namespace and name not in set_by_then]:
        report["output"] = " ".join(absent)
    if stopped_by is not None:
        number = recorder.stopped_at[0] if recorder.stopped_at and recorder.stopped_at[1] is stopped_by else None
        report |= {"failure": _describe(stopped_by, recorder, namespace), "assertion": number}
    return report, stopped_by


def _describe(error: BaseException, recorder: "_OperandRecorder", namespace: dict[str, Any]) -> Report:
    """Describes the error. One from the test, or from a module of tests, loses its words: they may hold the answer."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    is_students = any(f.f_globals is namespace and f.f_code.co_filename != QUESTION_FILE for f in frames)
    last_module = str(frames[-1].f_globals.get("__name__"))
    is_from_test_module = "test" in last_module.lower() and last_module != __name__
    is_objection = isinstance(error, AssertionError) or error is recorder.objection or is_from_test_module
    report = describe_error(error, recorder.line)
    return report | {"message": "", "is_from_test": True} if is_objection and not is_students else report


@contextlib.contextmanager
def _names_put_back(namespace: dict[str, Any], tree: ast.Module, question: Question) -> Iterator[None]:
    """Undoes what the test does to names. A module that it imports stays, as it does in a notebook of nbgrader's."""
    before, nodes = dict(namespace), list(ast.walk(tree))
    names = {name for node in nodes for name in names_bound_by(node)}
    names |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del)}
    imported = {name for node in nodes if isinstance(node, ast.alias) for name in names_bound_by(node)}
    try:
        yield
    finally:
        for name in {*names, *_AT_HAND, TEST_RECORDER} - set(question.provides):
            if name in before:
                namespace[name] = before[name]
            elif name not in imported or not isinstance(namespace.get(name), types.ModuleType):
                namespace.pop(name, None)


@contextlib.contextmanager
def _figures_closed() -> Iterator[None]:
    """Closes the figures that the test opens, as Jupyter would. Otherwise the next cell would draw into them."""
    before = _open_figures()
    yield
    for number in _open_figures() - before:
        sys.modules["matplotlib.pyplot"].close(number)


def _open_figures() -> set[int]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    return set(pyplot.get_fignums()) if pyplot else set()


class _SurvivingBuiltins(ast.NodeTransformer):
    """Makes the author's `len(...)` survive a student's `len = 3`."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._lost = {name for name in vars(builtins) if name in namespace and not callable(namespace[name])}

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in self._lost:
            node.func = ast.parse(f"{TEST_RECORDER}.builtins.{node.func.id}", mode="eval").body
        return node


@dataclass(frozen=True)
class _Packed:
    """An operand whose report is already made."""

    report: Report


class _OperandRecorder:
    """What the kernel code of a test calls. judge/assertions/ writes those calls."""

    builtins = builtins

    def __init__(self) -> None:
        self.records: list[Report] = []
        self.line = 1
        self.last_value: Value = None
        self.stopped_at: tuple[int, BaseException] | None = None
        self.objection: BaseException | None = None
        self.sought: tuple[str, ...] = ()
        self._items_left = MAX_ITEMS
        self._overflowed: set[int] = set()
        self._shown = ""
        self._entered: set[int] = set()

    def reached(self, line: int) -> None:
        self.line = line

    def entered(self, line: int) -> None:
        self._entered.add(line)

    def require_entered(self, *lines: int) -> None:
        """Ends the solution's run of a test, with the lines of the functions and loops that must have run."""
        if missed := set(lines) - self._entered:
            self.line = min(missed)
            raise NeverRanError

    def report_absent(self, *names: str) -> None:
        """Ends the solution's run of a test. The reading's `output` then lists those of the names that are not set."""
        self.sought = names

    def record(self, number: int, *operands: object) -> None:
        if len(self.records) < MAX_RECORDS:
            self.records.append({"assertion": number, "parts": list(map(self._packed, operands))})
        elif number not in self._overflowed:
            self._overflowed.add(number)
            self.records.append({"assertion": number, "parts": [{"value": Node("too_large")} for _ in operands]})

    def _packed(self, operand: object) -> Report:
        if isinstance(operand, _Packed):
            return operand.report
        value = pack(operand, max(1, min(MAX_PACKED_ITEMS, self._items_left)))
        self._items_left -= len(leaves(value))
        return {"value": value}

    def attempt(self, operand: Callable[[], object]) -> object:
        """Evaluates an operand that `and` or `or` may never reach, and records an error in place of raising it."""
        try:
            return operand()
        except Exception as error:
            return _Packed({"failure": describe_error(error, self.line)})

    # The forms of an operand

    def truth(self, thing: object) -> object:
        return thing if thing is Ellipsis else bool(thing)

    def singleton(self, thing: object) -> object:
        """The operand of `is None` or `is True`. Anything large is replaced, as it need only be some other thing."""
        is_small = type(thing) in (type(None), bool, int, float, type(...)) or type(thing).__name__ in ("bool", "bool_")
        return thing if is_small else ()

    def members(self, container: Any) -> object:
        looks_at_keys = type(container).__name__ in ("DataFrame", "Series", "dict") and hasattr(container, "keys")
        return list(container.keys()) if looks_at_keys else container

    def bases(self, thing: object) -> list[str]:
        return list(map(type_name, type(thing).__mro__))

    def meaning(self, thing: object) -> object:
        return _Packed({"value": capture(thing.__name__ if isinstance(thing, type) else thing)})

    # Assertions that the kernel decides

    @contextlib.contextmanager
    def asserting(self, number: int) -> Iterator[None]:
        """Stands around an assertion, to note that the test stopped there."""
        try:
            yield
        except BaseException as error:
            self.stopped_at = (number, error)
            raise

    @contextlib.contextmanager
    def objecting(self, number: int) -> Iterator[None]:
        """Stands around a `raise` of the test's own."""
        try:
            yield
        except BaseException as error:
            self.stopped_at, self.objection = (number, error), error
            raise

    def honest(self, thing: Any) -> object:
        """Passes an operand on, but fails the assertion if it is a placeholder or claims to equal everything."""
        equals_everything = False
        with contextlib.suppress(Exception):
            equals_everything = not hasattr(thing, "shape") and (thing == object()) is True
        with contextlib.suppress(Exception):
            equals_everything |= type(thing).__module__ == "__main__" and thing.__contains__(object()) is True
        if equals_everything or thing is Ellipsis:
            raise AssertionError
        return thing

    def raises(self, wanted: Any, function: Any = None, *args: Any, **kwargs: Any) -> Any:
        """pytest's `raises` and unittest's `assertRaises`, as a context or with a function to call."""
        context = _ExpectedError(wanted, kwargs.pop("match", None))
        if function is None:
            return context
        with context:
            function(*args, **kwargs)
        return context

    # Doctests, runners and scores

    @contextlib.contextmanager
    def example(self, number: int, expects_error: bool) -> Iterator[None]:
        """Stands around an example of a doctest, and records what it prints, shows and raises."""
        printed, error, self._shown = Printed(), "", ""
        try:
            with contextlib.redirect_stdout(printed):
                yield
        except Exception as raised:
            if not expects_error or isinstance(raised, NameError | NotImplementedError):
                raise
            error = traceback.format_exception_only(raised)[-1].removeprefix("__main__.")
        self.record(number, (printed.text, self._shown, error))

    def show(self, thing: object) -> None:
        self._shown = "" if thing is None else f"{thing!r}\n"

    def run_with_pytest(self, /, **definitions: object) -> None:
        from checker.kernel.with_pytest import run_with_pytest

        run_with_pytest(definitions)

    def require_success(self, result: Any) -> Any:
        """Fails the test if this is a result of unittest, doctest or pytest, unless tests ran and all passed."""
        match type(result).__module__.partition(".")[0], type(result).__name__:
            case "unittest", "TestProgram":
                self.require_success(result.result)
            case "unittest", "TestResult" | "TextTestResult":
                if not result.wasSuccessful() or not result.testsRun or result.skipped:
                    raise AssertionError
            case "doctest", "TestResults" if result.failed or not result.attempted:
                raise AssertionError
            case "pytest" | "_pytest", "ExitCode" if result:
                raise AssertionError
        return result

    def function_giving(self, result: object) -> Callable[..., object]:
        """A wrong function, on which `check validate` tries the test. It also spoils the data that it is given."""

        def wrong(*arguments: Any, **options: Any) -> object:
            for argument in (*arguments, *options.values()):
                if isinstance(argument, list | dict | set):
                    argument.clear()
                elif type(argument).__name__ in ("ndarray", "Series", "DataFrame"):
                    argument[:] = -1
            return result

        return wrong

    def score(self, thing: object) -> None:
        self.last_value = capture(thing, 1000)


class _ExpectedError:
    """A context that must end in an error of the wanted type."""

    def __init__(self, wanted: Any, pattern: str | None) -> None:
        self._wanted, self._pattern = wanted, pattern

    def __enter__(self) -> "_ExpectedError":
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: object) -> bool:
        if error is None:
            raise type(NO_ERROR_RAISED, (AssertionError,), {})
        # These come from code that is not written yet, so they count only where the test names them.
        is_unwritten = kind in (NameError, NotImplementedError)
        wanted = self._wanted if isinstance(self._wanted, tuple) else (self._wanted,)
        if not isinstance(error, wanted) or (is_unwritten and kind not in wanted):
            return False
        self.type, self.value, self.exception = kind, error, error
        return self._pattern is None or self.match(self._pattern)

    def match(self, pattern: str) -> bool:
        if not re.search(pattern, str(self.value)):
            raise AssertionError
        return True
