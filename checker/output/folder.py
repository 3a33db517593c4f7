"""Where each file of an output folder is, and how its records are read and saved."""

import base64
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from checker.errors import Unusable
from checker.files import DRAFT_PATTERN, fingerprint, save, save_if_changed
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
    def lock(self) -> Path:
        return self.path / ".check" / "lock"

    @property
    def grades(self) -> Path:
        return self.path / "grades.csv"

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    @property
    def similar(self) -> Path:
        return self.path / "similar.html"

    @property
    def junit(self) -> Path:
        return self.path / "junit.xml"

    @property
    def is_used(self) -> bool:
        """Whether `check grade` has graded into this folder before."""
        return self._class_path.exists()

    def reports(self, files: Iterable[str]) -> list[Path]:
        """The files that are written anew each time, whatever they held."""
        for_students = [path for file in files for path in (self._result_path(file), self._feedback_path(file))]
        return [self.grades, self.report, self.similar, self.junit, *for_students]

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
        save(self._class_path, class_record.model_dump_json())
        stored = {path.stem for path in self._students.glob("*.json")}
        for file in stored - set(class_record.files.values()):
            for path in (self._result_path(file), self._feedback_path(file), self._record_path(file)):
                path.unlink(missing_ok=True)
            self.save_figures(file, None)

    def finish(self, class_record: ClassRecord) -> None:
        """Note that every student is graded, and remove the half-written files of any grader that was killed."""
        for draft in self.path.rglob(DRAFT_PATTERN):
            draft.unlink()
        save(
            self._class_path,
            class_record.model_copy(update={"is_complete": True, "being_graded": ()}).model_dump_json(),
        )

    def version(self) -> int:
        """It changes whenever a `check grade` starts or ends."""
        return self._class_path.stat().st_mtime_ns

    def class_record(self) -> ClassRecord | None:
        """None if the folder has none, or a damaged one."""
        try:
            return ClassRecord.model_validate_json(self._class_path.read_bytes())
        except (OSError, ValueError):
            return None

    def finished_class(self) -> ClassRecord:
        class_record = self.class_record()
        if class_record is None:
            raise self.not_ours()
        if not class_record.is_complete:
            raise Unusable(f"The last `check grade` into {self.path} did not finish. Run that command again first.")
        return class_record

    def not_ours(self) -> Unusable:
        return Unusable(f"{self.path} is not an output folder of `check grade`.")

    def record(self, file: str) -> StudentRecord | None:
        return _read_record(self._record_path(file))

    def records(self, class_record: ClassRecord) -> Iterator[StudentRecord]:
        for student, file in class_record.files.items():
            record = self.record(file)
            if record is None:
                raise Unusable(f"The result of {student} in {self.path} is lost. Grade this student again, with --add.")
            yield record

    def save_record(self, file: str, record: StudentRecord) -> None:
        save(self._record_path(file), record.model_dump_json(context="exact"))

    def save_result(self, file: str, result: StudentResult) -> None:
        save_if_changed(self._result_path(file), result.model_dump_json(indent=1) + "\n")

    def save_feedback(self, file: str, page: str) -> None:
        save_if_changed(self._feedback_path(file), page)

    def save_figures(self, file: str, record: StudentRecord | None) -> None:
        """In place of those that were saved for this student before."""
        given = (answer for answers in record.given.values() for answer in answers.values()) if record else ()
        figures = {self.path / name: figure for answer in given for name, figure in answer.figure_files(file).items()}
        for path in set((self.path / "figures" / file).glob(f"{'[0-9a-f]' * 10}.png")) - figures.keys():
            path.unlink()
        for path, figure in figures.items():
            save_if_changed(path, base64.b64decode(figure))

    @property
    def _set_aside(self) -> Path:
        """Holds the records that a command with fewer students or exercises took out of the reports."""
        return self.path / ".check" / "set_aside"

    def _set_aside_path(self, student: str) -> Path:
        return self._set_aside / f"{fingerprint(student)}.json"

    def set_aside(self, record: StudentRecord) -> None:
        save(self._set_aside_path(record.result.student), record.model_dump_json(context="exact"))

    def record_set_aside(self, student: str) -> StudentRecord | None:
        return _read_record(self._set_aside_path(student))

    def records_set_aside(self) -> Iterator[StudentRecord]:
        return filter(None, map(_read_record, sorted(self._set_aside.glob("*.json"))))

    def forget_set_aside(self, student: str) -> None:
        self._set_aside_path(student).unlink(missing_ok=True)


def _read_record(path: Path) -> StudentRecord | None:
    """None if the file is absent or damaged."""
    try:
        return StudentRecord.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
