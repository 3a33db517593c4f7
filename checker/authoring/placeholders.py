"""Takes the solution out of one cell, and leaves placeholders such as `total = ...` for the student."""

import ast
import re
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from checker.syntax import markers
from checker.syntax.names import settings
from checker.syntax.parsing import parse

_CODE_PROMPT = "# Your code here"
_TEXT_PROMPT = "*Your answer here.*"
_FIRST_INDENT = re.compile(r"(?:[ \t]*\n)*(?P<indent>[ \t]*)")  # of the first line that is not blank
_RETURN = re.compile(r"^\s*return\b", re.MULTILINE)


@dataclass(frozen=True)
class GivenCode:
    """Decides which statements of a solution without markers the student is given.

    They are the imports, and lines that load one of the course's files, such as `df = read("data/trips.csv")`.
    Such a line is not given if `df` is itself an answer.
    """

    course_files: Collection[str]
    answer_names: Collection[str]

    def statements(self, code: str) -> list[str]:
        """The source of each given statement."""
        given = [statement for statement in parse(code).body if self._is_given(statement)]
        return [ast.get_source_segment(code, statement) or "" for statement in given]

    def removed_from(self, code: str) -> str:
        """The code with `pass` for each given statement. Code with markers is left as it is."""
        if markers.has_solution(code):
            return code
        for statement in self.statements(code):
            code = code.replace(statement, "pass", 1)
        return code

    def _is_given(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Import() | ast.ImportFrom():
                return True
            case ast.Assign(targets=[ast.Name(name)], value=ast.Call(args=[ast.Constant(str(path)), *_])):
                return path.removeprefix("./") in self.course_files and name not in self.answer_names
        return False


def blank_unmarked_code(code: str, variables: Sequence[str], given: GivenCode) -> str:
    """What is left of a solution without markers: its given statements, then the placeholders."""
    placeholders = _placeholders(given.removed_from(code), variables) or _CODE_PROMPT
    return "\n".join([*given.statements(code), "", placeholders]).strip()


def blank_marked_code(code: str, variables: Sequence[str]) -> str:
    """The code with placeholders in place of each solution region."""
    return "\n".join(
        _blank_region(region.text, variables) if region.is_solution else region.text for region in markers.regions(code)
    )


def blank_marked_text(text: str) -> str:
    """The prose with a request for an answer in place of each solution region."""
    return "\n".join(_TEXT_PROMPT if region.is_solution else region.text for region in markers.regions(text))


def _blank_region(region: str, variables: Sequence[str]) -> str:
    """What stands in for one solution region, indented as the region was."""
    match = _FIRST_INDENT.match(region)
    indent = match["indent"] if match else ""
    code = textwrap.dedent(region)
    if not indent:
        return _placeholders(code, variables) or _CODE_PROMPT
    if _RETURN.search(code):
        return f"{indent}return ..."
    # An indented block needs a statement, so a comment would not do.
    return textwrap.indent(_placeholders(code, variables) or "...", indent)


def _placeholders(code: str, variables: Sequence[str]) -> str:
    """`name = ...`, or an empty function, for each of the variables that the code sets."""
    functions = {node.name: node for node in parse(code).body if isinstance(node, ast.FunctionDef)}
    placeholders = []
    for name in variables:
        if name in functions:
            placeholders.append(f"\n{_empty_function(functions[name])}\n")
        elif name in settings(code):
            placeholders.append(f"{name} = ...")
    return "\n".join(placeholders).strip()


def _empty_function(function: ast.FunctionDef) -> str:
    """Cut the function down to its signature, its docstring and `return ...`, and return its source."""
    docstring = [function.body[0]] if ast.get_docstring(function) else []
    function.body = [*docstring, ast.Return(ast.Constant(...))]
    function.decorator_list = []
    return ast.unparse(function)
