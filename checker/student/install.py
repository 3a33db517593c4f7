"""Gets a course to where a student works: the shipped one, one in a folder above the notebook, or one from a zip."""

import io
import shutil
import urllib.request
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from checker.catalogue.course import MAX_SUPPLIED_BYTES, MAX_SUPPLIED_FILES, find_root, open_course, shipped_root
from checker.errors import Unusable
from checker.files import fingerprint
from checker.notebooks.file_names import CATALOGUE, IN_ZIP, is_address

DOWNLOAD_SECONDS = 60  # without any data coming
MAX_ZIP_BYTES = 2 * MAX_SUPPLIED_BYTES
_UNPACKED = ".check-courses"


def copy_shipped(folder: Path) -> list[str]:
    """Copy the course that comes with the checker. Returns what `copy_missing` does."""
    if (folder / CATALOGUE).exists():
        raise Unusable(f"{folder} holds a course already, and perhaps your work. Choose another folder.")
    return copy_missing(open_course(shipped_root()).all_paths(), folder)


def copy_missing(files: Mapping[str, Path], folder: Path) -> list[str]:
    """Copy each file that the folder lacks. Returns the names of those that it has already, with other content."""
    kept = []
    for name, path in files.items():
        target = folder / name
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
        elif target.read_bytes() != path.read_bytes():
            kept.append(name)
    return kept


def find_course(title: str | None, folders: Sequence[Path]) -> Path | None:
    """The student's course folder, or None for the shipped course. `title` is what the notebook calls its course."""
    home = find_root(*folders)
    if home is None and title is not None and not _is_course(shipped_root(), title):
        raise Unusable(
            f"This notebook belongs to the course {title!r}, which is not here. Open it from the course's folder. "
            "On Colab, use the notebook that your teacher made for Colab."
        )
    return home


def fetch_course(title: str, source: str, folders: Sequence[Path]) -> Path:
    """The course's folder. Unless the notebook lies in it, it comes from the zip at this path or address."""
    home = find_root(*folders)
    if home and _is_course(home, title):
        return home
    target = Path.cwd() / _UNPACKED / fingerprint(title)[:10]
    try:
        with zipfile.ZipFile(_downloaded(source) if is_address(source) else source) as archive:
            _unpack(archive, target)
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        if not _is_course(target / IN_ZIP, title):  # otherwise the copy from last time serves
            reason = "it is not a zip" if isinstance(error, zipfile.BadZipFile) else error
            raise Unusable(f"The course cannot be read from {source}: {reason}. Ask your teacher for it.") from None
    if not _is_course(target / IN_ZIP, title):
        raise Unusable(f"{source} does not hold the course {title!r}. Ask your teacher for the right file.")
    return target / IN_ZIP


def _is_course(folder: Path, title: str) -> bool:
    return (folder / CATALOGUE).is_file() and open_course(folder).catalogue.title == title


def _downloaded(address: str) -> io.BytesIO:
    file = io.BytesIO()
    with urllib.request.urlopen(address, timeout=DOWNLOAD_SECONDS) as reply:
        while chunk := reply.read(2**20):
            file.write(chunk)
            if file.tell() > MAX_ZIP_BYTES:
                raise ValueError(f"it is larger than {MAX_ZIP_BYTES >> 30} GB")
    return file


def _unpack(archive: zipfile.ZipFile, target: Path) -> None:
    entries = [entry for entry in archive.infolist() if entry.filename.startswith(f"{IN_ZIP}/")]
    if len(entries) > 2 * MAX_SUPPLIED_FILES or sum(entry.file_size for entry in entries) > MAX_ZIP_BYTES:
        raise ValueError(f"it holds more than {MAX_ZIP_BYTES >> 30} GB or {2 * MAX_SUPPLIED_FILES:,} files")
    archive.extractall(target, entries)
