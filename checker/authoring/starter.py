"""A starter's cells: the reference with placeholders for its solutions, each task above and its check below."""

import ast
import json
import re
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from checker.authoring.foreign import Part, read_solution
from checker.catalogue.course import Course
from checker.catalogue.shape import Exercise
from checker.records.course_layout import REFERENCES
from checker.syntax import markers
from checker.syntax.check_cells import CHECK_IMPORT, is_check_cell
from checker.syntax.names import alters, settings
from checker.syntax.parsing import parse


@dataclass(frozen=True)
class _Given:
    """Without markers, only imports and the loading of a course's file are taken to be given."""

    files: Collection[str]
    answers: Collection[str]

    def statements(self, code: str) -> Iterator[str]:
        for statement in parse(code).body:
            match statement:
                case ast.Import() | ast.ImportFrom():
                    yield ast.get_source_segment(code, statement) or ""
                case ast.Assign([ast.Name(name)], ast.Call(args=[ast.Constant(str(path)), *_])):
                    if path.removeprefix("./") in self.files and name not in self.answers:
                        yield ast.get_source_segment(code, statement) or ""

    def removed_from(self, code: str) -> str:
        for statement in () if markers.has_solution(code) else list(self.statements(code)):
            code = code.replace(statement, "pass", 1)
        return code

    def blank(self, code: str, variables: Collection[str]) -> str:
        stubs = _stubs(self.removed_from(code), variables) or "# Your code here"
        return "\n".join([*self.statements(code), "", stubs]).strip()


def starter_parts(course: Course, notebook: str) -> list[Part]:
    exercises = course.catalogue.notebooks[notebook]
    path = course.root / REFERENCES / notebook
    parts = read_solution(path).parts if path.is_file() else [Part(f"# {course.catalogue.title}", "markdown")]
    parts = [part for part in parts if not is_check_cell(part.source)]
    variables = list(dict.fromkeys(name for exercise in exercises for name in exercise.variables))
    given = _Given(set(course.supplied_paths()), {answer.name for e in exercises for answer in e.answers})
    code = {index: given.removed_from(part.source) for index, part in enumerate(parts) if part.kind == "code"}
    solvers = {name: _solvers(name, code, parts) for name in variables}
    homes = {e.id: sorted({index for name in e.variables for index in solvers[name]}) for e in exercises}
    homes |= {e.id: [] for e in exercises if e.solution}

    built: list[Part] = []
    for index, part in enumerate(parts):
        built += [_task(e) for e in exercises if homes[e.id][:1] == [index]]
        if markers.has_solution(part.source):
            part = Part(_blank_regions(part, variables), part.kind, part.attachments)
        elif any(index in home for home in homes.values()):
            part = Part(given.blank(part.source, variables))
        built.append(part)
        for exercise in (e for e in exercises if homes[e.id][-1:] == [index]):
            built += _closing(exercise, [name for name in exercise.variables if not solvers[name]], given)
    for exercise in (e for e in exercises if not homes[e.id]):
        built += [_task(exercise), *_closing(exercise, exercise.variables, given)]
    if course.supplied_paths():
        first_code = next((index for index, part in enumerate(built) if part.kind == "code"), 0)
        first_task = next((i for i, part in enumerate(built) if part.source.startswith("### Exercise ")), first_code)
        setup = Part(f"{CHECK_IMPORT}\n\ncheck.setup()  # puts the course's files beside this notebook")
        built.insert(min(first_code, first_task), setup)
    return built


def _solvers(name: str, code: Mapping[int, str], parts: Sequence[Part]) -> list[int]:
    """The cells that work out a variable. If any of them has markers, the others are given."""
    cells = [index for index, text in code.items() if alters(text, [name])]
    return [index for index in cells if markers.has_solution(parts[index].source)] or cells


def _task(exercise: Exercise) -> Part:
    text = [f"### {exercise.heading}", exercise.task or ""]
    choices: dict[tuple[str, ...], list[str]] = {}
    for answer in exercise.visible().answers:
        if answer.choices:
            choices.setdefault(answer.choices, []).append(f"`{answer.name}`")
    for options, names in choices.items():
        listed = ", ".join(f'`"{option}"`' for option in options)
        text.append(f"Choices for {', '.join(names)}: {listed}.")
    return Part("\n\n".join(filter(None, text)), "markdown")


def _closing(exercise: Exercise, unset: Sequence[str], given: _Given) -> list[Part]:
    parts = []
    if unset:
        solution = exercise.solution or ""
        is_marked = markers.has_solution(solution)
        code = _blank_regions(Part(solution), unset) if is_marked else given.blank(solution, unset) if solution else ""
        called = {name for name in unset if any(a.name.startswith(f"{name}(") for a in exercise.answers)}
        more = [
            f"def {name}(*arguments):\n    return ..." if name in called else f"{name} = ..."
            for name in unset
            if name not in settings(code) and (name in settings(solution) or not solution)
        ]
        parts.append(Part("\n".join([code.rstrip(), *more]).strip()))
    if exercise.visible().answers:
        label = (
            exercise.id if re.fullmatch(r"[1-9][0-9]*", exercise.id) else json.dumps(exercise.id, ensure_ascii=False)
        )
        parts.append(Part(f"{CHECK_IMPORT}\n\ncheck({label})"))
    return parts


def _blank_regions(part: Part, variables: Collection[str]) -> str:
    pieces = []
    for is_solution, text in markers.regions(part.source):
        if is_solution and part.kind != "code":
            text = "*Your answer here.*"
        elif is_solution:
            indent = re.match(r"(?:[ \t]*\n)*([ \t]*)", text)
            code = textwrap.dedent(text)
            returns = indent and indent[1] and re.search(r"^\s*return\b", code, re.MULTILINE)
            is_inner = bool(indent and indent[1])
            stub = "return ..." if returns else _stubs(code, variables) or ("..." if is_inner else "# Your code here")
            text = textwrap.indent(stub, indent[1] if indent else "")
        pieces.append(text)
    return "\n".join(pieces)


def _stubs(code: str, variables: Collection[str]) -> str:
    tree = parse(code)
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    stubs = []
    for name in (name for name in variables if name in settings(code)):
        if function := functions.get(name):
            body = [*function.body[: bool(ast.get_docstring(function))], ast.Return(ast.Constant(...))]
            function.body, function.decorator_list = body, []
            stubs.append(f"\n{ast.unparse(function)}\n")
        else:
            stubs.append(f"{name} = ...")
    return "\n".join(stubs).strip()
