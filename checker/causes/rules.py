"""Rules that say more about an answer than judging it did: its cell failed, its name is misspelt, it was overwritten.

They are part of judging an exercise, and need no other run.
"""

import ast
import difflib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from checker.catalogue.answers.base import Answer
from checker.catalogue.answers.choice import ChoiceAnswer
from checker.catalogue.answers.test import TEST_FAILED
from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.key import Expected
from checker.causes.errors import about_failed_cell, about_surroundings, first_to_fail, own_line
from checker.causes.flow import Flow
from checker.judge import diagnoses
from checker.judge.diagnoses import Diagnosis, Finding
from checker.judge.notebook_run import NotebookRun, comes_from_placeholder, is_blank
from checker.judge.numbers import ROUNDINGS
from checker.judge.verdict import Verdict
from checker.kernel.observation import Failure, Observation, Reading
from checker.notebooks.cells import Cell
from checker.notebooks.names import apparent_settings, mentions, roots, sets, settings, settings_in
from checker.notebooks.parsing import called_name, parse
from checker.values import is_a, is_missing
from checker.values.show import MAX_SHOWN_CHARACTERS, shorten

# How alike two names must be. If the right name is in the notebook too, another one is less likely a slip.
_ALIKE, _VERY_ALIKE = 0.8, 0.88
_MAX_CELLS_USING_A_SLIP = 2
_BRINGS_NAMES = re.compile(r"import \*|%run\b")


@dataclass(frozen=True)
class FailedAnswer:
    """An answer that did not pass, with all that a rule may look at."""

    answer: Answer
    expected: Expected
    reading: Reading | None  # what the student gave
    finding: Finding  # what judging it found
    run: NotebookRun

    @property
    def unset_variable(self) -> str | None:
        """The name that is absent or still a placeholder, if that is why the answer did not pass."""
        variable = self.finding.facts.get("variable")
        return str(variable) if variable and self.finding.diagnosis.status == "not_attempted" else None

    def set_in(self, cell: Cell, diagnosis: Diagnosis) -> Finding:
        """A finding which says that the student tried to set the variable in this cell."""
        return Finding(diagnosis, {"variable": self.unset_variable}, place=self.run.notebook.place(cell.number))


def explain(verdict: Verdict, failed: FailedAnswer) -> Verdict:
    """Replaces the verdict's finding with that of the first rule that has one.

    Its credit stays. Its status can move only between wrong, error and not attempted.
    """
    for rule in RULES:
        if finding := rule(failed):
            cell = finding.place.cell if finding.place else verdict.cell
            return replace(verdict, status=finding.diagnosis.status, finding=finding, cell=cell)
    return verdict


def explain_together(
    answers: Sequence[Answer], verdicts: Mapping[str, Verdict], key: Mapping[str, Expected], observation: Observation
) -> dict[str, Verdict]:
    """Names two answers of an exercise that are exchanged, and keeps one message from giving away another answer."""

    def has_value_of(answer: Answer, other: Answer) -> bool:
        reading, expected = observation.readings.get(answer.question.id), key[other.key]
        if reading is None or reading.failure or not answer.gives_one_value:
            return False
        if expected.fault or not isinstance(other, ValueAnswer) or not other.has_one_right_value:
            return False
        return other.is_right_but_for_rounding(reading.value, expected.value)

    findings = {name: verdict.finding for name, verdict in verdicts.items() if verdict.finding}
    wrong = [answer for answer in answers if verdicts[answer.key].status == "wrong" and not answer.hidden]

    # "precision is 0.29. That is recall." would give away the answer to recall. A choice gives away nothing.
    for answer in wrong:
        finding = findings[answer.key]
        says_more = finding.advice is not None or finding.diagnosis is diagnoses.OVERWRITTEN
        others = (other for other in answers if other is not answer and not isinstance(other, ChoiceAnswer))
        if says_more and any(has_value_of(answer, other) for other in others):
            facts = {name: fact for name, fact in finding.facts.items() if name != "given"}
            findings[answer.key] = replace(finding, facts=facts)

    for first, second in combinations([answer for answer in wrong if answer.question.is_variable], 2):
        both = (findings[first.key], findings[second.key])
        is_explained = any(finding.diagnosis in (diagnoses.SWAPPED, diagnoses.OVERWRITTEN) for finding in both)
        if not is_explained and has_value_of(first, second) and has_value_of(second, first):
            labels = {"first": first.label, "second": second.label}
            swapped = Finding(diagnoses.SWAPPED, labels, advice=both[0].advice or both[1].advice)
            findings[first.key] = findings[second.key] = swapped
    return {name: replace(verdict, finding=findings.get(name)) for name, verdict in verdicts.items()}


