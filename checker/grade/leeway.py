"""Makes the key hold what the solution means, by finding out what its task leaves open.

The solution runs again without its rounding, and with its ties the other way round. What changes then is no part of
the answer, unless the task asks for it.
"""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice

from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.course import Course
from checker.catalogue.key import Expected, Key
from checker.catalogue.tasks import Task, tasks_of
from checker.causes.flow import Flow
from checker.grade.limits import limits_for_students
from checker.grade.shown import as_the_task_means, with_leeway_of_form
from checker.grade.solution import marked_solution, solution_job
from checker.judge.compare import difference, has_labels
from checker.judge.forms import MAX_FACTS
from checker.judge.leeway import decimals_of
from checker.judge.notebook_run import NotebookRun
from checker.judge.numbers import MAX_DECIMALS, Options, fit_in_floats
from checker.judge.relations import with_each_leaf
from checker.kernel.observation import Observation
from checker.notebooks.layout import Layout
from checker.notebooks.locating import locate
from checker.notebooks.names import names_read_first
from checker.notebooks.parsing import parse, parse_expression
from checker.run.job import Job, Runner
from checker.values import Node, Value, each_leaf, is_a, is_number

_NEAR = Options(relative_tolerance=0.05)  # as far as rounding on the way may have moved a result
_ROUNDS = ("round", "around")
_SORTS_BY_KEY = ("sorted", "sort", "max", "min")
_SORTS = ("sort_values", "value_counts", "nlargest", "nsmallest", "idxmax", "idxmin", "most_common")
_PUTS_IN_ORDER = re.compile(r"sort|nlargest|nsmallest|most_common|::-1|revers|reindex|shuffle|sample|loc\[\[")
_HAS_ORDER_OF_ITS_OWN = re.compile(r"\b(groupby|pivot_table|crosstab|merge)\(")
_LISTS_DISTINCT = re.compile(r"\b(unique|set)\(")
_WORKS_WITH_TINY_NUMBERS = re.compile(
    r"\de-\d\d|\*\* ?\(?-|finfo|constants|exp\(|prod|\*=|stats|p_?val|proba|\b(sf|[cp][dm]f)\("
)
_NOISE = (1e-19, 1e-13)  # the sizes of what is left when numbers of an everyday size cancel
_WITH_TIES_REVERSED = "__import__('importlib').import_module('checker.kernel.ties').with_ties_reversed"


def with_leeway(key: Key, course: Course, solutions: Mapping[str, Observation], runner: Runner) -> Key:
    """The key with the leeway of each answer that takes its right value from the solution."""
    answers = {id: dict(expected) for id, expected in key.answers.items()}
    for notebook, observation in solutions.items():
        solution = _Solution(course, notebook, key, observation, runner)
        for answer in (answer for exercise in course.asked[notebook] for answer in exercise.answers):
            is_from_solution = answer.needs_solution and not answer.is_written_out
            if isinstance(answer, ValueAnswer) and is_from_solution and not answers[answer.exercise][answer.key].fault:
                answers[answer.exercise][answer.key] = solution.expected_with_leeway(answer)
    return key.model_copy(update={"answers": answers})


