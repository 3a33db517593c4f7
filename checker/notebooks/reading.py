"""Reads a notebook's cells from a file's bytes, going by the content and requiring no metadata."""

import json
import re
from collections.abc import Iterator
from importlib.util import decode_source
from itertools import islice, pairwise
from typing import Any

from checker.errors import Unusable
from checker.notebooks.cells import Cell, Notebook, closing_mark, id_mark, nbgrader_mark, tag_mark
from checker.notebooks.parsing import parse, without_language

MAX_BYTES = 100 * 2**20
MAX_CELLS = 5000
MAX_CHARACTERS = 5_000_000
MAX_MARKS = 50  # of one cell
MAX_MARK_CHARACTERS = 300

_CONFLICT = re.compile(rb"^<{7} .*^>{7} ", re.MULTILINE | re.DOTALL)
_CELL_MARKER = re.compile(r"^# ?(%%(\s|$)|In ?\[[\d ]*\]|<codecell>)", re.MULTILINE)
_COLAB_MAGIC_CELL = re.compile(r"^# Commented out IPython magic.*\n# %%(?:time|capture)\b.*\n((?:#.*\n)+)", re.M)
_DATABRICKS_HEADER = "# Databricks notebook source"
_DATABRICKS_MARKER = re.compile(r"^# COMMAND -{10}[ \t]*$", re.MULTILINE)
_DATABRICKS_ADDITIONS = re.compile(r"^# (MAGIC( |$)|DBTITLE .*\n)", re.MULTILINE)
_SAYS_MARKDOWN = re.compile(r"\s*%md(-sandbox)?(\s+|$)")  # Databricks keeps Markdown in a code cell that begins so
_OTHER_FORMATS = {b"%PDF": "a PDF", b"PK\x03\x04": "a zip archive or an office document", b"<": "a web page"}


def read_notebook(name: str, data: bytes) -> Notebook:
    """Read a Jupyter notebook or a Python script. Raises Unusable, with advice for the student, if it is neither."""
    start = data[:1024].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")  # without a byte-order mark or spaces
    _refuse_other_content(name, data, start)
    is_json = start.startswith((b"{", b"[")) or not re.search(r"\.py(\.txt)?$", name, re.IGNORECASE)
    notebook = _from_json(name, data) if is_json else _from_script(name, data)
    if len(notebook.cells) > MAX_CELLS or sum(len(cell.source) for cell in notebook.code) > MAX_CHARACTERS:
        raise Unusable(f"{name} is past the limit of {MAX_CELLS:,} cells or {MAX_CHARACTERS:,} characters of code.")
    return notebook


def _refuse_other_content(name: str, data: bytes, start: bytes) -> None:
    if not data.strip(b"\xef\xbb\xbf \t\r\n"):
        raise Unusable(f"{name} is empty. Save the notebook again.")
    first_marker = 0 if data.startswith(b"<<<<<<< ") else data.find(b"\n<<<<<<< ") + 1
    if _CONFLICT.match(data, first_marker):
        raise Unusable(f"{name} has merge-conflict markers (<<<<<<<). Resolve the conflict and save it again.")
    for first_bytes, kind in _OTHER_FORMATS.items():
        if start.startswith(first_bytes):
            raise Unusable(f"{name} is {kind}, not a notebook. Download the notebook as .ipynb.")


def _from_json(name: str, data: bytes) -> Notebook:
    try:
        document = json.loads(data)
        if "worksheets" in document:  # format 3
            document["cells"] = [cell for sheet in document["worksheets"] for cell in sheet["cells"]]
        cells = tuple(_cell(number, cell) for number, cell in enumerate(document["cells"], 1))
    except json.JSONDecodeError as error:
        raise Unusable(
            f"{name} is not a notebook, or is cut off: its JSON breaks at line {error.lineno}. Save it again."
        ) from None
    except UnicodeDecodeError:
        raise Unusable(f"{name} is not a notebook: it is not UTF-8 text. Save it again from Jupyter.") from None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise Unusable(f"{name} is not a notebook: it has no list of cells.") from None
    language = _language(document.get("metadata"))
    if language and "python" not in language.lower() and not any(map(_says_python, cells)):
        raise Unusable(f"{name} is a notebook in {language[:30]}. Only Python notebooks can be checked.")
    return Notebook(name=name, cells=cells)


def _says_python(cell: Cell) -> bool:
    return cell.is_code and without_language(cell.source) != cell.source


