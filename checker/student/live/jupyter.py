"""What a live check takes from IPython, and how it shows its lines there. All of it also works in plain Python."""

import contextlib
import html
import linecache
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from checker.errors import Unusable
from checker.kernel.observation import Failure
from checker.kernel.reports import MAX_MESSAGE_CHARACTERS, describe_error, line_in_cell
from checker.notebooks.cells import Notebook
from checker.notebooks.check_cells import without_installing
from checker.notebooks.reading import read_notebook

_COLOURS = {"green": "#1a7f37", "red": "#cf222e", "yellow": "#bf8700", "cyan": "#0969da", "magenta": "#8250df"}
_STYLES = {name: f"border-left: 4px solid {code}" for name, code in _COLOURS.items()} | {"bold": "font-weight: bold"}
_CODE = re.compile(r"`([^`\n]+)`")


def shell() -> Any:
    """IPython's shell, or None in plain Python."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def starting_folders() -> list[Path]:
    """The folder in which the kernel started, if there is a kernel."""
    return [Path(shell().starting_dir)] if shell() else []


def notebook_file() -> Path | None:
    """The saved file of this notebook, if the front end tells its name."""
    name = shell() and (shell().user_ns.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME"))
    paths = [Path(name), starting_folders()[0] / PureWindowsPath(name).name] if isinstance(name, str) else []
    return next((path for path in paths if path.is_file()), None)


def time_of_saving() -> int:
    """The time of this notebook's file, or 0. It is only compared with itself, since a server has its own clock."""
    try:
        file = notebook_file()
        return file.stat().st_mtime_ns if file else 0
    except OSError:
        return 0


def read_saved(file: Path | None) -> Notebook | None:
    """The cells of this file, or None if it has none or cannot be read."""
    try:
        notebook = read_notebook(file.name, file.read_bytes()) if file else None
    except (OSError, Unusable):
        return None
    return None if notebook is None or notebook.is_script else notebook


def cell_of_request() -> tuple[str | None, list[str]]:
    """The id of the cell that is running, and those of the cells that were deleted since the run before."""
    metadata = shell().kernel.get_parent().get("metadata") or {} if hasattr(shell(), "kernel") else {}
    return metadata.get("cellId") or metadata.get("colab", {}).get("cell_id"), metadata.get("deletedCells") or []


def number_of_runs() -> int:
    """How many cells have run, counting the one that is running."""
    return len(_inputs()) - 1


def inputs_after(count: int) -> dict[int, str]:
    """The code of each run after the one with this execution count, by its own count."""
    return {later: without_installing(code) for later, code in enumerate(_inputs()[count + 1 :], count + 1)}


def _inputs() -> Sequence[str]:
    """IPython's `In`, as it was typed. Its first item stands for no run."""
    return getattr(getattr(shell(), "history_manager", None), "input_hist_raw", [""])


def errors_so_far() -> dict[int, Failure]:
    """The errors that IPython remembers, by execution count."""
    errors = getattr(getattr(shell(), "history_manager", None), "exceptions", None)
    if errors is None:
        return _latest_error()
    failures = {}
    for count, error in errors.items():
        message = str(error["evalue"]).partition("\n")[0][:MAX_MESSAGE_CHARACTERS]
        undefined = re.fullmatch(r"name '(\w+)' is not defined", message)
        uncoloured = re.sub(r"\x1b\[[\d;]*m", "", "".join(error["traceback"]))
        line = re.search(rf"In ?\[{count}\], line (\d+)", uncoloured)
        failures[count] = Failure(
            cause="exception",
            line=int(line[1]) if line else None,
            type=error["ename"],
            bases=(error["ename"],),
            message=message,
            missing_name=undefined[1] if undefined else None,
        )
    return failures


def _latest_error() -> dict[int, Failure]:
    """Finds the cell of the latest error. Before its version 9, IPython keeps only that error, and not its cell."""
    error = getattr(sys, "last_value", None) if shell() else None
    if error is None:
        return {}
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__) if frame.f_globals is shell().user_ns)
    file = next((frame.f_code.co_filename for frame in frames), None) or getattr(error, "filename", None)
    source = "".join(linecache.getlines(str(file))).strip()
    for count, code in reversed(inputs_after(0).items()):
        if shell().transform_cell(code).strip() == source:
            return {count: Failure(**describe_error(error, line_in_cell(error, shell().user_ns, code)))}
    return {}


@contextlib.contextmanager
def on_display(notify: Callable[[object], None]) -> Iterator[None]:
    """Passes each object that a cell displays to `notify` too."""
    formatter = shell().display_formatter
    real_format = formatter.format

    def notifying_format(thing: object, *args: object, **kwargs: object) -> object:
        notify(thing)
        return real_format(thing, *args, **kwargs)

    formatter.format = notifying_format
    try:
        yield
    finally:
        formatter.format = real_format


def show(lines: Sequence[tuple[str, str]]) -> None:
    """Shows lines below the cell. Each is a text and its style, such as ("Check passed", "green")."""
    blocks = (
        f'<div class="tex2jax_ignore mathjax_ignore" style="padding: 3px 10px; {_STYLES.get(style, "")}">'
        f"{_CODE.sub(_as_code, html.escape(line))}</div>"
        for line, style in lines
    )
    _display("\n".join(line for line, _ in lines), {"text/html": "".join(blocks)})


def _as_code(quoted: re.Match[str]) -> str:
    return f"<code>{quoted[1]}</code>"


def show_markdown(paragraphs: Sequence[str]) -> None:
    """Shows Markdown below the cell. Outside backticks, an angle bracket is text."""
    escaped = (re.sub(r"(`[^`]*`)|<", lambda found: found[1] or "&lt;", text) for text in paragraphs)
    _display("\n".join(paragraphs), {"text/markdown": "\n\n".join(escaped)})


def _display(text: str, richer: dict[str, str]) -> None:
    if not hasattr(shell(), "kernel"):
        print(text)
        return
    from IPython.display import display

    display({"text/plain": text, **richer}, raw=True)
