"""Fills one column of a gradebook that the teacher downloaded."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from checker.errors import Unusable
from checker.feedback.result import Standing, points
from checker.sheets.csv_files import Sheet, number, read_sheet

_NAME_COLUMNS = ("student", "full name", "first name", "last name", "firstname", "lastname", "surname")
_ID_COLUMNS = (
    "id", "sis user id", "sis login id", "identifier", "email address", "email", "id number", "username",
    "student id", "orgdefinedid",
)  # fmt: skip


@dataclass(frozen=True)
class Layout:
    link: str | None  # the column that holds the id found in the download's file names
    grade: str  # a pattern for the headers of grade columns


LAYOUTS = {
    "canvas": Layout("id", r".* \(\d+\)"),
    "moodle": Layout("identifier", r"grade|assignment: .*"),
    "blackboard": Layout("username", r".*\[Total Pts:.*|.*\|\d+"),
    "brightspace": Layout(None, r".* Points Grade( <.*)?"),
}


@dataclass(frozen=True)
class Row:
    at: int
    name: str
    ids: dict[str, str]  # by column
    grade: str

    def __str__(self) -> str:
        return f"{self.name or next(iter(self.ids.values()), '')} (row {self.at + 1})"


def fill_gradebook(
    lms: str, path: Path, results: Sequence[Standing], column: str | None, scale: bool
) -> tuple[bytes, list[str]]:
    """The filled file, and what the teacher should know about it."""
    wanted = f"the students' names or ids, as {lms.title()} writes it. If it is in another language, give --column"
    known = {*_NAME_COLUMNS, *_ID_COLUMNS, (column or "id").casefold()}
    sheet = read_sheet(path, lambda cells: any(cell.casefold() in known for cell in cells), wanted)
    target = _grade_column(sheet, LAYOUTS[lms], column, path)
    rows = list(_rows(sheet, lms, target))
    matched, remarks = _match(lms, results, rows)
    most = _maximum(sheet, target)
    out_of = results[0].max_score if results else 0
    if scale and not (most and out_of):
        raise Unusable(f"{path} does not say what `{sheet.header[target]}` is out of, so --scale cannot be used.")
    if most and abs(most - out_of) > 0.005 and not scale:
        remarks.append(f"The column is out of {points(most)} and the scores out of {points(out_of)}. See --scale.")
    # Between commas, a cell like "1,2" in another column is more likely a list than a number.
    cells = (c for _, row in sheet.body() for c in ([row[target]] if sheet.separator == "," else row))
    marks = (found[1] for cell in cells if (found := re.fullmatch(r"\d+([.,])(\d\d?|\d{4,})", cell)))
    mark = next(marks, ".")
    filled = 0
    for result, row in matched:
        if row.grade.upper() in ("EX", "N/A"):
            remarks.append(f"Left as excused or not assigned: {row}.")
        elif result.status != "graded" and result.is_final and number(row.grade):
            remarks.append(f"Left at {row.grade}: {row}: the notebook is {result.status}.")
        elif result.score is None or not result.is_final:
            remarks.append(
                f"Not filled in: {row}: {'a fault of the checker' if result.score is None else 'review unfinished'}."
            )
        else:
            score = result.score * most / out_of if scale and most else result.score
            sheet.put(row.at, target, points(round(score, 2)).replace(".", mark))
            filled += 1
            if number(row.grade) not in (None, round(score, 2)):
                remarks.append(f"Replaced {row.grade} with {points(score, 2)}: {row}.")
            if result.status != "graded":
                remarks.append(f"Scored {points(score)}: {row}: the notebook is {result.status}.")
    return sheet.to_bytes(), [f"Filled in {filled} of {len(rows)} rows of `{sheet.header[target]}`.", *remarks]


def _grade_column(sheet: Sheet, layout: Layout, wanted: str | None, path: Path) -> int:
    header = sheet.header
    grades = [index for index, name in enumerate(header) if re.fullmatch(layout.grade, name, re.IGNORECASE)]
    grades = [i for i in grades if not re.match(r"(weighted )?total \[", header[i], re.IGNORECASE)]
    found = grades
    if wanted:
        title = rf"(assignment: )?{re.escape(wanted)}( \(\w+\)| ?[\[|].*| Points Grade.*)?"
        found = [index for index, name in enumerate(header) if re.fullmatch(title, name, re.IGNORECASE)]
    if len(found) != 1:
        listed = "; ".join(header[index] for index in grades or range(len(header)))
        raise Unusable(f"Say which column of {path} to fill, with --column. It has: {listed}.")
    return found[0]


def _rows(sheet: Sheet, lms: str, target: int) -> Iterator[Row]:
    header = [name.casefold() for name in sheet.header]
    if lms == "moodle" and not {*header} & {*_NAME_COLUMNS, *_ID_COLUMNS} - {"id"}:
        header[:2] = ["identifier", "full name"]  # a worksheet in another language
    for at, cells in sheet.body():
        named = dict(zip(header, cells, strict=False))
        ids = {column: named[column].lstrip("#'") for column in _ID_COLUMNS if named.get(column)}
        if "identifier" in ids:
            ids["identifier"] = re.sub(r"^\D*", "", ids["identifier"])
        name = " ".join(named[column] for column in _NAME_COLUMNS if named.get(column))
        if (ids or name) and "points possible" not in name.casefold():
            yield Row(at, name, ids, cells[target])


def _maximum(sheet: Sheet, target: int) -> float | None:
    header = [name.casefold() for name in sheet.header]
    stated = re.findall(r"(?:Total Pts: (?:up to )?|MaxPoints:)([\d.,]+)", sheet.header[target])
    for _, cells in sheet.body():
        if "points possible" in cells[0].casefold():
            stated.append(cells[target])
        if "maximum grade" in header:
            stated.append(cells[header.index("maximum grade")])
    return number(re.sub(r",(?=\d{3}\b)|\.(?=\d{3},)", "", stated[0])) if stated else None  # less its thousands marks


def _words(name: str) -> tuple[str, ...]:
    return tuple(sorted(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold())))


def _match(lms: str, results: Sequence[Standing], rows: Sequence[Row]) -> tuple[list[tuple[Standing, Row]], list[str]]:
    link = LAYOUTS[lms].link
    index: dict[object, dict[int, Row]] = defaultdict(dict)
    for row in rows:
        keys: list[object] = [("link", row.ids.get(link or "", "").casefold()), ("name", _words(row.name))]
        keys += [("name", _words(f"{row.ids.get('username', '')} {row.name}"))]
        keys += [("id", form.casefold()) for value in row.ids.values() for form in (value, value.partition("@")[0])]
        for key in keys:
            index[key][row.at] = row
    has_link = any(link in row.ids for row in rows)

    claims: dict[int, list[Standing]] = defaultdict(list)
    remarks, doubtful = [], set()
    for result in results:
        if result.lms == lms and result.lms_id and has_link:
            found = index["link", result.lms_id.casefold()]
            if lms == "moodle" and result.name:  # a team's number looks just like a participant's
                own = set(_words(result.name))
                found = {at: row for at, row in found.items() if not row.name or own & set(_words(row.name))}
        else:  # an id from one system means nothing in another, but a username does
            plain = index["id", result.student.casefold()] if result.lms in (None, "blackboard") else {}
            words = _words(result.name or result.student)
            found = plain or (index["name", words] if words else {})
        for at in found:
            claims[at].append(result)
        if not found:
            remarks.append(f"Not in the gradebook: {result.student}.")
        elif len(found) > 1:
            doubtful.add(result.student)
            remarks.append(f"Not filled in: {result.student} could be {' or '.join(map(str, found.values()))}.")
    matched = []
    for row in rows:
        claimants = claims.get(row.at, [])
        if not claimants:
            remarks.append(f"No submission: {row}.")
        elif len(claimants) > 1:
            remarks.append(f"Not filled in: {row} could be {' or '.join(r.student for r in claimants)}.")
        elif claimants[0].student not in doubtful:
            matched.append((claimants[0], row))
    return matched, remarks
