"""`check validate`: tries a course as it will be graded, and lists its problems.

Each check below looks at one notebook, and yields what it finds. That is a problem, unless it is a `_Remark`.
"""

import difflib
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from checker.author.build import current_starter, is_stale, require_sources
from checker.author.leaks import gives_away
from checker.author.left_in import left_in_release
from checker.author.wrong_answers import tests_that_always_pass
from checker.catalogue.answers.base import Answer
from checker.catalogue.answers.held_out import HeldOutAnswer
from checker.catalogue.answers.inputs import InputsAnswer
from checker.catalogue.answers.marked_cell import MarkedCellAnswer
from checker.catalogue.answers.plot import PlotAnswer, panels_of
from checker.catalogue.answers.test import TestAnswer
from checker.catalogue.answers.value import Mistake, ValueAnswer
from checker.catalogue.course import Course
from checker.catalogue.key import Expected, Key
from checker.catalogue.shape import SHARED_KEYS, Exercise
from checker.catalogue.tasks import tasks_of
from checker.catalogue.variants import GAP, PARAMETERS, Variant, Variants
from checker.causes.errors import about_failed_cell
from checker.grade.courses_solution import with_traces
from checker.grade.grader import Graded, Grader
from checker.grade.key import key_from
from checker.grade.leeway import with_leeway
from checker.grade.sentences import how_it_stopped, message, sentence
from checker.grade.solution import imported_libraries, marked_solution, observe_solution
from checker.grade.starters import placeholders_in, with_edits
from checker.judge import diagnoses
from checker.judge.verdict import DONE, AnswerId, Verdict
from checker.kernel.observation import Observation, Reading
from checker.kernel.question import NeverRanError
from checker.notebooks import markers
from checker.notebooks.cells import Notebook, Submission, exercise_tag
from checker.notebooks.file_names import CATALOGUE, REFERENCES, STARTERS
from checker.notebooks.layout import Layout
from checker.notebooks.names import mentions
from checker.notebooks.reading import read_notebook
from checker.run.job import Runner
from checker.run.launcher import Launcher, sandbox_if_any
from checker.run.runner import run
from checker.run.saved_runs import key_folder
from checker.values import each_leaf, is_number
from checker.values.show import plural

_NOISE_AROUND_ZERO = 1e-14
_MANY_OF_THE_ROWS = 0.5
_ASSERTION = re.compile(r"^[ \t]*assert.*", re.MULTILINE)
_ALLOWS_FOR_ABSENT_NAMES = re.compile(r"NameError|except( Exception( as \w+)?)?:|\b(globals|locals|vars|dir)\(\)")
_ABSENT = (diagnoses.NOT_SET, diagnoses.MISSPELT, diagnoses.NOT_REACHED, diagnoses.NOT_WRITTEN, diagnoses.NO_CELL)
_HOW_TO_PLACE = " Does its cell display or print anything? If so, give that cell the tag {}."
_ONLY_PRINTS = "{} tests nothing: it returns None, and what it prints is not compared. Give it `printed: true`."
_ONLY_NONE = "{} tests nothing: it returns None, as nearly any function would. Add an answer that shows what it does."


@dataclass(frozen=True)
class Validation:
    key: Key  # for the course as students get it
    problems: list[str]  # these keep the course from being released
    notes: list[str]
    summary: str
    variant_keys: dict[int, Key]  # the same for each variant, by its number


class _Remark(str):
    """Something that is worth knowing, and does no student harm."""


