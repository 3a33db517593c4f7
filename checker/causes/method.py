"""Mistakes of method, which a number that looks right can hide. They are told even if every answer passes."""

from collections.abc import Collection, Sequence

from checker.causes import table as causes
from checker.judge.diagnoses import Finding
from checker.judge.notebook_run import NotebookRun
from checker.kernel.trace import ModelUse

MISTAKES_OF_METHOD = {
    row.code: row for row in (causes.SCORED_ON_FITTED, causes.PREPARED_ON_TEST, causes.TARGET_IN_FEATURES)
}


def mistakes_of_method(run: NotebookRun, in_solution: Collection[str]) -> list[Finding]:
    """The first of each kind. `in_solution` are the kinds of use that the course's own solution makes.

    What the solution does is no mistake, and a course that never scores on unseen rows does not ask for that.
    """
    uses = run.observation.model_uses
    found: dict[str, Finding] = {}
    for use in telling_uses(uses) if "scored_on_unseen" in in_solution else ():
        at = _first(uses, "prepared", use.model) or use
        if use.kind in MISTAKES_OF_METHOD and use.kind not in in_solution and at.cell not in run.located.given:
            place = run.notebook.place(at.cell, at.line or None)
            found.setdefault(use.kind, Finding(MISTAKES_OF_METHOD[use.kind], place=place))
    return list(found.values())


def telling_uses(uses: Sequence[ModelUse]) -> list[ModelUse]:
    """Leaves out a score on the fitted rows that is there to be compared with one on unseen rows."""
    compared = {use.model for use in uses if use.kind == "scored_on_unseen"}
    return [use for use in uses if use.kind != "scored_on_fitted" or use.model not in compared]


def _first(uses: Sequence[ModelUse], kind: str, model: int) -> ModelUse | None:
    return next((use for use in uses if use.kind == kind and use.model == model), None)
