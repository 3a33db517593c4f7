"""What wrong answers need to join their groups: a signature, and their value and the key's as text for the teacher."""

import re

from checker.catalogue.answers.base import Answer
from checker.catalogue.answers.bounded import BoundedAnswer
from checker.catalogue.answers.choice import ChoiceAnswer
from checker.catalogue.answers.plot import PlotAnswer, panels_of
from checker.catalogue.answers.shown import meant_by
from checker.catalogue.answers.value import ValueAnswer
from checker.catalogue.key import Expected
from checker.causes.table import STEP_IS_RIGHT
from checker.grade.grader import Graded, Grader
from checker.grade.sentences import sentence
from checker.gradebook.groups import GivenValue
from checker.gradebook.signatures import signature_of
from checker.judge import diagnoses
from checker.judge.code_rules import broken_rule
from checker.judge.notebook_run import NotebookRun
from checker.judge.plots.diagnoses import RANGE, WITH_RIGHT_DATA
from checker.judge.verdict import AnswerId, Verdict
from checker.kernel.observation import Reading
from checker.teacher.value_text import SEVERAL, Part, as_text, part_that_differs
from checker.values import Node, Value, is_a, sorts_of_leaves
from checker.values.capture import capture
from checker.values.plots import in_words
from checker.values.show import show

_DECIMAL = re.compile(r"(?<![\d.])(\d+\.\d+(?:e[-+]?\d+)?)(?![\d.])")


def given_values(grader: Grader, graded: Graded) -> dict[AnswerId, GivenValue | None]:
    values = {}
    for exercise in grader.exercises:
        if run := graded.runs.get(exercise.notebook):
            for answer in exercise.answers:
                expected = grader.key.answers[exercise.id][answer.key]
                verdict = graded.verdicts[exercise.id][answer.key]
                values[exercise.id, answer.key] = _given_value(answer, expected, verdict, run)
    return values


def _given_value(answer: Answer, expected: Expected, verdict: Verdict, run: NotebookRun) -> GivenValue | None:
    """None where two answers could look equal and not be: an error, a failed test, None, or what cannot be read."""
    if isinstance(answer, PlotAnswer):
        return _given_plot(expected, verdict)
    if verdict.status not in ("wrong", "needs_review") or not isinstance(answer, ValueAnswer):
        return None
    reading, follows, waits = verdict.reading, verdict.follows, verdict.status == "needs_review"
    if reading is None or reading.failure:
        return None
    given = _shown_in(reading, expected, waits) if answer.own_output == "shown" else _value_in(reading, answer)
    is_own_value = given is reading.value
    if (leaves := sorts_of_leaves(given)) and all(leaf is None for leaf in leaves):
        return None

    # Accepting a value does not excuse a broken rule, so those who break one are a group of their own.
    breaks, part = "", part_that_differs(given, _value_in(expected, answer))
    text = as_text(given, part)
    if answer.uses or answer.avoids:
        cells = run.located.of_answer(answer.exercise, answer.key).cells if answer.own_cell else ()
        if rule := broken_rule(answer.uses, answer.avoids, answer.names, cells, run):
            breaks = f"{rule.diagnosis.for_teachers}: {rule.facts['construct']}"
    if verdict.typed_in:
        breaks = diagnoses.TYPED_IN.for_teachers
    if isinstance(answer, ChoiceAnswer):
        given = answer.choice_for(given) or given
    elif answer.printed or answer.own_output == "printed":
        given = _with_numbers_apart(given)
    signature = signature_of(Node("sequence", (given, breaks, waits, reading.is_kept)), "types" in answer.strict)
    if signature is None:
        return None
    is_mistake = any(answer.is_mistake(reading.value, mistake) for mistake in expected.mistakes)
    # The catalogue can list one value, and not all that a cell shows or that a preview stands for.
    is_one_value = is_own_value and not expected.each and all(part.is_kept for part in reading.parts)
    return GivenValue(
        *signature,
        text=f"{text}\n({breaks})" if breaks else text,
        key_text=_key_text(answer, expected, part),
        is_foreseen=is_mistake or bool(breaks),
        source=_source_of(verdict),
        is_right_step=follows is not None and follows.diagnosis is STEP_IS_RIGHT and not breaks,
        waits=waits,
        lists=answer.lists if is_one_value and not breaks else (),
    )


def _given_plot(expected: Expected, verdict: Verdict) -> GivenValue | None:
    """Wrong plots are equal if they show the same data, or if theirs is right and they lack the same thing."""
    panels = panels_of(verdict.reading.value) if verdict.reading else []
    if verdict.status != "wrong" or verdict.finding is None or not panels:
        return None
    shown: list[object] = [verdict.finding.diagnosis.code]
    if verdict.finding.diagnosis in WITH_RIGHT_DATA and verdict.finding.diagnosis is not RANGE:
        shown.append(sentence(verdict.finding))
    else:
        for panel in panels:
            shown += [
                sorted({*panel.texts}),
                *([one.kind, one.names, one.label, one.out_of_view, one.x, one.y] for one in panel.series),
            ]
    signature = signature_of(capture(shown))
    text, key_text = in_words(panels), in_words(panels_of(expected.value))
    return GivenValue(*signature, text=text, key_text=key_text, source=_source_of(verdict)) if signature else None


def _source_of(verdict: Verdict) -> AnswerId | None:
    follows = verdict.follows
    return (str(follows.facts["exercise"]), str(follows.facts["answer"])) if follows else None


def _value_in(reading: Reading | Expected, answer: ValueAnswer) -> Value:
    """All that is judged, as one value: with what was printed, and for `inputs` what each call gave."""

    def of_one(part: Reading | Expected) -> Value:
        if isinstance(part, Reading) and part.failure:
            return Node("special", (part.failure.type or part.failure.cause,), type="error")
        return Node("mapping", (part.value, part.output or None), ("gives", "prints")) if answer.printed else part.value

    return of_one(reading) if answer.gives_one_value else Node("sequence", tuple(map(of_one, reading.parts)))


def _shown_in(last: Reading, expected: Expected, waits: bool) -> Value:
    """What a cell shows last, with a preview as its table. All its values count if the verdict may rest on any."""
    others = last.parts if waits or expected.each else ()
    values = [meant_by(one, expected) for one in (*others, last)]
    values = [value for position, value in enumerate(values) if value not in values[position + 1 :]]
    return values[0] if len(values) == 1 else Node("sequence", tuple(values), type=SEVERAL)


def _with_numbers_apart(value: Value) -> Value:
    """Printed text as its words and decimal numbers, so that noise in their last digits makes no difference."""
    if is_a(value, "sequence", "mapping") and isinstance(value.items, tuple):
        return Node(value.kind, tuple(map(_with_numbers_apart, value.items)), value.labels, type=value.type)
    if not isinstance(value, str):
        return value
    parts = _DECIMAL.split(value.strip())
    return Node("sequence", tuple(float(part) if n % 2 else part for n, part in enumerate(parts)))


def _key_text(answer: ValueAnswer, expected: Expected, part: Part) -> str:
    if answer.own_output == "shown" and expected.each:
        return "\n".join(as_text(one.value) for one in (*expected.each, expected))
    if not isinstance(answer, BoundedAnswer):
        return as_text(_value_in(expected, answer), part)
    bounds = {"at least": answer.at_least, "at most": answer.at_most}
    return " and ".join(f"{words} {show(bound)}" for words, bound in bounds.items() if bound is not None)
