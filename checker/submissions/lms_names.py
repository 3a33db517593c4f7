"""Who handed in a file, and when, by its name in an LMS's bulk download."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Label:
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


_CANVAS = re.compile(r"(?P<late>_LATE|_late)?_(?P<id>\d+)_(?:(?P<file_id>\d{3,})_(?P<file>.+)|(text|link)\.html)$")
_LAB_NUMBER_OR_YEAR = re.compile(r"\d\d?|20\d\d")
_CANVAS_ANONYMOUS = re.compile(r"(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]+)_\d+_(?P<file>.+)")
_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)(?:_(?P<file>.*))?")
_BLACKBOARD = re.compile(r"(?P<who>.+?_.+?)_[^\W\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)")
_BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) - (?P<time>[^-]*\d{4}[^-]*?|\d{4}-\d\d-\d\d.*?)(?: - (?P<file>.+))?"
)
_BRIGHTSPACE_TIMES = ("%b %d, %Y %I%M %p", "%B %d, %Y %I%M %p", "%d %B, %Y %I%M %p", "%d %b %Y %H%M", "%d %B %Y %H%M")


def recognise(names: Sequence[str]) -> dict[str, Label]:
    """A label for each name that an LMS made. Where two patterns fit, the more specific one wins."""
    return _canvas(names) | _anonymous_canvas(names) | _brightspace(names) | _blackboard(names) | _moodle(names)


def read_receipt(text: str) -> Receipt | None:
    """The first line of a Blackboard receipt is like `Name: Jane Doe (jdoe)`."""
    match = re.match(r"\ufeff?[^:\n]*: *(.+) \((\S+)\)\s*$", text.partition("\n")[0][:500])
    return Receipt(match[1], match[2]) if match else None


def _matches(pattern: re.Pattern[str], names: Sequence[str]) -> Iterator[re.Match[str]]:
    return filter(None, map(pattern.fullmatch, names))


def _canvas(names: Sequence[str]) -> dict[str, Label]:
    """Names like `doejane_LATE_4821_990017_lab.ipynb`."""
    labels = {}
    for name in names:
        label = _canvas_label(name)
        if label:
            labels[name] = label
    return _without_look_alikes(labels)


def _canvas_label(entry: str) -> Label | None:
    """Names and file names may hold numbers too. Of all numbers, Canvas's file id is the largest."""
    first_word = re.split(r"\W", entry)[0]
    attempts = [_CANVAS.match(entry, underscore.start()) for underscore in re.finditer("_", first_word)]
    best = max(filter(None, attempts), key=lambda match: int(match["file_id"] or 0), default=None)
    if best is None:
        return None
    # A second upload of tools.py comes as tools-1.py, which no notebook can import.
    file = re.sub(r"-\d+\.py$", ".py", best["file"] or "")
    name = entry[: best.start()] or None
    return Label("canvas", best["id"], name, file, late=bool(best["late"]), file_id=int(best["file_id"] or 0))


def _without_look_alikes(labels: dict[str, Label]) -> dict[str, Label]:
    """Leave out plain files that only look like Canvas's, such as `lab_1_2026_ann.ipynb`.

    Canvas never gives two files one id, and does not call every student `lab_1` or `lab_2026`.
    """
    files = {(label.file_id, label.file.removesuffix(".zip")) for label in labels.values()}
    id_counts = Counter(file_id for file_id, _ in files)
    all_have_one_name = len(labels) > 1 and len({label.name for label in labels.values()}) == 1

    def is_look_alike(label: Label) -> bool:
        if label.file_id and id_counts[label.file_id] > 1:
            return True
        return all_have_one_name and not label.late and bool(_LAB_NUMBER_OR_YEAR.fullmatch(label.id))

    return {name: label for name, label in labels.items() if not is_look_alike(label)}


def _anonymous_canvas(names: Sequence[str]) -> dict[str, Label]:
    """Names like `anon_Xy7_990017_lab.ipynb`."""
    return {
        match.string: Label("canvas", f"anon_{match['id']}", None, match["file"], late=bool(match["late"]))
        for match in _matches(_CANVAS_ANONYMOUS, names)
    }


def _moodle(names: Sequence[str]) -> dict[str, Label]:
    """Names like `Jane Doe_7731_assignsubmission_file`."""
    return {
        match.string: Label("moodle", match["id"], match["name"] or None, match["file"] or "")
        for match in _matches(_MOODLE, names)
    }


def _blackboard(names: Sequence[str]) -> dict[str, Label]:
    """Names like `HW 1_jdoe_attempt_2026-03-01-21-05-09_lab.ipynb`."""
    matches = list(_matches(_BLACKBOARD, names))
    title_length = _title_length([match["who"].split("_") for match in matches])
    labels = {}
    for match in matches:
        username = match["who"].split("_", title_length)[-1]
        time = _time(match["time"], ["%Y-%m-%d-%H-%M-%S"])
        labels[match.string] = Label("blackboard", username, None, match["file"] or "", time)
    return labels


def _title_length(names: Sequence[Sequence[str]]) -> int:
    """Both a title and a username may hold underscores. The title is the parts that all names start with."""
    length = 1
    while names and all(len(parts) > length + 1 and parts[length] == names[0][length] for parts in names):
        length += 1
    return length


def _brightspace(names: Sequence[str]) -> dict[str, Label]:
    """Names like `5120-8804 - Jane Doe - Mar 1, 2026 905 PM - lab.ipynb`."""
    labels = {}
    for match in _matches(_BRIGHTSPACE, names):
        text = " ".join(match["time"].replace("_", "").split())
        text = re.sub(r" (\d{3})\b(?=( [AP]M)?$)", r" 0\1", text)  # or 110 PM would be read as eleven o'clock
        time = _time(text, _BRIGHTSPACE_TIMES)
        labels[match.string] = Label("brightspace", match["id"], match["name"], match["file"] or "", time, text)
    return labels


def _time(text: str, layouts: Sequence[str]) -> datetime | None:
    for layout in layouts:
        with contextlib.suppress(ValueError):
            return datetime.strptime(text, layout)
    return None
