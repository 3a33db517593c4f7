"""Answers questions from a notebook's namespace, in a headless kernel or a live one."""

import ast
import builtins
import contextlib
import copy
import importlib
import itertools
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from checker.kernel import Report
from checker.kernel.cells import IncidentLog, Printed
from checker.kernel.predicting import predictions_of
from checker.kernel.question import Question
from checker.kernel.reports import QUESTION_FILE, describe_error
from checker.kernel.testing import USUAL_IMPORTS, run_test
from checker.values import Node
from checker.values.capture import MAX_ITEMS, capture
from checker.values.exact import pack, unpack_json

MAX_INPUTS = 2000
# Data that is copied when it is an argument. Other objects are not, so that `transfer(a, b)` can show in `a.balance`.
_DATA_TYPES = (
    "list", "tuple", "dict", "set", "deque", "bytearray", "Counter", "defaultdict", "OrderedDict",
    "ndarray", "Series", "DataFrame",
)  # fmt: skip

_Outcome = tuple[Report, BaseException | None]  # a reading, and the error that it tells of


def answer_questions(
    namespace: dict[str, Any], questions: Iterable[Question], log: IncidentLog | None = None, max_items: int = MAX_ITEMS
) -> dict[str, Report]:
    """A reading for each question, by its id. A variable that was never set has none; `max_items` is for those."""
    readings = {}
    for question in questions:
        if question.is_call:
            report, error = _WAYS_TO_ASK[question.kind](namespace, question)
            readings[question.id] = report | {"incidents": (log or IncidentLog()).take(error)}
        elif question.is_variable and question.code in namespace:
            readings[question.id] = {"value": capture(namespace[question.code], max_items)}
    return readings


def _evaluate(namespace: dict[str, Any], question: Question) -> _Outcome:
    return _observed(lambda: _value_of(question.code, namespace, question.arguments), question.keeps_output)


def _predict(namespace: dict[str, Any], question: Question) -> _Outcome:
    return _observed(
        lambda: predictions_of(_value_of(question.code, namespace), question.inputs, question.kind, namespace), False
    )


def _pack_exactly(namespace: dict[str, Any], question: Question) -> _Outcome:
    return {"value": pack(namespace[question.code]) if question.code in namespace else Node("opaque")}, None


def _call_on_inputs(namespace: dict[str, Any], question: Question) -> _Outcome:
    """Calls a function on each tuple of arguments.

    The reading's parts are what the calls gave, and its value is the inputs, if they were worked out here.
    """
    try:
        function, inputs = _value_of(question.code, namespace), _inputs(namespace, question)
    except BaseException as error:
        return {"failure": describe_error(error)}, error
    packed = None if question.packed_inputs else Node("sequence", tuple(map(pack, inputs)), type="list")
    parts = []
    for arguments in inputs:
        call = partial(_call_with_copies, function, arguments)
        report, stopped_by = _observed(call, question.keeps_output, MAX_ITEMS // len(inputs))
        if isinstance(stopped_by, KeyboardInterrupt | MemoryError):
            return {"failure": report["failure"]}, stopped_by
        parts.append(report)
    return {"value": packed, "parts": parts}, None


def _inputs(namespace: dict[str, Any], question: Question) -> list[tuple[object, ...]]:
    found = unpack_json(question.packed_inputs) if question.packed_inputs else _value_of(question.inputs, namespace)
    inputs = [item if isinstance(item, tuple) else (item,) for item in itertools.islice(found, MAX_INPUTS + 1)]
    if not 0 < len(inputs) <= MAX_INPUTS:
        raise ValueError(f"`inputs` must give from 1 to {MAX_INPUTS:,} tuples of arguments")
    return inputs


def _call_with_copies(function: Callable[..., object], arguments: tuple[object, ...]) -> object:
    by_position: dict[str, Any] = {str(position): argument for position, argument in enumerate(arguments)}
    return function(*(by_position | _copies_of_data(by_position, by_position)).values())


def _value_of(code: str, namespace: dict[str, Any], arguments: Iterable[str] = ()) -> Any:
    tree = ast.parse(code, mode="eval")
    scope = _scope_for(tree, namespace)
    return eval(compile(tree, QUESTION_FILE, "eval"), scope | _copies_of_data(scope, arguments))


def _observed(call: Callable[[], object], keeps_output: bool, max_items: int = MAX_ITEMS) -> _Outcome:
    """Makes the call, and reports its value or its failure, and what it printed."""
    printed, stopped_by = Printed(keeps_output), None
    try:
        with contextlib.redirect_stdout(printed):
            result = call()
    except BaseException as error:
        stopped_by = error
    report = {"value": capture(result, max_items)} if stopped_by is None else {"failure": describe_error(stopped_by)}
    return report | {"printed": printed.saw_output, "output": printed.text if keeps_output else None}, stopped_by


def _scope_for(expression: ast.AST, namespace: dict[str, Any]) -> dict[str, Any]:
    """The student's names, with those that the author relies on put right."""
    scope = dict(namespace)
    for node in ast.walk(expression):
        match node:
            case ast.Call(func=ast.Name(id=name)) if hasattr(builtins, name) and not callable(scope.get(name)):
                scope.pop(name, None)  # the author's `len(...)` must survive a student's `len = 3`
            case ast.Attribute(value=ast.Name(id=name)) if name in USUAL_IMPORTS:
                scope[name] = importlib.import_module(USUAL_IMPORTS[name])
    return scope


def _copies_of_data(scope: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Copies those names that hold data, so that no later question sees what a function does to its arguments."""
    copies = {}
    for name in names:
        if type(scope.get(name)).__name__ in _DATA_TYPES:
            with contextlib.suppress(TypeError):  # it holds something that cannot be copied, such as an open file
                copies[name] = copy.deepcopy(scope[name])
    return copies


_WAYS_TO_ASK = {
    "value": _evaluate,
    "inputs": _call_on_inputs,
    "test": run_test,
    "exact": _pack_exactly,
    "predictions": _predict,
    "scores": _predict,
}
