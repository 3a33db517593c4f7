"""The modules that code will load, as far as the code alone tells."""

import ast
import functools
import re

from checker.syntax.parsing import parse

# What libraries load only as the first figure is made.
_FOR_A_FIGURE = ("matplotlib.pyplot", "matplotlib.backends.backend_agg", "matplotlib_inline.backend_inline")
_FOR_A_PLOT_BY_PANDAS = (*_FOR_A_FIGURE, "pandas.plotting._matplotlib")
_PLOTS_BY_PANDAS = re.compile(r"^[^#\n]*(?<!plt)(?<!ax)\.(plot[.(]|hist\(|boxplot\()", re.MULTILINE)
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
