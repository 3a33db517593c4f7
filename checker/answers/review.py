"""Text that a teacher reads and marks. The checker never scores it."""

from typing import Any, ClassVar

from pydantic import Field

from checker.answers.base import Answer
from checker.records import diagnoses
from checker.records.finding import Finding
from checker.records.key import Expected
from checker.records.observation import Reading
from checker.records.verdict import Verdict, not_passed
from checker.yaml_text.section import Text


class ReviewAnswer(Answer):
    chosen_by: ClassVar = ("review",)

    review: Text | None = Field(None, description="Marks the answer as text for a teacher; this is the rubric.")

    @property
    def rubric(self) -> str | None:
        return self.review

    def judge(self, reading: Reading, expected: Expected) -> Verdict:
        if reading.failure:
            return not_passed(Finding(diagnoses.CALL_FAILED, {"failure": reading.failure}))
        if not isinstance(reading.value, str):
            return not_passed(Finding(diagnoses.KIND, {"thing": reading.value, "wanted": "text in quotes"}))
        if not reading.value.strip(" \t\n.…?_"):  # there is nothing to read, whatever the starter had
            return not_passed(Finding(diagnoses.PLACEHOLDER, {"variable": self.variable or self.label}))
        return Verdict("needs_review")

    def for_release(self) -> dict[str, Any]:
        return super().for_release() | {"review": "Your teacher reads this."}  # the rubric would be the answer
