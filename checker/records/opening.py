"""What many notebooks begin with, and what a server may therefore do once for all of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GivenCell:
    code: str  # the starter's own text, and never a student's
    seed: int | None


@dataclass(frozen=True)
class Opening:
    cells: tuple[GivenCell, ...] = ()  # the notebook's first cells, as far as they are the starter's
    imports: tuple[str, ...] = ()  # libraries that this notebook imports, and much of its class does too
    variables: tuple[str, ...] = ()  # all that the course asks for; they are followed through the cells

    def __bool__(self) -> bool:
        return bool(self.cells or self.imports)
