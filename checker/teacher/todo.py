"""What needs the teacher now: one list, in order of how many grades each item holds up."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from checker.gradebook.book import Gradebook
from checker.gradebook.tables import Group, SecondLook
from checker.judge.verdict import AnswerId
from checker.teacher.links import Links
from checker.teacher.summary import StudentSummary, Wait
from checker.values.show import plural, shorten

MAX_VALUE = 60  # characters; a longer value is shown only on its group's page
MAX_REASON = 200


class Todo(NamedTuple):
    held: int  # how many students have no final grade until it is done
    action: str
    link: str
    details: str  # code is in backticks
    exercise: str | None = None


def todo_list(book: Gradebook, students: Sequence[StudentSummary], links: Links) -> list[Todo]:
    """Of items that hold up as many grades, those about groups come first, since they can settle others."""
    waiting: dict[Wait, list[int]] = defaultdict(list)
    by_group: dict[str, dict[int, Wait]] = defaultdict(dict)
    for student in students:
        for wait in student.waits:
            if wait.group:
                by_group[wait.group].setdefault(student.id, wait)
            else:
                waiting[wait].append(student.id)
    order = list(book.assignment.answers)
    by_question: dict[AnswerId, list[Group]] = defaultdict(list)
    for group in sorted(book.rows(Group, Group.id.in_(by_group)), key=lambda group: -len(by_group[group.id])):
        by_question[group.answer_id].append(group)
    items = [_on_groups(book, by_question[id], by_group, links) for id in order if id in by_question]
    for wait in sorted(waiting, key=lambda wait: order.index(wait.answer)):
        items.append(_on_marks(book, wait, waiting[wait], links))
    items += _on_second_looks(book, students, links)
    items += _on_students(students, links)
    return sorted(items, key=lambda item: -item.held)


def _on_groups(book: Gradebook, groups: Sequence[Group], waits: dict[str, dict[int, Wait]], links: Links) -> Todo:
    """The groups of one question, of which the first is the largest."""
    group, students = groups[0], waits[groups[0].id]
    count = len(students)
    who = plural(count, "student")
    if group.is_typed_in:
        details = f"{who} {'seems' if count == 1 else 'seem'} to have typed in the right value."
    elif all(len(text) <= MAX_VALUE and not {"\n", "`"} & set(text) for text in (group.text, group.key_text)):
        details = f"{who} gave `{links.their_text(group.text, min(students))}`, and the key has `{group.key_text}`."
    else:
        details = f"{who} gave one value that is not the key's."
    held = {id for each in groups for id, wait in waits[each.id].items() if wait.holds_grade}
    what = f"{len(groups)} groups" if len(groups) > 1 else "a group"
    action = f"Decide on {what} of answers to {_called(book, group.answer_id)}"
    details = f"In the largest, {details}" if len(groups) > 1 else details
    return Todo(len(held), action, links.answer(group.answer_id, min(students)), details, group.exercise)


def _on_marks(book: Gradebook, wait: Wait, students: Sequence[int], links: Links) -> Todo:
    count, name = len(students), _called(book, wait.answer)
    if wait.reason == "flag":
        action = f"Confirm {plural(count, 'mark')} of {name}"
        details = "The answer or its worth has changed since it was marked, or it was given two marks."
        return Todo(count, action, links.flagged(wait.answer, students[0]), details, wait.answer[0])
    action = f"Mark {plural(count, 'answer')} to {name}"
    details = "" if wait.holds_grade else "It is worth no points."
    return Todo(count * wait.holds_grade, action, links.unmarked(wait.answer), details, wait.answer[0])


def _on_second_looks(book: Gradebook, students: Sequence[StudentSummary], links: Links) -> Iterator[Todo]:
    shown = {student.id for student in students}
    for look in book.rows(SecondLook, SecondLook.reply.is_(None)):
        if look.student_id in shown and look.answer_id in book.assignment.answers:
            action = f"Take a second look at {_called(book, look.answer_id)} for {links.name(look.student_id)}"
            reason = shorten(links.their_text(look.reason, look.student_id), MAX_REASON)
            yield Todo(1, action, links.own_answer(look.answer_id, look.student_id), reason, look.exercise)


def _on_students(students: Sequence[StudentSummary], links: Links) -> Iterator[Todo]:
    faults: dict[str, list[int]] = defaultdict(list)
    for student in students:
        if student.fault:
            faults[student.fault].append(student.id)
    for fault, ids in faults.items():
        who = links.name(ids[0]) + (f" and {len(ids) - 1} more" if len(ids) > 1 else "")
        yield Todo(len(ids), f"Grade {who} again", links.student(ids[0]), links.their_text(fault, ids[0]))
    for student in students:
        if student.attention:
            reasons = links.their_text(" ".join(each.message for each in student.attention), student.id)
            yield Todo(1, f"Look at {links.name(student.id)}", links.student(student.id), reasons)


def _called(book: Gradebook, id: AnswerId) -> str:
    return shorten(book.assignment.answers[id].called, MAX_VALUE)
