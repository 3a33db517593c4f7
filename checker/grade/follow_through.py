"""Credit for a right step on an earlier wrong answer.

The student's earlier values go into a run of the solution, as plain data. That run works out each later answer from
them, and the student's answer is judged against the result. Nothing of the solution enters the student's kernel.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.catalogue.shape import Exercise
from checker.causes.find import pointing_to
from checker.causes.flow import Flow, JudgedAnswer, Subject
from checker.causes.table import STEP_EARNS
from checker.grade.grader import JudgedFile
from checker.grade.limits import limits_for_students
from checker.grade.plan import make_job, plan_for_solution
from checker.grade.solution import marked_solution
from checker.grade.verdicts import judged_answers, updated
from checker.judge.code_rules import broken_rule
from checker.judge.notebook_run import NotebookRun
from checker.judge.verdict import AnswerId, Verdict
from checker.kernel.observation import Observation
from checker.notebooks.layout import Layout
from checker.notebooks.locating import locate
from checker.run.job import Job, Runner
from checker.values import Value, count_leaves, is_missing, sorts_of_leaves
from checker.values.exact import as_json, is_exact, unpack_json

# A line that is put into the solution. It binds no name but these two.
_KEEP_AND_REPLACE = (
    "{kept} = __import__('copy').deepcopy({name}); "
    "{name} = __import__('importlib').import_module({module!r}).{function}({value!r})"
)


@dataclass(frozen=True)
class FollowThrough:
    """The step that gives a wrong answer a share of its points if it is right given the student's earlier ones."""

    course: Course
    key: Key
    run_solution: Runner  # on this machine, since the solution must not go to a worker

    def __call__(self, file: JudgedFile) -> JudgedFile:
        flow = Flow(file.run)
        subjects = flow.subjects(judged_answers([*file.exercises, *file.sources], self.key, file.verdicts))
        wrong = [subject for subject in subjects if any(j.verdict.status == "wrong" for j in subject.answers)]
        variables = {subject: judged for subject in wrong if (judged := _as_variable(subject))}
        sources = {
            subject: earlier
            for subject in wrong
            if any(self._share(judged) and judged.answer.needs_solution for judged in subject.failing)
            and (earlier := [variable for variable in variables if flow.is_computed_from(subject, variable)])
        }
        needed = [variables[subject] for subject in variables if any(subject in each for each in sources.values())]
        values = _exact_values(needed, file.job, file.runner) if needed else {}
        if not values:
            return file
        notebooks = {subject: self._exercise_of(subject.answers[0]).notebook for subject in sources}
        solutions = {notebook: self._solution_with(values, notebook) for notebook in set(notebooks.values())}
        credited: dict[AnswerId, Verdict] = {}
        for subject, earlier in sources.items():
            credited |= self._judged_again(subject, earlier[0], solutions[notebooks[subject]], file.run)
        return replace(file, verdicts=updated(file.verdicts, credited))

    def _exercise_of(self, judged: JudgedAnswer) -> Exercise:
        return next(exercise for exercise in self.course.catalogue.exercises if exercise.id == judged.answer.exercise)

    def _share(self, judged: JudgedAnswer) -> float:
        own = self._exercise_of(judged).follow_through
        return self.course.catalogue.follow_through if own is None else own

    def _solution_with(self, values: Mapping[JudgedAnswer, Value], notebook: str) -> Observation:
        """Runs the solution. Each of these variables is read as it is worked out, and then becomes the student's."""
        layout = self.key.layouts.get(notebook, Layout())
        solution = marked_solution(self.course, notebook, layout)
        located = locate(solution.notebook, layout)
        job = make_job(self.course, solution, plan_for_solution(self.course, notebook), self.course.supplied, located)
        job = replace(job, limits=limits_for_students(self.course, self.key, [notebook]))
        flow = Flow(NotebookRun(solution.notebook, Observation(), located=located))
        lines = {number: code.split("\n") for number, code in job.cells.items()}
        kept = {}
        for number, (judged, value) in enumerate(values.items()):
            name, id = judged.answer.code, judged.answer.question.id
            position = flow.dependence.last_change(name, flow.end_of(judged.answer))
            if position is not None:
                statement, kept[id] = flow.statements[position], f"__kept_{number}__"
                unpacking = {"module": unpack_json.__module__, "function": unpack_json.__name__}
                code = _KEEP_AND_REPLACE.format(kept=kept[id], name=name, value=as_json(value), **unpacking)
                lines[statement.cell][(statement.node.end_lineno or 1) - 1] += f"\n{code}"
        questions = tuple(replace(question, code=kept.get(question.id, question.code)) for question in job.questions)
        cells = {number: "\n".join(cell) for number, cell in lines.items()}
        return self.run_solution(replace(job, cells=cells, questions=questions))

    def _judged_again(
        self, subject: Subject, source: Subject, solution: Observation, run: NotebookRun
    ) -> dict[AnswerId, Verdict]:
        """The new verdicts of the subject's answers that agree with this run of the solution."""
        earning = [j for j in subject.failing if self._share(j) > j.verdict.credit and _agrees(j, solution, run)]
        may_be_named = earning and not source.simplest.answer.hidden and self.course.catalogue.explain
        visible = [judged for judged in earning if not judged.answer.hidden] or earning
        follows = pointing_to(source.simplest, STEP_EARNS, visible) if may_be_named else None
        return {j.id: replace(j.verdict, credit=self._share(j), follows=follows, cause=None) for j in earning}


def _as_variable(subject: Subject) -> JudgedAnswer | None:
    """The subject's failing answer that is a plain variable. An empty one is useless: any step makes the same of it."""
    variables = (judged for judged in subject.failing if judged.answer.question.is_variable)
    return next((j for j in variables if j.verdict.reading and count_leaves(j.verdict.reading.value)), None)


def _exact_values(variables: Sequence[JudgedAnswer], job: Job, runner: Runner) -> dict[JudgedAnswer, Value]:
    """Runs the notebook again to read these variables with their types. Those that are no plain data are left out."""
    wanted = {judged.answer.question.id: judged for judged in variables}
    exact = [replace(question, kind="exact") for question in job.questions if question.id in wanted]
    between_cells = [question for question in job.questions if question.is_call and question.after is not None]
    readings = runner(replace(job, questions=(*exact, *between_cells))).readings
    found = {judged: readings[id] for id, judged in wanted.items() if id in readings}
    return {
        judged: reading.value for judged, reading in found.items() if not reading.failure and is_exact(reading.value)
    }


def _agrees(judged: JudgedAnswer, solution: Observation, run: NotebookRun) -> bool:
    """Whether the student's answer is what the solution makes of their earlier values."""
    answer, reading = judged.answer, judged.verdict.reading
    if not isinstance(answer, ValueAnswer) or not answer.needs_solution:
        return False
    if reading is None or judged.verdict.status != "wrong":
        return False
    expected = answer.expected(solution)
    is_empty = all(is_missing(leaf) for leaf in sorts_of_leaves(expected.value)) and not expected.output
    if expected.fault or is_empty:  # a result with nothing in it shows no right step
        return False
    breaks_rule = (answer.uses or answer.avoids) and broken_rule(answer.uses, answer.avoids, answer.names, (), run)
    return answer.judge(reading, expected).status == "passed" and not breaks_rule
