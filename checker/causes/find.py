"""Finds the causes of all of a notebook's failing answers, and tells each cause once, at its earliest answer.

The other answers with that cause, and those that are computed from a wrong one, point to that answer.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from checker.catalogue.answers.choice import NOT_A_CHOICE, OTHER_CHOICE
from checker.catalogue.answers.test import HIDDEN_TEST_FAILED
from checker.causes import table as causes
from checker.causes.comparing import Comparer
from checker.causes.errors import about_failed_cell, first_to_fail
from checker.causes.flow import Flow, JudgedAnswer, Subject
from checker.causes.parting import Parting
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
    OTHER_CHOICE, NOT_A_CHOICE,
)  # fmt: skip
_SURER_THAN_EDITS = (causes.FIRST_PASS,)
_ABOUT_NONE = ("is_none", "no_return", "prints", "missing_value")

# For each answer that an earlier one explains: that answer, and the sentence which points to it.
_Pointers = dict[JudgedAnswer, tuple[JudgedAnswer, Diagnosis]]


class FurtherRuns(NamedTuple):
    """The two methods that run the student's code again."""

    searcher: Searcher
    comparer: Comparer


def find_causes(
    answers: Sequence[JudgedAnswer],
    shown: Collection[AnswerId],
    flow: Flow,
    mistakes_of_method: Sequence[Finding],
    further: FurtherRuns | None,
) -> dict[AnswerId, Verdict]:
    """Gives the verdicts of the `shown` answers their causes. The other answers are what these may come from."""
    answers = [_blaming_errors(judged, flow) for judged in answers]
    subjects = flow.subjects(answers)
    suspects = {subject: suspects_for(subject, subjects, flow) for subject in subjects if subject.failing}
    sure = {subject: sure_cause(suspects[subject], mistakes_of_method) for subject in suspects}
    sources = _first_wrong_sources(list(suspects), flow)

    # A sure cause needs no search, except to learn whether the steps that follow it are right.
    unclear = [s for s in suspects if s not in sources and (not sure[s] or s in sources.values())]
    unclear = [subject for subject in unclear if _can_be_run_again(subject, flow)]
    partings = further.comparer.partings(unclear, flow) if further else {}
    for subject, parting in partings.items():
        suspects[subject] = suspects[subject].in_cells(parting.cells)
        sure[subject] = sure[subject] or sure_cause(suspects[subject], mistakes_of_method)
    leaders = _first_with_the_same_suspects(suspects, partings)
    settled = {*leaders, *(subject for subject, parting in partings.items() if parting.is_sure)}
    searched = [suspects[subject] for subject in unclear if suspects[subject].positions and subject not in settled]
    fixes = further.searcher.search(searched, subjects, flow) if further else {}
    fixes = {s: fix for s, fix in fixes.items() if not (s in partings and partings[s].clears(fix.edit.cause))}

    verdicts = {judged.id: judged.verdict for judged in answers}
    pointers: _Pointers = {}
    told_at: dict[Hashable, JudgedAnswer] = {}  # by what the message says
    proofs: dict[JudgedAnswer, Hashable] = {}
    for subject in suspects:
        if pointer := _follows_from(subject, sources.get(subject), fixes, flow):
            pointers |= dict.fromkeys(subject.failing, pointer)
            continue
        fix = fixes.get(subject) or next((fix for fix in fixes.values() if fix.mends(subject)), None)
        cause = _cause_of(suspects[subject], sure[subject], fix, partings.get(subject))
        if not fix and subject in leaders:
            pointers |= dict.fromkeys(subject.failing, (leaders[subject].simplest, causes.WRONG_TOO))
            continue
        for judged in sorted(subject.failing, key=lambda judged: judged is not subject.simplest):
            its_cause = _cause_for(judged, subject, cause, fix)
            verdicts[judged.id] = _with_cause(judged, its_cause)
            identity, proofs[judged] = _identity(judged, its_cause), _proof(judged, fix)
            if identity and judged.id in shown and (first := told_at.setdefault(identity, judged)) is not judged:
                is_shown = proofs[judged] and proofs[judged] == proofs[first]
                pointers[judged] = first, causes.SAME_CAUSE if is_shown else causes.WRONG_TOO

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
    is_about_its_variable = words not in (causes.SAME_CAUSE, causes.WRONG_TOO) and answer.question.is_call
    facts = {
        "exercise": answer.exercise,
        "answer": answer.key,
        "these": f"{labels[0]} is" if len(labels) == 1 else f"{', '.join(labels[:-1])} and {labels[-1]} are",
        "earlier": (is_about_its_variable and answer.variable) or answer.label,
        "where": "that" if is_here else f"exercise {answer.exercise}",
        "elsewhere": "" if is_here else f" in exercise {answer.exercise}",
    }
    return Finding(words, facts)