def validate_course(course: Course, confined: bool) -> Validation:
    """Runs every check on every notebook. A course that will be graded `confined` is tried in the sandbox, if any."""
    require_sources(course)
    checks = [
        _solution_runs,
        _solution_earns_everything,
        _solution_runs_on_second_data,
        _calls_return_something,
        _answers_have_their_own_cells,
        _starter_is_up_to_date,
        _starter_has_nothing_for_staff,
        _starter_asserts_no_answer,
        _starter_earns_nothing,
        _tests_can_fail,
        _tests_use_known_names,
        _assertions_are_split,
        _written_out_calls_are_in_the_solution,
        _every_key_has_an_effect,
        _no_value_is_noise_around_zero,
        _mistakes_get_their_messages,
        _messages_keep_answers_secret,
        _hints_are_whole,
        _parameters_are_set,
        _plots_are_fair,
        _models_are_tested,
        *([_solution_needs_nothing_outside] if confined else []),
    ]
    sandbox = sandbox_if_any([course.root, key_folder()]) if confined else None
    with Launcher(imported_libraries(course, course.catalogue.notebooks), sandbox) as launcher:
        runner = partial(run, launcher=launcher)
        key, _, found = _try(course, checks, runner)
        variant_keys: dict[int, Key] = {}
        if course.catalogue.variants and all(isinstance(text, _Remark) for text in found):
            variant_keys, in_variants = _try_variants(course, course.catalogue.variants, runner)
            found += in_variants
    problems = [text for text in found if not isinstance(text, _Remark)]
    notes = [str(text) for text in found if isinstance(text, _Remark)]

    exercises = course.catalogue.exercises
    mistakes = sum(len(a.mistakes) for exercise in exercises for a in exercise.answers if isinstance(a, ValueAnswer))
    counts = [plural(len(exercises), "exercise"), plural(mistakes, "known mistake")]
    counts += [plural(len(variant_keys), "variant")] if variant_keys else []
    summary = f"{plural(len(problems), 'problem')}." if problems else f"The course is valid: {', '.join(counts)}."
    return Validation(key, problems, notes, summary, variant_keys)


def _try(course: Course, checks: Sequence["_Check"], runner: Runner) -> tuple[Key, list["_TestedNotebook"], list[str]]:
    """Returns the key that students get, the notebooks as they are graded, and what the checks have found."""
    key, notebooks = _run_solutions(course, runner)
    whole_key, as_released = key, course.as_students_get_it()
    found = [text for tested in notebooks for check in checks for text in check(tested)]
    # Students check their work without the hidden tests and files.
    if all(isinstance(text, _Remark) for text in found) and as_released is not course:
        key, released = _run_solutions(as_released, runner)
        problems = (text for tested in released for check in _ON_THE_SOLUTION for text in check(tested))
        found += [f"Without what is hidden: {text}" for text in problems]
    if all(isinstance(text, _Remark) for text in found) and course.catalogue.explain:
        key = with_traces(key, course, whole_key, runner)
    return key, notebooks, found


def _try_variants(course: Course, variants: Variants, runner: Runner) -> tuple[dict[int, Key], list[str]]:
    """Returns each variant's key, with the answers that fail in one and those that are the same in all."""
    keys, failing_in = {}, defaultdict(list)
    first: dict[str, _TestedNotebook] = {}
    varying: set[AnswerId] = set()
    for number in variants.numbers:
        keys[number], notebooks, problems = _try(course.as_variant(number), _ON_THE_SOLUTION, runner)
        for problem in problems:
            failing_in[problem].append(number)
        for tested in notebooks:
            for exercise, answer, expected in first.setdefault(tested.name, tested).answers():
                reading = tested.first_observation.readings.get(answer.question.id)
                if reading and not expected.fault and answer.judge(reading, expected).status == "wrong":
                    varying.add((exercise.id, answer.key))

    found = []
    for problem, (number, *others) in failing_in.items():
        also = f", and in {plural(len(others), 'other')}" if others else ""
        found.append(f"{problem} That is in variant {number} ({variants.variant(number)}){also}.")
    for tested in first.values() if len(keys) > 1 and not found else ():
        for exercise, answer, _ in tested.answers():
            has_one_value = answer.needs_solution or (isinstance(answer, ValueAnswer) and answer.is_written_out)
            if has_one_value and (exercise.id, answer.key) not in varying:
                found.append(tested.note(exercise, f"{answer.label} is the same in all variants."))
    return keys, found


