"""All that the server asks of the LMS, which LTI calls the platform. Whatever goes wrong there raises Unusable."""

import functools
import secrets
import time
from collections.abc import Iterator
from datetime import UTC
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet, RSAKey
from pydantic import TypeAdapter, ValidationError

from checker.errors import Unusable
from checker.gradebook.spreadsheets import without_controls
from checker.serve.lti.messages import FoundLineItem, Member, RosterPage
from checker.serve.lti.tables import LmsCourse, Registration
from checker.serve.store import Store
from checker.serve.tables import now
from checker.values.record import Record

LEEWAY_SECONDS = 60  # by which two clocks may differ
SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
_LINE_ITEM_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/lineitem"
_ROSTER_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
_TIMEOUT_SECONDS = 15
_MAX_PAGES = 1000
_Shape = TypeVar("_Shape")


class _Token(Record):
    access_token: str
    expires_in: float = 3600


def own_key(store: Store) -> RSAKey:
    return _imported(store.secret("lti", lambda: RSAKey.generate_key(2048).as_pem(private=True).decode()))


@functools.lru_cache(1)
def _imported(pem: str) -> RSAKey:
    key = RSAKey.import_key(pem, {"alg": "RS256", "use": "sig"})
    key.ensure_kid()
    return key


def registration_in(store: Store) -> Registration | None:
    return next(iter(store.rows(Registration)), None)


def require_registration(store: Store) -> Registration:
    if registration := registration_in(store):
        return registration
    raise Unusable("No LMS is registered here yet. A teacher does that on this server's People page.")


def is_safe_address(url: str) -> bool:
    """Whether nobody on the way can read or change what goes there."""
    try:
        address = urlsplit(url)
    except ValueError:
        return False
    is_local = address.scheme == "http" and address.hostname in ("localhost", "127.0.0.1", "::1")
    return bool(address.hostname) and "@" not in address.netloc and (address.scheme == "https" or is_local)


def verified_claims(registration: Registration, id_token: str) -> dict[str, Any]:
    """The claims of a token that this LMS signed for us, and that has not expired."""
    keys = _key_set(registration.key_set_url, int(time.time() / 60))
    expected = jwt.JWTClaimsRegistry(
        leeway=LEEWAY_SECONDS,
        iss={"essential": True, "value": registration.issuer},
        aud={"essential": True, "value": registration.client_id},
        azp={"value": registration.client_id},
        exp={"essential": True},
    )
    try:
        claims = jwt.decode(id_token, keys, algorithms=["RS256"]).claims
        expected.validate(claims)
    except (JoseError, ValueError, TypeError) as problem:
        raise Unusable(f"This launch cannot be trusted ({problem}). Open the link in your course again.") from None
    return claims


@functools.lru_cache(1)
def _key_set(url: str, minute: int) -> KeySet:
    """It is fetched once in each `minute`, since an LMS changes its keys."""
    try:
        return KeySet.import_key_set(_request("GET", url).json())
    except (JoseError, ValueError, KeyError, TypeError):
        raise Unusable(f"There is no key set at {url}.") from None


