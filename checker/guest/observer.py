"""Reads answers out of a namespace without changing it."""

import ast
import builtins
import contextlib
import copy
import importlib
import io
import os
import sys
import traceback
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from checker.values import Value
from checker.values.capture import capture

HISTORY_ITEMS = 5000  # after each cell, only small values are worth copying
_USUAL_IMPORTS = {"np": "numpy", "pd": "pandas"}
_COPIED = ("list", "dict", "set", "ndarray", "Series", "DataFrame")

Report = dict[str, Any]


class _Printed(io.StringIO):
    """Notes that there was output, and keeps none of it."""

    happened = False

    def write(self, text: str) -> int:
        self.happened = True
        return len(text)


class Observer:
    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names = tuple(names)
        self.seen: dict[str, tuple[int, Value]] = {}

    def changes(self, namespace: dict[str, Any], code: str) -> dict[str, Report]:
        """The watched names that the cell set or altered."""
        changed = {}
        for name in self.names:
            if name not in namespace:
                continue
            before = self.seen.get(name)
            if before is None or before[0] != id(namespace[name]) or name in code:
                self.seen[name] = id(namespace[name]), capture(namespace[name], HISTORY_ITEMS)
                if self.seen[name] != before:
                    changed[name] = {"value": self.seen[name][1]}
        return changed


def read(namespace: dict[str, Any], expressions: Iterable[str]) -> dict[str, Report]:
    return {
        expression: {"value": capture(namespace[expression])}
        if expression.isidentifier()
        else _evaluate(namespace, expression)
        for expression in expressions
        if expression in namespace or not expression.isidentifier()
    }


def _evaluate(namespace: dict[str, Any], expression: str) -> Report:
    tree = ast.parse(expression, mode="eval")
    scope = dict(namespace)
    printed = _Printed()
    try:
        for node in ast.walk(tree):
            match node:
                # The author's `len(...)` must survive a student's `len = 3`.
                case ast.Call(func=ast.Name(id=name)) if hasattr(builtins, name) and not callable(scope.get(name)):
                    scope.pop(name, None)
                case ast.Attribute(value=ast.Name(id=name)) if name in _USUAL_IMPORTS:
                    scope[name] = importlib.import_module(_USUAL_IMPORTS[name])
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
            for name in (argument.id for argument in call.args if isinstance(argument, ast.Name)):
                if type(scope.get(name)).__name__ in _COPIED:  # a function may alter its argument
                    scope[name] = copy.deepcopy(scope[name])
        with contextlib.redirect_stdout(printed):
            result = eval(compile(tree, "<answer>", "eval"), scope)
    except BaseException as error:
        return {"failure": failure(error)}
    return {"value": capture(result), "printed": printed.happened}


def installed_modules(known: Collection[str]) -> list[str]:
    """The modules that were loaded since, in order, but for the notebook's own."""
    box = str(Path(os.environ["TMPDIR"]).parent)
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
    return [name for name, file in files.items() if name not in known and file and not file.startswith(box)]


def failure(error: BaseException, line: int | None = None) -> Report:
    try:
        message = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:
        message = ""
    name = error.name if isinstance(error, NameError) else None
    return {
        "cause": "memory" if isinstance(error, MemoryError) else "exception",
        "type": type(error).__name__[:100],
        "message": message.strip().split("\n")[0][:300].encode(errors="replace").decode(),
        "line": line,
        "name": name if isinstance(name, str) else None,
    }


def line_in_cell(error: BaseException, namespace: dict[str, Any], code: str) -> int | None:
    lines = (line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_globals is namespace)
    line = next(lines, error.lineno if isinstance(error, SyntaxError) else None)
    # IPython numbers from the first line that is neither blank nor a cell magic.
    body = code.lstrip().partition("\n")[2] if code.lstrip().startswith("%%") else code
    return line and line + code[: len(code) - len(body.lstrip())].count("\n")
