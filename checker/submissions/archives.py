"""Zip archives as folders. Nothing is ever unpacked to disk, so nothing can land outside its place."""

import contextlib
import io
import unicodedata
import zipfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from checker.errors import Unusable
from checker.submissions.tree import MAX_DEPTH, Entry, File, Folder, is_clutter

MAX_ENTRIES = 100_000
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
            file = File(parts[-1], info.file_size, partial(_read, archive, info, parts[-1]))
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
    if len(archive.infolist()) > MAX_ENTRIES:
        raise Unusable(f"{name} is past the limit of {MAX_ENTRIES:,} entries.")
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


def _read(archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: str) -> bytes:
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
