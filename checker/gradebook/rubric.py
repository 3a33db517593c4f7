"""The items with which a teacher marks one answer across the class."""

from collections.abc import Sequence

from checker.gradebook.assignment import AskedAnswer
from checker.values.record import Record


class Item(Record):
    id: int  # within its rubric; it is never used again
    say: str
    points: float
    as_in_course: tuple[str, float] | None = None  # its words and points in the catalogue, if it came from there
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

    def toggled(self, chosen: Sequence[int], id: int) -> list[int]:
        """The items that apply after the teacher presses this one."""
        levels = {item.id for item in self.items if item.is_a_level}
        others = [other for other in chosen if other != id and not {other, id} <= levels]
        return others if id in chosen else [*others, id]

    def words_for(self, chosen: Sequence[int]) -> list[str]:
        return [item.say for item in self.in_use if item.id in chosen]

    def points_for(self, chosen: Sequence[int], max_points: float) -> float:
        """What these items add up to, from 0 to `max_points`."""
        start = max_points if self.starts_full else 0
        return min(max(start + sum(item.points for item in self.in_use if item.id in chosen), 0), max_points)


def rubric_for(asked: AskedAnswer, saved: Rubric | None) -> Rubric:
    """The saved rubric, with whatever the catalogue has added or changed since. Without either, it has three levels."""
    levels = levels_for(asked.points)
    if saved is None and not asked.items:
        items = (
            Item(id=id, say=say, points=points, as_in_course=(say, points), is_a_level=True)
            for id, (say, points) in enumerate(levels, 1)
        )
        return Rubric(items=tuple(items))
    rubric = saved or Rubric(starts_full=all(points <= 0 for _, points in asked.items))
    has_levels = any(item.is_a_level for item in rubric.items)
    for say, points in (*(levels if has_levels else ()), *asked.items):
        known = next((item for item in rubric.items if item.as_in_course and item.as_in_course[0] == say), None)
        if known is None:
            rubric = rubric.with_item(say, points, as_in_course=(say, points))
        elif known.as_in_course != (say, points):
            rubric = rubric.with_changed(known.id, points=points, as_in_course=(say, points))
    return rubric


def levels_for(max_points: float) -> list[tuple[str, float]]:
    return [("Right", max_points), ("Partly right", max_points / 2), ("Not right", 0)]