# Findings that the code behind the answer corrects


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


def _can_be_run_again(subject: Subject, flow: Flow) -> bool:
    have_run = all(flow.statements[position].has_run for position in subject.behind)
    is_plain = subject.finding.diagnosis in _SAYS_IT_ALL or _is_name_error(subject.simplest)
    can_be_asked = all(judged.answer.is_tried_with_edits for judged in subject.answers)
    return have_run and can_be_asked and not is_plain


def _first_with_the_same_suspects(
    suspects: Mapping[Subject, Suspects], partings: Mapping[Subject, Parting]
) -> dict[Subject, Subject]:
    """For each compared subject, an earlier one whose slip may well be its own too. A second slip shows after that."""
    in_order = list(suspects)
    leaders: dict[Subject, Subject] = {}
    for subject, parting in partings.items():
        for earlier in in_order[: in_order.index(subject)]:
            has_its_own = parting.is_sure and parting.cause and not suspects[earlier].has(parting.cause.place)
            if not has_its_own and not set(suspects[earlier].likely).isdisjoint(subject.behind):
                leaders.setdefault(subject, leaders.get(earlier, earlier))
    return leaders


def _cause_of(suspects: Suspects, sure: Finding | None, fix: Fix | None, parting: Parting | None) -> Finding | None:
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
    return slips[0] if slips else _only_a_place(suspects) or (parting and parting.cause) or last_resort(suspects)


def _only_a_place(suspects: Suspects) -> Finding | None:
    """A cause without words of its own: the finding's line, or the only line that the finding can be about."""
    diagnosis = suspects.subject.finding.diagnosis
    if place := suspects.subject.simplest.place:
        return Finding(causes.STOPPED if diagnosis.status == "error" else causes.LOCATED, place=place)
    if diagnosis in _SAYS_IT_ALL and diagnosis is not HIDDEN_TEST_FAILED and len(suspects.likely) == 1:
        return Finding(causes.LOCATED, place=suspects.flow.place(suspects.likely[0]))
    return None


def _may_explain(slip: Finding, judged: JudgedAnswer) -> bool:
    """Whether a slip bears on the answer. For an error, it must be in that line."""
    if slip.diagnosis is causes.GIVES_NONE:  # another method of that name may well give a value
        return "NoneType" in judged.failure.message if judged.failure else judged.finding.diagnosis.code in _ABOUT_NONE
    if judged.failure is None or judged.failure.cause != "exception" or slip.diagnosis is causes.NOT_A_CODE_CELL:
        return True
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
    """Something that is equal for two answers whose messages would say the same, or None if its own is needed."""
    if judged.verdict.status == "error" and (judged.finding.place or judged.failure):
        return _error_of(judged)
    if cause is None or cause.diagnosis is causes.LOCATED:
        code = judged.finding.diagnosis.code
        is_for_whole_function = judged.answer.question.is_call and code in ("no_return", "prints")
        return (judged.answer.variable, code) if is_for_whole_function else None
    return cause.place, cause.diagnosis.code, repr(cause.facts)


def _proof(judged: JudgedAnswer, fix: Fix | None) -> Hashable:
    """What shows that two answers have one reason: they meet one error, or one edit mends both."""
    if judged.verdict.status == "error":
        return _error_of(judged)
    return tuple(fix.edit.new_code.items()) if fix and judged.id not in fix.still_failing else None


def _error_of(judged: JudgedAnswer) -> Hashable:
    """Where the code stopped, and with what. An error without a line is known by its words."""
    failure = judged.failure
    if failure is None or judged.finding.place:  # a cell stops only once
        return judged.finding.place
    return judged.place or (judged.answer.variable or judged.id, failure.message), failure.type or failure.cause
