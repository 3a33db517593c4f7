import time

import jwt
import pytest
from lti_platform import ASSISTANT, CLAIM, STUDENT, TEACHER, VOCABULARY, key_pair, member, private_key

from checker.serve.lti.messages import Member


def test_a_launch_signs_in_and_leads_to_its_assignment(school, lms):
    ann, tia = school.browser(), school.browser()
    assert (ann.launch("ann").location, ann.who) == ("/me/rain/", ("ann", "student"))
    lms.claims = {f"{CLAIM}target_link_uri": "http://localhost/lti/launch?assignment=rain"}
    assert tia.launch("tia", "").location.endswith("/rain/hand-ins")
    assert tia.who == ("tia", "assistant")
    assert "no assignment called snow" in ann.launch("ann", "snow").text
    assert ann.client.post("/sign-out", headers={"Origin": lms.url}).text == "Another site may not use this page."
    assert "d" not in ann.client.get("/lti/keys").json["keys"][0]


def test_a_launch_counts_once_and_only_in_the_browser_that_began_it(school):
    ann, other = school.browser(), school.browser()
    fields = ann.signed_launch("ann")
    assert other.finish(fields).status_code == 403
    assert ann.client.get(f"/lti/enter?state={fields['state']}&ticket=").status_code == 403
    assert (ann.who, other.who) == (None, None)

    fields = ann.signed_launch("ann")
    onward = ann.bring(fields).location
    cookie = ann.client.get_cookie(f"lti_{fields['state']}", path="/lti/enter")
    assert ann.client.get(onward).status_code == 303
    other.client.set_cookie(cookie.key, cookie.value)
    assert (other.client.get(onward).status_code, other.finish(fields).status_code, other.who) == (403, 403, None)


def test_a_token_that_is_not_for_us_is_refused(school):
    browser = school.browser()
    fields = browser.signed_launch("ann")
    claims = jwt.decode(fields["id_token"], options={"verify_signature": False})
    header = {"kid": jwt.get_unverified_header(fields["id_token"])["kid"]}
    key = private_key()
    changes = [
        {"iss": "https://other.example"},
        {"aud": "8"},
        {"aud": ["7", "8"], "azp": "8"},
        {"exp": time.time() - 120},
        {"sub": ""},
        {f"{CLAIM}deployment_id": "7:b"},
        {f"{CLAIM}context": None},
        {f"{CLAIM}message_type": "LtiDeepLinkingRequest"},
    ]
    tokens = [jwt.encode(claims | change, key, "RS256", header) for change in changes]
    tokens += [jwt.encode(claims, key_pair("tool")[0], "RS256", header), jwt.encode(claims, None, "none"), "", "a.b.c"]
    assert [browser.bring(fields | {"id_token": token}).status_code for token in tokens] == [403] * len(tokens)
    assert browser.bring(fields | {"id_token": "ImFsZyI.e30.AA"}).status_code == 403  # its header is no object
    right = jwt.encode(claims | {"aud": ["7"], "name": None}, key, "RS256", header)
    assert browser.finish(fields | {"id_token": right}).status_code == 303


def test_only_a_teacher_of_this_server_connects_a_course(school, lms):
    lms.members["eve"] = member("eve", "Eve", TEACHER)
    for browser in (school.browser(), school.browser("tia")):
        assert "not connected" in browser.launch("eve", course="other").text
    assert "not connected" in school.teacher.launch("ann", course="other").text
    assert school.teacher.launch("una", course="other").location == "/people/lms/connect"  # which only asks
    assert "not connected" in school.browser().launch("eve", course="other").text
    assert "eve" not in school.people()

    assert school.comes_in_as("eve") == ("eve", "teacher")
    school.teacher.post("/people/lms", **lms.details | {"deployment_id": "7:b"})
    lms.registration.set_deployment_id("7:b")
    assert "not connected" in school.browser().launch("ann").text
    assert "eve" not in school.people()


def test_a_registration_needs_safe_addresses(school, lms):
    for url in ("http://lms.example/token", "lms.example", "https://[", "https://a@lms.example", " "):
        reply = school.teacher.post("/people/lms", **lms.details | {"token_url": url})
        assert (reply.status_code, reply.text.partition(":")[0]) == (422, "Access token address")


@pytest.mark.parametrize(
    ("roles", "role"),
    [
        (ASSISTANT, "assistant"),
        (["Instructor"], "teacher"),
        (["Learner"], "student"),
        ([*STUDENT, f"{VOCABULARY}institution/person#Instructor"], "student"),
        ([f"{VOCABULARY}membership/Learner#Instructor", *STUDENT], "student"),
        ([f"{VOCABULARY}institution/person#Administrator", f"{VOCABULARY}system/person#SysAdmin"], None),
        ([f"{VOCABULARY}membership#Mentor"], None),
    ],
)
def test_only_roles_in_the_course_count(roles, role):
    assert Member(user_id="1", roles=roles).role == role
