"""YAML as plain lists, dicts and text, with the line that each part came from."""

from dataclasses import dataclass, field
from typing import Any

import yaml

from checker.catalogue.literals import Plain

MAX_BYTES = 2 * 2**20
MAX_PARTS = 200_000  # counted with aliases expanded
MAX_DEPTH = 40

Place = tuple[str | int, ...]
_USUAL_FIX = "Check the indentation and brackets, and put quotes around text that has ': ' or starts with a symbol"


class Broken(Exception):
    """The file cannot be read any further. Its arguments are a line and the problem."""


@dataclass
class Document:
    content: Any = None
    lines: dict[Place, int] = field(default_factory=dict)
    problems: list[tuple[int, str]] = field(default_factory=list)
    parts: int = 0

    def line(self, place: Place) -> int:
        return next((self.lines[place[:n]] for n in range(len(place), 0, -1) if place[:n] in self.lines), 1)

    def complain(self, place: Place, problem: str) -> None:
        self.problems.append((self.line(place), problem))

    def convert(self, node: yaml.Node, place: Place) -> Any:
        self.parts += 1
        line = self.lines.setdefault(place, node.start_mark.line + 1)
        if self.parts > MAX_PARTS or len(place) > MAX_DEPTH:
            raise Broken(line, f"Past the limit of {MAX_PARTS:,} values or {MAX_DEPTH} levels. Look at the aliases.")
        if isinstance(node, yaml.ScalarNode):
            return str(node.value) if node.style else Plain(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self.convert(item, (*place, index)) for index, item in enumerate(node.value)]
        return self._mapping(node, place)

    def _mapping(self, node: yaml.Node, place: Place) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, item_node in node.value:
            line = key_node.start_mark.line + 1
            if not isinstance(key_node, yaml.ScalarNode):
                self.problems.append((line, "A key must be plain text. Put the whole value in quotes."))
                continue
            key = str(key_node.value) if key_node.style else Plain(key_node.value)
            if key in own:
                first = self.lines[(*place, key)]
                self.problems.append((line, f"The key `{key}` is repeated from line {first}. Keep one of them."))
                continue
            self.lines[(*place, key)] = line
            item = self.convert(item_node, (*place, key))
            bases = item if isinstance(item, list) else [item]
            if key == "<<" and all(isinstance(base, dict) for base in bases):
                for base in bases:
                    merged = base | merged
            else:
                own[key] = item
        return merged | own


def read_document(data: bytes) -> Document:
    if len(data) > MAX_BYTES:
        raise Broken(1, f"The file is past the limit of {MAX_BYTES >> 20} MB. Move data into the data folder.")
    try:
        root = yaml.compose(data, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        fix = "Indent with spaces, not tabs" if "'\\t'" in str(error.problem) else _USUAL_FIX
        fix = "Replace the no-break spaces with plain ones" if b":\xc2\xa0" in data or b"\n\xc2\xa0" in data else fix
        raise Broken(mark.line + 1 if mark else 1, f"This is not valid YAML: {error.problem}. {fix}.") from None
    except yaml.reader.ReaderError as error:
        line = data[: error.position].count(b"\n") + 1
        raise Broken(line, "A character here is not UTF-8 text. Save the file as UTF-8.") from None
    except RecursionError:
        raise Broken(1, f"The file is nested past the limit of {MAX_DEPTH} levels.") from None
    document = Document()
    document.content = root and document.convert(root, ())
    return document
