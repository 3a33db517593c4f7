"""The value that an exercise's cell shows. It is judged as a reader would judge it, within the key's leeway."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

from checker.catalogue.answers.cell_output import CellOutputAnswer
from checker.catalogue.key import Expected
from checker.judge import diagnoses
from checker.judge.compare import has_labels
from checker.judge.diagnoses import Diagnosis, Finding
from checker.judge.forms import LOOP, MAX_AT_A_GLANCE, Fit, fit, has_all_numbers
from checker.judge.leeway import Leeway, decimals_of, is_same
from checker.judge.numbers import MAX_DECIMALS
from checker.judge.relations import with_each_leaf
from checker.judge.verdict import PASSED, Verdict, not_passed
from checker.kernel.observation import Reading
from checker.kernel.showing import SUMMARY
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
        leeway, wanted = expected.leeway, [expected, *expected.each]
        if reading.is_kept and leeway.needs_display:
            return not_passed(Finding(diagnoses.SHOWS_NOTHING, {"place": "your cell"}))
        on_last_value = super().judge(Reading(value=meant_by(reading, expected)), expected)
        if on_last_value.finding and on_last_value.finding.advice:
            return on_last_value

        readings = self.outputs_that_count(reading, expected)
        all_shown = [one for one in readings if not one.is_kept]
        by_cell = itertools.groupby(all_shown, lambda one: one.cell)
        shown = [one for _, its in by_cell for one in list(its)[-MAX_OTHER_VALUES - len(wanted) :]]
        # On the way to a wrong number there may be the right one. A table is seldom made by accident.
        kept = [one for one in readings if one.is_kept and (one is reading or is_a(one.value, "table"))]
        fits = [self._best_fit(shown if leeway.needs_display else [*shown, *kept], right, leeway) for right in wanted]
        missing = [right for right, found in zip(wanted, fits, strict=True) if found < Fit.SAME]
        if fits[0] == Fit.SAME and not (missing and leeway.needs_each):
            is_changed = any(self._fit(one.value, expected, leeway) == Fit.SAME for one in kept)
            return not_passed(Finding(NOT_KEPT)) if leeway.needs_variable and not is_changed else PASSED
        if self._is_same_as_loop([meant_by(one, expected) for one in all_shown], expected):
            return PASSED
        if missing and all(self._lacks_only_rounding(shown, right, leeway) for right in missing):
            return not_passed(Finding(diagnoses.NOT_ROUNDED, {"decimals": decimals_of(missing[0].value)}))
        if leeway.is_evidence:
            return not_passed(Finding(OTHER_GROUNDS))
        if not any(fits) or leeway.other_form == "wrong":
            return on_last_value

        # Some of it is right. That is no matter of form if a wrong number stands in place of each missing one.
        numbers = [one.value for one in shown if is_number(one.value)]
        unmatched = [number for number in numbers if not any(self._fit(number, right, leeway) for right in wanted)]
        if unmatched and all(is_number(right.value) for right in missing) and len(numbers) >= len(wanted):
            return not_passed(Finding(diagnoses.VALUE, {"given": unmatched[0]}, label="one of your results"))
        return not_passed(Finding(OTHER_FORM))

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
        )
        return any(self._fit(value, expected, leeway) == Fit.SAME for value in rounded)

    def _is_same_as_loop(self, shown: Sequence[Value], expected: Expected) -> bool:
        """Whether a loop on one side prints just what the other side shows, in a table or in a loop of its own."""
        has_loop = is_a(expected.value, "sequence") and expected.value.type == LOOP
        if has_loop and self.is_right(Node("sequence", tuple(shown)), expected):
            return True
        if not expected.leeway.is_question or not (has_loop or len(shown) > MAX_OTHER_VALUES):
            return False
        return any(
            has_all_numbers(shown, right.value, partial(is_same, options=self.options, leeway=right.leeway))
            for right in expected.right_values()
        )

    def _best_fit(self, readings: Sequence[Reading], expected: Expected, leeway: Leeway) -> Fit:
        """How well the best of them fits. A few right numbers, such as a table's shape, may be shown one by one."""
        values = [meant_by(one, expected) for one in readings]
        values += [one.value for one in readings if is_number(one.whole)]
        values += [fact for value in values if is_a(value, "mapping") and value.type == SUMMARY for fact in value.items]
        numbers = leaves(expected.value) if count_leaves(expected.value) <= MAX_AT_A_GLANCE else []
        if leeway.other_form == "passes" and leeway.is_question and len(numbers) > 1 and all(map(is_number, numbers)):
            bare = [leaf for value in values if not has_labels(value) for leaf in leaves(value)[:MAX_AT_A_GLANCE]]
            if all(any(is_same(one, number, self.options, expected.leeway) for one in bare) for number in numbers):
                return Fit.SAME
        return max(self._fit(value, expected, leeway) for value in values)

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


def meant_by(shown: Reading, expected: Expected) -> Value:
    """A number before its format, or else a preview or its table, whichever is nearer in length to the right value."""
    if is_number(shown.whole):
        return shown.whole
    rows = len(expected.value.items) if isinstance(expected.value, Node) else 0
    tables = [value for value in (shown.whole, shown.value) if isinstance(value, Node)]
    return min(tables, key=lambda table: abs(len(table.items) - rows), default=shown.value)
