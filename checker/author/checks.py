"""Checks that each answer, and each of its keys, does what the author must have meant.

Checks on the course's own solution.

Whether a hint or a message gives the answer away.

Checks on the author's hints and known mistakes.

Checks on what students are handed.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from checker.author.build import is_stale
from checker.author.trial import Trial
from checker.catalogue.answers.base import Answer
from checker.catalogue.answers.choice import ChoiceAnswer
from checker.catalogue.answers.marked_cell import MarkedCellAnswer
from checker.catalogue.answers.test import HIDDEN, TestAnswer
from checker.catalogue.answers.value import Mistake, ValueAnswer
from checker.catalogue.key import Expected
from checker.catalogue.shape import SHARED_KEYS, Exercise
from checker.catalogue.starters import StarterCell, starter_cells
from checker.causes.errors import about_failed_cell
from checker.grade.sentences import message, sentence
from checker.judge import diagnoses
from checker.judge.notebook_run import NotebookRun
from checker.judge.verdict import DONE, Verdict
from checker.kernel.observation import Observation, Reading
from checker.notebooks import markers
from checker.notebooks.cells import Notebook, exercise_tag
from checker.notebooks.course_folder import CATALOGUE, REFERENCES, STARTERS
from checker.notebooks.markers import signs_of_staff_lines, within
from checker.notebooks.names import mentions
from checker.values import Value, is_number, leaves

_NOISE_AROUND_ZERO = 1e-14
_ONLY_PRINTS = "{} tests nothing: it returns None, and what it prints is not compared. Give it `printed: true`."
_ONLY_NONE = "{} tests nothing: it returns None, as nearly any function would. Add an answer that shows what it does."


def no_call_only_prints(trial: Trial) -> Iterator[str]:
    for exercise, answer in _calls_for_none(trial):
        if _prints(trial, answer) and not _has_other_test(trial, answer):
            yield trial.about(exercise, _ONLY_PRINTS.format(answer.label))


def calls_return_something(trial: Trial) -> Iterator[str]:
    """These are only worth a note. None can be a real result, or the call may be there to prepare a later one."""
    for exercise, answer in _calls_for_none(trial):
        prints, has_other_test = _prints(trial, answer), _has_other_test(trial, answer)
        if prints and has_other_test:
            yield trial.about(exercise, f"{answer.label} returns None, and what it prints is not compared.")
        elif not prints and not has_other_test:
            yield trial.about(exercise, _ONLY_NONE.format(answer.label))


def written_out_calls_are_in_the_solution(trial: Trial) -> Iterator[str]:
    """Nothing else would show a slip in such a call's name."""
    for exercise, answer, _ in trial.answers() if trial.solution.notebook.code else ():
        reading = trial.first_observation.readings.get(answer.question.id)
        absent = reading.failure.missing_name if reading and reading.failure else None
        if answer.name_is_code and answer.is_written_out and absent in answer.names:
            yield trial.about(
                exercise, f"the solution has no {absent}, so {answer.label} was not tried. Is it spelled right?"
            )


def _calls_for_none(trial: Trial) -> Iterator[tuple[Exercise, Answer]]:
    return ((exercise, answer) for exercise, answer, expected in trial.answers() if _is_call_for_none(answer, expected))


def _prints(trial: Trial, answer: Answer) -> bool:
    reading = trial.first_observation.readings[answer.question.id]
    return any(part.printed for part in (reading, *reading.parts))


def _has_other_test(trial: Trial, answer: Answer) -> bool:
    """Whether another answer compares a value from the same function or object."""
    others = ((other, expected) for _, other, expected in trial.answers() if other.variable == answer.variable)
    return any(
        isinstance(other, ValueAnswer | TestAnswer) and not _is_call_for_none(other, expected)
        for other, expected in others
    )


def _is_call_for_none(answer: Answer, expected: Expected) -> bool:
    if not isinstance(answer, ValueAnswer) or not answer.question.is_call or answer.printed or expected.fault:
        return False
    results = [part.failure or part.value for part in expected.parts] or [expected.value]
    return answer.needs_solution and all(result is None for result in results)


