"""Reads and writes YAML as authors write it.

`read_document` gives plain lists, dicts and text, with the line that each part came from. Every scalar stays text
until its place gives it a type: as a field of a `Section`, or through `typed` or `as_code`.
"""

import contextlib
import re
from dataclasses import dataclass, field
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, WithJsonSchema, model_validator

from checker.notebooks.parsing import literal_value

MAX_MEGABYTES = 2
MAX_BYTES = MAX_MEGABYTES * 2**20
MAX_PARTS = 200_000  # counted with aliases expanded
MAX_DEPTH = 40

_MERGE_KEY = "<<"
_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()
_WORDS = {"true": True, "false": False, "null": None, "none": None, "~": None, "": None}
_INTEGER = re.compile(r"[-+]?(0|[1-9]\d{0,300}(_\d+)*)")  # 010 is a label, not eight or ten
_REAL = re.compile(r"[-+]?((0|[1-9][\d_]*)?\.\d+|\d+\.|\d+(?=e))(e[-+]?\d+)?|[-+]?\.inf|\.?nan", re.IGNORECASE)
_NOT_FOR_FLOAT = re.compile(r"\.(?=[inIN])|_")  # the dot of .inf and .nan, and underscores

KeyPath = tuple[str | int, ...]  # the keys and indexes that lead to a value, such as ("exercises", 0, "id")

# The types of a Section's fields.
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Label = Annotated[Text, WithJsonSchema({"type": ["string", "number", "boolean"]})]  # text, even if it looks like 1.10
Amount = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]


class Section(BaseModel):
    """A mapping in exercises.yaml. Each field is a key, whose description reaches editors through the JSON Schema."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, raw: Any) -> Any:
        """A key with nothing after it counts as not given, unless it takes any value and so may mean None."""
        if not isinstance(raw, dict):
            return raw
        optional = {key for key, field in cls.model_fields.items() if field.annotation is not Any}
        return {key: item for key, item in raw.items() if not (key in optional and is_empty(item))}


class Plain(str):
    """A scalar that was written without quotes."""


class BrokenYaml(Exception):
    """The file cannot be read any further. Its arguments are a line and the problem."""


@dataclass
class YamlDocument:
    """A file's content, the line of each of its values, and the problems that did not stop it from being read."""

    content: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)
    problems: list[tuple[int, str]] = field(default_factory=list)  # each with its line

    def line(self, path: KeyPath) -> int:
        """The line of the value at a path. If the file has no such value, the line of the nearest one around it."""
        while path:
            if path in self.lines:
                return self.lines[path]
            path = path[:-1]
        return 1


def read_document(data: bytes) -> YamlDocument:
    """Read a YAML file. Every scalar stays text, and one that had no quotes is a `Plain`."""
    if len(data) > MAX_BYTES:
        raise BrokenYaml(1, f"The file is past the limit of {MAX_MEGABYTES} MB. Move data into the data folder.")
    root = _parse(data)
    document = YamlDocument()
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
        raise BrokenYaml(line, f"This is not valid YAML: {error.problem}. {_likely_fix(error, data)}.") from None
    except yaml.reader.ReaderError as error:
        line = data[: error.position].count(b"\n") + 1
        raise BrokenYaml(line, "A character here is not UTF-8 text. Save the file as UTF-8.") from None
    except RecursionError:
        raise BrokenYaml(1, f"The file is nested past the limit of {MAX_DEPTH} levels.") from None
    return root


def _likely_fix(error: yaml.MarkedYAMLError, data: bytes) -> str:
    if b":" + _NO_BREAK_SPACE in data or b"\n" + _NO_BREAK_SPACE in data:
        return "Replace the no-break spaces with plain ones"
    if repr("\t") in str(error.problem):
        return "Indent with spaces, not tabs"
    return "Check the indentation and brackets, and put quotes around text that has ': ' or starts with a symbol"


