"""The cells of a starter that only call `check`, or otter's `grader.check`."""

import json
import re

from checker.syntax.setup_cell import CHECK_IMPORT, SETUP_CALL, without_installing

_CHECK_CALL = re.compile(rf"(check(\.hint|\.why)?\([^()]*\)|{SETUP_CALL})\s*(#.*)?")
_CHECKED = re.compile(r"""^[ \t]*(?:\w+\.)?check\([ \t]*["']?([^"'(),\n]+?)["']?[ \t]*\)""", re.MULTILINE)
_WHOLE_NUMBER = re.compile(r"[1-9][0-9]*")


def check_cell(exercise: str) -> str:
    return f"{CHECK_IMPORT}\n\ncheck({as_argument(exercise)})"


def as_argument(exercise: str) -> str:
    """`4`, or `"1.10"` where the id is not a plain number."""
    return exercise if _WHOLE_NUMBER.fullmatch(exercise) else json.dumps(exercise, ensure_ascii=False)


def checked_in(source: str) -> list[str]:
    """The exercises that the code checks one by one."""
    return _CHECKED.findall(source) if "check(" in source else []


def only_checks(source: str) -> bool:
    lines = [line for line in source.split("\n") if line.strip() and not line.startswith(("#", CHECK_IMPORT))]
    return bool(lines) and all(map(_CHECKED.match, lines))


def is_check_cell(source: str) -> bool:
    """Whether this is one of the starter's own cells, which only import and call `check`."""
    lines = [line for line in without_installing(source).split("\n") if line.strip()]
    return lines[:1] == [CHECK_IMPORT] and all(map(_CHECK_CALL.fullmatch, lines[1:]))
