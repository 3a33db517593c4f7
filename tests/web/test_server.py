"""The guards of `check mark`, and its address."""

import pytest
from werkzeug.test import Client

from checker.errors import Unusable
from checker.web.app import make_app
from checker.web.folders import open_folders
from checker.web.server import _listen, behind_token


@pytest.mark.parametrize(
    ("address", "headers"),
    [("/", {}), ("/wrong/", {}), ("/secrets/", {}), ("/static/keys.js", {}), ("/secret/", {"Origin": "http://localhost:1"}), ("/secret/", {"Origin": "null"}), ("/secret/", {"Host": "other.invalid"})],
)  # fmt: skip
def test_a_stranger_is_refused(out, address, headers):
    client = Client(behind_token(make_app(open_folders(out)), "secret"))
    assert client.get("/secret/", follow_redirects=True).status_code == 200
    assert {client.open(address, method=method, headers=headers).status_code for method in ("GET", "POST")} <= {
        400,
        403,
    }


def test_a_folder_keeps_its_address_unless_its_port_is_taken(tmp_path):
    def address_of(folder, port=0):
        listener, address = _listen(folder, port)
        listener.close()
        return address

    first = address_of(tmp_path)
    assert address_of(tmp_path) == first and address_of(tmp_path / "other").token != first.token
    with _listen(tmp_path, 0)[0]:
        assert set(address_of(tmp_path)).isdisjoint(first)
        with pytest.raises(Unusable, match="cannot be used"):
            address_of(tmp_path, first.port)
