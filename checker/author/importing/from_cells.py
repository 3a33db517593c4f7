"""Guesses the questions of a notebook without markers, and drafts answers for cells that have no tests.

An answer is made from what a cell sets, displays or prints. Written answers are kept from students and marked by hand.
"""

import ast
import re
from collections.abc import Iterable, Sequence
from itertools import dropwhile, takewhile
from typing import TypeGuard

from checker.author.importing.draft import DraftAnswer
from checker.author.importing.from_tests import answer_to_mark, draws
from checker.catalogue.tasks import PREVIEW_ROWS, Task
from checker.errors import Unusable
from checker.notebooks import markers
from checker.notebooks.cells import EditableCell
from checker.notebooks.dependence import names_changed_by
from checker.notebooks.foreign import ForeignQuestion, SolutionNotebook
from checker.notebooks.names import names_read_first, roots, sets, settings, settings_in
from checker.notebooks.parsing import PREVIEWS, literal_value, parse, try_parse

MAX_CALLS = 5
MIN_WORDS = 6  # a shorter text is more likely a label than a sentence
# Such as "**Answer:** It rains", or a line that only says "### Solution".
_ANSWER_LABEL = re.compile(r"(?im)^[ \t>#*_]*+(?:model )?(?:answer|solution)[ \t*_]*+(?::[ \t*_]*+|$)(?=\s*+\S)")
# Such as "Or, with a pivot table:" or "### Method 2".
_ANOTHER_WAY = re.compile(
    r"(?i)^[\W_]*(or\b|(\w+ ){,2}(method|way|approach)[\W\d_]*$)|\b(alternativ|another (way|approach|method))"
)
_PROMPT = re.compile(r"(?i)\b(code|answer) (goes )?here\b")
_NUMBERED = re.compile(r"(?im)^[ \t#*_]*((step|exercise|task|question|problem|q) ?\d+|\d+[*_]*[.):])")
_GIVES_A_TASK = re.compile(
    r"(?im)\?|^#|(^[\W_]*|[.,] |\b(now|then|also) )(add|calculate|compute|count|create|do|find|make|plot|print|repeat|"
    r"select|set|show|sort|use|write)\b"
)
MIN_NUMBERED_TASKS = 3
MAX_REMARK_WORDS = 15
_CHANGES_NUMBER_TYPE = re.compile(r"\.astype\(['\"]?(np\.)?([Ii]nt|float|bool)\d*['\"]?\)$", re.MULTILINE)
_LOADS = re.compile(r"(^|\.)(read\w*|load\w*|fetch_\w+|genfromtxt|open|seed|set_option|filterwarnings|set_theme|use)$")
_LONG_LITERAL = 150  # characters; so much is data to work on, and no answer


def mark_solutions(assignment: SolutionNotebook) -> None:
    """Marks a notebook that has no markers. The code below each Markdown is one question, unless it only sets up.

    A mere look at a table belongs to the code above it. Below its own Markdown it is given, unless that asks for it.
    """
    has_prose = any(not cell.is_code for cell in assignment.cells)
    is_numbered = sum(bool(_NUMBERED.search(c.source)) for c in assignment.cells if not c.is_code) >= MIN_NUMBERED_TASKS
    question = None
    for position, cell in enumerate(assignment.cells):
        if cell.is_code and not cell.source.strip():
            continue
        if question and not cell.is_code and _is_remark(assignment.cells[position : position + 2], is_numbered):
            cell.source = _kept_from_students(cell.source)
            continue
        if not cell.is_code:
            _mark_written_answer(assignment, position)
            question = None
            continue
        is_a_look = _only_looks(cell.source, _task_above(assignment, cell))
        if _PROMPT.search(cell.source) and not parse(cell.source).body:  # it stands before each answer
            question = None
            continue
        if question and (has_prose or is_a_look):
            pass
        elif is_a_look or _only_sets_up(cell.source):
            question = None
            continue
        else:
            question = ForeignQuestion(cell.number)
            assignment.questions.append(question)
        cell.source = _with_markers(cell.source)
        question.cells.append(cell)
        question.end = position + 1


def _is_remark(cells: Sequence[EditableCell], are_tasks_numbered: bool) -> bool:
    """Whether the first cell, which is Markdown, only leads on to more of the solution, as "Or, more briefly:" does."""
    text = cells[0].source
    if not cells[-1].is_code or _NUMBERED.search(text) or _ANSWER_LABEL.search(text) or "?" in text:
        return False
    is_short = len(text.split()) <= MAX_REMARK_WORDS
    return bool(_ANOTHER_WAY.search(text[:100])) or (are_tasks_numbered and is_short and not _GIVES_A_TASK.search(text))


