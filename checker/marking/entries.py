"""What the marking page stores. Stored folders hold these fields, so their names cannot change."""

from collections.abc import Sequence

from checker.marking.marks import POINTS_CHANGED, ROUNDING, Mark
from checker.output.stored import CourseAnswer
from checker.values.record import Record


class Item(Record):
    id: int  # within its rubric; it is never used again
    say: str
    points: float
    as_in_course: tuple[str, float] | None = None  # if it came from the catalogue
    is_removed: bool = False
    is_a_level: bool = False  # only one such item applies at a time


class Rubric(Record):
    items: tuple[Item, ...] = ()
    starts_full: bool = False  # its items take points off

    @property
    def in_use(self) -> list[Item]:
        return [item for item in self.items if not item.is_removed]

    def with_item(self, say: str, points: float, as_in_course: tuple[str, float] | None = None) -> "Rubric":
        item = Item(id=len(self.items) + 1, say=say, points=points, as_in_course=as_in_course)
        return self.model_copy(update={"items": (*self.items, item)})

    def with_changed(self, id: int, **changes: object) -> "Rubric":
        items = tuple(item.model_copy(update=changes) if item.id == id else item for item in self.items)
        return self.model_copy(update={"items": items})

    def toggled(self, chosen: Sequence[int], id: int) -> tuple[int, ...]:
        levels = {item.id for item in self.items if item.is_a_level}
        others = [other for other in chosen if other != id and not {other, id} <= levels]
        return tuple(others) if id in chosen else (*others, id)


def rubric_for(asked: CourseAnswer, stored: Rubric | None) -> Rubric:
    """The stored one, with whatever the catalogue has added or changed since."""
    if stored is None and not asked.items:
        usual = (("Right", asked.points), ("Partly right", asked.points / 2), ("Not right", 0))
        return Rubric(
            items=tuple(Item(id=id, say=say, points=worth, is_a_level=True) for id, (say, worth) in enumerate(usual, 1))
        )
    rubric = stored or Rubric(starts_full=all(item.points <= 0 for item in asked.items))
    for wanted in asked.items:
        origin = (wanted.say, wanted.points)
        known = next((item for item in rubric.items if item.as_in_course and item.as_in_course[0] == wanted.say), None)
        if known is None:
            rubric = rubric.with_item(*origin, as_in_course=origin)
        elif known.as_in_course != origin:
            rubric = rubric.with_changed(known.id, points=wanted.points, as_in_course=origin)
    return rubric


class PageMark(Record):
    items: tuple[int, ...] | None = None  # those that apply; None if the rubric was not used
    points: float | None = None  # typed in, in place of the items' sum
    comment: str = ""
    digest: str  # of the answer when it was marked
    max_points: float  # what the answer was worth then
    is_individual: bool = False  # it was given to this student alone, so a mark for identical answers leaves it

    def as_mark(self, rubric: Rubric, max_points: float) -> Mark:
        """The student reads the items that apply, and then the comment."""
        chosen = [item for item in rubric.in_use if item.id in (self.items or ())]
        points = self.points if self.points is not None or self.items is None else _sum_of(chosen, rubric, max_points)
        comment = "\n".join(filter(None, [*(item.say for item in chosen), self.comment]))
        has_other_worth = abs(self.max_points - max_points) > ROUNDING and points is not None
        return Mark(points, comment, self.digest, POINTS_CHANGED if has_other_worth else "")


def _sum_of(items: Sequence[Item], rubric: Rubric, max_points: float) -> float:
    return min(max(max_points * rubric.starts_full + sum(item.points for item in items), 0), max_points)


class InSheet(Record):
    """What the marks sheet has held for an answer that was also marked in the page."""

    values: tuple[tuple[float | None, str], ...] = ()  # points and comment; the last is the one that we last saw there
    page_mark: PageMark | None = None  # the one that had been written to the sheet by then


class Decision(Record):
    """About one student's whole submission."""

    adjustment: float = 0
    reason: str = ""
    settled: tuple[str, ...] = ()  # the tokens of the reasons for attention that the teacher has dealt with