def answers_have_their_own_cells(trial: Trial) -> Iterator[str]:
    """Two exercises that ask for one name at their cells must not have been given the same cells."""
    located = trial.grader.locate(trial.solution.notebook, trial.exercises)
    first_asker: dict[tuple[str, int | None], Exercise] = {}
    for exercise, answer, _ in trial.answers():
        if answer.is_placed and answer.question.is_variable and answer.needs_solution:
            other = first_asker.setdefault((answer.code, located.at(exercise.id).after), exercise)
            if other is not exercise:
                advice = f"Give its cells in the reference the tag {exercise_tag(exercise.id)}."
                yield trial.about(
                    exercise, f"it is not clear which cells are its own, and which are {other.id}'s. {advice}"
                )


def assertions_are_split(trial: Trial) -> Iterator[str]:
    """Of these the kernel reports only whether they held, which a determined student could claim."""
    for exercise, answer, expected in trial.answers():
        if isinstance(answer, TestAnswer) and exercise.points_of(answer):
            test = answer.split(expected.unsplit)
            lines = sorted({assertion.line for assertion in test.assertions if assertion.is_only_a_truth})
            if lines or not test.assertions:
                which = f"{'lines' if len(lines) > 1 else 'line'} {', '.join(map(str, lines))} of " if lines else ""
                yield trial.about(
                    exercise, f"the student's kernel decides {which}{answer.label}, so it could be faked."
                )


def every_key_has_an_effect(trial: Trial) -> Iterator[str]:
    """A key on an exercise needs to have an effect on only one of its answers."""
    for exercise in trial.exercises:
        key = trial.grader.key.answers[exercise.id]
        if any(expected.fault for expected in key.values()):
            continue
        idle_on_exercise = exercise.model_fields_set & set(SHARED_KEYS)
        for answer in exercise.answers:
            effective = answer.effective_keys(key[answer.key])
            idle_on_exercise -= effective - answer.written_keys
            for idle in sorted(answer.written_keys - effective):
                yield trial.about(exercise, f"`{idle}` has no effect on {answer.label}. Remove it.")
        for idle in sorted(idle_on_exercise):
            yield trial.about(exercise, f"`{idle}` has no effect on any of its answers. Remove it.")


def no_value_is_noise_around_zero(trial: Trial) -> Iterator[str]:
    for exercise, answer, expected in trial.answers():
        is_exact = isinstance(answer, ValueAnswer) and answer.tolerance is None and answer.decimals is None
        if is_exact and any(is_number(n) and 0 < abs(n) < _NOISE_AROUND_ZERO for n in leaves(expected.value)):
            text = f"{answer.label} has a number that may be noise around zero. If so, give a tolerance."
            yield trial.about(exercise, text)


_ABSENT = (diagnoses.NOT_SET, diagnoses.MISSPELT, diagnoses.NOT_REACHED, diagnoses.NOT_WRITTEN, diagnoses.NO_CELL)
_HOW_TO_PLACE = " Does its cell display or print anything? If so, give that cell the tag {}."


def solution_runs_without_errors(trial: Trial) -> Iterator[str]:
    yield from _failed_cells(trial, trial.first_run, "")


def solution_runs_on_second_data(trial: Trial) -> Iterator[str]:
    if not trial.first_observation.failures and trial.run_on_second_data:
        yield from _failed_cells(trial, trial.run_on_second_data, "With second_data, ")


def _failed_cells(trial: Trial, run: NotebookRun, prefix: str) -> Iterator[str]:
    exercise_with_solution = {exercise.solution: exercise for exercise in trial.exercises}
    for cell in run.notebook.code:
        failure = run.observation.failures.get(cell.number)
        if failure is None:
            continue
        finding, file = about_failed_cell(cell, run), f"{REFERENCES}/{trial.notebook}"
        if exercise := exercise_with_solution.get(cell.source):
            place = f"the solution of exercise {exercise.id}, line {failure.line or 1}"
            finding, file = replace(finding, place=None).with_facts(place=place), CATALOGUE
        yield f"{file}: {prefix}{sentence(finding)}"


