"""Tries a draft on its own solution, and changes it until the solution earns all of it."""

import math
from dataclasses import dataclass, replace

from checker.answers.base import Answer
from checker.authoring.importing.draft import Draft, DraftExercise
from checker.authoring.importing.sources import Source
from checker.catalogue.course import Course, open_course
from checker.catalogue.shape import Limits
from checker.explain.errors import about_failed_cell
from checker.feedback import words
from checker.grading.grader import Grader
from checker.grading.key import key_from
from checker.grading.solution import marked_solution, observe_solution
from checker.judge.notebook_run import NotebookRun
from checker.records import cell_marks
from checker.records.job import Runner
from checker.records.layout import Layout
from checker.records.notebook import Notebook
from checker.records.observation import Observation
from checker.records.part import Part
from checker.records.verdict import DONE, Verdict

MAX_ROUNDS = 8
_WHILE_TRYING = Limits(cell_seconds=300, notebook_seconds=1500, memory_mb=4096)
_ROOM_FOR_SLOWER_CODE = 5


def try_out(draft: Draft, runner: Runner) -> None:
    longest = 0.0
    for source in draft.sources:
        trying = _Trying(draft, source, runner)
        for _ in range(MAX_ROUNDS):
            if not any(exercise.source is source for exercise in draft.carried) or not trying.changes_something():
                break
        longest = max(longest, trying.longest_step_seconds)
    if longest * _ROOM_FOR_SLOWER_CODE > Limits().cell_seconds:
        seconds = 10 * math.ceil(longest * _ROOM_FOR_SLOWER_CODE / 10)
        draft.top["limits"] = {"cell_seconds": seconds, "notebook_seconds": 4 * seconds}
    draft.write()


@dataclass
class _Trying:
    draft: Draft
    source: Source
    runner: Runner
    longest_step_seconds: float = 0

    def __post_init__(self) -> None:
        self._failures: dict[Part, str] = {}  # the cells that stop, each with how

    def changes_something(self) -> bool:
        self.draft.write()
        course = open_course(self.draft.folder)
        course = replace(course, catalogue=course.catalogue.model_copy(update={"limits": _WHILE_TRYING}))
        observation = observe_solution(course, self.source.name, self.runner, course.supplied)
        self.longest_step_seconds = max(self.longest_step_seconds, observation.longest_step_seconds)
        self._note_failed_cells(course, observation)
        failures = {cell: failure for cell, failure in observation.failures.items() if failure.cause != "exception"}
        lost = self._lost(course, observation.model_copy(update={"failures": failures}))
        for exercise in self._exercises():
            self._mend(exercise, lost.get(exercise.id, {}))
        return bool(lost) or self._hides_tests_that_need_hidden_ones(course)

    def _exercises(self) -> list[DraftExercise]:
        return [exercise for exercise in self.draft.carried if exercise.source is self.source]

    def _note_failed_cells(self, course: Course, observation: Observation) -> None:
        """Each gets the tag that lets a cell raise. Messages number the cells as the author's own notebook does."""
        parts = dict(enumerate(self.draft.reference(self.source), 1))
        cells = marked_solution(course, self.source.name, Layout()).notebook.cells
        run = NotebookRun(Notebook(name=self.source.name, cells=cells), observation, tuple(course.supplied.content))
        for cell in (cell for cell in cells if cell.number in observation.failures):
            part, finding = parts[cell.number], about_failed_cell(cell, run)
            if part not in self._failures:
                self._failures[part] = words.sentence(replace(finding, place=run.notebook.place(part.number or 0)))
                part.tags = tuple(dict.fromkeys([*part.tags, cell_marks.MAY_RAISE]))
                self.draft.remarks.append(f"In {self.source.path.name}, {self._failures[part]}")

    def _lost(self, course: Course, observation: Observation) -> dict[str, dict[str, str]]:
        """The answers that the solution does not earn when it is graded as a student is, each with why not."""
        key = key_from(course, {self.source.name: observation}, course.supplied)
        exercises = [exercise for exercise in course.asked[self.source.name] if exercise.answers]
        solution = marked_solution(course, self.source.name, key.layouts.get(self.source.name, Layout()))
        verdicts = Grader(course, exercises, key).grade({self.source.name: solution}, self.runner).verdicts
        drafts = {exercise.id: exercise for exercise in self._exercises()}
        lost: dict[str, dict[str, str]] = {}
        for exercise in exercises:
            for answer in exercise.answers:
                if reason := self._why_lost(drafts[exercise.id], answer, verdicts[exercise.id][answer.key]):
                    lost.setdefault(exercise.id, {})[answer.name] = reason
        return lost

    def _why_lost(self, exercise: DraftExercise, answer: Answer, verdict: Verdict) -> str | None:
        stopped = next((self._failures[part] for part in exercise.question.cells if part in self._failures), None)
        is_earned = verdict.status in DONE or (
            verdict.status == "not_attempted" and answer.question.kind in ("source", "figures")
        )
        if stopped and (exercise.is_guessed or not is_earned):
            return f"its own solution does not run: {stopped}"
        if is_earned:
            return None
        if verdict.finding and verdict.status == "fault":
            return f"{answer.label} cannot be checked: {verdict.finding.facts['reason']}."
        if answer.question.kind != "test":
            return f"{answer.label} differs from one run to the next, and needs a seed."
        failure = verdict.reading.failure if verdict.reading else None
        cause = f" It stops with {failure.type}: {failure.message}" if failure and failure.message else ""
        return f'its own solution does not pass "{answer.label}".{cause}'

    def _mend(self, exercise: DraftExercise, lost: dict[str, str]) -> None:
        has_failed_cell = any(part in self._failures for part in exercise.question.cells)
        if lost and exercise.alternatives and not has_failed_cell:
            kept = [answer for answer in exercise.answers if answer["name"] not in lost]
            exercise.answers = kept or exercise.alternatives.pop(0)
            if not exercise.alternatives and not kept:
                self.draft.remarks.append(f"{exercise.name} is marked by hand, because {next(iter(lost.values()))}")
            return
        for answer in [answer for answer in exercise.answers if answer["name"] in lost]:
            exercise.leave_out(answer, lost[answer["name"]])

    def _hides_tests_that_need_hidden_ones(self, course: Course) -> bool:
        """Such a test could never pass for a student at home."""
        shown = course.as_students_get_it()
        if not shown.is_for_students or not any(exercise.answers for exercise in shown.asked[self.source.name]):
            return False
        lost = self._lost(shown, observe_solution(shown, self.source.name, self.runner, shown.supplied))
        for exercise in self._exercises():
            for answer in (answer for answer in exercise.answers if answer["name"] in lost.get(exercise.id, {})):
                answer["hidden"] = True
                self.draft.remarks.append(
                    f'In {exercise.name}, "{answer["name"]}" needs a hidden test, and is now hidden too.'
                )
        return bool(lost)
