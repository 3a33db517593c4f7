"""Who handed in a file, and when, by its name in an LMS's bulk download."""

import contextlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from checker.gradebook.names import LAB_NUMBER_OR_YEAR


@dataclass(frozen=True)
class UploadName:
    """What the name of one file or folder in a download says."""

    lms: str
    id: str
    name: str | None
    file: str  # the name that the student gave it; empty for their folder, or for a receipt
    time: datetime | None = None
    time_text: str = ""  # Brightspace's time as it is written, which we may not be able to read
    late: bool | None = None
    file_id: int = 0  # Canvas's, which grows with time

    @property
    def student(self) -> str:
        return f"{self.name}_{self.id}" if self.name else self.id

    @property
    def has_time(self) -> bool:
        return bool(self.time or self.time_text)


@dataclass(frozen=True)
class Receipt:
    name: str
    username: str


# The name takes as little as it can, so the first two numbers are the user and the file, as Canvas reads them.
# But a group's name may end in a small number, as `team_1` does, which is no id if two more numbers follow it.
# It may hold any character outside ASCII, because \w does not match the vowel signs of scripts such as Devanagari.
_CANVAS = re.compile(
    r"(?P<name>[\w\x80-\U0010ffff]*?(?:_[0-9][0-9]?)?)(?P<late>_LATE|_late)?_(?P<id>[0-9]+)_"
    r"(?:(?P<file_id>[0-9]{3,})_(?P<file>.+)|(?:text|link)\.html)"
)
_CANVAS_ANONYMOUS = re.compile(r"(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]+)_\d+_(?P<file>.+)")
_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)(?:_(?P<file>.*))?")
_BLACKBOARD = re.compile(r"(?P<who>.+?_.+?)_[^\s\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)")
_BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) - (?P<time>[^-]*\d{4}[^-]*?|\d{4}-\d\d-\d\d.*?)(?: - (?P<file>.+))?"
)
_BRIGHTSPACE_TIMES = [
    f"{weekday}{day} {time}"
    for weekday in ("", "%A ", "%a ")
    for day in ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%Y-%m-%d")
    for time in ("%I%M %p", "%H%M")
]
# What a student can hand in, by the ending that a file of that kind has.
_KINDS_OF_WORK = {"zip": r"\.zip$", "py": r"\.py(\.txt)?$", "ipynb": r"\.ipynb|\.json$"}


def recognise(names: Sequence[str], notebooks_each: int = 1) -> dict[str, UploadName]:
    """A label for each name that an LMS made. `notebooks_each` is how many notebooks the course asks for.

    Where two patterns fit, the more specific one wins.
    """
    canvas = _canvas(names, notebooks_each) | _anonymous_canvas(names)
    return canvas | _brightspace(names) | _blackboard(names) | _moodle(names)


def feedback_name(name: str, label: UploadName, is_a_folder: bool) -> str:
    """The path in a zip of feedback. It begins as the LMS named the student's own file or folder."""
    if is_a_folder:
        return f"{name}/feedback.html"
    patterns = {"canvas": (_CANVAS_ANONYMOUS, _CANVAS), "moodle": (_MOODLE,), "brightspace": (_BRIGHTSPACE,)}
    match = next(filter(None, (pattern.fullmatch(name) for pattern in patterns.get(label.lms, (_BLACKBOARD,)))))
    start = name[: match.start("file")] if match["file"] else f"{name.rpartition('.')[0] or name}_"
    if label.lms != "canvas":
        return f"{start}feedback.html"
    # Canvas takes the first two numbers for the ids, and returns the file under the name of the student's own.
    group = re.sub(r"(?<![^_])([0-9]+)(?![^_])", r"no\1", label.name or "")
    kinds = (ending for ending, pattern in _KINDS_OF_WORK.items() if re.search(pattern, label.file, re.IGNORECASE))
    return f"{group}{start.removeprefix(label.name or '')}feedback.{next(kinds, 'html')}"


def read_receipt(text: str) -> Receipt | None:
    """The first line of a Blackboard receipt is like `Name: Jane Doe (jdoe)`."""
    match = re.match(r"\ufeff?[^:\n]*: *(.+) \((\S+)\)\s*$", text.partition("\n")[0][:500])
    return Receipt(match[1], match[2]) if match else None


def _matches(pattern: re.Pattern[str], names: Sequence[str]) -> Iterator[re.Match[str]]:
    return filter(None, map(pattern.fullmatch, names))


def _canvas(names: Sequence[str], notebooks_each: int) -> dict[str, UploadName]:
    """Names like `doejane_LATE_4821_990017_lab.ipynb`, less the plain files that only look like them."""
    labels = {match.string: _canvas_label(match) for match in _matches(_CANVAS, names)}
    look_alikes = _with_repeated_file_ids(labels) | _with_shared_user_ids(labels)
    look_alikes |= _named_after_the_assignment(labels, notebooks_each)
    return {name: label for name, label in labels.items() if name not in look_alikes}


