"""Files that are either whole or absent."""

import secrets
from pathlib import Path


def save(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, so that a killed process never leaves half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(6)}.draft")
    try:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
