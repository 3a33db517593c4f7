"""Notes what a cell does while it runs: its output, its warnings, its incidents, and the variables that it changes."""

import base64
import contextlib
import io
import re
import sys
import traceback
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TextIO

from checker.kernel import Report
from checker.kernel.plots import DrawnFigures
from checker.kernel.question import MAX_OUTPUT_CHARACTERS
from checker.kernel.reports import describe_error, own_frames
from checker.kernel.showing import ShownValues
from checker.notebooks.parsing import lines_before_python
from checker.values import Value
from checker.values.capture import capture

MAX_FIGURES = 6
MAX_FIGURE_BYTES = 2**20
_FIGURE_PIXELS = (1000, 500)  # the longer side; the second is tried if the first takes too many bytes
MAX_WARNINGS = 10  # of one cell
MAX_INCIDENTS_OF_A_KIND = 5  # in one step, which may read thousands of files
MAX_MISSED_FILES = 20
MAX_SUBJECT_CHARACTERS = 200
MAX_WATCHED_ITEMS = 5000  # after each cell, only small values are worth copying


class Printed(io.TextIOBase):
    """Stands in for sys.stdout. It keeps one character more than the limit, which shows that the limit was passed."""

    encoding = "utf-8"

    def __init__(self, keeps_text: bool = True, passing_on_to: TextIO | None = None) -> None:
        self.saw_output = False
        self._room = MAX_OUTPUT_CHARACTERS + 1 if keeps_text else 0
        self._pieces: list[str] = []
        self._passing_on_to = passing_on_to

    def write(self, text: str) -> int:
        self.saw_output = True
        if self._room > 0:
            self._pieces.append(text[: self._room])
            self._room -= len(text)
        return self._passing_on_to.write(text) if self._passing_on_to else len(text)

    def flush(self) -> None:
        if self._passing_on_to:
            self._passing_on_to.flush()

    @property
    def text(self) -> str:
        return "".join(self._pieces).encode(errors="replace").decode()


class CellOutputs:
    """Keeps what one cell prints, displays and draws, as far as questions ask for those `kinds`."""

    def __init__(self, kinds: Collection[str], is_watched: bool = False) -> None:
        """With `is_watched`, what the cell prints still reaches the student."""
        self._kinds = kinds
        self._printed = Printed("printed" in kinds, sys.stdout if is_watched else None)
        self._shown = ShownValues()
        self._keeps_pictures = not is_watched and not {"figures", "plots"}.isdisjoint(kinds)
        self._figures: list[str] = []
        self._drawn = DrawnFigures(self.displayed)

    @contextlib.contextmanager
    def keeping(self, namespace: dict[str, Any]) -> Iterator[None]:
        """Keeps what the cell that runs inside this block prints and draws."""
        noting = self._shown.noting() if "shown" in self._kinds else contextlib.nullcontext()
        drawing = self._drawn.noting(namespace) if "plots" in self._kinds else contextlib.nullcontext()
        with noting, drawing, contextlib.redirect_stdout(self._printed):
            yield

    def displayed(self, thing: object) -> None:
        """Notes a thing that the cell displays."""
        with contextlib.suppress(Exception):  # a figure that cannot be drawn is no figure
            picture = _as_png(thing) if self._keeps_pictures and len(self._figures) < MAX_FIGURES else None
            if picture and picture.startswith(b"\x89PNG\r\n\x1a\n") and len(picture) <= MAX_FIGURE_BYTES:
                self._figures.append(base64.b64encode(picture).decode())
        if "plots" in self._kinds:
            self._drawn.displayed(thing)
        if "shown" in self._kinds and not hasattr(type(thing), "savefig"):
            self._shown.displayed(thing)

    def report(self) -> Report:
        """The fields of a CellOutput."""
        figures = list(dict.fromkeys(self._figures))
        return {
            "printed": self._printed.text,
            "shown": self._shown.report(),
            "figures": figures,
            "plots": self._drawn.plots,
        }


