"""YAML as plain lists, dicts and text, with the line that each part came from."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from checker.yaml_text.literals import Plain

MAX_MEGABYTES = 2
MAX_BYTES = MAX_MEGABYTES * 2**20
MAX_PARTS = 200_000  # counted with aliases expanded
MAX_DEPTH = 40

Place = tuple[str | int, ...]  # the keys and indexes that lead to a value, such as ("exercises", 0, "id")

_MERGE_KEY = "<<"
_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()


class Broken(Exception):
    """The file cannot be read any further. Its arguments are a line and the problem."""


class Problem(NamedTuple):
    line: int
    text: str


@dataclass
class Document:
    content: Any = None
    lines: dict[Place, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def line(self, place: Place) -> int:
        """The line of the value at a place. If the file has no such value, the line of the nearest one around it."""
        while place:
            if place in self.lines:
                return self.lines[place]
            place = place[:-1]
        return 1

    def complain(self, place: Place, problem: str) -> None:
        self.problems.append(Problem(self.line(place), problem))


def read_document(data: bytes) -> Document:
    """Read a YAML file. Every scalar stays text, and one that had no quotes is a `Plain`."""
    if len(data) > MAX_BYTES:
        raise Broken(1, f"The file is past the limit of {MAX_MEGABYTES} MB. Move data into the data folder.")
    root = _parse(data)
    document = Document()
    if root is not None:
        document.content = _Converter(document).convert(root, ())
    return document


def _parse(data: bytes) -> yaml.Node | None:
    """The file's tree of nodes, or None if it is empty."""
    try:
        root: yaml.Node | None = yaml.compose(data, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line + 1 if mark else 1
        raise Broken(line, f"This is not valid YAML: {error.problem}. {_likely_fix(error, data)}.") from None
    except yaml.reader.ReaderError as error:
        line = data[: error.position].count(b"\n") + 1
        raise Broken(line, "A character here is not UTF-8 text. Save the file as UTF-8.") from None
    except RecursionError:
        raise Broken(1, f"The file is nested past the limit of {MAX_DEPTH} levels.") from None
    return root


def _likely_fix(error: yaml.MarkedYAMLError, data: bytes) -> str:
    if b":" + _NO_BREAK_SPACE in data or b"\n" + _NO_BREAK_SPACE in data:
        return "Replace the no-break spaces with plain ones"
    if repr("\t") in str(error.problem):
        return "Indent with spaces, not tabs"
    return "Check the indentation and brackets, and put quotes around text that has ': ' or starts with a symbol"


class _Converter:
    """Turns nodes into lists, dicts and text, and notes their lines and problems in a document."""

    def __init__(self, document: Document) -> None:
        self.lines = document.lines
        self.problems = document.problems
        self.parts_seen = 0

    def convert(self, node: yaml.Node, place: Place) -> Any:
        self.parts_seen += 1
        line = self.lines.setdefault(place, _line_of(node))  # a value under a key has the key's line already
        if self.parts_seen > MAX_PARTS or len(place) > MAX_DEPTH:
            raise Broken(line, f"Past the limit of {MAX_PARTS:,} values or {MAX_DEPTH} levels. Look at the aliases.")
        if isinstance(node, yaml.ScalarNode):
            return _text_of(node)
        if isinstance(node, yaml.SequenceNode):
            return [self.convert(item, (*place, index)) for index, item in enumerate(node.value)]
        return self._convert_mapping(node, place)

    def _convert_mapping(self, node: yaml.Node, place: Place) -> dict[str, Any]:
        """With `<<: [*a, *b]`, the keys written here win over those of `a`, which win over those of `b`."""
        inherited: dict[str, Any] = {}
        written: dict[str, Any] = {}
        for key_node, value_node in node.value:
            line = _line_of(key_node)
            if not isinstance(key_node, yaml.ScalarNode):
                self.problems.append(Problem(line, "A key must be plain text. Put the whole value in quotes."))
                continue
            key = _text_of(key_node)
            key_place = (*place, key)
            if key in written:
                text = f"The key `{key}` is repeated from line {self.lines[key_place]}. Keep one of them."
                self.problems.append(Problem(line, text))
                continue
            self.lines[key_place] = line
            value = self.convert(value_node, key_place)
            bases = value if isinstance(value, list) else [value]
            if key == _MERGE_KEY and all(isinstance(base, dict) for base in bases):
                for base in bases:
                    inherited = base | inherited
            else:
                written[key] = value
        return inherited | written


def _line_of(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def _text_of(node: yaml.ScalarNode) -> str:
    """A scalar has a style if it is in quotes or is a block after `|` or `>`."""
    return str(node.value) if node.style else Plain(node.value)
