"""What the pattern of a function's right and wrong calls says."""

import ast
import contextlib
from typing import NamedTuple

from checker.answers.inputs import InputsAnswer
from checker.explain.flow import Judged
from checker.explain.suspects import Suspects
from checker.records import causes
from checker.records.finding import Finding
from checker.records.notebook import Place
from checker.records.observation import Reading
from checker.values import Node, Value, is_a
from checker.values.capture import capture
from checker.values.exact import is_exact
from checker.values.exact.unpacking import unpack

MIN_OTHER_CALLS = 2


class _Call(NamedTuple):
    arguments: list[Value]  # those that are known
    reading: Reading | None
    is_right: bool


def only_empty_input(suspects: Suspects) -> Finding | None:
    calls = _calls_of(suspects)
    wrong, right = [call for call in calls if not call.is_right], [call for call in calls if call.is_right]
    if wrong and len(right) >= MIN_OTHER_CALLS and all(any(map(_is_empty, call.arguments)) for call in wrong):
        return Finding(causes.EMPTY_INPUT, place=_place_of(suspects))
    return None


def returns_its_input(suspects: Suspects) -> Finding | None:
    calls = _calls_of(suspects)
    results = [(call.reading.value, call.arguments[0]) for call in calls if call.reading and call.arguments]
    is_unchanged = len(results) == len(calls) > 1 and all(result == argument for result, argument in results)
    return Finding(causes.UNCHANGED_INPUT, place=_place_of(suspects)) if is_unchanged else None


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
