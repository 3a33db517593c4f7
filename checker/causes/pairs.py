"""Pairs the student's steps with those of a right solution that play the same part, and compares each pair."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from checker.causes import table as causes
from checker.causes.differences import (
    DOUBTFUL,
    SURE,
    Difference,
    classes_for_scores,
    other_function,
    other_input,
    other_options,
    question_between,
)
from checker.causes.trace import FIRST, Apart, Step, is_long
from checker.kernel.steps.fingerprints import digest
from checker.kernel.steps.tracing import INNER, SELECTS
from checker.kernel.trace import Fingerprint

_FEATURES = digest("X")


@dataclass(frozen=True)
class Pairs:
    own: Apart
    right: Apart

    def differences(self) -> Iterator[Difference]:
        for own, right in self._pairs():
            if own.result.kind == right.result.kind == "pipeline" and own.result.any_order != right.result.any_order:
                is_short = own.result.columns.keys() < right.result.columns.keys()
                yield from [Difference(own, causes.SHORT_PIPELINE, {}, SURE)] if is_short else []
            elif own.action == right.action:
                yield from self._in_inputs(own, right)
            else:
                yield from self._in_action(own, right)

    # Which steps play the same part

    def _pairs(self) -> list[tuple[Step, Step]]:
        """The last steps, those that are alike, and the steps that made the same input of such a pair."""
        waiting = [(self.own.steps[-1], self.right.steps[-1])]
        waiting += [(own, right) for own in self.own.steps if (right := self._likest(own))]
        pairs = []
        while waiting:
            own, right = pair = waiting.pop()
            if pair not in pairs and own in self.own.steps and right in self.right.steps:
                pairs.append(pair)
                if own.action == right.action:
                    waiting += [(own.makers[slot], right.makers[slot]) for slot in own.makers if slot in right.makers]
        return pairs

    def _likest(self, own: Step) -> Step | None:
        """Of the passes through a loop, this is the one with most inputs in common."""
        same = [right for right in self.right.steps if right.action == own.action != digest(SELECTS)]
        alike = [right for right in same if self._share_data(own, right)]
        alike = alike or [right for right in self.right.steps if self._are_taken_for_each_other(own, right)]
        alike = alike or (same if self._is_the_only_use(own, same) else [])
        return min(alike, key=lambda right: len(self._differing_slots(own, right)), default=None)

    def _share_data(self, own: Step, right: Step) -> bool:
        return any(
            self._agree(one, other) for one in filter(is_long, own.inputs.values()) for other in right.inputs.values()
        )

    def _are_taken_for_each_other(self, own: Step, right: Step) -> bool:
        """Whether they are similar functions that get the same, or two uses of one model on other features."""
        get_the_same = self._agree(own.inputs.get(FIRST), right.inputs.get(FIRST))
        return get_the_same and (question_between(own, right) is not None or self._have_other_features(own, right))

    def _have_other_features(self, own: Step, right: Step) -> bool:
        features = [step.inputs.get(_FEATURES) for step in (own, right)]
        return all(features) and own.result.kind != "model" and not self._agree(*features)

    def _is_the_only_use(self, own: Step, same: list[Step]) -> bool:
        """Whether each has this function in one place only. An operator must also have the same constant."""
        lines = {step.place for step in self.own.steps if step.action == own.action}
        if len(lines) != 1 or len({frozenset(step.inputs) for step in same}) != 1:
            return False
        constants = (slot for slot, value in own.inputs.items() if value.kind == "option")
        has_same_constant = any(own.inputs[slot] == same[0].inputs.get(slot) for slot in constants)
        is_known_by_constant = has_same_constant and is_long(own.result) and len(same) == 1
        return same[0].result.kind == own.result.kind and (own.is_call or is_known_by_constant)

    # What differs in a pair

    def _in_inputs(self, own: Step, right: Step) -> Iterator[Difference]:
        slots = self._differing_slots(own, right)
        from_before = [slot for slot in slots if self.own.has_maker(own, slot) and self.right.has_maker(right, slot)]
        data = [slot for slot in slots if own.takes_data(slot) and slot in right.inputs]
        if len(slots) == 2 and self._are_exchanged(own, right, *slots):
            yield Difference(own, causes.EXCHANGED, {"code": own.name}, SURE)
        elif from_before:  # an earlier step is to blame
            yield from classes_for_scores(own, right, from_before[0])
        elif not data:
            # A grid search sets some options of a model later.
            is_model = own.result.kind == "model"
            yield from other_options(own, [slot for slot in slots if not (is_model and slot in self.own.words)])
        elif own.is_call or data == slots:
            slot = max(data, key=lambda slot: is_long(own.inputs[slot]))
            yield from other_input(own, right, slot, self.own, is_alone=data == slots)

    def _in_action(self, own: Step, right: Step) -> Iterator[Difference]:
        ones, others = ([value for value in step.inputs.values() if value.kind != "option"] for step in (own, right))
        if len(ones) == len(others) and all(map(self._agree, ones, others)):
            yield other_function(own, right)
        elif self._are_taken_for_each_other(own, right) and self._have_other_features(own, right):
            yield from other_input(own, right, _FEATURES, self.own, is_alone=True)
        elif own.result.any_order and own.result.any_order == right.result.any_order:
            yield Difference(own, causes.OTHER_ORDER, {"code": own.name}, DOUBTFUL)
        elif own.is_call and ones and all(map(self.own.is_shared, ones)):
            yield Difference(own, causes.OTHER_RESULT, {"code": own.name}, DOUBTFUL)

    def _are_exchanged(self, own: Step, right: Step, one: str, other: str) -> bool:
        return all(self._agree(own.inputs.get(a), right.inputs.get(b)) for a, b in [(one, other), (other, one)])

    def _differing_slots(self, own: Step, right: Step) -> list[str]:
        slots = [
            slot for slot in own.inputs | right.inputs if not self._agree(own.inputs.get(slot), right.inputs.get(slot))
        ]
        # Two functions of one name, as `round` and `np.round`, may have other names for their parameters.
        unknown = set(slots) - own.inputs.keys() - set(map(digest, own.traced.parameters))
        renamed = {
            slot
            for pair in itertools.product(set(slots) - right.inputs.keys(), unknown)
            if self._agree(own.inputs[pair[0]], right.inputs[pair[1]])
            for slot in pair
        }
        return [
            slot for slot in slots if slot not in renamed and (slot != digest(INNER) or self.own.has_maker(own, slot))
        ]

    def _agree(self, own: Fingerprint | None, right: Fingerprint | None) -> bool:
        if own is None or right is None:
            return False
        return self.own.is_alike(own, right) and self.right.is_alike(right, own)
