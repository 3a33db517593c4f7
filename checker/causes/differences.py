"""What can be said of a step in which a student's work differs from a right solution."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from checker.causes import table as causes
from checker.causes.edits.library_tables import OPTIONS, SIMILAR
from checker.causes.trace import FIRST, Apart, Step, behind, is_alike, is_long, values_in
from checker.judge.diagnoses import Diagnosis
from checker.kernel.steps.fingerprints import digest
from checker.kernel.steps.tracing import SELECTS
from checker.kernel.trace import Fingerprint

SURE, LIKELY, POSSIBLE, DOUBTFUL = range(4)
MAX_OPTIONS = 3  # that a message names

# These seldom change a result, so any other difference is the likelier cause.
_MINOR_OPTIONS = (
    "max_iter",
    "n_jobs",
    "verbose",
    "dtype",
    "copy",
    "inplace",
    "as_index",
    "observed",
    "sort",
    "name",
    "na",
)
# What a step of cleaning takes away.
_LEFT_IN = {
    "repeats": causes.STILL_REPEATS,
    "spaces": causes.STILL_SPACES,
    "cases": causes.STILL_CASES,
    "missing": causes.STILL_MISSING,
}
_FIT, _TRANSFORM = digest("fit"), digest("transform")
_STATISTICS = frozenset(map(digest, ["mean", "median", "std", "var", "min", "max", "nanmean", "nanmedian", "nanstd"]))
_GOES_BY_ORDER = frozenset(map(digest, ["rolling", "diff", "pct_change", "shift", "cumsum", "head", "tail", "ffill"]))
_COUNTS_COLUMNS = frozenset(map(digest, ["shape", "columns"]))
_USES_ALL_COLUMNS = _COUNTS_COLUMNS | frozenset(map(digest, ["fit", "cross_val_score", "cross_validate"]))


@dataclass(frozen=True)
class Difference:
    step: Step  # the student's
    cause: Diagnosis
    facts: dict[str, object]
    doubt: int


# Between two steps that play the same part


def other_options(step: Step, slots: Sequence[str]) -> Iterator[Difference]:
    """The step gets the right data. An option is named only by the parameter of the student's own function."""
    traced = step.traced
    names = [name for name in traced.parameters if digest(name) in slots]
    if len(slots) == 1 and slots[0] in traced.inputs and names in ([], list(traced.parameters[:1])):
        code = traced.inputs[slots[0]].code if step.is_call else step.name
        yield Difference(step, causes.OTHER_CONSTANT, {"code": code}, LIKELY)
    elif major := [name for name in names if name not in _MINOR_OPTIONS]:
        facts: dict[str, object] = {"code": traced.name, "options": " or ".join(f"`{n}`" for n in major[:MAX_OPTIONS])}
        if row := next((row for row in OPTIONS if [row.name] == major and traced.name in row.functions.split()), None):
            facts["question"] = row.question
        yield Difference(step, causes.OTHER_OPTION, facts, SURE)


def other_function(own: Step, right: Step) -> Difference:
    """The step does something else with the right input."""
    question = question_between(own, right)
    return Difference(own, causes.OTHER_STEP, {"code": own.name} | ({"question": question} if question else {}), LIKELY)


def question_between(own: Step, right: Step) -> str | None:
    """What a tutor would ask, if the one function is easily taken for the other."""
    rows = (row for row in SIMILAR if own.name in row.members.split() and own.action != right.action)
    return next((row.question for row in rows if right.action in map(digest, row.members.split())), None)


def other_input(own: Step, right: Step, slot: str, apart: Apart, is_alone: bool) -> Iterator[Difference]:
    """The step gets other data. `is_alone` if its options are right."""
    given, needed, maker = own.inputs[slot], right.inputs[slot], own.makers.get(slot)
    facts: dict[str, object] = {"code": own.traced.inputs[slot].code}
    is_earlier = any(apart.is_alike(given, value) for value in _earlier_stages(right, slot))
    cause = _cleaning_between(given, needed, right.makers.get(slot)) or _what_differs(given, needed, is_earlier)
    if cause is causes.OTHER_ROWS and own.action == _FIT:
        cause = causes.FITTED_ON_OTHER_ROWS
    lacks_the_rows = cause is causes.OTHER_ROWS and needed.rows not in apart.all_rows
    if cause is causes.OTHER_ROWS and _counts_other_columns(own, given, needed):
        return
    if lacks_the_rows and (given.kind != "table" or not is_alone or _selects_rows(apart.steps)):
        return  # the student's own selection may come later, or the right solution's may change nothing
    if cause not in (causes.OTHER_VALUE, causes.STEP_BEFORE):
        yield Difference(own, cause, facts, SURE if apart.is_shared(given) and is_alone else POSSIBLE)
    elif given.kind != needed.kind or given.kind in ("model", "pipeline"):
        return
    elif apart.is_shared(given):
        yield Difference(own, cause, facts, LIKELY if is_alone else POSSIBLE)
    elif maker is None:
        yield Difference(own, causes.MADE_OTHERWISE, facts, DOUBTFUL)
    elif maker.is_call and is_long(given) and maker.inputs.get(FIRST) == needed:
        yield Difference(maker, causes.STEP_TOO_MANY, {"code": maker.name}, LIKELY)


