"""Checks on the author's hints and known mistakes."""

import itertools
from collections.abc import Iterator

from checker.answers.value import Mistake, ValueAnswer
from checker.authoring.validation.leaks import gives_away
from checker.authoring.validation.trial import Trial
from checker.catalogue.shape import Exercise
from checker.feedback import words
from checker.records.key import Expected
from checker.records.notebook import Notebook
from checker.records.observation import Observation, Reading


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
        return f"does not get its own message, but: {words.message(answer.label, verdict)}"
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
