"""The causes that show without another run: in the code, in a library's warning, or in which calls fail."""

import ast
import builtins
import contextlib
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checker.catalogue.answers.inputs import InputsAnswer
from checker.causes import table as causes
from checker.causes.errors import own_line
from checker.causes.flow import Flow, JudgedAnswer
from checker.causes.suspects import Slip, Suspects, slips_in
from checker.causes.table import cause_at
from checker.judge import diagnoses
from checker.judge.diagnoses import Finding
from checker.kernel.observation import Failure, Reading
from checker.notebooks.cells import Place
from checker.notebooks.names import alters, settings
from checker.notebooks.parsing import called_name, literal_value, parse_expression, try_parse
from checker.values import Node, Value, is_a, is_missing, sorts_of_leaves
from checker.values.capture import capture
from checker.values.exact import is_exact, unpack

MIN_OTHER_CALLS = 2  # that must pass, before the empty input is blamed

# By a pattern for the warning's type and message. All others, such as those about deprecation, are noise.
_WARNINGS = {
    "ChainedAssignmentError|SettingWithCopyWarning": causes.ON_A_COPY,
    "Parsing dates in|Could not infer format": causes.DAY_AND_MONTH,
    "Boolean Series key will be reindexed": causes.OTHER_INDEX,
    "divide by zero|invalid value encountered|Mean of empty slice": causes.NO_NUMBER,
}
# By the code of a finding: the call that would have prevented it.
_PREVENTED_BY = {
    "repeated": "drop_duplicates(",
    "order": "sort",
    "missing_value": "fillna(",
    "missing_column": "rename(",
}
_OTHER_ORDERS = {
    "train_test_split": r"\S*train\S* \S*train\S* \S*test\S* \S*test\S*|(\S*test\S* \S*train\S* ?){2}",
    "ravel": "tp fp fn tn|tp tn fp fn|tn fn fp tp",
}


def sure_cause(suspects: Suspects, mistakes_of_method: Sequence[Finding]) -> Finding | None:
    """Finds a cause that no search could improve on."""
    is_wrong = suspects.subject.simplest.verdict.status == "wrong"
    in_method = (mistake for mistake in mistakes_of_method if is_wrong and suspects.has(mistake.place))
    return (
        next(in_method, None)
        or _warned_of(suspects)
        or _only_empty_input(suspects)
        or _behind_the_error(suspects)
        or _second_name(suspects)
        or _unpacked_in_another_order(suspects)
    )


def slips_behind(suspects: Suspects) -> Iterator[Finding]:
    """Finds the lines behind the answer that cannot be what their writer meant."""
    flow, subject = suspects.flow, suspects.subject
    failure = subject.simplest.failure
    met_a_limit = failure is not None and failure.cause != "exception"
    lacking_call = _PREVENTED_BY.get(subject.finding.diagnosis.code)
    for position in suspects.likely:
        statement, following = flow.statements[position], flow.statements[position + 1 : position + 2]
        ends_its_cell = not following or following[0].cell != statement.cell
        was_meant_to_work = lacking_call is not None and lacking_call in ast.unparse(statement.node)
        is_displayed = position in subject.in_own_cells[-1:] or (ends_its_cell and not was_meant_to_work)
        for slip in slips_in(statement.node, is_displayed):
            if met_a_limit == (slip.cause is causes.NEVER_ENDS) and not _is_about_own_function(slip, flow):
                yield cause_at(slip.cause, flow.place(position, slip.at), slip.facts)
    if cell := _not_a_code_cell(suspects):
        yield cell


def _is_about_own_function(slip: Slip, flow: Flow) -> bool:
    """Whether the slip goes by the name of a library's method, such as `insert`, and the student defines that too."""
    if slip.cause not in (causes.THROWN_AWAY, causes.GIVES_NONE):
        return False
    name = called_name(slip.at.value if isinstance(slip.at, ast.Expr) else slip.at)
    return any(f"def {name}(" in cell.source for cell in flow.run.notebook.code)


def last_resort(suspects: Suspects) -> Finding | None:
    """Finds a weak cause, for when there is neither a slip nor an edit that works."""
    return _has_no_return(suspects) or _returns_its_input(suspects) or _through_a_set(suspects)


# From a warning or an error


