"""What a CSV file and a workbook's sheet have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator


class Sheet(ABC):
    """A table with a header row. Rows and columns are counted from 0."""

    header_row = 0
    separator = ","

    @property
    @abstractmethod
    def row_count(self) -> int: ...

    @abstractmethod
    def cells(self, row: int) -> list[str]:
        """The text of each cell, without spaces around it."""

    @abstractmethod
    def put_number(self, row: int, column: int, text: str) -> None:
        """Fill a cell with the number that `text` spells."""

    @abstractmethod
    def to_bytes(self) -> bytes:
        """The whole file, with the cells that were filled."""

    @property
    def header(self) -> list[str]:
        return self.cells(self.header_row)

    def body(self) -> Iterator[tuple[int, list[str]]]:
        """The position and cells of each row below the header that is not empty, padded to the header's width."""
        width = len(self.header)
        for row in range(self.header_row + 1, self.row_count):
            cells = self.cells(row)
            if any(cells):
                yield row, cells + [""] * (width - len(cells))
