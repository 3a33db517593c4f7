"""What a live check takes from IPython, and how it shows its lines there. All of it also works in plain Python."""

import html
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from checker.guest.failures import MAX_MESSAGE_CHARACTERS
from checker.records.notebook import Cell, Notebook
from checker.records.observation import Failure

_COLOURS = {"green": "#1a7f37", "red": "#cf222e", "yellow": "#bf8700", "cyan": "#0969da", "magenta": "#8250df"}
_STYLES = {name: f"border-left: 4px solid {code}" for name, code in _COLOURS.items()} | {"bold": "font-weight: bold"}


def shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def starting_folders() -> list[Path]:
    """The folder in which the kernel started, if there is a kernel."""
    return [Path(shell().starting_dir)] if shell() else []


def cells_run_so_far() -> Notebook:
    """Each is numbered as the notebook shows it: by its execution count."""
    inputs = getattr(getattr(shell(), "history_manager", None), "input_hist_raw", ())
    cells = tuple(Cell(number=count, source=code) for count, code in enumerate(inputs) if count > 0)
    return Notebook(name="this notebook", cells=cells)


def errors_so_far() -> dict[int, Failure]:
    """By execution count. Older versions of IPython keep none."""
    failures = {}
    for count, error in getattr(getattr(shell(), "history_manager", None), "exceptions", {}).items():
        message = str(error["evalue"]).partition("\n")[0][:MAX_MESSAGE_CHARACTERS]
        undefined = re.fullmatch(r"name '(\w+)' is not defined", message)
        missing_name = undefined[1] if undefined else None
        failures[count] = Failure(cause="exception", type=error["ename"], message=message, missing_name=missing_name)
    return failures


def show(lines: Sequence[tuple[str, str]]) -> None:
    """Each line is a text and its style."""
    text = "\n".join(line for line, _ in lines)
    if not hasattr(shell(), "kernel"):
        print(text)
        return
    blocks = (
        f'<div class="tex2jax_ignore mathjax_ignore" style="padding: 3px 10px; {_STYLES.get(style, "")}">'
        f"{html.escape(line)}</div>"
        for line, style in lines
    )
    from IPython.display import display

    display({"text/plain": text, "text/html": "".join(blocks)}, raw=True)
