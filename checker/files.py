"""Fingerprints of content, files that are saved whole or not at all, and zips."""

import hashlib
import io
import secrets
import zipfile
from collections.abc import Mapping
from pathlib import Path

DRAFT_PATTERN = f".{'[0-9a-f]' * 12}.draft"


def fingerprint(*parts: str | bytes) -> str:
    """32 hex digits that stand for these parts. Stored marks hold fingerprints, so the method must never change."""
    digest = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="replace") if isinstance(part, str) else part
        digest.update(len(data).to_bytes(8))  # so that ("ab", "c") differs from ("a", "bc")
        digest.update(data)
    return digest.hexdigest()[:32]


def save(path: Path, content: str | bytes, is_private: bool = False) -> None:
    """Write a draft beside the file and then rename it, which replaces the file in one step."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(6)}.draft")
    try:
        draft.touch(0o600 if is_private else 0o666)
        draft.write_bytes(_as_bytes(content))
        _rename(draft, path)
    except OSError as error:  # the user knows nothing of the draft
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def _rename(draft: Path, path: Path) -> None:
    try:
        draft.replace(path)
    except PermissionError as error:
        advice = "it may be open in another program, such as Excel. Close it there, and run the command again"
        raise PermissionError(error.errno, advice) from error


def save_if_changed(path: Path, content: str | bytes) -> None:
    """Save, unless the file has this content already. Windows cannot replace a sheet that is open in Excel."""
    if not path.exists() or path.read_bytes() != _as_bytes(content):
        save(path, content)


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode(errors="replace") if isinstance(content, str) else content


def zipped(files: Mapping[str, bytes]) -> bytes:
    """A zip of these files. Those that begin with #! can be run."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            info = zipfile.ZipInfo(name)
            info.create_system, info.external_attr = 3, (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(info, content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()
