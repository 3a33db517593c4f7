"""Tries a course's tests on wrong answers, to find those that pass whatever a student writes."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace

from checker.catalogue.answers.test import TestAnswer
from checker.catalogue.key import Expected
from checker.grade.grader import Grader
from checker.judge.notebook_run import NotebookRun
from checker.kernel.question import TEST_RECORDER
from checker.notebooks.cells import Submission
from checker.notebooks.names import names_bound_by
from checker.notebooks.parsing import parse
from checker.run.job import Runner

_WRONG_VALUES = ("None", f"{TEST_RECORDER}.builtins.object()")  # one is false and the other true
_MAX_NAMES = 5  # of one test


def tests_that_always_pass(grader: Grader, solution: Submission, run: NotebookRun, runner: Runner) -> list[TestAnswer]:
    """The tests that still pass when a wrong value or function takes the place of each of the solution's in turn.

    `run` is an earlier run of the solution. A test that uses nothing which a student writes is not tried.
    """
    tries: dict[str, list[str]] = {}  # by the test's question: the code that makes each wrong answer
    tests: list[tuple[TestAnswer, Expected]] = []
    for exercise in grader.exercises:
        for answer in exercise.answers:
            expected = grader.key.answers[exercise.id][answer.key]
            is_scored = exercise.points_of(answer) and not expected.fault
            if not isinstance(answer, TestAnswer) or not is_scored or _rules_out_a_value(answer):
                continue
            if codes := list(_wrong_answers(answer, run)):
                tries[answer.question.id] = codes
                tests.append((answer, expected))
    if not tests:
        return []

    questions = []
    for question in grader.questions(grader.exercises):
        questions.append(question)
        for code in tries.get(question.id, ()):  # a test's names are put back after it, and so are these
            questions.append(replace(question, id=question.id + code, code=f"{code}\n{question.code}", provides=()))
    readings = runner(grader.job(solution, grader.exercises, questions, run.located)).readings

    def always_passes(test: TestAnswer, expected: Expected) -> bool:
        on_wrong_answers = (readings.get(test.question.id + code) for code in tries[test.question.id])
        return all(reading and test.judge(reading, expected).status == "passed" for reading in on_wrong_answers)

    return [test for test, expected in tests if always_passes(test, expected)]


def _rules_out_a_value(test: TestAnswer) -> bool:
    """Whether it has an assertion such as `x != 5`, which shows by itself what would fail."""
    conditions = (
        part
        for assertion in test.split().assertions
        for part in (assertion.template, *(operand.expression for operand in assertion.operands))
    )
    nodes = (node for condition in filter(None, conditions) for node in ast.walk(condition))
    return any(isinstance(node, ast.NotEq | ast.NotIn | ast.IsNot | ast.Not) for node in nodes)


def _only_compares_with_itself(test: TestAnswer) -> bool:
    """Whether each of its assertions has one expression on both sides, as `f(2) == f(2)` does."""
    sides = [[ast.unparse(o.expression) for o in assertion.operands] for assertion in test.split().assertions]
    return bool(sides) and all(len(both) == 2 and both[0] == both[1] for both in sides)


def _wrong_answers(test: TestAnswer, run: NotebookRun) -> Iterator[str]:
    """Code that gives a wrong value to one of the names that students set. Without a solution, to all of them."""
    calls = (node.func for node in ast.walk(parse(test.code)) if isinstance(node, ast.Call))
    functions = {function.id for function in calls if isinstance(function, ast.Name)}
    statements = (statement for cell in run.notebook.code for statement in parse(cell.source).body)
    functions |= {statement.name for statement in statements if isinstance(statement, ast.FunctionDef)}
    own = [name for name in test.names if _is_students_work(name, run)]
    groups: Sequence[Sequence[str]] = [[name] for name in own[:_MAX_NAMES]] if run.notebook.code else [test.names]
    # An object() is no plain data, so outside the kernel it would not even equal itself.
    values = ("None",) if _only_compares_with_itself(test) else _WRONG_VALUES
    for names in filter(None, groups):
        for value in values:
            function = f"{TEST_RECORDER}.function_giving({value})"
            yield "\n".join(f"{name} = {function if name in functions else value}" for name in names)


def _is_students_work(name: str, run: NotebookRun) -> bool:
    cells = run.setters(name)
    if not cells or cells[-1].number in run.located.given:
        return False
    imports = (node for node in ast.walk(parse(cells[-1].source)) if isinstance(node, ast.alias))
    return not any(name in names_bound_by(node) for node in imports)
