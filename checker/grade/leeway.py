"""Makes the key hold what the solution means, by finding out what its task leaves open.

The solution runs again without its rounding, and with its ties in other orders. What changes then is no part of
the answer, unless the task asks for it.
"""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice

from checker.catalogue.answers.plot import PlotAnswer, panels_of
from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.course import Course
from checker.catalogue.key import Expected, Key
from checker.catalogue.tasks import Task, tasks_of
from checker.causes.flow import Flow
from checker.grade.limits import limits_for_students
from checker.grade.plot_choices import choices_in
from checker.grade.rewriting import SORTS, MixingTies, Unrounding
from checker.grade.shown import as_the_task_means, with_leeway_of_form
from checker.grade.solution import marked_solution, solution_job
from checker.judge.compare import difference, has_labels
from checker.judge.forms import MAX_FACTS
from checker.judge.leeway import decimals_of
from checker.judge.notebook_run import NotebookRun
from checker.judge.numbers import MAX_DECIMALS, Options
from checker.judge.relations import with_each_leaf
from checker.kernel.observation import Observation
from checker.notebooks.layout import Layout
from checker.notebooks.locating import locate
from checker.notebooks.names import mentions, names_read_first
from checker.notebooks.parsing import PREVIEWS, parse
from checker.run.job import Job, Runner
from checker.values import Buffered, Node, Value, count_leaves, each_leaf, is_a

SHUFFLES = 8
_SHUFFLES_FOR_TWO_SORTS = 3
_NEAR = Options(relative_tolerance=0.05)  # as far as rounding on the way may have moved a result
_PUTS_IN_ORDER = re.compile(r"sort|nlargest|nsmallest|most_common|::-1|revers|reindex|shuffle|sample|loc\[\[")
_HAS_ORDER_OF_ITS_OWN = re.compile(r"\b(groupby|pivot_table|crosstab|merge)\(")
_LISTS_DISTINCT = re.compile(r"\b(unique|set)\(")
_WORKS_WITH_TINY_NUMBERS = re.compile(
    r"\de-\d\d|\*\* ?\(?-|finfo|constants|exp\(|prod|\*=|stats|p_?val|proba|\b(sf|[cp][dm]f)\("
)
_NOISE = (1e-19, 1e-13)  # the sizes of what is left when numbers of an everyday size cancel
_SETS_A_COLUMN = re.compile(r"\w+(?:\['([^']+)'\]|\.(?!columns|index)(\w+)|\.loc\[.*, '([^']+)'\]) [-+*/]?= ")
_KEEPING_THE_COLUMNS = ("sort_values", "query", "nlargest", "nsmallest", "copy", *PREVIEWS)


def with_leeway(key: Key, course: Course, solutions: Mapping[str, Observation], runner: Runner) -> Key:
    """The key with the leeway of each answer that takes its right value from the solution."""
    answers = {id: dict(expected) for id, expected in key.answers.items()}
    for notebook, observation in solutions.items():
        solution = _Solution(course, notebook, key, observation, runner)
        for answer in (answer for exercise in course.asked[notebook] for answer in exercise.answers):
            is_from_solution = answer.needs_solution and not answer.is_written_out
            expected = answers[answer.exercise][answer.key]
            if isinstance(answer, ValueAnswer) and is_from_solution and not expected.fault:
                answers[answer.exercise][answer.key] = solution.expected_with_leeway(answer)
            elif isinstance(answer, PlotAnswer):
                answers[answer.exercise][answer.key] = solution.plot_with_leeway(answer, expected)
    return key.model_copy(update={"answers": answers})