def classes_for_scores(own: Step, right: Step, slot: str) -> Iterator[Difference]:
    """This much can be said of an input however it was made."""
    if _has_only_two_values(own.inputs[slot], right.inputs[slot]) and own.name.endswith(("_score", "_curve", "_loss")):
        yield Difference(own, causes.ONLY_TWO_VALUES, {"code": own.traced.inputs[slot].code}, POSSIBLE)


def _has_only_two_values(given: Fingerprint, needed: Fingerprint) -> bool:
    return is_long(given) and "two_values" in given.traits and "two_values" not in needed.traits


def _counts_other_columns(step: Step, given: Fingerprint, needed: Fingerprint) -> bool:
    """Whether the step may be there to count the columns, for which the rows make no difference."""
    return step.action in _COUNTS_COLUMNS and len(given.columns) != len(needed.columns)


def _earlier_stages(step: Step, slot: str) -> Iterator[Fingerprint]:
    """The values from which this input was made. The table that a column was taken from is no stage of it."""
    is_column = step.inputs[slot].kind == "column"
    return values_in(behind(step.makers.get(slot), lambda value: is_column and value.kind == "table"))


def _cleaning_between(given: Fingerprint, needed: Fingerprint, maker: Step | None) -> Diagnosis | None:
    """What the right solution takes out of this very data, on the way to the value that is needed in its place."""
    for step in behind(maker):
        for trait, cause in _LEFT_IN.items():
            # To fill in missing values often changes nothing, so that counts only if it is the one step between.
            counts = trait in given.traits and (trait != "missing" or _holds(needed, step.result))
            if counts and _removes(step, trait) and _holds(given, step.inputs[FIRST]):
                return cause
    return None


def _what_differs(given: Fingerprint, needed: Fingerprint, is_earlier: bool) -> Diagnosis:
    """`is_earlier` if the right solution has the given value too, and makes the needed one from it."""
    if given.kind == needed.kind and given.rows:
        if given.rows != needed.rows and is_long(given) and is_long(needed):
            return causes.OTHER_ROWS
        if _has_only_two_values(given, needed):
            return causes.ONLY_TWO_VALUES
    if given.any_order and given.any_order == needed.any_order:
        return causes.OTHER_ORDER
    return causes.STEP_BEFORE if is_earlier else causes.OTHER_VALUE


def _selects_rows(steps: Sequence[Step]) -> bool:
    selections = (step for step in steps if step.action in (digest(SELECTS), digest("query")) and FIRST in step.inputs)
    return any(step.inputs[FIRST].rows not in ("", step.result.rows) for step in selections)


# What shows in the data, however the steps are written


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
    for trait, cause in _LEFT_IN.items():
        for dirty in (step.inputs[FIRST] for step in right.steps if _removes(step, trait)):
            using = [step for step in own.steps if any(_holds(value, dirty) for value in step.inputs.values())]
            left = [value for value in values_in(own.steps) if value.kind == dirty.kind and value.rows == dirty.rows]
            is_cleaned = any(_removes(step, trait) or step.name == "fillna" for step in using) or (
                left and trait not in left[-1].traits
            )
            if using and not is_cleaned:
                yield Difference(using[-1], cause, {}, POSSIBLE if trait == "missing" else LIKELY)


def _holds(value: Fingerprint, data: Fingerprint) -> bool:
    return is_alike(value, data) or data.any_order in value.columns.values()


def _removes(step: Step, trait: str) -> bool:
    given, result = step.inputs.get(FIRST), step.result
    if given is None or given.kind != result.kind or given.columns.keys() != result.columns.keys():
        return False
    return is_long(result) and trait in given.traits and trait not in result.traits and step.action != digest(SELECTS)


def _other_rows_go_in(own: Apart, right: Apart) -> Iterator[Difference]:
    """The steps start from data that is right as such, but has more or fewer rows than any that is needed here."""
    needed = _rows_in(right.steps)
    for step in own.steps if needed and needed <= own.all_rows else ():
        for slot, value in step.inputs.items():
            is_start = is_long(value) and step.makers.get(slot) not in own.steps
            if (
                is_start
                and step.action not in _COUNTS_COLUMNS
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
