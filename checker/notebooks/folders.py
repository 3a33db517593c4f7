"""Files and folders that are read only when needed, from a disk or from an archive.

Zip archives as folders. Nothing is ever unpacked to disk, so nothing can land outside its place.

Looks for notebooks and scripts among a student's files, folders and archives.
"""

import contextlib
import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from checker.errors import Unusable
from checker.notebooks.cells import Files, Notebook, Submission
from checker.notebooks.course_folder import CATALOGUE, REFERENCES
from checker.notebooks.reading import MAX_BYTES, read_notebook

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
    return File(name, path.stat().st_size, partial(_read_in_tree, path))


def _unless_link(path: Path, without: Collection[Path]) -> Entry:
    if path.is_symlink():
        return refused(path.name, f"{path.name} is a link, not a file.")
    return on_disk(path, without)


def _read_in_tree(path: Path) -> bytes:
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


ARCHIVES_MAX_ENTRIES = 100_000
MAX_INNER_BYTES = 200 * 2**20  # an archive that is a student's, or inside another
_UTF8_FLAG = 0x800
_PASSWORD_FLAG = 0x1


class _Member(NamedTuple):
    parts: list[str]  # its path in the archive; a folder's ends in an empty part
    file: File


def is_archive(entry: Entry) -> bool:
    return isinstance(entry, File) and entry.name.lower().endswith(".zip")


def open_archive(name: str, content: Path | File) -> Folder:
    """The zip as a folder, whose files are unpacked in memory when they are read."""
    archive = _open_within_limits(name, content)
    members = []
    for info in archive.infolist():
        parts = _safe_parts(_name(info))
        if parts:
            file = File(parts[-1], info.file_size, partial(_read_in_archives, archive, info, parts[-1]))
            members.append(_Member([*parts, ""] if info.is_dir() else parts, file))
    return _folder(name, members)


def _open_within_limits(name: str, content: Path | File) -> zipfile.ZipFile:
    if isinstance(content, File) and content.size > MAX_INNER_BYTES:
        raise Unusable(f"{name} is past the limit of {MAX_INNER_BYTES >> 20} MB for a student's archive.")
    stream = content if isinstance(content, Path) else io.BytesIO(content.read())
    try:
        archive = zipfile.ZipFile(stream)
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        raise Unusable(f"{name} is damaged, or is not a zip archive.") from None
    if len(archive.infolist()) > ARCHIVES_MAX_ENTRIES:
        raise Unusable(f"{name} is past the limit of {ARCHIVES_MAX_ENTRIES:,} entries.")
    return archive


