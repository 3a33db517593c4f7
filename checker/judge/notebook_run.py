"""A notebook together with what its run showed, and what in it is still a placeholder.

A placeholder is `...`, an empty function, or what the starter had there.
"""

import ast
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from checker.kernel.observation import Failure, Observation
from checker.notebooks.cells import Cell, Notebook
from checker.notebooks.layout import Located
from checker.notebooks.leftovers import IsGiven, has_words
from checker.notebooks.names import Setting, mentions, names_bound_by, sets, settings, used_names
from checker.notebooks.parsing import has_placeholder, is_stub, literal_value, parse, raises_not_implemented
from checker.values import Value, is_a, sorts_of_leaves
from checker.values.capture import capture

# For each variable, the literals that the starter gave it, as code: {"total": ("None",)}.
Placeholders = dict[str, tuple[str, ...]]

_INVITATION = re.compile(r"[\W_]*(write )?your (answer|code|text|sentence)( goes)? here[\W_]*", re.I)
_FILLER = re.compile(r"\s*[.…?_][.…?_\s]*|[\W_]*(todo|tbd)[\W_]*", re.I)
_MAX_PLACEHOLDER_CHARACTERS = 100
# The literals that a starter can have as placeholders, as a Setting has them.
BLANK_LITERALS = ("None", "''", "0", "0.0", "False", "[]", "()", "{}")


@dataclass(frozen=True)
class NotebookRun:
    notebook: Notebook
    observation: Observation
    course_files: Collection[str] = ()  # by their path from the notebook
    asked: Collection[str] = ()  # every variable that the course asks for
    placeholders: Placeholders = field(default_factory=dict)
    student_files: Collection[str] = ()
    student_modules: Mapping[str, str] = field(default_factory=dict)  # the code of each, by its name
    located: Located = field(default_factory=Located)
    is_given: IsGiven = lambda statement: False

    def until(self, cell: int | None) -> "NotebookRun":
        """The same run, without the code cells below this one."""
        if cell is None:
            return self
        cells = tuple(other for other in self.notebook.cells if other.number <= cell or not other.is_code)
        return replace(self, notebook=self.notebook.model_copy(update={"cells": cells}))

    def text_of(self, numbers: Collection[int], is_code: bool) -> str:
        """The sources of those of these cells that are code, or that are not."""
        cells = (cell for cell in self.notebook.cells if cell.number in numbers and cell.is_code == is_code)
        return "\n\n".join(cell.source.strip() for cell in cells)

    def setters(self, name: str) -> list[Cell]:
        """The cells whose code sets the name."""
        return [cell for cell in self.notebook.code if sets(cell.source, name)]

    def last_setting(self, name: str) -> Setting | None:
        cells = self.setters(name)
        return settings(cells[-1].source)[name] if cells else None


def is_blank(name: str, setting: Setting | None, run: NotebookRun) -> bool:
    """Whether this setting of the name is a placeholder."""
    return setting is not None and (setting.is_stub or setting.literal in run.placeholders.get(name, ()))


def is_unwritten(name: str, run: NotebookRun) -> bool:
    """Whether the last code that sets the name leaves it without anything to use: `...`, an empty function, None."""
    setting = run.last_setting(name)
    return setting is not None and setting.is_placeholder and is_blank(name, setting, run)


def is_own_stub(name: str, run: NotebookRun) -> bool:
    """Whether the student has left the name as `...` or an empty function. An empty class may be meant so."""
    cells, setting = run.setters(name), run.last_setting(name)
    if setting is None or not setting.is_stub or cells[-1].number in run.located.given:
        return False
    return not re.search(rf"\bclass {name}\b", cells[-1].source)


def is_untouched(name: str, run: NotebookRun) -> bool:
    """Whether the name's function or class is just as the starter gave it, with a placeholder in it."""
    return any(has_placeholder(ast.unparse(last)) and run.is_given(last) for last in _last_definition(name, run))


def refuses_in_own_words(name: str, run: NotebookRun) -> bool:
    """Whether the name's function raises NotImplementedError with a message, and is not as the starter gave it."""
    nodes = (node for definition in _last_definition(name, run) for node in ast.walk(definition))
    return any(raises_not_implemented(node) and has_words(node) for node in nodes) and not is_untouched(name, run)


def has_unwritten_method(name: str, code: str, run: NotebookRun) -> bool:
    """Whether the code uses a method of this class that holds only "# YOUR CODE HERE" and a bare `raise`."""
    members = [part for last in _last_definition(name, run) if isinstance(last, ast.ClassDef) for part in last.body]
    for method in members:
        if isinstance(method, ast.FunctionDef) and mentions(code, method.name) and is_stub(method):
            lines = run.setters(name)[-1].source.split("\n")[method.lineno : method.end_lineno]
            if any(map(_INVITATION.fullmatch, lines)) and not any(map(has_words, method.body)):
                return True
    return False


def _last_definition(name: str, run: NotebookRun) -> list[ast.stmt]:
    """The last `def` or `class` of that name, if there is one."""
    statements = [statement for cell in run.setters(name)[-1:] for statement in parse(cell.source).body]
    return [statement for statement in statements if name in names_bound_by(statement)][-1:]


def is_placeholder_value(value: Value, name: str, run: NotebookRun) -> bool:
    """Whether a value that came from the variable or function `name` is still a placeholder."""
    if any(is_a(leaf, "placeholder") for leaf in sorts_of_leaves(value)):
        return True
    setting = run.last_setting(name)
    if isinstance(value, str) and _is_placeholder_text(value, setting):
        return True
    if setting is None or not is_blank(name, setting, run):
        return False
    # After `xs = []`, the student may have appended to it.
    return setting.literal not in BLANK_LITERALS or value == capture(literal_value(setting.literal))


def _is_placeholder_text(text: str, setting: Setting | None) -> bool:
    if len(text) > _MAX_PLACEHOLDER_CHARACTERS:
        return False
    is_computed = setting is not None and setting.literal is None  # a word game may well give "___"
    return bool(_INVITATION.fullmatch(text) or (_FILLER.fullmatch(text) and not is_computed))


def comes_from_placeholder(failure: Failure, code: str, run: NotebookRun) -> bool:
    """Whether the code failed only because it met a placeholder."""
    if failure.type == "NotImplementedError" and not failure.message:  # it may be in the student's module
        return True
    if looks_like_placeholder(failure):
        return _reaches_placeholder(code, run)
    return "NoneType" in failure.message and any(is_unwritten(name, run) for name in used_names(code) & set(run.asked))


def looks_like_placeholder(failure: Failure) -> bool:
    """Going by the error alone. NumPy's IndexError lists the ellipsis among the indexes that it would accept."""
    names_dots = "ellipsis" in failure.message.lower() and failure.type != "IndexError"
    return names_dots or failure.type == "NotImplementedError"


def _reaches_placeholder(code: str, run: NotebookRun) -> bool:
    """Whether there is a placeholder in the code, or in a cell that it depends on."""
    pending, followed = [code], set[str]()
    while pending:
        source = pending.pop()
        if has_placeholder(source):
            return True
        names = used_names(source) - followed
        followed |= names
        pending += [cell.source for name in names for cell in run.setters(name)[-1:]]
    return False
