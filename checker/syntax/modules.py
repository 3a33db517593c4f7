"""The modules that code will load, as far as the code alone tells."""

import ast
import functools
import itertools
import re
from collections.abc import Iterable

from checker.syntax.parsing import parse

# What libraries load only as the first figure is made.
_FOR_A_FIGURE = ("matplotlib.pyplot", "matplotlib.backends.backend_agg", "matplotlib_inline.backend_inline")
_FOR_A_PLOT_BY_PANDAS = (*_FOR_A_FIGURE, "pandas.plotting._matplotlib")
_PLOTS_BY_PANDAS = re.compile(r"^[^#\n]*(?<!plt)(?<!pyplot)(?<!ax)\.(plot[.(]|hist\(|boxplot\()", re.MULTILINE)
ON_FIRST_USE = frozenset(_FOR_A_PLOT_BY_PANDAS)


@functools.lru_cache(maxsize=512)
def modules_loaded_by(source: str) -> frozenset[str]:
    """For `from a import b`, it has `a.b` too, although that may be no module."""
    found = set(_FOR_A_PLOT_BY_PANDAS if _PLOTS_BY_PANDAS.search(source) else ())
    for statement in parse(source).body if "import" in source else ():
        if isinstance(statement, ast.Import):
            found |= {alias.name for alias in statement.names}
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            found |= {statement.module, *(f"{statement.module}.{alias.name}" for alias in statement.names)}
    return frozenset(found.union(_FOR_A_FIGURE) if found & {"matplotlib.pyplot", "seaborn"} else found)


def sets_up_libraries(source: str) -> bool:
    """Whether it may have to run before an import."""
    return any(word in source for word in ("environ", "putenv", "sys.path", "%env"))


def is_used_too_early(module: str, cells: Iterable[str]) -> bool:
    """Whether a cell may reach this part of a package, as in `scipy.stats`, before any cell has loaded it."""
    package, _, part = module.rpartition(".")
    before = itertools.takewhile(lambda source: module not in modules_loaded_by(source), cells)
    return bool(package) and any(f".{part}." in source for source in before)
