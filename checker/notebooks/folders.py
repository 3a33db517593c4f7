"""A student's files, on a disk or in zip archives: listing them, and picking the notebooks and what those use.

A file is read only when it is needed. No archive is ever unpacked to disk, so nothing can land outside its place.
"""

import contextlib
import io
import re
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

from checker.errors import Unusable
from checker.notebooks.cells import Files, Notebook, Submission
from checker.notebooks.reading import MAX_BYTES, read_notebook

MAX_STUDENT_BYTES = 100 * 2**20
MAX_STUDENT_FILES = 2000
MAX_DEPTH = 20
MAX_ARCHIVE_ENTRIES = 100_000
MAX_INNER_ARCHIVE_BYTES = 200 * 2**20  # of an archive that is a student's, or inside another
MAX_BYTES_TO_INSPECT = 20 * 2**20  # of a file whose name does not say what it is

_CLUTTER = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini", "node_modules", "site-packages")
_NOTEBOOK = re.compile(r"\.(ipynb|py)( ?\(\d+\))?(\.txt|\.json)?$", re.IGNORECASE)
_PERHAPS_NOTEBOOK = re.compile(r"(\.json|\.txt|^[^.]*)$", re.IGNORECASE)  # browsers save notebooks under such names
_UTF8_FLAG = 0x800
_PASSWORD_FLAG = 0x1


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


def submission_at(path: Path, without: Collection[Path] = ()) -> Submission:
    """The notebook at `path`, with the files beside it that it uses."""
    file, folder = on_disk(path), on_disk(path.parent.resolve(), without)
    if not path.exists():
        raise Unusable(f"There is no file {path}.")
    if isinstance(file, Folder) or isinstance(folder, File):
        raise Unusable(f"{path} is a folder. Name the notebook in it.")
    return with_files(notebook_in(file), [entry for entry in folder.entries() if entry.name != file.name])


def notebook_in(file: File) -> Notebook:
    if file.size > MAX_BYTES:
        raise Unusable(f"{file.name} is past the limit of {MAX_BYTES >> 20} MB. Clear its outputs and save it.")
    return read_notebook(file.name, file.read())


def with_files(notebook: Notebook, beside: Sequence[Entry]) -> Submission:
    """The notebook with the entries that its code names, and with those that its modules name in turn.

    The rest is left out, because a notebook may lie in a folder such as Downloads.
    """
    content: dict[str, bytes] = {}
    bytes_left = MAX_STUDENT_BYTES
    code = [cell.source for cell in notebook.code]
    while wanted := _named_in("\n".join(code), beside):
        beside = [entry for entry in beside if entry not in wanted]
        code = []
        for name, file in islice(chain.from_iterable(map(walk, wanted)), MAX_STUDENT_FILES - len(content)):
            if file.size > bytes_left:
                continue
            with contextlib.suppress(Unusable):  # the cell that needs the file will fail, and say so
                content[name] = file.read()
                bytes_left -= file.size
                if name.endswith((".py", ".ipynb")):
                    code.append(content[name].decode(errors="replace"))
    return Submission(notebook, Files(content))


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


def walk(entry: Entry, prefix: str = "") -> Iterator[tuple[str, File]]:
    """Every file in or below the entry, with its path."""
    if isinstance(entry, File):
        yield prefix + entry.name, entry
    elif prefix.count("/") < MAX_DEPTH:
        for child in entry.entries():
            yield from walk(child, f"{prefix}{entry.name}/")


