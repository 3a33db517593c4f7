import os

import pytest
from helpers import snapshot, write
from stand_in_server import TOKEN
from werkzeug import Response

from checker.catalogue.shape import Server
from checker.errors import Unusable
from checker.student import links
from checker.student.client import connect


def test_a_link_is_asked_for_once_and_kept_for_the_user_alone(stand_in, tmp_path):
    server, before = stand_in.course.catalogue.server, snapshot(stand_in.release)
    with pytest.raises(Unusable, match=r"needs the personal link.*--link"):
        connect(server, ask=lambda _: "")
    connect(server, ask=lambda _: f" <{stand_in.link}/>\r\n")
    assert connect(server, ask=pytest.fail).person().name == "Ann Lee"
    [kept] = (tmp_path / "config" / "check" / "links").iterdir()
    assert os.name != "posix" or kept.stat().st_mode & 0o077 == 0
    assert snapshot(stand_in.release) == before


def test_a_token_goes_only_to_the_server_of_its_link(stand_in):
    stand_in.client()
    stand_in.requests.clear()
    other = Server(url=f"{stand_in.url}/other", assignment="rain")
    for link, words in [(None, "needs the personal link"), (stand_in.link, "is for"), (TOKEN, "not a personal link")]:
        with pytest.raises(Unusable, match=words):
            connect(other, link, ask=lambda _: "")
    assert stand_in.requests == []


def test_a_link_that_does_not_work_leaves_the_saved_one(stand_in):
    good = stand_in.client().access
    with pytest.raises(Unusable, match="not known here"):
        connect(stand_in.course.catalogue.server, stand_in.link + "x")
    assert links.saved(stand_in.url) == good


def test_a_replaced_link_is_forgotten_but_not_on_the_word_of_a_proxy(stand_in):
    client = stand_in.client()
    for kind, kept in [("text/html", client.access), ("text/plain", None)]:
        stand_in.replies = [Response("No.", 401, mimetype=kind)]
        with pytest.raises(Unusable):
            client.person()
        assert links.saved(stand_in.url) == kept


def test_a_netrc_does_not_replace_the_token(stand_in, tmp_path, monkeypatch):
    monkeypatch.setenv("NETRC", str(write(tmp_path / "netrc", "default login me password secret\n")))
    assert stand_in.client().person().student == "ann"


@pytest.mark.parametrize(
    ("url", "gets_it"),
    [
        ("https://hub.example/j/services/check", True),
        ("https://check--service.hub.example/j/services/check", True),
        ("https://bob.hub.example/j/services/check", False),
        ("http://hub.example/j/services/check", False),
        ("https://hub.example.other.example/j/services/check", False),
        ("https://hub.example@other.example/j/services/check", False),
        ("https://hub.example/j/user/bob/j/services/check", False),
        ("https://hub.example/j/services/..", False),
        ("https://hub.example/services/check", False),
    ],
)
def test_the_hubs_token_is_for_a_service_at_the_hubs_own_address(monkeypatch, url, gets_it):
    for name, value in {"API_TOKEN": TOKEN, "BASE_URL": "/j/", "HOST": "https://hub.example"}.items():
        monkeypatch.setenv(f"JUPYTERHUB_{name}", value)
    assert links.from_hub(url) == (links.Access(url, TOKEN, is_from_hub=True) if gets_it else None)
