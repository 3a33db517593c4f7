"""Keeps the warnings that libraries give while a cell runs."""

import sys
import traceback
from typing import Any

from checker.guest import Report
from checker.guest.failures import describe_error, own_frames
from checker.syntax.parsing import lines_before_python

MAX_WARNINGS = 10  # of one cell


class WarningLog:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._warnings: list[Report] = []

    def show(self, message: Warning | str, *details: Any, **options: Any) -> None:
        """Stands in for `warnings.showwarning`."""
        if isinstance(message, str | DeprecationWarning) or len(self._warnings) >= MAX_WARNINGS:
            return
        stack = list(traceback.walk_stack(sys._getframe()))[::-1]
        line = next((line for frame, line in stack if frame.f_globals is self._namespace), None)
        if line:
            self._warnings.append(describe_error(message, line) | {"frames": own_frames(stack)})

    def take(self, code: str) -> list[Report]:
        """Those of the cell with this code, which has just ended."""
        warnings, self._warnings = self._warnings, []
        return [warning | {"line": warning["line"] + lines_before_python(code)} for warning in warnings]
