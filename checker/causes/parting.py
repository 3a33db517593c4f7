"""Finds where a student's work parts from a right solution, and what differs in that step.

Only the steps count that lead to the wrong answer from the last values which both have. A right solution may be written
in quite another way, so a step is blamed only if something can be said of it.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from checker.causes import table as causes
from checker.causes.differences import DOUBTFUL, LIKELY, POSSIBLE, SURE, Difference
from checker.causes.in_the_data import in_the_data
from checker.causes.pairs import Pairs
from checker.causes.table import cause_at
from checker.causes.trace import Apart, Step, Work, behind, is_long
from checker.judge.diagnoses import Finding
from checker.notebooks.cells import Notebook

MAX_STEPS = 300  # that differ; each is compared with each of the right solution's
_ABOUT_A_STEP = ("comparison", "condition", "logic", "method", "operator")  # the codes of edits that change only it


class Parting(NamedTuple):
    """Where the work behind one answer parts from the right solutions."""

    cause: Finding | None
    doubt: int
    cells: Collection[int]  # in which any step differs
    right_steps: Sequence[Step]  # those of the student's that give data which a right solution has too

    @property
    def is_sure(self) -> bool:
        """Whether no search for an edit is needed."""
        return self.doubt == SURE

    def clears(self, edit: Finding) -> bool:
        """Whether the edit changes a step that is right, and so passes only by chance."""
        code = str(edit.facts.get("code")).strip("`")
        there = (step for step in self.right_steps if edit.place and step.place == (edit.place.cell, edit.place.line))
        return edit.diagnosis.code in _ABOUT_A_STEP and any(code in step.name.split() for step in there)


def where_it_parts(own: Work, right: Sequence[Work], notebook: Notebook) -> Parting | None:
    """The likeliest difference from any of the right solutions, or else how far the work agrees with them."""
    right = [work for work in right if work.answer.whole != own.answer.whole and work.last]
    if not right or own.last is None:
        return None
    roughly, exactly = (Apart(own, right, is_exact) for is_exact in (False, True))
    lines = {step.place for step in exactly.steps}
    cells = {cell for cell, _ in lines}
    above = [step.traced.cell for step in behind(own.last) if step.traced.cell < min(cells)]
    agreed = {"agreed": notebook.place(max(above))} if above and not notebook.is_script else {}

    cause, doubt = Finding(causes.AGREES_SO_FAR, agreed) if agreed else None, DOUBTFUL
    if best := _likeliest(roughly, exactly, right):
        cause, doubt = cause_at(best.cause, notebook.place(*best.step.place), best.facts | agreed), best.doubt
    elif len(lines) == 1 and exactly.starts_from_shared_values:
        cause = Finding(causes.PARTS_HERE, place=notebook.place(*min(lines)))
    right_steps = [step for step in behind(own.last) if is_long(step.result) and exactly.is_shared(step.result)]
    return Parting(cause, doubt, cells, right_steps)


def _likeliest(roughly: Apart, exactly: Apart, right: Sequence[Work]) -> Difference | None:
    """The order of a table's rows and its other columns seldom matter, so they are first left aside."""
    rough, exact = (
        min(_differences(own, right), key=lambda each: (each.doubt, each.step.number), default=None)
        for own in (roughly, exactly)
    )
    is_about_columns = rough is not None and rough.cause in (causes.EXTRA_COLUMN, causes.MISSING_COLUMN)
    if exact and (rough is None or (is_about_columns and exact.cause is causes.OTHER_OPTION)):
        return replace(exact, doubt=max(exact.doubt, POSSIBLE))
    return rough


def _differences(own: Apart, solutions: Sequence[Work]) -> Iterator[Difference]:
    answer = own.work.answer
    for solution in solutions:
        right = Apart(solution, [own.work], own.is_exact)
        if max(len(own.steps), len(right.steps)) > MAX_STEPS:
            continue
        if any(answer in step.inputs.values() for step in right.steps):
            yield Difference(own.steps[-1], causes.NOT_FINISHED, {}, SURE if is_long(answer) else LIKELY)
        else:
            yield from Pairs(own, right).differences()
            yield from in_the_data(own, right)
