"""What the pages about a class call each student, and where their links lead."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from urllib.parse import quote

from checker.gradebook.assignment import Assignment
from checker.gradebook.tables import Student
from checker.judge.verdict import AnswerId
from checker.teacher.feedback import anchor_of
from checker.teacher.summary import StudentSummary


class Links:
    """Those of report.html and similar.html. `check mark` fills the same templates with a subclass of its own."""

    def __init__(self, assignment: Assignment, students: Sequence[Student | StudentSummary]) -> None:
        self.assignment = assignment
        self._students = {student.id: student for student in students}
        self.anchors = {exercise.id: anchor_of(position) for position, exercise in enumerate(assignment.graded)}

    @cached_property
    def _namesakes(self) -> Counter[str]:
        return Counter(student.full_name.casefold() for student in self._students.values() if student.full_name)

    def name(self, student_id: int) -> str:
        """Two students of one name are told apart by their ids."""
        student = self._students[student_id]
        if student.full_name and self._namesakes[student.full_name.casefold()] > 1:
            return f"{student.full_name} ({student.lms_id or student.name})"
        return student.full_name or student.name

    def other_names(self, student_id: int) -> str:
        """All else that the student can be searched by."""
        student = self._students[student_id]
        return " ".join([student.name, student.lms_id or "", *student.former_names])

    def their_text(self, text: str, student_id: int) -> str:
        """What a student wrote, as the page may show it. `check mark` can hide their name in it."""
        return text

    def student(self, student_id: int, exercise: str | None = None) -> str:
        anchor = f"#{self.anchors[exercise]}" if exercise else ""
        return f"feedback/{quote(self._students[student_id].file)}.html{anchor}"

    def answer(self, id: AnswerId, student_id: int) -> str:
        """Where this student's answer is shown."""
        return self.student(student_id, id[0])

    def own_answer(self, id: AnswerId, student_id: int) -> str:
        """Where this student's answer is marked by itself."""
        return self.answer(id, student_id)

    def unmarked(self, id: AnswerId) -> str:
        """Where the teacher finds the answers to this question that wait for them."""
        return "marks.csv"

    def flagged(self, id: AnswerId, student_id: int) -> str:
        """Where the teacher can confirm this student's mark."""
        return "marks.csv"

    def exercise(self, id: str) -> str:
        return f"#{self.anchors[id]}"

    def students(self, by_exercise: str | None = None) -> str:
        """The table of students, perhaps sorted by an exercise."""
        return f"#column-{self.anchors[by_exercise]}" if by_exercise else "#students"

    def similar(self, number: int) -> str:
        """Where the group of similar work with this number is shown. They count from 1."""
        return f"similar.html#group-{number}"
