"""Rewrites code so that each step reports its inputs and its result. The step itself stays in the student's frame."""

import ast
import contextlib
import itertools
import sys
import warnings
from dataclasses import dataclass, field
from typing import Any

from checker.kernel import Report
from checker.kernel.steps.fingerprints import digest
from checker.notebooks.parsing import called_name, lines_before_python

MAX_TIMES = 8  # that one place in the code is followed, as in a loop
MAX_REPORTS = 600  # of one cell

_ACCESSORS = ("loc", "iloc", "at", "iat", "str", "dt", "cat")
RECEIVER, RESULT = "self", "="


@dataclass(eq=False)
class Site:
    """A step as it is written. An input's slot is its position, its keyword, `*`, `**` or RECEIVER."""

    action: str  # the name of a function or an attribute, or the type of an operator
    line: int
    code: dict[str, str] = field(default_factory=dict)  # of each input by its slot, and of the whole step as RESULT
    inputs: dict[str, Any] = field(default_factory=dict)  # so far, while the step is under way
    times: int = 0
    source: str = ""  # the digest of its cell's code, once that has run. A function's steps run in later cells too


class Follower(ast.NodeTransformer):
    """One of IPython's `ast_transformers`. A subclass says which steps it follows, and what it reports of them."""

    def __init__(self) -> None:
        self.reports: list[tuple[Site, Report]] = []
        self._sites: list[Site] = []
        self._hook_name = f"__check_{id(self)}__"
        setattr(sys, self._hook_name, self._passing_on)

    def before_step(self, site: Site, slot: str, value: Any) -> None:
        site.inputs[slot] = value

    def after_step(self, site: Site, result: Any) -> None:
        raise NotImplementedError

    def missed_step(self) -> None:
        """Is called for a step that is no longer followed."""

    def take(self, code: str) -> list[Report]:
        """Returns and forgets the reports of the cell with this code, which has just ended."""
        if new := list(itertools.takewhile(lambda site: not site.source, reversed(self._sites))):
            source, offset = digest(code), lines_before_python(code)
            for site in new:
                site.source, site.line = source, site.line + offset
        reports, self.reports = self.reports, []
        return [report | {"source": site.source, "line": site.line} for site, report in reports]

    def _passing_on(self, number: int, slot: str, value: Any) -> Any:
        site = self._sites[number]
        if site.times >= MAX_TIMES or len(self.reports) >= MAX_REPORTS:
            self.missed_step()
            return value
        with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):  # neither is the student's
            if slot == RESULT:
                site.times += 1
                self.after_step(site, value)
            else:
                self.before_step(site, slot, value)
        if slot == RESULT:
            site.inputs = {}
        return value

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        """A decorator may compile the function, as Numba's does."""
        return node if node.decorator_list else self.generic_visit(node)

    def new_site(self, action: str, line: int) -> int:
        self._sites.append(Site(action, line))
        return len(self._sites) - 1

    def following_call(self, node: ast.Call) -> int:
        """Has the call report its receiver and its arguments, and returns its site."""
        site = self.new_site(called_name(node) or "", node.func.end_lineno or node.lineno)
        if isinstance(node.func, ast.Attribute):
            self.following_receiver(site, node.func)
        for position, argument in enumerate(node.args):
            if isinstance(argument, ast.Starred):
                argument.value = self.as_input(site, "*", argument.value)
            else:
                node.args[position] = self.as_input(site, str(position), argument)
        for keyword in node.keywords:
            keyword.value = self.as_input(site, keyword.arg or "**", keyword.value)
        return site

    def following_receiver(self, site: int, node: ast.Attribute | ast.Subscript) -> None:
        """In `names.str.lower()` the receiver is `names`."""
        inner = node.value
        holder = inner if isinstance(inner, ast.Attribute) and inner.attr in _ACCESSORS else node
        holder.value = self.as_input(site, RECEIVER, holder.value)

    def as_input(self, site: int, slot: str, node: ast.expr) -> ast.expr:
        return self.reporting(site, slot, self.visit(node))

    def reporting(self, site: int, slot: str, node: ast.expr) -> ast.expr:
        """An expression that reports the value of `node`, unless its function has been sent to another process."""
        hook = f"__import__('sys').__dict__.get('{self._hook_name}', lambda *arguments: arguments[-1])"
        call = ast.parse(f"{hook}({site}, {slot!r})", mode="eval").body
        assert isinstance(call, ast.Call)
        for part in ast.walk(call):
            ast.copy_location(part, node)
        call.args.append(node)
        return call
