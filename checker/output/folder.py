"""Where each file of an output folder is, and how its records are read and saved."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from checker.disk.saving import DRAFT_PATTERN, save, save_if_changed
from checker.errors import Unusable
from checker.output.stored import ClassRecord, StudentRecord
from checker.output.student_result import StudentResult


@dataclass(frozen=True)
class OutputFolder:
    """The folder that `check grade --out` names. A `file` is a student's file name from the class record."""

    path: Path

    @property
    def runs(self) -> Path:
        return self.path / ".check" / "runs"

    @property
    def _class_path(self) -> Path:
        return self.path / ".check" / "class.json"

    @property
    def _students(self) -> Path:
        return self.path / ".check" / "students"

    def _record_path(self, file: str) -> Path:
        return self._students / f"{file}.json"

    def _result_path(self, file: str) -> Path:
        return self.path / "results" / f"{file}.json"

    def _feedback_path(self, file: str) -> Path:
        return self.path / "feedback" / f"{file}.html"

    def begin(self, class_record: ClassRecord) -> None:
        """Start a run, and remove the files of students who are not in it. Their saved runs and marks stay."""
        stored = {path.stem for path in self._students.glob("*.json")}
        for file in stored - set(class_record.files.values()):
            for path in (self._result_path(file), self._feedback_path(file), self._record_path(file)):
                path.unlink(missing_ok=True)
        save(self._class_path, class_record.model_dump_json())

    def finish(self, class_record: ClassRecord) -> None:
        """Note that every student is graded, and remove the half-written files of any grader that was killed."""
        for draft in self.path.rglob(DRAFT_PATTERN):
            draft.unlink()
        save(self._class_path, class_record.model_copy(update={"is_complete": True}).model_dump_json())

    def finished_class(self) -> ClassRecord:
        try:
            class_record = ClassRecord.model_validate_json(self._class_path.read_bytes())
        except (OSError, ValueError):
            raise Unusable(f"{self.path} is not an output folder of `check grade`.") from None
        if not class_record.is_complete:
            raise Unusable(f"The grading in {self.path} did not finish. Run the same `check grade` again.")
        return class_record

    def records(self, class_record: ClassRecord) -> Iterator[StudentRecord]:
        for file in class_record.files.values():
            yield StudentRecord.model_validate_json(self._record_path(file).read_bytes())

    def save_record(self, file: str, record: StudentRecord) -> None:
        save(self._record_path(file), record.model_dump_json(context="exact"))

    def save_result(self, file: str, result: StudentResult) -> None:
        save_if_changed(self._result_path(file), result.model_dump_json(indent=1) + "\n")

    def save_feedback(self, file: str, page: str) -> None:
        save_if_changed(self._feedback_path(file), page)
