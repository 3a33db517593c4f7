"""Tells what a student may see of a run with hidden answers or files: that which is the same in a run without them.

A notebook can keep the arguments of a hidden call, or the content of a hidden file, and show them in any later value,
output or error. No search of the text would find that, so the two runs are compared.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

from checker.catalogue.answers.base import Answer
from checker.catalogue.answers.test import HIDDEN_TEST_FAILED
from checker.files import fingerprint
from checker.grade.sentences import message
from checker.judge.notebook_run import NotebookRun
from checker.judge.verdict import Verdict
from checker.kernel.observation import Failure, Observation, Reading
from checker.notebooks.names import imports
from checker.values.buffers_in_json import Store


def has_nothing_to_tell(verdicts: Iterable[Verdict], observation: Observation) -> bool:
    """Whether the student will only read that all is right, so that no second run is needed."""
    is_uneventful = not observation.failures and not observation.all_incidents
    return is_uneventful and all(verdict.status == "passed" and not verdict.remark for verdict in verdicts)


def is_alike(answer: Answer, verdict: Verdict, without_hidden: Verdict) -> bool:
    """Whether both runs say the same of the answer. A test with hidden lines records more, but shows only a message."""
    if message(answer.label, verdict) != message(answer.label, without_hidden):
        return False
    return answer.visible() is not answer or _content(verdict.reading) == _content(without_hidden.reading)


def shows_nothing(verdict: Verdict) -> bool:
    """Whether its message is a fixed sentence, whatever the notebook gave."""
    if verdict.finding is None:
        return verdict.status == "passed" and not verdict.remark
    return verdict.status == "fault" or verdict.finding.diagnosis is HIDDEN_TEST_FAILED


def what_may_show(run: NotebookRun, without_hidden: Observation, visible: Collection[str]) -> NotebookRun:
    """The run with only the failures and incidents that happen without what is hidden too. Notes are made from it.

    Of any other failure it keeps what the teacher can mend: a limit, or a module that the notebook's code imports.
    `visible` are the ids of the questions that may be named.
    """
    whole = run.observation
    imported = {module.partition(".")[0] for cell in run.notebook.code for module in imports(cell.source)}

    def bare(failure: Failure | None) -> Failure | None:
        if failure and failure.missing_module in imported:
            words = f"No module named '{failure.missing_module}'"
            return Failure(
                cause="exception", type="ModuleNotFoundError", message=words, missing_module=failure.missing_module
            )
        return Failure(cause=failure.cause) if failure and failure.cause != "exception" else None

    failures = {}
    for cell, failure in whole.failures.items():
        if kept := failure if failure == without_hidden.failures.get(cell) else bare(failure):
            failures[cell] = kept
    readings = {}
    for id, reading in whole.readings.items():
        other = without_hidden.readings.get(id)
        if id in visible and other and (reading.failure, reading.incidents) == (other.failure, other.incidents):
            readings[id] = other
        elif kept := bare(reading.failure):
            readings[id if id in visible else "a hidden check"] = Reading(failure=kept)
    incidents = {
        cell: tuple(incident for incident in found if incident in without_hidden.incidents.get(cell, ()))
        for cell, found in whole.incidents.items()
    }
    shown = {"failures": failures, "readings": readings, "incidents": incidents, "has_read_data": whole.has_read_data}
    return replace(run, observation=without_hidden.model_copy(update=shown))


def _content(reading: Reading | None) -> str | None:
    by_fingerprint = Store(keep=fingerprint, fetch=str.encode)  # large buffers need not be written out
    return reading.model_dump_json(exclude_defaults=True, context=by_fingerprint) if reading else None
