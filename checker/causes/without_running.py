"""The causes that show without another run: in the code, in a library's warning, or in which calls fail.

What the pattern of a function's right and wrong calls says.
"""

import ast
import builtins
import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from checker.catalogue.answers.inputs import InputsAnswer
from checker.causes import table as causes
from checker.causes.errors import own_line
from checker.causes.flow import Flow, Judged
from checker.causes.suspects import Suspects, fitted_before_split, slips_in
from checker.causes.table import EMPTY_INPUT, UNCHANGED_INPUT
from checker.judge import diagnoses
from checker.judge.finding import Diagnosis, Finding
from checker.kernel.observation import Failure, Reading
from checker.notebooks.cells import Place
from checker.notebooks.dependence import root_of
from checker.values import Node, Value, is_a, is_missing, sorts_of_leaves
from checker.values.capture import capture
from checker.values.exact import is_exact, unpack
from checker.values.show import shorten

MIN_OTHER_CALLS = 2


class _Call(NamedTuple):
    arguments: list[Value]  # those that are known
    reading: Reading | None
    is_right: bool


def only_empty_input(suspects: Suspects) -> Finding | None:
    calls = _calls_of(suspects)
    wrong, right = [call for call in calls if not call.is_right], [call for call in calls if call.is_right]
    if wrong and len(right) >= MIN_OTHER_CALLS and all(any(map(_is_empty, call.arguments)) for call in wrong):
        return Finding(EMPTY_INPUT, place=_place_of(suspects))
    return None


def returns_its_input(suspects: Suspects) -> Finding | None:
    calls = _calls_of(suspects)
    results = [(call.reading.value, call.arguments[0]) for call in calls if call.reading and call.arguments]
    is_unchanged = len(results) == len(calls) > 1 and all(result == argument for result, argument in results)
    return Finding(UNCHANGED_INPUT, place=_place_of(suspects)) if is_unchanged else None


def _place_of(suspects: Suspects) -> Place | None:
    """The line that raised, or else the function's first."""
    finding, last = suspects.subject.lead.verdict.finding, suspects.flow.last_line_of(suspects.subject)
    inner = finding.facts.get("inner") if finding else None
    return inner if isinstance(inner, Place) else suspects.flow.place(last) if last >= 0 else None


def _is_empty(argument: Value) -> bool:
    return argument == "" or (is_a(argument, "sequence", "set", "mapping") and not argument.items)


def _calls_of(suspects: Suspects) -> list[_Call]:
    return [call for judged in suspects.subject.answers for call in _calls_in(judged)]


def _calls_in(judged: Judged) -> list[_Call]:
    answer, reading = judged.answer, judged.verdict.reading
    is_right = judged.verdict.status == "passed"
    if not isinstance(answer, InputsAnswer):
        return [_Call(_written_arguments(answer.code) if answer.name_is_code else [], reading, is_right)]
    inputs = judged.expected.value
    if not isinstance(inputs, Node) or not is_exact(inputs) or not reading or len(reading.parts) != len(inputs.items):
        return [_Call([], reading, is_right)]
    cases = zip(inputs.items, reading.parts, judged.expected.parts, strict=True)
    return [_Call(list(map(capture, unpack(a))), given, not answer.fault_in(given, right)) for a, given, right in cases]


def _written_arguments(code: str) -> list[Value]:
    call, arguments = ast.parse(code, mode="eval").body, []
    for argument in call.args if isinstance(call, ast.Call) else ():
        with contextlib.suppress(ValueError, TypeError):
            arguments.append(capture(ast.literal_eval(argument)))
    return arguments


MAX_QUOTED_CHARACTERS = 45

# By a pattern for the warning's type and message. All others, such as those about deprecation, are noise.
_WARNINGS = {
    "ChainedAssignmentError|SettingWithCopyWarning": causes.ON_A_COPY,
    "Parsing dates in|Could not infer format": causes.DAY_AND_MONTH,
    "Boolean Series key will be reindexed": causes.OTHER_INDEX,
    "divide by zero|invalid value encountered|Mean of empty slice": causes.NO_NUMBER,
}
_ONLY_FOR_TIMEOUTS = (causes.NEVER_ENDS,)


