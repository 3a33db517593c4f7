"""Which columns of a marks sheet are ours, and which the teacher has added."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from checker.errors import Unusable
from checker.marking.marks import COLUMNS, FLAGS, REF, AnswerId
from checker.sheets.cells import unescape_formula


@dataclass(frozen=True)
class Row:
    cells: dict[str, str]  # in our columns, by name
    added: dict[int, str] = field(default_factory=dict)  # by position, as a header may be empty or repeated

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    @property
    def is_unmarked(self) -> bool:
        return not (self["points"] or self["comment"] or self.added)

    @property
    def flag(self) -> str:
        """The flag that asks the teacher to confirm the mark, if the row has one."""
        return self["flag"] if self["flag"] in FLAGS else ""

    @property
    def names(self) -> AnswerId:
        return AnswerId(self["student"], self["exercise"], self["answer"])


class Columns:
    """Of two columns with one of our names, the first is ours."""

    def __init__(self, header: Sequence[str] = ()) -> None:
        self.width = len(header)
        self.ours: dict[str, int] = {}  # positions by name
        self.added: dict[int, str] = {}  # headers by position
        for position, name in enumerate(header):
            if name.lower() in COLUMNS and name.lower() not in self.ours:
                self.ours[name.lower()] = position
            elif name:
                self.added[position] = unescape_formula(name)

    def read(self, cells: Sequence[str]) -> Row:
        texts = {position: unescape_formula(cell) for position, cell in enumerate(cells) if cell}
        ours = {name: texts.pop(position, "") for name, position in self.ours.items()}
        # A comma without quotes pushes the later cells to the right. If `ref` is in its place, that did not happen.
        if any(cells[self.width :]) and not REF.fullmatch(ours.get("ref", "").lower()):
            raise Unusable("it has more cells than the header. Put quotes around a cell with a comma.")
        return Row(ours, texts)