@dataclass(frozen=True)
class _Solution:
    """The solution to one notebook. A further run of it is made when an answer first needs that."""

    course: Course
    notebook: str
    key: Key
    observation: Observation
    runner: Runner

    def expected_with_leeway(self, answer: ValueAnswer) -> Expected:
        task = self._tasks[answer.exercise]
        code = "\n".join(self._statements[position] for position in sorted(self._flow.behind(answer)))
        expected_in = partial(self._expected_in, answer, task)
        expected = expected_in(self.observation)

        may_round = answer.decimals is None and not task.asks_for_rounding
        if may_round and ("round" in code or "int(" in code):
            for has_whole_numbers, run in self._unrounded_runs:
                expected = _for_each_value(partial(_with_unrounded, has_whole_numbers), expected, expected_in(run))
        if not task.settles_ties and any(name in code for name in (*_SORTS, "key=")) and self._run_with_ties_reversed:
            expected = _for_each_value(_with_ties, expected, expected_in(self._run_with_ties_reversed))
        expected = _for_each_value(partial(_with_leeway_of_task, answer, task, code), expected, expected)

        own_cells = self._flow.run.located.of_answer(answer.exercise, answer.key).cells
        own = [statement.node for statement in self._flow.statements if statement.cell in own_cells]
        if answer.is_placed and is_a(expected.value, "table") and answer.code in names_read_first(own):
            expected = expected.with_leeway(any_name=True)
        if answer.own_output == "shown":
            return with_leeway_of_form(expected, answer, task, own, self.observation.readings[answer.question.id])
        has_leeway = any(each != Expected(value=each.value) for each in expected.each)
        return expected if has_leeway else expected.model_copy(update={"each": ()})

    def _expected_in(self, answer: ValueAnswer, task: Task, run: Observation) -> Expected:
        """What the key would hold after this run. If the answer has several values, `each` has one for each."""
        expected, reading = answer.expected(run), run.readings.get(answer.question.id)
        if reading and answer.own_output == "shown" and not expected.fault:
            return as_the_task_means(expected, reading, answer, task)
        return expected.model_copy(update={"each": tuple(Expected(value=part.value) for part in expected.parts)})

    @cached_property
    def _tasks(self) -> dict[str, Task]:
        return tasks_of(self.course, self.notebook)

    @cached_property
    def _flow(self) -> Flow:
        layout = self.key.layouts.get(self.notebook, Layout())
        notebook = marked_solution(self.course, self.notebook, layout).notebook
        return Flow(NotebookRun(notebook, self.observation, located=locate(notebook, layout)))

    @cached_property
    def _statements(self) -> list[str]:
        return [ast.unparse(statement) for statement in self._flow.nodes]

    @cached_property
    def _unrounded_runs(self) -> list[tuple[bool, Observation]]:
        """A run without rounding to decimals, and one without any, since a step may need its whole numbers."""
        first, second = self._changed_cells(_Unrounding(False)), self._changed_cells(_Unrounding(True))
        changes = {False: first, True: second if second != first else {}}
        return [(has_whole_numbers, self._run_with(cells)) for has_whole_numbers, cells in changes.items() if cells]

    @cached_property
    def _run_with_ties_reversed(self) -> Observation | None:
        cells = self._changed_cells(_ReversingTies())
        run = self._run_with(cells) if cells else None
        return None if run is None or run.failures else run

    @cached_property
    def _job(self) -> Job:
        job = solution_job(self.course, self.notebook, self.course.supplied)
        return replace(job, limits=limits_for_students(self.course, self.key, [self.notebook]))

    def _changed_cells(self, change: ast.NodeTransformer) -> dict[int, str]:
        """The new code of each cell that this changes."""
        cells = self._job.cells
        changed = {number: ast.unparse(change.visit(parse(code))) for number, code in cells.items()}
        return {number: code for number, code in changed.items() if code != ast.unparse(parse(cells[number]))}

    def _run_with(self, cells: dict[int, str]) -> Observation:
        return self.runner(replace(self._job, cells=self._job.cells | cells))


def _for_each_value(widen: Callable[[Expected, Value], Expected], expected: Expected, other: Expected) -> Expected:
    """Widens each right value of the key, given what stands in its place after another run."""
    if other.fault:
        return expected
    inner = {}
    for field in ("also_right", "each"):
        own, others = getattr(expected, field), getattr(other, field)
        widened = tuple(map(partial(_for_each_value, widen), own, others))
        inner[field] = widened + own[len(widened) :] if field == "also_right" or len(own) == len(others) else own
    expected = expected.model_copy(update=inner)
    return expected if expected.parts else widen(expected, other.value)


# Rounding


class _Unrounding(ast.NodeTransformer):
    """Turns `round(x, 2)`, `np.round(x, 2)` and `x.round(2)` into `x`."""

    def __init__(self, has_whole_numbers: bool) -> None:
        self._has_whole_numbers = has_whole_numbers

    def visit_Compare(self, comparison: ast.Compare) -> ast.AST:
        return comparison  # there it decides something, and a loop may not end without it

    def visit_Call(self, call: ast.Call) -> ast.AST:
        self.generic_visit(call)
        if self._has_whole_numbers and _name_of(call) in ("print", "format"):  # there `int` only drops the decimals
            call.args = list(map(_without_int, call.args))
        match call:
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("np" | "numpy"), name), [number, *digits]):
                pass
            case ast.Call(ast.Attribute(number, name), digits):
                pass
            case _:
                return call
        decimals = "".join(ast.unparse(part) for part in (*digits, *(keyword.value for keyword in call.keywords)))
        is_to_tens_or_hours = decimals.startswith(("-", "'"))
        is_kept = is_to_tens_or_hours or (decimals in ("", "0") and not self._has_whole_numbers)
        return number if name in _ROUNDS and not is_kept else call


def _without_int(expression: ast.expr) -> ast.expr:
    match expression:
        case ast.Call(ast.Name("int"), [number]):
            return number
    return expression


