"""Saving a file so that it is never left half written."""

import secrets
from pathlib import Path

DRAFT_PATTERN = f".{'[0-9a-f]' * 12}.draft"


def save(path: Path, content: str | bytes) -> None:
    """Write a draft beside the file and then rename it, which replaces the file in one step."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(6)}.draft")
    try:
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
    """Leave a file alone if it has this content already. Windows cannot replace a sheet that is open in Excel."""
    if not path.exists() or path.read_bytes() != _as_bytes(content):
        save(path, content)


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode(errors="replace") if isinstance(content, str) else content
