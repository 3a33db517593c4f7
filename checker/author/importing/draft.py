"""A course while it is being drafted: writing its files, and changing it until its own solution earns all of it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from checker.author.build import notebook_bytes
from checker.author.importing.sources import SourceNotebook
from checker.catalogue.answers.base import Answer
from checker.catalogue.answers.test import SOLUTION_FAILS, TestAnswer
from checker.catalogue.course import Course, open_course
from checker.catalogue.shape import SCHEMA_LINE
from checker.catalogue.yaml_text import to_yaml
from checker.causes.errors import about_failed_cell
from checker.files import save
from checker.grade.grader import Grader
from checker.grade.key import key_from
from checker.grade.sentences import sentence
from checker.grade.solution import marked_solution, observe_solution, solution_of
from checker.judge.notebook_run import NotebookRun
from checker.judge.plots import diagnoses as plots
from checker.judge.verdict import DONE, Verdict
from checker.kernel.observation import Observation
from checker.notebooks.cells import MAY_RAISE, EditableCell, exercise_tag, is_exercise_tag
from checker.notebooks.check_cells import check_cell
from checker.notebooks.file_names import CATALOGUE, REFERENCES
from checker.notebooks.foreign import ForeignQuestion
from checker.notebooks.layout import Layout
from checker.run.job import Runner

LEFT_OUT = "not_carried_over.yaml"
MAX_ROUNDS = 8

DraftAnswer = dict[str, Any]  # an answer's keys, as in the catalogue


@dataclass(eq=False)
class DraftExercise:
    """A question of the assignment, with the answers that it has so far."""

    id: str
    source: SourceNotebook
    question: ForeignQuestion
    answers: list[DraftAnswer] = field(default_factory=list)
    points: float | None = None
    # For a cell without tests: other sets of answers, to be tried in order if these cannot be checked.
    alternatives: list[list[DraftAnswer]] = field(default_factory=list)
    is_guessed: bool = False
    left_out: list[DraftAnswer] = field(default_factory=list)
    problem: str | None = None  # why it was not carried over whole

    @property
    def name(self) -> str:
        """What remarks call it."""
        return f"{self.id} ({self.source.path.name}, cell {self.question.first_cell})"

    def leave_out(self, answer: DraftAnswer, problem: str) -> None:
        """Takes an answer out of the course, together with its share of the points."""
        sharing = [other for other in self.answers if "points" not in other]
        if self.points is not None:
            to_share = self.points - sum(other.get("points", 0) for other in self.answers)
            answer.setdefault("points", round(to_share / max(len(sharing), 1), 6))
            self.points = max(round(self.points - answer["points"], 6), 0)
        self.answers.remove(answer)
        self.left_out.append(answer)
        self.problem = self.problem or problem

    def entry(self, answers: list[DraftAnswer]) -> dict[str, Any]:
        """The exercise as it is written in the catalogue, with these answers."""
        is_number = self.id.isdecimal() and self.id[0] != "0"
        entry: dict[str, Any] = {"id": int(self.id) if is_number else self.id, "notebook": self.source.name}
        if self.points is not None and any("points" not in answer for answer in answers):
            entry["points"] = _tidy(self.points)
        if self.question.all_or_nothing:
            entry["all_or_nothing"] = True
        if self.question.seed is not None:
            entry["seed"] = self.question.seed
        tidied = [{key: _tidy(item) for key, item in answer.items()} for answer in answers]
        return entry | {"answers": [answer if len(answer) > 1 else answer["name"] for answer in tidied]}


def _tidy(item: object) -> object:
    return int(item) if isinstance(item, float) and item.is_integer() else item


@dataclass
class Draft:
    """The new course, and the remarks that its author will get."""

    folder: Path
    top: dict[str, Any]  # the catalogue's keys above its exercises
    sources: list[SourceNotebook]
    exercises: list[DraftExercise] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    has_tags: bool = True  # not where the author has named the answers, and their cells follow from those

    @property
    def carried(self) -> list[DraftExercise]:
        """The exercises that still have an answer."""
        return [exercise for exercise in self.exercises if exercise.answers]

    def carried_in(self, source: SourceNotebook) -> list[DraftExercise]:
        return [exercise for exercise in self.carried if exercise.source is source]

    def reference(self, source: SourceNotebook) -> list[EditableCell]:
        """The notebook's cells, with a tag on those of each exercise, and a check cell where that is checked."""
        exercises = self.carried_in(source) if self.has_tags else []
        tags = {cell: exercise_tag(exercise.id) for exercise in exercises for cell in exercise.question.cells}
        cells: list[EditableCell] = []
        for position, cell in enumerate([*source.assignment.cells, None]):
            cells += [
                EditableCell(check_cell(exercise.id)) for exercise in exercises if exercise.question.end == position
            ]
            if cell:
                others = tuple(tag for tag in cell.tags if not is_exercise_tag(tag))
                cell.tags = (*others, tags[cell]) if cell in tags else others
                cells.append(cell)
        return cells

    def write(self) -> None:
        """Writes the references, the catalogue, and the list of what was left out."""
        for source in self.sources:
            save(self.folder / REFERENCES / source.name, notebook_bytes(source.name, self.reference(source)))
        entries = [exercise.entry(exercise.answers) for exercise in self.carried]
        save(self.folder / CATALOGUE, SCHEMA_LINE + to_yaml({**self.top, "exercises": entries}))
        if left_out := [exercise.entry(exercise.left_out) for exercise in self.exercises if exercise.left_out]:
            heading = f"# Once the reference passes these, move them to {CATALOGUE}.\n"
            save(self.folder / LEFT_OUT, heading + to_yaml(left_out))


