"""A trace as a graph: each value leads to the step that made it, and each step to its inputs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from checker.kernel.steps.fingerprints import digest, digest_of_number
from checker.kernel.steps.tracing import ANSWER, COLLECTS, INNER, SETS
from checker.kernel.trace import Fingerprint, StepInput, TracedStep

FIRST = digest("0")  # the slot of a function's first argument, or of a method's object


@dataclass(eq=False)
class Step:
    """A traced step, with the steps that made its inputs."""

    traced: TracedStep
    number: int  # in the order in which they ran
    makers: dict[str, "Step"] = field(default_factory=dict)  # by slot

    @property
    def action(self) -> str:
        return self.traced.action

    @property
    def result(self) -> Fingerprint:
        return self.traced.results[0]

    @cached_property
    def inputs(self) -> dict[str, Fingerprint]:
        return {slot: given.value for slot, given in self.traced.inputs.items()}

    # What only a student's own step can tell

    @property
    def is_call(self) -> bool:
        """Whether it is known by a name, as a function or an attribute is."""
        return not self.traced.code and self.traced.name != COLLECTS

    @property
    def name(self) -> str:
        return self.traced.code or self.traced.name

    @property
    def place(self) -> tuple[int, int]:
        return self.traced.cell, self.traced.line

    def takes_data(self, slot: str) -> bool:
        """Whether it gets something to work on there, and no option."""
        given = self.inputs.get(slot)
        if given is None or given.kind == "option" or slot == digest(INNER):
            return False
        return slot == FIRST or is_long(given) or given.kind in ("model", "pipeline")


class Trace:
    """Links steps by the content of values. A step that passes a value on, as `copy` does, is thereby left out."""

    def __init__(self, traced: Sequence[TracedStep]) -> None:
        self.steps: list[Step] = []
        self._makers: dict[str, Step] = {}
        self.answers: dict[tuple[str, int], tuple[Fingerprint, Step | None]] = {}  # by variable and cell
        for number, each in enumerate(traced):
            if each.action == digest(ANSWER):
                # It is reported as it is set, and at the end of the cell, by when another step may have given the same.
                earlier = self.answers.get((each.name, each.cell))
                if earlier is None or earlier[0] != each.results[0]:
                    self.answers[each.name, each.cell] = each.results[0], self.maker_of(each.results[0])
                continue
            step = Step(each, number)
            step.makers = {slot: maker for slot, value in step.inputs.items() if (maker := self.maker_of(value))}
            self.steps.append(step)
            given = {value.whole for value in step.inputs.values()}
            for result in each.results:
                # Data that is taken out of a table again was made before. A small value comes up by chance.
                first = self._makers.get(result.whole, step)
                if result.whole not in given and (not is_long(result) or first.action == step.action):
                    self._makers[result.whole] = step

    def maker_of(self, value: Fingerprint) -> Step | None:
        return None if value.kind == "option" else self._makers.get(value.whole)


@dataclass(frozen=True)
class Work:
    """All of someone's steps, and the answer that is in question."""

    trace: Trace
    answer: Fingerprint
    last: Step | None  # the one that made the answer


class Apart:
    """The steps that lead to one's answer from the last values which the others have too.

    Unless it `is_exact`, two tables are alike in spite of the order of their rows, and of columns that nothing reads.
    """

    def __init__(self, work: Work, others: Sequence[Work], is_exact: bool) -> None:
        self.work, self.is_exact = work, is_exact
        self.all_rows = {value.rows for value in values_in(work.trace.steps)}
        theirs = {value.whole: value for other in others for value in values_in(other.trace.steps)}
        self._their_data = [value for value in theirs.values() if is_long(value)]
        self._their_columns = {c for value in self._their_data for c in (value.any_order, *value.columns.values())}
        # A small value may come up by chance in another part of the work.
        on_the_way = (value for other in others for value in values_in(behind(other.last)) if value.kind != "option")
        self._shared = {value.whole for value in theirs.values() if not _is_small(value)}
        self._shared |= {value.whole for value in on_the_way}
        reading = (step for step in behind(work.last) if step.action != digest(SETS))
        self.words = {word for value in values_in(reading) for word in value.words}
        self.steps = behind(work.last, self.is_shared)

    @property
    def starts_from_shared_values(self) -> bool:
        """Whether no input came about unseen, as in a long loop."""
        inputs = (value for step in self.steps for slot, value in step.inputs.items() if slot not in step.makers)
        return all(value.kind == "option" or self.is_shared(value) for value in inputs)

    def has_maker(self, step: Step, slot: str) -> bool:
        """Whether one of these steps made that input."""
        return step.makers.get(slot) in self.steps

    def is_alike(self, own: Fingerprint, other: Fingerprint) -> bool:
        if own.whole == other.whole or self.is_exact:
            return own.whole == other.whole
        read = {column for name, column in own.columns.items() if name in self.words}
        return is_alike(own, other) and read <= self._their_columns

    def is_shared(self, value: Fingerprint) -> bool:
        return value.whole in self._shared or (
            is_long(value) and any(self.is_alike(value, other) for other in self._their_data)
        )


def behind(last: Step | None, stops_at: Callable[[Fingerprint], bool] = lambda value: False) -> list[Step]:
    """The step and all that it comes from, in their order, as far back as the values at which to stop."""
    found, waiting = set(), [last] if last else []
    while waiting:
        step = waiting.pop()
        if step not in found:
            found.add(step)
            waiting += [maker for slot, maker in step.makers.items() if not stops_at(step.inputs[slot])]
    return sorted(found, key=lambda step: step.number)


def values_in(steps: Iterable[Step]) -> Iterator[Fingerprint]:
    for step in steps:
        yield from (*step.inputs.values(), *step.traced.results)


def without_words(step: TracedStep) -> TracedStep:
    inputs = {slot: StepInput(value=given.value) for slot, given in step.inputs.items()}
    return TracedStep(action=step.action, inputs=inputs, results=step.results)


def is_long(value: Fingerprint) -> bool:
    """Whether it has so many rows that no other value is like it by chance."""
    return "long" in value.traits


def _is_small(value: Fingerprint) -> bool:
    """Whether it is an item, or a pair such as a table's shape."""
    return value.kind in ("item", "option") or (value.kind == "column" and value.rows == digest_of_number(2))


def is_alike(one: Fingerprint, other: Fingerprint) -> bool:
    """Whether they are the same, or the same data but for the order of rows and for columns that only one has."""
    if one.whole == other.whole:
        return True
    if not is_long(one) or one.rows != other.rows:
        return False
    shared = one.columns.keys() & other.columns.keys()
    return one.any_order == other.any_order or (
        bool(shared) and all(one.columns[n] == other.columns[n] for n in shared)
    )