def _as_png(thing: Any) -> bytes | None:
    if hasattr(type(thing), "savefig") and hasattr(thing, "get_size_inches"):
        for pixels in _FIGURE_PIXELS:
            file = io.BytesIO()
            thing.savefig(file, format="png", bbox_inches="tight", dpi=min(100, pixels / max(thing.get_size_inches())))
            if file.tell() <= MAX_FIGURE_BYTES:
                return file.getvalue()
    picture = thing._repr_png_() if hasattr(type(thing), "_repr_png_") else None
    picture = picture[0] if isinstance(picture, tuple) else picture
    return base64.b64decode(picture) if isinstance(picture, str) else picture


class WarningLog:
    """Keeps the warnings that libraries give while a cell runs."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self._warnings: list[Report] = []

    def show(self, message: Warning | str, *details: Any, **options: Any) -> None:
        """Stands in for `warnings.showwarning`."""
        if isinstance(message, str | DeprecationWarning) or len(self._warnings) >= MAX_WARNINGS:
            return
        stack = list(traceback.walk_stack(sys._getframe()))[::-1]
        line = next((line for frame, line in stack if frame.f_globals is self.namespace), None)
        if line:
            self._warnings.append(describe_error(message, line) | {"frames": own_frames(stack)})

    def take(self, code: str) -> list[Report]:
        """Returns and forgets the warnings of the cell with this code, which has just ended."""
        warnings, self._warnings = self._warnings, []
        return [warning | {"line": warning["line"] + lines_before_python(code)} for warning in warnings]


class IncidentLog:
    """Notes what the surroundings did for a cell or a call, or could not do."""

    def __init__(self) -> None:
        self._incidents: list[Report] = []
        self._misses: list[Report] = []

    def add(self, kind: str, subject: str = "", course_files: Sequence[str] = ()) -> None:
        """Notes an incident, whose kind is one of `observation.IncidentKind`."""
        incident = _incident(kind, subject, course_files)
        if incident not in self._incidents and self.count(kind) < MAX_INCIDENTS_OF_A_KIND:
            self._incidents.append(incident)

    def add_miss(self, path: str, course_files: Sequence[str]) -> None:
        """Notes a file that was not found. Code often only asks, so this counts only if the step then fails on it."""
        incident = _incident("ambiguous_file" if course_files else "missing_file", path, course_files)
        self._misses = [*self._misses, incident][-MAX_MISSED_FILES:]

    def count(self, kind: str) -> int:
        return sum(incident["kind"] == kind for incident in self._incidents)

    def take(self, error: BaseException | None) -> list[Report]:
        """Returns and forgets the incidents of the step that has just ended, with this error or none."""
        incidents, misses = self._incidents, self._misses
        self._incidents, self._misses = [], []
        if not isinstance(error, OSError):
            return incidents
        # NumPy names the file only in its message.
        named = [
            miss for miss in misses if miss["subject"] == error.filename or str(error).startswith(miss["subject"] + " ")
        ]
        return incidents + named[-1:]


def _incident(kind: str, subject: str, course_files: Sequence[str]) -> Report:
    text = subject[-MAX_SUBJECT_CHARACTERS:].encode(errors="replace").decode()
    return {"kind": kind, "subject": text, "course_files": list(course_files[:MAX_INCIDENTS_OF_A_KIND])}


@dataclass(frozen=True)
class _LastSeen:
    object_id: int
    text: str  # the value as text, because a value with a NaN in it never equals itself


class Watcher:
    """Follows the variables that are asked for from cell to cell, to tell which cell changed each one."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names = tuple(names)
        self._seen: dict[str, _LastSeen] = {}

    def changes(self, namespace: dict[str, Any], code: str) -> dict[str, Value]:
        """The new value of each watched name that the cell with this code has set or altered."""
        mentioned = [namespace[word] for word in set(re.findall(r"\w+", code)) if word in namespace]
        changed = {}
        for name in self.names:
            if name not in namespace:
                continue
            thing, before = namespace[name], self._seen.get(name)
            # A cell can reach an object by any name for it, or through code that the student wrote.
            is_same_object = before is not None and before.object_id == id(thing)
            if is_same_object and not any(other is thing or _is_students_code(other) for other in mentioned):
                continue
            value = capture(thing, MAX_WATCHED_ITEMS)
            self._seen[name] = now = _LastSeen(id(thing), repr(value))
            if now != before:
                changed[name] = value
        return changed


def _is_students_code(thing: object) -> bool:
    if type(thing).__name__ == "function":
        return thing.__module__ == "__main__"
    return type(thing).__module__ == "__main__"
