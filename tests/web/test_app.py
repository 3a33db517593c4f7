"""The marking page's guards."""

import shutil

import pytest
from helpers import write
from in_process import Tab, grade_here
from made_up_class import make_rainfall, work


@pytest.fixture(scope="module")
def graded(tmp_path_factory, own_environment):
    folder = tmp_path_factory.mktemp("marking")
    for student, why in [("ann", "Same.")]:
        write(folder / "in" / f"{student}.ipynb", work(why))
    grade_here(make_rainfall(folder / "course"), folder / "in", out=folder / "out")
    return folder


@pytest.fixture
def out(graded, tmp_path):
    return shutil.copytree(graded / "out", tmp_path / "out")


@pytest.mark.parametrize(
    ("address", "headers"),
    [("/", {}), ("/?token=wrong", {}), ("/assets/marking.js", {}), ("/?token=secret", {"Origin": "http://localhost:1"}), ("/?token=secret", {"Origin": "null"}), ("/?token=secret", {"Host": "other.invalid"})],
)  # fmt: skip
def test_a_stranger_is_refused(out, address, headers):
    client = Tab(out).client
    assert client.get("/?token=secret").status_code == 200
    assert {client.open(address, method=method, headers=headers).status_code for method in ("GET", "POST")} <= {
        400,
        403,
    }
