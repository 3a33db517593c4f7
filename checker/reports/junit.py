"""JUnit XML: a suite for each student, a case for each exercise."""

from collections import Counter
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, tostring

from checker.grade.terminal import one_line
from checker.output.student_result import StudentResult

_OUTCOMES = {"passed": None, "needs_review": "skipped", "fault": "error"}


def suite(result: StudentResult) -> str:
    student = one_line(result.student)
    outcomes = [_OUTCOMES.get(exercise.status, "failure") for exercise in result.exercises]
    counts = Counter(outcomes)
    totals = {
        "tests": len(outcomes),
        "failures": counts["failure"],
        "errors": counts["error"],
        "skipped": counts["skipped"],
    }
    root = Element("testsuite", {"name": student} | {name: str(count) for name, count in totals.items()})
    for exercise, outcome in zip(result.exercises, outcomes, strict=True):
        case = SubElement(root, "testcase", classname=student, name=one_line(exercise.heading))
        if outcome:
            lines = [one_line(text).replace("[[", "[ [") for status, text, _ in exercise.lines() if status != "passed"]
            SubElement(case, outcome, message=lines[0]).text = "\n".join(lines)  # GitLab shows only the text
    return tostring(root, encoding="unicode")


def document(suites: Iterable[str]) -> str:
    return "\n".join(['<?xml version="1.0" encoding="utf-8"?>', "<testsuites>", *suites, "</testsuites>", ""])
