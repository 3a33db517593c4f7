"""Guesses the questions of a notebook without markers, and drafts answers for cells that have no tests.

An answer is made from what a cell sets, displays or prints. Written answers are kept from students and marked by hand.
"""

import ast
import re
from collections.abc import Sequence

from checker.author.importing.draft import DraftAnswer
from checker.author.importing.from_tests import answer_to_mark, draws
from checker.errors import Unusable
from checker.notebooks import markers
from checker.notebooks.foreign import ForeignQuestion, SolutionNotebook
from checker.notebooks.names import alters, roots, settings, settings_in
from checker.notebooks.parsing import parse, try_parse

MAX_CALLS = 5
MIN_WORDS = 6  # a shorter text is more likely a label than a sentence
# Such as "**Answer:** It rains", or a line that only says "### Solution".
_ANSWER_LABEL = re.compile(r"(?im)^[ \t>#*_]*+(?:model )?(?:answer|solution)[ \t*_]*+(?::[ \t*_]*+|$)(?=\s*+\S)")
_LOADS = re.compile(r"(^|\.)(read\w*|load\w*|fetch_\w+|genfromtxt|open|seed|set_option|filterwarnings|set_theme|use)$")
_CHANGES_IN_PLACE = re.compile(r"inplace|\.(append|extend|sort|remove|update)\(")
_LONG_LITERAL = 150  # characters; so much is data to work on, and no answer


def mark_solutions(assignment: SolutionNotebook) -> None:
    """Marks a notebook that has no markers. The code below each Markdown is a question, unless it only sets up."""
    has_prose = any(not cell.is_code for cell in assignment.cells)
    question = None
    for position, cell in enumerate(assignment.cells):
        if cell.is_code and not cell.source.strip():
            continue
        if not cell.is_code:
            _mark_written_answer(assignment, position)
        if not cell.is_code or _only_sets_up(cell.source):
            question = None
            continue
        if question is None or not has_prose:
            question = ForeignQuestion(cell.number)
            assignment.questions.append(question)
        cell.source = _with_markers(cell.source)
        question.cells.append(cell)
        question.end = position + 1


def _mark_written_answer(assignment: SolutionNotebook, position: int) -> None:
    """Makes a solution region of Markdown from a label such as "Answer:" on, and a question of its cell.

    If code comes right after such a text, the text explains that code, and is no question.
    """
    cell, following = assignment.cells[position], assignment.cells[position + 1 : position + 2]
    label = _ANSWER_LABEL.search(cell.source)
    if label is None:
        return
    task, answer = cell.source[: label.start()], markers.as_solution(cell.source[label.end() :].strip())
    if following and following[0].is_code and following[0].source.strip():
        cell.source = task + answer.replace(markers.BEGIN, markers.BEGIN + markers.NO_PROMPT, 1)
        return
    cell.source = task + answer
    question = ForeignQuestion(cell.number, cells=[cell], is_marked_by_hand=True, end=position + 1)
    assignment.questions.append(question)


def _only_sets_up(code: str) -> bool:
    """Whether the code only imports, loads or spells out data, and perhaps has a look at that."""
    statements = parse(code).body
    others = [statement for statement in statements if not _is_set_up(statement)]
    return try_parse(code) is not None and all(_peeked_at(statement) in settings(code) for statement in others)


def _is_set_up(statement: ast.stmt) -> bool:
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(ast.Constant(str())):
            return True
        case ast.Assign(_, ast.Constant(str(text))):
            return "://" in text or bool(re.search(r"\.\w{2,5}$", text))
        case ast.Assign(_, value) if len(code := ast.unparse(value)) > _LONG_LITERAL and set(roots(code)) <= {"dict"}:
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
    """The code as one solution region, apart from the imports and magics at its top."""
    given = re.match(r"(?:(?:import |from \S+ import [^(\n]|%(?!time|%)).*\n|\n)*", code)
    start = given.end() if given else 0
    return code[:start] + markers.as_solution(code[start:])