@dataclass(frozen=True)
class _Solution:
    """The solution to one notebook. A further run of it is made when an answer first needs that."""

    course: Course
    notebook: str
    key: Key
    observation: Observation
    runner: Runner
    _runs_by_seed: dict[int, Observation | None] = field(default_factory=dict)

    def plot_with_leeway(self, answer: PlotAnswer, expected: Expected) -> Expected:
        code = [self._flow.nodes[position] for position in self._flow.behind(answer)]
        own = [self._flow.nodes[position] for position in self._flow.in_cells_of(answer)]
        functions = [statement for statement in code if isinstance(statement, ast.FunctionDef)]
        choices = choices_in(answer, [*own, *functions], panels_of(expected.value), self._tasks[answer.exercise])
        return expected.with_leeway(plot_choices=choices)

    def expected_with_leeway(self, answer: ValueAnswer) -> Expected:
        task = self._tasks[answer.exercise]
        code = "\n".join(self._statements[position] for position in sorted(self._flow.behind(answer)))
        own_cells = self._flow.run.located.of_answer(answer.exercise, answer.key).cells
        own = [statement.node for statement in self._flow.statements if statement.cell in own_cells]
        expected_in = partial(self._expected_in, answer, task, own)
        expected = expected_in(self.observation)

        if "round" in code and answer.decimals is None and not task.asks_for_rounding:
            for has_whole_numbers, run in self._unrounded_runs:
                if not (has_whole_numbers and task.asks_for_whole_number):
                    expected = _for_each_value(partial(_with_unrounded, has_whole_numbers), expected, expected_in(run))
        if any(name in code for name in (*SORTS, "key=")) and not task.settles_ties:
            expected = self._with_ties(expected, expected_in, code)
        expected = _for_each_value(partial(_with_leeway_of_task, answer, task, code), expected, expected)

        if answer.is_placed and is_a(expected.value, "table"):
            is_changed = answer.code in names_read_first(own)
            others = _columns_of_other_exercises(expected.value, own, code) if task.is_understood else None
            expected = expected.with_leeway(any_name=is_changed, other_columns=None if answer.strict else others)
        if answer.own_output == "shown" and own:
            return with_leeway_of_form(expected, answer, task, own, self.observation.readings[answer.question.id])
        has_leeway = any(each != Expected(value=each.value) for each in expected.each)
        return expected if has_leeway else expected.model_copy(update={"each": ()})

    def _with_ties(self, expected: Expected, expected_in: Callable[[Observation], Expected], code: str) -> Expected:
        """Frees the order of ties. If one decides what is picked, a few shuffles find the other right picks."""
        widened = expected
        for seed in range(1 + SHUFFLES):
            run = self._run_with_other_ties(seed)
            if run is None:
                break
            widened = _for_each_value(partial(_with_ties, seed == 0), widened, expected_in(run))
            # One sort after another turns the ties back again.
            may_hide_ties = sum(code.count(f"{name}(") for name in SORTS) > 1 and count_leaves(expected.value) == 1
            if widened.also_right == expected.also_right and not (may_hide_ties and seed < _SHUFFLES_FOR_TWO_SORTS):
                break
        return widened

    def _expected_in(self, answer: ValueAnswer, task: Task, own: Sequence[ast.stmt], run: Observation) -> Expected:
        """What the key would hold after this run. If the answer has several values, `each` has one for each."""
        expected, reading = answer.expected(run), run.readings.get(answer.question.id)
        if reading and answer.own_output == "shown" and own and not expected.fault:
            return as_the_task_means(expected, reading, answer, task, own)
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
        first, second = self._changed_cells(Unrounding(False)), self._changed_cells(Unrounding(True))
        changes = {False: first, True: second if second != first else {}}
        return [(has_whole_numbers, self._run_with(cells)) for has_whole_numbers, cells in changes.items() if cells]

    def _run_with_other_ties(self, seed: int) -> Observation | None:
        if seed not in self._runs_by_seed:
            cells = self._changed_cells(MixingTies(seed))
            run = self._run_with(cells) if cells else None
            self._runs_by_seed[seed] = None if run is None or run.failures else run
        return self._runs_by_seed[seed]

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
    for name in ("also_right", "each"):
        own, others = getattr(expected, name), getattr(other, name)
        widened = tuple(map(partial(_for_each_value, widen), own, others))
        inner[name] = widened + own[len(widened) :] if name == "also_right" or len(own) == len(others) else own
    expected = expected.model_copy(update=inner)
    return expected if expected.parts else widen(expected, other.value)


# Rounding


def _with_unrounded(has_whole_numbers: bool, expected: Expected, unrounded: Value) -> Expected:
    """Accepts the value before rounding, with as many decimals as the solution's or more."""
    if any(difference(unrounded, right.value, Options()) is None for right in expected.right_values()):
        return expected
    decimals = range(decimals_of(expected.value), MAX_DECIMALS)
    kept = next((n for n in decimals if difference(expected.value, unrounded, Options(decimals=n)) is None), None)
    if kept is None and (has_whole_numbers or difference(expected.value, unrounded, _NEAR)):
        return expected
    fewest = decimals.start if kept is None else kept
    return expected.with_also_right(Expected(value=unrounded).with_leeway(fewest_decimals=fewest))


