from lti_platform import CLAIM, member, running_platform


def test_what_a_student_can_edit_gives_them_nobodys_account(school, lms):
    lms.members["eve"] = member("eve", "Bob Roy", email="bob@school.example", lis_person_sourcedid="")
    lms.members["sam"] = member("sam", "Sam", lis_person_sourcedid="tia")  # a student there, an assistant here
    assert (school.comes_in_as("eve"), school.comes_in_as("sam")) == (None, None)
    lms.members["bob"]["lis_person_sourcedid"] = ""
    assert school.comes_in_as("bob") is None
    assert " checked" not in school.teacher.client.get("/people").text
    school.teacher.post("/people/lms/look-alikes", same=["lms-bob", "lms-eve"])  # only one can be him
    assert school.comes_in_as("bob") == ("bob", "student")
    id, role = school.comes_in_as("eve")
    assert (id[:8], role) == ("bob.roy-", "student")

    assert "In the LMS: <bdi>Sam" in school.teacher.client.get("/people").text
    school.teacher.post("/people/lms/look-alikes", different="lms-sam")
    assert school.comes_in_as("sam")[0].startswith("sam-")


def test_moodles_id_number_is_no_proof_but_its_username_is(school, lms):
    lms.claims = {f"{CLAIM}tool_platform": {"product_family_code": "moodle"}}
    assert school.comes_in_as("ann") is None
    lms.claims[f"{CLAIM}ext"] = {"user_username": "BOB"}
    assert school.comes_in_as("bob") == ("bob", "student")

    ann = school.browser("ann")
    assert ann.launch("ann").status_code == 303  # her personal link settles it
    assert school.comes_in_as("ann") == ("ann", "student")


def test_the_roster_adds_and_removes_only_when_it_is_whole(school, lms):
    lms.members |= {"cy": member("cy", "Cy"), "di": member("di", "Di"), "obs": member("obs", "Parent", ["Mentor"])}
    lms.members["bob"] |= {"lis_person_sourcedid": "20417", "email": "", "name": "Roy, Bob"}
    before = school.people()
    assert school.teacher.post("/people/lms/roster").location == "/people?joined=2&left=0"
    assert school.people() == before | {"cy": "student", "di": "student"}
    school.teacher.post("/people/lms/look-alikes", same="lms-bob")
    assert school.comes_in_as("bob") == ("bob", "student")

    everyone, cy = lms.members, school.browser("cy")
    lms.members["cy"]["status"], lms.is_failing = "Inactive", True
    assert "503" in school.teacher.post("/people/lms/roster").text
    lms.members, lms.is_failing = {"una": everyone["una"]}, False
    assert "no student" in school.teacher.post("/people/lms/roster").text
    lms.members = everyone
    with running_platform() as elsewhere:
        lms.next_page_at = elsewhere.url
        assert "not on its own host" in school.teacher.post("/people/lms/roster").text
        assert elsewhere.requests == []
    assert cy.who == ("cy", "student")

    lms.next_page_at = lms.url
    del lms.members["ann"]  # the roster sheet still has her
    school.teacher.post("/people/lms/roster")
    assert (cy.who, school.people()) == (None, before | {"di": "student"})
