"""Drafts answers for cells that have no tests, from what they set, display or print.

Finds the written answers in a notebook without markers. Students must neither get them nor have to match them.
"""

import ast
import itertools
import re
from collections.abc import Iterator, Sequence

from checker.author.importing.draft import Entry
from checker.author.importing.from_tests import answers_to_mark, draws
from checker.errors import Unusable
from checker.notebooks import markers
from checker.notebooks.cells import Part
from checker.notebooks.foreign.assignment import Assignment, ForeignQuestion
from checker.notebooks.names import alters, roots, settings, settings_in
from checker.notebooks.parsing import parse, try_parse

MIN_WORDS = 6  # a shorter text is more likely a label than a sentence
# Such as "**Answer:** It rains", or a line that only says "### Solution".
_ANSWER_LABEL = re.compile(r"(?im)^[ \t>#*_]*+(?:model )?(?:answer|solution)[ \t*_]*+(?::[ \t*_]*+|$)(?=\s*+\S)")


def mark_written_answer(assignment: Assignment, position: int) -> None:
    """For a Markdown cell. If code comes right after such a text, the text explains that code, and is no question."""
    part, following = assignment.parts[position], assignment.parts[position + 1 : position + 2]
    label = _ANSWER_LABEL.search(part.source)
    if label is None:
        return
    task, answer = part.source[: label.start()], markers.as_solution(part.source[label.end() :].strip())
    if following and following[0].is_code and following[0].source.strip():
        part.source = task + answer.replace(markers.BEGIN, markers.BEGIN + markers.NO_PROMPT, 1)
        return
    part.source = task + answer
    question = ForeignQuestion(part.number or 0, cells=[part], is_marked_by_hand=True, end=position + 1)
    assignment.questions.append(question)


def sentences_to_mark(statements: Sequence[ast.stmt]) -> list[Entry]:
    """The variables of code that does nothing but set them to sentences, and perhaps show them."""
    entries: list[Entry] = []
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant(str(text))) if len(text.split()) >= MIN_WORDS:
                entries.append({"name": name, "review": text.strip()})
            case ast.Expr(ast.Name() | ast.Call(ast.Name("print"), [ast.Name()])):
                pass
            case _:
                return []
    return entries


MAX_CALLS = 5
_LOADS = re.compile(r"(^|\.)(read\w*|load\w*|fetch_\w+|genfromtxt|open|seed|set_option|filterwarnings|set_theme|use)$")
_LONG_LITERAL = 150  # characters; so much is data to work on, and no answer


def mark_solutions(assignment: Assignment) -> None:
    """In a notebook without markers, the code below each piece of Markdown is a question, unless it only sets up."""
    has_prose = any(not part.is_code for part in assignment.parts)
    question = None
    for position, part in enumerate(assignment.parts):
        if part.is_code and not part.source.strip():
            continue
        if not part.is_code:
            mark_written_answer(assignment, position)
        if not part.is_code or _only_sets_up(part.source):
            question = None
            continue
        if question is None or not has_prose:
            question = ForeignQuestion(part.number or 0)
            assignment.questions.append(question)
        part.source = _with_markers(part.source)
        question.cells.append(part)
        question.end = position + 1


def _only_sets_up(code: str) -> bool:
    """It imports, loads or spells out data, and perhaps has a look at that."""
    statements = parse(code).body
    others = [statement for statement in statements if not _is_set_up(statement)]
    return try_parse(code) is not None and all(_peeked_at(statement) in settings(code) for statement in others)


def _is_set_up(statement: ast.stmt) -> bool:
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(ast.Constant(str())):
            return True
        case ast.Assign(_, ast.Constant(str(text))):
            return "://" in text or bool(re.search(r"\.\w{2,5}$", text))
        case ast.Assign(_, value) if len(ast.unparse(value)) > _LONG_LITERAL and set(roots(ast.unparse(value))) <= {
            "dict"
        }:
            return True
        case ast.Assign(_, ast.Call(function)) | ast.Expr(ast.Call(function)):
            return _LOADS.search(ast.unparse(function)) is not None
        case ast.With(_, body):
            return all(map(_is_set_up, body))
    return False


def _peeked_at(statement: ast.stmt) -> str | None:
    """`trips` for a line such as `trips`, `trips.head()` or `print(trips)`."""
    match statement:
        case ast.Expr(ast.Name(name) | ast.Call(ast.Attribute(ast.Name(name), "head" | "tail" | "info"))):
            return name
        case ast.Expr(ast.Call(ast.Name("print" | "display"), [shown])):
            return _peeked_at(ast.Expr(shown))
    return None


def _with_markers(code: str) -> str:
    """Imports at the top are given."""
    given = re.match(r"(?:(?:import |from \S+ import [^(\n]|%(?!time|%)).*\n|\n)*", code)
    return code[: given.end() if given else 0] + markers.as_solution(code[given.end() if given else 0 :])


