"""The pictures and other files that a notebook's Markdown links to."""

import os
import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from checker.catalogue.course import Course
from checker.records.course_layout import REFERENCES, STARTERS
from checker.submissions.notebooks import read_notebook

_LINK = re.compile(r"""\]\(<?([^)\n"]{1,300}?)>?(?:\s+["'].*?)?\)|\b(?:src|href)\s*=\s*["']?([^"'>\n]{1,300})""")


def linked_files(markdown: str, folder: Path) -> dict[str, Path]:
    """Those in the folder, by their path from it. A notebook or a script there may hold solutions, and is left out."""
    paths = (PurePosixPath(unquote(plain or in_html).strip()) for plain, in_html in _LINK.findall(markdown))
    inside = (path for path in paths if not path.is_absolute() and ".." not in path.parts)
    files = {str(path): folder / path for path in inside if path.suffix not in (".ipynb", ".py")}
    return {name: path for name, path in files.items() if os.path.isfile(path)}  # noqa: PTH113


def pictures_for_starter(course: Course, notebook: str, starter: bytes) -> dict[str, bytes]:
    """By their path in the course. Only what the starter links to is taken from beside the reference."""
    markdown = "\n".join(cell.source for cell in read_notebook(notebook, starter).cells if not cell.is_code)
    below = PurePosixPath(notebook).parent
    linked = linked_files(markdown, course.root / STARTERS / below) | linked_files(
        markdown, course.root / REFERENCES / below
    )
    return {f"{STARTERS / below / name}": path.read_bytes() for name, path in linked.items()}