# The answer has a value


def overwritten(failed: FailedAnswer) -> Finding | None:
    """The variable was right after one cell, and a later cell changed it."""
    answer, reading, right = failed.answer, failed.reading, failed.expected.value
    if not isinstance(answer, ValueAnswer) or reading is None or reading.cell is None:
        return None
    for earlier in reversed(failed.run.observation.history.get(answer.question.id, ())):
        if earlier.cell is None or earlier.cell >= reading.cell or is_missing(earlier.value):
            continue
        if answer.compare(earlier.value, right) is None:
            place = failed.run.notebook.place
            facts = {"earlier": place(earlier.cell)}
            finding = Finding(diagnoses.OVERWRITTEN, facts, place=place(reading.cell), advice=failed.finding.advice)
            # The new value is shown only where a plain comparison would show it: '32' for 32 gives the answer away.
            difference = answer.compare(reading.value, right)
            may_be_shown = difference is not None and "given" in difference.facts and not difference.path
            return finding.with_facts(given=reading.value) if may_be_shown else finding
    return None


def blames_the_other_side(failed: FailedAnswer) -> Finding | None:
    """In `assert b == A @ x`, the given `b` is the right value, and must be neither blamed nor shown."""
    others, run = failed.finding.facts.get("compared_with"), failed.run
    name = next(iter(roots(failed.finding.label or "")), None)
    if not isinstance(others, set) or not others or name is None:
        return None
    is_called = f"{name}(" in str(failed.finding.label)
    own = _last_own_setting(name, run)
    is_students = own > (0, 0) and (is_called or all(_last_own_setting(other, run) <= own for other in others))
    return None if is_students else Finding(TEST_FAILED, advice=failed.finding.advice)


def _last_own_setting(name: str, run: NotebookRun) -> tuple[int, int]:
    """The cell and the line in which the student last sets the name, or zeros."""
    cells = [cell for cell in run.setters(name) if cell.number not in run.located.given | run.located.tests]
    return (cells[-1].number, settings(cells[-1].source)[name].line) if cells else (0, 0)


def nothing_rounds(failed: FailedAnswer) -> Finding | None:
    """The value looks rounded, but the code behind it neither rounds to so many decimals nor writes the number out."""
    finding = failed.finding
    if finding.diagnosis not in ROUNDINGS:
        return None
    flow, given, decimals = Flow(failed.run), finding.facts["given"], finding.facts["decimals"]
    assert isinstance(given, int | float) and isinstance(decimals, list)
    code: list[ast.AST] = [flow.nodes[position] for position in flow.behind(failed.answer)]
    code += map(parse, failed.run.student_modules.values())
    nodes = [node for tree in code for node in ast.walk(tree)]
    results = (node.value for node in nodes if isinstance(node, ast.Assign | ast.Return | ast.Expr) and node.value)
    if any(abs(given) in _numbers_written_as(result) for result in results):
        return None
    if any(_rounds_to(node, decimals) for node in nodes):
        return None
    return replace(finding, diagnosis=diagnoses.VALUE)


def _numbers_written_as(result: ast.expr) -> list[object]:
    """The numbers that `0.4` or `[0.4, -1]` consists of, without their signs. A setting such as `C=0.4` is not one."""
    match result:
        case ast.Constant(value):
            return [value]
        case ast.UnaryOp(operand=number):
            return _numbers_written_as(number)
        case ast.List(items) | ast.Tuple(items) | ast.Dict(values=items):
            return [number for item in items for number in _numbers_written_as(item)]
    return []