@dataclass(frozen=True)
class _TestedNotebook:
    """One notebook of the course, with what the checks look at. A further run is made when one first needs it."""

    name: str
    starter: Notebook  # as students would get it
    grader: Grader  # for this notebook's exercises
    first_observation: Observation  # of the solution; the key was made from it
    runner: Runner

    @property
    def course(self) -> Course:
        return self.grader.course

    @property
    def exercises(self) -> Sequence[Exercise]:
        return self.grader.exercises

    def answers(self) -> Iterator[tuple[Exercise, Answer, Expected]]:
        for exercise in self.exercises:
            for answer in exercise.answers:
                yield exercise, answer, self.grader.key.answers[exercise.id][answer.key]

    def about(self, exercise: Exercise, text: str) -> str:
        """The text, after the exercise's place in the catalogue."""
        return f"{CATALOGUE}:{self.course.line_of(exercise)}: Exercise {exercise.id}: {text}"

    def note(self, exercise: Exercise, text: str) -> _Remark:
        return _Remark(self.about(exercise, text))

    @cached_property
    def solution(self) -> Submission:
        return marked_solution(self.course, self.name, self.grader.key.layouts.get(self.name, Layout()))

    @cached_property
    def graded_solution(self) -> Graded:
        """A second run of the solution, graded as a student's would be."""
        return self.grader.grade({self.name: self.solution}, self.runner)

    @cached_property
    def graded_starter(self) -> Graded:
        return self.grader.grade({self.name: Submission(self.starter)}, self.runner)


_Check = Callable[[_TestedNotebook], Iterator[str]]


def _run_solutions(course: Course, runner: Runner) -> tuple[Key, list[_TestedNotebook]]:
    """Runs each solution, and makes the key from those runs. It is never taken from the cache."""
    notebooks = course.catalogue.notebooks
    solutions = {name: observe_solution(course, name, runner, course.supplied) for name in notebooks}
    starters = {name: read_notebook(name, current_starter(course, name)) for name in notebooks}
    placeholders = {name: placeholders_in(starters[name], notebooks[name]) for name in notebooks}
    key = with_leeway(key_from(course, solutions, course.supplied), course, solutions, runner)
    layouts = {name: with_edits(layout, starters[name]) for name, layout in key.layouts.items()}
    key = key.model_copy(update={"placeholders": placeholders, "layouts": layouts})
    graders = {name: Grader(course, [e for e in course.asked[name] if e.answers], key) for name in notebooks}
    return key, [_TestedNotebook(name, starters[name], graders[name], solutions[name], runner) for name in notebooks]


# Checks on the solution.


def _solution_runs(tested: _TestedNotebook) -> Iterator[str]:
    return _failed_cells(tested, tested.first_observation, "")


def _solution_runs_on_second_data(tested: _TestedNotebook) -> Iterator[str]:
    second_files = tested.course.second_supplied
    if second_files and not tested.first_observation.failures:
        observation = observe_solution(tested.course, tested.name, tested.runner, second_files)
        yield from _failed_cells(tested, observation, "With second_data, ")


def _failed_cells(tested: _TestedNotebook, observation: Observation, prefix: str) -> Iterator[str]:
    as_run = tested.grader.as_run(tested.solution.notebook, observation, tested.exercises)
    exercise_with_solution = {exercise.solution: exercise for exercise in tested.exercises}
    for cell in as_run.notebook.code:
        failure = as_run.observation.failures.get(cell.number)
        if failure is None:
            continue
        finding, file = about_failed_cell(cell, as_run), f"{REFERENCES}/{tested.name}"
        if exercise := exercise_with_solution.get(cell.source):
            place = f"the solution of exercise {exercise.id}, line {failure.line or 1}"
            finding, file = replace(finding, place=None).with_facts(place=place), CATALOGUE
        yield f"{file}: {prefix}{sentence(finding)}"


def _solution_needs_nothing_outside(tested: _TestedNotebook) -> Iterator[str]:
    """Finds a use of the network or of an outside file, which the sandbox refuses. It shows without one too."""
    for incident in dict.fromkeys(tested.first_observation.all_incidents):
        if incident.kind in ("network_used", "network_refused"):
            advice = "Put the file in the data folder, and list its address under `urls`."
            yield f"The solution to {tested.name} reads {incident.subject}, but grading has no network. {advice}"
        elif incident.kind == "outside_file_read":
            advice = "Put the file in the data folder."
            yield f"The solution to {tested.name} reads {incident.subject}, which grading cannot see. {advice}"


def _solution_earns_everything(tested: _TestedNotebook) -> Iterator[str]:
    """Grades a second run of the solution against the first, which also finds values that need a seed."""
    if tested.first_observation.failures:
        return
    for exercise, answer, expected in tested.answers():
        verdict = tested.graded_solution.verdicts[exercise.id][answer.key]
        if problem := _why_not_earned(tested, answer, expected, verdict):
            yield tested.about(exercise, problem)