def _safe_parts(path: str) -> list[str]:
    """The parts of a path, without any `..` or drive letter that leads out. Empty for an entry to skip."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")]
    if len(parts) > MAX_DEPTH or any(map(is_clutter, parts)):
        return []
    return [part.replace(":", "_")[:250] for part in parts]


def _name(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _UTF8_FLAG:  # macOS writes UTF-8 without saying so
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name)


def _read_in_archives(archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: str) -> bytes:
    if info.flag_bits & _PASSWORD_FLAG:
        raise Unusable(f"{name} is protected by a password.")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without bound
        raise Unusable(f"{name} is compressed by an unusual method. Zip it again with the default one.")
    try:
        with archive.open(info) as member:
            return member.read(info.file_size)
    except Exception:  # zipfile passes on whatever a damaged stream makes its parts raise
        raise Unusable(f"{name} is damaged in its archive.") from None


def _folder(name: str, members: Sequence[_Member]) -> Folder:
    def entries() -> list[Entry]:
        files = {parts[0]: file for parts, file in members if len(parts) == 1 and parts[0]}
        below: dict[str, list[_Member]] = {}
        for parts, file in members:
            if len(parts) > 1:
                below.setdefault(parts[0], []).append(_Member(parts[1:], file))
        found: list[Entry] = [*files.values(), *(_folder(child, inner) for child, inner in below.items())]
        return sorted(found, key=lambda entry: entry.name)

    return Folder(name, entries)


MAX_NESTED_ARCHIVES = 4
SEARCH_MAX_ENTRIES = 20_000
MAX_CANDIDATES = 200
SEARCH_MAX_BYTES = 500 * 2**20  # of notebooks and archives that are read
MAX_BYTES_TO_INSPECT = 20 * 2**20  # of a file whose name does not say what it is

_NOTEBOOK = re.compile(r"\.(ipynb|py)( ?\(\d+\))?(\.txt|\.json)?$", re.IGNORECASE)
_PERHAPS_NOTEBOOK = re.compile(r"(\.json|\.txt|^[^.]*)$", re.IGNORECASE)  # browsers save notebooks under such names


@dataclass(frozen=True)
class Candidate:
    """A file that may be the notebook to grade."""

    path: str
    file: File
    beside: Sequence[Entry]  # the other entries of its folder


def find_candidates(entries: Sequence[Entry]) -> list[Candidate]:
    """Raises Unusable if the submission is past a limit."""
    return list(_Search().in_entries(entries, "", 0))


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


class _Search:
    """One search, which counts what it has seen so that it can stop at the limits."""

    def __init__(self) -> None:
        self._entry_count = 0
        self._candidate_count = 0
        self._byte_count = 0

    def in_entries(self, entries: Sequence[Entry], prefix: str, archive_depth: int) -> Iterator[Candidate]:
        entries = _without_solutions(entries)
        for entry in entries:
            self._count(entry)
            path = prefix + entry.name
            if isinstance(entry, Folder):
                yield from self._in_folder(entry, path, archive_depth)
            elif is_archive(entry):
                yield from self._in_archive(entry, path, archive_depth)
            elif is_notebook(entry):
                self._candidate_count += 1
                yield Candidate(path, entry, [other for other in entries if other is not entry])

    def _in_folder(self, folder: Folder, path: str, archive_depth: int) -> Iterator[Candidate]:
        entries = folder.entries()
        is_python_environment = any(entry.name == "pyvenv.cfg" for entry in entries)
        if path.count("/") < MAX_DEPTH and not is_python_environment and folder.name != "data":
            yield from self.in_entries(entries, f"{path}/", archive_depth)

    def _in_archive(self, archive: File, path: str, archive_depth: int) -> Iterator[Candidate]:
        """An archive that cannot be opened is a candidate itself, so that the student is told why."""
        try:
            if archive_depth == MAX_NESTED_ARCHIVES:
                raise Unusable(f"{archive.name} is past the limit of {archive_depth} archives inside one another.")
            entries = open_archive(archive.name, archive).entries()
        except Unusable as problem:
            yield Candidate(path, refused(archive.name, str(problem)), ())
        else:
            yield from self.in_entries(entries, f"{path}/", archive_depth + 1)

    def _count(self, entry: Entry) -> None:
        self._entry_count += 1
        may_be_read = is_archive(entry) or _NOTEBOOK.search(entry.name) or _PERHAPS_NOTEBOOK.search(entry.name)
        if isinstance(entry, File) and may_be_read:
            self._byte_count += min(entry.size, SEARCH_MAX_BYTES // 4)  # one huge file is refused alone
        if (
            self._entry_count > SEARCH_MAX_ENTRIES
            or self._candidate_count > MAX_CANDIDATES
            or self._byte_count > SEARCH_MAX_BYTES
        ):
            megabytes = SEARCH_MAX_BYTES >> 20
            limits = f"{SEARCH_MAX_ENTRIES:,} files, {MAX_CANDIDATES} notebooks and scripts, or {megabytes} MB of them"
            raise Unusable(f"The submission is past the limit of {limits}.")


def _without_solutions(entries: Sequence[Entry]) -> Sequence[Entry]:
    """A student may hand in the whole course folder. The reference notebooks in it are not their work."""
    if any(entry.name == CATALOGUE for entry in entries):
        return [entry for entry in entries if entry.name not in (CATALOGUE, REFERENCES)]
    return entries