def _rounds_to(node: ast.AST, decimals: Sequence[int]) -> bool:
    """Whether this piece of code may round or cut a number to one of these numbers of decimals."""
    match node:
        case ast.Call(_, arguments, keywords) if called_name(node) in ("round", "around"):
            # In `round(x, 2)` and `x.round(2)` alike, the decimals come last.
            match [None, *arguments, *(keyword.value for keyword in keywords)][-1]:
                case ast.Constant(int(written)):
                    return written in decimals
            return 0 in decimals or len(arguments) > 1
        case ast.BinOp(ast.Call() as whole, ast.Div(), ast.Constant(int(scale))):  # int(x * 100) / 100
            return scale in [10**count for count in decimals] and _rounds_to(whole, [0])
        case ast.Constant(str(text)):  # a format
            return any(f".{count}f" in text for count in decimals)
    is_whole = called_name(node) in ("int", "floor", "ceil", "trunc", "rint", "astype")
    return 0 in decimals and (is_whole or isinstance(node, ast.FloorDiv))


def too_large_or_none(failed: FailedAnswer) -> Finding | None:
    """The value was too large to read, or is None. An author's own message for it comes first."""
    answer, reading, finding = failed.answer, failed.reading, failed.finding
    is_unexplained = finding.diagnosis.status == "wrong" and finding.advice is None and finding.label is None
    if reading is None or not is_unexplained or not isinstance(answer, ValueAnswer):
        return None
    if is_a(reading.value, "too_large"):
        return Finding(diagnoses.TOO_LARGE)
    if reading.value is not None or not answer.question.is_expression:
        return None
    if reading.printed:
        return Finding(diagnoses.PRINTS)
    if not answer.question.is_variable:
        return Finding(diagnoses.NO_RETURN)
    setting = failed.run.last_setting(answer.code)
    is_meant = setting is not None and setting.literal == "None"
    return Finding(diagnoses.VALUE, {"given": None}) if is_meant else Finding(diagnoses.IS_NONE)


# Code stopped before the answer had a value


def choice_without_quotes(failed: FailedAnswer) -> Finding | None:
    """A cell failed on a line such as `kind = true positive`."""
    variable, run = failed.unset_variable, failed.run
    if not isinstance(failed.answer, ChoiceAnswer) or variable is None:
        return None
    for cell in _failed_cells(run):
        for number, line in enumerate(cell.source.split("\n"), 1):
            name, _, value = line.partition("#")[0].partition("=")
            if name.strip() == variable and failed.answer.choice_for(value):
                place = run.notebook.place(cell.number, number)
                return Finding(diagnoses.UNQUOTED, {"variable": variable}, place=place)
    return None


def its_cell_failed(failed: FailedAnswer) -> Finding | None:
    """The cell that should have set the variable stopped before it did."""
    run, variable = failed.run, failed.unset_variable
    cell = _failed_setter(variable, run) if variable else None
    if cell is None:
        return None
    cell = first_to_fail(cell, run)
    failure = run.observation.failures[cell.number]
    if comes_from_placeholder(failure, cell.source, run):
        finding = Finding(diagnoses.UNFINISHED, place=run.notebook.place(cell.number, failure.line))
    else:
        finding = about_failed_cell(cell, run)
    return finding.with_facts(variable=variable)


def _failed_setter(variable: str, run: NotebookRun) -> Cell | None:
    """The cell with the student's last attempt at the variable, if it failed and no later cell set the variable."""
    setters = run.setters(variable)
    if not setters:  # it may have been due from the student's module
        return next((cell for cell in _failed_cells(run) if _BRINGS_NAMES.search(cell.source)), None)
    attempts = [cell for cell in setters if not is_blank(variable, settings(cell.source)[variable], run)]
    if not attempts or attempts[-1].number not in run.observation.failures:
        return None
    reading = run.observation.readings.get(variable)
    is_set_later = reading is not None and reading.cell is not None and reading.cell > attempts[-1].number
    return None if is_set_later else attempts[-1]


def answer_cell_failed(failed: FailedAnswer) -> Finding | None:
    """The cell whose output is the answer stopped before its end."""
    answer, run = failed.answer, failed.run
    written = run.located.of_answer(answer.exercise, answer.key).written if answer.own_cell else ()
    cells = [cell for cell in _failed_cells(run) if cell.number in written]
    if not cells or (failed.reading and (failed.reading.cell or 0) > cells[-1].number):
        return None
    return about_failed_cell(first_to_fail(cells[-1], run), run)


