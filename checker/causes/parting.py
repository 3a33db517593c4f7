"""Finds where a student's work parts from a right solution, and what differs in that step.

Only the steps count that lead to the wrong answer from the last values which both have. A right solution may be written
in quite another way, so a step is blamed only if something can be said of it.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from checker.causes import table as causes
from checker.causes.differences import (
    DOUBTFUL,
    LIKELY,
    POSSIBLE,
    SURE,
    Difference,
    classes_for_scores,
    in_the_data,
    other_function,
    other_input,
    other_options,
    question_between,
)
from checker.causes.table import cause_at
from checker.causes.trace import Apart, Step, Work, behind, is_long
from checker.judge.diagnoses import Finding
from checker.kernel.steps.fingerprints import digest
from checker.kernel.steps.tracing import INNER, SELECTS
from checker.kernel.trace import Fingerprint
from checker.notebooks.cells import Notebook


class Parting(NamedTuple):
    """Where the work behind one answer parts from the right solutions."""

    cause: Finding | None
    doubt: int
    cells: Collection[int]  # in which any step differs

    @property
    def is_sure(self) -> bool:
        """Whether no search for an edit is needed."""
        return self.doubt == SURE


def where_it_parts(own: Work, right: Sequence[Work], notebook: Notebook) -> Parting | None:
    """The likeliest difference from any of the right solutions, or else how far the work agrees with them."""
    right = [work for work in right if work.answer.whole != own.answer.whole and work.last]
    if not right or own.last is None:
        return None
    # The order of a table's rows and its other columns seldom matter, so they are first left aside.
    roughly, exactly = (Apart(own, right, is_exact) for is_exact in (False, True))
    lines = {step.place for step in exactly.steps}
    differing = {cell for cell, _ in lines}
    cells = [step.traced.cell for step in behind(own.last) if step.traced.cell < min(differing)]
    agreed = {"agreed": notebook.place(max(cells))} if cells and not notebook.is_script else {}
    for apart in (roughly, exactly):
        comparisons = (_Comparison(apart, Apart(work, [own], apart is exactly)) for work in right)
        found = [difference for comparison in comparisons for difference in comparison.differences()]
        if best := min(found, key=lambda each: (each.doubt, each.step.number), default=None):
            cause = cause_at(best.cause, notebook.place(*best.step.place), best.facts | agreed)
            return Parting(cause, max(best.doubt, POSSIBLE * (apart is exactly)), differing)
    if len(lines) == 1 and exactly.starts_from_shared_values:
        return Parting(Finding(causes.PARTS_HERE, place=notebook.place(*min(lines))), DOUBTFUL, differing)
    return Parting(Finding(causes.AGREES_SO_FAR, agreed) if agreed else None, DOUBTFUL, differing)


@dataclass(frozen=True)
class _Comparison:
    own: Apart
    right: Apart

    def differences(self) -> Iterator[Difference]:
        if any(self.own.work.answer == value for step in self.right.steps for value in step.inputs.values()):
            yield Difference(
                self.own.steps[-1], causes.NOT_FINISHED, {}, SURE if is_long(self.own.work.answer) else LIKELY
            )
            return
        for own, right in self._pairs:
            if own.result.kind == right.result.kind == "pipeline" and own.result.any_order != right.result.any_order:
                yield from self._in_pipeline(own, right)
            elif own.action == right.action:
                yield from self._in_one_step(own, right)
            elif self._have_same_inputs(own, right):
                yield other_function(own, right)
        yield from in_the_data(self.own, self.right)

    @cached_property
    def _pairs(self) -> list[tuple[Step, Step]]:
        """The steps that play the same part in both: the last ones, those that are alike, and their inputs' makers."""
        waiting = [(self.own.steps[-1], self.right.steps[-1])]
        waiting += [(own, right) for own in self.own.steps if (right := self._like(own))]
        pairs = []
        while waiting:
            own, right = pair = waiting.pop()
            if pair not in pairs and own in self.own.steps and right in self.right.steps:
                pairs.append(pair)
                if own.action == right.action:
                    waiting += [(own.makers[slot], right.makers[slot]) for slot in own.makers if slot in right.makers]
        return pairs

    def _like(self, own: Step) -> Step | None:
        """The right step that does the like to the same data, or calls a function that each uses in only one way."""
        same = [right for right in self.right.steps if right.action == own.action != digest(SELECTS)]
        for right in [*same, *(right for right in self.right.steps if question_between(own, right))]:
            if any(
                is_long(one) and self._agree(one, other)
                for one in own.inputs.values()
                for other in right.inputs.values()
            ):
                return right
        lines = {step.place for step in self.own.steps if step.action == own.action}
        is_only_use = len(lines) == 1 and len({frozenset(step.inputs) for step in same}) == 1
        if not is_only_use or same[0].result.kind != own.result.kind:
            return None
        has_same_constant = any(
            value.kind == "option" and same[0].inputs.get(slot) == value for slot, value in own.inputs.items()
        )
        return same[0] if own.is_call or (has_same_constant and is_long(own.result) and len(same) == 1) else None

    def _in_one_step(self, own: Step, right: Step) -> Iterator[Difference]:
        """What goes into the step differs, and no earlier step is to blame for that."""
        slots = self._differing_slots(own, right)
        if len(slots) == 2 and all(
            self._agree(own.inputs.get(a), right.inputs.get(b)) for a, b in (slots, slots[::-1])
        ):
            yield Difference(own, causes.EXCHANGED, {"code": own.name}, SURE)
        elif from_before := [
            s for s in slots if own.makers.get(s) in self.own.steps and right.makers.get(s) in self.right.steps
        ]:
            yield from classes_for_scores(own, right, from_before[0])
        else:
            data = [slot for slot in slots if own.takes_data(slot) and slot in right.inputs]
            if not data:
                yield from other_options(own, slots)
            elif own.is_call or data == slots:
                yield from other_input(own, right, data[0], self.own, is_alone=data == slots)

    def _differing_slots(self, own: Step, right: Step) -> list[str]:
        slots = [
            slot for slot in own.inputs | right.inputs if not self._agree(own.inputs.get(slot), right.inputs.get(slot))
        ]
        # Two functions of one name, as `round` and `np.round`, may have other names for their parameters.
        known = set(map(digest, own.traced.parameters))
        for slot in [slot for slot in slots if slot not in own.inputs and slot not in known]:
            same = [
                other
                for other in slots
                if other not in right.inputs and self._agree(own.inputs[other], right.inputs[slot])
            ]
            slots = [other for other in slots if other not in (slot, *same[:1])] if same else slots
        return [slot for slot in slots if slot != digest(INNER) or own.makers.get(slot) in self.own.steps]

    def _in_pipeline(self, own: Step, right: Step) -> Iterator[Difference]:
        if own.result.columns.keys() < right.result.columns.keys():
            yield Difference(own, causes.SHORT_PIPELINE, {}, SURE)

    def _have_same_inputs(self, own: Step, right: Step) -> bool:
        ones, others = ([value for value in step.inputs.values() if value.kind != "option"] for step in (own, right))
        return len(ones) == len(others) and all(map(self._agree, ones, others)) and own.result.kind == right.result.kind

    def _agree(self, own: Fingerprint | None, right: Fingerprint | None) -> bool:
        if own is None or right is None:
            return False
        return self.own.is_alike(own, right) and self.right.is_alike(right, own)
