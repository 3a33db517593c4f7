"""The names of students' files in the output folder."""

import re
from collections import Counter
from collections.abc import Sequence

from checker.files import fingerprint

MAX_NAME_BYTES = 150
_REFUSED_BY_WINDOWS = re.compile(
    r'[<>:"/\\|?*\x00-\x1f\x7f]|^[. ]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)', re.IGNORECASE
)


def file_names(students: Sequence[str]) -> dict[str, str]:
    """Give each student a name that every file system accepts.

    A name that had to change, or that differs from another only in letter case, gets a fingerprint at its end.
    """
    spellings = Counter(student.casefold() for student in students)
    names = {}
    for student in students:
        safe = _REFUSED_BY_WINDOWS.sub("_", student).encode()[:MAX_NAME_BYTES].decode(errors="ignore")
        is_usable = safe == student and spellings[student.casefold()] == 1
        names[student] = safe if is_usable else f"{safe}-{fingerprint(student)[:8]}"
    return names