def _failed_cells(run: NotebookRun) -> list[Cell]:
    return [cell for cell in run.notebook.code if cell.number in run.observation.failures]


def call_lacked_something(failed: FailedAnswer) -> Finding | None:
    """A call failed for want of a file or of the network."""
    reading = failed.reading
    if failed.finding.diagnosis is not diagnoses.CALL_FAILED or reading is None or reading.failure is None:
        return None
    return about_surroundings(reading.failure, reading.incidents, failed.run)


def call_stopped_inside(failed: FailedAnswer) -> Finding | None:
    """A call failed at a line of the student's own function or module."""
    failure = failed.finding.facts.get("failure")
    inner = own_line(failure, failed.run) if isinstance(failure, Failure) else None
    return failed.finding.with_facts(inner=inner) if inner else None


# The name is absent or still a placeholder, although no cell failed to set it


def in_markdown(failed: FailedAnswer) -> Finding | None:
    """The code that sets the variable is in a Markdown or raw cell, other than the teacher's."""
    variable = failed.unset_variable
    if variable is None:
        return None
    for cell in failed.run.notebook.cells:
        setting = apparent_settings(cell.source).get(variable) if not cell.is_code and variable in cell.source else None
        if setting and not setting.is_placeholder and cell.number not in failed.run.located.given:
            return failed.set_in(cell, diagnoses.IN_MARKDOWN)
    return None


def misspelt(failed: FailedAnswer) -> Finding | None:
    """The student has set a name that is nearly the variable's, such as `totals` for `total`."""
    variable, run = failed.unset_variable, failed.run
    if variable is None:
        return None
    names_by_spelling: dict[str, list[str]] = {}
    for cell in run.notebook.code:
        for name, setting in settings(cell.source).items():
            if not setting.is_placeholder:
                names_by_spelling.setdefault(_spelling(name), []).append(name)
    is_present = bool(run.setters(variable))
    cutoff = _VERY_ALIKE if is_present else _ALIKE
    for spelling in difflib.get_close_matches(_spelling(variable), names_by_spelling, n=5, cutoff=cutoff):
        for name in names_by_spelling[spelling]:
            if _was_meant_to_be(name, variable, is_present, run):
                finding = failed.set_in(run.setters(name)[-1], diagnoses.MISSPELT)
                return finding.with_facts(similar=shorten(name, MAX_SHOWN_CHARACTERS))
    return None


def _was_meant_to_be(name: str, variable: str, is_present: bool, run: NotebookRun) -> bool:
    """Whether the student's `name` was meant to be `variable`, and is not simply another quantity."""
    if name in run.asked or _is_given(name, run):
        return False
    digits = re.findall(r"\d+", name)
    if digits != re.findall(r"\d+", variable) and (digits or is_present):  # precision_2 is not precision_3
        return False
    cells_using_it = sum(mentions(cell.source, name) for cell in run.notebook.code)
    return _spelling(name) == _spelling(variable) or cells_using_it <= _MAX_CELLS_USING_A_SLIP


def _is_given(name: str, run: NotebookRun) -> bool:
    """Whether a statement of the starter sets the name."""
    statements = (statement for cell in run.setters(name) for statement in parse(cell.source).body)
    setting_it = (statement for statement in statements if name in dict(settings_in(statement)))
    return any(map(run.is_given, setting_it))


def _spelling(name: str) -> str:
    return name.casefold().replace("_", "")


def not_reached(failed: FailedAnswer) -> Finding | None:
    """A line sets the variable, but is in a function or in a branch that did not run."""
    variable = failed.unset_variable
    if variable is None or failed.finding.diagnosis is not diagnoses.NOT_SET:
        return None
    for cell in reversed(failed.run.notebook.code):
        if variable in cell.source and (sets(cell.source, variable) or variable in apparent_settings(cell.source)):
            return failed.set_in(cell, diagnoses.NOT_REACHED)
    return None


# In the order in which they are tried.
RULES: tuple[Callable[[FailedAnswer], Finding | None], ...] = (
    overwritten,
    blames_the_other_side,
    choice_without_quotes,
    its_cell_failed,
    answer_cell_failed,
    call_lacked_something,
    call_stopped_inside,
    in_markdown,
    misspelt,
    not_reached,
    nothing_rounds,
    too_large_or_none,
)