def is_clutter(name: str) -> bool:
    """Whether an editor or an operating system made this file or folder."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


def is_archive(entry: Entry) -> bool:
    return isinstance(entry, File) and entry.name.lower().endswith(".zip")


def may_be_notebook(name: str) -> bool:
    return bool(_NOTEBOOK.search(name) or _PERHAPS_NOTEBOOK.search(name))


def is_notebook(file: File) -> bool:
    """Whether the file is a notebook or a script, by its name or else by its content."""
    if _NOTEBOOK.search(file.name):
        return True
    if file.size > MAX_BYTES_TO_INSPECT or not _PERHAPS_NOTEBOOK.search(file.name):
        return False
    try:
        data = file.read()
    except Unusable:
        return False
    return b"{" in data[:16] and b'"cells"' in data and b'"cell_type"' in data


def holds_work(entry: Entry) -> bool:
    """Whether it is or holds a notebook or an archive. A script does not count, since it may be only a module."""
    names = (file.name.lower() for _, file in islice(walk(entry), MAX_STUDENT_FILES))
    return any(".ipynb" in name or name.endswith(".zip") for name in names)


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

    def read() -> bytes:
        try:
            return path.read_bytes()
        except OSError as error:
            raise Unusable(f"{path.name} cannot be read: {error.strerror}.") from None

    if path.is_dir():
        return Folder(name, entries)
    if not path.is_file():
        return refused(name, f"{name} is not an ordinary file.")
    return File(name, path.stat().st_size, read)


def _unless_link(path: Path, without: Collection[Path]) -> Entry:
    if path.is_symlink():
        return refused(path.name, f"{path.name} is a link, not a file.")
    return on_disk(path, without)


def open_archive(name: str, content: Path | File) -> Folder:
    """The zip as a folder, whose files are unpacked in memory when they are read."""
    if isinstance(content, File) and content.size > MAX_INNER_ARCHIVE_BYTES:
        raise Unusable(f"{name} is past the limit of {MAX_INNER_ARCHIVE_BYTES >> 20} MB for a student's archive.")
    stream = content if isinstance(content, Path) else io.BytesIO(content.read())
    try:
        archive = zipfile.ZipFile(stream)
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        raise Unusable(f"{name} is damaged, or is not a zip archive.") from None
    if len(archive.infolist()) > MAX_ARCHIVE_ENTRIES:
        raise Unusable(f"{name} is past the limit of {MAX_ARCHIVE_ENTRIES:,} entries.")
    members = []
    for info in archive.infolist():
        if parts := _safe_parts(info):
            file = File(parts[-1], info.file_size, partial(_unpack, archive, info, parts[-1]))
            members.append(([*parts, ""] if info.is_dir() else parts, file))
    return _folder_of(name, members)


def _safe_parts(info: zipfile.ZipInfo) -> list[str]:
    """The parts of a member's path, without any `..` or drive letter that leads out. Empty for a member to skip."""
    path = info.filename
    if not info.flag_bits & _UTF8_FLAG:  # macOS writes UTF-8 without saying so
        with contextlib.suppress(UnicodeError):
            path = path.encode("cp437").decode()
    path = unicodedata.normalize("NFC", path).replace("\\", "/")
    parts = [part for part in path.split("/") if part not in ("", ".", "..")]
    if len(parts) > MAX_DEPTH or any(map(is_clutter, parts)):
        return []
    return [part.replace(":", "_")[:250] for part in parts]


def _unpack(archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: str) -> bytes:
    if info.flag_bits & _PASSWORD_FLAG:
        raise Unusable(f"{name} is protected by a password.")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without bound
        raise Unusable(f"{name} is compressed by an unusual method. Zip it again with the default one.")
    try:
        with archive.open(info) as member:
            return member.read(info.file_size)
    except Exception:  # zipfile passes on whatever a damaged stream makes its parts raise
        raise Unusable(f"{name} is damaged in its archive.") from None


def _folder_of(name: str, members: Sequence[tuple[list[str], File]]) -> Folder:
    """A folder of an archive. Each member comes with the parts of its path, and a folder's end in an empty one."""

    def entries() -> list[Entry]:
        files: dict[str, File] = {}
        below = defaultdict(list)
        for (first, *rest), file in members:
            if rest:
                below[first].append((rest, file))
            elif first:
                files[first] = file
        found: list[Entry] = [*files.values(), *(_folder_of(child, inner) for child, inner in below.items())]
        return sorted(found, key=lambda entry: entry.name)

    return Folder(name, entries)
