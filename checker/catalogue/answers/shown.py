"""The value that an exercise's cell shows. It is judged as a reader would judge it, within the key's leeway."""

import itertools
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

from checker.catalogue.answers.cell_output import CellOutputAnswer
from checker.catalogue.key import Expected
from checker.judge import diagnoses
from checker.judge.diagnoses import Diagnosis, Finding
from checker.judge.forms import LOOP, MAX_AT_A_GLANCE, MAX_FACTS, MAX_ON_A_SCREEN, Fit, fit, has_all_numbers
from checker.judge.leeway import Leeway, decimals_of, is_same
from checker.judge.numbers import MAX_DECIMALS
from checker.judge.relations import with_each_leaf
from checker.judge.verdict import PASSED, Verdict, not_passed
from checker.kernel.observation import Reading
from checker.kernel.showing import SUMMARY
from checker.notebooks.names import mentions
from checker.values import Node, Value, count_leaves, is_a, is_number, leaves
from checker.values.show import describe

MAX_OTHER_VALUES = 8  # that a cell may show beside the answer; with more, one could be right by chance

OTHER_FORM = Diagnosis(
    "other_form",
    [
        "{it} agrees with the solution as far as it goes, but shows more, less or another layout. "
        "Your teacher will decide, unless you change it to show just what the task asks for."
    ],
    "More, less or another layout than the solution",
    status="needs_review",
)
OTHER_GROUNDS = Diagnosis(
    "other_grounds",
    ["{it} is not what the solution shows, but may answer the question too. Your teacher will decide."],
    "Other grounds for a yes or no",
    status="needs_review",
)
NOT_KEPT = Diagnosis(
    "not_kept", ["{it} is right, but your cell only displays it. Assign it, so that the change stays."], "Not assigned"
)


class ShownAnswer(CellOutputAnswer):
    """An answer with `cell: shown`."""

    diagnoses: ClassVar = (OTHER_FORM, OTHER_GROUNDS, NOT_KEPT)

    @classmethod
    def is_chosen(cls, keys: dict[str, Any]) -> bool:
        return keys.get("cell") == "shown"

    def judge(self, reading: Reading, expected: Expected) -> Verdict:
        """Looks for each right value among those that the student's cells show, or keep in variables."""
        leeway, wanted = expected.leeway, [*expected.each, expected]
        if reading.is_kept and leeway.needs_display:
            return not_passed(Finding(diagnoses.SHOWS_NOTHING, {"place": "your cell"}))
        on_last_value = super().judge(Reading(value=meant_by(reading, expected)), _expected_of(reading, expected))
        if on_last_value.finding and on_last_value.finding.advice:
            return on_last_value

        readings = [*reading.parts, reading] if expected.each else self.outputs_that_count(reading, expected)
        shown = [one for one in readings if not one.is_kept]
        # On the way to a wrong number there may be the right one. A table is seldom made by accident.
        kept = [one for one in readings if one.is_kept and (one is reading or is_a(one.value, "table"))]
        results = [*([] if leeway.needs_display else kept), *_results_among(shown, wanted, leeway.task)]
        if self._has_in_order(results, wanted, leeway) or self._is_same_as_loop(shown, expected):
            is_changed = not leeway.needs_variable or self._best_fit(kept, expected, leeway) == Fit.SAME
            return PASSED if is_changed else not_passed(Finding(NOT_KEPT))
        if leeway.other_form == "wrong":
            return on_last_value

        fits = [self._best_fit(shown[-MAX_ON_A_SCREEN:], right, leeway) for right in wanted]
        missing = [right for right, found in zip(wanted, fits, strict=True) if found < Fit.SAME]
        if missing and all(self._lacks_only_rounding(results, right, leeway) for right in missing):
            return not_passed(Finding(diagnoses.NOT_ROUNDED, {"decimals": decimals_of(missing[0].value)}))
        if leeway.is_evidence:
            return not_passed(Finding(OTHER_GROUNDS))
        if not any(fits) and on_last_value.finding:
            return on_last_value

        # Some of it is right. That is no matter of form if a wrong number stands in place of each missing one.
        numbers = [one for one in results if is_number(one.value)]
        unmatched = [one for one in numbers if not any(self._best_fit([one], right, leeway) for right in wanted)]
        if unmatched and missing and all(is_number(right.value) for right in missing) and len(numbers) >= len(wanted):
            return not_passed(Finding(diagnoses.VALUE, {"given": unmatched[0].value}, label="one of your results"))
        return not_passed(Finding(OTHER_FORM))

    def _has_in_order(self, results: Sequence[Reading], wanted: Sequence[Expected], leeway: Leeway) -> bool:
        """Whether each right value is there. Only their order tells which is which, unless one table has several."""
        *others, last = wanted
        few = leaves(last.value) if count_leaves(last.value) <= MAX_AT_A_GLANCE else []
        numbers = [meant_by(one, last) for one in results if is_number(one.value)]
        is_one_by_one = not others and leeway.other_form == "passes" and len(few) == len(numbers) > 1
        if is_one_by_one and all(map(partial(is_same, options=self.options, leeway=last.leeway), numbers, few)):
            return True
        left = [part for one in results for part in (_parts_of(one) if others and is_number(last.value) else [one])]
        for right in wanted:
            found = (at for at, one in enumerate(left) if self._best_fit([one], right, leeway) == Fit.SAME)
            left = left[next(found, len(left)) :]
        return bool(left)

    def _lacks_only_rounding(self, shown: Sequence[Reading], expected: Expected, leeway: Leeway) -> bool:
        """Whether the task asks for rounding, and a value that is shown would be right with it."""
        decimals = decimals_of(expected.value)
        if (
            leeway.other_form == "wrong"
            or expected.leeway.fewest_decimals is not None
            or not 0 < decimals < MAX_DECIMALS
        ):
            return False
        rounded = (
            with_each_leaf(one.value, lambda leaf: round(leaf, decimals) if isinstance(leaf, float) else leaf)
            for one in shown
            if count_leaves(one.value) <= MAX_FACTS
        )
        return any(self._fit(value, expected, leeway) == Fit.SAME for value in rounded)

    def _is_same_as_loop(self, readings: Sequence[Reading], expected: Expected) -> bool:
        """Whether a loop on one side prints just what the other side shows, in a table or in a loop of its own."""
        shown = [meant_by(one, expected) for one in readings]
        has_loop = is_a(expected.value, "sequence") and expected.value.type == LOOP
        if has_loop and self.is_right(Node("sequence", tuple(shown)), expected):
            return True
        if not expected.leeway.is_question or expected.each or not (has_loop or len(shown) > MAX_OTHER_VALUES):
            return False
        return any(
            has_all_numbers(shown, right.value, partial(is_same, options=self.options, leeway=right.leeway))
            for right in expected.right_values()
        )

    def _best_fit(self, readings: Sequence[Reading], expected: Expected, leeway: Leeway) -> Fit:
        """How well the best of them fits, as it is shown or as what it stands for."""
        fits = (
            self._fit(value, _expected_of(one, expected), leeway)
            for one in readings
            for value in _values_in(one, expected)
        )
        return max(fits, default=Fit.DIFFERENT)

    def _fit(self, given: Value, expected: Expected, leeway: Leeway) -> Fit:
        """SAME if the value passes for this right one, and OVERLAPS if a teacher has to decide that."""
        if self.is_right(given, expected):
            return Fit.SAME
        if leeway.other_form == "wrong":
            return Fit.DIFFERENT
        found = Fit.DIFFERENT
        for right in (right for right in expected.right_values() if not right.leeway.is_part):
            same = partial(is_same, options=self.options, leeway=right.leeway)
            found = max(found, fit(given, right.value, same, right.leeway.ties, leeway.task))
        if found == Fit.OTHER_FORM:
            has_type = not leeway.names_type or describe(given) == describe(expected.value)
            return Fit.SAME if leeway.other_form == "passes" and has_type else Fit.OVERLAPS
        return found if leeway.is_question or not isinstance(expected.value, Node) else Fit.DIFFERENT

    def effective_keys(self, expected: Expected) -> set[str]:
        return super().effective_keys(expected) - {"printed"}


