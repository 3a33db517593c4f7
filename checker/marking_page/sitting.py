"""The answers that are on the screen, with their mark, and the ways to change it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from checker.errors import Unusable
from checker.files import fingerprint
from checker.grade.result import points
from checker.marking.entries import InSheet, PageMark, Rubric
from checker.marking.marks import ROUNDING
from checker.marking.reconciling import having_seen
from checker.marking.store import Key, Store
from checker.marking_page.desk import Desk
from checker.marking_page.questions import Question, StudentAnswer
from checker.sheets.cells import number, without_controls

MAX_TEXT_CHARACTERS = 5000


@dataclass
class Sitting:
    desk: Desk
    question: Question
    members: Sequence[StudentAnswer]  # identical answers
    is_individual: bool  # one student was picked out

    def page_mark_of(self, answer: StudentAnswer) -> PageMark:
        """A mark from the sheet counts as points that were typed in."""
        reconciled = self.desk.reconciled(answer.id)
        mark = reconciled.mark
        if reconciled.page_mark and reconciled.outcome != "sheet":
            return reconciled.page_mark
        digest, worth = mark.digest or answer.given.digest, self.question.asked.points
        return PageMark(points=mark.points, comment=mark.comment, digest=digest, max_points=worth)

    @cached_property
    def together(self) -> list[StudentAnswer]:
        """Those that a change is for: all but the ones that have a mark of their own."""
        marks = [self.page_mark_of(answer) for answer in self.members]
        free = [
            (answer, _content(mark)) for answer, mark in zip(self.members, marks, strict=True) if not mark.is_individual
        ]
        if self.is_individual or not free:
            return [self.members[0]]
        counts = Counter(content for _, content in free if content != _NOTHING)
        usual = counts.most_common(1)[0][0] if counts else _NOTHING
        return [answer for answer, content in free if content == usual] + [a for a, c in free if c == _NOTHING != usual]

    @property
    def apart(self) -> list[StudentAnswer]:
        ids = {answer.id for answer in self.together}
        return [answer for answer in self.members if answer.id not in ids]

    @property
    def mark(self) -> PageMark:
        return self.page_mark_of(self.together[0])

    @property
    def why_open(self) -> set[str]:
        return {reason for answer in self.together if (reason := self.desk.why_open(answer))}

    @cached_property
    def state(self) -> str:
        """A change must bring this back, to show that it was made on what is there now."""
        each = (self.desk.reconciled(answer.id) for answer in self.members)
        return fingerprint(repr([(r.mark.points, r.mark.comment.split(), r.outcome == "conflict") for r in each]))[:12]

    def changed_by(self, form: Mapping[str, str], rubric: Rubric) -> PageMark:
        """Any change also confirms the mark for the answer as it is now."""
        mark, most = self.mark, self.question.asked.points
        changes: dict[str, object] = {"max_points": most, "is_individual": self.is_individual or mark.is_individual}
        if "toggle" in form:
            chosen = rubric.toggled(mark.items or (), int(form["toggle"]))
            changes |= {"items": chosen or None, "points": None}
        elif "none" in form:
            changes |= {"items": (), "points": None}
        elif "clear" in form:
            changes |= {"items": None, "points": None, "comment": "", "is_individual": False}
        elif "points" in form:
            changes["points"] = read_points(form["points"], 0, most) if form["points"].strip() else None
        elif "comment" in form:
            changes["comment"] = read_text(form["comment"])
        elif mark.points is not None:
            changes["points"] = min(mark.points, most)
        return mark.model_copy(update=changes)

    def save(self, mark: PageMark, store: Store) -> None:
        """What the sheet holds is noted first, so that an undo brings it back and it counts as seen."""
        before: dict[Key, PageMark] = {}
        seen: dict[Key, InSheet] = {}
        for answer in self.together:
            reconciled = self.desk.reconciled(answer.id)
            if reconciled.outcome != "page" and (reconciled.in_sheet.points is not None or reconciled.in_sheet.comment):
                before[answer.id] = self.page_mark_of(answer)
                seen[answer.id] = having_seen(store.get(InSheet, answer.id) or InSheet(), reconciled.in_sheet)
        store.put(PageMark, before, can_be_undone=False)
        store.put(InSheet, seen, can_be_undone=False)
        store.put(PageMark, {a.id: mark.model_copy(update={"digest": a.given.digest}) for a in self.together})


def _content(mark: PageMark) -> tuple[object, ...]:
    return mark.items, mark.points, mark.comment


_NOTHING = (None, None, "")


def read_points(text: str, least: float, most: float) -> float:
    value = number(text.strip().replace("\u2212", "-"))
    if value is None or not least - ROUNDING <= value <= most + ROUNDING:
        raise Unusable(f"Points must be a number from {points(least, 2)} to {points(most, 2)}. Nothing was saved.")
    return most if abs(value - most) <= ROUNDING else max(value, least)


def read_text(text: str) -> str:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise Unusable(f"That is past the limit of {MAX_TEXT_CHARACTERS:,} characters. Nothing was saved.")
    return without_controls(text.replace("\r\n", "\n").strip())
