"""The names of a course's files: the fixed ones, and which file a path or an address names, however it is spelled.

Kernels import this too.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

CATALOGUE = "exercises.yaml"
SCHEMA = "exercises.schema.json"
STARTERS = "exercises"
REFERENCES = "reference"
KEY = "exercises.key"  # only in a release
VARIANT_LIST = "variants.csv"  # whose variant is whose
FOR_COLAB = "colab"  # in a release: its starters for Colab, and a zip for them
IN_ZIP = "course"  # the folder in that zip

BUILT_STAMP = "check_built"  # in the metadata of a starter that `check build` wrote

# In "data\rain.csv", Python has read \r as one character.
_ESCAPES = str.maketrans(
    {"\a": "/a", "\b": "/b", "\f": "/f", "\n": "/n", "\r": "/r", "\t": "/t", "\v": "/v", "\\": "/"}
)
_BETWEEN_WORDS = str.maketrans("_-", "  ")
_COPY_NUMBER = re.compile(r" ?\(\d+\)(?=\.\w+$)")  # a second upload or download is named "rain (1).csv"


def parts_of(path: str) -> list[str]:
    """Splits a path into its folders and its name, at either kind of slash."""
    return [part for part in path.translate(_ESCAPES).split("/") if part not in ("", ".")]


def modules_among(paths: Iterable[str]) -> set[str]:
    """The names that an import would find among these files, if they lie beside the notebook."""
    return {path.partition("/")[0].removesuffix(".py") for path in paths}


def is_address(text: str) -> bool:
    return text.lower().startswith(("http://", "https://", "ftp://"))


def path_in_address(address: str) -> str:
    try:
        return unquote(urlsplit(address).path)
    except ValueError:
        return ""


def plain_address(address: str) -> str:
    """The address without what cannot change the file it gives: "a.org/x" for "https://www.a.org/x/#top"."""
    return unquote(address.strip().partition("://")[2].partition("#")[0]).removeprefix("www.").rstrip("/")


class NameIndex:
    """Looks paths up by their last part, in any letter case, and with a space, `_` or `-` between its words."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._by_name[_folded(path.rpartition("/")[2])].append(path)

    def matches(self, asked: str) -> list[str]:
        """The paths with the name that `asked` ends in. If its folders tell them apart, only the best."""
        parts = parts_of(asked)
        if not parts:
            return []
        name = _COPY_NUMBER.sub("", parts[-1])
        # A student often gives an ending to a file that came without one.
        spellings = (parts[-1], name, re.sub(r"^([^.]+)\.(csv|tsv|txt)$", r"\1", name))
        named = next(filter(None, (self._by_name.get(_folded(spelling)) for spelling in spellings)), [])
        likeness = {path: _likeness(path.split("/"), parts) for path in named}
        best = max(likeness.values(), default=None)
        return [path for path in named if likeness[path] == best]


def _likeness(parts: list[str], asked: list[str]) -> tuple[int, bool]:
    """How many folders agree, counting from the file upward, and whether the name has the same letter case."""
    agreeing = 0
    for folder, asked_folder in zip(reversed(parts[:-1]), reversed(asked[:-1]), strict=False):
        if _folded(folder) != _folded(asked_folder):
            break
        agreeing += 1
    return agreeing, parts[-1] == asked[-1]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().translate(_BETWEEN_WORDS)
