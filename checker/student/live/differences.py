"""Finds why an answer in this kernel may not be what a run of the saved notebook from the top gives.

The rule: each cell that the answer needs has run as it is saved, and has used the values that it would get from the
top. This goes by the code alone, and runs nothing. Where no saved file can be read, only the runs are compared.
"""

import ast
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from checker.judge import diagnoses
from checker.judge.diagnoses import Diagnosis, Finding
from checker.notebooks.cells import Place
from checker.notebooks.layout import Located
from checker.notebooks.names import mentions
from checker.student.live.cells import LiveCell, code_in, live_cells
from checker.student.live.history import History
from checker.student.live.statements import Statement, Statements
from checker.values.show import shorten

MAX_QUOTED_CHARACTERS = 50

# The value is not that of the student's code as it is now, so one of these stands in place of a verdict.
CHANGED = Diagnosis("changed", ["{place} was changed and not run. Run it again."], status="not_attempted")
TOO_EARLY = Diagnosis(
    "too_early", ["{place} ran before {later} set {used}. Run {place} again."], status="not_attempted"
)
NEVER_RUN = Diagnosis(
    "never_run",
    ["{place}, with `{line}`, has not run yet. Run the cells from there on."],
    status="not_attempted",
)

# The verdict stands, and one of these is a note below it.
_TO_BE_SURE = " Restart the kernel and run all cells to see what grading will."
NOT_SAVED = Diagnosis("unsaved", ["{file} was last saved before you {did}. Save it, since grading reads the file."])
NOT_AS_SAVED = Diagnosis("unsaved", ["{place} ran other code than the saved {file} has. Run it again, and save."])
READ_ONLY = Diagnosis("read_only", ["you have changed {place}, but grading runs it as it was handed out."])
RUN_TWICE = Diagnosis("order", ["{place} used {used} as an earlier run of that cell left it." + _TO_BE_SURE])
OLD_CHANGE = Diagnosis(
    "order", ["{used} is as it was left by code that has since been edited or run again." + _TO_BE_SURE]
)
OTHER_ORDER = Diagnosis(
    "order",
    [
        "{user} got {used} from {place}, but in the order of the saved {file} it comes from {other}." + _TO_BE_SURE,
        "{user} got {used} from {place}, but in the saved {file} no cell above sets it." + _TO_BE_SURE,
    ],
)
NOTES = (NOT_SAVED, NOT_AS_SAVED, READ_ONLY, RUN_TWICE, OLD_CHANGE, OTHER_ORDER)


@dataclass(frozen=True)
class Needs:
    """What an answer is made from. A cell is given by its execution count, or by its number in the saved file."""

    names: Sequence[str]
    runs: Collection[int]  # those whose output or error it is
    read_after: int | None  # the run after which its names were read; None for now
    saved_cells: Collection[int]  # those whose output it is
    asked_after: int | None  # the saved cell after which grading reads its names; None for the end


