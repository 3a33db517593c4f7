"""The marks of an output folder, from marks.csv and, if the teacher has saved one, from marks.xlsx."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from checker.errors import Unusable
from checker.marking.entries import Decision
from checker.marking.lookup import AnswerLookup
from checker.marking.marks import CSV_NAME, WORKBOOK_NAME, AnswerId, Mark
from checker.marking.page_marks import PageMarks, read_page_marks
from checker.marking.reading import MarksFile, read_marks_file
from checker.output.stored import ClassRecord
from checker.output.written import is_as_written
from checker.sheets.csv_files import CsvSheet
from checker.values.show import plural

MAX_NAMED = 5
_ON_CHANGES_IN_THE_SHEET = {
    "sheet": "Your changes in {file} replace {marks} from `check mark`: {whose}.",
    "old_copy": "{file} had gone back to an older state, so {marks} from `check mark` went into it again: {whose}. "
    "To change those, use `check mark`.",
}


@dataclass(frozen=True)
class FolderMarks:
    marks: dict[AnswerId, Mark]
    csv: MarksFile
    workbook: MarksFile
    notes: list[str]  # for the teacher
    page: PageMarks = field(default_factory=lambda: PageMarks({}, {}))

    @property
    def decisions(self) -> dict[str, Decision]:
        return self.page.decisions

    @property
    def path(self) -> Path:
        """The file that the teacher marks in."""
        return self.workbook.path if self.workbook.sheet else self.csv.path


def read_marks(out: Path, class_record: ClassRecord) -> FolderMarks:
    """From the sheets and from the marking page."""
    sheets = read_sheets(out, class_record)
    page = read_page_marks(out, class_record, sheets.marks)
    by_outcome: dict[str, list[AnswerId]] = defaultdict(list)
    for answer, reconciled in page.reconciled.items():
        by_outcome[reconciled.outcome].append(answer)
    if by_outcome["conflict"]:
        raise Unusable(*(_on_a_conflict(answer, sheets) for answer in by_outcome["conflict"]))
    notes = [
        words.format(
            file=sheets.path.name, marks=plural(len(by_outcome[outcome]), "mark"), whose=_whose(by_outcome[outcome])
        )
        for outcome, words in _ON_CHANGES_IN_THE_SHEET.items()
        if by_outcome[outcome]
    ]
    return replace(with_page_marks(sheets, page), notes=sheets.notes + notes)


def with_page_marks(sheets: FolderMarks, page: PageMarks) -> FolderMarks:
    return replace(sheets, marks=sheets.marks | {id: each.mark for id, each in page.reconciled.items()}, page=page)


def _on_a_conflict(answer: AnswerId, sheets: FolderMarks) -> str:
    file = sheets.workbook if answer in sheets.workbook.marks else sheets.csv
    return (
        f"{file.path}, row {file.positions[answer] + 1}: this answer was given another mark in `check mark`. "
        "Empty the row to keep that one, or mark the answer there again."
    )


def _whose(answers: list[AnswerId]) -> str:
    named = [f"{answer.student} in exercise {answer.exercise}" for answer in answers[:MAX_NAMED]]
    return ", ".join(named) + (" and more" if len(answers) > MAX_NAMED else "")


def read_sheets(out: Path, class_record: ClassRecord) -> FolderMarks:
    """A mark in either file counts. Where they differ, the workbook wins, unless marks.csv has been edited too."""
    lookup = AnswerLookup(class_record)
    csv = read_marks_file(_in_any_case(out / CSV_NAME), lookup)
    workbook = read_marks_file(_in_any_case(out / WORKBOOK_NAME), lookup)
    if workbook.sheet is None:
        return FolderMarks(csv.marks, csv, workbook, _on_the_encoding(csv))
    in_csv, in_workbook = _filled(csv), _filled(workbook)
    if not is_as_written(csv.path):
        _refuse_differences(csv, workbook, [answer for answer in in_csv if answer in in_workbook])
    notes = []
    copied = in_csv.keys() - in_workbook.keys()
    if copied:
        notes.append(
            f"Copied {plural(len(copied), 'mark')} from {CSV_NAME} to {WORKBOOK_NAME}. "
            "To remove a mark, empty it in both files."
        )
        notes += _on_the_encoding(csv)
    return FolderMarks(csv.marks | in_workbook, csv, workbook, notes)


def _in_any_case(path: Path) -> Path:
    """Windows and macOS would find Marks.XLSX under our name, so Linux should too."""
    if path.exists():
        return path
    return next((other for other in path.parent.iterdir() if other.name.lower() == path.name), path)


def _filled(file: MarksFile) -> dict[AnswerId, Mark]:
    return {answer: mark for answer, mark in file.marks.items() if mark.points is not None or mark.comment}


def _refuse_differences(csv: MarksFile, workbook: MarksFile, answers: list[AnswerId]) -> None:
    problems = [
        f"{csv.path}, row {csv.positions[answer] + 1}: this answer has another mark in row "
        f"{workbook.positions[answer] + 1} of {WORKBOOK_NAME}. Make them the same, or empty one."
        for answer in answers
        if not csv.marks[answer].says_the_same(workbook.marks[answer])
    ]
    if problems:
        raise Unusable(*dict.fromkeys(problems))


def _on_the_encoding(file: MarksFile) -> list[str]:
    if not isinstance(file.sheet, CsvSheet) or file.sheet.is_unicode:
        return []
    return [
        f"{file.path} is not UTF-8, so we had to guess its letters. Your text in it is unchanged, but check the "
        'comments on the feedback pages. To be safe, save it as "CSV UTF-8" and run this command again.'
    ]
