"""Finds the cells of the reference in which each exercise is solved.

Takes the solution out of one cell, and leaves placeholders such as `total = ...` for the student.
"""

import ast
import re
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from checker.catalogue.shape import Exercise
from checker.notebooks import markers
from checker.notebooks.cells import Part, exercise_tag
from checker.notebooks.check_cells import checked_in, is_check_cell
from checker.notebooks.markers import without_lines_ending_in
from checker.notebooks.names import alters, settings
from checker.notebooks.parsing import parse, try_parse

CODE_PROMPT = "# Your code here"
TEXT_PROMPT = "*Your answer here.*"
_FIRST_INDENT = re.compile(r"(?:[ \t]*\n)*(?P<indent>[ \t]*)")  # of the first line that is not blank
_RETURN = re.compile(r"^\s*return\b", re.MULTILINE)
_FOR_OTTER = "BEGIN PROMPT|END PROMPT|SEED"  # students get what lies between the first two, which is in quotes


@dataclass(frozen=True)
class GivenCode:
    """Decides which statements of a solution without markers the student is given.

    They are the imports, and lines that load one of the course's files, such as `df = read("data/trips.csv")`.
    Such a line is not given if `df` is itself an answer.
    """

    course_files: Collection[str]
    answer_names: Collection[str]

    def statements(self, code: str) -> list[str]:
        """The source of each given statement."""
        given = [statement for statement in parse(code).body if self._is_given(statement)]
        return [ast.get_source_segment(code, statement) or "" for statement in given]

    def removed_from(self, code: str) -> str:
        """The code with `pass` for each given statement. Code with markers is left as it is."""
        if markers.has_solution(code):
            return code
        statements = parse(code).body
        if not any(map(self._is_given, statements)):
            return code
        return "\n".join("pass" if self._is_given(part) else ast.unparse(part) for part in statements)

    def _is_given(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Import() | ast.ImportFrom():
                return True
            case ast.Assign(targets=[ast.Name(name)], value=ast.Call(args=[ast.Constant(str(path)), *_])):
                return path.removeprefix("./") in self.course_files and name not in self.answer_names
        return False


def blank_unmarked_code(code: str, variables: Sequence[str], given: GivenCode) -> str:
    """What is left of a solution without markers: its given statements, then the placeholders."""
    placeholders = _placeholders(given.removed_from(code), variables) or CODE_PROMPT
    return "\n".join([*given.statements(code), "", placeholders]).strip()


def blank_marked_code(code: str, variables: Sequence[str]) -> str:
    """The code with placeholders in place of each solution region."""
    regions = markers.regions(code)
    kept = [region for region in regions if region.prompt != "none"]
    blanked = _joined(kept, variables)
    is_broken = try_parse(blanked) is None and "BEGIN PROMPT" not in code  # such as by a function without a body
    return _joined(regions, variables) if is_broken else blanked


def _joined(regions: Sequence[markers.Region], variables: Sequence[str]) -> str:
    pieces = (_blank_region(region, variables) if region.is_solution else region.text for region in regions)
    return without_otters_lines("\n".join(pieces))


def without_otters_lines(code: str) -> str:
    return without_lines_ending_in(_FOR_OTTER, code)


def blank_marked_text(text: str) -> str:
    """The prose with a request for an answer in place of each solution region."""
    regions = [region for region in markers.regions(text) if region.prompt != "none"]
    return "\n".join(TEXT_PROMPT if region.is_solution else region.text for region in regions)


def _blank_region(region: markers.Region, variables: Sequence[str]) -> str:
    """What stands in for one solution region, indented as the region was."""
    match = _FIRST_INDENT.match(region.text)
    indent = match["indent"] if match else ""
    code = textwrap.dedent(region.text)
    if region.prompt == "for_line" and (target := _assigned_to(code)):
        return f"{indent}{target} = ..."
    if not indent:
        return _placeholders(code, variables) or CODE_PROMPT
    if _returns(code):
        return f"{indent}return ..."
    # An indented block needs a statement, so a comment would not do.
    return textwrap.indent(_placeholders(code, variables) or "...", indent)


def _assigned_to(code: str) -> str | None:
    match parse(code).body:
        case [ast.Assign(targets)]:
            return " = ".join(ast.get_source_segment(code, target) or "" for target in targets)
        case [ast.AnnAssign(target)]:
            return ast.unparse(target)
    return None


def _returns(code: str) -> bool:
    """Whether it has a `return` of the function around it, and not only of one that it defines."""
    tree = try_parse(code)
    if tree is None:
        return bool(_RETURN.search(code))
    own = (part for part in tree.body if not isinstance(part, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef))
    return any(isinstance(node, ast.Return) for part in own for node in ast.walk(part))


def _placeholders(code: str, variables: Sequence[str]) -> str:
    """`name = ...`, or an empty function, for each of the variables that the code sets."""
    functions = {node.name: node for node in parse(code).body if isinstance(node, ast.FunctionDef)}
    placeholders = []
    for name in variables:
        if name in functions:
            placeholders.append(f"\n{_empty_function(functions[name])}\n")
        elif name in settings(code):
            placeholders.append(f"{name} = ...")
    return "\n".join(placeholders).strip()


def _empty_function(function: ast.FunctionDef) -> str:
    """Cut the function down to its signature, its docstring and `return ...`, and return its source."""
    docstring = [function.body[0]] if ast.get_docstring(function) else []
    function.body = [*docstring, ast.Return(ast.Constant(...))]
    function.decorator_list = []
    return ast.unparse(function)


@dataclass(eq=False)
class Placement:
    """Where the reference solves an exercise. Cells are given by their indexes."""

    exercise: Exercise
    cells: list[int] = field(default_factory=list)  # in order; empty if it goes at the end of the starter
    unsolved: list[str] = field(default_factory=list)  # the variables that those cells do not work out
    check: int | None = None  # the reference's own check cell for it, if its place matters
    is_tagged: bool = False

    @property
    def is_placed(self) -> bool:
        return any(answer.is_placed for answer in self.exercise.answers)

    @property
    def start(self) -> int | None:
        return self.cells[0] if self.cells else self.check

    @property
    def end(self) -> int | None:
        return max([*self.cells, *([] if self.check is None else [self.check])], default=None)


def place(exercises: Sequence[Exercise], reference: Sequence[Part], given: GivenCode) -> list[Placement]:
    """By their tags, and otherwise by the variables that they set, their check cells and their order."""
    placements = [_by_tags(exercise, reference) for exercise in exercises]
    code = {index: given.removed_from(part.source) for index, part in enumerate(reference) if part.is_code}
    untagged = _without_a_place(placements)
    for placement in untagged:
        _claim_cells_for_variables(placement, placements, code, reference)
    for placement in untagged:
        if not placement.exercise.solution:
            _claim_cells_for_outputs(placements, placements.index(placement), reference)
    return placements


def _without_a_place(placements: Sequence[Placement]) -> list[Placement]:
    """In a reference with tags, a check cell is place enough."""
    has_tags = any(placement.is_tagged for placement in placements)
    return [p for p in placements if not p.is_tagged and not (has_tags and p.check is not None)]


def _claim_cells_for_variables(
    placement: Placement, placements: Sequence[Placement], code: dict[int, str], reference: Sequence[Part]
) -> None:
    for variable in placement.exercise.variables:
        # A `solution` in the catalogue runs after the whole reference, so its exercise belongs at the end.
        solving = [] if placement.exercise.solution else _cells_that_solve(variable, code)
        sharers = [p for p in placements if variable in p.exercise.variables and not p.exercise.solution]
        if solving and any(other.is_placed for other in sharers):
            solving = _its_share(solving, placement, variable, sharers, reference)
        placement.cells = sorted({*placement.cells, *solving})
        placement.unsolved += [] if solving else [variable]


def _by_tags(exercise: Exercise, reference: Sequence[Part]) -> Placement:
    placement, tag = Placement(exercise), exercise_tag(exercise.id)
    placement.cells = [index for index, part in enumerate(reference) if tag in part.tags]
    placement.is_tagged = bool(placement.cells)
    checks = [
        i for i, part in enumerate(reference) if is_check_cell(part.source) and exercise.id in checked_in(part.source)
    ]
    if checks and (placement.is_placed or placement.is_tagged) and not exercise.solution:
        placement.check = checks[0]
    return placement


def _cells_that_solve(variable: str, code: dict[int, str]) -> list[int]:
    """The indexes of the cells that set or alter a variable. If any of them has markers, the others are given."""
    altering = [index for index, source in code.items() if variable in source and alters(source, [variable])]
    marked = [index for index in altering if markers.has_solution(code[index])]
    return marked or altering


def _its_share(
    cells: list[int], placement: Placement, variable: str, sharers: Sequence[Placement], reference: Sequence[Part]
) -> list[int]:
    """Where exercises use one name one after another, each gets its own cells."""
    if any(other.check is not None or other.is_tagged for other in sharers):
        limit = len(reference) if placement.check is None else placement.check
        return _between(cells, sharers[: sharers.index(placement)], limit)
    for groups in _ways_to_group(cells, variable, reference):
        if len(groups) == len(sharers):
            return groups[sharers.index(placement)]
    return cells


def _between(cells: list[int], earlier: Sequence[Placement], limit: int) -> list[int]:
    """Those after the earlier exercises and above the limit, or else the last one above it."""
    start = max((other.end or 0 for other in earlier), default=-1)
    above = [cell for cell in cells if cell < limit]
    return [cell for cell in above if cell > start] or above[-1:]


def _ways_to_group(cells: list[int], variable: str, reference: Sequence[Part]) -> list[list[list[int]]]:
    """A new exercise may begin at each cell, after each Markdown cell, or wherever the name is set anew."""
    after_prose = {b for a, b in pairwise(cells) if not all(p.is_code for p in reference[a:b])}
    set_anew = {cell for cell in cells if variable in settings(reference[cell].source)}
    ways = []
    for beginnings in (set(cells), after_prose, set_anew):
        groups: list[list[int]] = []
        for cell in cells:
            groups += [[]] if cell in beginnings or not groups else []
            groups[-1].append(cell)
        ways.append(groups)
    return ways


def _claim_cells_for_outputs(placements: Sequence[Placement], position: int, reference: Sequence[Part]) -> None:
    """An answer with `cell` takes the next marked cell of its kind that no other exercise needs."""
    placement = placements[position]
    for kind in ("code", "markdown"):
        wanted = _cells_wanted(placement, kind)
        free = _free_cells(placements, position, reference) if wanted else []
        free = [index for index in free if reference[index].kind == kind]
        marked = [index for index in free if markers.has_solution(reference[index].source)]
        has_own = any(reference[index].kind == kind for index in placement.cells)
        if placement.check is not None:
            taken = marked or ([] if has_own or kind == "markdown" else free[-wanted:])
        else:
            for_others = sum(_cells_wanted(other, kind) for other in _unplaced_after(placements, position))
            taken = marked[: min(wanted, max(len(marked) - for_others, 0) if has_own else wanted)]
        placement.cells = sorted({*placement.cells, *taken})


def _cells_wanted(placement: Placement, kind: str) -> int:
    return sum(answer.own_cell == kind for answer in placement.exercise.answers)


def _unplaced_after(placements: Sequence[Placement], position: int) -> list[Placement]:
    following = list(placements[position + 1 :])
    return following[: next((n for n, other in enumerate(following) if other.start is not None), len(following))]


def _free_cells(placements: Sequence[Placement], position: int, reference: Sequence[Part]) -> list[int]:
    """Those between the exercises before and after this one."""
    first = max((other.end + 1 for other in placements[:position] if other.end is not None), default=0)
    later = (other.start for other in placements[position + 1 :] if other.start is not None and other.start >= first)
    limit = placements[position].check or min(later, default=len(reference))
    claimed = {cell for other in placements for cell in other.cells}
    return [i for i in range(first, limit) if i not in claimed and not is_check_cell(reference[i].source)]