class Differences:
    """Compares this kernel's runs with each other, and with the saved notebook, whose exercises are `located`."""

    def __init__(self, history: History, located: Located) -> None:
        cells = live_cells(history)
        self._file = history.saved.name if history.saved else None
        self._restored = located.restored
        self._by_count = {run.count: cell for cell in cells for run in cell.runs}
        self._by_number = {cell.saved.number: cell for cell in cells if cell.saved}
        self._ran = Statements({r.count: r.source for r in history.runs}, {r.count: r.failure for r in history.runs})
        # A cell that has stopped here is taken to stop from the top too, once its inputs are found to be the same.
        failures = {n: cell.run.failure for n, cell in self._by_number.items() if cell.run and cell.is_as_saved}
        code = history.saved.code if history.saved else ()
        self._saved = Statements({cell.number: code_in(cell) for cell in code}, failures)

    def of(self, needs: Needs) -> list[Finding]:
        """All that is found for one answer. What the student should mend first comes first."""
        ran, saved = self._ran, self._saved
        now, end = ran.end_of(needs.read_after), saved.end_of(needs.asked_after)
        own_runs = [statement for count in needs.runs for statement in ran.of_cell.get(count, ())]
        own_cells = [statement for number in needs.saved_cells for statement in saved.of_cell.get(number, ())]
        from_top = saved.needed_for(needs.names, end, own_cells)
        cells = [self._by_number[statement.cell] for statement in from_top]
        cells += [self._by_count[s.cell] for s in ran.needed_for(needs.names, now, own_runs) if self._is_current(s)]

        edits = [edit for cell in dict.fromkeys(cells) if (edit := self._edit_in(cell))]
        found = [*edits, *self._among_runs(needs.names, now, own_runs), *self._never_run(from_top)]
        if self._file and not found:
            found += self._in_other_order(from_top, needs.names, now, end)
        return found

    def unrun_cells_for(self, name: str) -> list[Finding]:
        """The saved cells that have yet to run before this name is there."""
        return list(self._never_run(self._saved.needed_for([name], self._saved.end_of(None), ())))

    # A cell against the file

    def _edit_in(self, cell: LiveCell) -> Finding | None:
        """How the cell's latest run differs from the saved cell."""
        if self._file is None:
            return None
        if cell.is_as_saved:
            is_restored = cell.saved is not None and cell.saved.number in self._restored
            return Finding(READ_ONLY, place=_place(cell)) if is_restored else None
        if cell.is_deleted:
            return Finding(NOT_SAVED, {"file": self._file, "did": "deleted a cell"})
        if cell.is_saved_since:
            return Finding(CHANGED, place=_place(cell))
        if cell.runs[-1].file_time is None:
            return Finding(NOT_AS_SAVED, {"file": self._file}, place=_place(cell))
        return Finding(NOT_SAVED, {"file": self._file, "did": f"{'changed' if cell.saved else 'wrote'} {cell.name}"})

    def _never_run(self, saved: Sequence[Statement]) -> Iterator[Finding]:
        """A finding for each of these statements whose cell has not run."""
        for statement in saved:
            cell = self._by_number[statement.cell]
            if not cell.runs:
                line = cell.newest.source.split("\n")[statement.node.lineno - 1]
                yield Finding(NEVER_RUN, {"line": shorten(line, MAX_QUOTED_CHARACTERS)}, place=_place(cell))

    # The runs against each other

    def _among_runs(self, names: Sequence[str], now: int, statements: Sequence[Statement]) -> list[Finding]:
        """Follows the values back through the runs, up to any that the cells as they last ran would not give."""
        ran = self._ran
        found: dict[int, Finding] = {}  # by the position of the statement that used the value
        seen: set[Statement] = set()
        users: list[Statement | None] = [None, *(s for s in statements if ran.has_begun(s))]  # None is the check itself
        while users:
            user = users.pop()
            before = user.position if user else now
            for name in ran.uses(user) if user else ran.with_globals(names, now):
                source = ran.source(name, before)
                finding = self._about_use(user, name, source)
                if finding and (before not in found or found[before].diagnosis in NOTES):
                    found[before] = finding
                used = None if finding and finding.diagnosis not in NOTES else self._past_own_runs(user, name, source)
                failed = (s for s in ran.changes(name, before) if not s.has_run and self._is_current(s))
                needed = [s for s in failed if source is None or s.position > source.position]
                needed += [used] if used and (self._is_current(used) or self._equal_of(used, name)) else []
                new = {above for statement in needed for above in ran.up_to(statement)} - seen
                users += [statement for statement in new if ran.has_begun(statement)]
                seen |= new
        return [found[position] for position in sorted(found)]

    def _about_use(self, user: Statement | None, name: str, source: Statement | None) -> Finding | None:
        """What is amiss if `user` has taken the name from `source`."""
        if source is None:
            return self._set_too_late(user, name) if user else None
        own = self._by_count[user.cell] if user else None
        earlier = self._past_own_runs(user, name, source)
        if own and earlier is not source and not (earlier and self._is_done_over(name, source, earlier)):
            return Finding(RUN_TWICE, {"used": name}, place=_place(own))
        if earlier is None or self._is_current(earlier) or self._equal_of(earlier, name):
            return None

        cell = self._by_count[earlier.cell]
        latest = cell.runs[-1]
        changes = [s for s in self._ran.changes(name) if s.has_run and self._is_current(s)]
        newer = next((s for s in changes if s.cell == latest.count), None)
        if newer is None and latest.failure and not cell.is_deleted:
            facts = {"variable": name, "failure": latest.failure}
            return Finding(diagnoses.LAST_RUN_FAILED, facts, place=_place(cell, latest.failure.line))
        newer = newer or next((s for s in changes if s.position > earlier.position), None)
        if newer is None and earlier.sets_anew(name):
            return Finding(diagnoses.LEFT_OVER, {"variable": name})
        # Where cells change one thing in turn, running one of them again would only outdate the next.
        if newer is None or any(self._by_count[s.cell] is own for s in self._ran.behind(newer)):
            return Finding(OLD_CHANGE, {"used": name})
        if own is None:
            return Finding(diagnoses.NOT_RUN_YET)
        if own.runs[-1].count > newer.cell:
            return Finding(OLD_CHANGE, {"used": name})
        facts = {"used": name, "later": _place(self._by_count[newer.cell]), "is_guess": cell.is_guessed}
        return Finding(diagnoses.OUT_OF_DATE, facts, place=_place(own))

    def _set_too_late(self, user: Statement, name: str) -> Finding | None:
        """Finds that a cell stopped for want of a name that is there by now."""
        own, later = self._by_count[user.cell], self._ran.source(name)
        failure = own.runs[-1].failure
        if later is None or failure is None or failure.missing_name != name:
            return None
        setter = self._by_count[later.cell]
        in_file = [s.cell for s in self._saved.changes(name) if s.sets_anew(name)]
        is_only_below = own.saved and setter.saved and in_file and min(in_file) > own.saved.number
        if is_only_below and own.is_as_saved:  # it stops from the top too
            return None
        return Finding(TOO_EARLY, {"used": name, "later": _place(setter)}, place=_place(own))

    def _past_own_runs(self, user: Statement | None, name: str, source: Statement | None) -> Statement | None:
        """Where the name came from before earlier runs of the user's cell changed it, as its present run does too."""
        if user is None or all(s.cell != user.cell for s in self._ran.changes(name)):
            return source
        own = self._by_count[user.cell]
        while source and source.cell != user.cell and self._by_count[source.cell] is own:
            source = self._ran.source(name, source.position)
        return source

    def _is_done_over(self, name: str, last: Statement, before_all: Statement) -> bool:
        """Whether these changes only set parts, such as `trips["late"]`, which the cell's latest run sets again."""
        latest = self._by_count[last.cell].runs[-1].count
        parts = {_part_set_by(statement.node) for statement in self._ran.of_cell[latest]} - {None}
        changes = [s for s in self._ran.changes(name, last.position + 1) if s.position > before_all.position]
        return all(_part_set_by(statement.node) in parts for statement in changes if statement.has_run)

    def _is_current(self, statement: Statement) -> bool:
        """Whether it is from the latest run of a cell that is still there."""
        cell = self._by_count[statement.cell]
        return statement.cell == cell.runs[-1].count and not cell.is_deleted

    def _equal_of(self, old: Statement, name: str) -> Statement | None:
        """A current statement that has given the name its value by the same code as the old one."""
        changes = self._ran.changes(name)
        same = (s for s in changes if s.code == old.code and s.has_run and self._is_current(s))
        return next((s for s in same if self._ran.code_behind(s) == self._ran.code_behind(old)), None)

    # The order of the runs against that of the file

    def _in_other_order(
        self, needed: Sequence[Statement], names: Sequence[str], now: int, end: int
    ) -> Iterator[Finding]:
        """Finds the values that came from another cell than they will from the top. Each needed cell ran as saved."""
        ran, saved = self._ran, self._saved
        uses: list[tuple[Statement | None, str, int]] = []
        for statement in filter(saved.has_begun, needed):
            as_run = ran.of_cell[self._by_number[statement.cell].runs[-1].count][statement.index]
            uses += [(as_run, name, statement.position) for name in saved.uses(statement)]
        uses += [(None, name, end) for name in saved.with_globals(names, end)]

        for user, name, position in uses:
            got = self._past_own_runs(user, name, ran.source(name, user.position if user else now))
            due = saved.source(name, position)
            if got is None:
                if user and due and (finding := self._set_too_late(user, name)):
                    yield finding
                continue
            cell, other = self._by_count[got.cell], self._by_number[due.cell] if due else None
            if due and (cell is other or ran.code_behind(got) == saved.code_behind(due)):
                continue
            facts = {"user": self._by_count[user.cell].name if user else "this check", "used": name, "file": self._file}
            yield Finding(OTHER_ORDER, facts | ({"other": other.name} if other else {}), place=_place(cell))


def _place(cell: LiveCell, line: int | None = None) -> Place:
    return Place(cell.run.count if cell.run else 0, line, False, cell.name)


def _part_set_by(node: ast.stmt) -> str | None:
    """`trips['late']` for `trips["late"] = trips.minutes > 5`, whose value does not come from that part."""
    match node:
        case ast.Assign([ast.Subscript(ast.Name(), ast.Constant(key)) | ast.Attribute(ast.Name(), key) as part], value):
            return None if mentions(ast.unparse(value), str(key)) else ast.unparse(part)
    return None