def cause_at(cause: Diagnosis, place: Place, facts: Mapping[str, object]) -> Finding:
    """Quotes the student's code in the facts."""
    quoted = {name: _quoted(fact) for name, fact in facts.items() if name == "code" or isinstance(fact, ast.AST)}
    return Finding(cause, {**facts, **quoted}, place=place)


def _quoted(code: object) -> str:
    text = ast.unparse(code) if isinstance(code, ast.AST) else str(code)
    text = shorten(" ".join(text.split()), MAX_QUOTED_CHARACTERS)
    return text if isinstance(code, ast.Constant) and not isinstance(code.value, str) else f"`{text}`"


def sure_cause(suspects: Suspects) -> Finding | None:
    """One that no search could improve on."""
    found = (_warned_of(suspects), only_empty_input(suspects), _of_the_error(suspects), _second_name(suspects))
    return next(filter(None, found), None)


def slips_behind(suspects: Suspects) -> Iterator[Finding]:
    flow, failure = suspects.flow, _failure_of(suspects)
    positions = [position for position in suspects.positions if position not in suspects.vouched_for]
    for position in positions:
        statement, following = flow.statements[position], flow.statements[position + 1 : position + 2]
        ends_its_cell = not following or following[0].cell != statement.cell
        is_the_answer = position in suspects.subject.in_own_cells[-1:]
        is_shown = is_the_answer or (ends_its_cell and not _still_needs_doing(suspects, statement.node))
        for slip in slips_in(statement.node, is_shown):
            is_timeout = failure is not None and failure.cause != "exception"
            if is_timeout == (slip.cause in _ONLY_FOR_TIMEOUTS):
                yield cause_at(slip.cause, flow.place(position, slip.at), slip.facts)
    if leak := fitted_before_split({position: flow.statements[position].node for position in positions}):
        yield cause_at(leak[1].cause, flow.place(leak[0], leak[1].at), leak[1].facts)


def _still_needs_doing(suspects: Suspects, statement: ast.stmt) -> bool:
    """Whether the finding is about the very thing that this line would have done."""
    finding, code = suspects.subject.lead.verdict.finding, ast.unparse(statement)
    methods = {"repeated": "drop_duplicates(", "order": "sort", "missing_value": "fillna(", "missing_column": "rename("}
    return finding is not None and methods.get(finding.diagnosis.code, "\0") in code


def last_resort(suspects: Suspects) -> Finding | None:
    rules = (_has_no_return, returns_its_input, _through_a_set, _where_column_is_set)
    return next(filter(None, (rule(suspects) for rule in rules)), None)


def _has_no_return(suspects: Suspects) -> Finding | None:
    flow, finding = suspects.flow, suspects.subject.lead.verdict.finding
    position = flow.last_line_of(suspects.subject)
    function = flow.statements[position].node if position in suspects.positions else None
    if (
        finding is None
        or finding.diagnosis.code not in ("no_return", "prints")
        or not isinstance(function, ast.FunctionDef)
    ):
        return None
    own = [node for line in function.body if not isinstance(line, ast.FunctionDef) for node in ast.walk(line)]
    if any(isinstance(node, ast.Return) and node.value for node in own):
        return None
    return cause_at(
        causes.FALLS_OFF, flow.place(position, ast.Pass(lineno=function.end_lineno or 1)), {"code": function.name}
    )


def _through_a_set(suspects: Suspects) -> Finding | None:
    finding = suspects.subject.lead.verdict.finding
    for position, node in suspects.nodes() if finding and finding.diagnosis.code == "order" else ():
        match node:
            case ast.Call(ast.Name("list" | "tuple"), [ast.Call(ast.Name("set")) | ast.SetComp()]):
                return Finding(causes.NO_ORDER, place=suspects.flow.place(position, node))
    return None


def _failure_of(suspects: Suspects) -> Failure | None:
    finding = suspects.subject.lead.verdict.finding
    failure = finding.facts.get("failure") if finding else None
    return failure if isinstance(failure, Failure) else None


