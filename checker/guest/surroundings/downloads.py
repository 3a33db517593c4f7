"""Reads a `wget`, `curl` or `gdown` command: what it fetches, and where it would put it."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from checker.records.file_names import is_address, path_in_address

PROGRAMS = ("wget", "curl", "gdown")


@dataclass(frozen=True)
class Download:
    address: str
    target: str | None  # None for the standard output


def downloads_in(words: Sequence[str]) -> list[Download]:
    """`words` are those of one command, which begins with one of PROGRAMS."""
    program = posixpath.basename(words[0]).removesuffix(".exe")
    addresses = [word for word in words if is_address(word)]
    return [Download(address, _target(program, words, address)) for address in addresses]


def _target(program: str, words: Sequence[str], address: str) -> str | None:
    name = posixpath.basename(path_in_address(address)) or "index.html"
    if program == "curl":
        keeps_name = any(re.fullmatch(r"-[a-zA-Z]*O[a-zA-Z]*|--remote-name", word) for word in words)
        target = _option(words, "o", "--output") or (name if keeps_name else "-")
    else:
        folder = _option(words, "P", "--directory-prefix") or ""
        chosen = _option(words, "O", "--output-document") or _option(words, "O", "--output")
        target = chosen or posixpath.join(folder, name)
    return None if target == "-" else target


def _option(words: Sequence[str], letter: str, long_name: str) -> str | None:
    """Its value, in any of the forms `-O x`, `-qOx`, `--output x` and `--output=x`."""
    for word, following in zip(words, [*words[1:], None], strict=True):
        if match := re.fullmatch(rf"-[a-zA-Z]*?{letter}(.*)|{long_name}(?:=(.*))?", word):
            return match[1] or match[2] or following
    return None
