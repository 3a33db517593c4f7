"""Keeps what one cell prints, displays and draws, where a question asks for it."""

import base64
import builtins
import contextlib
import io
import sys
from collections.abc import Collection, Iterator
from typing import Any

from checker.guest import Report
from checker.guest.printing import Printed
from checker.values import Value
from checker.values.capture import capture

MAX_SHOWN = 5  # of one cell; the last ones are kept
MAX_FIGURES = 6
MAX_FIGURE_BYTES = 2**20
_FIGURE_PIXELS = (1000, 500)  # the longer side; the second is tried if the first takes too many bytes


class CellOutputs:
    def __init__(self, kinds: Collection[str], is_watched: bool = False) -> None:
        """With `is_watched`, what the cell prints still reaches the student."""
        self._kinds = kinds
        self._printed = Printed("printed" in kinds, sys.stdout if is_watched else None)
        self._shown: list[Value] = []
        self._last_printed_thing: list[object] = []
        self._figures: list[str] = []

    @contextlib.contextmanager
    def keeping(self) -> Iterator[None]:
        real_print = builtins.print

        def noting_print(*things: object, **options: Any) -> None:
            self._last_printed_thing = list(things[-1:]) or self._last_printed_thing
            real_print(*things, **options)

        builtins.print = noting_print if "shown" in self._kinds else real_print
        try:
            with contextlib.redirect_stdout(self._printed):
                yield
        finally:
            builtins.print = real_print

    def displayed(self, thing: object) -> None:
        with contextlib.suppress(Exception):  # a figure that cannot be drawn is no figure
            picture = _as_png(thing) if "figures" in self._kinds and len(self._figures) < MAX_FIGURES else None
            if picture and picture.startswith(b"\x89PNG\r\n\x1a\n") and len(picture) <= MAX_FIGURE_BYTES:
                self._figures.append(base64.b64encode(picture).decode())
        if "shown" in self._kinds and not hasattr(type(thing), "savefig"):
            self._shown = [*self._shown, capture(thing)][-MAX_SHOWN:]

    def report(self) -> Report:
        """A cell that displays nothing may still show its answer with `print(answer)`."""
        shown = self._shown or list(map(capture, self._last_printed_thing))
        return {"printed": self._printed.text, "shown": shown, "figures": list(dict.fromkeys(self._figures))}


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