def _warned_of(suspects: Suspects) -> Finding | None:
    flow, reading = suspects.flow, suspects.subject.lead.verdict.reading
    leaves = sorts_of_leaves(reading.value) if reading else []
    has_no_number = any(is_missing(leaf) or leaf in (1e999, -1e999) for leaf in leaves)
    for position in (position for position in suspects.positions if position not in suspects.vouched_for):
        for warning in _warnings_from(position, flow):
            words = f"{warning.type} {warning.message}"
            cause = next((cause for pattern, cause in _WARNINGS.items() if re.search(pattern, words)), None)
            if cause and (cause is not causes.NO_NUMBER or has_no_number) and _may_matter(warning, position, flow):
                place = flow.run.notebook.place(flow.statements[position].cell, warning.line)
                return Finding(cause, place=own_line(warning, flow.run) or place)
    return None


def _warnings_from(position: int, flow: Flow) -> list[Failure]:
    cell, node = flow.statements[position].cell, flow.statements[position].node
    lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
    return [warning for warning in flow.run.observation.warnings.get(cell, ()) if warning.line in lines]


def _may_matter(warning: Failure, position: int, flow: Flow) -> bool:
    """Before version 3, pandas also warned of `part["a"] = 1`, which works."""
    match flow.statements[position].node:
        case ast.Assign([ast.Subscript(ast.Name() | ast.Attribute(ast.Name(), "loc"))]):
            return warning.type != "SettingWithCopyWarning"
    return True


def _of_the_error(suspects: Suspects) -> Finding | None:
    """What the error's own words leave a beginner to guess."""
    failure, finding = _failure_of(suspects), suspects.subject.lead.verdict.finding
    place = (finding.facts.get("inner") or finding.place) if finding else None
    if failure is None or not isinstance(place, Place):
        return None
    if failure.type == "UnboundLocalError" and (name := re.search(r"'(\w+)'", failure.message)):
        return cause_at(causes.UNSET_LOCAL, place, {"code": name[1]})
    flow = suspects.flow
    in_line = [n for p, n in suspects.nodes() if flow.place(p, n) == place and hasattr(n, "lineno")]
    if re.match("The truth value of an? (Series|array|DataFrame)", failure.message):
        return _on_whole_columns(in_line, place)
    return _hidden_builtin(in_line, suspects) if failure.message.endswith("object is not callable") else None


def _on_whole_columns(nodes: list[ast.AST], place: Place) -> Finding | None:
    for node in nodes:
        if isinstance(node, ast.BoolOp | ast.If | ast.IfExp):
            word = type(node.op).__name__.lower() if isinstance(node, ast.BoolOp) else "if"
            return cause_at(causes.WHOLE_COLUMNS, place, {"code": word})
    return None


def _hidden_builtin(nodes: list[ast.AST], suspects: Suspects) -> Finding | None:
    called = {node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)}
    for position, node in suspects.nodes():
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id in called & set(vars(builtins)):
            return cause_at(causes.HIDES_BUILTIN, suspects.flow.place(position, node), {"code": node.id})
    return None


def _second_name(suspects: Suspects) -> Finding | None:
    """A right value was changed through `other = value`."""
    flow, subject = suspects.flow, suspects.subject
    finding = subject.lead.verdict.finding
    if finding is None or finding.diagnosis is not diagnoses.OVERWRITTEN or finding.place is None:
        return None
    for position, statement in enumerate(flow.statements):
        match statement.node:
            case ast.Assign([ast.Name(other)], ast.Name(name)) if name == subject.variable:
                change = flow.dependence.last_change(other, subject.end)
                if change and change > position and statement.cell <= finding.place.cell:
                    return cause_at(causes.SAME_OBJECT, flow.place(position), {"code": statement.node})
    return None


def _where_column_is_set(suspects: Suspects) -> Finding | None:
    finding, reading = suspects.subject.lead.verdict.finding, suspects.subject.lead.verdict.reading
    is_in_table = reading is not None and getattr(reading.value, "kind", "") == "table"
    column = finding.path[0].label if finding and finding.path and is_in_table else None
    setting = [pair for pair in suspects.nodes() if _sets_column(pair[1], suspects.subject.variable, column)]
    places = {suspects.flow.place(position, node) for position, node in setting}
    return Finding(causes.COLUMN_SET_HERE, place=places.pop()) if len(places) == 1 else None


def _sets_column(node: ast.AST, table: str | None, column: object) -> bool:
    if not isinstance(node, ast.Subscript) or not isinstance(node.ctx, ast.Store) or root_of(node) != table:
        return False
    return any(isinstance(part, ast.Constant) and part.value == column for part in ast.walk(node.slice))
