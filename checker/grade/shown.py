"""What the solution to a `cell: shown` answer means by the values that it shows, and what its task leaves open."""

import ast
import math
import re
from collections.abc import Sequence

from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.key import Expected
from checker.catalogue.tasks import Task
from checker.judge.compare import difference, has_labels
from checker.judge.forms import LOOP, MAX_AT_A_GLANCE, MAX_ON_A_SCREEN, is_ranking
from checker.judge.numbers import Options, fit_in_floats
from checker.judge.relations import with_each_leaf
from checker.kernel.observation import Reading
from checker.kernel.showing import SUMMARY
from checker.notebooks.dependence import names_changed_by
from checker.notebooks.names import mentions, names_read_first
from checker.values import Node, Value, count_leaves, is_a, is_number, leaves, rows_of

MAX_SEVERAL = 12  # values that one task asks for; more come from a loop
_SETS_THE_FORM = re.compile(
    r"\.((un)?stack|pivot\w*|melt|T|transpose|swaplevel|set_index|reshape|to_\w+|tolist|rename|add_\w+fix|assign)\b(?<!to_datetime)"
    r"|\.(columns|index) = |'\] = "
)
_ASKS_OF_SUMMARY = {
    "rows": "rows?|observations|entries|records|shape",
    "columns": "columns|shape",
    "types": r"d?types?",
}


def as_the_task_means(expected: Expected, reading: Reading, answer: ValueAnswer, task: Task) -> Expected:
    """The key with the value that the cells are about, and in `each` the other small values that they show."""
    readings = [*reading.parts, reading]
    shown = [one for one in readings if not one.is_kept]
    results = [one.value for one in shown if not _is_only_a_look(one, task)]
    looked_at = [one.whole for one in shown if one.whole is not None]
    kept = [one.value for one in readings if one.is_kept]
    summarised = _asked_of_summary(shown[-1].value, task) if shown and _is_summary(shown[-1].value) else []
    usable = (
        [value for value in values if not answer.why_unusable(value)]
        for values in (results, looked_at[-1:], kept[-1:], summarised)
    )
    *others, last = next(filter(None, usable), [expected.value])

    if len(others) > MAX_SEVERAL and task.is_understood and count_leaves(last) <= MAX_AT_A_GLANCE**2:
        return expected.model_copy(update={"value": Node("sequence", (*others, last), type=LOOP)})
    each: list[Value] = []
    for value in others if len(others) <= MAX_SEVERAL else ():  # before a table, a loop is another way to it
        is_new = all(difference(value, other, Options()) for other in (last, *each))
        if is_new and count_leaves(value) <= MAX_ON_A_SCREEN:
            each.append(value)
    return expected.model_copy(update={"value": last, "each": tuple(Expected(value=value) for value in each)})


def _is_only_a_look(shown: Reading, task: Task) -> bool:
    """Whether it is a table's `info()`, or a preview that the task does not ask for."""
    if shown.whole is None or not isinstance(shown.value, Node):
        return _is_summary(shown.value)
    return not task.asks_for_preview(len(shown.value.items))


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
    sets_the_form = _SETS_THE_FORM.search(ast.unparse(statements[-1])) or (
        is_kept and any(_SETS_THE_FORM.search(ast.unparse(statement)) for statement in statements)
    )
    leeway = {
        "other_form": "waits"
        if sets_the_form and isinstance(expected.value, Node) and not task.is_question
        else "passes",
        "names_type": task.names_type,
        "task": task.text if task.is_question else "",
        "is_question": task.is_question,
        "is_evidence": task.asks_yes_or_no and not isinstance(expected.value, bool),
        "needs_display": task.asks_to_show,
        "needs_variable": is_kept and not changed.isdisjoint(names_read_first(statements)) and not task.is_question,
        "needs_each": task.asks_for_several,
    }
    if task.is_question and is_a(expected.value, "series", "table"):
        parts = _asked_of_top_rows(expected.value, task, "\n".join(map(ast.unparse, statements)))
        expected = expected.with_also_right(*(Expected(value=part).with_leeway(is_part=True) for part in parts))
    if not task.says("each|per|every|by") and count_leaves(expected.value) <= MAX_ON_A_SCREEN:
        values = set(leaves(expected.value))  # `count()` gives one number for each column
        if (
            isinstance(expected.value, Node)
            and len(values) == 1
            and (task.is_question or len(expected.value.items) == 1)
        ):
            expected = expected.with_also_right(Expected(value=values.pop()))
    each = tuple(_as_a_reader_takes_it(other, answer, task) for other in expected.each)
    return _as_a_reader_takes_it(expected, answer, task).with_leeway(**leeway).model_copy(update={"each": each})


def _as_a_reader_takes_it(expected: Expected, answer: ValueAnswer, task: Task) -> Expected:
    """Accepts a percentage for a share, and fewer decimals."""
    if count_leaves(expected.value) > MAX_ON_A_SCREEN**2:
        return expected
    rights = expected.right_values()
    if task.says(r"percent\w*|ratio|share|proportion|fraction"):
        scaled = (right.model_copy(update={"value": _in_other_scale(right.value, task)}) for right in rights)
        expected = expected.with_also_right(*(Expected(value=one.value, leeway=one.leeway) for one in scaled))
    if answer.decimals is not None or task.asks_for_rounding:
        return expected
    also_right = tuple(map(_with_fewer_decimals, expected.also_right))
    return _with_fewer_decimals(expected).model_copy(update={"also_right": also_right})


def _in_other_scale(value: Value, task: Task) -> Value:
    """Shares as percentages. Percentages become shares only if the task does not ask for percentages."""
    if all(0 <= leaf <= 1 for leaf in leaves(value) if is_number(leaf)):
        factor = 100.0
    else:
        factor = 1 if task.says(r"percent\w*") or "%" in task.text else 0.01
    return with_each_leaf(value, lambda leaf: leaf * factor if isinstance(leaf, float) else leaf)


def _asked_of_top_rows(rows: Node, task: Task, code: str) -> list[Value]:
    """The part of a ranking that a question is about: the labels, or one row's value in the column that is named."""
    is_one_row = len(rows.items) == 1
    if (
        task.asks_which
        and has_labels(rows)
        and is_ranking(rows)
        and (is_one_row or task.asks_for_preview(len(rows.items)))
    ):
        return [rows.labels[0] if is_one_row else Node("sequence", rows.labels)]
    cells = list(zip(rows.columns, rows_of(rows)[0], strict=True)) if rows.kind == "table" and is_one_row else []
    by_task = [cell for name, cell in cells if task.says(re.escape(str(name)))]
    by_code: list[Value] = [
        cell for name, cell in cells if is_number(cell) and mentions(code, str(name)) and task.says("how")
    ]
    named = by_task or by_code
    return named if len(named) == 1 and not task.asks_which else []


def _with_fewer_decimals(expected: Expected) -> Expected:
    """Lets it be rounded to three digits, or to two where those reach the second decimal."""
    sizes = [abs(leaf) for leaf in leaves(expected.value) if is_number(leaf) and leaf and fit_in_floats(leaf)]
    if not sizes:
        return expected
    for_two_digits = 1 - math.floor(math.log10(min(sizes)))
    fewest = max(min(for_two_digits + 1, max(for_two_digits, 2)), 0)
    own = expected.leeway.fewest_decimals
    return expected.with_leeway(fewest_decimals=fewest if own is None else min(own, fewest))