_ON_THE_SOLUTION = (_solution_runs, _solution_earns_everything)


def _parameters_are_set(tested: _TestedNotebook) -> Iterator[str]:
    """Finds a parameter that no starter sets, and a gap in a text that is nearly a parameter's name."""
    variants, notebooks = tested.course.catalogue.variants, list(tested.course.catalogue.notebooks)
    if variants is None:
        return
    texts = [cell.source for cell in tested.starter.cells if not cell.is_code]
    texts += [text for exercise in tested.exercises for text in _texts_for_students(exercise).values()]
    for gap in dict.fromkeys(gap for text in texts for gap in GAP.findall(text) if gap not in variants.parameters):
        for name in difflib.get_close_matches(gap.casefold(), variants.parameters, 1):
            yield f"A text for {tested.name} has {{{{ {gap} }}}}, which is no parameter. Did you mean {name}?"
    for name in variants.parameters if tested.name == notebooks[0] else ():
        starters = (read_notebook(each, current_starter(tested.course, each)) for each in notebooks)
        if all(Variant(0, {name: object}, {}).in_notebook(starter) == starter for starter in starters):
            yield f"No given cell sets the parameter {name}. Set it in a cell with the tag {PARAMETERS}."


def _why_not_earned(tested: _TestedNotebook, answer: Answer, expected: Expected, verdict: Verdict) -> str | None:
    first = tested.first_observation.readings.get(answer.question.id)
    if expected.fault:
        cause = f" ({first.failure.type}: {first.failure.message})" if first and first.failure else ""
        if first and first.failure and first.failure.type == NeverRanError.__name__:
            cause = ". Call that function, give that loop something to go through, or take them out"
        advice = _HOW_TO_PLACE.format(exercise_tag(answer.exercise)) if answer.own_cell and first is None else ""
        return f"{answer.label} cannot be checked: {expected.fault}{cause}.{advice}"
    is_absent = verdict.finding is not None and verdict.finding.diagnosis in _ABSENT
    may_be_absent = not tested.solution.notebook.code if isinstance(answer, TestAnswer) else answer.is_written_out
    if verdict.status in DONE or (is_absent and may_be_absent):
        return None
    if _differs_between_runs(tested, answer):
        return f"{answer.label} differs between two runs. It needs a seed, in the reference and in the task."
    if isinstance(answer, TestAnswer) and verdict.reading and (verdict.status == "wrong" or expected.solution_fails):
        line, failure = answer.failing_line(verdict.reading, expected), verdict.reading.failure
        error = f" {how_it_stopped('It', failure)}." if failure and "AssertionError" not in failure.bases else ""
        return f"the reference does not pass {answer.label}, at its line {line}.{error}"
    return f"the reference does not earn {answer.label}. {message(answer.label, verdict)}"


def _differs_between_runs(tested: _TestedNotebook, answer: Answer) -> bool:
    second_run = tested.graded_solution.runs.get(tested.name)
    if second_run is None or not answer.needs_solution or isinstance(answer, InputsAnswer):
        return False
    first = tested.first_observation.readings.get(answer.question.id)
    second = second_run.observation.readings.get(answer.question.id)
    return first is not None and second is not None and _content(first) != _content(second)


def _content(reading: Reading) -> str:
    return repr((reading.value, reading.output, list(map(_content, reading.parts))))


# Checks on the starter.


def _starter_is_up_to_date(tested: _TestedNotebook) -> Iterator[str]:
    if is_stale(tested.course, tested.name):
        yield _Remark(f"{STARTERS}/{tested.name} is missing or out of date. Run `check build`.")


def _starter_has_nothing_for_staff(tested: _TestedNotebook) -> Iterator[str]:
    return left_in_release(tested.course, tested.name, tested.grader.key)


def _starter_asserts_no_answer(tested: _TestedNotebook) -> Iterator[str]:
    assertions = [line for cell in tested.starter.code for line in _ASSERTION.findall(cell.source)]
    for exercise, answer, expected in tested.answers():
        about_it = [line for line in assertions if answer.code and mentions(line, answer.code)]
        if isinstance(answer, ValueAnswer) and any(gives_away(a, expected.value, answer, exercise) for a in about_it):
            yield tested.about(exercise, f"an assert in the starter shows the answer to {answer.label}. Remove it.")


