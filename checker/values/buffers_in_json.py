"""Writes buffers as JSON, and reads them back. A kernel can send anything, so each type and size is checked."""

import base64
from collections.abc import Callable
from typing import Any, NamedTuple, get_args

from checker.values import Buffered, BufferForm, Node, Value


class Store(NamedTuple):
    """As the context of reading or writing JSON, this keeps the bytes elsewhere, and only their names in the JSON."""

    keep: Callable[[bytes], str]
    fetch: Callable[[str], bytes]


_IN_THE_TEXT = Store(lambda data: base64.b64encode(data).decode(), base64.b64decode)


def to_json(items: Buffered, store: Store | None = None) -> dict[str, Any]:
    from checker.values.buffers import Rows

    keep = (store or _IN_THE_TEXT).keep
    columns = [
        {"form": column.form, "data": keep(column.array.tobytes()), "values": list(map(_flat, column.values))}
        for column in items.columns
    ]
    return {"columns": columns, "row_type": items.row_type if isinstance(items, Rows) else None}


def _from_json(fields: dict[str, Any], store: Store | None) -> Buffered:
    import numpy

    from checker.values.buffers import DTYPES, Column, Rows, is_in_calendar, is_too_large

    columns = []
    for column in fields["columns"]:
        form, data = column["form"], (store or _IN_THE_TEXT).fetch(column["data"])
        array = numpy.frombuffer(data, "u1") != 0 if form == "bool" else numpy.frombuffer(data, DTYPES[form])
        values = tuple(map(_unflattened, column["values"]))
        if form == "coded" and ((array < 0) | (array >= len(values))).any():
            raise ValueError("each code needs a value")
        if form == "date" and not is_in_calendar(array):
            raise ValueError("each date needs a year of four digits")
        columns.append(Column(form, array, values if form == "coded" else ()))

    if len(set(map(len, columns))) != 1 or not columns[0] or (fields["row_type"] is None and len(columns) > 1):
        raise ValueError("each row needs one item from each column")
    if is_too_large(columns):
        raise ValueError("it is too large")
    return columns[0] if fields["row_type"] is None else Rows(columns, fields["row_type"])


def _flat(value: Value) -> object:
    return [value.type, *value.items] if isinstance(value, Node) else value


def _unflattened(value: Value | list[Value]) -> Value:
    return Node("special", tuple(value[1:]), type=str(value[0])) if isinstance(value, list) else value


def schema() -> Any:
    """Tells pydantic how to check, read and write a Buffered."""
    from pydantic_core import core_schema as of

    plain: list[Any] = [of.str_schema(), of.bool_schema(), of.int_schema(), of.float_schema(), of.none_schema()]
    special = of.list_schema(of.union_schema(plain), min_length=1, max_length=3)
    column = {
        "form": of.typed_dict_field(of.literal_schema(list(get_args(BufferForm)))),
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
