"""Which questions a kernel is asked, and in what order. The key, a student's run and a live notebook all use this.

A call can change what later calls see, as `account.deposit(10)` does. So a notebook's calls have one fixed order:
the visible answers as the catalogue lists them, then the hidden ones. To check only some exercises, all calls up to
their last one are made. A verdict then never depends on which exercises are being checked.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from checker.catalogue.course import Course
from checker.catalogue.shape import Catalogue, Exercise, by_notebook
from checker.records.job import Job, Limits
from checker.records.key import Key
from checker.records.notebook import Files, Submission
from checker.records.question import Question
from checker.syntax.arguments import positional_names
from checker.syntax.check_cells import is_check_cell
from checker.syntax.names import needed_imports


def plan_questions(catalogue: Catalogue, exercises: Sequence[Exercise]) -> list[Question]:
    """What to ask in order to judge the answers of these exercises."""
    planned = []
    for notebook, chosen in by_notebook(exercises).items():
        wanted = {answer.question.id for exercise in chosen for answer in exercise.answers}
        planned += _needed_for(wanted, _in_fixed_order(catalogue.notebooks[notebook]))
    return _each_once(planned)


def _needed_for(wanted: Collection[str], questions: Sequence[Question]) -> list[Question]:
    """The variables with these ids, and every call up to the last one with such an id."""
    calls = [question for question in questions if not question.is_variable]
    while calls and calls[-1].id not in wanted:
        calls.pop()
    return [question for question in questions if question.is_variable and question.id in wanted] + calls


def plan_for_student(catalogue: Catalogue, exercises: Sequence[Exercise], key: Key) -> list[Question]:
    """The same questions, asked as they were when the key was made."""
    questions = plan_questions(catalogue, exercises)
    if key.format == 1:  # only positional arguments were copied then
        return [replace(question, arguments=positional_names(question.code)) for question in questions]
    return questions


def plan_for_solution(catalogue: Catalogue, notebook: str) -> list[Question]:
    """All of a notebook's questions, and after them those that only the solution is asked."""
    exercises = catalogue.notebooks[notebook]
    further = [q for exercise in exercises for answer in exercise.answers for q in answer.questions_for_solution]
    return _each_once([*plan_questions(catalogue, exercises), *further])


def _in_fixed_order(exercises: Sequence[Exercise]) -> list[Question]:
    """Hidden answers come last, so that they cannot change what a student sees."""
    answers = [answer for exercise in exercises for answer in exercise.answers]
    return _each_once(answer.question for answer in sorted(answers, key=lambda answer: answer.hidden))


def _each_once(questions: Iterable[Question]) -> list[Question]:
    return list({question.id: question for question in questions}.values())


def make_job(course: Course, submission: Submission, questions: Sequence[Question], course_files: Files) -> Job:
    code = submission.notebook.code
    # Check cells do nothing in a headless run. The first one stays, because later cells may need its import.
    left_out = [cell.number for cell in code if is_check_cell(cell.source)][1:]
    # The course's files are the course's, whatever copy lies beside the notebook.
    student_files = {name: data for name, data in submission.files.content.items() if name not in course_files.content}
    return Job(
        cells={cell.number: cell.source for cell in code if cell.number not in left_out},
        questions=tuple(questions),
        limits=Limits(**course.catalogue.limits.model_dump()),
        student_files=Files(student_files),
        course_files=course_files,
        urls=course.urls,
    )


def modules_imported_by(job: Job) -> set[str]:
    """The libraries that the notebook, or a module beside it, may need."""
    files = {**job.student_files.content, **job.course_files.content}
    modules = [data.decode(errors="replace") for name, data in files.items() if name.endswith(".py")]
    imported = {module for source in (*job.cells.values(), *modules) for module in needed_imports(source)}
    return imported - {name.partition("/")[0].removesuffix(".py") for name in files}
