"""Grades values and small notebooks in this process, for the tests that need no kernel."""

import ast
from pathlib import Path

from checker.catalogue.course import Course
from checker.catalogue.key import Expected, Key, KnownMistake
from checker.catalogue.shape import Catalogue
from checker.grade.grader import Grader
from checker.grade.key import key_from
from checker.grade.plan import make_job, plan_for_solution
from checker.grade.starters import placeholders_in
from checker.judge.notebook_run import NotebookRun
from checker.kernel.answering import answer_questions
from checker.kernel.cells import Watcher
from checker.kernel.observation import Failure, Observation, Reading
from checker.kernel.question import Search
from checker.kernel.reports import as_json, describe_error, line_in_cell
from checker.kernel.searching import run_search
from checker.kernel.seeding import Seeder
from checker.kernel.steps.models import ModelFollower
from checker.kernel.steps.tracing import Tracer
from checker.notebooks.cells import Cell, Files, Notebook, Submission
from checker.notebooks.layout import AnswerCells, Located
from checker.run.recorder import CellReply, Recorder
from checker.student.checking import STUDENT_STEPS
from checker.values.capture import capture

NOTEBOOK = "lab.ipynb"


def course_of(*exercises, supplied=(), **top):
    """Each exercise is a dict of its keys. They are numbered from 1."""
    entries = [{"id": str(n), "notebook": NOTEBOOK, **keys} for n, keys in enumerate(exercises, 1)]
    course = Course(Path("nowhere"), Catalogue.model_validate({"exercises": entries, **top}), None)
    vars(course)["supplied"] = Files(dict.fromkeys(supplied, b""))
    return course


def answer_with(**keys):
    """The answer `x` with these YAML keys, in exercise 1."""
    return course_of({"answers": [{"name": "x", **keys}]}).catalogue.exercises[0].answers[0]


def markdown_cell(text):
    return {"source": text, "is_code": False}


def run_of(cells, readings=(), own=(), written=(), given=(), tests=(), **fields):
    """A notebook as if it had run. `own` are the cells of exercise 1, and `written` those that the student changed."""
    located = Located({"1": AnswerCells(own or written, written)}, frozenset(given), frozenset(tests))
    return NotebookRun(notebook_of(cells), Observation(readings=dict(readings)), located=located, **fields)


def notebook_of(cells):
    """A cell is code, or a dict of a Cell's fields."""
    fields = [cell if isinstance(cell, dict) else {"source": cell} for cell in cells]
    return Notebook(name=NOTEBOOK, cells=[Cell(number=n, **cell) for n, cell in enumerate(fields, 1)])


def run_here(job, stopped=(), incidents=()):
    """A runner without a kernel. `stopped` gives the cause for each cell that is to count as ended by a limit.

    `incidents` gives those that are to count as having happened, by cell or by call.
    """
    if job.is_search and not job.traced:
        reports = {q.id: run_search(Search.of(q), Seeder(), {}, 0) for q in job.questions}
        return Observation.model_validate_json(as_json({"readings": reports}))
    incidents = dict(incidents)
    namespace, recorder = {"__name__": "__main__"}, Recorder(job.questions)
    variables = [question for question in job.questions if question.is_variable]
    watcher = Watcher(question.code for question in variables)
    tracer, models = Tracer(watcher.names) if job.traced else None, ModelFollower()
    for number, code in job.cells.items():
        follower = tracer if number in job.traced else models
        failure = Failure(cause=stopped[number]) if number in stopped else _run_cell(code, namespace, follower)
        changed = watcher.changes(namespace, code)
        steps = tracer.finish(code, {name: namespace[name] for name in changed}) if tracer else ()
        followed = {"steps": steps, "model_uses": models.take(code)}
        reply = CellReply(failure=failure, changed=changed, incidents=incidents.get(number, ()), **followed)
        recorder.cell_ended(number, code, reply)
    reports = answer_questions(namespace, sorted(job.questions, key=lambda question: not question.is_variable))
    for id, report in reports.items():
        reading = Reading.model_validate_json(as_json(report))
        recorder.answered({id: Reading(**dict(reading) | {"incidents": incidents.get(id, ())})})
    return _through_json(recorder.observation())


def _run_cell(code, namespace, follower):
    try:
        exec(
            compile(ast.fix_missing_locations(follower.visit(ast.parse(code, "<string>"))), "<string>", "exec"),
            namespace,
        )
    except BaseException as error:
        return describe_error(error, line_in_cell(error, namespace, code))
    return None


def _through_json(observation):
    return Observation.model_validate_json(observation.model_dump_json(exclude_defaults=True))


def _grader(right, mistakes=(), answers=None, supplied=(), starter=None, **keys):
    course = course_of({"answers": answers or list(right), "points": len(right), **keys}, supplied=supplied)
    exercises = course.catalogue.exercises
    known = tuple(KnownMistake(value=capture(value), say=say, credit=credit) for value, say, credit in mistakes)
    expected = {name: Expected(value=capture(value), mistakes=known) for name, value in right.items()}
    placeholders = {} if starter is None else {NOTEBOOK: placeholders_in(notebook_of(starter), exercises)}
    key = Key(answers={"1": expected}, data=course.supplied.digest, placeholders=placeholders)
    return Grader(course, exercises, key)


def judge_values(given, right, **keys):
    """Each answer's result, by name. A known mistake is a value, a message and a credit."""
    observation = Observation(readings={name: Reading(value=capture(value)) for name, value in given.items()})
    graded = _grader(right, **keys).grade(
        {NOTEBOOK: Submission(notebook_of([]))}, lambda _: _through_json(observation), STUDENT_STEPS
    )
    return {answer.name: answer for answer in graded.result.exercises[0].answers}


def judge_value(given, right, **keys):
    return judge_values({"x": given}, {"x": right}, **keys)["x"]


def judge_cells(cells, right, stopped=(), incidents=(), **keys):
    """The whole result for a notebook, against right values that are given by name."""
    submission = Submission(notebook_of(cells))
    return (
        _grader(right, **keys)
        .grade({NOTEBOOK: submission}, lambda job: run_here(job, stopped, incidents), STUDENT_STEPS)
        .result
    )


def key_for(course, solution):
    questions = plan_for_solution(course, NOTEBOOK)
    job = make_job(course, Submission(notebook_of(solution)), questions, course.supplied, Located())
    return key_from(course, {NOTEBOOK: run_here(job)}, course.supplied).model_copy(update={"layouts": {}})


def judge_answer(answer, solution, student):
    """One answer's result. The solution and the student's notebook are one cell each."""
    [result] = judge_against([solution], [student], course_of({"answers": [answer]}), hidden=True).values()
    return result


def judge_test(test, solution, student, **keys):
    return judge_answer({"name": "it works", "test": test, **keys}, solution, student)


def judge_against(solution, cells, course, ids=(), hidden=False):
    """Each answer's result, by name, with a key that is made from the solution's cells."""
    grader = Grader(course, course.exercises(ids, hidden), key_for(course, solution))
    result = grader.grade({NOTEBOOK: Submission(notebook_of(cells))}, run_here).result
    return {answer.name: answer for exercise in result.exercises for answer in exercise.answers}