def possible_answers(question: ForeignQuestion, assignment: Assignment) -> list[list[Entry]]:
    """Sets of answers, the best first. The last is marked by hand, and so always works."""
    by_hand = list(answers_to_mark(question))
    statements = [statement for part in question.cells if part.is_code for statement in _solution_statements(part)]
    code = "\n".join(map(ast.unparse, statements))
    if not statements or draws(code):
        return [by_hand]
    if sentences := sentences_to_mark(statements):
        return [sentences, by_hand]
    return [*filter(None, _automatic_answers(statements, _task_of(question, assignment), assignment)), by_hand]


def _automatic_answers(statements: Sequence[ast.stmt], task: str, assignment: Assignment) -> Iterator[list[Entry]]:
    code = "\n".join(map(ast.unparse, statements))
    variables = list(dict.fromkeys(itertools.chain.from_iterable(map(_variables_of, statements))))
    shows = isinstance(statements[-1], ast.Expr) and not code.rpartition("\n")[2].startswith("print(")
    if not shows or _peeked_at(statements[-1]) in variables:
        yield _at_cell([name for name in variables if _is_named_in(task, name)])
    if shows:
        yield [{"name": "the result", "cell": "shown"}]
    else:
        yield _at_cell(list(_calls_of_its_functions(statements, assignment))[:MAX_CALLS])
    if shows or "print(" in code:
        yield [{"name": "the output", "cell": "printed"}]
    yield _at_cell(variables)


def _at_cell(names: Sequence[str]) -> list[Entry]:
    return [{"name": name, "at": "cell"} for name in names]


def _solution_statements(part: Part) -> list[ast.stmt]:
    """The cell's top-level statements that have at least one line in a solution region."""
    is_solution = [region.is_solution for region in markers.regions(part.source) for _ in region.text.split("\n")]
    statements = parse(markers.unmarked(part.source)).body
    return [statement for statement in statements if any(is_solution[statement.lineno - 1 : statement.end_lineno])]


def _variables_of(statement: ast.stmt) -> list[str]:
    """Those that it assigns or changes, other than functions, loop variables and names like `_this`."""
    match statement:
        case ast.Assign(_, ast.Lambda()) | ast.FunctionDef() | ast.ClassDef() | ast.Import() | ast.ImportFrom():
            return []
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
            names = [name for name, _ in settings_in(statement)]
        case _:
            names = []
    code = ast.unparse(statement)
    is_only_a_look = isinstance(statement, ast.Expr) and not re.search(
        r"inplace|\.(append|extend|sort|remove|update)\(", code
    )
    own = {name for name, _ in settings_in(statement)}
    changed = [] if is_only_a_look else [name for name in roots(code) if name not in own and alters(code, [name])]
    return [name for name in (*names, *changed) if not name.startswith("_")]


def _task_of(question: ForeignQuestion, assignment: Assignment) -> str:
    above = assignment.parts[: assignment.parts.index(question.cells[0])]
    return next((part.source for part in reversed(above) if not part.is_code), "")


def _is_named_in(task: str, name: str) -> bool:
    return re.search(rf"""([`*'"]|\b(called|named|variable|Set|Assign|Compute) ){name}\b""", task) is not None


def _calls_of_its_functions(statements: Sequence[ast.stmt], assignment: Assignment) -> Iterator[str]:
    """The notebook's own calls of them with written-out arguments, such as `half(4)`."""
    functions = {statement.name for statement in statements if isinstance(statement, ast.FunctionDef)}
    nodes = (node for part in assignment.parts if part.is_code and functions for node in ast.walk(parse(part.source)))
    calls = (ast.unparse(node) for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) in functions)
    yield from (call for call in dict.fromkeys(calls) if len(roots(call)) == 1)


def functions_of(question: ForeignQuestion) -> list[str]:
    statements = (statement for part in question.cells if part.is_code for statement in _solution_statements(part))
    return [statement.name for statement in statements if isinstance(statement, ast.FunctionDef)]


def questions_for_names(assignment: Assignment, arguments: Sequence[str]) -> dict[ForeignQuestion, list[Entry]]:
    """For the names after --answers. Those that one cell is the last to set make one exercise."""
    by_cell: dict[int, list[Entry]] = {}
    for name in _answer_names(arguments):
        variable = re.split(r"\W", name)[0]  # `model` in `model.score(X, y)`
        cells = [part.number or 0 for part in assignment.parts if part.is_code and variable in settings(part.source)]
        if not cells or try_parse(name) is None:
            raise Unusable(f"The notebook never sets {name}. Check the names after --answers.")
        by_cell.setdefault(cells[-1], []).append({"name": name})
    return {ForeignQuestion(cell): by_cell[cell] for cell in sorted(by_cell)}


def _answer_names(arguments: Sequence[str]) -> list[str]:
    """Each name once. `a,b` is two names, but a call such as `f(1,2)` is one."""
    names = []
    for argument in arguments:
        names += [argument] if "(" in argument else argument.split(",")
    return [name for name in dict.fromkeys(names) if name]
