"""The cells of a starter that only call `check`."""

import re

CHECK_IMPORT = "from checker import check"

_CHECK_CALL = re.compile(r"check(\.hint|\.setup)?\([^()]*\)\s*(#.*)?")


def is_check_cell(source: str) -> bool:
    """Whether this is one of the starter's own cells, which only import and call `check`."""
    lines = [line for line in source.split("\n") if line.strip()]
    return lines[:1] == [CHECK_IMPORT] and all(map(_CHECK_CALL.fullmatch, lines[1:]))