class _Converter:
    """Turns nodes into lists, dicts and text, and notes their lines and problems in a document."""

    def __init__(self, document: YamlDocument) -> None:
        self.lines = document.lines
        self.problems = document.problems
        self.parts_seen = 0

    def convert(self, node: yaml.Node, path: KeyPath) -> Any:
        self.parts_seen += 1
        line = self.lines.setdefault(path, _line_of(node))  # a value under a key has the key's line already
        if self.parts_seen > MAX_PARTS or len(path) > MAX_DEPTH:
            raise BrokenYaml(
                line, f"Past the limit of {MAX_PARTS:,} values or {MAX_DEPTH} levels. Look at the aliases."
            )
        if isinstance(node, yaml.ScalarNode):
            return _text_of(node)
        if isinstance(node, yaml.SequenceNode):
            return [self.convert(item, (*path, index)) for index, item in enumerate(node.value)]
        return self._convert_mapping(node, path)

    def _convert_mapping(self, node: yaml.Node, path: KeyPath) -> dict[str, Any]:
        # With `<<: [*a, *b]`, the keys written here win over those of `a`, which win over those of `b`.
        inherited: dict[str, Any] = {}
        written: dict[str, Any] = {}
        for key_node, value_node in node.value:
            line = _line_of(key_node)
            if not isinstance(key_node, yaml.ScalarNode):
                self.problems.append((line, "A key must be plain text. Put the whole value in quotes."))
                continue
            key = _text_of(key_node)
            key_path = (*path, key)
            if key in written:
                text = f"The key `{key}` is repeated from line {self.lines[key_path]}. Keep one of them."
                self.problems.append((line, text))
                continue
            self.lines[key_path] = line
            value = self.convert(value_node, key_path)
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
    # A scalar has a style if it is in quotes or is a block after `|` or `>`.
    return str(node.value) if node.style else Plain(node.value)


def is_empty(raw: Any) -> bool:
    """Whether a key has nothing after it, or YAML's word for nothing."""
    return isinstance(raw, Plain) and raw in ("", "~", "null")


def typed(raw: Any) -> Any:
    """The Python value of a piece of YAML.

    Without quotes, numbers, tuples, true, false and null become what they look like. `no` stays a word.
    """
    if _is_set(raw):
        return {typed(key) for key in raw}
    if isinstance(raw, dict):
        return {typed(key): typed(item) for key, item in raw.items()}
    if isinstance(raw, list):
        return [typed(item) for item in raw]
    if isinstance(raw, Plain):
        return _typed_scalar(raw)
    return raw


def _is_set(raw: Any) -> bool:
    """Whether this was written like `{1, 2}`, which YAML reads as a mapping whose values are all empty."""
    if not isinstance(raw, dict) or not raw:
        return False
    return all(isinstance(item, Plain) and item == "" for item in raw.values())


def _typed_scalar(text: Plain) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text.startswith("("):
        with contextlib.suppress(ValueError, SyntaxError):
            return literal_value(text)
    if _INTEGER.fullmatch(text):
        return int(text)
    if _REAL.fullmatch(text):
        return float(_NOT_FOR_FLOAT.sub("", text))
    return str(text)


def as_code(raw: Any) -> str:
    """Python source for a value that YAML may have taken apart, such as `[[tp, fp], [fn, tn]]`.

    Text that is the whole value is code, with or without quotes. Inside a list or a mapping, quotes make a string.
    """
    if isinstance(raw, dict) and not _is_set(raw):
        return "{" + ", ".join(f"{typed(key)!r}: {_item_as_code(item)}" for key, item in raw.items()) + "}"
    if isinstance(raw, list):
        return "[" + ", ".join(_item_as_code(item) for item in raw) + "]"
    value = typed(raw)
    if isinstance(value, str):
        return value.strip()
    if repr(value) in ("nan", "inf", "-inf"):  # Python has no literal for these
        return f"float('{value}')"
    return repr(value)


def _item_as_code(raw: Any) -> str:
    was_quoted = isinstance(raw, str) and not isinstance(raw, Plain)
    return repr(raw) if was_quoted else as_code(raw)


def to_yaml(document: object) -> str:
    """Writes YAML as a person would: in the order given, without aliases, and with text of several lines as a block."""
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        """Indents a list below its key, as in the manual, so that an example from there can be pasted in."""
        super().increase_indent(flow, indentless=False)

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