# Order


def _with_ties(is_reversed: bool, expected: Expected, other: Value) -> Expected:
    """Frees the order within each run of ties. Where a tie decides what is picked, the other value is right too."""
    value = expected.value
    if difference(other, value, Options()) is None:
        return expected
    if is_reversed and is_a(value, "sequence", "series", "table") and is_a(other, value.kind):
        tied = partial(Expected.with_leeway, ties=tuple(_runs_of_ties(_rows_as_text(value), _rows_as_text(other))))
        expected = tied(expected).model_copy(update={"also_right": tuple(map(tied, expected.also_right))})
    if any(difference(other, right.value, Options(any_order=True)) is None for right in expected.right_values()):
        return expected
    return expected.with_also_right(Expected(value=other).with_leeway(ties=expected.leeway.ties))


def _rows_as_text(value: Node) -> list[str]:
    parts = [*([value.labels] if has_labels(value) else []), value.items]
    columns = [column for part in parts for column in (part.columns if isinstance(part, Buffered) else [part])]
    return list(map(repr, zip(*columns, strict=True)))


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


# What the code and the task show without a run


def _with_leeway_of_task(answer: ValueAnswer, task: Task, code: str, expected: Expected, value: Value) -> Expected:
    """Frees noise around zero, the type of a table, and an order that nobody chose. `code` computes the value."""
    if not _WORKS_WITH_TINY_NUMBERS.search(code) and any(map(_is_noise, islice(each_leaf(value), MAX_FACTS))):
        zeroed = with_each_leaf(value, lambda leaf: 0.0 if _is_noise(leaf) else leaf)
        expected = expected.with_also_right(Expected(value=zeroed, leeway=expected.leeway))
    columns = value.columns if is_a(value, "table") else ()
    names_columns = task.says("columns?") and any(mentions(task.text, str(name)) for name in columns)
    if is_a(value, "table") and not answer.strict and not task.says("data ?frame|rename") and not names_columns:
        expected = expected.with_leeway(takes_array=True)
    if not is_a(value, "sequence", "series", "table") or _PUTS_IN_ORDER.search(code) or task.asks_for_order:
        return expected
    if "value_counts" in code:
        is_free = task.is_understood and (value.kind == "table" or has_labels(value))
    elif value.kind == "table" or has_labels(value):
        is_free = bool(_HAS_ORDER_OF_ITS_OWN.search(code) or (answer.own_cell and task.is_understood))
    else:
        lists_distinct = _LISTS_DISTINCT.search(code.rpartition("\n")[2]) is not None
        is_free = lists_distinct and len(set(_rows_as_text(value))) == len(value.items)
    return expected.with_leeway(ties=(len(value.items),)) if is_free else expected


def _columns_of_other_exercises(table: Node, own: Sequence[ast.stmt], code: str) -> tuple[Value, ...] | None:
    """The columns that earlier code sets and the exercise's `own` does not use. None if that chooses the columns."""
    texts = list(map(ast.unparse, own))
    for statement, text in zip(own, texts, strict=True):
        is_step = isinstance(statement, ast.Assign | ast.Expr) and _keeps_the_columns(statement.value)
        if not (is_step or _SETS_A_COLUMN.match(text) or isinstance(statement, ast.FunctionDef)):
            return None
    set_before = {name for line in code.split("\n") if (found := _SETS_A_COLUMN.match(line)) for name in found.groups()}
    return tuple(name for name in table.columns if name in set_before and not mentions("\n".join(texts), str(name)))


def _keeps_the_columns(table: ast.expr) -> bool:
    """Whether it is a table's name, with nothing after it but filters, sorts and previews."""
    match table:
        case ast.Subscript(inner, ast.Compare() | ast.BinOp() | ast.UnaryOp() | ast.Call()):
            return _keeps_the_columns(inner)
        case ast.Call(ast.Attribute(inner, method)) if method in _KEEPING_THE_COLUMNS:
            return _keeps_the_columns(inner)
        case ast.Call(ast.Name("print" | "display"), [inner]):
            return _keeps_the_columns(inner)
    return isinstance(table, ast.Name)


def _is_noise(leaf: Value) -> bool:
    return isinstance(leaf, float) and _NOISE[0] < abs(leaf) < _NOISE[1]
