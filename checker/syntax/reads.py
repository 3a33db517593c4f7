"""The files and addresses that code reads and writes, as far as that shows without running it."""

import ast
import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from checker.syntax.parsing import parse

_READS = re.compile(r"read|load|open|^get$|urlretrieve|download|from_?file|fromtxt|connect|ExcelFile")
_WRITES = re.compile(r"^to_|save|write|dump")
_ADDRESS_IN_COMMAND = re.compile(r"^\s*!.*?\b(?:wget|curl|gdown|git clone)\b.*?(https?://[^\s\"']+)", re.MULTILINE)


class Use(NamedTuple):
    path: str  # or an address
    is_written: bool


def uses(source: str, texts: Mapping[str, str]) -> Iterator[Use]:
    """`texts` holds the value of each variable that is a text or a path."""
    yield from (Use(address, False) for address in _ADDRESS_IN_COMMAND.findall(source))
    calls = [node for node in ast.walk(parse(source)) if isinstance(node, ast.Call)]
    yield from filter(None, (_use_by(call, texts) for call in calls))


def _use_by(call: ast.Call, texts: Mapping[str, str]) -> Use | None:
    """Going by the function's name, such as `read_csv` or `savefig`."""
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    is_written = bool(_WRITES.search(name)) or (name == "open" and _has_writing_mode(call))
    path = _path_in(call, texts) if is_written or _READS.search(name) else None
    return Use(path, is_written) if path else None


def _has_writing_mode(call: ast.Call) -> bool:
    arguments = (*call.args, *(keyword.value for keyword in call.keywords))
    return any(isinstance(a, ast.Constant) and re.fullmatch("[wax][bt+]*", str(a.value)) for a in arguments)


def _path_in(call: ast.Call, texts: Mapping[str, str]) -> str | None:
    """The object of a method, as in `path.read_text()`, or else the first argument that is a text."""
    receiver = [call.func.value] if isinstance(call.func, ast.Attribute) else []
    candidates = (*receiver, *call.args, *(keyword.value for keyword in call.keywords[:1]))
    return next(filter(None, (_text_of(node, texts) for node in candidates)), None)


def _text_of(node: ast.AST, texts: Mapping[str, str]) -> str | None:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Name(name):
            return texts.get(name)
        case ast.FormattedValue(value):
            return _text_of(value, texts)
        case ast.JoinedStr(parts):
            return _joined("", parts, texts)
        case ast.BinOp(left, ast.Add() | ast.Div() as operator, right):
            return _joined("" if isinstance(operator, ast.Add) else os.sep, [left, right], texts)
        case ast.Call(ast.Name("Path" | "str") | ast.Attribute(attr="Path" | "join" | "expanduser"), parts):
            return _joined(os.sep, parts, texts)
    return None


def _joined(separator: str, nodes: list[ast.expr], texts: Mapping[str, str]) -> str | None:
    parts = [_text_of(node, texts) for node in nodes]
    return None if None in parts else separator.join(map(str, parts))
