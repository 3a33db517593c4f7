"""The course and the student's machine of notebook_cases.py."""

from pathlib import Path

import pytest
from helpers import check, notebook, snapshot
from notebook_cases import everyday_course, filled_in, students_machine


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with students_machine(tmp_path_factory.mktemp("disk")) as places:
        yield places


@pytest.fixture(scope="module")
def everyday(tmp_path_factory, machine):
    return everyday_course(tmp_path_factory.mktemp("course"), machine)


@pytest.fixture
def checked(everyday, machine, tmp_path, warm):
    """Checks cells, or a file, and requires that no file was changed."""

    def result(*cells, path=None, launcher=warm):
        path = path or notebook(tmp_path / "work" / "mine.ipynb", *(filled_in(cell, machine) for cell in cells))
        folders = (tmp_path, everyday, Path(machine["DISK"]))
        before = list(map(snapshot, folders))
        outcome = check(everyday, path, launcher)
        assert list(map(snapshot, folders)) == before
        return outcome

    return result
