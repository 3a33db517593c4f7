"""Buffers as JSON. A kernel can send anything, so nothing is believed: the types are ours, and each size is checked."""

import base64
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

from checker.values import Buffered, Node, Value

if TYPE_CHECKING:
    from checker.values.buffers import Column

Form = Literal["float", "int", "bool", "date", "coded"]
MAX_CELLS = 2_000_000
MAX_CHARACTERS = 100_000_000  # in all cells together, so that one long text cannot stand for a million


class Store(NamedTuple):
    """As the context of reading or writing JSON, this keeps the bytes elsewhere, and only their names in the JSON."""

    keep: Callable[[bytes], str]
    fetch: Callable[[str], bytes]


_IN_THE_TEXT = Store(lambda data: base64.b64encode(data).decode(), base64.b64decode)


def to_json(items: Buffered, store: Store | None = None) -> dict[str, Any]:
    from checker.values.buffers import Rows, columns_of

    keep = (store or _IN_THE_TEXT).keep
    columns = [
        {"form": column.form, "data": keep(column.array.tobytes()), "values": list(map(_flat, column.values))}
        for column in columns_of(items)
    ]
    return {"columns": columns, "row_type": items.row_type if isinstance(items, Rows) else None}


def _flat(value: Value) -> object:
    return [value.type, *value.items] if isinstance(value, Node) else value


def _unflattened(value: Value | list[Value]) -> Value:
    return Node("special", tuple(value[1:]), type=str(value[0])) if isinstance(value, list) else value


def _from_json(fields: dict[str, Any], store: Store | None) -> Buffered:
    from checker.values.buffers import Rows

    columns = [_column(column, store or _IN_THE_TEXT) for column in fields["columns"]]
    if len(set(map(len, columns))) != 1 or not columns[0] or (fields["row_type"] is None and len(columns) > 1):
        raise ValueError("each row needs one item from each column")
    if sum(map(len, columns)) > MAX_CELLS or sum(map(count_characters, columns)) > MAX_CHARACTERS:
        raise ValueError("it is too large")
    return columns[0] if fields["row_type"] is None else Rows(columns, fields["row_type"])


def _column(fields: dict[str, Any], store: Store) -> "Column":
    import numpy

    from checker.values.buffers import DTYPES, Column, is_in_calendar

    form, data = fields["form"], store.fetch(fields["data"])
    array = numpy.frombuffer(data, "u1") != 0 if form == "bool" else numpy.frombuffer(data, DTYPES[form])
    values = tuple(map(_unflattened, fields["values"]))
    if form == "coded" and ((array < 0) | (array >= len(values))).any():
        raise ValueError("each code needs a value")
    if form == "date" and not is_in_calendar(array):
        raise ValueError("each date needs a year of four digits")
    return Column(form, array, values if form == "coded" else ())


def count_characters(column: "Column") -> int:
    import numpy

    if column.form != "coded":
        return 0
    lengths = [len(value if isinstance(value, str) else repr(value)) for value in column.values]
    return int(numpy.array(lengths, "i8")[column.array].sum())


def schema() -> Any:
    from pydantic_core import core_schema as of

    plain: list[Any] = [of.str_schema(), of.bool_schema(), of.int_schema(), of.float_schema(), of.none_schema()]
    special = of.list_schema(of.union_schema(plain), min_length=1, max_length=3)
    column = {
        "form": of.typed_dict_field(of.literal_schema(list(get_args(Form)))),
        "data": of.typed_dict_field(of.str_schema()),
        "values": of.typed_dict_field(of.list_schema(of.union_schema([*plain, special]))),
    }
    whole = {
        "columns": of.typed_dict_field(of.list_schema(of.typed_dict_schema(column))),
        "row_type": of.typed_dict_field(of.nullable_schema(of.literal_schema(["", "list", "tuple"]))),
    }
    return of.json_or_python_schema(
        of.with_info_after_validator_function(lambda v, info: _from_json(v, info.context), of.typed_dict_schema(whole)),
        of.is_instance_schema(Buffered),
        serialization=of.plain_serializer_function_ser_schema(lambda v, info: to_json(v, info.context), info_arg=True),
    )
