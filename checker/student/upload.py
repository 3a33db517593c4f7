"""Packs a student's notebooks, and the files that they use, for a server."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from checker.catalogue.course import Course
from checker.errors import Unusable
from checker.files import zipped
from checker.grade.grader import HandedIn
from checker.notebooks.cells import Cell, Notebook, Submission, closing_mark, id_mark, nbgrader_mark, tag_mark
from checker.student.protocol import MAX_UPLOAD_BYTES

_ROOM_FOR_THE_FORM = 50_000
_ARCHIVE = "work.zip"


def readable(handed_in: HandedIn, notebooks: Collection[str]) -> dict[str, Submission]:
    """The work for those of these notebooks that are there. Raises Unusable if one cannot be read, or none is there."""
    work = {}
    for notebook in notebooks:
        if isinstance(found := handed_in.get(notebook), Unusable):
            raise found
        if found:
            work[notebook] = found
    if not work:
        raise Unusable(f"There is no notebook for {' or '.join(notebooks)} among your files.")
    return work


def scripts(work: Mapping[str, Submission]) -> dict[str, Submission]:
    """These must go as they are saved, since feedback names their lines."""
    return {notebook: submission for notebook, submission in work.items() if submission.notebook.is_script}


def as_saved(course: Course, work: HandedIn, path: Path | None) -> dict[str, bytes]:
    """The content of each notebook's file, for work that `find_work` has found at `path`."""
    contents = {}
    for notebook, submission in work.items():
        if isinstance(submission, Submission):
            file = path / submission.notebook.name if path and path.is_dir() else path or course.starter(notebook)
            if file.is_file():  # one inside a zip is not
                contents[notebook] = file.read_bytes()
    return contents


def packed(course: Course, work: Mapping[str, Submission], saved: Mapping[str, bytes], token: str) -> dict[str, bytes]:
    """The files to send. A notebook that is not in `saved` goes without its outputs. The student's link is left out."""
    supplied = course.supplied_paths()
    notebooks: dict[str, bytes] = {}
    beside: dict[str, bytes] = {}
    for notebook, submission in work.items():
        first = next(name for name in work if work[name] is submission)  # one file may stand for two notebooks
        is_python = notebook in saved and ".py" in PurePosixPath(submission.notebook.name.lower()).suffixes
        path = PurePosixPath(first).with_suffix(".py" if is_python else ".ipynb")
        notebooks[str(path)] = saved.get(notebook) or _as_file(submission.notebook)
        own = submission.files.content.items()
        beside |= {str(path.parent / name): content for name, content in own if name not in supplied}

    link = f"/link/{token}".encode()
    files = {name: content.replace(link, b"/link/...") for name, content in (beside | notebooks).items()}
    return {_ARCHIVE: zipped(files)} if beside or any("/" in name for name in files) else files


def is_too_large(files: Mapping[str, bytes]) -> bool:
    return sum(map(len, files.values())) > MAX_UPLOAD_BYTES - _ROOM_FOR_THE_FORM


def require_small(files: Mapping[str, bytes], work: Mapping[str, Submission]) -> None:
    if is_too_large(files):
        sizes = {name: len(data) for submission in work.values() for name, data in submission.files.content.items()}
        largest = f" The largest file that it uses is {max(sizes, key=sizes.__getitem__)}." if sizes else ""
        limit = f"the server's limit of {MAX_UPLOAD_BYTES // 10**6} MB"
        raise Unusable(f"Your work is past {limit}, even without its outputs.{largest}")


def _as_file(notebook: Notebook) -> bytes:
    """A notebook file from which these cells are read again."""
    cells = [_as_entry(cell) for cell in notebook.cells]
    return json.dumps({"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": cells}, indent=1).encode()


def _as_entry(cell: Cell) -> dict[str, Any]:
    def marked(prefix: str) -> list[str]:
        return [mark.removeprefix(prefix) for mark in cell.marks if mark.startswith(prefix)]

    ids = marked(id_mark("")) or [f"cell-{cell.number}-without-id"]
    metadata: dict[str, Any] = {"tags": marked(tag_mark(""))}
    if len(ids) > 1:
        metadata["id"] = ids[1]
    if grade_ids := marked(nbgrader_mark("")):
        metadata["nbgrader"] = {"grade_id": grade_ids[0]}
    if tests := marked(closing_mark("")):
        metadata["otter"] = {"tests": tests}
    entry = {"id": ids[0], "metadata": metadata, "source": cell.source}
    if cell.is_code:
        return entry | {"cell_type": "code", "execution_count": cell.count, "outputs": []}
    pictures = {name: {"image/png": content} for name, content in cell.attachments}
    return entry | {"cell_type": "markdown", "attachments": pictures}
