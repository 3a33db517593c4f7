"""A starter's cells: the reference with placeholders for its solutions, each task above and its check below."""

import ast
import json
import re
import textwrap
from collections.abc import Collection, Sequence

from checker import markers, source
from checker.authoring.foreign import Part, read_solution
from checker.catalogue.course import Course
from checker.catalogue.load import REFERENCES
from checker.catalogue.models import Exercise


def starter_parts(course: Course, notebook: str) -> list[Part]:
    exercises = course.catalogue.notebooks[notebook]
    path = course.root / REFERENCES / notebook
    parts = read_solution(path).parts if path.is_file() else [Part(f"# {course.catalogue.title}", "markdown")]
    parts = [part for part in parts if not source.is_check_cell(part.source)]
    is_marked = any(part.kind == "code" and markers.has_solution(part.source) for part in parts)
    variables = list(dict.fromkeys(name for exercise in exercises for name in exercise.variables))
    homes = {exercise.id: _home(exercise, parts) for exercise in exercises}

    built: list[Part] = []
    for index, part in enumerate(parts):
        built += [_task(e) for e in exercises if homes[e.id][:1] == [index]]
        if markers.has_solution(part.source):
            part = Part(_blank_regions(part, variables), part.kind, part.attachments)
        elif any(index in home for home in homes.values()) and (not is_marked or _gives_away(part, exercises, parts)):
            part = Part(_blank_cell(part.source, variables))
        built.append(part)
        for exercise in (e for e in exercises if homes[e.id][-1:] == [index]):
            built += _closing(exercise, [name for name in exercise.variables if not _is_set(name, parts)])
    for exercise in (e for e in exercises if not homes[e.id]):
        built += [_task(exercise), *_closing(exercise, exercise.variables)]
    if course.supplied_paths():
        first_code = next((index for index, part in enumerate(built) if part.kind == "code"), 0)
        first_task = next((i for i, part in enumerate(built) if part.source.startswith("### Exercise ")), first_code)
        setup = Part(f"{source.CHECK_IMPORT}\n\ncheck.setup()  # puts the course's files beside this notebook")
        built.insert(min(first_code, first_task), setup)
    return built


def _is_set(name: str, parts: Sequence[Part]) -> bool:
    return any(part.kind == "code" and name in source.settings(part.source) for part in parts)


def _home(exercise: Exercise, parts: Sequence[Part]) -> list[int]:
    """The cells that solve the exercise."""
    cells = [i for i, p in enumerate(parts) if p.kind == "code" and source.alters(p.source, exercise.variables)]
    marked = [index for index in cells if markers.has_solution(parts[index].source)]
    covered = all(any(source.alters(parts[i].source, [name]) for i in marked) for name in exercise.variables)
    return marked if marked and covered else [] if exercise.solution else cells


def _gives_away(part: Part, exercises: Sequence[Exercise], parts: Sequence[Part]) -> bool:
    """In a notebook with markers, an unmarked cell stays unless it is all there is for some answer."""
    marked = [other.source for other in parts if other.kind == "code" and markers.has_solution(other.source)]
    unmarked = [v for e in exercises for v in e.variables if not any(source.alters(code, [v]) for code in marked)]
    return source.alters(part.source, unmarked)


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


def _closing(exercise: Exercise, unset: Sequence[str]) -> list[Part]:
    parts = []
    if unset:
        solution = exercise.solution or ""
        is_marked = markers.has_solution(solution)
        code = _blank_regions(Part(solution), unset) if is_marked else _blank_cell(solution, unset) if solution else ""
        called = {name for name in unset if any(a.name.startswith(f"{name}(") for a in exercise.answers)}
        more = [
            f"def {name}(*arguments):\n    return ..." if name in called else f"{name} = ..."
            for name in unset
            if name not in source.settings(code)
        ]
        parts.append(Part("\n".join([code.rstrip(), *more]).strip()))
    if exercise.visible().answers:
        label = (
            exercise.id if re.fullmatch(r"[1-9][0-9]*", exercise.id) else json.dumps(exercise.id, ensure_ascii=False)
        )
        parts.append(Part(f"{source.CHECK_IMPORT}\n\ncheck({label})"))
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


def _blank_cell(code: str, variables: Collection[str]) -> str:
    """Without markers, only imports and the loading of data are taken to be given."""
    kept = [
        ast.get_source_segment(code, statement) or ""
        for statement in source.parse(code).body
        if isinstance(statement, ast.Import | ast.ImportFrom) or _only_loads(statement, variables)
    ]
    return "\n\n".join(filter(None, ["\n".join(kept), _stubs(code, variables) or "# Your code here"]))


def _only_loads(statement: ast.stmt, variables: Collection[str]) -> bool:
    match statement:
        case ast.Assign([ast.Name(name)], ast.Call(args=[ast.Constant(str(path)), *_])):
            return path.startswith("data/") and name not in variables
    return False


def _stubs(code: str, variables: Collection[str]) -> str:
    tree = source.parse(code)
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    stubs = []
    for name in (name for name in source.settings(code) if name in variables):
        if function := functions.get(name):
            body = [*function.body[: bool(ast.get_docstring(function))], ast.Return(ast.Constant(...))]
            function.body, function.decorator_list = body, []
            stubs.append(f"\n{ast.unparse(function)}\n")
        else:
            stubs.append(f"{name} = ...")
    return "\n".join(stubs).strip()
