"""Finds the causes of all of a notebook's failing answers, and tells each cause once, at its earliest answer.

The other answers with that cause, and those that are computed from a wrong one, point to that answer.
"""

import ast
import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace

from checker.catalogue.answers.choice import NOT_A_CHOICE, OTHER_CHOICE
from checker.catalogue.answers.test import HIDDEN_TEST_FAILED
from checker.causes import table as causes
from checker.causes.errors import about_failed_cell, first_to_fail
from checker.causes.flow import Flow, JudgedAnswer, Subject
from checker.causes.search import Fix, Searcher
from checker.causes.suspects import Suspects, suspects_for
from checker.causes.without_running import last_resort, slips_behind, sure_cause
from checker.judge import diagnoses
from checker.judge.diagnoses import Diagnosis, Finding
from checker.judge.notebook_run import comes_from_placeholder
from checker.judge.verdict import AnswerId, Verdict

MAX_LISTED = 3

# These say all there is to say, and show that the value is right but for one thing.
_SAYS_IT_ALL = (
    diagnoses.SWAPPED, diagnoses.OVERWRITTEN, diagnoses.PERCENT, diagnoses.SHARE, diagnoses.NOT_ROUNDED,
    diagnoses.UNROUNDED, diagnoses.ROUNDED_TOO_FAR, diagnoses.CUT_OFF, diagnoses.NUMBER_AS_TEXT, diagnoses.FORBIDDEN,
    diagnoses.UNUSED, diagnoses.TYPED_IN, diagnoses.ODD_CHARACTERS, diagnoses.KNOWN_MISTAKE, HIDDEN_TEST_FAILED,
    OTHER_CHOICE, NOT_A_CHOICE, diagnoses.OUT_OF_DATE,
)  # fmt: skip
_SURER_THAN_EDITS = (causes.FIRST_PASS, causes.LEAK)
_MAY_ROUND = re.compile(r"round|int\b|floor|ceil|trunc|format|//|\.\d+f|\d\.\d|(= |return )\d+$", re.M)

# For each answer that an earlier one explains: that answer, and the sentence which points to it.
_Pointers = dict[JudgedAnswer, tuple[JudgedAnswer, Diagnosis]]


def find_causes(
    answers: Sequence[JudgedAnswer], shown: Collection[AnswerId], flow: Flow, searcher: Searcher | None
) -> dict[AnswerId, Verdict]:
    """Gives the verdicts of the `shown` answers their causes. The other answers are what these may come from."""
    answers = [_blaming_errors(_doubting_rounding(judged, flow), flow) for judged in answers]
    subjects = flow.subjects(answers)
    suspects = {subject: suspects_for(subject, subjects, flow) for subject in subjects if subject.failing}
    sure = {subject: sure_cause(suspects[subject]) for subject in suspects}
    sources = _first_wrong_sources(list(suspects), flow)

    # A sure cause needs no search, except to learn whether the steps that follow it are right.
    unclear = [s for s in suspects if s not in sources and (not sure[s] or s in sources.values())]
    searched = [suspects[subject] for subject in unclear if _can_be_searched(suspects[subject])]
    fixes = searcher.search(searched, subjects, flow) if searcher else {}

    verdicts = {judged.id: judged.verdict for judged in answers}
    pointers: _Pointers = {}
    told_at: dict[Hashable, JudgedAnswer] = {}
    for subject in suspects:
        if pointer := _follows_from(subject, sources.get(subject), fixes, flow):
            pointers |= dict.fromkeys(subject.failing, pointer)
            continue
        fix = fixes.get(subject) or next((fix for fix in fixes.values() if fix.mends(subject)), None)
        cause = _cause_of(suspects[subject], sure[subject], fix)
        for judged in sorted(subject.failing, key=lambda judged: judged is not subject.simplest):
            its_cause = _cause_for(judged, subject, cause, fix)
            verdicts[judged.id] = _with_cause(judged, its_cause)
            identity = _identity(judged, its_cause)
            if identity and judged.id in shown and told_at.setdefault(identity, judged) is not judged:
                pointers[judged] = told_at[identity], causes.SAME_CAUSE

    for judged, pointer in pointers.items():
        # Within an exercise, the answers that point to the same one share one sentence.
        alike = [other for other in pointers if other.id[0] == judged.id[0] and pointers[other] == pointer]
        verdicts[judged.id] = replace(verdicts[judged.id], follows=pointing_to(*pointer, followers=alike))
    return {id: verdict for id, verdict in verdicts.items() if id in shown}