def solution_needs_nothing_outside(trial: Trial) -> Iterator[str]:
    """The sandbox has no network, and no file that is not the course's. This shows even where it cannot be tried."""
    for incident in dict.fromkeys(trial.first_observation.all_incidents):
        if incident.kind in ("network_used", "network_refused"):
            advice = "Put the file in the data folder, and list its address under `urls`."
            yield f"The solution to {trial.notebook} reads {incident.subject}, but grading has no network. {advice}"
        elif incident.kind == "outside_file_read":
            advice = "Put the file in the data folder."
            yield f"The solution to {trial.notebook} reads {incident.subject}, which grading cannot see. {advice}"


def solution_earns_everything(trial: Trial) -> Iterator[str]:
    """On a second run, which takes the same values twice."""
    if trial.first_observation.failures:
        return
    for exercise, answer, expected in trial.answers():
        verdict = trial.graded_solution.verdicts[exercise.id][answer.key]
        if problem := _why_not_earned(trial, answer, expected, verdict):
            yield trial.about(exercise, problem)


def _why_not_earned(trial: Trial, answer: Answer, expected: Expected, verdict: Verdict) -> str | None:
    first = trial.first_observation.readings.get(answer.question.id)
    if expected.fault:
        cause = f" ({first.failure.type}: {first.failure.message})" if first and first.failure else ""
        advice = _HOW_TO_PLACE.format(exercise_tag(answer.exercise)) if answer.own_cell and first is None else ""
        return f"{answer.label} cannot be checked: {expected.fault}{cause}.{advice}"
    is_absent = verdict.finding is not None and verdict.finding.diagnosis in _ABSENT
    may_be_absent = not trial.solution.notebook.code if answer.question.kind == "test" else answer.is_written_out
    if verdict.status in DONE or (is_absent and may_be_absent):
        return None
    if _differs_between_runs(trial, answer):
        return f"{answer.label} differs between two runs. It needs a seed, in the reference and in the task."
    if isinstance(answer, TestAnswer) and verdict.reading and verdict.status == "wrong":
        return (
            f"the reference does not pass {answer.label}, at its line {answer.failing_line(verdict.reading, expected)}."
        )
    return f"the reference does not earn {answer.label}. {message(answer.label, verdict)}"


def _differs_between_runs(trial: Trial, answer: Answer) -> bool:
    second_run = trial.graded_solution.runs.get(trial.notebook)
    if second_run is None or not answer.needs_solution or answer.question.kind == "inputs":
        return False
    first = trial.first_observation.readings.get(answer.question.id)
    second = second_run.observation.readings.get(answer.question.id)
    return first is not None and second is not None and _content(first) != _content(second)


def _content(reading: Reading) -> str:
    return repr((reading.value, reading.output, list(map(_content, reading.parts))))


_NUMBER = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?|\.\d+)(\s?%)?(?!\w)")
_THOUSANDS_MARK = re.compile(r"(?<=\d),(?=\d{3}\b)")
_RANGE_OF_A_SHARE = re.compile(r"\b(between 0 and|from 0 to) 1\b(?!\.\d)", re.IGNORECASE)


def gives_away(text: str, right: Value, answer: ValueAnswer, exercise: Exercise) -> bool:
    """Whether the text holds every number and word of the right value that the task does not give itself."""
    if isinstance(answer, ChoiceAnswer):
        return _singles_out_choice(text, right, answer)
    task = f"{exercise.title} {exercise.task} {answer.code}"
    secrets = [leaf for leaf in leaves(right) if _is_secret(leaf, task)]
    return bool(secrets) and all(_contains(text, leaf) for leaf in secrets)


def _singles_out_choice(text: str, right: Value, answer: ChoiceAnswer) -> bool:
    """A text that names all the choices tells nothing."""
    named = {choice for choice in answer.choices if _contains_words(text, choice)}
    return {answer.choice_for(leaf) for leaf in leaves(right)} <= named and named != set(answer.choices)


def _is_secret(leaf: Value, task: str) -> bool:
    """A word or a whole number that the task uses is no secret, even where it equals the answer."""
    if is_number(leaf):
        return leaf % 1 != 0 or not _contains(task, leaf)
    return isinstance(leaf, str) and bool(leaf.strip()) and not _contains(task, leaf)


