"""Notes what the surroundings did for a cell, or could not do."""

from collections.abc import Sequence

from checker.kernel import Report

MAX_OF_A_KIND = 5  # in one step, which may read thousands of files
MAX_MISSES = 20
MAX_CHARACTERS = 200


class IncidentLog:
    def __init__(self) -> None:
        self._incidents: list[Report] = []
        self._misses: list[Report] = []

    def add(self, kind: str, subject: str = "", course_files: Sequence[str] = ()) -> None:
        """The kinds are listed in records/incident.py."""
        incident = _incident(kind, subject, course_files)
        if incident not in self._incidents and self.count(kind) < MAX_OF_A_KIND:
            self._incidents.append(incident)

    def add_miss(self, path: str, course_files: Sequence[str]) -> None:
        """A file that was not found. Code often only asks, so this counts only if the step then fails on it."""
        incident = _incident("ambiguous_file" if course_files else "missing_file", path, course_files)
        self._misses = [*self._misses, incident][-MAX_MISSES:]

    def count(self, kind: str) -> int:
        return sum(incident["kind"] == kind for incident in self._incidents)

    def take(self, error: BaseException | None) -> list[Report]:
        """The incidents of the step that has just ended, with this error or none."""
        incidents, misses = self._incidents, self._misses
        self._incidents, self._misses = [], []
        if not isinstance(error, OSError):
            return incidents
        # NumPy names the file only in its message.
        named = [
            miss for miss in misses if miss["subject"] == error.filename or str(error).startswith(miss["subject"] + " ")
        ]
        return incidents + named[-1:]


def _incident(kind: str, subject: str, course_files: Sequence[str]) -> Report:
    text = subject[-MAX_CHARACTERS:].encode(errors="replace").decode()
    return {"kind": kind, "subject": text, "course_files": list(course_files[:MAX_OF_A_KIND])}