def _canvas_label(match: re.Match[str]) -> UploadName:
    # A second upload of tools.py comes as tools-1.py, which no notebook can import.
    file = re.sub(r"-\d+\.py$", ".py", match["file"] or "")
    file_id = int(match["file_id"] or 0)
    return UploadName("canvas", match["id"], match["name"] or None, file, late=bool(match["late"]), file_id=file_id)


def _with_repeated_file_ids(labels: dict[str, UploadName]) -> set[str]:
    """Canvas never gives two files one id, as `lab_1_2026_ann` and `lab_1_2026_bob` would have."""
    files = {(label.file_id, label.file.removesuffix(".zip")) for label in labels.values()}
    counts = Counter(file_id for file_id, _ in files)
    return {name for name, label in labels.items() if label.file_id and counts[label.file_id] > 1}


def _with_shared_user_ids(labels: dict[str, UploadName]) -> set[str]:
    """Canvas never gives two names one user id, as `hw_1_202654321_bob` and `lab_1_202677777_li` would have."""
    counts = Counter(id for id, _ in {(label.id, label.name) for label in labels.values()})
    return {name for name, label in labels.items() if counts[label.id] > 1}


def _named_after_the_assignment(labels: dict[str, UploadName], notebooks_each: int) -> set[str]:
    """In `lab_1_202654321_bob` and `lab_1_202677777_li`, two students would be taken for one who is called lab_1."""
    if len(labels) < 2 or any(label.late for label in labels.values()):
        return set()
    names = {label.name for label in labels.values()}
    ids = {label.id for label in labels.values()}
    has_small_ids = all(map(LAB_NUMBER_OR_YEAR.fullmatch, ids))
    if len(names) == 1 and has_small_ids:
        return set(labels)
    return _with_too_many_notebooks(labels, notebooks_each) if len(ids) == 1 or has_small_ids else set()


def _with_too_many_notebooks(labels: dict[str, UploadName], notebooks_each: int) -> set[str]:
    """The files of each supposed student who has more notebooks than the course. `lab-1` is only `lab` again."""
    stems: dict[tuple[str, str], set[str]] = defaultdict(set)  # by student and ending
    for label in labels.values():
        stem, _, ending = label.file.lower().rpartition(".")
        if ending in ("ipynb", "zip"):
            stems[label.student, ending].add(re.sub(r"-\d\d?$", "", stem))
    students = {student for (student, _), found in stems.items() if len(found) > notebooks_each}
    return {name for name, label in labels.items() if label.student in students}


def _anonymous_canvas(names: Sequence[str]) -> dict[str, UploadName]:
    """Names like `anon_Xy7_990017_lab.ipynb`."""
    return {
        match.string: UploadName("canvas", f"anon_{match['id']}", None, match["file"], late=bool(match["late"]))
        for match in _matches(_CANVAS_ANONYMOUS, names)
    }


def _moodle(names: Sequence[str]) -> dict[str, UploadName]:
    """Names like `Jane Doe_7731_assignsubmission_file`."""
    return {
        match.string: UploadName("moodle", match["id"], match["name"] or None, match["file"] or "")
        for match in _matches(_MOODLE, names)
    }


def _blackboard(names: Sequence[str]) -> dict[str, UploadName]:
    """Names like `HW 1_jdoe_attempt_2026-03-01-21-05-09_lab.ipynb`."""
    matches = list(_matches(_BLACKBOARD, names))
    title_length = _title_length([match["who"].split("_") for match in matches])
    labels = {}
    for match in matches:
        username = match["who"].split("_", title_length)[-1]
        time = _time(match["time"], ["%Y-%m-%d-%H-%M-%S"])
        labels[match.string] = UploadName("blackboard", username, None, match["file"] or "", time)
    return labels


def _title_length(names: Sequence[Sequence[str]]) -> int:
    """Both a title and a username may hold underscores. The title is the parts that all names start with."""
    length = 1
    while names and all(len(parts) > length + 1 and parts[length] == names[0][length] for parts in names):
        length += 1
    return length


def _brightspace(names: Sequence[str]) -> dict[str, UploadName]:
    """Names like `5120-8804 - Jane Doe - Mar 1, 2026 905 PM - lab.ipynb`."""
    labels = {}
    for match in _matches(_BRIGHTSPACE, names):
        text = " ".join(match["time"].replace("_", "").split())
        time = _brightspace_time(text)
        labels[match.string] = UploadName("brightspace", match["id"], match["name"], match["file"] or "", time, text)
    return labels


def _brightspace_time(text: str) -> datetime | None:
    """Reads a date in English, in any usual order, whose time has lost its colon: `1 March 2026 905 PM`."""
    text = re.sub(r"[.,:]", "", text.upper()).replace("SEPT ", "SEP ")
    text = re.sub(r"(?<=\d)([AP]M)$", r" \1", text)
    text = re.sub(r" (\d{3})(?=( [AP]M)?$)", r" 0\1", text)  # or 110 PM would be read as eleven o'clock
    return _time(text, _BRIGHTSPACE_TIMES)


def _time(text: str, layouts: Sequence[str]) -> datetime | None:
    for layout in layouts:
        with contextlib.suppress(ValueError):
            return datetime.strptime(text, layout)
    return None
