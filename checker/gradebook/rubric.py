"""The items with which a teacher marks one answer across the class."""

from collections.abc import Sequence

from checker.files import fingerprint
from checker.gradebook.assignment import AskedAnswer
from checker.values.record import Record


class Item(Record):
    id: int  # within its rubric; it is never used again
    say: str
    points: float
    as_in_course: tuple[str, float] | None = None  # its words and points in the catalogue, if it came from there
    is_removed: bool = False
    is_a_level: bool = False  # only one such item applies at a time

    @property
    def token(self) -> str:
        """Stands for it in a form. Until a rubric is saved, a change to the catalogue can give its id to another."""
        return f"{self.id}-{fingerprint(self.as_in_course[0] if self.as_in_course else '')[:6]}"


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

    def words_for(self, chosen: Sequence[int]) -> list[str]:
        return [item.say for item in self.in_use if item.id in chosen]

    def shortfalls(self, chosen: Sequence[int]) -> list[str]:
        """Why an answer with these items lost points: those that it lacks, and those that take points off."""
        lacked = [item for item in self.in_use if item.id not in chosen and item.points > 0 and not item.is_a_level]
        given = [item for item in self.in_use if item.id in chosen and (item.points <= 0 or item.is_a_level)]
        return [*(f"Lacks “{item.say}”" for item in lacked), *(f"Marked “{item.say}”" for item in given)]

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
