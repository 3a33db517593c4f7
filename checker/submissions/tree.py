"""Files and folders that are read only when needed, from a disk or from an archive."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from checker.errors import Unusable
from checker.records.notebook import Files, Notebook, Submission
from checker.submissions.notebooks import MAX_BYTES, read_notebook

MAX_OWN_BYTES = 100 * 2**20
MAX_OWN_FILES = 2000
MAX_DEPTH = 20
_CLUTTER = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini", "node_modules", "site-packages")


@dataclass(frozen=True)
class File:
    name: str
    size: int
    read: Callable[[], bytes]  # raises Unusable


@dataclass(frozen=True)
class Folder:
    name: str
    entries: "Callable[[], Sequence[File | Folder]]"


def is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


def refused(name: str, reason: str) -> File:
    """A file that says why it cannot be read, so that it costs nobody else."""

    def read() -> bytes:
        raise Unusable(reason)

    return File(name, 0, read)


def on_disk(path: Path, without: Collection[Path] = ()) -> File | Folder:
    """Links below `path` are never followed: a student's could lead to the reference."""
    name = unicodedata.normalize("NFC", path.name.encode(errors="replace").decode())

    def entries() -> list[File | Folder]:
        try:
            children = sorted(child for child in path.iterdir() if not is_clutter(child.name))
            return [
                refused(child.name, f"{child.name} is a link, not a file.")
                if child.is_symlink()
                else on_disk(child, without)
                for child in children
                if child not in without
            ]
        except OSError as error:
            return [refused(f"{name}.ipynb", f"{name} cannot be read: {error.strerror}.")]

    if path.is_dir():
        return Folder(name, entries)
    if not path.is_file():
        return refused(name, f"{name} is not an ordinary file.")
    return File(name, path.stat().st_size, partial(_read, path))


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Unusable(f"{path.name} cannot be read: {error.strerror}.") from None


def walk(entry: File | Folder, prefix: str = "") -> Iterator[tuple[str, File]]:
    if isinstance(entry, File):
        yield prefix + entry.name, entry
    elif prefix.count("/") < MAX_DEPTH:
        for child in entry.entries():
            yield from walk(child, f"{prefix}{entry.name}/")


def notebook_in(file: File) -> Notebook:
    if file.size > MAX_BYTES:
        raise Unusable(f"{file.name} is past the limit of {MAX_BYTES >> 20} MB. Clear its outputs and save it.")
    return read_notebook(file.name, file.read())


def submission(notebook: Notebook, beside: Sequence[File | Folder]) -> Submission:
    return Submission(notebook, _mentioned("\n".join(cell.source for cell in notebook.code), list(beside)))


def submission_at(path: Path, without: Collection[Path] = ()) -> Submission:
    file, folder = on_disk(path), on_disk(path.parent.resolve(), without)
    if not path.exists():
        raise Unusable(f"There is no file {path}.")
    if isinstance(file, Folder) or isinstance(folder, File):
        raise Unusable(f"{path} is a folder. Name the notebook in it.")
    return submission(notebook_in(file), [entry for entry in folder.entries() if entry.name != file.name])


def _mentioned(code: str, beside: list[File | Folder]) -> Files:
    """What the code names, and what those modules name in turn. A Downloads folder holds much else."""
    content: dict[str, bytes] = {}
    room = MAX_OWN_BYTES
    while wanted := _named_in(code, beside):
        beside, code = [entry for entry in beside if entry not in wanted], ""
        files = (found for entry in wanted for found in walk(entry))
        for name, file in islice(files, MAX_OWN_FILES - len(content)):
            if file.size > room:
                continue
            try:
                content[name] = file.read()
            except Unusable:
                continue  # the cell that needs it will say so
            room -= file.size
            if name.endswith((".py", ".ipynb")):
                code += content[name].decode(errors="replace")
    return Files(content)


def _named_in(code: str, entries: list[File | Folder]) -> set[File | Folder]:
    if not entries:
        return set()
    words = set(re.findall(r"\w+", code))
    # A name may be put together as the code runs, so any mention of `.csv` brings the CSV files.
    endings = set(re.findall(r"[}*\"'](\.\w+)[\"']", code)) - {".py", ".ipynb"}
    return {
        entry
        for entry in entries
        if (entry.name.removesuffix(".py") in words or ("." in entry.name and entry.name in code))
        or (isinstance(entry, Folder) and not entry.name.isidentifier() and entry.name in code)
        or Path(entry.name).suffix in endings
    }
