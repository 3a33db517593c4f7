"""Answers questions from a notebook's namespace, in a headless kernel or a live one."""

import ast
import builtins
import contextlib
import copy
import importlib
import io
from collections.abc import Iterable
from typing import Any

from checker.guest import Report
from checker.guest.failures import QUESTION_FILE, describe_error
from checker.guest.surroundings.incidents import IncidentLog
from checker.records.question import Question
from checker.values.capture import capture

_USUAL_IMPORTS = {"np": "numpy", "pd": "pandas"}
# Data that is copied when it is an argument. Other objects are not, so that `transfer(a, b)` can show in `a.balance`.
_DATA_TYPES = (
    "list", "tuple", "dict", "set", "deque", "bytearray", "Counter", "defaultdict", "OrderedDict",
    "ndarray", "Series", "DataFrame",
)  # fmt: skip


def answer_questions(
    namespace: dict[str, Any], questions: Iterable[Question], log: IncidentLog | None = None
) -> dict[str, Report]:
    """A reading for each question, by its id. A variable that was never set has none."""
    readings = {}
    for question in questions:
        if not question.is_variable:
            readings[question.id] = _evaluate(namespace, question, log or IncidentLog())
        elif question.code in namespace:
            readings[question.id] = {"value": capture(namespace[question.code])}
    return readings


class _OutputDetector(io.StringIO):
    """Notes that there was output, and keeps none of it."""

    saw_output = False

    def write(self, text: str) -> int:
        self.saw_output = True
        return len(text)


def _evaluate(namespace: dict[str, Any], question: Question, log: IncidentLog) -> Report:
    tree = ast.parse(question.code, mode="eval")
    output = _OutputDetector()
    try:
        scope = _scope_for(tree, namespace)
        scope |= _copies_of_data(scope, question.arguments)
        with contextlib.redirect_stdout(output):
            result = eval(compile(tree, QUESTION_FILE, "eval"), scope)
    except BaseException as error:
        return {"failure": describe_error(error), "printed": output.saw_output, "incidents": log.take(error)}
    return {"value": capture(result), "printed": output.saw_output, "incidents": log.take(None)}


def _scope_for(expression: ast.AST, namespace: dict[str, Any]) -> dict[str, Any]:
    """The student's names, with those that the author relies on put right."""
    scope = dict(namespace)
    for node in ast.walk(expression):
        match node:
            case ast.Call(func=ast.Name(id=name)) if hasattr(builtins, name) and not callable(scope.get(name)):
                scope.pop(name, None)  # the author's `len(...)` must survive a student's `len = 3`
            case ast.Attribute(value=ast.Name(id=name)) if name in _USUAL_IMPORTS:
                scope[name] = importlib.import_module(_USUAL_IMPORTS[name])
    return scope


def _copies_of_data(scope: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """A function may alter its arguments, which later questions must not see."""
    copies = {}
    for name in names:
        if type(scope.get(name)).__name__ in _DATA_TYPES:
            with contextlib.suppress(TypeError):  # it holds something that cannot be copied, such as an open file
                copies[name] = copy.deepcopy(scope[name])
    return copies
