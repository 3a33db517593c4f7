"""The differences from a right solution that show in the data, however the steps are written."""

from collections.abc import Iterator, Sequence

from checker.causes import table as causes
from checker.causes.differences import COUNTS_COLUMNS, LEFT_IN, LIKELY, POSSIBLE, SURE, Difference, holds, removes
from checker.causes.trace import FIRST, Apart, Step, behind, is_long, values_in
from checker.kernel.steps.fingerprints import digest

_FIT, _TRANSFORM = digest("fit"), digest("transform")
_STATISTICS = frozenset(map(digest, ["mean", "median", "std", "var", "min", "max", "nanmean", "nanmedian", "nanstd"]))
_GOES_BY_ORDER = frozenset(map(digest, ["rolling", "diff", "pct_change", "shift", "cumsum", "head", "tail", "ffill"]))
_USES_ALL_COLUMNS = COUNTS_COLUMNS | frozenset(map(digest, ["fit", "cross_val_score", "cross_validate"]))


def in_the_data(own: Apart, right: Apart) -> Iterator[Difference]:
    for rule in (
        _learns_from_test_rows,
        _not_cleaned,
        _other_rows_go_in,
        _other_rows_come_out,
        _other_columns,
        _other_order,
    ):
        yield from rule(own, right)


def _learns_from_test_rows(own: Apart, right: Apart) -> Iterator[Difference]:
    """Rows are prepared with their own mean or the like, where the right solution applies what it has learnt."""
    steps = behind(right.work.last)
    applied, fitted = (_rows_in([step for step in steps if step.action == action]) for action in (_TRANSFORM, _FIT))
    for step in own.steps:
        given = step.inputs.get(FIRST)
        if (
            step.action in _STATISTICS
            and given
            and fitted
            and given.rows in applied - fitted
            and _rows_from(step, own) & applied
        ):
            yield Difference(step, causes.PREPARED_ON_TEST, {}, SURE)


def _not_cleaned(own: Apart, right: Apart) -> Iterator[Difference]:
    """The right solution rids some data of repeated rows or the like. The student has that data, and never does so."""
    for trait, cause in LEFT_IN.items():
        for dirty in (step.inputs[FIRST] for step in right.steps if removes(step, trait)):
            using = [step for step in own.steps if any(holds(value, dirty) for value in step.inputs.values())]
            left = [value for value in values_in(own.steps) if value.kind == dirty.kind and value.rows == dirty.rows]
            is_cleaned = any(removes(step, trait) or step.name == "fillna" for step in using) or (
                left and trait not in left[-1].traits
            )
            if using and not is_cleaned:
                yield Difference(using[-1], cause, {}, POSSIBLE if trait == "missing" else LIKELY)


def _other_rows_go_in(own: Apart, right: Apart) -> Iterator[Difference]:
    """The steps start from data that is right as such, but has more or fewer rows than any that is needed here."""
    needed = _rows_in(right.steps)
    for step in own.steps if needed and needed <= own.all_rows else ():
        for slot, value in step.inputs.items():
            is_start = is_long(value) and step.makers.get(slot) not in own.steps
            if (
                is_start
                and step.action not in COUNTS_COLUMNS
                and needed.isdisjoint({value.rows} | _rows_from(step, own))
            ):
                yield Difference(step, causes.OTHER_ROWS, {"code": step.traced.inputs[slot].code}, POSSIBLE)


def _other_rows_come_out(own: Apart, right: Apart) -> Iterator[Difference]:
    """The last step that changes the number of rows leaves one that the right solution never has."""
    changing = [
        step
        for step in own.steps
        if is_long(step.result)
        and is_long(step.inputs.get(FIRST, step.result))
        and step.result.rows not in {v.rows for v in step.inputs.values()}
    ]
    if changing and changing[-1].result.rows not in right.all_rows and _rows_in(right.steps) - own.all_rows:
        yield Difference(changing[-1], causes.OTHER_ROWS_LEFT, {}, POSSIBLE)


def _other_columns(own: Apart, right: Apart) -> Iterator[Difference]:
    """A table of which every column counts has one too many, or too few."""
    own_tables, right_tables = _tables_used_whole(own), _tables_used_whole(right)
    if not own_tables or not right_tables:
        return
    (step, slot), (right_step, right_slot) = own_tables[-1], right_tables[-1]
    given, needed = step.inputs[slot], right_step.inputs[right_slot]
    # Columns are known by their content or, in other rows, by their names.
    ones, others = (set(t.columns.values() if given.rows == needed.rows else t.columns) for t in (given, needed))
    if is_long(given) and (ones < others or ones > others):
        cause = causes.EXTRA_COLUMN if ones > others else causes.MISSING_COLUMN
        yield Difference(step.makers[slot] if own.has_maker(step, slot) else step, cause, {}, POSSIBLE)


def _tables_used_whole(side: Apart) -> list[tuple[Step, str]]:
    steps = (step for step in side.steps if step.action in _USES_ALL_COLUMNS)
    return [(step, slot) for step in steps for slot, value in step.inputs.items() if value.kind == "table"]


def _other_order(own: Apart, right: Apart) -> Iterator[Difference]:
    """A step for which the order counts gets the right items in an order that the right solution never has."""
    theirs = list(values_in(behind(right.work.last)))
    for step in own.steps:
        given = step.inputs.get(FIRST)
        if step.action in _GOES_BY_ORDER and given and given.any_order:
            alike = {value.whole for value in theirs if value.any_order == given.any_order}
            if alike and given.whole not in alike:
                yield Difference(step, causes.OTHER_ORDER, {"code": step.traced.inputs[FIRST].code}, POSSIBLE)


def _rows_in(steps: Sequence[Step]) -> set[str]:
    return {value.rows for value in values_in(steps) if is_long(value)}


def _rows_from(step: Step, own: Apart) -> set[str]:
    """How many rows the step's result has, and all data that is made from it."""
    made = {step}
    for later in own.steps:
        if not made.isdisjoint(later.makers.values()):
            made.add(later)
    return {each.result.rows for each in made if is_long(each.result)}
