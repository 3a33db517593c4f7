"""Grades one student's notebooks: plans the questions, runs, judges, and makes the result."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.catalogue.shape import Exercise, by_notebook
from checker.causes.flow import Flow
from checker.causes.search import Searcher
from checker.errors import Fault, Unusable
from checker.files import fingerprint
from checker.grade.explainer import Explainer, searcher_beside
from checker.grade.follow_through import FollowThrough
from checker.grade.libraries import library_warnings
from checker.grade.notes import WHAT_GRADING_LACKS, incident_notes, notes
from checker.grade.openings import Openings
from checker.grade.placeholders import likely_placeholders
from checker.grade.plan import make_job, plan_for_student
from checker.grade.result import NotebookResult, Result, score
from checker.grade.typed_in import mark_typed_in
from checker.grade.verdicts import judge_exercise
from checker.judge import diagnoses
from checker.judge.finding import Finding
from checker.judge.notebook_run import NotebookRun, Placeholders
from checker.judge.verdict import Verdict, Verdicts, fault, not_passed
from checker.kernel.observation import Observation
from checker.kernel.question import Question
from checker.notebooks.cells import Notebook, Submission
from checker.notebooks.layout import Layout, Located
from checker.notebooks.locating import locate
from checker.run.job import Job, Opening, Runner

# What a student handed in for each of the course's notebooks, or why it cannot be read.
HandedIn = Mapping[str, Submission | Unusable]


@dataclass(frozen=True)
class Graded:
    result: Result
    verdicts: Verdicts
    runs: dict[str, NotebookRun]  # by the course's name for the notebook


@dataclass(frozen=True)
class Grader:
    course: Course
    exercises: Sequence[Exercise]
    key: Key
    second_key: Key | None = None  # made on the second data; with it, typed-in answers are looked for
    is_before_handing_in: bool = False  # then the result warns of what grading will lack
    finds_causes: bool = False  # an author's checks do without
    follow_through: FollowThrough | None = None
    openings: Openings = field(default_factory=Openings)  # they are worth having where many runs share a server

    def grade(self, handed_in: HandedIn, runner: Runner) -> Graded:
        verdicts: Verdicts = {}
        runs: dict[str, NotebookRun] = {}
        for exercises in self._grouped_by_file(handed_in):
            submission = handed_in.get(exercises[0].notebook)
            if not isinstance(submission, Submission):
                verdicts |= {e.id: _for_all_answers(e, _without_notebook(e.notebook, submission)) for e in exercises}
                continue
            try:
                run, its_verdicts = self._run_and_judge(exercises, submission, runner)
            except Fault as error:
                verdicts |= {exercise.id: _for_all_answers(exercise, fault(str(error))) for exercise in exercises}
            else:
                verdicts |= its_verdicts
                runs |= dict.fromkeys(by_notebook(exercises), run)
        return Graded(self.result(verdicts, runs), verdicts, runs)

    def failed(self, reason: str) -> Graded:
        """What a student gets who could not be graded: a fault on every answer."""
        verdicts = {exercise.id: _for_all_answers(exercise, fault(reason)) for exercise in self.exercises}
        return Graded(self.result(verdicts, {}), verdicts, {})

    def questions(self, exercises: Sequence[Exercise]) -> list[Question]:
        return plan_for_student(self.course, exercises, self.key)

    def locate(self, notebook: Notebook, exercises: Sequence[Exercise]) -> Located:
        """One file may stand for several of the course's notebooks, one after another."""
        layouts = [self.key.layouts[name] for name in by_notebook(exercises) if name in self.key.layouts]
        return locate(notebook, Layout.joined(layouts))

    def as_run(self, notebook: Notebook, observation: Observation, exercises: Sequence[Exercise]) -> NotebookRun:
        """`exercises` are those that the notebook is to answer."""
        placeholders: Placeholders = {}
        for name in by_notebook(exercises):
            placeholders |= self.key.placeholders.get(name, likely_placeholders(self.course.catalogue.notebooks[name]))
        return NotebookRun(notebook, observation, tuple(self.course.supplied.content), self._asked, placeholders)

    def judge(self, exercises: Sequence[Exercise], run: NotebookRun) -> Verdicts:
        return {exercise.id: judge_exercise(exercise, self.key.answers[exercise.id], run) for exercise in exercises}

    def sources_of(self, exercises: Sequence[Exercise], run: NotebookRun) -> list[Exercise]:
        """Other exercises to judge as well, since a wrong answer may come from them."""
        is_needed = self.finds_causes and (self.course.catalogue.explain or self.follow_through)
        return self._explainer.sources_of(exercises, run) if is_needed else []

    def explained(
        self,
        exercises: Sequence[Exercise],
        sources: Sequence[Exercise],
        verdicts: Verdicts,
        run: NotebookRun,
        searcher: Searcher | None,
    ) -> Verdicts:
        return self._explainer.explained(exercises, sources, verdicts, run, searcher) if self.finds_causes else verdicts

    def result(self, verdicts: Verdicts, runs: Mapping[str, NotebookRun]) -> Result:
        details = {
            "notes": (*self._notes_on_notebooks(verdicts, runs), *self._notes_on_data(verdicts)),
            "notebooks": tuple(_about_notebook(name, run) for name, run in runs.items()),
            "fingerprints": self._fingerprints,
        }
        return score(self.exercises, verdicts).model_copy(update=details)

    def warnings(self, run: NotebookRun, calls: Collection[str]) -> list[str]:
        """What worked in this run, and will not in grading. `calls` are the questions that may be named."""
        return [*incident_notes(run, WHAT_GRADING_LACKS, calls), *library_warnings(run, self.key)]

    def _grouped_by_file(self, handed_in: HandedIn) -> list[list[Exercise]]:
        """One file may stand for two of the course's notebooks. It then runs only once."""
        groups: dict[int, list[Exercise]] = {}
        for exercise in self.exercises:
            groups.setdefault(id(handed_in.get(exercise.notebook)), []).append(exercise)
        return list(groups.values())

    def _run_and_judge(
        self, exercises: Sequence[Exercise], submission: Submission, runner: Runner
    ) -> tuple[NotebookRun, Verdicts]:
        located = self.locate(submission.notebook, exercises)
        sources = self.sources_of(exercises, NotebookRun(submission.notebook, Observation(), located=located))
        job = make_job(self.course, submission, self.questions([*exercises, *sources]), self.course.supplied, located)
        job = replace(job, opening=self.openings.of(job, list(by_notebook(exercises))))
        run = self.as_run(submission.notebook, runner(job), exercises)
        files = job.student_files.content
        modules = {
            n.removesuffix(".py"): data.decode(errors="replace") for n, data in files.items() if n.endswith(".py")
        }
        run = replace(run, student_files=tuple(files), student_modules=modules, located=located)
        all_verdicts = self.judge([*exercises, *sources], run)
        verdicts = self.explained(exercises, sources, all_verdicts, run, searcher_beside(job, runner))
        if self.follow_through:
            judged = self._explainer.judged([*exercises, *sources], all_verdicts | verdicts)
            for (id, key), verdict in self.follow_through.credited(judged, Flow(run), job, runner).items():
                verdicts.get(id, {})[key] = verdict
        if self.second_key:
            run_again = partial(_with_opening, runner, job.opening)
            verdicts = mark_typed_in(self.course, self.second_key, exercises, verdicts, submission, run, run_again)
        return run, verdicts

    def _notes_on_notebooks(self, verdicts: Verdicts, runs: Mapping[str, NotebookRun]) -> list[str]:
        files = list({id(run): run for run in runs.values()}.values())
        remarks = []
        for run in files:
            shown = [exercise.visible() for exercise in self.exercises if runs.get(exercise.notebook) is run]
            prefix = f"in {run.notebook.name}, " if len(files) > 1 else ""
            remarks += [prefix + note for note in self._notes_on(run, shown, verdicts)]
        return remarks

    def _notes_on(self, run: NotebookRun, shown: Sequence[Exercise], verdicts: Verdicts) -> list[str]:
        its_verdicts = [verdicts[exercise.id][answer.key] for exercise in shown for answer in exercise.answers]
        calls = {answer.name for exercise in shown for answer in exercise.answers}
        return [*notes(run, its_verdicts, calls), *(self.warnings(run, calls) if self.is_before_handing_in else ())]

    def _notes_on_data(self, verdicts: Verdicts) -> list[str]:
        any_wrong = any(verdict.status == "wrong" for by_answer in verdicts.values() for verdict in by_answer.values())
        if any_wrong and self.key.data != self.course.supplied.digest:
            return ["the data differs from what this course was released with, so answers may differ too."]
        return []

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self.course, self.key)

    @cached_property
    def _asked(self) -> frozenset[str]:
        return frozenset(name for exercise in self.course.catalogue.exercises for name in exercise.variables)

    @cached_property
    def _fingerprints(self) -> dict[str, str]:
        right_values = self.key.model_dump_json(include={"answers", "data"})
        return {"catalogue": self.course.digest, "key": fingerprint(right_values)}


def _with_opening(runner: Runner, opening: Opening, job: Job) -> Observation:
    return runner(replace(job, opening=opening))


def _for_all_answers(exercise: Exercise, verdict: Verdict) -> dict[str, Verdict]:
    return {answer.key: verdict for answer in exercise.answers}


def _without_notebook(notebook: str, problem: Unusable | None) -> Verdict:
    if problem:
        return not_passed(Finding(diagnoses.UNREADABLE, {"reason": str(problem)}))
    return not_passed(Finding(diagnoses.NO_NOTEBOOK, {"notebook": notebook}))


def _about_notebook(name: str, run: NotebookRun) -> NotebookResult:
    code = fingerprint(*(cell.source.strip() for cell in run.notebook.code))
    return NotebookResult(notebook=name, file=run.notebook.name, fingerprint=code, isolation=run.observation.isolation)
