"""Which questions a kernel is asked, and in what order. The key, a student's run and a live notebook all use this.

A call can change what later calls see, as `account.deposit(10)` does. So a notebook's calls have one fixed order:
the visible answers as the catalogue lists them, then the hidden ones. To check only some exercises, all calls up to
their last one are made, and so are all that have a place between the cells. A verdict then never depends on which
exercises are being checked.
"""

import bisect
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from checker.catalogue.answers.base import Answer
from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.catalogue.shape import Exercise, by_notebook
from checker.kernel.question import Question
from checker.notebooks.cells import Files, Submission
from checker.notebooks.check_cells import is_check_cell, without_installing
from checker.notebooks.layout import BEFORE_ALL_CELLS, Located
from checker.notebooks.names import alters, positional_names
from checker.run.job import Job, Limits, Seeds

_Asking = Callable[[Exercise, Answer], Question]


def plan_for_student(course: Course, exercises: Sequence[Exercise], key: Key) -> list[Question]:
    """What to ask in order to judge the answers of these exercises, as it was asked when the key was made."""

    def asking(exercise: Exercise, answer: Answer) -> Question:
        expected = key.answers.get(exercise.id, {}).get(answer.key)
        question = answer.question_for_student(expected) if expected else answer.question
        # Only positional arguments were copied for format 1.
        return replace(question, arguments=positional_names(question.code)) if key.format == 1 else question

    return _plan(course, exercises, asking)


def plan_for_solution(course: Course, notebook: str) -> list[Question]:
    """All of a notebook's questions, and after them those that only the solution is asked."""
    exercises = course.asked[notebook]
    further = [q for exercise in exercises for answer in exercise.answers for q in answer.questions_for_solution]
    return _each_once([*_plan(course, exercises, lambda _, answer: answer.question), *further])


def _plan(course: Course, exercises: Sequence[Exercise], asking: _Asking) -> list[Question]:
    planned = []
    for notebook, chosen in by_notebook(exercises).items():
        wanted = {answer.question.id for exercise in chosen for answer in exercise.answers}
        planned += _needed_for(wanted, _in_fixed_order(course.asked[notebook], asking))
    return _each_once(question for question in planned if question.kind != "source")


def _needed_for(wanted: Collection[str], questions: Sequence[Question]) -> list[Question]:
    """What has these ids, every call with a place, and every call at the end up to the last one with such an id."""
    last_calls = [question for question in questions if question.is_call and not question.place]
    while last_calls and last_calls[-1].id not in wanted:
        last_calls.pop()
    others = [q for q in questions if (q.place if q.is_call else q.id in wanted)]
    return others + last_calls


def _in_fixed_order(exercises: Sequence[Exercise], asking: _Asking) -> list[Question]:
    """At the end, hidden answers come last, so that they cannot change what a student sees."""
    pairs = [(exercise, answer) for exercise in exercises for answer in exercise.answers]
    pairs.sort(key=lambda pair: pair[1].hidden and not pair[1].is_placed)
    return _each_once(replace(asking(exercise, answer), seed=exercise.seed) for exercise, answer in pairs)


def _each_once(questions: Iterable[Question]) -> list[Question]:
    by_id: dict[str, Question] = {}
    for question in questions:
        by_id.setdefault(question.id, question)
    return list(by_id.values())


def make_job(
    course: Course, submission: Submission, questions: Sequence[Question], course_files: Files, located: Located
) -> Job:
    code = submission.notebook.code
    # Check cells do nothing in a headless run. The first one stays, because later cells may need its import.
    left_out = {*[cell.number for cell in code if is_check_cell(cell.source)][1:], *located.tests}
    cells = {
        cell.number: located.restored.get(cell.number, without_installing(cell.source))
        for cell in code
        if cell.number not in left_out
    }
    # The course's files are the course's, whatever copy lies beside the notebook.
    student_files = {name: data for name, data in submission.files.content.items() if name not in course_files.content}
    return Job(
        cells=cells,
        questions=tuple(_at_its_place(question, located, list(cells)) for question in questions),
        limits=Limits(**course.catalogue.limits.model_dump()),
        student_files=Files(student_files),
        course_files=course_files,
        urls=course.urls,
        seeds=seeds_for(course, cells, located),
        may_raise=tuple(sorted(located.may_raise)),
    )


def _at_its_place(question: Question, located: Located, cells_that_run: list[int]) -> Question:
    if not question.place:
        return question
    after = located.at(question.place[0]).after
    if after is not None:
        after = [BEFORE_ALL_CELLS, *cells_that_run][bisect.bisect_right(cells_that_run, after)]
    return replace(question, after=after, cells=located.of_answer(*question.place).cells)


def seeds_for(course: Course, cells: dict[int, str], located: Located) -> Seeds:
    by_cell: dict[int, int] = {}
    for exercise in reversed(course.catalogue.exercises):
        if exercise.seed is not None and exercise.id in located.places:
            setting = [number for number, code in cells.items() if alters(code, exercise.variables)]
            by_cell |= dict.fromkeys([*setting, *located.at(exercise.id).cells], exercise.seed)
    return Seeds(course.catalogue.seed, by_cell, course.catalogue.seed_variable)
