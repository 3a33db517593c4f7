"""Finds the cells of the reference in which each exercise is solved. Cells are given by their indexes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from checker.catalogue.shape import Exercise
from checker.notebooks import markers
from checker.notebooks.blanking import GivenCode
from checker.notebooks.cells import EditableCell, exercise_tag
from checker.notebooks.check_cells import checked_in, is_check_cell
from checker.notebooks.names import alters, settings


@dataclass(eq=False)
class Placement:
    """Where the reference solves one exercise."""

    exercise: Exercise
    cells: list[int] = field(default_factory=list)  # in order; empty if it goes at the end of the starter
    unsolved: list[str] = field(default_factory=list)  # the variables that those cells do not work out
    check: int | None = None  # the reference's own check cell for it, if its place matters
    is_tagged: bool = False

    @property
    def is_placed(self) -> bool:
        """Whether any of its answers is asked at its place in the notebook, and not at the end."""
        return any(answer.is_placed for answer in self.exercise.answers)

    @property
    def start(self) -> int | None:
        return self.cells[0] if self.cells else self.check

    @property
    def end(self) -> int | None:
        return max([*self.cells, *([] if self.check is None else [self.check])], default=None)


def place(exercises: Sequence[Exercise], reference: Sequence[EditableCell], given: GivenCode) -> list[Placement]:
    """Places exercises by their tags, or else by the variables that they set, their check cells and their order."""
    placements = [_by_tags(exercise, reference) for exercise in exercises]
    has_tags = any(placement.is_tagged for placement in placements)  # then a check cell is place enough
    unplaced = [p for p in placements if not p.is_tagged and not (has_tags and p.check is not None)]

    # A `solution` in the catalogue runs after the whole reference, so its exercise belongs at the end.
    in_reference = [placement for placement in placements if not placement.exercise.solution]
    code = {index: given.removed_from(cell.source) for index, cell in enumerate(reference) if cell.is_code}
    for placement in unplaced:
        for variable in placement.exercise.variables:
            solving = [] if placement.exercise.solution else _cells_that_solve(variable, code)
            sharers = [other for other in in_reference if variable in other.exercise.variables]
            if solving and any(other.is_placed for other in sharers):
                solving = _its_share(solving, placement, variable, sharers, reference)
            placement.cells = sorted({*placement.cells, *solving})
            if not solving:
                placement.unsolved.append(variable)
    for placement in unplaced:
        if not placement.exercise.solution:
            _claim_cells_for_outputs(placement, placements, reference)
    return placements


def _by_tags(exercise: Exercise, reference: Sequence[EditableCell]) -> Placement:
    tag = exercise_tag(exercise.id)
    tagged = [index for index, cell in enumerate(reference) if tag in cell.tags]
    placement = Placement(exercise, tagged, is_tagged=bool(tagged))
    if (placement.is_placed or tagged) and not exercise.solution:
        checks = (index for index, cell in enumerate(reference) if exercise.id in checked_in(cell.source))
        placement.check = next((index for index in checks if is_check_cell(reference[index].source)), None)
    return placement


def _cells_that_solve(variable: str, code: dict[int, str]) -> list[int]:
    """The cells that set or alter a variable. If any of them has markers, the others are given."""
    altering = [index for index, source in code.items() if variable in source and alters(source, [variable])]
    marked = [index for index in altering if markers.has_solution(code[index])]
    return marked or altering


def _its_share(
    cells: list[int], placement: Placement, variable: str, sharers: list[Placement], reference: Sequence[EditableCell]
) -> list[int]:
    """Picks one exercise's own cells, where several exercises set the same variable one after another."""
    position = sharers.index(placement)
    if any(other.check is not None or other.is_tagged for other in sharers):
        start = max((other.end or 0 for other in sharers[:position]), default=-1)
        above_check = [cell for cell in cells if placement.check is None or cell < placement.check]
        return [cell for cell in above_check if cell > start] or above_check[-1:]

    # A new exercise may begin at each cell, after each Markdown cell, or wherever the name is set anew.
    after_prose = {b for a, b in pairwise(cells) if not all(cell.is_code for cell in reference[a:b])}
    set_anew = {cell for cell in cells if variable in settings(reference[cell].source)}
    for beginnings in (set(cells), after_prose, set_anew):
        groups: list[list[int]] = []
        for cell in cells:
            if cell in beginnings or not groups:
                groups.append([])
            groups[-1].append(cell)
        if len(groups) == len(sharers):
            return groups[position]
    return cells


def _claim_cells_for_outputs(
    placement: Placement, placements: list[Placement], reference: Sequence[EditableCell]
) -> None:
    """Gives each answer with `cell` the next marked cell of its kind that no other exercise needs."""
    position = placements.index(placement)
    earlier, later = placements[:position], placements[position + 1 :]
    first = max((other.end + 1 for other in earlier if other.end is not None), default=0)
    starts = [other.start for other in later if other.start is not None and other.start >= first]
    between = range(first, placement.check or min(starts, default=len(reference)))
    still_to_place = list(takewhile(lambda other: other.start is None, later))

    for kind in ("code", "markdown"):
        wanted = _cells_wanted(placement, kind)
        if not wanted:
            continue
        claimed = {index for other in placements for index in other.cells}
        of_its_kind = (index for index in between if reference[index].kind == kind and index not in claimed)
        free = [index for index in of_its_kind if not is_check_cell(reference[index].source)]
        marked = [index for index in free if markers.has_solution(reference[index].source)]
        has_own = any(reference[index].kind == kind for index in placement.cells)
        if placement.check is not None:
            taken = marked or ([] if has_own or kind == "markdown" else free[-wanted:])
        else:
            for_others = sum(_cells_wanted(other, kind) for other in still_to_place) if has_own else 0
            taken = marked[: min(wanted, max(len(marked) - for_others, 0))]
        placement.cells = sorted({*placement.cells, *taken})


def _cells_wanted(placement: Placement, kind: str) -> int:
    return sum(answer.own_cell == kind for answer in placement.exercise.answers)
