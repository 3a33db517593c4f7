"""The marking page's guards."""

import pytest
from in_process import Tab
from teacher_at_work import CLASS


@pytest.mark.parametrize(
    ("address", "headers"),
    [("/", {}), ("/?token=wrong", {}), ("/assets/marking.js", {}), ("/?token=secret", {"Origin": "http://localhost:1"}), ("/?token=secret", {"Origin": "null"}), ("/?token=secret", {"Host": "other.invalid"})],
)  # fmt: skip
def test_a_stranger_is_refused(teacher, address, headers):
    teacher.grade(CLASS)
    client = Tab(teacher.out).client
    assert client.get("/?token=secret").status_code == 200
    assert {client.open(address, method=method, headers=headers).status_code for method in ("GET", "POST")} <= {
        400,
        403,
    }
