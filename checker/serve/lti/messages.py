"""What an LMS says in a launch and in a roster, as far as we use it."""

import re
from typing import Annotated, Any, Literal
from urllib.parse import parse_qs, urlsplit

from pydantic import AliasPath, BeforeValidator, ConfigDict, Field

from checker.gradebook.roster_sheet import Role
from checker.gradebook.spreadsheets import without_controls
from checker.values.record import Record

_CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
_GRADES = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
_ROSTER = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
_IN_THE_COURSE = re.compile(r"^http://purl\.imsglobal\.org/vocab/lis/v2/membership[#/]")
# The first that fits counts, since Canvas calls an assistant an Instructor too.
_ROLES: dict[Role, str] = {
    "assistant": r"(Instructor#)?TeachingAssistant.*|Instructor#Grader",
    "teacher": r"Instructor",
    "student": r"Learner",
}

_Text = Annotated[str, BeforeValidator(lambda value: without_controls(str(value or "")).strip())]
_Id = Annotated[str, Field(min_length=1, max_length=255)]


class _Message(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Member(_Message):
    """One entry of a roster."""

    user_id: _Id
    roles: list[str]
    status: _Text = "Active"
    name: _Text = ""
    email: _Text = ""
    lis_person_sourcedid: _Text = ""
    ext_user_username: _Text = ""

    @property
    def role(self) -> Role | None:
        """Only a role in the course counts. One in the institution or the system does not."""
        names = [_IN_THE_COURSE.sub("", role) for role in self.roles]
        fitting = (role for role, form in _ROLES.items() if any(re.fullmatch(form, name, re.I) for name in names))
        return None if self.status in ("Inactive", "Deleted") else next(fitting, None)

    def school_id(self, is_moodle: bool) -> str:
        """An id that they cannot edit, if there is one. Moodle's sourcedid is a field of the user's own profile."""
        return self.ext_user_username if is_moodle else self.lis_person_sourcedid


class RosterPage(_Message):
    members: list[Member]


class FoundLineItem(_Message):
    id: str
    tag: _Text = ""


def _at(claim: str, part: str, default: Any = "") -> Any:
    return Field(default, validation_alias=AliasPath(claim, part))


class Launch(Member):
    """The claims of a launch."""

    message_type: Literal["LtiResourceLinkRequest"] = Field(validation_alias=f"{_CLAIM}message_type")
    version: Literal["1.3.0"] = Field(validation_alias=f"{_CLAIM}version")
    nonce: _Id
    exp: float

    user_id: _Id = Field(validation_alias="sub")
    roles: list[str] = Field(validation_alias=f"{_CLAIM}roles")
    lis_person_sourcedid: _Text = _at(f"{_CLAIM}lis", "person_sourcedid")
    ext_user_username: _Text = _at(f"{_CLAIM}ext", "user_username")

    deployment_id: str = Field(validation_alias=f"{_CLAIM}deployment_id")
    course_id: _Id = _at(f"{_CLAIM}context", "id", default=...)
    course_title: _Text = _at(f"{_CLAIM}context", "title")
    product: _Text = _at(f"{_CLAIM}tool_platform", "product_family_code")
    roster_url: _Text = _at(_ROSTER, "context_memberships_url")
    line_items_url: _Text = _at(_GRADES, "lineitems")
    line_item_url: _Text = _at(_GRADES, "lineitem")

    target: _Text = Field("", validation_alias=f"{_CLAIM}target_link_uri")
    custom_assignment: _Text = _at(f"{_CLAIM}custom", "assignment")

    @property
    def assignment(self) -> str:
        """The name of the one that the link leads to, or nothing."""
        return self.custom_assignment or parse_qs(urlsplit(self.target).query).get("assignment", [""])[0]
