"""What a kernel is asked. Kernels import this file, so it needs nothing that is slow to load."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    """One thing to ask a kernel once the notebook has run. It never holds a right value.

    The kernel evaluates `code`, and sends back a Reading under `id`. A question about a plain variable is also
    asked after every cell, which shows where the variable got its value.
    """

    id: str
    code: str
    arguments: Sequence[str] = ()  # names that `code` passes to a function, which gets copies of their data

    @property
    def is_variable(self) -> bool:
        return self.code.isidentifier()
