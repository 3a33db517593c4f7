"""A release for Colab: a zip of the course and this package, and starters whose first cell brings that zip."""

import re
from collections.abc import Iterable, Mapping

import nbformat

from checker.disk.own_wheel import own_wheel
from checker.disk.zipping import zipped
from checker.records.course_layout import FOR_COLAB, IN_ZIP, STARTERS
from checker.syntax.check_cells import is_check_cell
from checker.syntax.setup_cell import setup_cell_for_colab

# Python runs a zip's __main__.py. pip keeps each library that is there already, so the kernel needs no restart.
_INSTALLER = """\
import importlib, pathlib, subprocess, sys, tempfile, zipfile

with zipfile.ZipFile(pathlib.Path(__file__).parent) as archive, tempfile.TemporaryDirectory() as folder:
    wheel = archive.extract({wheel!r}, folder)
    pip = subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", wheel], capture_output=True, text=True)
if pip.returncode:
    raise RuntimeError("check could not be installed.\\n" + pip.stderr)
importlib.invalidate_caches()
"""


def zip_name(title: str) -> str:
    return f"{re.sub('[^a-z0-9]+', '-', title.lower()).strip('-')[:60] or 'course'}.zip"


def colab_files(
    release: Mapping[str, bytes], title: str, notebooks: Iterable[str], url: str | None
) -> dict[str, bytes]:
    """By their paths in the release. `url` is where the teacher will put the zip."""
    wheel, content = own_wheel()
    inside = {f"{IN_ZIP}/{name}": data for name, data in release.items()}
    files = {
        zip_name(title): zipped({"__main__.py": _INSTALLER.format(wheel=wheel).encode(), wheel: content, **inside})
    }
    setup = setup_cell_for_colab(title, zip_name(title), url)
    for notebook in (notebook for notebook in notebooks if notebook.endswith(".ipynb")):
        files[notebook] = _with_setup(release[f"{STARTERS}/{notebook}"], setup)
    return {f"{FOR_COLAB}/{name}": data for name, data in files.items()}


def _with_setup(starter: bytes, setup: str) -> bytes:
    """A starter that the teacher has edited may have other code in its first cell, which then stays."""
    document = nbformat.reads(starter.decode("utf-8-sig"), 4)
    first = next((cell for cell in document.cells if cell.cell_type == "code"), None)
    if first and is_check_cell(first.source) and "check.setup(" in first.source:
        first.source = setup
    else:
        document.cells.insert(0, nbformat.v4.new_code_cell(setup, id="setup-for-colab"))
        if document.nbformat_minor < 5:  # its cells have no ids
            del document.cells[0]["id"]
    return f"{nbformat.writes(document)}\n".encode()
