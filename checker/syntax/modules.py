"""The modules that code will load, as far as the code alone tells."""

import ast
import functools
import itertools
import re
from collections.abc import Iterable

from checker.syntax.names import full_names_bound_by
from checker.syntax.parsing import parse

# What libraries load only as the first figure is made.
_FOR_A_FIGURE = ("matplotlib.pyplot", "matplotlib.backends.backend_agg", "matplotlib_inline.backend_inline")
_FOR_A_PLOT_BY_PANDAS = (*_FOR_A_FIGURE, "pandas.plotting._matplotlib")
_PLOTS_BY_PANDAS = re.compile(r"^[^#\n]*(?<!plt)(?<!pyplot)(?<!ax)\.(plot[.(]|hist\(|boxplot\()", re.MULTILINE)
_DOTTED_NAME = re.compile(r"(?<![\w.])(\w+)((?:\.\w+){1,8})")  # eight levels are more than packages have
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
    return itertools.accumulate(name.split("."), lambda package, part: f"{package}.{part}")
