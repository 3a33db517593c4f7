"""Traces a cell: reports each of its steps, with the fingerprints of what went in and of what came out."""

import ast
import contextlib
import inspect
import re
import types
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from checker.kernel import Report
from checker.kernel.steps.fingerprints import Fingerprinter, TooLargeError, digest
from checker.kernel.steps.following import RECEIVER, RESULT, Follower, Site

MAX_CODE_CHARACTERS = 60
MAX_WORDS = 30  # of an option
MAX_RESULTS = 8  # of a step that gives several
SELECTS, SETS, COLLECTS, ANSWER = "[]", "[]=", "[,]", "answer"  # the actions that have no name in the code

INNER = "inner"  # the slot of what was worked out within a step, as by the student's own function

_Parameters = Sequence[inspect.Parameter]
_FITS = ("fit", "fit_transform", "fit_predict")
_FUNCTION = "()"
_WITHOUT_NAME = (ast.Subscript, ast.BinOp, ast.UnaryOp, ast.Compare, ast.AugAssign)
_EARLIER = "earlier"  # the slot for how many steps had been reported when this one began


class _Input(NamedTuple):
    thing: Any
    fingerprint: Report
    code: str


class Tracer(Follower):
    """Its reports are the fields of a TracedStep. After a value that is too large, it reports nothing more."""

    def __init__(self, answers: Collection[str] = ()) -> None:
        """`answers` are the variables that are asked for."""
        super().__init__()
        self._answers = answers
        self._fingerprinter = Fingerprinter(self._fingerprint)
        # By id, each with its object, so that the id stays its own.
        self._unchanged: dict[int, tuple[Any, Report]] = {}
        self._made: dict[int, tuple[Any, Report]] = {}
        self._before_fitting: dict[int, Report] = {}
        self._literals: set[tuple[Site, str]] = set()  # the slots whose input is written out
        self._has_given_up = False

    def finish(self, code: str, answers: Mapping[str, Any]) -> list[Report]:
        """The reports of the cell that has just ended, and one for each of these variables, which it has set."""
        self._unchanged.clear()
        for name, thing in answers.items():
            with contextlib.suppress(Exception):
                self._report(Site(name, 0, source=digest(code)), ANSWER, {}, [self._fingerprint(thing)])
        self._unchanged.clear()
        reports = self.take(code)
        return [] if self._has_given_up else reports

    # As the code runs

    def before_step(self, site: Site, slot: str, value: Any) -> None:
        site.inputs.setdefault(_EARLIER, len(self.reports))
        if slot == _FUNCTION:
            site.inputs[slot] = value
        elif slot == "**":
            site.inputs |= {name: self._input(thing, name) for name, thing in value.items()}
        elif slot == "*":
            site.inputs |= {f"*{n}": self._input(thing, "") for n, thing in enumerate(value[:MAX_RESULTS])}
        elif not isinstance(value, types.ModuleType):
            site.inputs[slot] = self._input(value, site.code[slot], (site, slot) in self._literals)

    def missed_step(self) -> None:
        self._unchanged.clear()

    def after_step(self, site: Site, result: Any) -> None:
        function, earlier = site.inputs.pop(_FUNCTION, None), site.inputs.pop(_EARLIER, len(self.reports))
        action, receiver = site.action, site.inputs.get(RECEIVER)
        if ANSWER in site.code:
            self._report(site, ANSWER, {}, [self._fingerprint(result)])
        if function is None and not site.inputs:  # such as `np.pi`
            return
        if function is None and receiver and action in getattr(receiver.thing, "columns", ()):  # `table.age`
            action, site.inputs["0"], site.code[RESULT] = SELECTS, self._input(action, action, True), action
        parameters = _parameters_of(function)
        inputs = _by_parameter(site.inputs, parameters, inspect.isclass(function))
        inner = self.reports[-1][1]["results"][0] if len(self.reports) > earlier else None
        if inner and inner not in [each.fingerprint for each in inputs.values()]:
            inputs[INNER] = _Input(None, inner, "")
        if receiver and action in _FITS:
            fitted = self._report_fit(site, receiver, inputs, parameters)
            if action == "fit":
                return
            action, inputs = action.removeprefix("fit_"), {"0": fitted, "X": inputs["X"]}
        if receiver and (result is None or result is receiver.thing):  # it has changed its receiver
            result = receiver.thing
            self._unchanged.clear()
        if result is not None:
            parts = result if isinstance(result, tuple | list) and len(result) <= MAX_RESULTS else ()
            results = [self._fingerprint(result, action, inputs), *map(self._fingerprint, parts)]
            self._report(site, action, inputs, results, parameters)

    def _report_fit(self, site: Site, model: _Input, inputs: dict[str, _Input], parameters: _Parameters) -> _Input:
        """Returns the fitted model. What it had learnt before does not count."""
        unfitted = self._before_fitting.setdefault(id(model.thing), model.fingerprint)
        inputs = inputs | {"0": model._replace(fingerprint=unfitted)}
        fitted = self._fingerprint(model.thing, "fit", inputs)
        self._report(site, "fit", inputs, [fitted], parameters)
        return model._replace(fingerprint=fitted)

    def _report(
        self, site: Site, action: str, inputs: Mapping[str, _Input], results: list[Report], parameters: _Parameters = ()
    ) -> None:
        given = {digest(slot): {"value": each.fingerprint, "code": each.code} for slot, each in inputs.items()}
        words = {"name": site.action, "code": site.code.get(RESULT, ""), "parameters": [p.name for p in parameters]}
        self.reports.append((site, {"action": digest(action), "inputs": given, "results": results} | words))

    def _input(self, thing: Any, code: str, is_literal: bool = False) -> _Input:
        fingerprint = self._fingerprint(thing)
        if is_literal or isinstance(thing, str | dict):  # its words may name columns, or the options in a grid
            text = repr(list(thing)[:MAX_WORDS] if isinstance(thing, dict) else thing).replace("__", " ")
            words = [*([thing] if isinstance(thing, str) else []), *re.findall(r"\w+", text)[:MAX_WORDS]]
            kind = "option" if is_literal else "item" if isinstance(thing, str) else "object"
            fingerprint = {"kind": kind, "whole": fingerprint["whole"], "words": [digest(word) for word in words]}
        return _Input(thing, fingerprint, code)

    def _fingerprint(self, thing: Any, action: str = "", inputs: Mapping[str, _Input] | None = None) -> Report:
        """With an `action`, the thing is its result."""
        if id(thing) in self._unchanged:
            return self._unchanged[id(thing)][1]
        try:
            fingerprint = self._fingerprinter.of(thing)
        except TooLargeError:
            self._has_given_up = True
            raise
        if fingerprint:
            self._unchanged[id(thing)] = thing, fingerprint
            return fingerprint
        if action and (inputs or id(thing) not in self._made):
            self._made[id(thing)] = thing, self._as_made(thing, action, inputs or {})
        name = getattr(thing, "__name__", type(thing).__name__)
        return self._made[id(thing)][1] if id(thing) in self._made else {"kind": "option", "whole": digest(name)}

    def _as_made(self, thing: Any, action: str, inputs: Mapping[str, _Input]) -> Report:
        if action == "fit" or not hasattr(thing, "get_params"):
            made_of = sorted(f"{slot} {each.fingerprint['whole']}" for slot, each in inputs.items())
            return {"kind": "model" if action == "fit" else "object", "whole": digest(action, *made_of)}
        if type(thing).__name__ == "Pipeline":  # its steps' names do not matter
            steps = {digest(type(part).__name__): self._as_made(part, action, {})["whole"] for _, part in thing.steps}
            whole, any_order = digest(*steps.values()), digest(*sorted(steps.values()))
            return {"kind": "pipeline", "whole": whole, "any_order": any_order, "columns": steps}
        options = {name: self._fingerprint(value)["whole"] for name, value in thing.get_params(deep=False).items()}
        return {"kind": "model", "whole": digest(type(thing).__name__, options)}

    # The rewriting

    def as_input(self, site: int, slot: str, node: ast.expr) -> ast.expr:
        self._sites[site].code[slot] = ast.unparse(node)[:MAX_CODE_CHARACTERS]
        if not any(isinstance(part, ast.Name) for part in ast.walk(node)):
            self._literals.add((self._sites[site], slot))
        return super().as_input(site, slot, node)

    def visit(self, node: ast.AST) -> Any:
        """Notes the code of a step, before that is rewritten."""
        first = len(self._sites)
        code = ast.unparse(node) if isinstance(node, _WITHOUT_NAME) else ""
        rewritten = super().visit(node)
        if code and len(self._sites) > first:
            self._sites[first].code.setdefault(RESULT, code[:MAX_CODE_CHARACTERS])
        return rewritten

    def visit_Call(self, node: ast.Call) -> ast.AST:
        site = self.following_call(node)
        node.func = self.reporting(site, _FUNCTION, node.func)
        return self.reporting(site, RESULT, node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if not isinstance(node.ctx, ast.Load):
            return node
        site = self.new_site(node.attr, node.end_lineno or node.lineno)
        self.following_receiver(site, node)
        return self.reporting(site, RESULT, node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if not isinstance(node.ctx, ast.Load):
            return node
        return self.reporting(self._following_selection(SELECTS, node), RESULT, node)

    def _following_selection(self, action: str, node: ast.Subscript) -> int:
        site = self.new_site(action, node.slice.lineno)
        self.following_receiver(site, node)
        node.slice = self.as_input(site, "0", node.slice)
        return site

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        site = self.new_site(type(node.op).__name__, node.lineno)
        node.left, node.right = self.as_input(site, "0", node.left), self.as_input(site, "1", node.right)
        return self.reporting(site, RESULT, node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.operand, ast.Constant):
            return node
        site = self.new_site(type(node.op).__name__, node.lineno)
        node.operand = self.as_input(site, "0", node.operand)
        return self.reporting(site, RESULT, node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        site = self.new_site(type(node.ops[0]).__name__, node.lineno)
        node.left = self.as_input(site, "0", node.left)
        node.comparators = [self.as_input(site, str(n), each) for n, each in enumerate(node.comparators, 1)]
        return self.reporting(site, RESULT, node)

    def visit_List(self, node: ast.List | ast.Tuple) -> ast.AST:
        is_plain = all(isinstance(item, ast.Constant | ast.Slice) for item in node.elts)
        if is_plain or not isinstance(node.ctx, ast.Load) or any(isinstance(item, ast.Starred) for item in node.elts):
            return node
        site = self.new_site(COLLECTS, node.lineno)
        node.elts = [self.as_input(site, str(n), item) for n, item in enumerate(node.elts)]
        return self.reporting(site, RESULT, node)

    def visit_Tuple(self, node: ast.Tuple) -> ast.AST:
        return self.visit_List(node)

    def visit_Dict(self, node: ast.Dict) -> ast.AST:
        if all(isinstance(value, ast.Constant) for value in node.values):
            return node
        site = self.new_site(COLLECTS, node.lineno)
        node.values = [self.as_input(site, str(n), value) for n, value in enumerate(node.values)]
        return self.reporting(site, RESULT, node)

    def visit_ListComp(self, node: ast.ListComp | ast.DictComp) -> ast.AST:
        site, first = self.new_site(COLLECTS, node.lineno), node.generators[0]
        source, first.iter = first.iter, ast.Constant(None)
        self.generic_visit(node)
        first.iter = self.as_input(site, "0", source)
        return self.reporting(site, RESULT, node)

    def visit_DictComp(self, node: ast.DictComp) -> ast.AST:
        return self.visit_ListComp(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST | list[ast.stmt]:
        match node.targets:
            case [ast.Subscript() as target]:
                code = ast.unparse(target)[:MAX_CODE_CHARACTERS]
                site = self._following_selection(SETS, target)
                self._sites[site].code[RESULT] = code
                node.value = self.as_input(site, "1", node.value)
                return [node, self._then_reporting(site, ast.Constant(None), node)]
        node.value = self.visit(node.value)
        names = (part.id for target in node.targets for part in ast.walk(target) if isinstance(part, ast.Name))
        return [node, *(self._reporting_answer(name, node) for name in names if name in self._answers)]

    def _reporting_answer(self, name: str, statement: ast.stmt) -> ast.stmt:
        site = self.new_site(name, statement.lineno)
        self._sites[site].code[ANSWER] = name
        return self._then_reporting(site, ast.Name(name, ast.Load()), statement)

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        """The target is read twice more, so one with a call in it is left alone."""
        if any(isinstance(part, ast.Call) for part in ast.walk(node.target)):
            return [node]
        site = self.new_site(type(node.op).__name__, node.lineno)
        before, after = (ast.parse(ast.unparse(node.target), mode="eval").body for _ in range(2))
        first = ast.Expr(self.as_input(site, "0", ast.copy_location(before, node)))
        node.value = self.as_input(site, "1", node.value)
        return [ast.copy_location(first, node), node, self._then_reporting(site, after, node)]

    def _then_reporting(self, site: int, result: ast.expr, statement: ast.stmt) -> ast.stmt:
        return ast.copy_location(
            ast.Expr(self.reporting(site, RESULT, ast.copy_location(result, statement))), statement
        )

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        """A pattern only looks like an expression."""
        return node


def _by_parameter(inputs: Mapping[str, _Input], parameters: _Parameters, is_class: bool) -> dict[str, _Input]:
    """The inputs without those that are defaults.

    The first has the slot "0", so that `np.sum(xs)` and `xs.sum()` are alike. The others have their parameters' names.
    """
    by_position = [each for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    names = {str(position): each.name for position, each in enumerate(by_position)}
    defaults = {each.name: each.default for each in parameters}
    shift = RECEIVER in inputs
    found = {}
    for slot, given in inputs.items():
        name = names.get(slot, slot)
        if slot == RECEIVER or (not shift and name == names.get("0", "0") and not is_class):
            found["0"] = given
        elif not _is_default(given.thing, defaults.get(name, ...)):
            found[str(int(name) + shift) if name.isdigit() else name] = given
    return found


def _parameters_of(function: Any) -> _Parameters:
    try:
        return list(inspect.signature(function).parameters.values())
    except (ValueError, TypeError):  # it is written in C, or is no function
        return ()


def _is_default(thing: Any, default: Any) -> bool:
    return (
        isinstance(thing, int | float | str | None)
        and isinstance(default, int | float | str | None)
        and thing == default
    )
