"""What `check grade` says: in the terminal, as JSON, and to GitHub Actions."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TextIO

from rich.text import Text

from checker.grade import github
from checker.grade.result import points
from checker.grade.terminal import line
from checker.gradebook.groups import ShownGroup
from checker.gradebook.names import some_names
from checker.gradebook.sheet import CSV_NAME
from checker.teacher.publish import REPORT, SIMILAR
from checker.teacher.summary import ClassSummary, NeedsLook
from checker.values.show import plural, shorten

MAX_LISTED = 15
MAX_GROUPS = 5  # each takes four lines
MAX_QUOTED = 160
_HEADINGS = {
    "passed": "Passed",
    "needs_review": "Review",
    "wrong": "Wrong",
    "error": "Error",
    "not_attempted": "Not tried",
}


def terminal_lines(summary: ClassSummary) -> Iterator[Text]:
    """Students may be able to read a workflow's log, so there it has no values and no hidden answer's name."""
    if not os.environ.get("GITHUB_ACTIONS"):
        return _lines(summary, with_values=True)
    lines = _lines(summary, with_values=False)
    return (Text(_without_hidden_names(text.plain, summary), text.style) for text in lines)


def _lines(summary: ClassSummary, with_values: bool) -> Iterator[Text]:
    if summary.undecided:
        yield from _on_groups(summary.undecided, with_values)
        yield Text()
    rows = [["", *_HEADINGS.values()], *_exercise_rows(summary)]
    width = max(len(row[0]) for row in rows)
    for exercise, *counts in rows:
        cells = [count.rjust(len(heading)) for count, heading in zip(counts, _HEADINGS.values(), strict=True)]
        yield line("  ".join([exercise.ljust(width), *cells]), "" if exercise else "bold")
    yield Text()
    yield from _on_students(summary)
    if summary.ignored:
        names = ", ".join(summary.ignored)
        yield line(f"Not graded, because they are not a student's notebook, folder or zip: {names}.", "yellow")
    if summary.left_out:
        yield line(f"The scores leave out these exercises: {some_names(summary.left_out)}.", "yellow")
    yield from (line(note, "yellow") for note in summary.notes)
    if summary.waiting:
        where = f"`check mark {summary.out}`, or in {summary.out / CSV_NAME}"
        yield line(f"To read and mark with {where}: {plural(summary.waiting, 'answer')}.", "cyan")
    if summary.similar:
        yield line(f"Similar work: {plural(len(summary.similar), 'group')}, in {summary.out / SIMILAR}.", "yellow")
    yield line(f"{_head_count(summary)}. Open {summary.out / REPORT}.", "bold")


def _on_groups(groups: Sequence[ShownGroup], with_values: bool) -> Iterator[Text]:
    yield line(f"Decide first: {plural(len(groups), 'group')} of equal answers.", "bold red")
    for shown in groups[:MAX_GROUPS]:
        yield line(f"  Exercise {shown.asked.exercise}, {shown.asked.called}: {shown.headline}", "red")
        if with_values and not shown.group.is_typed_in:
            texts = {"They have": shown.group.text, "The key has": shown.group.key_text, "We found": shown.message}
            for words, text in texts.items():
                in_one_line = "; ".join(" ".join(part.split()) for part in text.split("\n"))
                yield line(f"    {words:<11} {shorten(in_one_line, MAX_QUOTED)}")
    if len(groups) > MAX_GROUPS:
        yield line(f"  The report lists {len(groups) - MAX_GROUPS} more.", "red")


def _on_students(summary: ClassSummary) -> Iterator[Text]:
    looks = sorted(summary.need_a_look, key=lambda look: look.who.status == "graded")
    for who, remarks in looks[:MAX_LISTED]:
        yield line(f"Look at {who.name}: {'; '.join(remark.rstrip('.') for remark in remarks)}.", "yellow")
    if len(looks) > MAX_LISTED:
        yield line(f"{len(looks) - MAX_LISTED} more need a look. The report lists them.", "yellow")

    students = summary.need_attention
    if students:
        yield line(f"Needs attention: {plural(len(students), 'student')} may have lost points by accident.", "bold red")
    for who in students[:MAX_LISTED]:
        yield line(f"  {who.name}: {' '.join(each.message for each in who.attention)}", "red")
    if len(students) > MAX_LISTED:
        yield line(f"  The report lists {len(students) - MAX_LISTED} more.", "red")


def _head_count(summary: ClassSummary) -> str:
    """Such as "30 students: 29 graded, 1 missing"."""
    statuses = Counter(student.status for student in summary.students)
    counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    return f"{plural(len(summary.students), 'student')}: {counts}"


def _exercise_rows(summary: ClassSummary) -> list[list[str]]:
    rows = []
    for tally in summary.exercises.values():
        rows.append([tally.heading, *(str(tally.statuses[status]) for status in _HEADINGS)])
    return rows


def json_document(summary: ClassSummary) -> dict[str, object]:
    students = [
        {
            "student": who.name,
            "status": who.status,
            "score": None if who.score is None else round(who.score, 4),
            "max_score": who.max_score,
            "is_final": who.is_final,
            "attention": [attention.model_dump() for attention in who.attention],
        }
        for who in summary.students
    ]
    exercises = [{"id": id, "statuses": dict(tally.statuses)} for id, tally in summary.exercises.items()]
    undecided = [
        {
            "exercise": shown.asked.exercise,
            "answer": shown.asked.name,
            "reason": "flagged" if shown.mark.flag else "typed_in" if shown.group.is_typed_in else "disputed",
            "value": shown.group.text or None,
            "key": shown.group.key_text or None,
            "attempted": shown.turnout.attempted,
            "passed": shown.turnout.passed,
            "students": [who.name for who in summary.students_in(shown)],
        }
        for shown in summary.undecided
    ]
    return {
        "format": 1,
        "undecided": undecided,
        "students": students,
        "exercises": exercises,
        "ignored": list(summary.ignored),
        "left_out": summary.left_out,
        "notes": summary.notes,
    }


def to_github(summary: ClassSummary, stream: TextIO) -> None:
    students = [(who.name, who.status, f"{points(who.score)} / {points(who.max_score)}") for who in summary.students]
    by_exercise = github.table(["Exercise", *_HEADINGS.values()], _exercise_rows(summary))
    by_student = github.table(["Student", "Status", "Points"], students)
    github.summarise(_head_count(summary), by_exercise + by_student)
    if summary.undecided:
        found = [f"Exercise {each.asked.exercise}: {each.headline}" for each in summary.undecided[:MAX_LISTED]]
        github.annotate(stream, "warning", "Grades wait for the teacher's decision", found)
    looks = [NeedsLook(who, [each.message for each in who.attention]) for who in summary.need_attention]
    looks += summary.need_a_look
    looks.sort(key=lambda look: look.who.status != "fault")
    for look in looks[: github.MAX_ANNOTATIONS]:
        level = "error" if look.who.status == "fault" else "warning"
        github.annotate(stream, level, look.who.name, [_without_hidden_names(text, summary) for text in look.remarks])


def _without_hidden_names(text: str, summary: ClassSummary) -> str:
    """A hidden answer's name may be its call, with the input."""
    hidden = [answer for answer in summary.assignment.answers.values() if answer.is_hidden]
    names = {name for answer in hidden for name in (answer.name, answer.called)}
    for name in sorted(names, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "a hidden check", text)
    return text
