"""A zip of feedback pages, each named so that the LMS gives it to its student."""

import io
import zipfile

from checker.output.name_lists import some_names
from checker.output.stored import StudentRecord
from checker.output.student_result import StudentResult
from checker.values.show import plural

_HOW_TO_UPLOAD = {
    "canvas": "In Canvas, upload it with Re-Upload Submissions.",
    "moodle": "In Moodle, upload it with Upload multiple feedback files in a zip.",
    "brightspace": "In Brightspace, upload it with Add Feedback Files.",
    "blackboard": "Blackboard has no upload for such a zip, so attach each page to its student's attempt.",
}


class FeedbackZip:
    def __init__(self) -> None:
        self._pages: dict[str, str] = {}  # by their paths in the zip
        self._platforms: set[str] = set()
        self._unfinished: list[str] = []
        self._unnamed: list[str] = []

    def add(self, record: StudentRecord, result: StudentResult, file: str, page: str) -> None:
        """`file` is the student's file name in the output folder."""
        name = record.feedback_name
        if name is None or name in self._pages:
            name = f"{file}.html"
            self._unnamed += [result.student] if result.lms else []
        self._pages[name] = page
        self._platforms.add(result.lms or "")
        self._unfinished += [] if result.is_final else [result.student]

    def to_bytes(self) -> bytes:
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, page in self._pages.items():
                archive.writestr(name.replace("\\", "_"), page.encode(errors="replace"))
        return stream.getvalue()

    def remarks(self) -> list[str]:
        remarks = [f"The zip has {plural(len(self._pages), 'feedback page')}."]
        remarks += [words for lms, words in _HOW_TO_UPLOAD.items() if lms in self._platforms]
        if self._unnamed:
            remarks.append(
                f"Grade the download again, so that the LMS will know these pages: {some_names(self._unnamed)}."
            )
        if self._unfinished:
            remarks.append(f"These pages have no final score yet, and say so: {some_names(self._unfinished)}.")
        return remarks