class Services:
    """The roster and the gradebook of one course."""

    def __init__(self, store: Store, course: LmsCourse, tokens: dict[str, tuple[str, float]]) -> None:
        """`tokens` keeps the access token of each scope, with its end, for the next use."""
        self._store, self._course, self._tokens = store, course, tokens
        self._registration = require_registration(store)

    def members(self) -> list[Member]:
        if not self._course.roster_url:
            raise Unusable("The LMS does not offer its roster. Ask its admin to allow Names and Roles.")
        kind = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
        pages = self._pages(self._course.roster_url, _ROSTER_SCOPE, kind)
        return [member for page in pages for member in _read(page, RosterPage).members]

    def own_line_item(self, assignment: str, title: str, max_score: float) -> str:
        """The address of the column that we made for this assignment. It is made if there is none."""
        url, tag = self._course.line_items_url, f"check:{assignment}"
        if not url:
            raise Unusable("The LMS offers no column. Give the link a grade there, and open it once.")
        pages = self._pages(url, _LINE_ITEM_SCOPE, "application/vnd.ims.lis.v2.lineitemcontainer+json")
        found = next((item for page in pages for item in _read(page, list[FoundLineItem]) if item.tag == tag), None)
        if found is None:
            headers = {"Content-Type": "application/vnd.ims.lis.v2.lineitem+json"}
            item = {"label": title, "scoreMaximum": max_score, "tag": tag, "resourceId": tag}
            found = _read(self._call("POST", url, _LINE_ITEM_SCOPE, headers, item), FoundLineItem)
        return self._on_host_of(url, found.id)

    def send_score(self, line_item_url: str, user_id: str, score: float, max_score: float) -> None:
        path, mark, query = line_item_url.partition("?")  # Moodle's has a query
        content = {
            "userId": user_id,
            "scoreGiven": score,
            "scoreMaximum": max_score,
            "activityProgress": "Completed",
            "gradingProgress": "FullyGraded",  # with any other, Moodle stores no grade
            "timestamp": now().replace(tzinfo=UTC).isoformat(timespec="milliseconds"),
            "https://canvas.instructure.com/lti/submission": {"new_submission": False},  # or it counts as an attempt
        }
        headers = {"Content-Type": "application/vnd.ims.lis.v1.score+json"}
        self._call("POST", f"{path.rstrip('/')}/scores{mark}{query}", SCORE_SCOPE, headers, content)

    def token(self, scope: str) -> str:
        token, end = self._tokens.get(scope, ("", 0))
        if time.time() < end:
            return token
        client, url, key = self._registration.client_id, self._registration.token_url, own_key(self._store)
        start = int(time.time())
        claims = {"iss": client, "sub": client, "aud": url, "iat": start, "exp": start + 300}
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": jwt.encode(
                {"alg": "RS256", "kid": key.kid}, claims | {"jti": secrets.token_hex()}, key
            ),
            "scope": scope,
        }
        given = _read(_request("POST", url, data=form), _Token)
        self._tokens[scope] = given.access_token, start + given.expires_in - LEEWAY_SECONDS
        return given.access_token

    def _pages(self, url: str, scope: str, kind: str) -> Iterator[requests.Response]:
        for _ in range(_MAX_PAGES):
            yield (page := self._call("GET", url, scope, {"Accept": kind}))
            if "next" not in page.links:
                return
            url = self._on_host_of(url, page.links["next"]["url"])
        raise Unusable("The LMS's list has no end.")

    def _on_host_of(self, known: str, named: str) -> str:
        """A token goes only to hosts that the teacher typed or that the LMS signed, whatever a reply names."""
        own = {urlsplit(each).netloc for each in (known, self._registration.token_url)}
        if is_safe_address(named) and urlsplit(named).netloc in own:
            return named
        raise Unusable(f"The LMS points to {named[:200]}, which is not on its own host.")

    def _call(
        self, method: str, url: str, scope: str, headers: dict[str, str], content: object = None
    ) -> requests.Response:
        try:
            return _request(method, url, headers | {"Authorization": f"Bearer {self.token(scope)}"}, json=content)
        except _Unauthorized:
            self._tokens.pop(scope, None)
            raise


class _Unauthorized(Unusable):
    """The LMS does not take the token."""


def _request(method: str, url: str, headers: dict[str, str] | None = None, **content: Any) -> requests.Response:
    if not is_safe_address(url):
        raise Unusable(f"The LMS's address {url[:200]} does not use HTTPS.")
    host, headers = urlsplit(url).netloc, {"User-Agent": "notebook-check", **(headers or {})}  # Canvas needs one
    try:
        reply = requests.request(
            method, url, headers=headers, timeout=_TIMEOUT_SECONDS, allow_redirects=False, **content
        )
    except requests.RequestException as problem:
        raise Unusable(f"{host} cannot be reached ({type(problem).__name__}).") from None
    if reply.status_code >= 300:
        words = "" if "html" in reply.headers.get("Content-Type", "") else reply.text[:200]
        said = without_controls(" ".join(f"{reply.status_code} {reply.reason} {words}".split()))
        raise (_Unauthorized if reply.status_code == 401 else Unusable)(f"{host} answered: {said}")
    return reply


def _read(reply: requests.Response, shape: type[_Shape]) -> _Shape:
    try:
        return TypeAdapter(shape).validate_json(reply.content)
    except ValidationError:
        raise Unusable(f"The reply from {reply.url} is not what LTI prescribes.") from None
