"""What code needs from outside, as far as that shows without running it: files, addresses and modules."""

import ast
import functools
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from checker.notebooks.names import full_names_bound_by
from checker.notebooks.parsing import parse

_READS = re.compile(r"read|load|open|^get$|urlretrieve|download|from_?file|fromtxt|connect|ExcelFile")
_WRITES = re.compile(r"^to_|save|write|dump")
_ADDRESS_IN_COMMAND = re.compile(r"^\s*!.*?\b(?:wget|curl|gdown|git clone)\b.*?(https?://[^\s\"']+)", re.MULTILINE)


# What libraries load only as the first figure is made.
_FOR_A_FIGURE = ("matplotlib.pyplot", "matplotlib.backends.backend_agg", "matplotlib_inline.backend_inline")
_FOR_A_PLOT_BY_PANDAS = (*_FOR_A_FIGURE, "pandas.plotting._matplotlib")
_PLOTS_BY_PANDAS = re.compile(r"^[^#\n]*(?<!plt)(?<!pyplot)(?<!ax)\.(plot[.(]|hist\(|boxplot\()", re.MULTILINE)
_DOTTED_NAME = re.compile(r"(?<![\w.])(\w+)((?:\.\w+){1,8})")  # eight levels are more than packages have
ON_FIRST_USE = frozenset(_FOR_A_PLOT_BY_PANDAS)


class FileUse(NamedTuple):
    path: str  # or an address
    is_written: bool


def uses(source: str, texts: Mapping[str, str]) -> Iterator[FileUse]:
    """The files and addresses that the code reads or writes, going by function names such as `read_csv`.

    `texts` holds the value of each variable that is a text or a path.
    """
    for address in _ADDRESS_IN_COMMAND.findall(source):
        yield FileUse(address, False)
    for call in ast.walk(parse(source)):
        if not isinstance(call, ast.Call):
            continue
        name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        is_written = bool(_WRITES.search(name)) or (name == "open" and _has_writing_mode(call))
        if (is_written or _READS.search(name)) and (path := _path_in(call, texts)):
            yield FileUse(path, is_written)


def _has_writing_mode(call: ast.Call) -> bool:
    arguments = (*call.args, *(keyword.value for keyword in call.keywords))
    return any(isinstance(a, ast.Constant) and re.fullmatch("[wax][bt+]*", str(a.value)) for a in arguments)


def _path_in(call: ast.Call, texts: Mapping[str, str]) -> str | None:
    """The object of a method, as in `path.read_text()`, or else the first argument that is a text."""
    receiver = [call.func.value] if isinstance(call.func, ast.Attribute) else []
    candidates = (*receiver, *call.args, *(keyword.value for keyword in call.keywords[:1]))
    return next(filter(None, (_text_of(node, texts) for node in candidates)), None)


def _text_of(node: ast.AST, texts: Mapping[str, str]) -> str | None:
    """The text or path that an expression gives, if it is made only of literals and of `texts`."""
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


@functools.lru_cache(maxsize=512)
def modules_loaded_by(source: str) -> frozenset[str]:
    """The modules that running the code loads. For `from a import b` it has `a.b` too, which may be no module."""
    found = set(_FOR_A_PLOT_BY_PANDAS if _PLOTS_BY_PANDAS.search(source) else ())
    for statement in parse(source).body if "import" in source else ():
        if isinstance(statement, ast.Import):
            found |= {alias.name for alias in statement.names}
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            found |= {statement.module, *(f"{statement.module}.{alias.name}" for alias in statement.names)}
    return frozenset(found.union(_FOR_A_FIGURE) if found & {"matplotlib.pyplot", "seaborn"} else found)


def sets_up_libraries(source: str) -> bool:
    """Whether the code may change how libraries load, and so has to run before they are imported."""
    return any(word in source for word in ("environ", "putenv", "sys.path", "%env"))


def reached_without_import(cells: Iterable[str]) -> set[str]:
    """The dotted names that a cell uses although neither it nor an earlier cell imports them.

    After only `import matplotlib as mpl`, the use of `mpl.pyplot` gives "matplotlib.pyplot". Not all are modules.
    """
    modules: dict[str, str] = {}  # by the name that the notebook has for each
    loaded: set[str] = set()
    reached: set[str] = set()
    for source in cells:
        modules.update(_names_for_modules(source))
        loaded.update(*map(_with_its_packages, modules_loaded_by(source)))
        used = {modules[name] + rest for name, rest in _DOTTED_NAME.findall(source) if name in modules}
        reached |= {part for name in used for part in _with_its_packages(name)} - loaded
    return reached


@functools.lru_cache(maxsize=512)
def _names_for_modules(source: str) -> tuple[tuple[str, str], ...]:
    nodes = ast.walk(parse(source)) if "import" in source else ()
    return tuple(pair for node in nodes for pair in full_names_bound_by(node).items())


def _with_its_packages(name: str) -> Iterable[str]:
    """`a`, `a.b` and `a.b.c` for `a.b.c`."""
    return itertools.accumulate(name.split("."), lambda package, part: f"{package}.{part}")
