"""The `check` command: parse, call, print. Commands import what they need when they run."""

import io
import os
import signal
import sys
import warnings
from typing import NoReturn

import typer

from checker.cli import author, student, teacher
from checker.errors import Fault, Unusable

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(student.status)
for commands in (student.commands, teacher.commands, author.commands):
    app.add_typer(commands)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    warnings.simplefilter("ignore")  # parsing a student's code can warn, and would quote it
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="check")
    except Unusable as error:
        _stop(2, *error.args)
    except OSError as error:
        _stop(2 if error.filename else 3, f"Cannot use {error.filename or 'a file'}: {error.strerror or error}.")
    except Exception as error:
        if os.environ.get("CHECK_DEBUG"):
            raise
        reason = str(error) if isinstance(error, Fault) else f"{type(error).__name__}: {error}"
        _stop(3, f"The checker failed, so there is no verdict. {reason}", "Set CHECK_DEBUG=1 to see where.")


def _stop(status: int, *lines: str) -> NoReturn:
    from checker.reports.terminal import say

    say(*lines, error=True)
    sys.exit(status)
