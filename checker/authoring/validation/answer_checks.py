"""Checks that each answer, and each of its keys, does what the author must have meant."""

from collections.abc import Iterator

from checker.answers.base import Answer
from checker.answers.value import ValueAnswer
from checker.authoring.validation.trial import Trial
from checker.catalogue.entries import SHARED_KEYS
from checker.catalogue.shape import Exercise
from checker.records.key import Expected
from checker.syntax.names import roots
from checker.values import is_number, leaves

_NOISE_AROUND_ZERO = 1e-14
_ONLY_PRINTS = (
    "{} tests nothing: it returns None, and what it prints is not compared. Let the function return its result."
)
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
        if answer.is_written_out and absent in roots(answer.code):
            yield trial.about(
                exercise, f"the solution has no {absent}, so {answer.label} was not tried. Is it spelled right?"
            )


def _calls_for_none(trial: Trial) -> Iterator[tuple[Exercise, Answer]]:
    return ((exercise, answer) for exercise, answer, expected in trial.answers() if _is_call_for_none(answer, expected))


def _prints(trial: Trial, answer: Answer) -> bool:
    return trial.first_observation.readings[answer.question.id].printed


def _has_other_test(trial: Trial, answer: Answer) -> bool:
    """Whether another answer compares a value from the same function or object."""
    others = ((other, expected) for _, other, expected in trial.answers() if other.variable == answer.variable)
    return any(isinstance(other, ValueAnswer) and not _is_call_for_none(other, expected) for other, expected in others)


def _is_call_for_none(answer: Answer, expected: Expected) -> bool:
    return answer.needs_solution and not answer.question.is_variable and not expected.fault and expected.value is None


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