def _warned_of(suspects: Suspects) -> Finding | None:
    """A library warned of one of the suspect lines."""
    run, reading = suspects.flow.run, suspects.subject.simplest.verdict.reading
    leaves = sorts_of_leaves(reading.value) if reading else []
    has_no_number = any(is_missing(leaf) or leaf in (math.inf, -math.inf) for leaf in leaves)
    for position in suspects.likely:
        statement = suspects.flow.statements[position]
        for warning in run.observation.warnings.get(statement.cell, ()):
            words = f"{warning.type} {warning.message}"
            cause = next((cause for pattern, cause in _WARNINGS.items() if re.search(pattern, words)), None)
            if cause and (cause is not causes.NO_NUMBER or has_no_number) and _is_about(warning, statement.node):
                return Finding(cause, place=own_line(warning, run) or run.notebook.place(statement.cell, warning.line))
    return None


def _is_about(warning: Failure, statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Subscript(ast.Name() | ast.Attribute(ast.Name(), "loc"))]):
            if warning.type == "SettingWithCopyWarning":  # pandas 2 also warns of `part["a"] = 1`, which works
                return False
    return warning.line in range(statement.lineno, (statement.end_lineno or statement.lineno) + 1)


def _behind_the_error(suspects: Suspects) -> Finding | None:
    """Says what the error's own words leave a beginner to guess."""
    flow, failure, place = suspects.flow, suspects.subject.simplest.failure, suspects.subject.simplest.place
    if failure is None or place is None:
        return None
    if failure.type == "UnboundLocalError" and (name := re.search(r"'(\w+)'", failure.message)):
        return cause_at(causes.UNSET_LOCAL, place, {"code": name[1]})
    in_line = [node for position, node in suspects.nodes() if flow.place(position, node) == place]
    if re.match("The truth value of an? (Series|array|DataFrame)", failure.message):
        for node in in_line:
            if isinstance(node, ast.BoolOp | ast.If | ast.IfExp):
                word = type(node.op).__name__.lower() if isinstance(node, ast.BoolOp) else "if"
                return cause_at(causes.WHOLE_COLUMNS, place, {"code": word})
    elif failure.message.endswith("object is not callable"):
        called = {node.func.id for node in in_line if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)}
        called &= vars(builtins).keys()
        for position, node in suspects.nodes():
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id in called:
                return cause_at(causes.HIDES_BUILTIN, flow.place(position, node), {"code": node.id})
    return None


# From the code and the finding


def _second_name(suspects: Suspects) -> Finding | None:
    """A right value was changed through `other = value`."""
    flow, subject, finding = suspects.flow, suspects.subject, suspects.subject.finding
    if finding.diagnosis is not diagnoses.OVERWRITTEN or finding.place is None:
        return None
    for position, statement in enumerate(flow.statements):
        match statement.node:
            case ast.Assign([ast.Name(other)], ast.Name(name)) if name == subject.variable:
                change = flow.dependence.last_change(other, subject.end)
                if change and change > position and statement.cell <= finding.place.cell:
                    return cause_at(causes.SAME_OBJECT, flow.place(position), {"code": statement.node})
    return None


def _unpacked_in_another_order(suspects: Suspects) -> Finding | None:
    """The names for the parts of a split, or for the cells of a confusion matrix, say that their order is mistaken."""
    for position in suspects.positions:
        match suspects.flow.nodes[position]:
            case ast.Assign([ast.Tuple([_, _, _, _]) as targets], ast.Call() as call):
                names = " ".join(ast.unparse(name).lower() for name in targets.elts)
                if re.fullmatch(_OTHER_ORDERS.get(str(called_name(call)), ""), names):
                    return Finding(causes.UNPACKED, place=suspects.flow.place(position))
    return None


def _not_a_code_cell(suspects: Suspects) -> Finding | None:
    """A Markdown or raw cell has code for the name that is missing, or is all code and changes one that is used."""
    flow, judged = suspects.flow, suspects.subject.simplest
    missing = judged.failure.missing_name if judged.failure else None
    used = flow.names_read_by(suspects.subject.behind).union(judged.answer.names)
    for cell in flow.run.notebook.cells:
        if cell.is_code or cell.number in flow.run.located.given:
            continue
        for name in [missing] if missing else sorted(used):
            if name in cell.source and (missing or try_parse(cell.source)) and alters(cell.source, [name]):
                setting = settings(cell.source).get(name)
                if not (setting and setting.is_placeholder):  # as "total: the sum" is to Python
                    return cause_at(causes.NOT_A_CODE_CELL, flow.run.notebook.place(cell.number), {"code": name})
    return None


