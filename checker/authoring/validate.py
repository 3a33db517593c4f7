"""Proves a course through the path that grades it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from checker.authoring.build import current_starter, is_stale, require_sources
from checker.authoring.leaks import gives_away
from checker.catalogue.course import Course
from checker.catalogue.shape import Answer, Exercise
from checker.feedback import words
from checker.grading.cache import Runner
from checker.grading.grader import Grader
from checker.grading.key import libraries, make_key, observe_solution, read_mistake, solution_of
from checker.judge.causes import Run
from checker.judge.diagnose import diagnose
from checker.records.course_layout import CATALOGUE, REFERENCES, STARTERS
from checker.records.key import Key
from checker.records.notebook import Notebook, Submission
from checker.records.run import Job, Observation, Reading
from checker.run.launcher import Launcher
from checker.run.runner import run
from checker.submissions.notebooks import read_notebook
from checker.syntax import markers
from checker.syntax.names import mentions
from checker.values import is_number, leaves
from checker.values.show import plural

_ABSENT = ("not_set", "misspelt", "not_reached")


@dataclass(frozen=True)
class Proof:
    key: Key
    problems: list[str]
    notes: list[str]
    summary: str


def prove(course: Course) -> Proof:
    require_sources(course)
    notebooks, exercises = course.catalogue.notebooks, course.catalogue.exercises
    with Launcher(libraries(course, notebooks)) as launcher:
        fresh: Runner = partial(run, launcher=launcher)
        seen: dict[str, Observation] = {}

        def once(job: Job) -> Observation:
            return seen[job.digest] if job.digest in seen else seen.setdefault(job.digest, fresh(job))

        key = make_key(course, notebooks, once, course.supplied)
        problems = []
        for notebook, own in notebooks.items():
            grader = Grader(course, own, key)
            solved = grader.as_run(solution_of(course, notebook).notebook, observe_solution(course, notebook, once))
            problems += _failures(solved, own, "") or list(_reference(grader, notebook, solved, fresh))
            problems += _starter(grader, notebook, fresh)
            for exercise in own:
                problems += [_at(course, exercise, text) for text in _words(grader, exercise, solved)]
            if course.second_supplied and not solved.observation.failures:
                second = observe_solution(course, notebook, fresh, course.second_supplied)
                problems += _failures(replace(solved, observation=second), own, "With second_data, ")
    notes = [f"{STARTERS}/{n} is missing or out of date. Run `check build`." for n in notebooks if is_stale(course, n)]
    notes += [
        _at(course, exercise, f"{answer.name} has a number that may be noise around zero. If so, give a tolerance.")
        for exercise in exercises
        for answer in exercise.answers
        if not answer.tolerance
        and answer.decimals is None
        and any(is_number(n) and 0 < abs(n) < 1e-14 for n in leaves(key.answers[exercise.id][answer.name].value))
    ]
    mistakes = sum(len(answer.mistakes) for exercise in exercises for answer in exercise.answers)
    valid = f"The course is valid: {plural(len(exercises), 'exercise')}, {plural(mistakes, 'known mistake')}."
    return Proof(key, problems, notes, f"{plural(len(problems), 'problem')}." if problems else valid)


def _at(course: Course, exercise: Exercise, text: str) -> str:
    return f"{CATALOGUE}:{course.line_of(exercise)}: Exercise {exercise.id}: {text}"


def _failures(solved: Run, exercises: Sequence[Exercise], prefix: str) -> list[str]:
    problems = []
    inline = {exercise.solution: f"the solution of exercise {exercise.id}" for exercise in exercises}
    for cell in solved.notebook.code:
        if failure := solved.observation.failures.get(cell.number):
            facts = solved.failure_facts(failure, cell)
            if cell.source in inline:
                facts["place"] = f"{inline[cell.source]}, line {failure.line or 1}"
            file = CATALOGUE if cell.source in inline else f"{REFERENCES}/{solved.notebook.name}"
            problems.append(f"{file}: {prefix}{words.failure(facts)}")
    return problems


def _reference(grader: Grader, notebook: str, solved: Run, fresh: Runner) -> Iterator[str]:
    """A second run, graded as a student's: it must earn everything, which takes the same values twice."""
    solution = solution_of(grader.course, notebook)
    graded = grader.grade({notebook: solution}, fresh)
    for exercise, result in zip(grader.exercises, graded.result.exercises, strict=True):
        for answer, outcome in zip(exercise.answers, result.answers, strict=True):
            first = solved.observation.readings.get(answer.name)
            again = graded.runs[notebook].observation.readings.get(answer.name) if graded.runs else None
            expected = grader.key.answers[exercise.id][answer.name]
            is_written_out = (answer.has_expect or answer.review) and outcome.diagnosis in _ABSENT
            if expected.fault:
                cause = f" ({first.failure.type}: {first.failure.message})" if first and first.failure else ""
                text = f"{answer.name} cannot be checked: {expected.fault}{cause}."
            elif outcome.status in ("passed", "needs_review") or is_written_out:
                continue
            elif answer.needs_reference and first and again and repr(first.value) != repr(again.value):
                text = f"{answer.name} differs between two runs. It needs a seed, in the reference and in the task."
            else:
                text = f"the reference does not earn {answer.name}. {outcome.message}"
            yield _at(grader.course, exercise, text)


