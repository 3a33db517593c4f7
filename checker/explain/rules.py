"""The rules that look for a cause, in the order in which they are tried."""

from collections.abc import Callable
from dataclasses import replace

from checker.explain import errors, unset_names, wrong_values
from checker.explain.case import Case
from checker.records.finding import Finding
from checker.records.verdict import Verdict

Rule = Callable[[Case], Finding | None]

RULES: tuple[Rule, ...] = (
    wrong_values.overwritten,
    wrong_values.blames_the_other_side,
    errors.choice_without_quotes,
    errors.its_cell_failed,
    errors.answer_cell_failed,
    errors.call_lacked_something,
    errors.call_stopped_inside,
    unset_names.in_markdown,
    unset_names.misspelt,
    unset_names.not_reached,
    wrong_values.too_large,
    wrong_values.gives_none,
)


def explain(verdict: Verdict, case: Case) -> Verdict:
    """The verdict with the finding of the first rule that has one.

    Its credit stays. Its status can move only between wrong, error and not attempted.
    """
    for rule in RULES:
        if finding := rule(case):
            cell = finding.place.cell if finding.place else verdict.cell
            return replace(verdict, status=finding.diagnosis.status, finding=finding, cell=cell)
    return verdict
