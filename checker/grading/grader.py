"""Joins running and judging. Every front end gets its verdicts here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from checker.catalogue.course import Course
from checker.catalogue.shape import Exercise, Options, by_notebook, in_asking_order
from checker.disk.fingerprint import fingerprint
from checker.errors import Fault, Unusable
from checker.feedback.notes import notes
from checker.feedback.result import NotebookResult, Result, disclose
from checker.grading.cache import Runner
from checker.grading.key import obtain_key
from checker.judge.causes import Run
from checker.judge.compare import difference
from checker.judge.diagnose import diagnose
from checker.judge.verdicts import fault, judge
from checker.records.key import Key
from checker.records.notebook import Files, Notebook, Submission
from checker.records.run import Observation
from checker.records.verdict import Finding, Grade, Verdict
from checker.submissions.handin import hand_in
from checker.submissions.pairing import pair
from checker.submissions.tree import on_disk, submission_at
from checker.syntax.names import roots, settings

Handed = Mapping[str, Submission | Unusable]  # by the course's name for the notebook


@dataclass(frozen=True)
class Graded:
    result: Result
    grade: Grade
    runs: dict[str, Run]  # by the course's name for the notebook


@dataclass(frozen=True)
class Grader:
    course: Course
    exercises: Sequence[Exercise]
    key: Key
    second_key: Key | None = None  # on the second data, where typed-in answers are looked for

    @cached_property
    def _fingerprints(self) -> dict[str, str]:
        return {"catalogue": self.course.digest, "key": fingerprint(self.key.model_dump_json(exclude={"imports"}))}

    def as_run(self, notebook: Notebook, observation: Observation) -> Run:
        asked = {name for exercise in self.course.catalogue.exercises for name in exercise.variables}
        return Run(notebook, observation, tuple(self.course.supplied.content), asked)

    def grade(self, handed: Handed, runner: Runner) -> Graded:
        grade: Grade = {}
        runs: dict[str, Run] = {}
        groups: dict[int, list[Exercise]] = {}  # a file that serves two notebooks runs once
        for exercise in self.exercises:
            groups.setdefault(id(handed.get(exercise.notebook)), []).append(exercise)
        for exercises in groups.values():
            submission = handed.get(exercises[0].notebook)
            if not isinstance(submission, Submission):
                grade |= {e.id: _all(e, _absent(e.notebook, submission)) for e in exercises}
                continue
            try:
                asked = [answer.name for answer in in_asking_order(exercises)]
                job = self.course.job(submission, asked, self.course.supplied)
                run = self.as_run(submission.notebook, runner(job))
                grade |= self.judge(exercises, run)
                grade |= self._mark_typed_in(exercises, grade, submission, run, runner)
                runs |= dict.fromkeys(by_notebook(exercises), run)
            except Fault as error:
                grade |= {e.id: _all(e, fault(str(error))) for e in exercises}
        return Graded(self.result(grade, runs), grade, runs)

    def failed(self, reason: str) -> Graded:
        grade = {exercise.id: _all(exercise, fault(reason)) for exercise in self.exercises}
        return Graded(self.result(grade, {}), grade, {})

    def judge(self, exercises: Sequence[Exercise], run: Run) -> Grade:
        return {exercise.id: judge(exercise, self.key.answers[exercise.id], run) for exercise in exercises}

    def result(self, grade: Grade, runs: Mapping[str, Run]) -> Result:
        remarks = []
        distinct = {id(run): run for run in runs.values()}
        for run in distinct.values():
            exercises = [exercise for exercise in self.exercises if runs.get(exercise.notebook) is run]
            verdicts = [grade[e.id][answer.name] for e in exercises for answer in e.answers if not answer.hidden]
            remarks += [f"in {run.notebook.name}, {n}" if len(distinct) > 1 else n for n in notes(run, verdicts)]
        is_wrong = any(verdict.status == "wrong" for verdicts in grade.values() for verdict in verdicts.values())
        if is_wrong and self.key.data != self.course.supplied.digest:
            remarks.append("the data differs from what this course was released with, so answers may differ too.")
        notebooks = tuple(
            NotebookResult(
                notebook=name,
                file=run.notebook.name,
                fingerprint=fingerprint(*(cell.source.strip() for cell in run.notebook.code)),
                isolation=run.observation.isolation,
            )
            for name, run in runs.items()
        )
        extras = {"notes": tuple(remarks), "notebooks": notebooks, "fingerprints": self._fingerprints}
        return disclose(self.exercises, grade).model_copy(update=extras)

    def _mark_typed_in(
        self, exercises: Sequence[Exercise], grade: Grade, submission: Submission, run: Run, runner: Runner
    ) -> Grade:
        second = self.course.second_supplied
        if self.second_key is None or second is None:
            return {}
        suspects = [
            (exercise, answer)
            for exercise in exercises
            for answer in exercise.answers
            if grade[exercise.id][answer.name].status == "passed"
            and answer.needs_reference
            and not (expected := self.second_key.answers[exercise.id][answer.name]).fault
            and diagnose(run.observation.readings[answer.name].value, expected.value, answer)
        ]
        if not suspects:
            return {}
        # A student's own copy of a data file changes too, or an honest notebook would look typed in.
        renewed = {Path(name).name: data for name, data in second.content.items() if name.startswith("data/")}
        own = Files({name: renewed.get(Path(name).name, data) for name, data in submission.files.content.items()})
        names = [answer.name for _, answer in suspects]
        again = runner(self.course.job(replace(submission, files=own), names, second))
        credit = self.course.catalogue.typed_in_credit
        cost = {"status": "wrong", "finding": Finding(code="typed_in")} if credit < 1 else {}
        marked = {exercise.id: dict(grade[exercise.id]) for exercise, _ in suspects}
        for exercise, answer in suspects:
            if _is_unmoved(answer.name, run, again):
                verdict = marked[exercise.id][answer.name]
                marked[exercise.id][answer.name] = verdict.model_copy(
                    update={"typed_in": True, "credit": credit, **cost}
                )
        return marked


def _is_unmoved(name: str, run: Run, again: Observation) -> bool:
    before, after = run.observation.readings[name], again.readings.get(name)
    if after is None or after.failure or difference(after.value, before.value, Options()):
        return False
    # A value that stayed because its computation failed this time proves nothing.
    new_failures = {cell: again.failures[cell].line or 0 for cell in again.failures.keys() - run.observation.failures}
    return not any(
        cell.number in new_failures and new_failures[cell.number] <= settings(cell.source)[variable].line
        for variable in roots(name)
        for cell in run.setters(variable)
    )


def _all(exercise: Exercise, verdict: Verdict) -> dict[str, Verdict]:
    return dict.fromkeys((answer.name for answer in exercise.answers), verdict)


def _absent(notebook: str, problem: Unusable | None) -> Verdict:
    if problem:
        return Verdict(status="error", finding=Finding(code="unreadable", facts={"reason": str(problem)}))
    return Verdict(status="not_attempted", finding=Finding(code="no_notebook", facts={"notebook": notebook}))


def own_work(course: Course, exercises: Sequence[Exercise], path: Path | None) -> Handed:
    """One student's notebooks: the file or folder at `path`, or else those in the course's exercises folder."""
    wanted = by_notebook(exercises)
    if path is None:
        for starter in map(course.starter, wanted):
            if not starter.exists():
                raise Unusable(f"There is no {starter}. Give --notebook FILE, or write it with `check build`.")
        return {name: submission_at(course.starter(name), course.private) for name in wanted}
    if path.is_dir():
        handed = hand_in([on_disk(path.resolve(), course.private)], course.outline).notebooks
        if not any(isinstance(work, Submission) for work in handed.values()):
            raise Unusable(*dict.fromkeys(map(str, handed.values())) or [f"There is no notebook in {path}."])
        return handed
    submission = submission_at(path, course.private)
    return dict.fromkeys(pair(course.outline, {path.name: submission.notebook}).keys() & wanted or wanted, submission)


def check_work(
    course: Course, exercises: Sequence[Exercise], path: Path | None, runner: Runner, confined: bool = False
) -> Result:
    handed = own_work(course, exercises, path)
    return Grader(course, exercises, obtain_key(course, exercises, runner, confined)).grade(handed, runner).result
