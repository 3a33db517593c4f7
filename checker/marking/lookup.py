"""Finds the answers that a row of the marks sheet is about."""

from checker.errors import Unusable
from checker.marking.marks import AnswerId
from checker.output.stored import ClassRecord
from checker.sheets.cells import number


class AnswerLookup:
    def __init__(self, class_record: ClassRecord) -> None:
        self._students = list(class_record.files)
        self._points: dict[str, dict[str, float]] = {}  # by exercise and answer
        self._by_token: dict[str, AnswerId] = {}
        for asked in class_record.answers:
            self._points.setdefault(asked.exercise, {})[asked.answer] = asked.points
            for student in self._students:
                answer = AnswerId(student, asked.exercise, asked.answer)
                self._by_token[answer.token] = answer

    def max_points(self, answer: AnswerId) -> float:
        return self._points[answer.exercise][answer.answer]

    def by_token(self, token: str) -> AnswerId | None:
        return self._by_token.get(token)

    def by_names(self, typed: AnswerId) -> list[AnswerId]:
        """The answer with these names. If the answer's name is empty, all the answers of the exercise."""
        student = _only_match("student", typed.student, self._students)
        exercise = _only_match("exercise", typed.exercise, list(self._points))
        answers = list(self._points[exercise])
        if typed.answer:
            answers = [_only_match("answer", typed.answer, answers)]
        return [AnswerId(student, exercise, answer) for answer in answers]

    def is_renamed(self, original: AnswerId, typed: AnswerId) -> bool:
        """Whether the teacher copied the row of `original`, and typed the names of another answer into it."""
        if list(map(_comparable, original)) == list(map(_comparable, typed)):
            return False
        try:
            self.by_names(typed)
        except Unusable:
            return False  # the spreadsheet has damaged a name
        return True


def _only_match(kind: str, typed: str, known: list[str]) -> str:
    if typed in known:
        return typed
    if not typed:
        raise Unusable(f"its `{kind}` cell is empty. Fill it in, or delete the row.")
    matches = [name for name in known if _comparable(name) == _comparable(typed)]
    if len(matches) != 1:
        raise Unusable(f"there is no {kind} {typed[:60]!r}. Write it as it is written in the results.")
    return matches[0]


def _comparable(name: str) -> str | float:
    """A spreadsheet turns 007 into 7 and 1.10 into 1.1, and a teacher may type ANN for ann."""
    value = number(name)
    return " ".join(name.casefold().split()) if value is None else value
