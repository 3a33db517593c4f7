"""Joins the finding of causes to the course and to a runner. Nothing here changes what an answer earns."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.catalogue.shape import Exercise, by_notebook
from checker.causes.flow import Flow, Judged
from checker.causes.inquiry import find_causes
from checker.causes.search import Searcher
from checker.errors import Fault
from checker.grade.placeholders import given_statements
from checker.judge import diagnoses
from checker.judge.finding import Finding
from checker.judge.notebook_run import NotebookRun
from checker.judge.verdict import Verdict, Verdicts
from checker.kernel.observation import Reading
from checker.kernel.question import Question
from checker.notebooks.parsing import statement_fingerprint
from checker.run.job import Job, Runner, Seeds

_ARE_VERDICTS = (diagnoses.FORBIDDEN, diagnoses.UNUSED, diagnoses.TYPED_IN)  # the value alone would not explain them


@dataclass(frozen=True)
class Explainer:
    course: Course
    key: Key

    def sources_of(self, exercises: Sequence[Exercise], run: NotebookRun) -> list[Exercise]:
        """The answers of the notebook's other exercises that these are computed from. Only the code is read."""
        ids = {exercise.id for exercise in exercises}
        others = [e for name in by_notebook(exercises) for e in self.course.asked[name] if e.id not in ids]
        if not others:
            return []
        flow = Flow(run)
        answers = [answer for exercise in exercises for answer in exercise.answers]
        read = flow.names_read_by(set[int]().union(*map(flow.behind, answers))).union(*(a.names for a in answers))
        cut = (e.model_copy(update={"answers": tuple(a for a in e.answers if a.variable in read)}) for e in others)
        return [exercise for exercise in cut if exercise.answers]

    def explained(
        self,
        exercises: Sequence[Exercise],
        sources: Sequence[Exercise],
        verdicts: Verdicts,
        run: NotebookRun,
        searcher: Searcher | None,
    ) -> Verdicts:
        """The verdicts of `exercises`, with their causes. `verdicts` holds those of the `sources` too."""
        own = {exercise.id: dict(verdicts[exercise.id]) for exercise in exercises}
        if not self.course.catalogue.explain:
            return {id: {key: _bare(verdict) for key, verdict in by_key.items()} for id, by_key in own.items()}
        visible = [judged for judged in self.judged([*exercises, *sources], verdicts) if not judged.answer.hidden]
        shown = {judged.id for judged in visible if judged.answer.exercise in own}
        if any(judged.fails and judged.id in shown for judged in visible):
            with contextlib.suppress(Exception):  # whatever goes wrong here, the verdicts stand
                for (id, key), verdict in find_causes(visible, shown, self.flow_of(run), searcher).items():
                    own[id][key] = verdict
        return own

    def judged(self, exercises: Sequence[Exercise], verdicts: Verdicts) -> list[Judged]:
        return [
            Judged(answer, self.key.answers[exercise.id][answer.key], verdicts[exercise.id][answer.key])
            for exercise in exercises
            for answer in exercise.answers
            if answer.rubric is None and answer.question.kind not in ("source", "figures")
        ]

    def flow_of(self, run: NotebookRun) -> Flow:
        return Flow(run, lambda statement: statement_fingerprint(statement) in self._given)

    @cached_property
    def _given(self) -> frozenset[str]:
        return frozenset(given_statements(self.course))


def searcher_beside(job: Job, runner: Runner) -> Searcher:
    """It works with the same files and limits as the job."""

    def ask(questions: Sequence[Question]) -> Mapping[str, Reading]:
        try:
            return runner(
                replace(job, cells={}, questions=tuple(questions), may_raise=(), seeds=_for_search(job))
            ).readings
        except Fault:
            return {}

    return Searcher(ask, job)


def _for_search(job: Job) -> Seeds:
    """Without cell numbers, so that the same code in other cells has the same saved run."""
    return replace(job.seeds, by_cell={})


def _bare(verdict: Verdict) -> Verdict:
    if verdict.status != "wrong" or verdict.finding is None or verdict.finding.diagnosis in _ARE_VERDICTS:
        return verdict
    return replace(verdict, finding=Finding(diagnoses.NOT_RIGHT))
