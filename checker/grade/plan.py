"""Which questions a kernel is asked, and in what order. The key, a student's run and a live notebook all use this.

A call can change what later calls see, as `account.deposit(10)` does. So a notebook's calls have one fixed order:
the visible answers as the catalogue lists them, then the hidden ones. To check only some exercises, all calls up to
their last one are made, and so are all that have a place between the cells. A verdict then never depends on which
exercises are being checked.
"""

import bisect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from checker.catalogue.answers.base import Answer
from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.catalogue.shape import Exercise, by_notebook
from checker.grade.hidden_files import hidden_files_of
from checker.kernel.question import BEFORE_ALL_CELLS, Question
from checker.notebooks.cells import Files, Submission
from checker.notebooks.check_cells import is_check_cell, without_installing
from checker.notebooks.dependence import names_changed_by
from checker.notebooks.layout import Located
from checker.notebooks.names import alters, names_read_first, sets
from checker.notebooks.parsing import parse
from checker.run.job import Job, RunLimits, Seeds


def plan_for_student(course: Course, exercises: Sequence[Exercise], key: Key) -> list[Question]:
    """What to ask in order to judge the answers of these exercises, as it was asked when the key was made."""

    def asking(exercise: Exercise, answer: Answer) -> Question:
        expected = key.answers.get(exercise.id, {}).get(answer.key)
        question = answer.question_for_student(expected) if expected else answer.question
        return replace(question, arguments=key.copied_arguments.get(question.id, question.arguments))

    return _plan(course, exercises, asking)


def plan_for_solution(course: Course, notebook: str) -> list[Question]:
    """All of a notebook's questions, and after them those that only the solution is asked."""
    exercises = course.asked[notebook]
    further = [q for exercise in exercises for answer in exercise.answers for q in answer.questions_for_solution]
    return _each_once([*_plan(course, exercises, lambda _, answer: answer.question), *further])


def _plan(
    course: Course, exercises: Sequence[Exercise], asking: Callable[[Exercise, Answer], Question]
) -> list[Question]:
    planned: list[Question] = []
    hidden_calls: list[Question] = []  # after the calls of every notebook, since one file may stand for several
    for notebook, chosen in by_notebook(exercises).items():
        pairs = [(exercise, answer) for exercise in course.asked[notebook] for answer in exercise.answers]
        # At the end, hidden answers come last, so that they cannot change what a student sees.
        pairs.sort(key=lambda pair: pair[1].hidden and not pair[1].is_placed)
        questions = _each_once(replace(asking(exercise, answer), seed=exercise.seed) for exercise, answer in pairs)

        wanted = {answer.question.id for exercise in chosen for answer in exercise.answers}
        calls_at_end = [question for question in questions if question.is_call and not question.place]
        while calls_at_end and calls_at_end[-1].id not in wanted:
            calls_at_end.pop()
        planned += [
            question for question in questions if (question.place if question.is_call else question.id in wanted)
        ]
        visible = {answer.question.id for _, answer in pairs if not answer.hidden}
        planned += [question for question in calls_at_end if question.id in visible]
        hidden_calls += [question for question in calls_at_end if question.id not in visible]
    return _each_once(question for question in (*planned, *hidden_calls) if question.needs_kernel)


def _each_once(questions: Iterable[Question]) -> list[Question]:
    by_id: dict[str, Question] = {}
    for question in questions:
        by_id.setdefault(question.id, question)
    return list(by_id.values())


def make_job(
    course: Course, submission: Submission, questions: Sequence[Question], course_files: Files, located: Located
) -> Job:
    """Puts together all that a kernel needs to run this notebook and answer these questions."""
    code = submission.notebook.code
    # Check cells do nothing in a headless run. The first one stays, because later cells may need its import.
    left_out = {*[cell.number for cell in code if is_check_cell(cell.source)][1:], *located.tests}
    cells = {
        cell.number: located.restored.get(cell.number, without_installing(cell.source))
        for cell in code
        if cell.number not in left_out
    }
    # The course's files are the course's, whatever copy lies beside the notebook.
    hidden_files = hidden_files_of(course)
    taken = course_files.content.keys() - hidden_files.names
    student_files = {name: data for name, data in submission.files.content.items() if name not in taken}
    return Job(
        cells=cells,
        questions=tuple(_at_its_place(question, located, cells) for question in questions),
        limits=RunLimits(**course.catalogue.limits.model_dump()),
        student_files=Files(student_files),
        course_files=course_files,
        hidden_files=hidden_files,
        urls=course.urls,
        seeds=_seeds(course, cells, located),
        may_raise=tuple(sorted(located.may_raise)),
    )


def _at_its_place(question: Question, located: Located, cells: dict[int, str]) -> Question:
    """Fills in where the question's place is in this notebook: after the last cell up to there that runs."""
    if not question.place:
        return question
    after = located.at(question.place[0]).after
    if after is not None:
        after = [BEFORE_ALL_CELLS, *cells][bisect.bisect_right(list(cells), after)]
    own = located.of_answer(*question.place).cells
    if question.any_name and not any(sets(code, question.code) for code in cells.values()):
        statements = [statement for number in sorted(own) for statement in parse(cells.get(number, "")).body]
        changed = [name for statement in statements for name in names_changed_by(statement)]
        from_before = [name for name in changed if name in names_read_first(statements)]
        question = replace(question, code=(from_before or changed or [question.code])[-1])
    return replace(question, after=after, cells=own)


def _seeds(course: Course, cells: dict[int, str], located: Located) -> Seeds:
    """The course's seed, and an exercise's own for each cell that belongs to it or sets one of its variables."""
    by_cell: dict[int, int] = {}
    for exercise in reversed(course.catalogue.exercises):
        if exercise.seed is not None and exercise.id in located.places:
            setting = [number for number, code in cells.items() if alters(code, exercise.variables)]
            by_cell |= dict.fromkeys([*setting, *located.at(exercise.id).cells], exercise.seed)
    return Seeds(course.catalogue.seed, by_cell, course.catalogue.seed_variable)
