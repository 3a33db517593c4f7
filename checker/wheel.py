"""This very package as a wheel, for a machine that is to run the same version. The shipped course is left out."""

import base64
import hashlib
import importlib.metadata
from pathlib import Path

from checker.files import zipped

DISTRIBUTION = "notebook-check"
_WHEEL = b"Wheel-Version: 1.0\nGenerator: check\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def own_version() -> str:
    return importlib.metadata.version(DISTRIBUTION)


def own_wheel() -> tuple[str, bytes]:
    """Its file's name, and its content."""
    package, installed = Path(__file__).resolve().parent, importlib.metadata.distribution(DISTRIBUTION)
    files = {}
    for path in sorted(package.rglob("*")):
        parts = path.relative_to(package).parts
        if path.is_file() and parts[0] != "course" and "__pycache__" not in parts:
            files["/".join((package.name, *parts))] = path.read_bytes()
    stem = f"{DISTRIBUTION.replace('-', '_')}-{installed.version}"
    for name in ("METADATA", "entry_points.txt"):
        files[f"{stem}.dist-info/{name}"] = (installed.read_text(name) or "").encode()
    files[f"{stem}.dist-info/WHEEL"] = _WHEEL
    record = [
        *(f"{name},sha256={_hash_of(data)},{len(data)}" for name, data in files.items()),
        f"{stem}.dist-info/RECORD,,",
    ]
    files[f"{stem}.dist-info/RECORD"] = "\n".join(record).encode()
    return f"{stem}-py3-none-any.whl", zipped(files)


def _hash_of(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