def _kept_from_students(text: str) -> str:
    return markers.as_solution(text.strip()).replace(markers.BEGIN, markers.BEGIN + markers.NO_PROMPT, 1)


def _mark_written_answer(assignment: SolutionNotebook, position: int) -> None:
    """Makes a solution region of Markdown from a label such as "Answer:" on, and a question of its cell.

    If code comes right after such a text, the text explains that code, and is no question.
    """
    cell, following = assignment.cells[position], assignment.cells[position + 1 : position + 2]
    label = _ANSWER_LABEL.search(cell.source)
    if label is None:
        return
    task, answer = cell.source[: label.start()], cell.source[label.end() :].strip()
    if following and following[0].is_code and following[0].source.strip():
        cell.source = task + _kept_from_students(answer)
        return
    cell.source = task + markers.as_solution(answer)
    question = ForeignQuestion(cell.number, cells=[cell], is_marked_by_hand=True, end=position + 1)
    assignment.questions.append(question)


def _only_sets_up(code: str) -> bool:
    """Whether the code only imports, loads or spells out data, and perhaps has a look at that."""
    statements = parse(code).body
    others = [statement for statement in statements if not _is_set_up(statement)]
    return try_parse(code) is not None and all(_peeked_at(statement) in settings(code) for statement in others)


def _only_looks(code: str, task: Task) -> bool:
    """Whether the code only previews tables, which the task does not ask for."""
    statements = parse(code).body
    return bool(statements) and all(_is_preview(statement, task) for statement in statements)


def _is_preview(statement: ast.stmt, task: Task) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name("print" | "display"), [shown])):
            return _is_preview(ast.Expr(shown), task)
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(), method), [] | [ast.Constant(int())] as given)):
            rows = literal_value(given[0]) if given else PREVIEW_ROWS
            return method in PREVIEWS and not task.asks_for_preview(rows)
    return False


def _task_above(assignment: SolutionNotebook, cell: EditableCell) -> Task:
    """The nearest run of Markdown cells above the cell."""
    above = reversed(assignment.cells[: assignment.cells.index(cell)])
    prose = takewhile(lambda other: not other.is_code, dropwhile(lambda other: other.is_code, above))
    return Task.of(*(other.source for other in prose))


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
        case ast.Expr(ast.Name(name) | ast.Call(ast.Attribute(ast.Name(name), "head" | "tail" | "sample" | "info"))):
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
    task = _task_above(assignment, question.cells[0]) if question.cells else Task()
    drawing = [cell for cell in question.cells if cell.is_code and draws(ast.unparse(parse(cell.source)))]
    statements = _solution_statements(cell for cell in question.cells if cell not in drawing)
    if not statements or (drawing and task.asks_for_figure):
        *with_plot, last_resort = answers_to_mark(question, assignment)
        set_here = [name for statement in _solution_statements(question.cells) for name in _variables_of(statement)]
        values = _at_cell([name for name in dict.fromkeys(set_here) if f"`{name}`" in task.text])
        return [*(answers + values for answers in with_plot), last_resort]
    if sentences := _sentences_to_mark(statements):
        return [sentences, by_hand]

    code, last = "\n".join(map(ast.unparse, statements)), statements[-1]
    variables = list(dict.fromkeys(name for statement in statements for name in _variables_of(statement)))
    displays = isinstance(last, ast.Expr) and not ast.unparse(last).startswith("print(") and not _variables_of(last)
    prints = "print(" in code
    automatic: list[list[DraftAnswer]] = []
    if not displays or _peeked_at(last) in variables:
        named = [name for name in variables if _is_named_in(task.text, name)]
        # A question may add a column on its way, which a student need not do.
        changed = [] if task.is_question else [name for name in variables if name in names_read_first(statements)]
        known = [name for name in changed if _is_known(name, assignment, question)]
        automatic.append(_at_cell(named or known))
    if not displays:
        automatic.append(_at_cell(_calls_of(functions_of(question), assignment)[:MAX_CALLS]))
    words_count = prints and _words_count(statements, task)
    changes_own_table = not task.asks_to_show and any(name in names_read_first(statements) for name in variables)
    if displays or (prints and not words_count) or (changes_own_table and not prints):
        automatic.append([{"name": "the result", "cell": "shown"}])
    if displays or prints:
        automatic.append([{"name": "the output", "cell": "printed"}])
    automatic.append(_at_cell(variables))
    return [*([answer | _strictness(code, task) for answer in answers] for answers in automatic if answers), by_hand]


