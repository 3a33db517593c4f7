"""Remembers the sheets that we wrote, to notice when the teacher has changed or replaced one."""

import contextlib
from pathlib import Path

from checker.files import fingerprint, save_if_changed


def is_as_written(path: Path) -> bool | None:
    """Whether the file is as we last wrote it. None if we have no note of it, as in a folder of the first release."""
    try:
        return _fingerprint(path.read_bytes()) in _note(path).read_text(encoding="ascii").split()
    except FileNotFoundError:
        return None


def save_and_remember(path: Path, content: bytes) -> None:
    """The note is saved first and accepts the old content too, so a grader that is killed here does no harm."""
    accepted = [_fingerprint(content)]
    with contextlib.suppress(FileNotFoundError):
        accepted.append(_fingerprint(path.read_bytes()))
    save_if_changed(_note(path), " ".join(dict.fromkeys(accepted)))
    save_if_changed(path, content)
    save_if_changed(_note(path), accepted[0])


def _note(path: Path) -> Path:
    return path.parent / ".check" / "written" / f"{path.name}.txt"


def _fingerprint(content: bytes) -> str:
    return fingerprint(content.replace(b"\r\n", b"\n"))  # git may change the line endings