def try_out(draft: Draft, runner: Runner) -> None:
    """Changes the draft until the solution earns all of it."""
    for source in draft.sources:
        tester = _DraftTester(draft, source, runner)
        for _ in range(MAX_ROUNDS):
            if not draft.carried_in(source) or not tester.run_and_mend():
                break
    draft.write()


@dataclass
class _DraftTester:
    """Grades one notebook's own solution against the draft, and mends what that loses."""

    draft: Draft
    source: SourceNotebook
    runner: Runner
    failures: dict[EditableCell, str] = field(default_factory=dict)  # the cells that stop, each with how

    def run_and_mend(self) -> bool:
        """Does one round, and returns whether that changed the draft."""
        self.draft.write()
        course = open_course(self.draft.folder)
        observation = observe_solution(course, self.source.name, self.runner, course.supplied)
        self._let_failed_cells_raise(course, observation)
        if self._drop_gives_points(course, observation):
            return True
        failures = {cell: failure for cell, failure in observation.failures.items() if failure.cause != "exception"}
        lost = self._lost(course, observation.model_copy(update={"failures": failures}))
        for exercise, reasons in lost.items():
            self._mend(exercise, reasons)
        return bool(lost) or self._hide_tests_that_need_hidden_ones(course)

    def _let_failed_cells_raise(self, course: Course, observation: Observation) -> None:
        """Tags each cell that stopped as one that may, and remarks on it by its number in the author's notebook."""
        own_cells = dict(enumerate(self.draft.reference(self.source), 1))
        run = NotebookRun(solution_of(course, self.source.name).notebook, observation, tuple(course.supplied.content))
        for cell in run.notebook.cells:
            if cell.number in observation.failures and (own := own_cells[cell.number]) not in self.failures:
                finding = replace(about_failed_cell(cell, run), place=run.notebook.place(own.number))
                self.failures[own] = sentence(finding)
                own.tags = tuple(dict.fromkeys([*own.tags, MAY_RAISE]))
                self.draft.remarks.append(f"In {self.source.path.name}, {self.failures[own]}")

    def _drop_gives_points(self, course: Course, observation: Observation) -> bool:
        """Takes `gives_points` from each test whose last line is no score, and returns whether there was one."""
        drafts = {exercise.id: exercise for exercise in self.draft.carried_in(self.source)}
        answers = [answer for exercise in course.asked[self.source.name] for answer in exercise.answers]
        wrong = [
            a for a in answers if isinstance(a, TestAnswer) and a.gives_points and not a.ends_in_score(observation)
        ]
        for test in wrong:
            [answer] = (answer for answer in drafts[test.exercise].answers if answer["name"] == test.name)
            del answer["gives_points"]
        return bool(wrong)

    def _lost(self, course: Course, observation: Observation) -> dict[DraftExercise, dict[str, str]]:
        """The names of the answers that the solution does not earn when graded as a student is, each with why not."""
        key = key_from(course, {self.source.name: observation}, course.supplied)
        exercises = [exercise for exercise in course.asked[self.source.name] if exercise.answers]
        solution = marked_solution(course, self.source.name, key.layouts.get(self.source.name, Layout()))
        verdicts = Grader(course, exercises, key).grade({self.source.name: solution}, self.runner).verdicts
        drafts = {exercise.id: exercise for exercise in self.draft.carried_in(self.source)}
        lost: dict[DraftExercise, dict[str, str]] = {}
        for exercise in exercises:
            for answer in exercise.answers:
                if reason := self._why_lost(drafts[exercise.id], answer, verdicts[exercise.id][answer.key]):
                    lost.setdefault(drafts[exercise.id], {})[answer.name] = reason
        return lost

    def _why_lost(self, exercise: DraftExercise, answer: Answer, verdict: Verdict) -> str | None:
        stopped = self._failure_in(exercise)
        is_only_read = answer.is_marked_cell
        is_earned = verdict.status in DONE or (verdict.status == "not_attempted" and is_only_read)
        if stopped and (exercise.is_guessed or not is_earned):
            return f"its own solution does not run: {stopped}"
        if verdict.finding and verdict.finding.diagnosis in (plots.UNREAD, plots.UNSURE):
            return "its figure cannot be read."
        if is_earned:
            return None
        if verdict.finding and verdict.status == "fault" and verdict.finding != SOLUTION_FAILS.finding:
            return f"{answer.label} cannot be checked: {verdict.finding.facts['reason']}."
        if not isinstance(answer, TestAnswer):
            return f"{answer.label} differs from one run to the next, and needs a seed."
        failure = verdict.reading.failure if verdict.reading else None
        cause = f" It stops with {failure.type}: {failure.message}" if failure and failure.message else ""
        return f'its own solution does not pass "{answer.label}".{cause}'

    def _failure_in(self, exercise: DraftExercise) -> str | None:
        return next((self.failures[cell] for cell in exercise.question.cells if cell in self.failures), None)

    def _mend(self, exercise: DraftExercise, reasons: dict[str, str]) -> None:
        """Leaves the lost answers out. If they were only guessed, it drops them, or moves on to the next guess."""
        if not exercise.alternatives or (exercise.is_guessed and self._failure_in(exercise)):
            for answer in [answer for answer in exercise.answers if answer["name"] in reasons]:
                exercise.leave_out(answer, reasons[answer["name"]])
            return
        kept = [answer for answer in exercise.answers if answer["name"] not in reasons]
        exercise.answers = kept or exercise.alternatives.pop(0)
        if not exercise.alternatives and not kept:
            self.draft.remarks.append(f"{exercise.name} is marked by hand, because {next(iter(reasons.values()))}")

    def _hide_tests_that_need_hidden_ones(self, course: Course) -> bool:
        """Hides each test that could never pass for a student at home, and returns whether there was one."""
        shown = course.as_students_get_it()
        if not shown.is_for_students or not any(exercise.answers for exercise in shown.asked[self.source.name]):
            return False
        lost = self._lost(shown, observe_solution(shown, self.source.name, self.runner, shown.supplied))
        for exercise, reasons in lost.items():
            for answer in (answer for answer in exercise.answers if answer["name"] in reasons):
                answer["hidden"] = True
                remark = f'In {exercise.name}, "{answer["name"]}" needs a hidden test, and is now hidden too.'
                self.draft.remarks.append(remark)
        return bool(lost)
