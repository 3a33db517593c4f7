"""Colour on a terminal, plain text in a pipe, and never a control sequence from a user's text."""

import json
import os
import re
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from checker.grade.result import CheckResult, ExerciseResult, points
from checker.judge.verdict import DONE, Status

STYLES: dict[Status, str] = {
    "passed": "green",
    "wrong": "red",
    "error": "red",
    "not_attempted": "yellow",
    "needs_review": "cyan",
    "fault": "magenta",
}
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def one_line(text: str) -> str:
    """Spell out control characters, so that the text is safe in a terminal, in XML and in a CI log."""
    text = _CONTROLS.sub(lambda found: " " if found[0].isspace() else ascii(found[0]).strip("'"), text)
    text = text.replace("##[", "## [")  # GitHub's runner obeys this anywhere in a line
    return re.sub(":(?=:)", ": ", text) if os.environ.get("GITHUB_ACTIONS") else text


def line(text: str, style: str = "") -> Text:
    return Text(one_line(text), style)


def say(*lines: str | Text, error: bool = False) -> None:
    console = Console(stderr=error, soft_wrap=True)
    for text in lines:
        console.print(text if isinstance(text, Text) else line(text))


def say_json(document: object) -> None:
    print(json.dumps(document, indent=2).replace("##[", "#\\u0023["))


def result_lines(result: CheckResult) -> Iterator[Text]:
    """What a student reads after a check. Several exercises get headings and a total."""
    notes = [line(f"Note: {note}", "dim") for note in result.notes]
    if len(result.exercises) == 1:
        yield from (line(text, STYLES[status]) for status, text, _ in result.exercises[0].lines())
        yield from notes
        return
    for exercise in result.exercises:
        yield from _exercise_lines(exercise)
    yield from notes
    if result.exercises:
        yield Text()
        yield line(_total(result), "bold")


def _exercise_lines(exercise: ExerciseResult) -> Iterator[Text]:
    yield line(exercise.heading, "bold")
    if all(answer.diagnosis in ("placeholder", "not_set", "no_notebook") for answer in exercise.answers):
        yield line("  Not attempted.", STYLES["not_attempted"])
    else:
        yield from (line(f"  {text}", STYLES[status]) for status, text, _ in exercise.lines())


def _total(result: CheckResult) -> str:
    done = sum(exercise.status in DONE for exercise in result.exercises)
    score = "no score" if result.score is None else f"{points(result.score, 2)} of {points(result.max_score, 2)} points"
    answers = [answer for exercise in result.exercises for answer in exercise.answers]
    waiting = sum(answer.max_score for answer in answers if answer.status == "needs_review")
    review = f", and {points(waiting, 2)} more waiting for review" if waiting else ""
    return f"{done} of {len(result.exercises)} exercises done: {score}{review}."
