"""Takes the solution out of one cell, and leaves placeholders such as `total = ...` for the student."""

import ast
import re
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from checker.notebooks import markers
from checker.notebooks.names import settings
from checker.notebooks.parsing import DEFINITIONS, parse, try_parse, walk_outside

CODE_PROMPT = "# Your code here"
TEXT_PROMPT = "*Your answer here.*"
_FIRST_INDENT = re.compile(r"(?:[ \t]*\n)*(?P<indent>[ \t]*)")  # of the first line that is not blank
_RETURN = re.compile(r"^\s*return\b", re.MULTILINE)
_FOR_OTTER = "BEGIN PROMPT|END PROMPT|SEED"  # students get what lies between the first two, which is in quotes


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
        statements = parse(code).body
        if not any(map(self._is_given, statements)):
            return code
        return "\n".join("pass" if self._is_given(part) else ast.unparse(part) for part in statements)

    def _is_given(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Import() | ast.ImportFrom():
                return True
            case ast.Assign(targets=[ast.Name(name)], value=ast.Call(args=[ast.Constant(str(path)), *_])):
                return path.removeprefix("./") in self.course_files and name not in self.answer_names
        return False


def blank_code(code: str, variables: Sequence[str], given: GivenCode) -> str:
    """The code with placeholders for each solution region. Without markers, all but its given statements go."""
    if not markers.has_solution(code):
        placeholders = _placeholders(given.removed_from(code), variables) or CODE_PROMPT
        return "\n".join([*given.statements(code), "", placeholders]).strip()

    def blanked(regions: Sequence[markers.Region]) -> str:
        pieces = (_blank_region(region, variables) if region.is_solution else region.text for region in regions)
        return without_otters_lines("\n".join(pieces))

    regions = markers.regions(code)
    as_asked = blanked([region for region in regions if region.prompt != "none"])
    is_broken = try_parse(as_asked) is None and "BEGIN PROMPT" not in code  # such as by a function without a body
    return blanked(regions) if is_broken else as_asked


def blank_text(text: str) -> str:
    """The prose with a request for an answer in place of each solution region. Without markers, all of it goes."""
    if not markers.has_solution(text):
        return TEXT_PROMPT
    regions = [region for region in markers.regions(text) if region.prompt != "none"]
    return "\n".join(TEXT_PROMPT if region.is_solution else region.text for region in regions)


def without_otters_lines(code: str) -> str:
    """The code without the lines that end in otter's `# SEED`, `# BEGIN PROMPT` or `# END PROMPT`."""
    return markers.without_lines_ending_in(_FOR_OTTER, code)


def _blank_region(region: markers.Region, variables: Sequence[str]) -> str:
    """What stands in for one solution region, indented as the region was."""
    match = _FIRST_INDENT.match(region.text)
    indent = match["indent"] if match else ""
    code = textwrap.dedent(region.text)
    if region.prompt == "for_line" and (target := _assigned_to(code)):
        return f"{indent}{target} = ..."
    if not indent:
        return _placeholders(code, variables) or CODE_PROMPT
    if _returns(code):
        return f"{indent}return ..."
    # An indented block needs a statement, so a comment would not do.
    return textwrap.indent(_placeholders(code, variables) or "...", indent)


def _assigned_to(code: str) -> str | None:
    """The left side, if the code is one assignment."""
    match parse(code).body:
        case [ast.Assign(targets)]:
            return " = ".join(ast.get_source_segment(code, target) or "" for target in targets)
        case [ast.AnnAssign(target)]:
            return ast.unparse(target)
    return None


def _returns(code: str) -> bool:
    """Whether it has a `return` of the function around it, and not only of one that it defines."""
    tree = try_parse(code)
    if tree is None:
        return bool(_RETURN.search(code))
    return any(isinstance(node, ast.Return) for node in walk_outside(tree, DEFINITIONS))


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