def pointing_to(earlier: JudgedAnswer, words: Diagnosis, followers: Sequence[JudgedAnswer]) -> Finding:
    """Fills in a sentence such as "a and b are computed from c, which is not right yet. Mend exercise 1 first."."""
    labels = [judged.answer.label for judged in followers]
    if len(labels) > MAX_LISTED:
        labels = [*labels[: MAX_LISTED - 1], f"{len(labels) - MAX_LISTED + 1} more"]
    answer = earlier.answer
    is_here = answer.exercise == followers[0].answer.exercise
    is_about_its_variable = words is not causes.SAME_CAUSE and answer.question.is_call and answer.variable
    facts = {
        "answer": answer.key,
        "these": f"{labels[0]} is" if len(labels) == 1 else f"{', '.join(labels[:-1])} and {labels[-1]} are",
        "earlier": answer.variable if is_about_its_variable else answer.label,
        "where": "that" if is_here else f"exercise {answer.exercise}",
        "elsewhere": "" if is_here else f" in exercise {answer.exercise}",
    }
    return Finding(words, facts)


# Findings that the code behind the answer corrects


def _doubting_rounding(judged: JudgedAnswer, flow: Flow) -> JudgedAnswer:
    """Takes back "rounded too far" if no line behind the answer rounds, or writes out a decimal."""
    finding = judged.verdict.finding
    if finding is None or finding.diagnosis not in (diagnoses.ROUNDED_TOO_FAR, diagnoses.CUT_OFF):
        return judged
    code = [ast.unparse(flow.nodes[position]) for position in flow.behind(judged.answer)]
    if not code or any(map(_MAY_ROUND.search, code)):
        return judged
    return replace(judged, verdict=replace(judged.verdict, finding=replace(finding, diagnosis=diagnoses.VALUE)))


def _blaming_errors(judged: JudgedAnswer, flow: Flow) -> JudgedAnswer:
    """Turns a wrong value into an error if a line that it comes from never ran, unless a placeholder stopped that."""
    if judged.verdict.status != "wrong" or judged.finding.diagnosis in _SAYS_IT_ALL:
        return judged
    run, behind = flow.run, [flow.statements[position] for position in flow.behind(judged.answer)]
    stopped = {statement.cell for statement in behind if not statement.has_run}
    if not stopped:
        return judged
    cell = first_to_fail(next(cell for cell in run.notebook.code if cell.number in stopped), run)
    if comes_from_placeholder(run.observation.failures[cell.number], cell.source, run):
        return judged
    error = about_failed_cell(cell, run)
    if error.diagnosis is diagnoses.CELL_FAILED:
        error = replace(error, diagnosis=diagnoses.LEFT_UNFINISHED)
    return replace(judged, verdict=replace(judged.verdict, status="error", finding=error, cell=cell.number))


# Answers that come from an earlier wrong one


def _first_wrong_sources(failing: Sequence[Subject], flow: Flow) -> dict[Subject, Subject]:
    """For each subject that is computed from a failing one, the first of that chain."""
    sources: dict[Subject, Subject] = {}
    for position, subject in enumerate(failing):
        diagnosis = subject.finding.diagnosis
        # An error is told as it is. A declared mistake may be one that came from above.
        if diagnosis.status == "wrong" and (diagnosis not in _SAYS_IT_ALL or diagnosis is diagnoses.KNOWN_MISTAKE):
            source = next((other for other in failing[:position] if flow.is_computed_from(subject, other)), None)
            if source:
                sources[subject] = sources.get(source, source)
    return sources


def _follows_from(
    subject: Subject, source: Subject | None, fixes: Mapping[Subject, Fix], flow: Flow
) -> tuple[JudgedAnswer, Diagnosis] | None:
    """The earlier answer to mend first and the sentence for that, or None if the subject has a cause of its own."""
    fix = fixes.get(source) if source else None
    if source and not (fix and fix.leaves_untouched(subject)):
        return source.simplest, causes.STEP_IS_RIGHT if fix and fix.mends(subject) else causes.FOLLOWS
    mending = next((other for other in fixes if fixes[other].mends(subject)), None)
    return (mending.simplest, causes.STEP_IS_RIGHT) if mending and flow.is_computed_from(subject, mending) else None