def answers_to_mark(question: ForeignQuestion, assignment: SolutionNotebook) -> list[list[DraftAnswer]]:
    """The answer that is marked by hand. Before it comes `plot`, if the task asks for one particular figure."""
    by_hand = answer_to_mark(question)
    task = _task_above(assignment, question.cells[0]) if question.cells else Task()
    if by_hand["cell"] != "figure" or task.leaves_figure_open:
        return [[by_hand]]
    needs_a_person = bool(question.rubric) or not all(cell.is_code for cell in question.cells)
    plot = {key: value for key, value in by_hand.items() if key != "review" or needs_a_person}
    return [[plot | {"plot": True}], [by_hand]]


def _strictness(code: str, task: Task) -> DraftAnswer:
    """3 and 3.0 are the same value, and row numbers do not count, unless changing them is the task."""
    if task.asks_for_types and _CHANGES_NUMBER_TYPE.search(code):
        return {"strict": "types"}
    return {"strict": "labels"} if task.says("reset") and "reset_index(" in code else {}


def _words_count(statements: Sequence[ast.stmt], task: Task) -> bool:
    """Whether the printed words are part of the answer: the task gives them, or the code chooses between them."""
    nodes = [node for statement in statements for node in ast.walk(statement)]
    prints = [node for node in nodes if _is_print(node)]
    if any(isinstance(node, ast.If) and any(map(_is_print, ast.walk(node))) for node in nodes):
        return not all(map(_is_one_value, prints)) or not task.is_understood
    typed = {name for statement in statements for name, setting in settings_in(statement) if setting.literal}
    printed = [part for call in prints for argument in call.args for part in ast.walk(argument)]
    is_computed = any(isinstance(part, ast.Call) or getattr(part, "id", None) not in (None, *typed) for part in printed)
    is_plain = all(map(_is_one_value, prints)) and not any(isinstance(node, ast.For | ast.While) for node in nodes)
    return not is_plain and (task.asks_for_printed_words or not (is_computed or task.is_question))


def _is_print(node: ast.AST) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and ast.unparse(node.func) == "print"


def _is_one_value(call: ast.Call) -> bool:
    """Whether the call prints one computed value, with no words or format around it."""
    match call:
        case ast.Call(_, [ast.Constant() | ast.JoinedStr() | ast.BinOp() | ast.Starred()]):
            return False
        case ast.Call(_, [value], []):
            return ".format(" not in ast.unparse(value) and ".join(" not in ast.unparse(value)
    return False


def _is_known(name: str, assignment: SolutionNotebook, question: ForeignQuestion) -> bool:
    """Whether students have this variable under this name: it is given to them, or a task above names it."""
    above = assignment.cells[: assignment.cells.index(question.cells[0])]
    given = (cell for cell in above if cell.is_code and not markers.has_solution(cell.source))
    tasks = (cell for cell in above if not cell.is_code)
    return any(sets(cell.source, name) for cell in given) or any(_is_named_in(cell.source, name) for cell in tasks)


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


def _solution_statements(cells: Iterable[EditableCell]) -> list[ast.stmt]:
    """The top-level statements in the cells that have at least one line in a solution region."""
    found = []
    for cell in (cell for cell in cells if cell.is_code):
        is_solution = [region.is_solution for region in markers.regions(cell.source) for _ in region.text.split("\n")]
        statements = parse(markers.unmarked(cell.source)).body
        found += [one for one in statements if any(is_solution[one.lineno - 1 : one.end_lineno])]
    return found


def _variables_of(statement: ast.stmt) -> list[str]:
    """The names that it assigns or changes, other than functions, loop variables and names like `_this`."""
    if isinstance(getattr(statement, "value", None), ast.Lambda):
        return []
    is_block = isinstance(statement, ast.For | ast.While | ast.If | ast.With | ast.Try)
    inner = {name for name, _ in settings_in(statement)} - set(names_read_first([statement])) if is_block else ()
    return [name for name in names_changed_by(statement) if name not in inner and not name.startswith("_")]


def _is_named_in(task: str, name: str) -> bool:
    """Whether the task has it as a name. One with an underscore is no ordinary word."""
    before = (
        r"\b" if "_" in name else r"""([`*'"]|\b(called|named|variable|Set|[Aa]ssign( it| them)?( to)?|Compute) )"""
    )
    return re.search(rf"{before}{name}\b", task) is not None


def functions_of(question: ForeignQuestion) -> list[str]:
    """The names of the functions that the question's solution defines."""
    return [
        statement.name for statement in _solution_statements(question.cells) if isinstance(statement, ast.FunctionDef)
    ]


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
