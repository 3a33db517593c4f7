"""Every route with every role, and what signs a person in and out."""

import re

import pytest
from serving import Visitor, work

FOR_ANYONE = {"static", "files.static", "sign_in.link", "sign_in.sign_out"}
FOR_ANYONE |= {f"lti_launch.{page}" for page in ("keys", "login", "launch", "enter")}
FOR_STUDENTS = {
    *("own.assignments", "own.assignment", "own.starter", "own.submit", "own.attempt", "own.files", "own.second_look"),
    *("api.person", "api.check", "api.submit", "api.state"),
}
FOR_ASSISTANTS = {
    *("overview.start", "overview.term", "overview.names", "overview.lagging", "overview.todo", "overview.reteach", "overview.similar"),
    *("marking.next_open", "marking.like", "marking.show", "marking.mark", "rubrics.show", "rubrics.change", "rubrics.add"),
    *("students.table", "students.show", "students.adjust", "students.settle", "students.figure", "second_looks.reply"),
    *("history.show", "history.reverse", "hand_ins.show", "hand_ins.files"),
}  # fmt: skip
REACHES = {
    None: FOR_ANYONE,
    "ann": FOR_ANYONE | FOR_STUDENTS,
    "tia": FOR_ANYONE | FOR_STUDENTS | FOR_ASSISTANTS,
}


def requests_for(app):
    """An endpoint, a method and an address for each route."""
    for rule in app.url_map.iter_rules():
        address = re.sub(r"<any\((\w+).*?>", r"\1", rule.rule)
        address = re.sub("<.*?>", "1", re.sub("<(folder|name)>", "rain", address))
        for method in sorted(rule.methods - {"HEAD", "OPTIONS"}):
            yield rule.endpoint, method, address


def is_refused(visitor, method, address):
    headers = {"Authorization": f"Bearer {visitor.token}", "X-CSRFToken": visitor.csrf}
    reply = visitor.client.open(address, method=method, headers=headers)
    assert reply.status_code < 500, address
    return reply.status_code in (401, 403) or reply.location == "/me/"


@pytest.mark.parametrize("person", [None, "ann", "tia", "una"])
def test_each_role_reaches_its_own_routes_and_no_other(site, person):
    visitor = site.visitor(person)
    guarded = [each for each in requests_for(site.app) if each[0] not in FOR_ANYONE]
    reached = {endpoint for endpoint, method, address in guarded if not is_refused(visitor, method, address)}
    assert reached == REACHES.get(person, {each[0] for each in guarded}) - FOR_ANYONE


def test_no_change_is_made_without_the_pages_token_or_from_another_site(site):
    una = site.visitor("una")
    for endpoint, method, address in requests_for(site.app):
        if method == "POST" and endpoint not in FOR_ANYONE - {"sign_in.link", "sign_in.sign_out"}:
            assert una.client.post(address).status_code in (401, 403), address
            assert (
                una.client.post(
                    address, headers={"X-CSRFToken": una.csrf, "Origin": "http://other.invalid"}
                ).status_code
                == 403
            )
    assert not site.term.assignments["rain"].is_released


def test_a_student_reaches_nothing_of_anothers(site):
    ann, bob = site.visitor("ann"), site.visitor("bob")
    id = ann.api("rain/hand-ins", work()).json["id"]
    for address in (f"/me/attempts/{id}", f"/me/attempts/{id}/files.zip"):
        assert (ann.client.get(address).status_code, bob.client.get(address).status_code) == (200, 404)
    assert bob.api(f"uploads/{id}").status_code == 404 and "Attempt" not in bob.go("/me/rain/").page


def test_a_replaced_link_ends_its_sessions_and_the_new_one_works(site, folder):
    ann, una = site.visitor("ann"), site.visitor("una").follow("People")
    assert una.send("/people/link", {"person": "ann"}) == 200
    assert (
        ann.client.get("/me/").status_code
        == ann.api("me").status_code
        == ann.client.get(f"/link/{ann.token}").status_code
        == 401
    )
    new = site.visitor("ann")
    assert new.api("me").json["student"] == "ann" and new.token in (folder / "out" / "links.csv").read_text()


def test_a_link_cannot_be_made_from_another(site):
    ann, una = site.visitor("ann"), site.visitor("una")
    forged = f"{una.token.rpartition('.')[0]}.{ann.token.rpartition('.')[2]}"
    assert Visitor(site.app).client.get(f"/link/{forged}").status_code == 401


def test_another_persons_link_asks_first(site):
    ann, bob = site.visitor("ann"), site.visitor("bob")
    assert "counts as theirs" in ann.go(f"/link/{bob.token}").page and "Ann Lee" in ann.go("/me/").page
    assert ann.send(f"/link/{bob.token}", {}) == 200 and "Bob Roy" in ann.page
    assert ann.send("/sign-out", {}, stay=True) == 200 and ann.client.get("/me/").status_code == 401
