"""What a task leaves open, and whether a value is the right one once that is allowed for."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from checker.judge.compare import difference, with_columns
from checker.judge.numbers import MAX_DECIMALS, Options, fit_in_floats, is_rounded
from checker.values import Buffered, Node, Value, each_leaf, is_a, is_number, rows_of
from checker.values.record import Record

MAX_NUMBERS_LOOKED_AT = 200  # to tell how many decimals a large value has
_TIE = "\0tie"  # the name of a column that no table has


class Leeway(Record):
    """The ways in which a right answer may differ from one of the key's values. By default there are none."""

    ties: tuple[int, ...] = ()  # the lengths of the runs of items or rows within which the order does not count
    fewest_decimals: int | None = None  # it may be rounded to so many decimals, or to more
    takes_array: bool = False  # an array may stand for the table
    any_name: bool = False  # the task changes a table from an earlier step, which a student may have named otherwise
    # Columns that earlier exercises made. They are not compared, and neither are extra columns of the student's.
    # With None, every column is compared.
    other_columns: tuple[Value, ...] | None = None

    # For a value that a cell shows.
    other_form: Literal["wrong", "waits", "passes"] = "wrong"  # what becomes of the same facts in another form
    names_type: bool = False  # then that form must at least be of the same type
    task: str = ""  # its words, which tell a reader where in a table to look
    is_question: bool = False  # the task does not spell out what to show, so showing more or less may be right
    is_part: bool = False  # it is only the part of the solution's value that is asked for, so it must stand alone
    is_evidence: bool = False  # the task asks yes or no, and the solution only shows grounds, as other values may too
    needs_display: bool = True  # a variable that holds the value is not enough
    needs_variable: bool = False  # the task is to change a table, so displaying a changed copy is not enough
    takes_preview: bool = False  # a student's preview stands for its table, since no row of that matters most

    plot_choices: tuple[str, ...] = ()  # those that the solution has made, such as "bins"; no others count


def what_counts(given: Value, right: Value, leeway: Leeway) -> tuple[Value, Value]:
    """The two values without what the task is not about: a table's labels beside an array, or its other columns."""
    if leeway.takes_array and is_a(right, "table") and is_a(given, "sequence") and given.type == "array":
        return given, Node("sequence", right.items)
    if leeway.other_columns is None or not is_a(right, "table") or not is_a(given, "table"):
        return given, right
    wanted = [name for name in right.columns if name not in leeway.other_columns]
    if not wanted or len(set(right.columns)) < len(right.columns) or not set(wanted) <= set(given.columns):
        return given, right
    in_index = [name for name in given.columns if name in right.index_names]
    return with_columns(given, [*in_index, *wanted]), with_columns(right, wanted)


def is_same(given: Value, right: Value, options: Options, leeway: Leeway) -> bool:
    """Whether the student's value passes for this right one."""
    given, right = what_counts(given, right, leeway)
    ways = [options]
    if leeway.fewest_decimals is not None and (decimals := decimals_of(given)) < MAX_DECIMALS:
        ways.append(replace(options, decimals=max(decimals, leeway.fewest_decimals)))
    return any(difference(given, right, way) is None or _differs_in_ties(given, right, way, leeway) for way in ways)


def decimals_of(value: Value) -> int:
    """The most decimals that any of its numbers has, up to MAX_DECIMALS."""
    numbers = (leaf for leaf in each_leaf(value) if is_number(leaf) and fit_in_floats(leaf))
    first = list(itertools.islice(numbers, MAX_NUMBERS_LOOKED_AT))
    return next((n for n in range(MAX_DECIMALS) if all(is_rounded(number, n) for number in first)), MAX_DECIMALS)


def _differs_in_ties(given: Value, right: Value, options: Options, leeway: Leeway) -> bool:
    """Whether the two have the same items, and each stands within the same run of ties."""
    if not is_a(given, "sequence", "series", "table") or not is_a(right, "sequence", "series", "table"):
        return False
    unordered = replace(options, any_order=True)
    if not len(given.items) == len(right.items) == sum(leeway.ties) or difference(given, right, unordered):
        return False
    runs = run_of_each(leeway.ties)
    return len(leeway.ties) == 1 or difference(_with_runs(given, runs), _with_runs(right, runs), unordered) is None


def run_of_each(ties: Sequence[int]) -> list[int]:
    """For each position, the number of the run of ties that it is in: [0, 1, 1] for (1, 2)."""
    return [run for run, length in enumerate(ties) for _ in range(length)]


def _with_runs(value: Node, runs: Sequence[int]) -> Node:
    """The value with the number of its run added to each item or row. It is text, so that no tolerance applies."""
    columns = (*value.columns, _TIE) if value.kind == "table" else ()
    if isinstance(value.items, Buffered):
        import numpy

        from checker.values.buffers import Column, Rows

        coded = Column("coded", numpy.array(runs), tuple(map(str, range(runs[-1] + 1))))
        return replace(value, items=Rows([*value.items.columns, coded]), columns=columns)
    rows = rows_of(value) if value.kind == "table" else [(item,) for item in value.items]
    items = tuple(Node("sequence", (*row, str(run))) for row, run in zip(rows, runs, strict=True))
    return replace(value, items=items, columns=columns, fields=())
