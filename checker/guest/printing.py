"""Notes what code prints."""

import io
from typing import TextIO

from checker.records.question import MAX_OUTPUT_CHARACTERS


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