def _has_no_return(suspects: Suspects) -> Finding | None:
    """The function gives None, and has no `return` with a value."""
    flow, position = suspects.flow, suspects.subject.last_statement
    function = flow.nodes[position] if position in suspects.positions else None
    gives_none = suspects.subject.finding.diagnosis.code in ("no_return", "prints")
    if not gives_none or not isinstance(function, ast.FunctionDef):
        return None
    own = [node for line in function.body if not isinstance(line, ast.FunctionDef) for node in ast.walk(line)]
    if any(isinstance(node, ast.Return) and node.value for node in own):
        return None
    end = flow.run.notebook.place(flow.statements[position].cell, function.end_lineno)
    return cause_at(causes.FALLS_OFF, end, {"code": function.name})


def _through_a_set(suspects: Suspects) -> Finding | None:
    """The order is wrong, and the code has `list(set(xs))`."""
    if suspects.subject.finding.diagnosis.code != "order":
        return None
    for position, node in suspects.nodes():
        match node:
            case ast.Call(ast.Name("list" | "tuple"), [ast.Call(ast.Name("set")) | ast.SetComp()]):
                return Finding(causes.NO_ORDER, place=suspects.flow.place(position, node))
    return None


# From which of a function's calls fail


class _JudgedCall(NamedTuple):
    arguments: list[Value]  # those that are known
    reading: Reading | None
    passes: bool


def _only_empty_input(suspects: Suspects) -> Finding | None:
    """Every call that fails has an empty argument, and several others pass."""
    calls = [call for judged in suspects.subject.answers for call in _calls_in(judged)]
    wrong, right = [call for call in calls if not call.passes], [call for call in calls if call.passes]
    if wrong and len(right) >= MIN_OTHER_CALLS and all(any(map(_is_empty, call.arguments)) for call in wrong):
        return Finding(causes.EMPTY_INPUT, place=_place_in_function(suspects))
    return None


def _returns_its_input(suspects: Suspects) -> Finding | None:
    """Each of several calls gives back its first argument."""
    calls = [call for judged in suspects.subject.answers for call in _calls_in(judged)]
    are_unchanged = all(call.reading and call.arguments and call.reading.value == call.arguments[0] for call in calls)
    if len(calls) > 1 and are_unchanged:
        return Finding(causes.UNCHANGED_INPUT, place=_place_in_function(suspects))
    return None


def _place_in_function(suspects: Suspects) -> Place | None:
    """The line that raised, or else the function's first."""
    inner, last = suspects.subject.finding.facts.get("inner"), suspects.subject.last_statement
    return inner if isinstance(inner, Place) else suspects.flow.place(last) if last >= 0 else None


def _is_empty(argument: Value) -> bool:
    return argument == "" or (is_a(argument, "sequence", "set", "mapping") and not argument.items)


def _calls_in(judged: JudgedAnswer) -> list[_JudgedCall]:
    """The one call that an answer is, or each of those that its `inputs` make."""
    answer, reading = judged.answer, judged.verdict.reading
    if not isinstance(answer, InputsAnswer):
        return [_JudgedCall(_written_arguments(answer.code) if answer.name_is_code else [], reading, judged.passes)]
    inputs = judged.expected.value
    if not isinstance(inputs, Node) or not is_exact(inputs) or not reading or len(reading.parts) != len(inputs.items):
        return [_JudgedCall([], reading, judged.passes)]
    return [
        _JudgedCall(list(map(capture, unpack(arguments))), given, not answer.fault_in(given, right))
        for arguments, given, right in zip(inputs.items, reading.parts, judged.expected.parts, strict=True)
    ]


def _written_arguments(code: str) -> list[Value]:
    call, arguments = parse_expression(code).body, []
    for argument in call.args if isinstance(call, ast.Call) else ():
        with contextlib.suppress(ValueError, TypeError):
            arguments.append(capture(literal_value(argument)))
    return arguments