def _with_unrounded(has_whole_numbers: bool, expected: Expected, unrounded: Value) -> Expected:
    """Accepts the value before rounding, with as many decimals as the solution's or more."""
    if any(difference(unrounded, right.value, Options()) is None for right in expected.right_values()):
        return expected
    decimals = range(decimals_of(expected.value), MAX_DECIMALS)
    kept = next((n for n in decimals if difference(expected.value, unrounded, Options(decimals=n)) is None), None)
    was_cut_off = is_number(unrounded) and fit_in_floats(unrounded) and expected.value == int(unrounded)
    if kept is None and not was_cut_off and (has_whole_numbers or difference(expected.value, unrounded, _NEAR)):
        return expected
    fewest = decimals.start if kept is None else kept
    return expected.with_also_right(Expected(value=unrounded).with_leeway(fewest_decimals=fewest))


# Order


class _ReversingTies(ast.NodeTransformer):
    """Makes each call that sorts, or picks the highest, put tied items the other way round."""

    def visit_Module(self, cell: ast.Module) -> ast.AST:
        calls = [node for node in ast.walk(cell) if isinstance(node, ast.Call)]
        # Python's own sort keeps ties as they were, which is how two sorts in a row order by two things.
        sorts_twice = sum(_name_of(call) in ("sorted", "sort") for call in calls) > 1
        for call in calls:
            name, has_key = _name_of(call), any(keyword.arg == "key" for keyword in call.keywords)
            if name in _SORTS or (name in _SORTS_BY_KEY and has_key and not sorts_twice):
                call.func = ast.Call(parse_expression(_WITH_TIES_REVERSED).body, [call.func, ast.Constant(name)], [])
        return cell


def _name_of(call: ast.Call) -> str:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", "")


def _with_ties(expected: Expected, reversed_ties: Value) -> Expected:
    """Frees the order within each run of ties. Where a tie decides what the value holds, either outcome is right."""
    value = expected.value
    if difference(reversed_ties, value, Options()) is None:
        return expected
    if is_a(value, "sequence", "series", "table") and is_a(reversed_ties, value.kind):
        ties = tuple(_runs_of_ties(_rows_as_text(value), _rows_as_text(reversed_ties)))
        tied = partial(Expected.with_leeway, ties=ties)
        expected = tied(expected).model_copy(update={"also_right": tuple(map(tied, expected.also_right))})
    if difference(reversed_ties, value, Options(any_order=True)) is None:
        return expected
    return expected.with_also_right(Expected(value=reversed_ties, leeway=expected.leeway))


def _rows_as_text(value: Node) -> list[str]:
    return list(map(repr, zip(value.labels, value.items, strict=True) if has_labels(value) else value.items))


def _runs_of_ties(rows: Sequence[str], reversed_ties: Sequence[str]) -> Iterator[int]:
    """The length of each shortest run that has the same rows in both orders. Rows that are in none stand alone."""
    surplus, start = Counter[str](), 0
    for end, (row, other) in enumerate(zip(rows, reversed_ties, strict=False), 1):
        for text, change in ((row, 1), (other, -1)):
            surplus[text] += change
            if not surplus[text]:
                del surplus[text]
        if not surplus:
            yield end - start
            start = end
    yield from [1] * (len(rows) - start)


def _with_leeway_of_task(answer: ValueAnswer, task: Task, code: str, expected: Expected, value: Value) -> Expected:
    """Frees noise around zero, the type of a table, and an order that nobody chose. `code` computes the value."""
    if not _WORKS_WITH_TINY_NUMBERS.search(code) and any(map(_is_noise, islice(each_leaf(value), MAX_FACTS))):
        zeroed = with_each_leaf(value, lambda leaf: 0.0 if _is_noise(leaf) else leaf)
        expected = expected.with_also_right(Expected(value=zeroed, leeway=expected.leeway))
    if is_a(value, "table") and not answer.strict and not task.says("data ?frame"):
        expected = expected.with_leeway(takes_array=True)
    if not is_a(value, "sequence", "series", "table") or _PUTS_IN_ORDER.search(code) or task.asks_for_order:
        return expected
    if "value_counts" in code and not task.is_understood:
        return expected
    if value.kind == "table" or has_labels(value):
        is_free = (
            _HAS_ORDER_OF_ITS_OWN.search(code) or "value_counts" in code or (answer.own_cell and task.is_understood)
        )
    else:
        is_free = _LISTS_DISTINCT.search(code.rpartition("\n")[2]) and len(set(_rows_as_text(value))) == len(
            value.items
        )
    return expected.with_leeway(ties=(len(value.items),)) if is_free else expected


def _is_noise(leaf: Value) -> bool:
    return isinstance(leaf, float) and _NOISE[0] < abs(leaf) < _NOISE[1]
