"""Credit for a right step on an earlier wrong answer.

The student's earlier values go into a run of the solution, as plain data. That run works out each later answer from
them, and the student's answer is judged against the result. Nothing of the solution enters the student's kernel.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.causes.flow import Flow, Judged, Subject
from checker.causes.inquiry import pointing_to
from checker.causes.table import STEP_EARNS
from checker.grade.plan import make_job, plan_for_solution
from checker.grade.solution import marked_solution
from checker.judge.code_rules import broken_rule
from checker.judge.notebook_run import NotebookRun
from checker.judge.verdict import AnswerId, Verdict
from checker.kernel.observation import Observation
from checker.notebooks.layout import Layout
from checker.notebooks.locating import locate
from checker.run.job import Job, Runner
from checker.values import Value, count_leaves, is_missing, sorts_of_leaves
from checker.values.exact import as_json, is_exact

_KEEP_AND_REPLACE = (
    "{kept} = __import__('copy').deepcopy({name}); "
    "{name} = __import__('importlib').import_module('checker.values.exact').unpack_json({value!r})"
)


@dataclass(frozen=True)
class FollowThrough:
    course: Course
    key: Key
    run_solution: Runner  # on this machine, since the solution must not go to a worker

    def credited(self, all_judged: Sequence[Judged], flow: Flow, job: Job, runner: Runner) -> dict[AnswerId, Verdict]:
        """The new verdicts of the answers that earn something. `job` is the one that ran the student's notebook."""
        wrong = [s for s in flow.subjects(all_judged) if any(j.verdict.status == "wrong" for j in s.answers)]
        variables = [subject for subject in wrong if _as_variable(subject)]
        sources = {s: [v for v in variables if flow.is_computed_from(s, v)] for s in wrong if self._may_earn(s)}
        sources = {subject: earlier for subject, earlier in sources.items() if earlier}
        needed = [subject for subject in variables if any(subject in earlier for earlier in sources.values())]
        values = _exact_values(needed, job, runner) if needed else {}
        credited: dict[AnswerId, Verdict] = {}
        for notebook in {self._notebook_of(subject) for subject in sources} if values else ():
            solution = self._solution_with(values, notebook)
            for subject in (subject for subject in sources if self._notebook_of(subject) == notebook):
                credited |= self._judged_again(subject, sources[subject][0], solution, flow.run)
        return credited

    def _share(self, judged: Judged) -> float:
        exercise = next(e for e in self.course.catalogue.exercises if e.id == judged.answer.exercise)
        return self.course.catalogue.follow_through if exercise.follow_through is None else exercise.follow_through

    def _may_earn(self, subject: Subject) -> bool:
        return any(self._share(judged) and judged.answer.needs_solution for judged in subject.failing)

    def _notebook_of(self, subject: Subject) -> str:
        id = subject.answers[0].answer.exercise
        return next(exercise.notebook for exercise in self.course.catalogue.exercises if exercise.id == id)

    def _solution_with(self, values: Mapping[Judged, Value], notebook: str) -> Observation:
        """Each of these variables is read as the solution works it out, and then replaced by the student's."""
        layout = self.key.layouts.get(notebook, Layout())
        solution = marked_solution(self.course, notebook, layout)
        located = locate(solution.notebook, layout)
        job = make_job(self.course, solution, plan_for_solution(self.course, notebook), self.course.supplied, located)
        flow = Flow(NotebookRun(solution.notebook, Observation(), located=located))
        lines = {number: code.split("\n") for number, code in job.cells.items()}
        kept = {}
        for number, (judged, value) in enumerate(values.items()):
            name, id = judged.answer.code, judged.answer.question.id
            position = flow.dependence.last_change(name, flow.end_of(judged.answer))
            if position is not None:
                statement, kept[id] = flow.statements[position], f"__kept_{number}__"
                code = _KEEP_AND_REPLACE.format(kept=kept[id], name=name, value=as_json(value))
                lines[statement.cell][(statement.node.end_lineno or 1) - 1] += f"\n{code}"
        questions = tuple(replace(question, code=kept.get(question.id, question.code)) for question in job.questions)
        cells = {number: "\n".join(cell) for number, cell in lines.items()}
        return self.run_solution(replace(job, cells=cells, questions=questions))

    def _judged_again(
        self, subject: Subject, source: Subject, solution: Observation, run: NotebookRun
    ) -> dict[AnswerId, Verdict]:
        earning = [j for j in subject.failing if self._share(j) > j.verdict.credit and _agrees(j, solution, run)]
        may_be_named = earning and not source.lead.answer.hidden and self.course.catalogue.explain
        visible = [judged for judged in earning if not judged.answer.hidden] or earning
        follows = pointing_to(source.lead, visible, STEP_EARNS) if may_be_named else None
        return {j.id: replace(j.verdict, credit=self._share(j), follows=follows, cause=None) for j in earning}


def _as_variable(subject: Subject) -> Judged | None:
    """An empty value is left out, since any step makes the same of it."""
    variables = (judged for judged in subject.failing if judged.answer.question.is_variable)
    return next((j for j in variables if j.verdict.reading and count_leaves(j.verdict.reading.value)), None)


def _exact_values(subjects: Sequence[Subject], job: Job, runner: Runner) -> dict[Judged, Value]:
    """The notebook runs again to give them with their types. Those that are no plain data are left out."""
    wanted = {judged.answer.question.id: judged for subject in subjects if (judged := _as_variable(subject))}
    exact = [replace(question, kind="exact") for question in job.questions if question.id in wanted]
    between_cells = [question for question in job.questions if question.is_call and question.after is not None]
    readings = runner(replace(job, questions=(*exact, *between_cells))).readings
    found = {judged: readings[id] for id, judged in wanted.items() if id in readings}
    return {
        judged: reading.value for judged, reading in found.items() if not reading.failure and is_exact(reading.value)
    }


def _agrees(judged: Judged, solution: Observation, run: NotebookRun) -> bool:
    """A result with nothing in it shows no right step."""
    answer, reading = judged.answer, judged.verdict.reading
    if (
        not isinstance(answer, ValueAnswer)
        or not answer.needs_solution
        or reading is None
        or judged.verdict.status != "wrong"
    ):
        return False
    expected = answer.expected(solution)
    if expected.fault or (all(is_missing(leaf) for leaf in sorts_of_leaves(expected.value)) and not expected.output):
        return False
    breaks_rule = (answer.uses or answer.avoids) and broken_rule(answer.uses, answer.avoids, answer.names, (), run)
    return answer.judge(reading, expected).status == "passed" and not breaks_rule