def possible_answers(question: ForeignQuestion, assignment: SolutionNotebook) -> list[list[DraftAnswer]]:
    """Drafts sets of answers for a question, the best first. The last is marked by hand, and so always works."""
    by_hand = [answer_to_mark(question)]
    statements = _solution_statements(question)
    code = "\n".join(map(ast.unparse, statements))
    if not statements or draws(code):
        return [by_hand]
    if sentences := _sentences_to_mark(statements):
        return [sentences, by_hand]

    above = assignment.cells[: assignment.cells.index(question.cells[0])]
    task = next((cell.source for cell in reversed(above) if not cell.is_code), "")
    variables = list(dict.fromkeys(name for statement in statements for name in _variables_of(statement)))
    shows = isinstance(statements[-1], ast.Expr) and not code.rpartition("\n")[2].startswith("print(")
    automatic: list[list[DraftAnswer]] = []
    if not shows or _peeked_at(statements[-1]) in variables:
        automatic.append(_at_cell([name for name in variables if _is_named_in(task, name)]))
    if shows:
        automatic.append([{"name": "the result", "cell": "shown"}])
    else:
        automatic.append(_at_cell(_calls_of(functions_of(question), assignment)[:MAX_CALLS]))
    if shows or "print(" in code:
        automatic.append([{"name": "the output", "cell": "printed"}])
    automatic.append(_at_cell(variables))
    return [*filter(None, automatic), by_hand]


def _sentences_to_mark(statements: Sequence[ast.stmt]) -> list[DraftAnswer]:
    """Answers to mark by hand, if the code does nothing but set variables to sentences and perhaps show them."""
    answers: list[DraftAnswer] = []
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant(str(text))) if len(text.split()) >= MIN_WORDS:
                answers.append({"name": name, "review": text.strip()})
            case ast.Expr(ast.Name() | ast.Call(ast.Name("print"), [ast.Name()])):
                pass
            case _:
                return []
    return answers


def _at_cell(names: Sequence[str]) -> list[DraftAnswer]:
    return [{"name": name, "at": "cell"} for name in names]


def _solution_statements(question: ForeignQuestion) -> list[ast.stmt]:
    """The top-level statements in the question's cells that have at least one line in a solution region."""
    found = []
    for cell in (cell for cell in question.cells if cell.is_code):
        is_solution = [region.is_solution for region in markers.regions(cell.source) for _ in region.text.split("\n")]
        statements = parse(markers.unmarked(cell.source)).body
        found += [one for one in statements if any(is_solution[one.lineno - 1 : one.end_lineno])]
    return found


def _variables_of(statement: ast.stmt) -> list[str]:
    """The names that it assigns or changes, other than functions, loop variables and names like `_this`."""
    code = ast.unparse(statement)
    match statement:
        case ast.Assign(_, ast.Lambda()) | ast.FunctionDef() | ast.ClassDef() | ast.Import() | ast.ImportFrom():
            return []
        case ast.Expr() if not _CHANGES_IN_PLACE.search(code):
            return []
    own = [name for name, _ in settings_in(statement)]
    assigned = own if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign) else []
    changed = [name for name in roots(code) if name not in own and alters(code, [name])]
    return [name for name in (*assigned, *changed) if not name.startswith("_")]


def _is_named_in(task: str, name: str) -> bool:
    return re.search(rf"""([`*'"]|\b(called|named|variable|Set|Assign|Compute) ){name}\b""", task) is not None


def functions_of(question: ForeignQuestion) -> list[str]:
    """The names of the functions that the question's solution defines."""
    return [statement.name for statement in _solution_statements(question) if isinstance(statement, ast.FunctionDef)]


def _calls_of(functions: Sequence[str], assignment: SolutionNotebook) -> list[str]:
    """The notebook's own calls of these functions with written-out arguments, such as `half(4)`."""
    nodes = (node for cell in assignment.cells if cell.is_code and functions for node in ast.walk(parse(cell.source)))
    calls = (ast.unparse(node) for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) in functions)
    return [call for call in dict.fromkeys(calls) if len(roots(call)) == 1]


def questions_for_names(
    assignment: SolutionNotebook, arguments: Sequence[str]
) -> dict[ForeignQuestion, list[DraftAnswer]]:
    """Makes questions of the names after --answers. Those that one cell is the last to set go together."""
    # `a,b` is two names, but a call such as `f(1,2)` is one.
    names = [name for text in arguments for name in ([text] if "(" in text else text.split(",")) if name]
    by_cell: dict[int, list[DraftAnswer]] = {}
    for name in dict.fromkeys(names):
        variable = re.split(r"\W", name)[0]  # `model` in `model.score(X, y)`
        cells = [cell.number for cell in assignment.cells if cell.is_code and variable in settings(cell.source)]
        if not cells or try_parse(name) is None:
            raise Unusable(f"The notebook never sets {name}. Check the names after --answers.")
        by_cell.setdefault(cells[-1], []).append({"name": name})
    return {ForeignQuestion(cell): by_cell[cell] for cell in sorted(by_cell)}
