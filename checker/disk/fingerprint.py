"""Short names for content, which tell whether it has changed."""

import hashlib


def fingerprint(*parts: str | bytes) -> str:
    """32 hex digits that stand for these parts. Stored marks hold fingerprints, so the method must never change."""
    digest = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="replace") if isinstance(part, str) else part
        digest.update(len(data).to_bytes(8))  # so that ("ab", "c") differs from ("a", "bc")
        digest.update(data)
    return digest.hexdigest()[:32]
