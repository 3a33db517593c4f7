"""Hints in a live notebook, where "Run All" runs a hint's cell without anyone asking for more."""

from collections import defaultdict

from checker.catalogue.shape import Exercise
from checker.practice.help import hints_so_far, next_hints
from checker.practice.live_history import History
from checker.practice.progress import Progress


class LiveHints:
    """Each cell that asks is worth one hint, and so is running such a cell twice in a row."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._asking: dict[str, dict[int, int]] = defaultdict(dict)  # by exercise: each cell's latest count

    def paragraphs(self, exercise: Exercise, progress: Progress) -> list[str]:
        if not self._history.runs:
            return next_hints(exercise, progress)
        run, asking = self._history.runs[-1], self._asking[exercise.id]
        is_repeated = asking.get(run.cell, -1) >= run.count - 1
        asking[run.cell] = run.count
        wants_more = is_repeated or progress.hints.get(exercise.id, 0) < len(asking)
        shown = next_hints(exercise, progress) if wants_more else hints_so_far(exercise, progress)
        has_more = progress.hints.get(exercise.id, 0) < len(exercise.hints)
        return [*shown, "Run this cell again for the next hint."] if has_more and not wants_more else shown
