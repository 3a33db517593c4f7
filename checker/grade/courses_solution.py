"""The course's own solution as a trace, to compare wrong answers with."""

from collections.abc import Sequence

from checker.catalogue.answers.base import Answer
from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.causes.comparing import as_right_solution, can_be_traced, traced_work, works_on_data
from checker.causes.flow import Flow
from checker.causes.trace import Work, behind, is_long, values_in
from checker.errors import Fault
from checker.grade.solution import marked_solution, solution_job
from checker.grade.starters import given_statements
from checker.judge.notebook_run import NotebookRun
from checker.kernel.steps.fingerprints import digest, digest_of_number
from checker.kernel.trace import RightSolution
from checker.notebooks.layout import Layout
from checker.notebooks.locating import locate
from checker.notebooks.parsing import statement_fingerprint
from checker.run.job import Runner
from checker.run.once import once_for_each
from checker.values import count_leaves, is_number, leaves

MAX_GUESSED = 20  # a value with more items cannot be found from fingerprints by trying


class CoursesSolution:
    """Gives the course's own solution to an answer. Outside a release, it is traced when it is first needed."""

    def __init__(self, course: Course, key: Key, runner: Runner) -> None:
        self._course, self._key, self._runner = course, key, runner
        self._traced = once_for_each(self._trace)

    def __call__(self, answer: Answer) -> Sequence[RightSolution]:
        [notebook] = (each.notebook for each in self._course.catalogue.exercises if each.id == answer.exercise)
        solution = self._traced(notebook)
        return [solution] if answer.question.id in solution.answers else []

    def _trace(self, notebook: str) -> RightSolution:
        if self._course.is_release:
            return self._key.traces.get(notebook, RightSolution())
        return as_right_solution(_solution_work(self._course, notebook, self._key, self._runner))


def with_traces(key: Key, course: Course, whole_key: Key, runner: Runner) -> Key:
    """The key for a release, with each notebook's solution. The course and `whole_key` have the hidden answers too.

    A small value can be found from its fingerprint by trying. So an answer is left out if a hidden answer's
    value comes up on its way, or a small value from which a hidden answer or test is worked out.
    """
    secret = _digests_of_hidden_values(course, whole_key)

    def keeps_secret(work: Work) -> bool:
        values = (value for value in values_in(behind(work.last)) if value.kind != "option")
        return all(secret.isdisjoint([value.whole, value.rows]) for value in values)

    released, work = course.as_students_get_it(), {}
    for notebook in released.asked:
        hidden = [
            each for exercise in course.asked[notebook] for each in exercise.answers if each.visible() is not each
        ]
        work[notebook] = _solution_work(released, notebook, key, runner, hidden)
    told = {name: {id: each for id, each in by_id.items() if keeps_secret(each)} for name, by_id in work.items()}
    return key.model_copy(update={"traces": {name: as_right_solution(by_id) for name, by_id in told.items() if by_id}})


def _solution_work(
    course: Course, notebook: str, key: Key, runner: Runner, hidden: Sequence[Answer] = ()
) -> dict[str, Work]:
    """The solution's steps behind each answer that shares no small value with those that are `hidden`."""
    answers = (answer for exercise in course.asked[notebook] for answer in exercise.answers)
    wanted = [answer for answer in answers if can_be_traced(answer) and answer.needs_solution]
    job = solution_job(course, notebook, course.supplied)
    if not wanted or not works_on_data(job):
        return {}
    layout, given = key.layouts.get(notebook, Layout()), given_statements(course)
    solution = marked_solution(course, notebook, layout).notebook
    try:
        run = NotebookRun(solution, runner(job), located=locate(solution, layout))
    except Fault:
        return {}
    flow = Flow(run, lambda line: statement_fingerprint(line) in given)
    secret = [flow.statements[position] for answer in hidden for position in flow.behind(answer)]
    lines = {(each.cell, line) for each in secret for line in range(each.node.lineno, (each.node.end_lineno or 0) + 1)}
    work = traced_work(job, runner, flow, wanted)
    return {id: its for id, its in work.items() if lines.isdisjoint(_lines_with_small_values(its))}


def _lines_with_small_values(work: Work) -> set[tuple[int, int]]:
    on_data = (step for step in behind(work.last) if step.result.kind in ("item", "column", "table"))
    return {step.place for step in on_data if not is_long(step.result)}


def _digests_of_hidden_values(course: Course, key: Key) -> set[str]:
    hidden = [a for exercise in course.catalogue.exercises for a in exercise.answers if a.hidden and a.gives_one_value]
    values = [key.answers[a.exercise][a.key].value for a in hidden if a.key in key.answers.get(a.exercise, {})]
    items = (item for value in values if count_leaves(value) <= MAX_GUESSED for item in leaves(value))
    return {digest_of_number(item) if is_number(item) else digest(item) for item in items}
