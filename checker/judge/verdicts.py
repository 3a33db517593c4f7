"""The verdict on each answer of an exercise."""

import re

from checker.catalogue.shape import Answer, Exercise
from checker.judge.causes import Run
from checker.judge.diagnose import diagnose, known_mistake
from checker.records.key import Expected
from checker.records.run import Reading
from checker.records.verdict import Finding, Verdict
from checker.syntax.names import roots
from checker.values import Node, Value, is_a, is_missing, leaves
from checker.values.show import describe, show

_PLACEHOLDER_TEXT = re.compile(
    r"[.…?_\s]*|[\W_]*((write )?your (answer|code|text|sentence)( goes)? here|todo|tbd)[\W_]*"
)


def judge(exercise: Exercise, key: dict[str, Expected], run: Run) -> dict[str, Verdict]:
    verdicts = {}
    for answer in exercise.answers:
        try:
            verdicts[answer.name] = _verdict(answer, key[answer.name], run)
        except Exception as error:  # a bug of ours costs this verdict, and no points
            verdicts[answer.name] = fault(f"judging it failed with {type(error).__name__}")
    wrong = [a for a in exercise.answers if (v := verdicts[a.name]).status == "wrong" and not a.hidden and v.finding]
    for answer in wrong:
        finding = verdicts[answer.name].finding
        others = (other for other in exercise.answers if other is not answer and not other.choices)
        # "0.29. That is recall" would give away the answer to recall.
        if finding and "say" in finding.facts and any(_fits(answer, other, key, run) for other in others):
            facts = {name: fact for name, fact in finding.facts.items() if name != "value"}
            verdicts[answer.name] = verdicts[answer.name].model_copy(
                update={"finding": Finding(code=finding.code, facts=facts)}
            )
    for index, first in enumerate(wrong):
        for second in wrong[index + 1 :]:
            if _fits(first, second, key, run) and _fits(second, first, key, run):
                _mark_swapped(verdicts, first.name, second.name)
    return verdicts


def fault(reason: str) -> Verdict:
    return Verdict(status="fault", finding=Finding(code="fault", facts={"reason": reason}))


def _fits(source_answer: Answer, target: Answer, key: dict[str, Expected], run: Run) -> bool:
    if target.review or target.is_bounded or key[target.name].fault:
        return False
    finding = diagnose(run.observation.readings[source_answer.name].value, key[target.name].value, target)
    return finding is None or finding.code == "not_rounded"


def _mark_swapped(verdicts: dict[str, Verdict], first: str, second: str) -> None:
    findings = [verdicts[name].finding for name in (first, second)]
    if any(finding and finding.code in ("swapped", "overwritten") for finding in findings):
        return
    advice = next(({"say": f.facts["say"]} for f in findings if f and "say" in f.facts), {})
    swapped = Finding(code="swapped", facts={"first": first, "second": second} | advice)
    for name in (first, second):
        verdicts[name] = verdicts[name].model_copy(update={"finding": swapped})


def _verdict(answer: Answer, expected: Expected, run: Run) -> Verdict:
    if expected.fault:
        return fault(expected.fault)
    variable = (*roots(answer.name), answer.name)[0]
    reading = run.observation.readings.get(answer.name)
    if reading is None:
        return run.why_unset(answer.name, "not_set")
    if reading.failure:
        return _failed(answer, reading, run)
    got = reading.value
    setters = run.setters(variable)
    cell = reading.cell or (setters[-1].number if setters else None)
    if got is None and answer.name != variable and run.is_blank(variable):
        return run.why_unset(variable, "placeholder")
    if answer.review and isinstance(got, str) and not _is_placeholder(got):
        return Verdict(status="needs_review", cell=cell)
    if answer.review:
        finding: Finding | None = Finding(code="kind", facts={"got": describe(got), "want": "text in quotes"})
    else:
        finding = diagnose(got, expected.value, answer)
    if finding is None:
        return Verdict(status="passed", credit=1, cell=cell)

    is_blank = _is_placeholder(got) or (got is None and run.is_blank(variable))
    mistake = None if is_blank else known_mistake(got, expected, answer)
    said = {"say": mistake.say} if mistake else {}
    if overwritten := _overwritten(answer, expected, reading, run):
        finding = Finding(code="overwritten", facts=overwritten | said)
    elif is_blank:
        return run.why_unset(variable, "placeholder")
    elif mistake:
        finding = Finding(code="known_mistake", facts=said | ({} if isinstance(got, Node) else {"value": show(got)}))
    elif is_a(got, "too_large"):
        finding = Finding(code="too_large")
    elif got is None:
        finding = Finding(code="prints" if reading.printed else "is_none" if answer.name == variable else "no_return")
    return Verdict(status="wrong", credit=mistake.credit if mistake else 0, finding=finding, cell=cell)


def _is_placeholder(value: Value) -> bool:
    if isinstance(value, str):
        return len(value) < 100 and _PLACEHOLDER_TEXT.fullmatch(value.casefold()) is not None
    return any(is_a(leaf, "placeholder") for leaf in leaves(value))


def _failed(answer: Answer, reading: Reading, run: Run) -> Verdict:
    assert reading.failure
    variables = roots(answer.name)
    if reading.failure.name in variables:
        return run.why_unset(reading.failure.name, "not_set")
    blank = next((name for name in variables if run.is_blank(name)), None)
    if variables and (blank or run.is_unfinished(reading.failure)):
        return run.why_unset(blank or variables[0], "placeholder")
    setters = run.setters(variables[0]) if variables else []
    finding = Finding(code="call_failed", facts=run.failure_facts(reading.failure, None))
    return Verdict(status="error", finding=finding, cell=setters[-1].number if setters else None)


def _overwritten(answer: Answer, expected: Expected, reading: Reading, run: Run) -> dict[str, str] | None:
    if answer.review or reading.cell is None:
        return None
    for earlier in reversed(run.observation.history.get(answer.name, ())):
        is_before = earlier.cell is not None and earlier.cell < reading.cell and not is_missing(earlier.value)
        if is_before and earlier.cell and diagnose(earlier.value, expected.value, answer) is None:
            # Text or more digits around the right value would still show it.
            finding = diagnose(reading.value, expected.value, answer)
            value = finding.facts.get("value") if finding and not finding.where else None
            places = {"right": run.notebook.place(earlier.cell), "changed": run.notebook.place(reading.cell)}
            return places | {"to": f" to {value}" if value else ""}
    return None
