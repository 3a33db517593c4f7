"""What the solution to a `cell: shown` answer means by the values that it shows, and what its task leaves open."""

import ast
import math
import re
from collections.abc import Iterator, Sequence

from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.key import Expected
from checker.catalogue.tasks import Task
from checker.judge.compare import difference, has_labels
from checker.judge.forms import LOOP, MAX_FACTS, MAX_ON_A_SCREEN, is_ranking, rows_at
from checker.judge.leeway import decimals_of
from checker.judge.numbers import Options, fit_in_floats
from checker.judge.relations import with_each_leaf
from checker.kernel.observation import Reading
from checker.kernel.showing import SUMMARY
from checker.notebooks.dependence import names_changed_by
from checker.notebooks.names import mentions, names_read_first
from checker.values import Node, Value, count_leaves, is_a, is_number, leaves, rows_of

MAX_SEVERAL = 12  # values that one task asks for; more come from a loop
_RESHAPING = (
    r"(un)?stack|pivot\w*|melt|T|transpose|swaplevel|set_index|reshape|to_?(list|dict|frame|numpy)|rename|assign"
)
_SETS_THE_FORM = re.compile(rf"\.({_RESHAPING}|add_\w+fix)\b|(\.columns|\.index|'\]) = ")
_SHARE = "(ratio|share|proportion|fraction)s?"
_ASKS_OF_SUMMARY = {
    "rows": "rows?|observations|entries|records|shape",
    "columns": "columns|shape",
    "types": r"d?types?",
}


def as_the_task_means(
    expected: Expected, reading: Reading, answer: ValueAnswer, task: Task, statements: Sequence[ast.stmt]
) -> Expected:
    """The key with the value that the cells are about, and in `each` the other values that the task asks for."""
    readings = [one for one in (*reading.parts, reading) if not answer.why_unusable(one.value)]
    shown = [one for one in readings if not one.is_kept]
    results = [one for one in shown if not _is_only_a_look(one, task)]
    expected = expected.with_leeway(takes_preview=not task.asks_for_extremes)
    if not results:
        return _behind_the_look(expected, readings, answer, task)

    in_last_cell = [one for one in results if one.cell == results[-1].cell]
    values = [_as_printed(one, task) for one in (results if task.asks_for_several else in_last_cell)]
    if task.is_understood and (len(in_last_cell) > MAX_SEVERAL or _prints_in_loop(statements[-1])):
        loop = Node("sequence", tuple(one.value for one in values[-len(in_last_cell) :]), type=LOOP)
        return expected.model_copy(update={"value": loop})

    *others, last = values if len(values) <= MAX_SEVERAL else values[-len(in_last_cell) :]
    each: list[Expected] = []
    for other in others if task.is_understood else ():
        is_from_task = not isinstance(other.value, Node) and mentions(task.text, str(other.value))
        if is_from_task or count_leaves(other.value) > MAX_ON_A_SCREEN:
            continue
        if isinstance(other.value, Node) and _has_the_values_of(other.value, last.value):  # another way to the same
            expected = expected.with_also_right(other)
        elif all(difference(other.value, one.value, Options()) for one in (last, *each)):
            each.append(other)
    expected = expected.with_leeway(fewest_decimals=last.leeway.fewest_decimals)
    return expected.model_copy(update={"value": last.value, "each": tuple(each)})


def _has_the_values_of(one: Value, other: Value) -> bool:
    if count_leaves(one) != count_leaves(other):
        return False
    flat, other_flat = (Node("sequence", tuple(leaves(value))) for value in (one, other))
    return difference(flat, other_flat, Options(any_order=True)) is None


def _behind_the_look(expected: Expected, readings: Sequence[Reading], answer: ValueAnswer, task: Task) -> Expected:
    """The key for cells that only have a look at a table: that table, or else the facts of its `info()`."""
    previews = [one for one in readings if one.whole is not None and not answer.why_unusable(one.whole)]
    if previews:
        just_as_shown = Expected(value=previews[-1].value).with_leeway(is_part=True)
        return expected.model_copy(update={"value": previews[-1].whole}).with_also_right(just_as_shown)
    facts = [one.value for one in readings if one.is_kept][-1:]
    if not facts and readings and _is_summary(readings[-1].value):
        facts = _asked_of_summary(readings[-1].value, task)
    *others, last = facts or [expected.value]
    return expected.model_copy(update={"value": last, "each": tuple(Expected(value=fact) for fact in others)})


def _prints_in_loop(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.For | ast.While) and "print(" in ast.unparse(statement)


def _as_printed(shown: Reading, task: Task) -> Expected:
    """A format's rounding counts only if the task asks for it."""
    if is_number(shown.whole) and not task.asks_for_rounding:
        return Expected(value=shown.whole).with_leeway(fewest_decimals=decimals_of(shown.value))
    return Expected(value=shown.value)


def _is_only_a_look(shown: Reading, task: Task) -> bool:
    """Whether it is a table's `info()`, or a preview that the task does not ask for."""
    if not isinstance(shown.whole, Node) or not isinstance(shown.value, Node):
        return _is_summary(shown.value)
    rows = len(shown.value.items)
    return rows < len(shown.whole.items) and not task.asks_for_preview(rows)


def _is_summary(value: Value) -> bool:
    return is_a(value, "mapping") and value.type == SUMMARY


