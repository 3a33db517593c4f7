"""Writes and recognises the cells of a starter that only call `check`, or otter's `grader.check`.

The first of them is the set-up cell. It names the course, and on Colab it also brings the course and this package.
"""

import json
import re

CHECK_IMPORT = "from checker import check"

_TEXT = r'"(?:[^"\\\n]|\\.)*"'
_SETUP_CALL = rf"check\.setup\((?:{_TEXT}(?:, {_TEXT})?)?\)"
_CHECK_CALL = re.compile(rf"(check(\.hint|\.why|\.submit)?\([^()]*\)|{_SETUP_CALL})\s*(#.*)?")
_CHECKED = re.compile(r"""^[ \t]*(?:\w+\.)?check\([ \t]*["']?([^"'(),\n]+?)["']?[ \t]*\)""", re.MULTILINE)
_WHOLE_NUMBER = re.compile(r"[1-9][0-9]*")

_FROM_ADDRESS = """\
import importlib.metadata, runpy, urllib.request

if not any(importlib.metadata.distributions(name="notebook-check")):  # as on Colab
    urllib.request.urlretrieve(SOURCE, ZIP)
    runpy.run_path(ZIP)  # installs check

"""
_FROM_UPLOAD = """\
import importlib.metadata, pathlib, runpy

if not any(importlib.metadata.distributions(name="notebook-check")):  # as on Colab
    from google.colab import files

    print("Choose the file", ZIP)
    for content in files.upload().values():
        pathlib.Path(ZIP).write_bytes(content)
    runpy.run_path(ZIP)  # installs check

"""
_BLANKS = re.compile("SOURCE|ZIP")
_INSTALLING = re.compile(
    "|".join(_BLANKS.sub(lambda _: _TEXT, re.escape(way)) for way in (_FROM_ADDRESS, _FROM_UPLOAD))
)


def setup_cell(title: str) -> str:
    return f"{CHECK_IMPORT}\n\ncheck.setup({_quoted(title)})  # run this first"


def setup_cell_for_colab(title: str, zip_name: str, address: str | None) -> str:
    """A set-up cell that first downloads the zip and installs from it. Without an address, it asks for an upload."""
    texts = {"SOURCE": _quoted(address or zip_name), "ZIP": _quoted(zip_name)}
    installing = _BLANKS.sub(lambda blank: texts[blank[0]], _FROM_ADDRESS if address else _FROM_UPLOAD)
    return f"{installing}{CHECK_IMPORT}\n\ncheck.setup({_quoted(title)}, {texts['SOURCE']})  # run this first"


def without_installing(source: str) -> str:
    """Empties the lines that install this package. Where we run a notebook, it is there already."""
    found = _INSTALLING.match(source)
    return "\n" * found[0].count("\n") + source[found.end() :] if found else source


def check_cell(exercise: str) -> str:
    return f"{CHECK_IMPORT}\n\ncheck({as_argument(exercise)})"


def as_argument(exercise: str) -> str:
    """An exercise's id as it is written in a call: `4`, or `"1.10"` where it is not a plain number."""
    return exercise if _WHOLE_NUMBER.fullmatch(exercise) else _quoted(exercise)


def checked_in(source: str) -> list[str]:
    """The exercises that the code checks one by one."""
    return _CHECKED.findall(source) if "check(" in source else []


def only_checks(source: str) -> bool:
    """Whether the code does nothing but check exercises, in our way or in otter's."""
    lines = [line for line in source.split("\n") if line.strip() and not line.startswith(("#", CHECK_IMPORT))]
    return bool(lines) and all(map(_CHECKED.match, lines))


def is_check_cell(source: str) -> bool:
    """Whether this is one of the starter's own cells, which only import and call `check`."""
    lines = [line for line in without_installing(source).split("\n") if line.strip()]
    return lines[:1] == [CHECK_IMPORT] and all(map(_CHECK_CALL.fullmatch, lines[1:]))


def only_calls_check(source: str) -> bool:
    """The same, whether or not the cell imports `check` itself."""
    return is_check_cell(source) or is_check_cell(f"{CHECK_IMPORT}\n{source}")


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
