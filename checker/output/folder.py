"""The output folder's memory: enough to write every report again without the course or a kernel."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from checker.disk.fingerprint import fingerprint
from checker.disk.saving import save
from checker.errors import Unusable
from checker.feedback.result import StudentResult
from checker.records.base import Record

_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f]|^[. ]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)', re.IGNORECASE)


class Given(Record):
    """What a student gave for one answer."""

    digest: str
    text: str
    python: str | None = None
    advice: str | None = None  # the author's message, if this is a known mistake


class Sheaf(Record):
    """One student's automatic result, with the evidence that reports show."""

    format: Literal[1] = 1
    result: StudentResult
    given: dict[str, dict[str, Given]] = {}  # by exercise and answer
    code: dict[str, dict[int, str]] = {}  # by notebook and cell
    over_limit: bool = False


class Slot(Record):
    exercise: str
    answer: str
    points: float
    rubric: str | None


class Register(Record):
    format: Literal[1] = 1
    title: str
    files: dict[str, str]  # each student's file name, without an ending
    slots: tuple[Slot, ...]
    is_complete: bool = False


@dataclass(frozen=True)
class Store:
    out: Path

    @property
    def runs(self) -> Path:
        return self.out / ".check" / "runs"

    @property
    def _register(self) -> Path:
        return self.out / ".check" / "class.json"

    def _sheaf(self, file: str) -> Path:
        return self.out / ".check" / "students" / f"{file}.json"

    def result(self, file: str) -> Path:
        return self.out / "results" / f"{file}.json"

    def feedback(self, file: str) -> Path:
        return self.out / "feedback" / f"{file}.html"

    def begin(self, register: Register) -> None:
        """Removes the files of students who are no longer in the class. Their runs and marks stay."""
        gone = {path.stem for path in self._sheaf("x").parent.glob("*.json")} - set(register.files.values())
        for file in gone:
            for path in (self.result(file), self.feedback(file), self._sheaf(file)):
                path.unlink(missing_ok=True)
        self.save_register(register)

    def tidy(self) -> None:
        """Drafts that a killed grader left."""
        for draft in self.out.rglob(f".{'[0-9a-f]' * 12}.draft"):
            draft.unlink()

    def save_register(self, register: Register) -> None:
        save(self._register, register.model_dump_json())

    def register(self) -> Register:
        try:
            register = Register.model_validate_json(self._register.read_bytes())
        except (OSError, ValueError):
            raise Unusable(f"{self.out} is not an output folder of `check grade`.") from None
        if not register.is_complete:
            raise Unusable(f"The grading in {self.out} did not finish. Run the same `check grade` again.")
        return register

    def save_sheaf(self, file: str, sheaf: Sheaf) -> None:
        save(self._sheaf(file), sheaf.model_dump_json(context="exact"))

    def sheaves(self, register: Register) -> Iterator[Sheaf]:
        for file in register.files.values():
            yield Sheaf.model_validate_json(self._sheaf(file).read_bytes())


def file_names(students: Sequence[str]) -> dict[str, str]:
    """Names that every file system takes and tells apart. One that had to change gains a fingerprint."""
    spellings = Counter(student.casefold() for student in students)
    names = {}
    for student in students:
        safe = _UNSAFE.sub("_", student).encode()[:150].decode(errors="ignore")
        is_kept = safe == student and spellings[student.casefold()] == 1
        names[student] = safe if is_kept else f"{safe}-{fingerprint(student)[:8]}"
    return names
