"""What the answers of one exercise say about each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from checker.answers.base import Answer
from checker.answers.choice import ChoiceAnswer
from checker.answers.value import ValueAnswer
from checker.records import diagnoses
from checker.records.finding import Finding
from checker.records.key import Expected
from checker.records.observation import Observation
from checker.records.verdict import Verdict


def explain_together(
    answers: Sequence[Answer], verdicts: Mapping[str, Verdict], key: Mapping[str, Expected], observation: Observation
) -> dict[str, Verdict]:
    """The verdicts, by the answer's key, with exchanged answers named and no other answer's value shown."""
    values = _Values(key, observation)
    findings = {name: verdict.finding for name, verdict in verdicts.items() if verdict.finding}
    wrong = [answer for answer in answers if verdicts[answer.key].status == "wrong" and not answer.hidden]
    for answer in wrong:
        findings[answer.key] = _keeping_others_secret(findings[answer.key], answer, answers, values)
    for first, second in combinations(wrong, 2):
        if swapped := _swapped(first, second, findings, values):
            findings[first.key] = findings[second.key] = swapped
    return {name: replace(verdict, finding=findings.get(name)) for name, verdict in verdicts.items()}


@dataclass(frozen=True)
class _Values:
    key: Mapping[str, Expected]
    observation: Observation

    def would_be_right(self, answer: Answer, other: Answer) -> bool:
        """Whether what the student gave for `answer` is the right value of `other`."""
        reading, expected = self.observation.readings.get(answer.question.id), self.key[other.key]
        if reading is None or answer.question.kind in ("test", "inputs"):
            return False
        if reading.failure or expected.fault or not isinstance(other, ValueAnswer) or not other.has_one_right_value:
            return False
        return other.is_right_but_for_rounding(reading.value, expected.value)


def _keeping_others_secret(finding: Finding, answer: Answer, answers: Sequence[Answer], values: _Values) -> Finding:
    """ "precision is 0.29. That is recall." would give away the answer to recall. A choice gives away nothing."""
    others = (other for other in answers if other is not answer and not isinstance(other, ChoiceAnswer))
    says_more = finding.advice is not None or finding.diagnosis is diagnoses.OVERWRITTEN
    if not says_more or not any(values.would_be_right(answer, other) for other in others):
        return finding
    return replace(finding, facts={name: fact for name, fact in finding.facts.items() if name != "given"})


def _swapped(first: Answer, second: Answer, findings: Mapping[str, Finding], values: _Values) -> Finding | None:
    both = (findings[first.key], findings[second.key])
    if not (first.question.is_variable and second.question.is_variable):
        return None
    if any(finding.diagnosis in (diagnoses.SWAPPED, diagnoses.OVERWRITTEN) for finding in both):
        return None
    if not (values.would_be_right(first, second) and values.would_be_right(second, first)):
        return None
    labels = {"first": first.label, "second": second.label}
    return Finding(diagnoses.SWAPPED, labels, advice=both[0].advice or both[1].advice)