def _asked_of_summary(summary: Value, task: Task) -> list[Value]:
    """The facts in a table's `info()` that the task asks about."""
    assert isinstance(summary, Node)
    facts = dict(zip(summary.labels, summary.items, strict=True))
    asked = [name for name, words in _ASKS_OF_SUMMARY.items() if task.says(words)]
    if "types" in asked:
        return [facts["types"]]
    return [facts[name] for name in asked or ["rows"]] if task.says("how many|number|shape") else []


def with_leeway_of_form(
    expected: Expected, answer: ValueAnswer, task: Task, statements: Sequence[ast.stmt], reading: Reading
) -> Expected:
    """Adds what a task leaves open when its answer is only read by a person. `statements` are those of its cells."""
    if answer.strict or not task.is_understood:
        return expected
    kept = [one.value for one in (*reading.parts, reading) if one.is_kept]
    changed = {name for statement in statements for name in names_changed_by(statement)}
    is_kept = any(difference(value, expected.value, Options()) is None for value in kept)
    last_steps = "\n".join(map(ast.unparse, statements if is_kept else statements[-1:]))
    is_about_form = task.asks_for_layout or (not task.is_question and _SETS_THE_FORM.search(last_steps))
    leeway = {
        "other_form": "waits" if is_about_form and isinstance(expected.value, Node) else "passes",
        "names_type": task.names_type,
        "task": task.text,
        "is_question": task.is_question,
        "is_evidence": task.asks_yes_or_no and not isinstance(expected.value, bool),
        "needs_display": task.asks_to_show,
        "needs_variable": is_kept and not changed.isdisjoint(names_read_first(statements)) and not task.is_question,
    }
    if is_a(expected.value, "series", "table") and count_leaves(expected.value) <= MAX_FACTS:
        code = "\n".join(map(ast.unparse, statements))
        expected = expected.with_also_right(*_what_is_asked_of(expected.value, task, code))
    each = tuple(_as_a_reader_takes_it(other, answer, task) for other in expected.each)
    return _as_a_reader_takes_it(expected, answer, task).with_leeway(**leeway).model_copy(update={"each": each})


def _as_a_reader_takes_it(expected: Expected, answer: ValueAnswer, task: Task) -> Expected:
    """Accepts a percentage for a share, and fewer decimals."""
    if count_leaves(expected.value) > MAX_FACTS:
        return expected
    if task.says(rf"percent\w*|{_SHARE}"):
        rights = expected.right_values()
        scaled = [Expected(value=_in_other_scale(right.value, task), leeway=right.leeway) for right in rights]
        expected = expected.with_also_right(*scaled)
    if answer.decimals is not None or task.asks_for_rounding:
        return expected
    also_right = tuple(map(_with_fewer_decimals, expected.also_right))
    return _with_fewer_decimals(expected).model_copy(update={"also_right": also_right})


def _in_other_scale(value: Value, task: Task) -> Value:
    """Shares as percentages. Percentages become shares only if the task does not ask for percentages."""
    if all(0 <= leaf <= 1 for leaf in leaves(value) if is_number(leaf)):
        factor = 100.0
    else:
        factor = 1 if task.says(r"percent\w*") else 0.01
    return with_each_leaf(value, lambda leaf: leaf * factor if isinstance(leaf, float) else leaf)


def _what_is_asked_of(rows: Node, task: Task, code: str) -> Iterator[Expected]:
    """The parts of a table or Series that answer the task by themselves, where the solution shows more."""
    values = set(leaves(rows))
    is_one_count = task.is_question and not task.says("each|per|every|by")  # `count()` gives it for each column
    if len(values) == 1 and (is_one_count or len(rows.items) == 1):
        yield Expected(value=values.pop())
    if not task.is_question:
        return
    if task.asks_which and (row := _extreme_row(rows, task)):
        rows = row
        yield Expected(value=row)

    parts: list[Value] = []
    if not task.asks_which and rows.kind == "table" and len(rows.items) == 1:
        cells = dict(zip(map(str, rows.columns), rows_of(rows)[0], strict=True))
        counted = [name for name in cells if is_number(cells[name]) and mentions(code, name) and task.says("how")]
        named = [name for name in cells if task.says(re.escape(name))] or counted
        parts = [cells[named[0]]] if len(named) == 1 else []
    elif task.asks_which and has_labels(rows) and len(rows.items) == 1:
        parts = [rows.labels[0]]
    elif task.asks_which and has_labels(rows) and is_ranking(rows) and task.asks_for_preview(len(rows.items)):
        parts = [Node("sequence", rows.labels)]
    yield from (Expected(value=part).with_leeway(is_part=True) for part in parts)


def _extreme_row(rows: Node, task: Task) -> Node | None:
    """The one row of a Series that a question such as "Which is the most common?" is about."""
    numbers = [item for item in rows.items if is_number(item)]
    end = task.asks_for_one_extreme(len(rows.items))
    if end is None or not has_labels(rows) or not 1 < len(numbers) == len(rows.items):
        return None
    extreme = max(numbers) if end == "highest" else min(numbers)
    return rows_at(rows, [numbers.index(extreme)]) if numbers.count(extreme) == 1 else None


def _with_fewer_decimals(expected: Expected) -> Expected:
    """Lets it be rounded to three digits. A whole number would not do, since `//` gives one too."""
    sizes = [abs(leaf) for leaf in leaves(expected.value) if is_number(leaf) and leaf and fit_in_floats(leaf)]
    if not sizes:
        return expected
    fewest = max(2 - math.floor(math.log10(min(sizes))), 1)
    own = expected.leeway.fewest_decimals
    return expected.with_leeway(fewest_decimals=fewest if own is None else min(own, fewest))
