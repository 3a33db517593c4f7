"""The `check` command: parse, call, print. Commands import what they need when they run."""

import atexit
import gc
import io
import os
import signal
import sys
import warnings
from typing import NoReturn

import typer

from checker.cli import author, student, teacher
from checker.errors import Fault, Unusable

_EXIT_UNUSABLE = 2  # the user can mend it
_EXIT_FAULT = 3  # the checker or the machine failed
_OBJECTS_BETWEEN_COLLECTIONS = 50_000

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(student.status)
for commands in (student.commands, teacher.commands, author.commands):
    app.add_typer(commands)


def main() -> None:
    """Run the command. An exception becomes a message and an exit status, not a traceback."""
    _prepare_process()
    try:
        app(prog_name="check")
    except Unusable as error:
        _stop(_EXIT_UNUSABLE, *error.args)
    except OSError as error:
        status = _EXIT_UNUSABLE if error.filename else _EXIT_FAULT
        _stop(status, f"Cannot use {error.filename or 'a file'}: {error.strerror or error}.")
    except Exception as error:
        if os.environ.get("CHECK_DEBUG"):
            raise
        reason = str(error) if isinstance(error, Fault) else f"{type(error).__name__}: {error}"
        _stop(_EXIT_FAULT, f"The checker failed, so there is no verdict. {reason}", "Set CHECK_DEBUG=1 to see where.")


def _prepare_process() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # not every terminal can show every character
    warnings.simplefilter("ignore")  # parsing a student's code can warn, and would quote it
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    # Loading libraries makes many objects and no garbage, and at the exit none is worth collecting.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def _stop(status: int, *lines: str) -> NoReturn:
    from checker.grade.terminal import say

    say(*lines, error=True)
    sys.exit(status)
