"""Colour on a terminal, plain text in a pipe, and never a control sequence from a user's text."""

import json
import os
import re
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from checker.feedback.result import Result, points
from checker.records.verdict import DONE, Status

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
    """Safe for a terminal, for XML and for a CI log."""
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


def result_lines(result: Result) -> Iterator[Text]:
    several = len(result.exercises) > 1
    for exercise in result.exercises:
        if several:
            yield line(exercise.heading, "bold")
        messages = [(status, text) for status, text, _ in exercise.lines()]
        if several and all(
            answer.diagnosis in ("placeholder", "not_set", "no_notebook") for answer in exercise.answers
        ):
            messages = [("not_attempted", "Not attempted.")]
        yield from (line("  " * several + text, STYLES[status]) for status, text in messages)
    yield from (line(f"Note: {note}", "dim") for note in result.notes)
    if several:
        done = sum(exercise.status in DONE for exercise in result.exercises)
        score = "no score" if result.score is None else f"{points(result.score)} of {points(result.max_score)} points"
        waiting = sum(a.max_score for e in result.exercises for a in e.answers if a.status == "needs_review")
        review = f", and {points(waiting)} more waiting for review" if waiting else ""
        yield Text()
        yield line(f"{done} of {len(result.exercises)} exercises done: {score}{review}.", "bold")
