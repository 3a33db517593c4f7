"""Corrects the verdicts that would mislead in a live notebook, where a value can be left over or not there yet."""

from collections.abc import Sequence
from dataclasses import replace

from checker.catalogue.answers.base import Answer
from checker.catalogue.answers.marked_cell import MarkedCellAnswer
from checker.catalogue.shape import Exercise
from checker.grade.grader import Grader
from checker.grade.sentences import sentence
from checker.grade.verdicts import updated
from checker.judge import diagnoses
from checker.judge.diagnoses import Finding
from checker.judge.notebook_run import NotebookRun
from checker.judge.verdict import DONE, AnswerId, Verdict, Verdicts, not_passed
from checker.notebooks.layout import Located
from checker.student.live.cells import LiveCell
from checker.student.live.differences import CHANGED, NEVER_RUN, NOTES, TOO_EARLY, Differences, Needs
from checker.student.live.history import History, names_set_in
from checker.student.live.jupyter import notebook_file, read_saved
from checker.student.live.observing import LiveObserver

# These ask for a cell to be run, and say nothing of the student's work.
NOT_JUDGED = (diagnoses.NOT_SET_YET, diagnoses.NOT_RUN_YET, diagnoses.OUT_OF_DATE, CHANGED, NEVER_RUN, TOO_EARLY)


def live_verdicts(grader: Grader, exercises: Sequence[Exercise], run: NotebookRun, history: History) -> Verdicts:
    """Judges as in a headless run, except that what is absent may only be yet to run, or to be saved."""
    verdicts = grader.judge(exercises, run)
    for exercise in exercises:
        by_answer = verdicts[exercise.id]
        for answer in exercise.answers:
            verdict = by_answer[answer.key]
            finding = verdict.finding
            if answer.is_marked_cell:
                by_answer[answer.key] = _verdict_on_saved(exercise, answer, grader, history)
            elif finding and finding.diagnosis is diagnoses.NO_CELL:
                by_answer[answer.key] = not_passed(Finding(diagnoses.NOT_RUN_YET))
            elif finding and finding.diagnosis is diagnoses.NOT_SET and history.runs:
                by_answer[answer.key] = replace(verdict, finding=replace(finding, diagnosis=diagnoses.NOT_SET_YET))
    return verdicts


def _verdict_on_saved(exercise: Exercise, answer: Answer, grader: Grader, history: History) -> Verdict:
    """Looks in the saved notebook for an answer that is marked by hand, since a kernel does not see Markdown."""
    if isinstance(answer, MarkedCellAnswer) and answer.cell == "notebook":
        return Verdict("needs_review")
    file = notebook_file() or grader.course.starter(exercise.notebook)
    saved = history.saved or read_saved(file)
    # If the notebook is saved somewhere else, as on Colab, there is no telling.
    if saved is None or grader.locate(saved, [exercise]).of_answer(exercise.id, answer.key).written:
        return Verdict("needs_review")
    # Not every front end tells the notebook's file, so the message names the one that was read.
    return not_passed(Finding(diagnoses.NOT_SAVED, {"file": f"{file.parent.name}/{file.name}"}))


def with_differences(
    verdicts: Verdicts, grader: Grader, run: NotebookRun, observer: LiveObserver, history: History
) -> tuple[Verdicts, list[str]]:
    """Replaces each verdict that is not about the code as it is now. The notes say why another may not hold."""
    in_file = grader.locate(history.saved, grader.exercises) if history.saved else Located()
    differences = Differences(history, in_file)
    replaced: dict[AnswerId, Verdict] = {}
    notes: dict[str, Finding] = {}  # the first of each kind
    for exercise in grader.exercises:
        for answer in exercise.answers:
            verdict = verdicts[exercise.id][answer.key]
            if answer.is_marked_cell or verdict.status == "fault":
                continue
            found = differences.of(_needs(answer, verdict, run, in_file, observer))
            if instead := _instead_of(verdict, found, differences):
                verdict = _misspelt(instead, exercise, answer, grader, run) or not_passed(instead)
                replaced[exercise.id, answer.key] = verdict
            asks_for_a_run = verdict.finding is not None and verdict.finding.diagnosis in NOT_JUDGED
            for finding in found:
                if finding.diagnosis in NOTES or (finding.diagnosis is NEVER_RUN and not asks_for_a_run):
                    notes.setdefault(finding.diagnosis.code, finding)
    return updated(verdicts, replaced), [sentence(finding) for finding in notes.values()]


def _needs(answer: Answer, verdict: Verdict, run: NotebookRun, in_file: Located, observer: LiveObserver) -> Needs:
    runs = list(run.located.of_answer(answer.exercise, answer.key).cells) if answer.own_cell else []
    if verdict.status == "error" and verdict.finding and verdict.finding.place:
        runs.append(verdict.finding.place.cell)
    check = observer.check_that_stands(answer)
    return Needs(
        names=answer.names,
        runs=runs,
        read_after=check.count if check else None,
        saved_cells=in_file.of_answer(answer.exercise, answer.key).cells if answer.own_cell else (),
        asked_after=in_file.at(answer.exercise).after if answer.is_placed else None,
    )


def _instead_of(verdict: Verdict, found: Sequence[Finding], differences: Differences) -> Finding | None:
    """The first thing that the student must do before this verdict means anything."""
    has_value = verdict.status in (*DONE, "wrong")
    for finding in found:
        is_told_already = finding.diagnosis.status == "error" and not has_value
        is_too_unsure = finding.facts.get("is_guess") and verdict.status in DONE
        if finding.diagnosis not in (*NOTES, NEVER_RUN) and not is_told_already and not is_too_unsure:
            return finding
    if verdict.status == "not_attempted":
        return next((finding for finding in found if finding.diagnosis is NEVER_RUN), None)
    missing = getattr(verdict.finding.facts.get("failure"), "missing_name", None) if verdict.finding else None
    return next(iter(differences.unrun_cells_for(missing)), None) if missing else None


def _misspelt(finding: Finding, exercise: Exercise, answer: Answer, grader: Grader, run: NotebookRun) -> Verdict | None:
    """For an answer that is left over, the verdict without its value, if that names a slip in its name."""
    if finding.diagnosis is not diagnoses.LEFT_OVER or finding.facts["variable"] != answer.variable:
        return None
    readings = {id: reading for id, reading in run.observation.readings.items() if id != answer.question.id}
    run = replace(run, observation=run.observation.model_copy(update={"readings": readings}))
    verdict = grader.judge([exercise], run)[exercise.id][answer.key]
    return verdict if verdict.finding and verdict.finding.diagnosis is diagnoses.MISSPELT else None


def notes_on_guesses(cells: Sequence[LiveCell], history: History) -> list[str]:
    """For `check.why`, a note if it has run code that the saved file lacks, and so had to guess."""
    unsaved = [cell for cell in cells if not (cell.is_as_saved or cell.is_saved_since)]
    unsaved = [cell for cell in unsaved if names_set_in(cell.newest.source)]
    if history.saved is None or not unsaved:
        return []
    return [
        f"the saved {history.saved.name} lacks your change to {unsaved[0].name}. Save it, and ask again to be sure."
    ]
