"""Describes an exception as plain data."""

import traceback
from typing import Any

from checker.guest import Report

QUESTION_FILE = "<answer>"  # the file name that a question's expression is compiled under
MAX_TYPE_CHARACTERS = 100
MAX_MESSAGE_CHARACTERS = 300


def describe_error(error: BaseException, line: int | None = None) -> Report:
    """The fields of a Failure."""
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    return {
        "cause": "memory" if isinstance(error, MemoryError) else "exception",
        "line": line,
        "type": type(error).__name__[:MAX_TYPE_CHARACTERS],
        "bases": [base.__name__[:MAX_TYPE_CHARACTERS] for base in type(error).__mro__],
        "message": _first_line_of(error),
        "errno": error.errno if isinstance(error, OSError) and type(error.errno) is int else None,
        "missing_name": _name_in(error) if isinstance(error, NameError) else None,
        "missing_module": _name_in(error) if isinstance(error, ModuleNotFoundError) else None,
        "is_from_call": QUESTION_FILE in files and files[-1] != QUESTION_FILE,
    }


def _name_in(error: NameError | ImportError) -> str | None:
    return error.name[:MAX_MESSAGE_CHARACTERS] if isinstance(error.name, str) else None


def _first_line_of(error: BaseException) -> str:
    try:
        message = str(error.msg if isinstance(error, SyntaxError) else error)
    except Exception:  # its own __str__ is broken
        return ""
    return message.strip().partition("\n")[0][:MAX_MESSAGE_CHARACTERS].encode(errors="replace").decode()


def line_in_cell(error: BaseException, namespace: dict[str, Any], code: str) -> int | None:
    """The line of the cell that was running when the error was raised."""
    lines = (line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_globals is namespace)
    line = next(lines, error.lineno if isinstance(error, SyntaxError) else None)
    return line and line + _lines_before_python(code)


def _lines_before_python(code: str) -> int:
    """IPython numbers from the first line that is neither blank nor a cell magic."""
    body = code.lstrip().partition("\n")[2] if code.lstrip().startswith("%%") else code
    return code[: len(code) - len(body.lstrip())].count("\n")