def _starter_earns_nothing(tested: _TestedNotebook) -> Iterator[str]:
    verdicts = tested.graded_starter.verdicts
    has_markers = any(markers.has_solution(cell.source) for cell in tested.solution.notebook.cells)
    for exercise, answer, _ in tested.answers():
        verdict, points = verdicts[exercise.id][answer.key], exercise.points_of(answer)
        is_earned = verdict.status in DONE or verdict.credit * points > 0
        is_always_read = isinstance(answer, MarkedCellAnswer) and answer.cell == "notebook"
        if not is_earned or is_always_read:
            continue
        # A test may check what was given, or that something was left alone. But an unmarked solution passes them all.
        may_be_free = isinstance(answer, TestAnswer) or not points
        looks_solved = not has_markers and all(other.status in DONE for other in verdicts[exercise.id].values())
        if looks_solved or not may_be_free:
            yield tested.about(exercise, f"the starter already earns {answer.label}. Give it a placeholder.")
        elif points and answer.names:  # without any, `_tests_can_fail` refuses it
            yield tested.note(exercise, f"the starter already passes {answer.label}, so everyone gets its points.")


# Checks that each answer, and each of its keys, does what the author must have meant.


def _calls_return_something(tested: _TestedNotebook) -> Iterator[str]:
    """Finds calls whose right value is None. That can be a real result, or the call may prepare a later one."""
    compared = {
        answer.variable
        for _, answer, expected in tested.answers()
        if isinstance(answer, ValueAnswer | TestAnswer) and not _is_call_for_none(answer, expected)
    }
    for exercise, answer, expected in tested.answers():
        if not _is_call_for_none(answer, expected):
            continue
        reading = tested.first_observation.readings[answer.question.id]
        prints = any(part.printed for part in (reading, *reading.parts))
        has_other_test = answer.variable in compared
        if prints and has_other_test:
            yield tested.note(exercise, f"{answer.label} returns None, and what it prints is not compared.")
        elif prints:
            yield tested.about(exercise, _ONLY_PRINTS.format(answer.label))
        elif not has_other_test:
            yield tested.note(exercise, _ONLY_NONE.format(answer.label))


def _is_call_for_none(answer: Answer, expected: Expected) -> bool:
    if not isinstance(answer, ValueAnswer) or not answer.question.is_call or answer.printed or expected.fault:
        return False
    results = [part.failure or part.value for part in expected.parts] or [expected.value]
    return answer.needs_solution and all(result is None for result in results)


def _written_out_calls_are_in_the_solution(tested: _TestedNotebook) -> Iterator[str]:
    """Finds a written-out answer about a name that the solution lacks. Nothing else would show a typo in it."""
    for exercise, answer, _ in tested.answers() if tested.solution.notebook.code else ():
        reading = tested.first_observation.readings.get(answer.question.id)
        absent = reading.failure.missing_name if reading and reading.failure else None
        if answer.name_is_code and answer.is_written_out and absent in answer.names:
            yield tested.note(
                exercise, f"the solution has no {absent}, so {answer.label} was not tried. Is it spelled right?"
            )


def _answers_have_their_own_cells(tested: _TestedNotebook) -> Iterator[str]:
    """Finds two exercises that ask for one name at their own cells, and were given the same cells."""
    located = tested.grader.locate(tested.solution.notebook, tested.exercises)
    first_asker: dict[tuple[str, int | None], Exercise] = {}
    for exercise, answer, _ in tested.answers():
        if answer.is_placed and answer.question.is_variable and answer.needs_solution:
            other = first_asker.setdefault((answer.code, located.at(exercise.id).after), exercise)
            if other is not exercise:
                advice = f"Give its cells in the reference the tag {exercise_tag(exercise.id)}."
                yield tested.about(
                    exercise, f"it is not clear which cells are its own, and which are {other.id}'s. {advice}"
                )


