"""A small made-up class that is graded once."""

import shutil

import pytest
from helpers import write
from in_process import grade_here
from made_up_class import make_rainfall, work


@pytest.fixture(scope="session")
def graded(tmp_path_factory, own_environment):
    folder = tmp_path_factory.mktemp("marking")
    for student, why in (("ann", "Same."), ("bob", "Same."), ("cy", "Other.")):
        write(folder / "in" / f"{student}.ipynb", work(why))
    grade_here(make_rainfall(folder / "course"), folder / "in", out=folder / "out")
    return folder


@pytest.fixture
def out(graded, tmp_path):
    return shutil.copytree(graded / "out", tmp_path / "out")