def _contains(text: str, leaf: Value) -> bool:
    if not is_number(leaf):
        return _contains_words(text, str(leaf))
    numbers = _NUMBER.findall(_THOUSANDS_MARK.sub("", _RANGE_OF_A_SHARE.sub("", text)))
    return abs(leaf) < 1e300 and any(_stands_for(digits, bool(percent), abs(leaf)) for digits, percent in numbers)


def _stands_for(digits: str, is_percentage: bool, number: float) -> bool:
    """A rounded number counts too, if it has at least two digits that say something: 0.46 and 46% for 0.457."""
    decimals = len(digits.partition(".")[2])
    is_precise = len(digits.replace(".", "").lstrip("0")) >= 2 and (decimals > 0 or is_percentage)
    margin = 0.5 * 10**-decimals if is_precise else 0
    return abs(float(digits) - number * (100 if is_percentage else 1)) <= margin + 1e-12 * number


def _contains_words(text: str, words: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text, re.IGNORECASE) is not None


def mistakes_get_their_messages(trial: Trial) -> Iterator[str]:
    for exercise, answer, expected in trial.answers():
        if expected.fault or not isinstance(answer, ValueAnswer):
            continue
        for number, mistake in enumerate(answer.mistakes, 1):
            if problem := _problem_with(mistake, trial, exercise, answer, expected):
                which = f"mistake {number} of {answer.label} (`{answer.code_of(mistake)}`)"
                yield trial.about(exercise, f"{which} {problem}")


def _problem_with(
    mistake: Mistake, trial: Trial, exercise: Exercise, answer: ValueAnswer, expected: Expected
) -> str | None:
    reading = answer.read_mistake(mistake, trial.first_observation)
    if reading is None or reading.failure:
        cause = f"{reading.failure.type}: {reading.failure.message}" if reading and reading.failure else "no such name"
        return f"cannot be evaluated ({cause}). Use the solution's names, and \"'quotes'\" for text."
    if answer.is_right_but_for_rounding(reading.value, expected.value):
        return "does not differ from the right answer. Change it, or the data."
    alone = [exercise.model_copy(update={"answers": (answer,)})]
    observation = Observation(readings={answer.question.id: Reading(value=reading.value)})
    run = trial.grader.as_run(Notebook(name=trial.notebook, cells=()), observation, alone)
    verdict = trial.grader.judge(alone, run)[exercise.id][answer.key]
    if verdict.finding is None or verdict.finding.advice != mistake.say:
        return f"does not get its own message, but: {message(answer.label, verdict)}"
    return None


def messages_keep_answers_secret(trial: Trial) -> Iterator[str]:
    for exercise, answer, expected in trial.answers():
        if expected.fault or not isinstance(answer, ValueAnswer) or not answer.has_one_right_value:
            continue
        for which, text in _texts_for_students(exercise).items():
            if gives_away(text, expected.value, answer, exercise):
                yield trial.about(exercise, f"{which} contains the answer to {answer.label}. Reword it.")


def hints_are_whole(trial: Trial) -> Iterator[str]:
    """Between square brackets, YAML ends an item at each comma."""
    for exercise in trial.grader.exercises:
        for first, second in itertools.pairwise(exercise.hints):
            if first[:1].isupper() and first[-1] not in ".?!" and second[:1].islower():
                yield trial.about(exercise, f'the hint "{first}" may have been cut at a comma. Put it in quotes.')


def _texts_for_students(exercise: Exercise) -> dict[str, str]:
    texts = {f"hint {number}": hint for number, hint in enumerate(exercise.hints, 1)}
    for answer in exercise.answers:
        for number, mistake in enumerate(answer.mistakes if isinstance(answer, ValueAnswer) else (), 1):
            texts[f"the message of mistake {number} of {answer.label}"] = mistake.say
    return texts


_ASSERTION = re.compile(r"^[ \t]*assert.*", re.MULTILINE)
_MIN_SECRET_CHARACTERS = 12


def starter_has_no_solution(trial: Trial) -> Iterator[str]:
    if any(markers.has_solution(cell.source) for cell in trial.starter.cells):
        yield f"{STARTERS}/{trial.notebook} still has a solution region. Run `check build --force`."