# Answers with a cause of their own


def _can_be_searched(suspects: Suspects) -> bool:
    subject = suspects.subject
    have_run = all(suspects.flow.statements[position].has_run for position in subject.behind)
    is_plain = subject.finding.diagnosis in _SAYS_IT_ALL or _is_name_error(subject.simplest)
    return bool(suspects.positions) and have_run and not is_plain


def _cause_of(suspects: Suspects, sure: Finding | None, fix: Fix | None) -> Finding | None:
    """Chooses among what the methods found for the subject's simplest answer."""
    judged = suspects.subject.simplest
    if judged.finding.diagnosis in _SAYS_IT_ALL:
        return sure if sure and sure.diagnosis is causes.SAME_OBJECT else _only_a_place(suspects)
    if sure:
        return sure
    slips = [slip for slip in slips_behind(suspects) if _may_explain(slip, judged)]
    if fix:
        cause = fix.edit.cause
        return next((slip for slip in slips if slip.place == cause.place or slip.diagnosis in _SURER_THAN_EDITS), cause)
    return slips[0] if slips else _only_a_place(suspects) or last_resort(suspects)


def _only_a_place(suspects: Suspects) -> Finding | None:
    """A cause without words of its own: the finding's line, or the only line that the finding can be about."""
    diagnosis = suspects.subject.finding.diagnosis
    if place := suspects.subject.simplest.place:
        return Finding(causes.STOPPED if diagnosis.status == "error" else causes.LOCATED, place=place)
    if diagnosis in _SAYS_IT_ALL and diagnosis is not HIDDEN_TEST_FAILED and len(suspects.likely) == 1:
        return Finding(causes.LOCATED, place=suspects.flow.place(suspects.likely[0]))
    return None


def _may_explain(slip: Finding, judged: JudgedAnswer) -> bool:
    """Whether a slip bears on the answer. For an error, it must be in that line or have made the error's None."""
    if judged.failure is None or judged.failure.cause != "exception":
        return True
    if slip.diagnosis is causes.GIVES_NONE:
        return "NoneType" in judged.failure.message
    return slip.place == judged.place and not _is_name_error(judged)


def _is_name_error(judged: JudgedAnswer) -> bool:
    """Whether it failed with a NameError, which names its own cause."""
    return judged.failure is not None and "NameError" in judged.failure.bases


def _cause_for(judged: JudgedAnswer, subject: Subject, cause: Finding | None, fix: Fix | None) -> Finding | None:
    """The subject's cause if it holds for this one of its answers, or else the line at which this one stopped."""
    if judged is subject.simplest or cause is None:
        return cause
    if cause.diagnosis in (causes.STOPPED, causes.LOCATED, causes.UNSET_LOCAL):  # only the line of one error
        holds = False
    elif fix:
        holds = judged.id not in fix.still_failing
    else:
        holds = judged.finding.diagnosis.code == subject.finding.diagnosis.code or judged not in subject.on_empty_input
    if holds:
        return cause
    return Finding(causes.STOPPED, place=judged.place) if judged.failure and judged.place else None


def _with_cause(judged: JudgedAnswer, cause: Finding | None) -> Verdict:
    """Adds the cause to the verdict. Its cell is the one to show, unless the finding has its own."""
    cell = cause.place.cell if cause and cause.place and not judged.finding.place else None
    return replace(judged.verdict, cause=cause, cell=cell or judged.verdict.cell)


def _identity(judged: JudgedAnswer, cause: Finding | None) -> Hashable:
    """Something that is equal for two answers with the same cause, or None if that cannot be told."""
    finding, failure = judged.finding, judged.failure
    if cause is None or cause.diagnosis is causes.LOCATED:
        gives_none = finding.diagnosis.code in ("no_return", "prints")
        is_for_whole_function = judged.answer.question.is_call and (gives_none or failure)
        kind = (failure.type or failure.cause) if failure else finding.diagnosis.code
        return (judged.answer.variable, kind) if is_for_whole_function else None
    if finding.place and judged.verdict.status == "error":
        return finding.place, causes.STOPPED.code
    return cause.place, cause.diagnosis.code
