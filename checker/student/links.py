"""What proves to a server who the student is: their personal link, or the token that JupyterHub has given them.

A catalogue can name any server, so nothing here gives a token for an address that it was not made for.
"""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs
import requests

from checker.errors import Unusable
from checker.files import fingerprint, save


@dataclass(frozen=True)
class Access:
    """A token, and the one address that may be sent it."""

    url: str
    token: str = field(repr=False)
    is_from_hub: bool = False

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Signs a request. A plain header would give way to the user's .netrc."""
        request.headers["Authorization"] = f"Bearer {self.token}"
        return request


def from_link(url: str, link: str) -> Access:
    """The token in a personal link, which must be one of the server at `url`."""
    server, _, token = link.strip(" \t\r\n\u00a0<>\"'").rstrip("/").rpartition("/link/")
    if not server or not re.fullmatch(r"[\w.~=-]+", token, re.ASCII):
        raise Unusable(f"That is not a personal link. Yours begins with {url}/link/. Copy all of it.")
    if server.casefold() != url.casefold():
        raise Unusable(f"That link is for {server}, but this course goes to {url}. Give your link for that one.")
    return Access(url, token)


def saved(url: str) -> Access | None:
    try:
        return from_link(url, _link_file(url).read_text("utf-8"))
    except (OSError, ValueError, Unusable):
        return None


def keep(access: Access) -> None:
    """Saves the link for this user alone. A course's folder would not do, since students share and commit that."""
    save(_link_file(access.url), f"{access.url}/link/{access.token}\n", is_private=True)


def forget(access: Access) -> None:
    if saved(access.url) == access:
        _link_file(access.url).unlink()


def _link_file(url: str) -> Path:
    return platformdirs.user_config_path("check", appauthor=False) / "links" / fingerprint(url)


def from_hub(url: str) -> Access | None:
    """The Hub's token, if this runs on a JupyterHub and `url` is a service at that Hub's own public address."""
    token, hub = os.environ.get("JUPYTERHUB_API_TOKEN"), os.environ.get("JUPYTERHUB_HOST", "").rstrip("/")
    name = url.rpartition("/")[2]
    path = f"{os.environ.get('JUPYTERHUB_BASE_URL', '/')}services/{name}"
    origins = hub, hub.replace("://", f"://{name}--service.")  # the second is for a Hub with subdomains
    is_the_hubs = hub and re.fullmatch(r"\w[\w-]*", name) and url in [origin + path for origin in origins]
    return Access(url, token, is_from_hub=True) if token and is_the_hubs else None