def _starter(grader: Grader, notebook: str, fresh: Runner) -> Iterator[str]:
    starter = Submission(read_notebook(notebook, current_starter(grader.course, notebook)))
    if any(markers.has_solution(cell.source) for cell in starter.notebook.cells):
        yield f"{STARTERS}/{notebook} still has a solution region. Run `check build --force`."
    lines = [line for cell in starter.notebook.code for line in cell.source.split("\n")]
    asserts = [line for line in lines if line.lstrip().startswith("assert")]
    results = grader.grade({notebook: starter}, fresh).result.exercises
    for exercise, result in zip(grader.exercises, results, strict=True):
        for own in exercise.answers:
            want = grader.key.answers[exercise.id][own.name].value
            if any(mentions(line, own.name) and gives_away(line, want, own, exercise) for line in asserts):
                yield _at(
                    grader.course, exercise, f"an assert in the starter shows the answer to {own.name}. Remove it."
                )
        for answer in result.answers:
            if answer.score or answer.status in ("passed", "needs_review"):
                yield _at(grader.course, exercise, f"the starter already earns {answer.name}. Give it a placeholder.")


def _words(grader: Grader, exercise: Exercise, solved: Run) -> Iterator[str]:
    texts = [(f"hint {number}", hint) for number, hint in enumerate(exercise.hints, 1)]
    for answer in exercise.answers:
        texts += [(f"the message of mistake {n} of {answer.name}", m.say) for n, m in enumerate(answer.mistakes, 1)]
    for answer in exercise.answers:
        expected = grader.key.answers[exercise.id][answer.name]
        if expected.fault or answer.review:
            continue
        yield from _mistakes(grader, exercise, answer, solved)
        for label, text in () if answer.is_bounded else texts:
            if gives_away(text, expected.value, answer, exercise):
                yield f"{label} contains the answer to {answer.name}. Reword it."


def _mistakes(grader: Grader, exercise: Exercise, answer: Answer, solved: Run) -> Iterator[str]:
    alone = exercise.model_copy(update={"answers": (answer,)})
    for number, mistake in enumerate(answer.mistakes, 1):
        code = answer.code_of(mistake)
        label = f"mistake {number} of {answer.name} (`{code}`)"
        reading = read_mistake(code, solved.observation)
        if reading is None or reading.failure:
            cause = (
                f"{reading.failure.type}: {reading.failure.message}" if reading and reading.failure else "no such name"
            )
            yield f"{label} cannot be evaluated ({cause}). Use the solution's names, and \"'quotes'\" for text."
            continue
        made = Observation(readings={answer.name: Reading(value=reading.value)})
        verdict = grader.judge([alone], grader.as_run(Notebook(name="", cells=()), made))[exercise.id][answer.name]
        want = grader.key.answers[exercise.id][answer.name].value
        finding = diagnose(reading.value, want, answer)
        if finding is None or finding.code == "not_rounded":
            yield f"{label} does not differ from the right answer. Change it, or the data."
        elif not verdict.finding or verdict.finding.facts.get("say") != mistake.say:
            yield f"{label} does not get its own message, but: {words.message(answer.name, verdict)}"
