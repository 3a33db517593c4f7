"""Variants of a course, each with its own parameters or rows. Students keep theirs, so the method must never change."""

import ast
import json
import math
import random
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from pydantic import Field, field_validator

from checker.catalogue.other_data import other_data
from checker.catalogue.yaml_text import Section, Text, typed
from checker.errors import Unusable
from checker.notebooks.cells import Files, Notebook, tag_mark
from checker.notebooks.parsing import parse

PARAMETERS = "parameters"  # the tag of the cell that sets them
MAX_VARIANTS = 200
GAP = re.compile(r"\{\{ *(\w+) *\}\}")
_SET_UP = "# run this first"
_NAMED = re.compile(rf"{_SET_UP} \(variant (\d{{1,3}})\)")


@dataclass(frozen=True)
class Variant:
    number: int  # counted from 1
    parameters: Mapping[str, object]
    sample: Mapping[str, float]

    def __str__(self) -> str:
        """Such as "cut = 0.3, 80% of data/tickets.csv"."""
        shares = (f"{100 * share:g}% of {name}" for name, share in self.sample.items())
        return ", ".join([*self.assignments, *shares])

    @property
    def assignments(self) -> list[str]:
        return [f"{name} = {value!r}" for name, value in self.parameters.items()]

    def filled_in(self, text: str) -> str:
        """The text with each parameter's value in place of its `{{ name }}`."""
        return GAP.sub(lambda gap: str(self.parameters.get(gap[1], gap[0])), text)

    def in_cells(self, sources: Sequence[str], is_tagged: Sequence[bool]) -> list[str]:
        """A notebook's code with these parameters: in the tagged cell, or else wherever each is first set."""
        sources, tagged = list(sources), [index for index, has_tag in enumerate(is_tagged) if has_tag]
        for name, value in self.parameters.items():
            for index in tagged[:1] or range(len(sources)):
                if (changed := _with_value(sources[index], name, value, bool(tagged))) is not None:
                    sources[index] = changed
                    break
        return sources

    def in_notebook(self, notebook: Notebook, is_students: bool = False) -> Notebook:
        """In a student's notebook, only a cell that has the tag or does nothing else is changed."""
        is_tagged = [cell.is_code and tag_mark(PARAMETERS) in cell.marks for cell in notebook.cells]
        if is_students and not any(is_tagged):
            is_tagged = [cell.is_code and sets_only(self.parameters, cell.source) for cell in notebook.cells]
            if not any(is_tagged):
                return notebook
        code = self.in_cells([cell.source if cell.is_code else "" for cell in notebook.cells], is_tagged)
        pairs = zip(notebook.cells, code, strict=True)
        cells = tuple(cell.model_copy(update={"source": source}) if cell.is_code else cell for cell, source in pairs)
        return notebook.model_copy(update={"cells": cells})

    def in_starter(self, name: str, starter: bytes) -> bytes:
        """The starter's file for this variant."""
        if name.endswith(".py"):
            [code] = self.in_cells([starter.decode("utf-8-sig")], [False])
            return self.named_in(self.filled_in(code).encode())
        document = json.loads(starter)
        code_cells = [cell for cell in document["cells"] if cell["cell_type"] == "code"]
        is_tagged = [PARAMETERS in cell["metadata"].get("tags", ()) for cell in code_cells]
        sources = iter(self.in_cells(["".join(cell["source"]) for cell in code_cells], is_tagged))
        for cell in document["cells"]:
            source = next(sources) if cell["cell_type"] == "code" else self.filled_in("".join(cell["source"]))
            cell["source"] = source.splitlines(keepends=True)
        return self.named_in(f"{json.dumps(document, indent=1, ensure_ascii=False)}\n".encode())

    def named_in(self, starter: bytes) -> bytes:
        """The starter, with a comment in its set-up cell by which `named_by` knows the variant."""
        return starter.replace(_SET_UP.encode(), f"{_SET_UP} (variant {self.number})".encode(), 1)

    def sampled(self, files: Files) -> Files:
        """The course's files, each with this variant's share of its rows, in their order."""
        content = dict(files.content)
        for name, share in self.sample.items():
            if name not in content:
                raise Unusable(f"`sample` names {name}, which notebooks do not get. Give its path as they read it.")
            content |= other_data(Files({name: content[name]}), partial(self._picked, share)).content
            if content[name] == files.content[name] and share < 1:
                raise Unusable(f"`sample` names {name}, which is no table, or has too few or too many rows for that.")
        return Files(content)

    def _picked(self, share: float, rows: Sequence[Any]) -> list[Any]:
        dice = random.Random(self.number)  # Python keeps only the stream of `random()` the same in every version
        by_chance = sorted(range(len(rows)), key=lambda _: dice.random())
        return [rows[position] for position in sorted(by_chance[: max(round(share * len(rows)), 1)])]


