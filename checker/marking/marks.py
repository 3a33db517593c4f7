"""marks.csv: the answers that a teacher reads, and any automatic mark that they override."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from checker.disk.fingerprint import fingerprint
from checker.errors import Unusable
from checker.feedback.result import AnswerResult, StudentResult, points, total, worst
from checker.output.folder import Register, Sheaf
from checker.sheets.csv_files import from_text, number, read_sheet, to_csv

FILE = "marks.csv"
COLUMNS = (
    "exercise",
    "answer",
    "student",
    "text",
    "identical",
    "rubric",
    "max_points",
    "points",
    "comment",
    "flag",
    "ref",
)
CHANGED = "The answer changed after it was marked. Empty this cell to confirm the mark."
ABSENT = "Not in the last run. The mark is kept."
_ROUNDING = 0.005  # a spreadsheet shows, and saves, a third as 0.33
# Format 1 of the sheet: fingerprints of whose answer it is, and of the answer as it was shown.
_REF = re.compile(r"m1-([0-9a-f]{10})-([0-9a-f]{10})", re.IGNORECASE)

Place = tuple[str, str, str]  # student, exercise, answer


@dataclass(frozen=True)
class Mark:
    points: float | None
    comment: str
    seen: str | None  # the answer's digest when it was marked; None in a row that the teacher added
    is_flagged: bool
    own: dict[str, str]  # cells in columns that the teacher added

    def is_stale(self, digest: str) -> bool:
        return self.points is not None and (self.is_flagged or self.seen not in (None, digest))


def _token(place: Place) -> str:
    return fingerprint(*place)[:10]


def _loose(text: str) -> object:
    """A spreadsheet turns 007 into 7 and 1.10 into 1.1."""
    value = number(text)
    return " ".join(text.casefold().split()) if value is None else value


class Marks:
    def __init__(self, out: Path, register: Register) -> None:
        self.path = out / FILE
        self.slots = {(slot.exercise, slot.answer): slot for slot in register.slots}
        self.marks: dict[Place, Mark] = {}
        self.absent: list[dict[str, str]] = []  # marked rows for a student or an answer that is not in this run
        self._students = list(register.files)
        self._rows: list[dict[str, str]] = []
        self._own_columns: list[str] = []
        self._separator = ","
        if self.path.exists():
            self._read()

    def _read(self) -> None:
        needed = {"student", "exercise", "points"}
        sheet = read_sheet(
            self.path, lambda cells: needed <= {c.lower() for c in cells}, "student, exercise and points"
        )
        header = [name.lower() if name.lower() in COLUMNS else from_text(name) for name in sheet.header]
        self._own_columns = [name for name in header if name and name not in COLUMNS]
        self._separator = sheet.separator
        self._by_token = {_token((s, *slot)): (s, *slot) for s in self._students for slot in self.slots}
        problems, first_row = [], dict[Place, int]()
        for at, cells in sheet.body():
            row = defaultdict(str, zip(header, map(from_text, cells), strict=False))
            try:
                if any(cells[len(header) :]):
                    raise Unusable("it has more cells than the header. Put quotes around a cell with a comma.")
                for place, mark in self._marks_in(row):
                    if self.marks.setdefault(place, mark) != mark:
                        raise Unusable(f"this answer has another mark in row {first_row[place]}. Keep one.")
                    first_row[place] = at + 1
            except Unusable as problem:
                problems.append(f"{self.path}, row {at + 1}: {problem}")
        if problems:
            raise Unusable(*problems)

    def _marks_in(self, row: Mapping[str, str]) -> Iterator[tuple[Place, Mark]]:
        own = {column: row[column] for column in self._own_columns if row[column]}
        if not row["points"] and not row["comment"] and not own:
            return
        ref = _REF.fullmatch(row["ref"].lower())
        typed = (row["student"], row["exercise"], row["answer"])
        known = self._by_token.get(ref[1]) if ref else None
        if ref and known is None:
            self.absent.append({**row, "flag": CHANGED if row["flag"] == CHANGED else ABSENT})
            return
        # A row that was copied and then given another name goes by that name.
        is_own = known is not None and (
            list(map(_loose, known)) == list(map(_loose, typed)) or not self._is_named(typed)
        )
        places = [known] if known and is_own else self._named(*typed)
        most = sum(self.slots[place[1:]].points for place in places)
        score = number(row["points"])
        if row["points"] and (score is None or not 0 <= score <= most + _ROUNDING):
            raise Unusable(f"points must be a number from 0 to {points(most)}, not {row['points'][:30]!r}.")
        for place in places:
            share = None if score is None else (most if abs(score - most) <= _ROUNDING else score) / len(places)
            yield place, Mark(share, row["comment"], ref[2] if ref and is_own else None, row["flag"] == CHANGED, own)

    def _is_named(self, typed: Place) -> bool:
        try:
            return bool(self._named(*typed))
        except Unusable:
            return False

    def _named(self, student: str, exercise: str, answer: str) -> list[Place]:
        """Without an answer, the row is about the whole exercise."""
        student = _one("student", student, self._students)
        exercise = _one("exercise", exercise, list(dict.fromkeys(exercise for exercise, _ in self.slots)))
        answers = [name for own, name in self.slots if own == exercise]
        return [(student, exercise, name) for name in ([_one("answer", answer, answers)] if answer else answers)]

    def apply(self, sheaf: Sheaf) -> StudentResult:
        exercises = []
        for exercise in sheaf.result.exercises:
            answers = tuple(self._marked(sheaf, exercise.id, answer) for answer in exercise.answers)
            exercises.append(
                exercise.model_copy(update={"answers": answers, "status": worst(answers), "score": total(answers)})
            )
        score = total(exercises)
        status = "graded" if sheaf.result.status == "fault" and score is not None else sheaf.result.status
        return sheaf.result.model_copy(update={"exercises": tuple(exercises), "score": score, "status": status})

    def _marked(self, sheaf: Sheaf, exercise: str, answer: AnswerResult) -> AnswerResult:
        mark = self.marks.get((sheaf.result.student, exercise, answer.name))
        if mark is None or mark.points is None:
            return answer.model_copy(update={"comment": mark.comment}) if mark else answer
        return answer.model_copy(
            update={
                "score": mark.points,
                "status": "passed" if mark.points >= answer.max_score - 1e-4 else "wrong",
                "diagnosis": "marked",
                "message": f"Marked by hand: {answer.name}, {points(mark.points)} of {points(answer.max_score)}.",
                "comment": mark.comment or None,
                "stale_mark": mark.is_stale(sheaf.given[exercise][answer.name].digest),
            }
        )

    def add_rows(self, sheaf: Sheaf) -> None:
        for exercise in sheaf.result.exercises:
            for answer in exercise.answers:
                place = (sheaf.result.student, exercise.id, answer.name)
                mark, given = self.marks.get(place), sheaf.given[exercise.id][answer.name]
                if mark or answer.status == "needs_review":
                    self._rows.append(
                        dict(zip(("student", "exercise", "answer"), place, strict=True))
                        | (mark.own if mark else {})
                        | {
                            "text": given.text,
                            "rubric": self.slots[place[1:]].rubric or "",
                            "max_points": points(answer.max_score),
                            "points": points(mark.points, 7) if mark else "",
                            "comment": mark.comment if mark else "",
                            "flag": CHANGED if mark and mark.is_stale(given.digest) else "",
                            "ref": f"m1-{_token(place)}-{given.digest}",
                        }
                    )

    def sheet(self) -> str:
        """Identical answers stand together, the commonest first."""
        order = {slot: position for position, slot in enumerate(self.slots)}

        def group(row: Mapping[str, str]) -> tuple[int, str]:
            return order[row["exercise"], row["answer"]], " ".join(row["text"].casefold().split())

        sizes = Counter(map(group, self._rows))
        rows = sorted(self._rows, key=lambda row: (group(row)[0], -sizes[group(row)], group(row)[1]))
        rows = [row | {"identical": str(sizes[group(row)])} for row in rows] + self.absent
        if self._separator == ";":  # such a spreadsheet would read 0.5 as text, or as a date
            rows = [
                row | {name: row.get(name, "").replace(".", ",") for name in ("points", "max_points")} for row in rows
            ]
        columns = [*COLUMNS, *self._own_columns]
        return "\ufeff" + to_csv([columns, *([row.get(name, "") for name in columns] for row in rows)], self._separator)


def _one(kind: str, typed: str, known: list[str]) -> str:
    found = [typed] if typed in known else [name for name in known if _loose(name) == _loose(typed)]
    if len(found) != 1:
        raise Unusable(f"there is no {kind} {typed[:60]!r}. Write it as it stands in the results.")
    return found[0]
