"""Finds answers that are wrong for a student's own variant and right for another, and holds them for the teacher."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from checker.catalogue.answers.base import Answer
from checker.catalogue.answers.choice import ChoiceAnswer
from checker.catalogue.variants import Variants
from checker.grade.grader import Grader, JudgedFile
from checker.grade.verdicts import updated
from checker.judge import diagnoses
from checker.judge.diagnoses import Finding
from checker.judge.verdict import Verdict


@dataclass(frozen=True)
class OtherVariants:
    """The step that does so."""

    variants: Variants
    grader_of: Callable[[int], Grader]

    def __call__(self, file: JudgedFile) -> JudgedFile:
        answers = [answer for exercise in file.exercises for answer in exercise.answers]
        wrong = [
            answer
            for answer in answers
            if _verdict(file, answer).status == "wrong" and not _verdict(file, answer).typed_in
        ]
        if not wrong:
            return file
        own, named = file.grader.course.variant, self.variants.named_by([file.submission.notebook])
        if named and not (own and own.number == named):
            number, right_there = named, self._right_when_run_as(named, wrong, file)
        else:
            fitting = ((number, self._right_by_key_of(number, wrong, file)) for number in self.variants.numbers)
            number, right_there = max(fitting, key=lambda pair: len(pair[1]))
        finding = Finding(diagnoses.OTHER_VARIANT, {"variant": number})
        held = {
            (answer.exercise, answer.key): Verdict("needs_review", finding=finding, cell=its.cell, reading=its.reading)
            for answer in right_there
            if (its := _verdict(file, answer))
        }
        return replace(file, verdicts=updated(file.verdicts, held))

    def _right_when_run_as(self, number: int, wrong: Sequence[Answer], file: JudgedFile) -> list[Answer]:
        """For a notebook that was handed out for another variant."""
        other = replace(self.grader_of(number), exercises=file.exercises)
        handed_in = {exercise.notebook: file.submission for exercise in file.exercises}
        verdicts = other.grade(handed_in, file.runner).verdicts
        return [answer for answer in wrong if verdicts[answer.exercise][answer.key].status == "passed"]

    def _right_by_key_of(self, number: int, wrong: Sequence[Answer], file: JudgedFile) -> list[Answer]:
        """A count or a truth value fits some variant by chance. So most of the work must fit this one."""
        key = self.grader_of(number).key.answers

        def is_right_there(answer: Answer) -> bool:
            reading, expected = _verdict(file, answer).reading, key[answer.exercise][answer.key]
            return bool(reading and not expected.fault and answer.judge(reading, expected).status == "passed")

        varying = [answer for answer in wrong if answer.needs_solution and not _is_foreseen(_verdict(file, answer))]
        right_there = list(filter(is_right_there, varying))
        if all(_may_be_guessed(answer, _verdict(file, answer)) for answer in right_there):
            return []
        if any(_is_sure(_verdict(file, answer)) for answer in right_there):
            return right_there
        answers = (answer for exercise in file.exercises for answer in exercise.answers if answer.needs_solution)
        passed = [answer for answer in answers if _verdict(file, answer).status == "passed"]
        return right_there if 2 * len(right_there) >= len(varying) and all(map(is_right_there, passed)) else []


def _verdict(file: JudgedFile, answer: Answer) -> Verdict:
    return file.verdicts[answer.exercise][answer.key]


def _is_foreseen(verdict: Verdict) -> bool:
    return verdict.finding is not None and verdict.finding.diagnosis is diagnoses.KNOWN_MISTAKE


def _may_be_guessed(answer: Answer, verdict: Verdict) -> bool:
    return isinstance(answer, ChoiceAnswer) or (verdict.reading is not None and isinstance(verdict.reading.value, bool))


def _is_sure(verdict: Verdict) -> bool:
    """Whether the value is too particular to fit by chance: it is neither a word, nor a number with few digits."""
    value = verdict.reading.value if verdict.reading else None
    if isinstance(value, int | float):
        return len(f"{abs(value):.6g}".replace(".", "").strip("0")) > 4
    return not isinstance(value, str | None)
