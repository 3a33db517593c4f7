"""Turns verdicts and findings into the sentences that students read."""

import re
import string
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from checker.catalogue.answers.kinds import KINDS
from checker.judge import diagnoses
from checker.judge.diagnoses import Diagnosis, Finding, Step
from checker.judge.verdict import Verdict
from checker.kernel.observation import Failure
from checker.values.show import describe, plural, show, show_label

_BY_CAUSE = {
    "exception": "{place} stopped with {error}",
    "timeout": "{place} ran past the time limit for a cell and was stopped",
    "notebook_timeout": "the notebook reached its time limit at {place}",
    "memory": "{place} ran out of memory",
    "disk": "{place} wrote more files than the limit allows",
    "crash": "{place} crashed the kernel",
    "not_run": "the run ended at a limit before {place}",
}
_BY_EXCEPTION = {
    "SystemExit": "{place} called exit()",
    "StdinNotImplementedError": "{place} asked for input, and nobody types during a check",
}
# The end of a sentence that guesses at a cause.
_GUESS = re.compile(r"(?<=\.) [^.]*\?$|(?<=is None\.) .*")
_FORMATS = {"value": show, "label": show_label, "kind": describe}

# By a finding's code: one sentence for several answers that have it.
FOR_SEVERAL = {
    "placeholder": "Not yet: {} still have their placeholders. Replace each with your answer.",
    "not_set": "Not yet: {} are not in the notebook.",
    "not_set_yet": "Not yet: {} are not set yet. Run the cells above.",
}

# The whole table of findings: the general rows, and those that the kinds of answer add.
_GENERAL = [row for row in vars(diagnoses).values() if isinstance(row, Diagnosis)]
_OF_KINDS = [row for kind in KINDS for row in kind.diagnoses]
ROWS = (*_GENERAL, *_OF_KINDS)
DIAGNOSES = {row.code: row for row in reversed(ROWS)}  # of several rows with one code, the first


def message(label: str, verdict: Verdict) -> str:
    """What the student reads about one answer."""
    if verdict.finding is None:
        text = passed([label]) if verdict.status == "passed" else f"For review: your teacher will read {label}."
        return f"{text} {verdict.remark}" if verdict.remark else text
    if verdict.status == "fault":
        return sentence(verdict.finding, label)
    if verdict.status == "needs_review":
        return f"For review: {sentence(verdict.finding, label)}"
    if verdict.follows:
        return f"Not yet: {sentence(verdict.follows)}"
    if verdict.cause is None or not sentence(verdict.cause):
        return f"Not yet: {sentence(verdict.finding, label)}"
    return f"Not yet: {sentence(_leading_to(verdict.cause, verdict.finding), label)} {sentence(verdict.cause)}"


def _leading_to(cause: Finding, finding: Finding) -> Finding:
    """Shortens a finding that its cause follows: it need not guess, name the same line, or say "not right"."""
    shorter = [_GUESS.sub("", text).replace(", which is not right", "") for text in finding.diagnosis.sentences]
    names_line = any("{place}" in text for text in cause.diagnosis.sentences)
    facts = {
        name: fact
        for name, fact in finding.facts.items()
        if not (names_line and name == "inner" and fact == cause.place)
    }
    return replace(finding, diagnosis=replace(finding.diagnosis, sentences=shorter), facts=facts)


def sentence(finding: Finding, label: str = "") -> str:
    """The finding in words, followed by the author's advice. Without a place, it is about the answer's own code."""
    label = finding.label or label
    path = "".join(map(_as_python, finding.path))
    facts = {"it": label + path, "place": finding.place or label, **finding.facts}
    formatter = _Formatter(str(facts["place"]))
    template = next(text for text in finding.diagnosis.sentences if formatter.gaps(text) <= facts.keys())
    text = formatter.vformat(template, (), facts)
    return f"{text} {finding.advice}" if finding.advice else text


def _as_python(step: Step) -> str:
    return f".{step.label}" if step.accessor == "." else f"{step.accessor}[{show_label(step.label)}]"


class _Formatter(string.Formatter):
    """Fills in the formats that the sentences use, such as `{given:value}` and `{count:row}`."""

    def __init__(self, place: str) -> None:
        self.place = place

    def gaps(self, template: str) -> set[str]:
        return {gap for _, gap, _, _ in self.parse(template) if gap}

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "failure":
            return how_it_stopped(self.place, value)
        if format_spec in _FORMATS:
            return _FORMATS[format_spec](value)
        return plural(value, format_spec) if format_spec else str(value)


def how_it_stopped(place: str, failure: Failure) -> str:
    """A clause such as "cell 3 ran out of memory"."""
    template = _BY_EXCEPTION.get(failure.type) or _BY_CAUSE[failure.cause]
    error = f"{failure.type}: {failure.message}" if failure.message else failure.type
    return template.format(place=place, error=error).rstrip(".")


def listed(labels: Sequence[str]) -> str:
    """Joins two or more labels: "a, b and c"."""
    return f"{', '.join(labels[:-1])} and {labels[-1]}"


def passed(labels: Sequence[str]) -> str:
    """The sentence for answers that are right."""
    together = labels[0] if len(labels) == 1 else f"({', '.join(labels)})"
    return f"Check passed: {together} is right."


def name_for_teachers(code: str | None) -> str:
    """What the class report calls the mistake. It is empty for a diagnosis that explains nothing."""
    row = DIAGNOSES.get(code or "")
    return row.for_teachers if row else ""