def _tests_can_fail(tested: _TestedNotebook) -> Iterator[str]:
    """Finds a test with points that no wrong answer fails. One that names no answer must at least fail the starter."""
    run = tested.graded_solution.runs.get(tested.name) if not tested.first_observation.failures else None
    always_pass = tests_that_always_pass(tested.grader, tested.solution, run, tested.runner) if run else []
    for exercise, answer, _ in tested.answers():
        is_nameless = isinstance(answer, TestAnswer) and not answer.names and exercise.points_of(answer)
        is_free = is_nameless and tested.graded_starter.verdicts[exercise.id][answer.key].status == "passed"
        if is_free or answer in always_pass:
            advice = "Assert something that only a right answer meets, or give it `points: 0`."
            yield tested.about(exercise, f"{answer.label} cannot fail: wrong answers pass it too. {advice}")


def _tests_use_known_names(tested: _TestedNotebook) -> Iterator[str]:
    """Finds a name that the solution lacks, in lines that only other answers reach.

    A test may mean to look for one, and a function that it provides may use one that is set later.
    """
    for exercise, answer, expected in tested.answers():
        if isinstance(answer, TestAnswer) and (names := answer.unknown_names(expected)):
            text = f"{answer.label} uses {', '.join(names)}, which the solution does not have. Is it spelled right?"
            may_be_meant = answer.provides or _ALLOWS_FOR_ABSENT_NAMES.search(str(answer.test))
            yield tested.note(exercise, text) if may_be_meant else tested.about(exercise, text)


def _assertions_are_split(tested: _TestedNotebook) -> Iterator[str]:
    """Finds assertions of which the kernel reports only whether they held, which a student could claim."""
    for exercise, answer, expected in tested.answers():
        if isinstance(answer, TestAnswer) and exercise.points_of(answer):
            test = answer.split(expected.unsplit)
            lines = sorted({assertion.line for assertion in test.assertions if assertion.is_only_a_truth})
            if lines or not test.assertions:
                which = f"{'lines' if len(lines) > 1 else 'line'} {', '.join(map(str, lines))} of " if lines else ""
                yield tested.note(
                    exercise, f"the student's kernel decides {which}{answer.label}, so it could be faked."
                )


def _every_key_has_an_effect(tested: _TestedNotebook) -> Iterator[str]:
    """Finds keys that change nothing. One on an exercise needs to have an effect on only one of its answers."""
    for exercise in tested.exercises:
        key = tested.grader.key.answers[exercise.id]
        if any(expected.fault for expected in key.values()):
            continue
        idle_on_exercise = exercise.model_fields_set & set(SHARED_KEYS)
        for answer in exercise.answers:
            effective = answer.effective_keys(key[answer.key])
            idle_on_exercise -= effective - answer.written_keys
            for idle in sorted(answer.written_keys - effective):
                yield tested.note(exercise, f"`{idle}` has no effect on {answer.label}. Remove it.")
        for idle in sorted(idle_on_exercise):
            yield tested.note(exercise, f"`{idle}` has no effect on any of its answers. Remove it.")


def _plots_are_fair(tested: _TestedNotebook) -> Iterator[str]:
    """Finds a plot that cannot be read, or that needs a text which its task does not mention."""
    tasks = tasks_of(tested.course, tested.name)
    for exercise, answer, expected in tested.answers():
        if not isinstance(answer, PlotAnswer) or expected.fault:
            continue
        reading = tested.first_observation.readings[answer.question.id]
        if answer.judge(reading, expected).finding:
            yield tested.note(exercise, f"{answer.label} cannot be read whole, so you will mark it by hand.")
        texts = {text for panel in panels_of(expected.value) for text in panel.texts} & set(
            expected.leeway.plot_choices
        )
        task, asked = tasks[exercise.id], {"title": "title" in texts, "labels": bool(texts & {"x label", "y label"})}
        for aspect in (aspect for aspect in answer.plot if asked.get(aspect) and task.is_understood):
            if not task.says(f"{aspect[:5]}\\w*"):
                advice = "Say so in the task, or list under `plot` what counts."
                yield tested.note(exercise, f"{answer.label} needs its {aspect}, as in the solution. {advice}")