def _results_among(shown: Sequence[Reading], wanted: Sequence[Expected], task: str) -> list[Reading]:
    """What may be meant as the answer: each cell's last few tables, and the first values of its last statements.

    An earlier number may be a step on the way, a further one in the sentence may stand for something else, and one that
    the task has too may just be repeated from there.
    """
    count = sum(min(count_leaves(right.value), MAX_AT_A_GLANCE) for right in wanted)
    results = []
    for _, of_cell in itertools.groupby(shown, lambda one: one.cell):
        its = list(of_cell)[-MAX_OTHER_VALUES - len(wanted) :]
        last = sorted({one.statement for one in its if not isinstance(one.value, Node)})[-count:]
        numbers = Counter[int]()  # by statement
        for one in its:
            is_repeated = one is not its[-1] and not isinstance(one.value, Node) and mentions(task, str(one.value))
            numbers[one.statement] += is_number(one.value) and not is_repeated
            is_further = is_number(one.value) and one.statement and numbers[one.statement] > count
            if isinstance(one.value, Node) or (one.statement in last and not is_repeated and not is_further):
                results.append(one)
    return results


def _parts_of(shown: Reading) -> list[Reading]:
    """The items of a tuple such as `(precision, recall)`, or else the value itself."""
    if is_a(shown.value, "sequence") and shown.value.type == "tuple":
        return [Reading(value=item) for item in shown.value.items[:MAX_ON_A_SCREEN]]
    return [shown]


def _values_in(shown: Reading, expected: Expected) -> list[Value]:
    """What it stands for, and besides that: a number as it was rounded, the printed line, or the facts of `info()`."""
    values = [meant_by(shown, expected)]
    if _is_only_rounded(shown):
        values += [shown.value, shown.whole]
    if shown.line and isinstance(expected.value, str):
        values.append(shown.line)
    return [*values, *shown.value.items] if is_a(shown.value, "mapping") and shown.value.type == SUMMARY else values


def _expected_of(shown: Reading, expected: Expected) -> Expected:
    """The right values for what is shown. Where its whole table is known, right first rows are not enough."""
    if not isinstance(shown.whole, Node) or not expected.leeway.takes_preview:
        return expected
    return expected.model_copy(
        update={"also_right": tuple(one for one in expected.also_right if not one.leeway.is_part)}
    )


def _is_only_rounded(shown: Reading) -> bool:
    return shown.whole is not None and count_leaves(shown.whole) == count_leaves(shown.value)


def meant_by(shown: Reading, expected: Expected) -> Value:
    """A value before it was rounded for show, or the table behind a preview, unless the right value is as short."""
    if _is_only_rounded(shown):
        return shown.whole if expected.leeway.fewest_decimals is not None else shown.value
    rows = len(expected.value.items) if isinstance(expected.value, Node) else 0
    tables = [value for value in (shown.whole, shown.value) if isinstance(value, Node)]
    if not expected.leeway.takes_preview or not tables:
        return shown.value
    return min(tables, key=lambda table: abs(len(table.items) - rows))
