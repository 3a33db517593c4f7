"""The pictures that a student has pasted into Markdown: as a cell's attachments, or as data: URLs in its text."""

import base64
import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from checker.files import fingerprint
from checker.notebooks.cells import Cell

MAX_PICTURES = 20  # of one answer
MAX_BYTES = 10 * 2**20
_DATA = re.compile(r"data:image/[\w.+-]+(?:;[\w=-]+)*;base64,([\w+/=%\n]++(?=[)\"'>])|[\w+/=%]+)")
_FILE = re.compile(r"""(!\[[^\]\n]{0,500}\]\(\s*+<?+|<img\b[^>]{0,500}?\bsrc=["']?+)(?!attachment:|data:|https?:)""")
# How each format begins, in base64. SVG is left out, since it can hold scripts.
_FORMATS = {"iVBORw0KGg": "png", "/9j/": "jpeg", "R0lGOD": "gif", "UklGR": "webp"}


def format_of(picture: str) -> str | None:
    """Such as "png", for a picture in base64."""
    return next((name for start, name in _FORMATS.items() if picture.startswith(start)), None)


def without_pictures(text: str) -> str:
    """The text with a short name in place of each data: URL."""
    return _DATA.sub("attachment:pasted", text)


def links_to_a_file(text: str) -> bool:
    """Whether the text shows a picture from a file of the student's, which the notebook does not hold."""
    return _FILE.search(text) is not None


def pictures_in(cells: Iterable[Cell]) -> tuple[list[str], str]:
    """The pictures that these cells show, in base64, and a line of text in place of each that cannot be shown."""
    pictures: list[str] = []
    lines = ""
    for encoded in dict.fromkeys(each for cell in cells if not cell.is_code for each in _encoded_in(cell)):
        try:
            content = base64.b64decode(encoded)
        except ValueError:
            content = b""
        picture = base64.b64encode(content).decode()
        if format_of(picture) and len(content) <= MAX_BYTES and len(pictures) < MAX_PICTURES:
            pictures.append(picture)
        else:
            lines += f"\n\n(A picture cannot be shown here: {fingerprint(encoded)[:10]}. Open the student's notebook.)"
    return pictures, lines


def _encoded_in(cell: Cell) -> Iterator[str]:
    """Jupyter keeps an attachment whose link was deleted, so only those that the text names count."""
    yield from map(unquote, _DATA.findall(cell.source))
    text = unquote(cell.source) if cell.attachments else ""
    yield from (data for name, data in cell.attachments if f"attachment:{unquote(name)}" in text)
