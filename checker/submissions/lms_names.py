"""Who handed in a file, and when, by its name in an LMS's bulk download."""

import contextlib
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Label:
    lms: str
    id: str
    name: str | None
    file: str  # the student's own name for it; empty for their folder, or a receipt
    time: datetime | None = None
    late: bool | None = None
    upload: int = 0  # Canvas's file id, which grows with time
    order: str = ""  # sorts attempts whose time cannot be read

    @property
    def student(self) -> str:
        return f"{self.name}_{self.id}" if self.name else self.id


_CANVAS = re.compile(r"(?P<late>_LATE|_late)?_(?P<id>\d+)_(?:(?P<upload>\d{3,})_(?P<file>.+)|(text|link)\.html)$")
_CANVAS_ANONYMOUS = re.compile(r"(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]+)_\d+_(?P<file>.+)")
_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)(?:_(?P<file>.*))?")
_BLACKBOARD = re.compile(r"(?P<who>.+?_.+?)_[^\W\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)")
_BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) - (?P<time>[^-]*\d{4}[^-]*?|\d{4}-\d\d-\d\d.*?)(?: - (?P<file>.+))?"
)
_BRIGHTSPACE_TIMES = ("%b %d, %Y %I%M %p", "%B %d, %Y %I%M %p", "%d %B, %Y %I%M %p", "%d %b %Y %H%M", "%d %B %Y %H%M")


def _canvas_label(entry: str) -> Label | None:
    """Names and file names may hold numbers too. Of all numbers, Canvas's file id is the largest."""
    starts = (index for index in range(len(re.split(r"\W", entry)[0])) if entry[index] == "_")
    matches = [match for start in starts if (match := _CANVAS.match(entry, start))]
    if not matches:
        return None
    best = max(matches, key=lambda match: int(match["upload"] or 0))
    # A second upload of tools.py comes as tools-1.py, which no notebook can import.
    file = re.sub(r"-\d+\.py$", ".py", best["file"] or "")
    name = entry[: best.start()] or None
    return Label("canvas", best["id"], name, file, late=bool(best["late"]), upload=int(best["upload"] or 0))


def _canvas(names: Sequence[str]) -> dict[str, Label]:
    labels = {name: label for name in names if (label := _canvas_label(name))}
    # Plain files can look alike. But Canvas never repeats a file id, and does not call everyone lab_1 or lab_2026.
    uploads = Counter(upload for upload, _ in {(own.upload, own.file.removesuffix(".zip")) for own in labels.values()})
    is_one_name = len({label.name for label in labels.values()}) == 1 and len(labels) > 1
    labels = {
        name: label
        for name, label in labels.items()
        if (not label.upload or uploads[label.upload] == 1)
        and not (is_one_name and not label.late and re.fullmatch(r"\d\d?|20\d\d", label.id))
    }
    anonymous = (match for name in names if (match := _CANVAS_ANONYMOUS.fullmatch(name)))
    return labels | {
        m.string: Label("canvas", f"anon_{m['id']}", None, m["file"], late=bool(m["late"])) for m in anonymous
    }


def _moodle(names: Sequence[str]) -> dict[str, Label]:
    matches = (match for name in names if (match := _MOODLE.fullmatch(name)))
    return {m.string: Label("moodle", m["id"], m["name"] or None, m["file"] or "") for m in matches}


def _blackboard(names: Sequence[str]) -> dict[str, Label]:
    matches = [match for name in names if (match := _BLACKBOARD.fullmatch(name))]
    # Both the title and a username may hold underscores. The title is the part that all entries share.
    parts = [match["who"].split("_") for match in matches]
    shared = 1
    while all(len(own) > shared + 1 and own[shared] == parts[0][shared] for own in parts) and parts:
        shared += 1
    return {
        m.string: Label(
            "blackboard", "_".join(own[shared:]), None, m["file"] or "", _time(m["time"], ["%Y-%m-%d-%H-%M-%S"])
        )
        for m, own in zip(matches, parts, strict=True)
    }


def _brightspace(names: Sequence[str]) -> dict[str, Label]:
    labels = {}
    for match in filter(None, map(_BRIGHTSPACE.fullmatch, names)):
        # Without the zero, 110 PM would be read as eleven o'clock.
        text = re.sub(r" (\d{3})\b(?=( [AP]M)?$)", r" 0\1", " ".join(match["time"].replace("_", "").split()))
        time = _time(text, _BRIGHTSPACE_TIMES)
        labels[match.string] = Label("brightspace", match["id"], match["name"], match["file"] or "", time, order=text)
    return labels


def _time(text: str, layouts: Sequence[str]) -> datetime | None:
    for layout in layouts:
        with contextlib.suppress(ValueError):
            return datetime.strptime(text, layout)
    return None


_READERS: tuple[Callable[[Sequence[str]], dict[str, Label]], ...] = (_canvas, _brightspace, _blackboard, _moodle)


def recognise(names: Sequence[str]) -> dict[str, Label]:
    """A label for each name that an LMS made. Where two patterns fit, the more specific one wins."""
    return {name: label for reader in _READERS for name, label in reader(names).items()}


def receipt_name(text: str) -> tuple[str, str] | None:
    """The full name and the username on the first line of a Blackboard receipt."""
    match = re.match(r"\ufeff?[^:\n]*: *(.+) \((\S+)\)\s*$", text.partition("\n")[0][:500])
    return (match[1], match[2]) if match else None
