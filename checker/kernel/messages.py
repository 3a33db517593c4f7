"""Writes a kernel's report as JSON. The buffers of large values travel beside that, as frames of the same message."""

import json
from functools import partial

from checker.kernel import Report
from checker.values import Buffered, Node
from checker.values.buffers_in_json import Store, to_json


def as_json(report: Report, store: Store | None = None) -> str:
    """The report as text. With a `store`, the buffers of its large values go there."""
    return json.dumps(report, default=partial(_fields_of, store))


def _fields_of(store: Store | None, part: Node | Buffered) -> Report:
    """What stands for a part of a value in JSON. A Node is written without its empty fields."""
    return (
        to_json(part, store) if isinstance(part, Buffered) else {name: own for name, own in vars(part).items() if own}
    )


def in_frames(frames: list[bytes]) -> Store:
    """A store that keeps buffers in this list, and names them by their position. Each can be fetched only once."""

    def keep(data: bytes) -> str:
        frames.append(data)
        return str(len(frames) - 1)

    def fetch(name: str) -> bytes:
        data, frames[int(name)] = frames[int(name)], b""
        return data

    return Store(keep, fetch)
