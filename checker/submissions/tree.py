"""Files and folders that are read only when needed, from a disk or from an archive."""

import contextlib
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

from checker.errors import Unusable
from checker.records.notebook import Files, Notebook, Submission
from checker.submissions.notebooks import MAX_BYTES, read_notebook

MAX_STUDENT_BYTES = 100 * 2**20
MAX_STUDENT_FILES = 2000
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
    entries: "Callable[[], Sequence[Entry]]"


Entry = File | Folder


def is_clutter(name: str) -> bool:
    """Whether an editor or an operating system made this file or folder."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


def refused(name: str, reason: str) -> File:
    """A file that raises the reason when it is read. The problem then affects only the student who handed it in."""

    def read() -> bytes:
        raise Unusable(reason)

    return File(name, 0, read)


def on_disk(path: Path, without: Collection[Path] = ()) -> Entry:
    """The file or folder at `path`, less the paths in `without`.

    Links inside a folder are never followed, because a student's link could lead to the reference.
    """
    name = unicodedata.normalize("NFC", path.name.encode(errors="replace").decode())

    def entries() -> list[Entry]:
        try:
            children = sorted(child for child in path.iterdir() if not is_clutter(child.name))
            return [_unless_link(child, without) for child in children if child not in without]
        except OSError as error:
            return [refused(f"{name}.ipynb", f"{name} cannot be read: {error.strerror}.")]

    if path.is_dir():
        return Folder(name, entries)
    if not path.is_file():
        return refused(name, f"{name} is not an ordinary file.")
    return File(name, path.stat().st_size, partial(_read, path))


def _unless_link(path: Path, without: Collection[Path]) -> Entry:
    if path.is_symlink():
        return refused(path.name, f"{path.name} is a link, not a file.")
    return on_disk(path, without)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Unusable(f"{path.name} cannot be read: {error.strerror}.") from None


def walk(entry: Entry, prefix: str = "") -> Iterator[tuple[str, File]]:
    """Every file in or below the entry, with its path."""
    if isinstance(entry, File):
        yield prefix + entry.name, entry
    elif prefix.count("/") < MAX_DEPTH:
        for child in entry.entries():
            yield from walk(child, f"{prefix}{entry.name}/")


def notebook_in(file: File) -> Notebook:
    if file.size > MAX_BYTES:
        raise Unusable(f"{file.name} is past the limit of {MAX_BYTES >> 20} MB. Clear its outputs and save it.")
    return read_notebook(file.name, file.read())


def submission_at(path: Path, without: Collection[Path] = ()) -> Submission:
    """The notebook at `path`, with the files beside it that it uses."""
    file, folder = on_disk(path), on_disk(path.parent.resolve(), without)
    if not path.exists():
        raise Unusable(f"There is no file {path}.")
    if isinstance(file, Folder) or isinstance(folder, File):
        raise Unusable(f"{path} is a folder. Name the notebook in it.")
    return with_files(notebook_in(file), [entry for entry in folder.entries() if entry.name != file.name])


def with_files(notebook: Notebook, beside: Sequence[Entry]) -> Submission:
    """Add the entries that the code names, and those that its modules name in turn.

    The rest is left out, because a notebook may lie in a folder such as Downloads.
    """
    content: dict[str, bytes] = {}
    wanted = _named_in("\n".join(cell.source for cell in notebook.code), beside)
    while wanted:
        beside = [entry for entry in beside if entry not in wanted]
        added = _read_within_limits(wanted, content)
        content |= added
        modules = [data.decode(errors="replace") for name, data in added.items() if name.endswith((".py", ".ipynb"))]
        wanted = _named_in("".join(modules), beside)
    return Submission(notebook, Files(content))


def _read_within_limits(entries: Collection[Entry], read_before: dict[str, bytes]) -> dict[str, bytes]:
    content = {}
    bytes_left = MAX_STUDENT_BYTES - sum(map(len, read_before.values()))
    files = chain.from_iterable(map(walk, entries))
    for name, file in islice(files, MAX_STUDENT_FILES - len(read_before)):
        if file.size <= bytes_left:
            with contextlib.suppress(Unusable):  # the cell that needs the file will fail, and say so
                content[name] = file.read()
                bytes_left -= file.size
    return content


def _named_in(code: str, entries: Sequence[Entry]) -> set[Entry]:
    if not entries:
        return set()
    words = set(re.findall(r"\w+", code))
    # A name may be put together as the code runs, so any mention of `.csv` brings the CSV files.
    endings = set(re.findall(r"[}*\"'](\.\w+)[\"']", code)) - {".py", ".ipynb"}

    def is_named(entry: Entry) -> bool:
        if entry.name.removesuffix(".py") in words or Path(entry.name).suffix in endings:
            return True
        is_several_words = "." in entry.name or (isinstance(entry, Folder) and not entry.name.isidentifier())
        return is_several_words and entry.name in code

    return set(filter(is_named, entries))
