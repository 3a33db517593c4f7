"""Makes an exercise of a question that has tests, or that is marked by hand."""

import ast
import re
from collections.abc import Iterator

from checker.assertions.splitting import split
from checker.authoring.importing.draft import DraftExercise, Entry
from checker.foreign.assignment import ForeignQuestion, ForeignTest
from checker.syntax import markers
from checker.syntax.parsing import parse, try_parse

MAX_RUBRIC_CHARACTERS = 3000
_MADE_UP_BY_NBGRADER = re.compile(r"cell-[0-9a-f]{8,}")
_DRAWS = re.compile(r"\b(plt|sns|px|pylab|ax|axes|axis|fig)\b|plot|\.(hist|bar|barh|scatter|imshow)\(")


def is_meaningful(name: str | None) -> bool:
    return bool(name and name.strip() and not _MADE_UP_BY_NBGRADER.fullmatch(name))


def add_tests(exercise: DraftExercise, provided: dict[int, list[str]]) -> None:
    """`provided` has the names that each test must leave set, by the test's `id`."""
    exercise.points = exercise.question.points
    names: set[str] = set()
    for number, test in enumerate(exercise.question.tests, 1):
        name = test.name if test.name and test.name not in names else f"test {number}"
        names.add(name)
        answer = _entry(test, name, f"test {number}", provided.get(id(test), []))
        exercise.answers.append(answer)
        try:
            if not split(answer["test"]).can_fail:
                answer["test"] += "assert True  # as in the original, nothing here can fail\n"
        except (ValueError, RecursionError):
            exercise.leave_out(answer, f"{name} is not valid Python 3")


def _entry(test: ForeignTest, name: str, label: str, provides: list[str]) -> Entry:
    keys = {
        "label": None if is_meaningful(name) else label,
        "hidden": test.is_hidden,
        "gives_points": test.gives_points,
        "provides": provides,
        "say_if_wrong": test.say_if_wrong,
        "say_if_right": test.say_if_right,
    }
    points = {} if test.points is None else {"points": test.points}
    return {"name": name, **points, **{key: item for key, item in keys.items() if item}, "test": _as_block(test.code)}


def _as_block(code: str) -> str:
    """YAML keeps lines as they are only if none ends in a space. That must not change a string in the code."""
    tidy = "\n".join(line.rstrip() for line in code.strip("\n").split("\n")) + "\n"
    return tidy if try_parse(code) is None or ast.dump(parse(tidy)) == ast.dump(parse(code)) else code + "\n"


def add_marking_by_hand(exercise: DraftExercise) -> None:
    """Where a question has tests as well, they have its points."""
    question = exercise.question
    answers = list(answers_to_mark(question))
    if question.tests:
        exercise.answers += [answer | {"points": 0} for answer in answers]
    else:
        exercise.answers, exercise.points = answers, question.points or 0


def answers_to_mark(question: ForeignQuestion) -> Iterator[Entry]:
    """One answer, since the question has one mark. It shows the marker all of its cells."""
    code = "\n".join(_solution_in(part.source) for part in question.cells if part.is_code).strip()
    prose = "\n".join(_solution_in(part.source) for part in question.cells if not part.is_code).strip()
    rubric = (question.rubric or prose or code)[:MAX_RUBRIC_CHARACTERS]
    review = {"review": "\n".join(line.rstrip() for line in rubric.split("\n"))} if rubric else {}
    if question.is_task or not question.cells:
        yield {"name": "your work", "cell": "notebook", **review}
    elif not any(part.is_code for part in question.cells):
        yield {"name": "your answer", "cell": "text", **review}
    elif draws(code):
        yield {"name": "your figure", "cell": "figure", **review}
    else:
        yield {"name": "your code", "cell": "code", **review}


def draws(code: str) -> bool:
    return _DRAWS.search(code) is not None


def _solution_in(source: str) -> str:
    return "\n".join(region.text for region in markers.regions(source) if region.is_solution)
