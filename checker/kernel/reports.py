"""Writes what a kernel reports: an exception or a warning as plain data, and a whole report as JSON."""

import dis
import itertools
import json
import os
import traceback
from collections.abc import Iterable, Iterator
from functools import partial
from types import FrameType, TracebackType
from typing import Any

from checker.kernel import Report
from checker.notebooks.parsing import lines_before_python
from checker.values import Buffered, Node
from checker.values.buffers_in_json import Store, to_json

QUESTION_FILE = "<answer>"  # the file name that a question's expression is compiled under
MAX_TYPE_CHARACTERS = 100
MAX_MESSAGE_CHARACTERS = 300
MAX_FRAMES = 8


def describe_error(error: BaseException, line: int | None = None) -> Report:
    """The error or warning as the fields of a Failure."""
    stack = list(traceback.walk_tb(error.__traceback__))
    files = [frame.f_code.co_filename for frame, _ in stack]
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
        "is_deliberate": _is_deliberate(error),
        "end_column": _end_column(error),
        "frames": own_frames(stack),
    }


def _steps(error: BaseException) -> Iterator[TracebackType]:
    step = error.__traceback__
    while step:
        yield step
        step = step.tb_next


def _is_deliberate(error: BaseException) -> bool:
    """Whether the code's own `raise` made the error. The TypeError for `raise "some text"` is Python's."""
    steps = list(_steps(error))
    if not steps or _first_line_of(error) == "exceptions must derive from BaseException":
        return False
    code, position = steps[-1].tb_frame.f_code.co_code, steps[-1].tb_lasti
    return code[position : position + 1] == bytes([dis.opmap["RAISE_VARARGS"]])


def _end_column(error: BaseException) -> int | None:
    """In `Account(5).take(9)`, 10 if the constructor raised the error, and 18 if the method did."""
    for step in _steps(error):
        if step.tb_frame.f_code.co_filename == QUESTION_FILE:
            positions = itertools.islice(step.tb_frame.f_code.co_positions(), step.tb_lasti // 2, None)
            return next((end_column for *_, end_column in positions), None)
    return None


def line_in_cell(error: BaseException, namespace: dict[str, Any], code: str) -> int | None:
    """The line of the cell that was running when the error was raised."""
    lines = (line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_globals is namespace)
    line = next(lines, error.lineno if isinstance(error, SyntaxError) else None)
    return line and line + lines_before_python(code)


def own_frames(stack: Iterable[tuple[FrameType, int]]) -> list[Report]:
    """The frames that lie in the notebook's functions or the modules beside it. `stack` has the outermost first."""
    frames = [{"owner": owner, "line": line} for frame, line in stack if line and (owner := _owner_of(frame))]
    return frames[-MAX_FRAMES:]


def _owner_of(frame: FrameType) -> str | None:
    """The notebook's name for the function or its class, or the file of a module beside the notebook."""
    code, module = frame.f_code, frame.f_globals.get("__name__")
    if module == "__main__" and frame.f_globals.get("__package__") != __package__:  # the kernel starts as __main__ too
        name = code.co_qualname.partition(".")[0]
        return name[:MAX_TYPE_CHARACTERS] if name.isidentifier() and code.co_filename != QUESTION_FILE else None
    is_beside_notebook = code.co_filename.endswith(f"{os.sep}work{os.sep}{module}.py")
    return f"{module}.py"[:MAX_TYPE_CHARACTERS] if is_beside_notebook else None


def _name_in(error: NameError | ImportError) -> str | None:
    return error.name[:MAX_MESSAGE_CHARACTERS] if isinstance(error.name, str) else None


def _first_line_of(error: BaseException) -> str:
    try:
        message = str(error.msg if isinstance(error, SyntaxError) else error)
    except Exception:  # its own __str__ is broken
        return ""
    return message.strip().partition("\n")[0][:MAX_MESSAGE_CHARACTERS].encode(errors="replace").decode()


def as_json(report: Report, store: Store | None = None) -> str:
    """The report as text. With a `store`, the buffers of its large values go there, to travel beside it as frames."""
    return json.dumps(report, default=partial(_fields_of, store))


def _fields_of(store: Store | None, part: Node | Buffered) -> Report:
    """What stands for a part of a value in JSON. A Node is written without its empty fields."""
    return (
        to_json(part, store) if isinstance(part, Buffered) else {name: own for name, own in vars(part).items() if own}
    )


def in_frames(frames: list[bytes]) -> Store:
    """A store that keeps buffers in this list, and names them by their position. Each can be fetched only once."""

    def keep(data: bytes) -> str:
        frames.append(data)
        return str(len(frames) - 1)

    def fetch(name: str) -> bytes:
        data, frames[int(name)] = frames[int(name)], b""
        return data

    return Store(keep, fetch)
