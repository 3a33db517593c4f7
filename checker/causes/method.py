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
    for use in uses:
        if use.kind not in MISTAKES_OF_METHOD or use.kind in in_solution or "scored_on_unseen" not in in_solution:
            continue
        if use.kind == "scored_on_fitted" and _first(uses, "scored_on_unseen", use.model):  # the two are compared
            continue
        at = _first(uses, "prepared", use.model) or use
        if at.cell not in run.located.given:
            found.setdefault(
                use.kind, Finding(MISTAKES_OF_METHOD[use.kind], place=run.notebook.place(at.cell, at.line or None))
            )
    return list(found.values())


def _first(uses: Sequence[ModelUse], kind: str, model: int) -> ModelUse | None:
    return next((use for use in uses if use.kind == kind and use.model == model), None)