def _cell(number: int, cell: dict[str, Any]) -> Cell:
    text = "".join(cell.get("source") or cell.get("input") or "")
    says_markdown = _SAYS_MARKDOWN.match(text)
    text = text[says_markdown.end() :] if says_markdown else text
    count = cell.get("execution_count")
    return Cell(
        number=number,
        source=text.replace("\r\n", "\n").encode(errors="replace").decode(),
        is_code=cell.get("cell_type") == "code" and not says_markdown,
        count=count if isinstance(count, int) else None,
        marks=tuple(mark[:MAX_MARK_CHARACTERS] for mark in islice(_marks(cell), MAX_MARKS)),
        attachments=tuple(_attachments(cell.get("attachments"))),
    )


def _attachments(attachments: object) -> Iterator[tuple[str, str]]:
    """Each has its content in one or more formats, as text or as lines. What has another shape is passed over."""
    for name, formats in attachments.items() if isinstance(attachments, dict) else ():
        for content in formats.values() if isinstance(formats, dict) else ():
            yield _texts([name])[0], "".join(_texts(content) or _texts([content]))


def _marks(cell: dict[str, Any]) -> Iterator[str]:
    """The marks in a cell's metadata. That may hold anything, and what has an unexpected shape is passed over."""
    metadata = cell["metadata"] if isinstance(cell.get("metadata"), dict) else {}
    ids = [cell.get("id"), metadata.get("id")]  # the second is Colab's
    yield from map(id_mark, _texts(ids))
    match metadata:
        case {"nbgrader": {"grade_id": str(grade_id)}}:
            yield from map(nbgrader_mark, _texts([grade_id]))
    match metadata:
        case {"otter": {"tests": questions}}:
            yield from map(closing_mark, _texts(questions))
    yield from map(tag_mark, _texts(metadata.get("tags")))


def _texts(items: object) -> list[str]:
    texts = [item for item in items if isinstance(item, str)] if isinstance(items, list) else []
    return [text.encode(errors="replace").decode() for text in texts]


def _language(metadata: object) -> str | None:
    match metadata:
        case {"kernelspec": {"language": str(language)}} | {"language_info": {"name": str(language)}}:
            return language
        case {"kernelspec": {"name": "ir"}}:
            return "R"
    return None


def _from_script(name: str, data: bytes) -> Notebook:
    try:
        text = decode_source(data)
    except (SyntaxError, UnicodeDecodeError):
        raise Unusable(f"{name} is not UTF-8 text. Save it again as UTF-8.") from None
    if len(text) > MAX_CHARACTERS:
        raise Unusable(f"{name} is past the limit of {MAX_CHARACTERS:,} characters of code.")
    if text.startswith(_DATABRICKS_HEADER):
        return Notebook(name=name, cells=tuple(_databricks_cells(text)))
    if not _CELL_MARKER.search(text):
        text = _COLAB_MAGIC_CELL.sub(lambda cell: "\n\n" + re.sub(r"(?m)^# ?", "", cell[1]), text)
        return Notebook(name=name, cells=tuple(_statements(text)), is_script=True)
    import jupytext

    try:
        cells = jupytext.reads(text, fmt="py:percent").cells
    except Exception as error:  # its header is YAML, its markers hold JSON: either may be broken
        raise Unusable(f"{name} has a header or cell marker that cannot be read ({type(error).__name__}).") from None
    return Notebook(name=name, cells=tuple(_cell(number, cell) for number, cell in enumerate(cells, 1)))


def _databricks_cells(text: str) -> Iterator[Cell]:
    """The cells of a notebook that Databricks has exported as a script, in which it comments out all but Python."""
    for number, part in enumerate(_DATABRICKS_MARKER.split(text.removeprefix(_DATABRICKS_HEADER)), 1):
        yield _cell(number, {"cell_type": "code", "source": _DATABRICKS_ADDITIONS.sub("", part).strip("\n")})


def _statements(text: str) -> Iterator[Cell]:
    """A cell for each statement, so that one error does not cost the rest of the script."""
    lines = text.split("\n")
    body = parse(text).body
    ends = [
        statement.end_lineno
        for statement, following in pairwise(body)
        if statement.end_lineno and statement.end_lineno < following.lineno
    ]
    for start, end in zip([0, *ends], [*ends, len(lines)], strict=True):
        first = next((index for index in range(start, end) if lines[index].strip()), start)
        yield Cell(number=first + 1, source="\n".join(lines[first:end]))
