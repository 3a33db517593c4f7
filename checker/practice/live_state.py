"""What can be wrong only in a live notebook: a value that is left over, out of date, or not there yet."""

from collections.abc import Sequence
from dataclasses import replace

from checker.answers.base import Answer
from checker.catalogue.shape import Exercise
from checker.explain.flow import Flow
from checker.judge.notebook_run import NotebookRun
from checker.practice.live_history import History
from checker.records import diagnoses
from checker.records.finding import Finding
from checker.records.verdict import DONE, Verdict, Verdicts, not_passed


def with_kernel_state(
    verdicts: Verdicts, exercises: Sequence[Exercise], run: NotebookRun, history: History
) -> Verdicts:
    flow = Flow(run)
    return {
        exercise.id: {
            a.key: _in_view_of_state(a, verdicts[exercise.id][a.key], flow, history) for a in exercise.answers
        }
        for exercise in exercises
    }


def _in_view_of_state(answer: Answer, verdict: Verdict, flow: Flow, history: History) -> Verdict:
    if verdict.status == "fault" or not history.runs:
        return verdict
    if verdict.finding and verdict.finding.diagnosis is diagnoses.NOT_SET:
        return replace(verdict, finding=replace(verdict.finding, diagnosis=diagnoses.NOT_SET_YET))
    if verdict.status not in (*DONE, "wrong"):
        return verdict
    finding = _left_over(answer, flow, history)
    if finding is None and verdict.status == "wrong":
        finding = _out_of_date(answer, flow, history)
    return not_passed(finding) if finding else verdict


def _left_over(answer: Answer, flow: Flow, history: History) -> Finding | None:
    """The value comes from a run whose cell has been run again since, and did not set it that time."""
    for name in dict.fromkeys([*answer.names, *sorted(flow.names_read_by(flow.behind(answer)))]):
        setter = history.last_to_set(name)
        if setter is None or history.is_current(setter):
            continue
        latest = history.latest_of(setter)
        if latest.failure and history.is_current(latest):
            place = flow.run.notebook.place(latest.count, latest.failure.line)
            return Finding(diagnoses.LAST_RUN_FAILED, {"variable": name, "failure": latest.failure}, place=place)
        if name in answer.names:
            return Finding(diagnoses.LEFT_OVER, {"variable": name})
    return None


def _out_of_date(answer: Answer, flow: Flow, history: History) -> Finding | None:
    """A line behind it used a name whose cell has been changed and run since."""
    for position in sorted(flow.behind(answer)):
        cell = flow.statements[position].cell
        for name in flow.dependence.reads(position) if not flow.is_definition(position) else ():
            setter = history.last_to_set(name)
            versions = {run.source for run in history.runs if setter and run.cell == setter.cell}
            if setter and setter.cell < cell < setter.count and len(versions) > 1:
                facts = {"used": name, "later": flow.run.notebook.place(setter.count)}
                return Finding(diagnoses.OUT_OF_DATE, facts, place=flow.run.notebook.place(cell))
    return None
