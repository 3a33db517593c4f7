"""The class at a glance: what to reteach, and who needs a look."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from checker.feedback.result import AnswerResult, Standing, StudentResult
from checker.feedback.words import MISTAKE_NAMES
from checker.output.folder import Given, Register, Sheaf
from checker.records.verdict import DONE

BANDS = 10
_UNEXPLAINED = ("value", "choice", "not_a_choice", "stray")


@dataclass
class Tally:
    heading: str
    statuses: Counter[str] = field(default_factory=Counter)

    @property
    def judged(self) -> int:
        return self.statuses.total() - self.statuses["fault"]

    @property
    def done(self) -> int:
        return sum(self.statuses[status] for status in DONE)

    @property
    def rate(self) -> float:
        return self.done / self.judged if self.judged else 0


@dataclass(frozen=True)
class Shared:
    """A wrong value that no diagnosis explains."""

    exercise: str
    answer: str
    python: str

    @property
    def stub(self) -> str:
        name, value = (json.dumps(text, ensure_ascii=False) for text in (self.answer, self.python))
        return f"- name: {name}\n  mistakes:\n    - value: {value}\n      say: Write what went wrong."


class Summary:
    def __init__(self, register: Register) -> None:
        self.files = register.files
        self.pupils: list[Standing] = []
        self.exercises: dict[str, Tally] = {}
        self.waiting = 0  # answers that a teacher has yet to read
        self._mistakes: dict[tuple[str, str], list[Standing]] = defaultdict(list)
        self._values: dict[tuple[str, str, str], tuple[Shared, list[Standing]]] = {}
        self._code: dict[str, list[Standing]] = defaultdict(list)
        self._reasons: dict[Standing, list[str]] = {}

    def add(self, sheaf: Sheaf, result: StudentResult) -> None:
        pupil = result.standing
        self.pupils.append(pupil)
        for exercise, automatic in zip(result.exercises, sheaf.result.exercises, strict=True):
            tally = self.exercises.setdefault(exercise.id, Tally(exercise.heading))
            self.waiting += sum(answer.status == "needs_review" for answer in exercise.answers)
            if result.status in ("unreadable", "missing"):  # they say nothing of what was understood
                continue
            tally.statuses[exercise.status] += 1
            names = set()
            for answer in (answer for answer in automatic.answers if answer.status in ("wrong", "error")):
                given = sheaf.given[exercise.id][answer.name]
                names.add(given.advice or MISTAKE_NAMES.get(answer.diagnosis or ""))
                self._add_value(pupil, exercise.id, answer, given)
            for name in sorted(filter(None, names)):
                self._mistakes[exercise.id, name].append(pupil)
        attempted = {e.notebook for e in result.exercises if any(a.status != "not_attempted" for a in e.answers)}
        for code in {notebook.fingerprint for notebook in result.notebooks if notebook.notebook in attempted}:
            self._code[code].append(pupil)
        self._reasons[pupil] = _reasons(sheaf, result)

    def _add_value(self, pupil: Standing, exercise: str, answer: AnswerResult, given: Given) -> None:
        if answer.diagnosis in _UNEXPLAINED and given.python:
            alike = re.sub(r"-?\d+\.\d+", lambda number: f"{float(number[0]):.6g}", given.python)  # but for noise
            group = self._values.setdefault(
                (exercise, answer.name, alike), (Shared(exercise, answer.name, given.python), [])
            )
            group[1].append(pupil)

    @property
    def scores(self) -> list[float]:
        return sorted(p.score for p in self.pupils if p.status == "graded" and p.score is not None)

    @property
    def bands(self) -> list[int]:
        """How many students fall in each tenth of the full score."""
        most = self.pupils[0].max_score or 1
        counts = Counter(min(int(BANDS * score / most + 1e-9), BANDS - 1) for score in self.scores)
        return [counts[band] for band in range(BANDS)]

    @property
    def mistakes(self) -> list[tuple[tuple[str, str], list[Standing]]]:
        return sorted(self._mistakes.items(), key=lambda entry: -len(entry[1]))

    @property
    def shared_values(self) -> list[tuple[Shared, list[Standing]]]:
        return sorted((group for group in self._values.values() if len(group[1]) > 1), key=lambda group: -len(group[1]))

    @property
    def need_a_look(self) -> list[tuple[Standing, list[str]]]:
        twins: dict[Standing, dict[str, None]] = defaultdict(dict)
        for _, group in sorted(self._code.items()):
            for pupil in group if len(group) > 1 else ():
                others = [other.student for other in group[:4] if other != pupil][:3]
                more = f" and {len(group) - 4} more" if len(group) > 4 else ""
                twins[pupil][f"Identical code to {', '.join(others)}{more}"] = None
        return [(pupil, [*own, *twins[pupil]]) for pupil, own in self._reasons.items() if own or twins[pupil]]


def _reasons(sheaf: Sheaf, result: StudentResult) -> list[str]:
    answers = [answer for exercise in result.exercises for answer in exercise.answers]
    problems = {a.diagnosis: a.message.removeprefix("Not yet: ") for a in reversed(answers)}
    typed = [answer.name for answer in answers if answer.typed_in]
    stale = [answer.name for answer in answers if answer.stale_mark]
    reasons = {
        f"Fault of the checker. {problems.get('fault')}": "fault" in problems,
        f"Unreadable: {problems.get('unreadable')}": "unreadable" in problems,
        "No notebook was handed in": result.status == "missing",
        "Over a limit, or crashed the kernel": sheaf.over_limit,
        f"Typed in: {', '.join(typed)}": bool(typed),
        f"Changed since it was marked: {', '.join(stale)}": bool(stale),
        f"Attempt {result.attempt} of {result.attempts} was graded, the last with a notebook": result.attempt
        != result.attempts,
        "Late": bool(result.late),
        f"Also handed in, not graded: {', '.join(result.passed_over[:5])}": bool(result.passed_over),
    }
    return [reason for reason, applies in reasons.items() if applies]
