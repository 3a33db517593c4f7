"""Notes the values that a cell shows to a reader, whatever it wraps them in.

`trips.head()` shows five rows that stand for all of `trips`, and `print(f"It is {mean:.1f}")` a number that stands for
`mean`. To see those values, the cell's code is given calls that pass each one on unchanged.
"""

import ast
import builtins
import contextlib
import re
from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

from checker.kernel import Report
from checker.notebooks.dependence import names_changed_by
from checker.notebooks.parsing import DEFINITIONS, PREVIEWS, walk_outside
from checker.values import Node, Value, count_leaves, is_a
from checker.values.capture import MAX_ITEMS, capture

MAX_SHOWN = 500  # of one cell
MAX_KEPT = 3
_MAX_ITEMS_IN_ALL = 4 * MAX_ITEMS
_MAX_LINE = 1000
_NOTES = "__check_shown__"  # the name by which the cell's code reaches its ShownValues
SUMMARY = "summary"  # the type of the value that `table.info()` shows
_PERCENT_GAP = re.compile(r"%[^a-z]*[a-z]")
_BRACE_GAP = re.compile(r"\{(\w*)([^{}]*)\}")
_ROUNDING = re.compile(r"\.\d\d?[f%]")


class ShownValues:
    """The values that one cell displays or prints, and those that it keeps in variables."""

    def __init__(self) -> None:
        self._shown: list[Report] = []
        self._statements = 0  # that have shown something
        self._about_to_print: list[Report] = []
        self._room = _MAX_ITEMS_IN_ALL
        self._previewed: object = None  # what a preview or a rounding is about to be made of
        self._last_printed: list[object] = []
        self._changed: list[str] = []
        self._namespace: dict[str, Any] = {}

    @contextlib.contextmanager
    def noting(self) -> Iterator[None]:
        """Notes what the cell that IPython runs inside this block shows."""
        from IPython.core.getipython import get_ipython

        shell: Any = get_ipython()
        real_print = builtins.print

        def noting_print(*things: object, **options: Any) -> None:
            real_print(*things, **options)
            self._printed(things)

        self._namespace = shell.user_ns
        shell.ast_transformers.append(self)
        vars(builtins).update({"print": noting_print, _NOTES: self})
        try:
            yield
        finally:
            builtins.print = real_print
            shell.ast_transformers[:] = [other for other in shell.ast_transformers if other is not self]

    def visit(self, cell: ast.Module) -> ast.Module:
        """Adds the calls to a cell's code. IPython calls this, as it does for any of its `ast_transformers`."""
        self._changed += [name for statement in cell.body for name in names_changed_by(statement)]
        for statement in [node for node in walk_outside(cell, DEFINITIONS) if isinstance(node, ast.Expr)]:
            match statement.value:
                case ast.Call(ast.Name("print"), arguments):
                    arguments[:] = map(_noted, arguments)
                case ast.Call(ast.Name("display"), [shown]):
                    _note_what_is_behind(shown)
                case ast.Call(function) as call if (
                    getattr(function, "attr", "") == "info" or statement is cell.body[-1]
                ):
                    _note_what_is_behind(call)
        return ast.fix_missing_locations(cell)

    def displayed(self, thing: object) -> None:
        """Notes a thing that the cell displays."""
        self._about_to_print = []
        self.value(thing)
        self._add(self._about_to_print)

    def value(self, thing: Any, rounding: str = "") -> Any:
        """Notes a thing that is about to be printed, perhaps with a format such as `.2f`."""
        previewed, self._previewed = self._previewed, None
        if thing is not None:
            value = self._capture(thing)
            whole = self._capture(previewed) if type(previewed) is type(thing) else None
            if rounding and isinstance(value, float):
                value, whole = float(format(value, rounding).rstrip("%")), value * (100 if "%" in rounding else 1)
            self._about_to_print.append({"value": value, "whole": whole})
        return thing

    def _printed(self, things: tuple[object, ...]) -> None:
        """Notes what a finished `print` showed. Functions are not rewritten, so there it notes the arguments."""
        for thing in () if self._about_to_print else things:
            if not isinstance(thing, str):
                self.value(thing)
        self._last_printed = list(things[-1:]) or self._last_printed
        line = " ".join(thing for thing in things if isinstance(thing, str))[:_MAX_LINE]
        self._add([report | {"line": capture(line)} for report in self._about_to_print])

    def _add(self, reports: list[Report]) -> None:
        """Adds what one statement shows. Past the limit, that replaces the last."""
        self._statements += 1
        self._shown[MAX_SHOWN - 1 :] = [report | {"statement": self._statements} for report in reports[:MAX_SHOWN]]
        self._about_to_print = []

    def previewed(self, table: Any) -> Any:
        self._previewed = table
        return table

    def summarised(self, table: Any) -> Any:
        """Notes what `table.info()` is about to print."""
        if hasattr(type(table), "dtypes") and hasattr(type(table), "columns"):
            facts = self._capture({"rows": len(table), "columns": len(table.columns), "types": table.dtypes})
            if is_a(facts, "mapping"):
                self._add([{"value": Node("mapping", facts.items, facts.labels, type=SUMMARY)}])
        return table

    def report(self) -> list[Report]:
        """The readings of the variables that the cell changed last, and then of what it showed.

        If it printed only words, the last of those count as shown.
        """
        names = [name for name in dict.fromkeys(reversed(self._changed)) if name in self._namespace]
        kept = [self._capture(self._namespace[name]) for name in names[:MAX_KEPT]]
        data = [{"value": value, "is_kept": True} for value in reversed(kept) if not is_a(value, "function", "opaque")]
        words = [{"value": capture(thing)} for thing in self._last_printed if thing is not None]
        return [*data, *(self._shown or words)]

    def _capture(self, thing: object) -> Value:
        value = capture(thing, min(self._room, MAX_ITEMS))
        self._room = max(self._room - count_leaves(value), MAX_SHOWN)
        return value


