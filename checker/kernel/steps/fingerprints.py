"""Fingerprints a value by its content alone, so that a list, an array and a Series of the same numbers are alike."""

import hashlib
import sys
import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from checker.kernel import Report

MAX_CELLS = 5_000_000  # of all the values in one run
MAX_COLUMNS = 200
MAX_PARTS = 50  # of a list that holds more than numbers and text
MIN_ROWS = 20  # of data, as opposed to a few results or options
_LARGE_PRIME = 2**32 - 5

_Known = Callable[[Any], Report]


class TooLargeError(Exception):
    """A value would take too long to fingerprint."""


def digest(*parts: object) -> str:
    """Ten hex digits that stand for these parts. Released keys hold them."""
    data = b"\0".join(part if isinstance(part, bytes) else str(part).encode(errors="replace") for part in parts)
    return hashlib.blake2b(data, digest_size=5).hexdigest()


def digest_of_number(number: float) -> str:
    within_floats = min(max(number, -1e300), 1e300)
    return digest(f"{round(float(within_floats), 9) + 0.0:.7g}")


class Fingerprinter:
    """Makes the fields of a Fingerprint. `known` gives those of a part, or of an object without content to go by."""

    def __init__(self, known: _Known) -> None:
        import numpy

        self._numpy, self._known, self._cells_left = numpy, known, MAX_CELLS

    def of(self, thing: Any) -> Report | None:
        """None for an object such as a model, which is known by how it was made."""
        numpy, pandas = self._numpy, sys.modules.get("pandas")
        if isinstance(thing, numpy.generic) or (isinstance(thing, numpy.ndarray) and thing.ndim == 0):
            thing = thing.item()
        if isinstance(thing, int | float):
            return {"kind": "item", "whole": digest_of_number(thing)}
        if isinstance(thing, str | slice | type | None):
            return {"kind": "item" if isinstance(thing, str) else "option", "whole": digest(thing)}
        if pandas and isinstance(thing, pandas.DataFrame):
            return self._table({digest(name): column for name, column in thing.items()}, len(thing))
        if pandas and isinstance(thing, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray):
            return self._column(thing)
        if isinstance(thing, numpy.ndarray):
            if thing.size == len(thing):
                return self._column(thing.ravel())
            return self._table(dict(enumerate(thing.reshape(len(thing), -1).T)), len(thing))
        if isinstance(thing, list | tuple | range | set | dict):
            return self._collection(thing)
        if type(thing).__name__.endswith("GroupBy"):
            groups = self._column(thing.ngroup())
            inner = self._known(thing.obj)
            columns = inner.get("columns") and inner["columns"] | {digest("groups"): groups["any_order"]}
            whole, any_order = digest(inner["whole"], groups["whole"]), digest(inner["any_order"], groups["any_order"])
            return inner | {"whole": whole, "any_order": any_order, "columns": columns or {}}
        return None

    def _collection(self, thing: Any) -> Report:
        self._count(len(thing))
        items = [part for pair in thing.items() for part in pair] if isinstance(thing, dict) else list(thing)
        if len(items) == 1:  # an option may be one column, or a list of one
            return self._known(items[0])
        if all(isinstance(item, int | float | str | self._numpy.generic) for item in items):
            items = sorted(items, key=str) if isinstance(thing, set) else items
            return self._column(self._numpy.array(items))
        return {"kind": "object", "whole": digest(*(self._known(item)["whole"] for item in items[:MAX_PARTS]))}

    def _column(self, column: Any) -> Report:
        return self._coded_column(*self._codes_and_traits(column))

    def _coded_column(self, codes: Any, traits: Iterable[str]) -> Report:
        whole, any_order = digest(codes.tobytes()), digest(self._numpy.sort(codes).tobytes())
        return self._data("column", whole, any_order, len(codes), traits)

    def _codes_and_traits(self, column: Any) -> tuple[Any, list[str]]:
        """Each item as 32 bits, so that NumPy can do the rest."""
        numpy, values = self._numpy, self._numpy.asarray(column)
        self._count(len(values))
        if values.dtype.kind in "biuf":
            with numpy.errstate(all="ignore"):
                numbers = values.astype(float).round(9).astype("float32") + 0
            is_missing = numpy.isnan(numbers)
            numbers[is_missing] = numpy.inf
            is_extreme = (numbers == numbers.min(initial=numpy.inf)) | (numbers == numbers.max(initial=-numpy.inf))
            codes, traits = numbers.view("uint32"), {"missing": is_missing.any(), "two_values": is_extreme.all()}
        elif values.dtype.kind in "mM":
            microseconds = values.astype(f"{values.dtype.kind}8[us]").view("uint64")
            codes, traits = (microseconds % _LARGE_PRIME).astype("uint32"), {"missing": numpy.isnat(values).any()}
        else:
            texts = list(map(str, values.tolist()))
            different = {text: zlib.crc32(text.encode(errors="replace")) for text in set(texts)}
            codes = numpy.fromiter(map(different.get, texts), "uint32", len(texts))
            traits = {
                "missing": any(text in different for text in ("nan", "None", "<NA>")),
                "spaces": any(text != text.strip() for text in different),
                "cases": len({text.lower() for text in different}) < len(different),
            }
        return codes, [name for name, holds in traits.items() if holds]

    def _table(self, columns: Mapping[Any, Any], rows: int) -> Report:
        if len(columns) > MAX_COLUMNS:
            raise TooLargeError
        parts, row_codes = {}, self._numpy.zeros(rows, "uint64")
        for name, column in columns.items():
            codes, its_traits = self._codes_and_traits(column)
            parts[name] = self._coded_column(codes, its_traits)
            row_codes = row_codes * _LARGE_PRIME + codes
        whole = digest(*(part["whole"] for part in parts.values()))
        any_order = digest(*sorted(part["any_order"] for part in parts.values()))
        traits = {trait for part in parts.values() for trait in part["traits"]} & {"missing"}
        by_name = {str(name): part["any_order"] for name, part in parts.items()}
        row_codes.sort()
        if rows >= MIN_ROWS and (row_codes[1:] == row_codes[:-1]).any():
            traits.add("repeats")
        return self._data("table", whole, any_order, rows, traits) | {"columns": by_name}

    def _data(self, kind: str, whole: str, any_order: str, rows: int, traits: Iterable[str]) -> Report:
        all_traits = sorted([*traits, *(["long"] if rows >= MIN_ROWS else [])])
        return {
            "kind": kind,
            "whole": whole,
            "any_order": any_order,
            "rows": digest_of_number(rows),
            "traits": all_traits,
        }

    def _count(self, cells: int) -> None:
        self._cells_left -= cells
        if self._cells_left < 0:
            raise TooLargeError