def _models_are_tested(tested: _TestedNotebook) -> Iterator[str]:
    """Finds held-out rows that students have too, and a bound that one guess for all rows would meet."""
    for exercise, answer, expected in tested.answers():
        if not isinstance(answer, HeldOutAnswer) or expected.fault:
            continue
        if answer.is_enough(answer.baseline):
            text = f"{answer.label} passes with one guess for all rows, which scores {answer.baseline:.4g}."
            yield tested.note(exercise, f"{text} Ask for a better score.")
        for name, data in tested.course.supplied.content.items():
            if answer.share_of_rows_in(data) > _MANY_OF_THE_ROWS:
                yield tested.about(
                    exercise, f"{name} has the held-out rows of {answer.label} too. Take them out of it."
                )


def _no_value_is_noise_around_zero(tested: _TestedNotebook) -> Iterator[str]:
    """Finds a tiny number that the key takes as meant, since the solution works with such numbers."""
    for exercise, answer, expected in tested.answers():
        is_exact = isinstance(answer, ValueAnswer) and answer.tolerance is None and answer.decimals is None
        sizes = (abs(leaf) for leaf in each_leaf(expected.value) if is_number(leaf))
        if is_exact and not expected.also_right and any(0 < size < _NOISE_AROUND_ZERO for size in sizes):
            text = f"{answer.label} has a number that may be noise around zero. If so, give a tolerance."
            yield tested.note(exercise, text)


# Checks on hints and known mistakes.


def _mistakes_get_their_messages(tested: _TestedNotebook) -> Iterator[str]:
    for exercise, answer, expected in tested.answers():
        if expected.fault or not isinstance(answer, ValueAnswer):
            continue
        for number, mistake in enumerate(answer.mistakes, 1):
            if problem := _problem_with(mistake, tested, exercise, answer, expected):
                which = f"mistake {number} of {answer.label} (`{answer.code_of(mistake.value)}`)"
                yield tested.about(exercise, f"{which} {problem}")


def _problem_with(
    mistake: Mistake, tested: _TestedNotebook, exercise: Exercise, answer: ValueAnswer, expected: Expected
) -> str | None:
    reading = answer.read(mistake.value, tested.first_observation)
    if reading is None or reading.failure:
        cause = f"{reading.failure.type}: {reading.failure.message}" if reading and reading.failure else "no such name"
        return f"cannot be evaluated ({cause}). Use the solution's names, and \"'quotes'\" for text."
    rights = (expected, *expected.also_right[: len(answer.also_right)])
    if any(answer.is_right_but_for_rounding(reading.value, right.value) for right in rights):
        return "does not differ from the right answer. Change it, or the data."
    alone = [exercise.model_copy(update={"answers": (answer,)})]
    observation = Observation(readings={answer.question.id: Reading(value=reading.value)})
    as_run = tested.grader.as_run(Notebook(name=tested.name, cells=()), observation, alone)
    verdict = tested.grader.judge(alone, as_run)[exercise.id][answer.key]
    if verdict.finding is None or verdict.finding.advice != mistake.say:
        return f"does not get its own message, but: {message(answer.label, verdict)}"
    return None


def _messages_keep_answers_secret(tested: _TestedNotebook) -> Iterator[str]:
    for exercise, answer, expected in tested.answers():
        if expected.fault or not isinstance(answer, ValueAnswer) or not answer.has_one_right_value:
            continue
        for which, text in _texts_for_students(exercise).items():
            if gives_away(text, expected.value, answer, exercise):
                yield tested.about(exercise, f"{which} contains the answer to {answer.label}. Reword it.")


def _texts_for_students(exercise: Exercise) -> dict[str, str]:
    texts = {f"hint {number}": hint for number, hint in enumerate(exercise.hints, 1)}
    for answer in exercise.answers:
        for number, mistake in enumerate(answer.mistakes if isinstance(answer, ValueAnswer) else (), 1):
            texts[f"the message of mistake {number} of {answer.label}"] = mistake.say
    return texts


def _hints_are_whole(tested: _TestedNotebook) -> Iterator[str]:
    """Finds a hint that YAML has cut in two. Between square brackets, it ends an item at each comma."""
    for exercise in tested.exercises:
        for first, second in itertools.pairwise(exercise.hints):
            if first[:1].isupper() and first[-1] not in ".?!" and second[:1].islower():
                yield tested.note(exercise, f'the hint "{first}" may have been cut at a comma. Put it in quotes.')
