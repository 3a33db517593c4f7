"""Zip archives as folders. Nothing is ever unpacked to disk, so nothing can land outside its place."""

import contextlib
import io
import unicodedata
import zipfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from checker.errors import Unusable
from checker.submissions.tree import MAX_DEPTH, File, Folder, is_clutter

MAX_ENTRIES = 100_000
MAX_INNER_BYTES = 200 * 2**20  # an archive that is a student's, or inside another

_Member = tuple[list[str], File]


def is_archive(entry: File | Folder) -> bool:
    return isinstance(entry, File) and entry.name.lower().endswith(".zip")


def open_archive(name: str, content: Path | File) -> Folder:
    if isinstance(content, File) and content.size > MAX_INNER_BYTES:
        raise Unusable(f"{name} is past the limit of {MAX_INNER_BYTES >> 20} MB for a student's archive.")
    stream = content if isinstance(content, Path) else io.BytesIO(content.read())
    try:
        archive = zipfile.ZipFile(stream)
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        raise Unusable(f"{name} is damaged, or is not a zip archive.") from None
    if len(archive.infolist()) > MAX_ENTRIES:
        raise Unusable(f"{name} is past the limit of {MAX_ENTRIES:,} entries.")
    members = []
    for info in archive.infolist():
        parts = [part for part in _name(info).replace("\\", "/").split("/") if part not in ("", ".", "..")]
        if parts and len(parts) <= MAX_DEPTH and not any(map(is_clutter, parts)):
            parts = [part.replace(":", "_")[:250] for part in parts]  # a drive letter would be a way out
            file = File(parts[-1], info.file_size, partial(_read, archive, info, parts[-1]))
            members.append(([*parts, ""] if info.is_dir() else parts, file))
    return _folder(name, members)


def _name(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & 0x800:  # macOS writes UTF-8 without saying so
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name)


def _read(archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: str) -> bytes:
    if info.flag_bits & 1:
        raise Unusable(f"{name} is protected by a password.")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without bound
        raise Unusable(f"{name} is compressed by an unusual method. Zip it again with the default one.")
    try:
        with archive.open(info) as member:
            return member.read(info.file_size)
    except Exception:  # zipfile passes on whatever a damaged stream makes its parts raise
        raise Unusable(f"{name} is damaged in its archive.") from None


def _folder(name: str, members: Sequence[_Member]) -> Folder:
    def entries() -> list[File | Folder]:
        files = {parts[0]: file for parts, file in members if len(parts) == 1 and parts[0]}
        below: dict[str, list[_Member]] = {}
        for parts, file in members:
            if len(parts) > 1:
                below.setdefault(parts[0], []).append((parts[1:], file))
        found: list[File | Folder] = [*files.values(), *(_folder(child, inner) for child, inner in below.items())]
        return sorted(found, key=lambda entry: entry.name)

    return Folder(name, entries)