def sets_only(parameters: Collection[str], code: str) -> bool:
    """Whether all that the code does is to give each of these its value."""
    statements = parse(code).body if all(name in code for name in parameters) else []
    names = {node.id for statement in statements for node in ast.walk(statement) if isinstance(node, ast.Name)}
    return bool(names) and names == set(parameters) and all(isinstance(one, ast.Assign) for one in statements)


def _with_value(code: str, name: str, value: object, may_add: bool) -> str | None:
    """The code with this value in its first `name = ...`. If it has none, that is added or else this gives None."""
    for statement in parse(code).body if name in code else ():
        match statement:
            case ast.Assign([ast.Name(target)], old) | ast.AnnAssign(ast.Name(target), _, ast.expr() as old):
                if target == name and (may_add or not any(isinstance(node, ast.Name) for node in ast.walk(old))):
                    lines = code.encode().split(b"\n")  # columns count bytes
                    first, last = old.lineno - 1, (old.end_lineno or 0) - 1
                    new = lines[first][: old.col_offset] + repr(value).encode() + lines[last][old.end_col_offset :]
                    return b"\n".join([*lines[:first], new, *lines[last + 1 :]]).decode()
    return f"{code.rstrip()}\n{name} = {value!r}".lstrip("\n") if may_add else None


class Variants(Section):
    count: int = Field(20, ge=1, le=MAX_VARIANTS, description="How many there are, at most.")
    parameters: dict[Text, Annotated[tuple[Any, ...], Field(min_length=1)]] = Field(
        {}, description="The values of each variable that the cell tagged `parameters` sets."
    )
    sample: dict[Text, Annotated[float, Field(gt=0, le=1)]] = Field(
        {}, description="Data files, each with the share of its rows that a variant has."
    )

    @field_validator("parameters")
    @classmethod
    def _have_names(cls, parameters: dict[str, tuple[Any, ...]]) -> dict[str, tuple[Any, ...]]:
        for name in (name for name in parameters if not name.isidentifier()):
            raise ValueError(f"{name[:40]!r} cannot be the name of a variable")
        return parameters

    @property
    def numbers(self) -> range:
        """Without a sample, there are no more variants than ways to combine the parameters."""
        different = self.count if self.sample else math.prod(map(len, self.parameters.values()))
        return range(1, min(self.count, different) + 1)

    def variant(self, number: int) -> Variant:
        """Goes through every combination, in an order in which all parameters change from one variant to the next."""
        parameters, rest, position = {}, number - 1, 0
        for name, values in self.parameters.items():
            rest, digit = divmod(rest, len(values))
            position += digit
            parameters[name] = typed(values[position % len(values)])
        return Variant(number, parameters, self.sample)

    def row_counts(self, files: Files) -> list[int]:
        """Of the files in `sample`. Which rows a variant has depends on these."""
        counts = {}

        def counted(name: str, rows: Sequence[Any]) -> list[Any]:
            counts[name] = len(rows)
            return list(rows[:1])

        for name in self.sample.keys() & files.content.keys():
            other_data(Files({name: files.content[name]}), partial(counted, name))
        return [counts.get(name, 0) for name in self.sample]

    def named_by(self, notebooks: Sequence[Notebook]) -> int | None:
        """The variant that these notebooks were handed out for, if they still say so."""
        named = (_NAMED.search(cell.source) for notebook in notebooks for cell in notebook.code)
        return next((int(found[1]) for found in named if found and int(found[1]) in self.numbers), None)
