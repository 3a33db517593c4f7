"""Grades values and small notebooks in this process. The tests in this folder need no kernel."""

from pathlib import Path

from checker.catalogue.course import Course
from checker.catalogue.shape import Catalogue
from checker.grading.grader import Grader
from checker.guest import observer
from checker.records.key import Expected, Key, Mistaken
from checker.records.notebook import Cell, Files, Notebook
from checker.records.run import Failure, Observation, Reading
from checker.values.capture import capture


def course_of(answers, supplied=(), **keys):
    exercise = {"id": "1", "notebook": "lab.ipynb", "answers": answers, **keys}
    course = Course(Path("nowhere"), Catalogue.model_validate({"exercises": [exercise]}), None)
    vars(course)["supplied"] = Files(dict.fromkeys(supplied, b""))
    return course


def _result(course, right, notebook, observation, mistakes=()):
    known = tuple(Mistaken(value=capture(value), say=say, credit=credit) for value, say, credit in mistakes)
    expected = {name: Expected(value=capture(value), mistakes=known) for name, value in right.items()}
    grader = Grader(course, course.catalogue.exercises, Key(answers={"1": expected}, data=course.supplied.digest))
    travelled = Observation.model_validate_json(observation.model_dump_json(exclude_defaults=True))
    run = grader.as_run(notebook, travelled)
    return grader.result(grader.judge(grader.exercises, run), {"lab.ipynb": run})


def judge_values(given, right, mistakes=(), answers=None, **keys):
    """Each answer's result, by name. A mistake is a value, a message and a credit."""
    course = course_of(answers or list(right), points=len(right), **keys)
    observation = Observation(readings={name: Reading(value=capture(value)) for name, value in given.items()})
    result = _result(course, right, Notebook(name="lab.ipynb", cells=()), observation, mistakes)
    return {answer.name: answer for answer in result.exercises[0].answers}


def judge_value(given, right, **keys):
    return judge_values({"x": given}, {"x": right}, **keys)["x"]


def judge_cells(cells, right, stopped=None, mistakes=(), answers=None, **keys):
    """The whole result for a notebook. A cell is code, or a dict of a Cell's fields.

    `stopped` gives the cause for each cell that is to count as having ended at a limit.
    """
    course = course_of(answers or list(right), points=len(right), **keys)
    fields = [cell if isinstance(cell, dict) else {"source": cell} for cell in cells]
    notebook = Notebook(name="lab.ipynb", cells=[Cell(number=n, **cell) for n, cell in enumerate(fields, 1)])
    namespace, failures, history = {}, {}, {}
    watcher = observer.Observer(name for name in right if name.isidentifier())
    for cell in notebook.code:
        if cell.number in (stopped or {}):
            failures[cell.number] = Failure(cause=stopped[cell.number])
            continue
        try:
            exec(cell.source, namespace)
        except BaseException as error:
            failures[cell.number] = observer.failure(error, observer.line_in_cell(error, namespace, cell.source))
        for name, report in watcher.changes(namespace, cell.source).items():
            history.setdefault(name, []).append(Reading(**report, cell=cell.number))
    readings = {
        name: Reading(**report, cell=history[name][-1].cell if name in history else None)
        for name, report in observer.read(namespace, right).items()
    }
    observation = Observation(readings=readings, history=history, failures=failures)
    return _result(course, right, notebook, observation, mistakes)


def named(cases):
    """The arguments of `pytest.mark.parametrize` for a dict of cases, each under its name."""
    return {"argvalues": cases.values(), "ids": list(cases)}