def starter_has_nothing_for_staff(trial: Trial) -> Iterator[str]:
    """By its markers, or by its text, which shows in a starter that someone has taken the markers out of."""
    secrets = dict(_secret_texts(trial))
    for cell in trial.starter.cells:
        text = _squeezed(cell.source)
        copied = (what for secret, what in secrets.items() if secret in text)
        if what := next(signs_of_staff_lines(cell.source), None) or next(copied, None):
            advice = "Take it out, or run `check build --force`."
            yield f"{STARTERS}/{trial.notebook} has {what} in its cell {cell.number}. {advice}"


def _secret_texts(trial: Trial) -> Iterator[tuple[str, str]]:
    """What `check build` would hand out as well is no secret."""
    cells = starter_cells(trial.course, trial.notebook)
    handed_out = _squeezed("".join(cell.part.source for cell in cells))
    for texts, what in ((_solutions_in(cells), "a solution"), (_hidden_assertions(trial), "a hidden test")):
        for text in map(_squeezed, texts):
            if len(text) >= _MIN_SECRET_CHARACTERS and text not in handed_out:
                yield text, what


def _solutions_in(cells: Sequence[StarterCell]) -> Iterator[str]:
    for cell in cells:
        if markers.has_solution(cell.solution):
            yield from (region.text for region in markers.regions(cell.solution) if region.is_solution)


def _hidden_assertions(trial: Trial) -> Iterator[str]:
    for _, answer, _ in trial.answers():
        if isinstance(answer, TestAnswer):
            hidden = str(answer.test) if answer.hidden else within(HIDDEN, str(answer.test))
            yield from (line for line in hidden.split("\n") if "assert" in line)


def _squeezed(text: str) -> str:
    return "".join(text.split())


def starter_asserts_no_answer(trial: Trial) -> Iterator[str]:
    assertions = [line for cell in trial.starter.code for line in _ASSERTION.findall(cell.source)]
    for exercise, answer, expected in trial.answers():
        about_it = [line for line in assertions if answer.code and mentions(line, answer.code)]
        if isinstance(answer, ValueAnswer) and any(gives_away(a, expected.value, answer, exercise) for a in about_it):
            yield trial.about(exercise, f"an assert in the starter shows the answer to {answer.label}. Remove it.")


def starter_earns_nothing(trial: Trial) -> Iterator[str]:
    for exercise, answer in _earned_by_starter(trial):
        if not _may_be_free(trial, exercise, answer):
            yield trial.about(exercise, f"the starter already earns {answer.label}. Give it a placeholder.")


def starter_passes_no_test(trial: Trial) -> Iterator[str]:
    for exercise, answer in _earned_by_starter(trial):
        if _may_be_free(trial, exercise, answer) and exercise.points_of(answer):
            yield trial.about(exercise, f"the starter already passes {answer.label}, so everyone gets its points.")


def _earned_by_starter(trial: Trial) -> Iterator[tuple[Exercise, Answer]]:
    for exercise, answer, _ in trial.answers():
        verdict = trial.graded_starter.verdicts[exercise.id][answer.key]
        is_always_read = isinstance(answer, MarkedCellAnswer) and answer.cell == "notebook"
        if (verdict.status in DONE or verdict.credit * exercise.points_of(answer) > 0) and not is_always_read:
            yield exercise, answer


def _may_be_free(trial: Trial, exercise: Exercise, answer: Answer) -> bool:
    """A test may check what was given, or that something was left alone. But an unmarked solution passes them all."""
    has_markers = any(markers.has_solution(cell.source) for cell in trial.solution.notebook.cells)
    verdicts = trial.graded_starter.verdicts[exercise.id].values()
    is_a_test_or_unscored = isinstance(answer, TestAnswer) or not exercise.points_of(answer)
    return is_a_test_or_unscored and (has_markers or any(verdict.status not in DONE for verdict in verdicts))


def starter_is_up_to_date(trial: Trial) -> Iterator[str]:
    if is_stale(trial.course, trial.notebook):
        yield f"{STARTERS}/{trial.notebook} is missing or out of date. Run `check build`."