def _noted(printed: ast.expr, its_format: str = "") -> ast.expr:
    """An argument of `print`, with a call around each value in it that is not just words."""
    match printed:
        case _ if _is_words(printed):
            pass
        case ast.JoinedStr(parts):
            for part in parts:
                if isinstance(part, ast.FormattedValue):
                    part.value = _noted(part.value, ast.unparse(part.format_spec) if part.format_spec else "")
        case ast.BinOp(left, ast.Add(), right) if _is_sentence(printed):
            printed.left, printed.right = _noted(left), _noted(right)
        case ast.BinOp(ast.Constant(str(template)), ast.Mod(), ast.Tuple(values)):
            values[:] = map(_noted, values, chain(_PERCENT_GAP.findall(template.replace("%%", "")), repeat("")))
        case ast.BinOp(ast.Constant(str(template)), ast.Mod(), value):
            printed.right = _noted(value, template)
        case ast.Call(ast.Attribute(ast.Constant(str(template)), "format"), values, named):
            formats = {name or str(number): its for number, (name, its) in enumerate(_BRACE_GAP.findall(template))}
            values[:] = [_noted(value, formats.get(str(number), "")) for number, value in enumerate(values)]
            for keyword in named:
                keyword.value = _noted(keyword.value, formats.get(str(keyword.arg), ""))
        case ast.Call(ast.Name("str"), [value]):
            printed.args = [_noted(value)]
        case ast.Call(ast.Attribute(value, "to_string" | "to_markdown") as holder) | (ast.Starred(value) as holder):
            holder.value = _noted(value)
        case _:
            _note_what_is_behind(printed)
            rounding = _ROUNDING.search(its_format)
            return _call("value", printed, ast.Constant(rounding[0] if rounding else ""))
    return printed


def _is_words(expression: ast.expr) -> bool:
    """Whether it is text in which nothing is computed, such as `"Total:"` or `"-" * 20`."""
    nodes = list(ast.walk(expression))
    has_text = any(isinstance(node, ast.Constant) and isinstance(node.value, str) for node in nodes)
    return has_text and not any(isinstance(node, ast.Name | ast.Call | ast.FormattedValue) for node in nodes)


def _is_sentence(expression: ast.expr) -> bool:
    """Whether it joins words to other things with `+`."""
    if isinstance(expression, ast.BinOp) and isinstance(expression.op, ast.Add):
        return _is_sentence(expression.left) or _is_sentence(expression.right)
    return isinstance(expression, ast.Constant | ast.JoinedStr) and not isinstance(
        getattr(expression, "value", ""), int | float | complex
    )


def _note_what_is_behind(shown: ast.expr) -> None:
    """Adds a call around the `x` of `x.head()`, `x.info()` or `round(x, 2)`."""
    match shown:
        case ast.Call(ast.Name("round"), [number, ast.Constant(int())] as arguments):
            arguments[0] = _call("previewed", number)
        case ast.Call(ast.Attribute(table, "round") as function, [ast.Constant(int())]):
            function.value = _call("previewed", table)
        case ast.Call(ast.Attribute(table, method) as function) if method in (*PREVIEWS, "info"):
            function.value = _call("summarised" if method == "info" else "previewed", table)


def _call(method: str, *arguments: ast.expr) -> ast.expr:
    function = ast.Attribute(ast.Name(_NOTES, ast.Load()), method, ast.Load())
    return ast.copy_location(ast.Call(function, list(arguments), []), arguments[0])
