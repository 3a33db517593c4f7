"""The messages between the grader and a kernel."""

import hmac
import json
from functools import partial
from typing import Any

from jupyter_client._version import protocol_version
from jupyter_client.session import Session
from typing_extensions import override

from checker.kernel import Report
from checker.values import Buffered, Node
from checker.values.buffers_in_json import Store, to_json


class QuickSession(Session):
    """It leaves out the dates that nobody here reads, which take longer than a short cell."""

    is_trusting = False  # whether to read a message whatever its signature

    @override
    def msg_header(self, msg_type: str) -> dict[str, Any]:
        return {"msg_id": self.msg_id, "msg_type": msg_type, "session": self.session, "version": protocol_version}

    @override
    def deserialize(self, msg_list: Any, content: bool = True, copy: bool = True) -> dict[str, Any]:
        signature, *parts = map(bytes, msg_list[:5])
        if not self.is_trusting and not hmac.compare_digest(signature, self.sign(parts)):
            raise ValueError("The message is not from the grader.")
        header, parent, metadata, body = map(json.loads, parts)
        known = {"header": header, "parent_header": parent, "metadata": metadata, "content": body}
        return known | {"msg_id": header["msg_id"], "msg_type": header["msg_type"], "buffers": msg_list[5:]}


def in_frames(frames: list[bytes]) -> Store:
    """Buffers travel beside a reply's JSON, which names them by their position. Each can be used only once."""

    def keep(data: bytes) -> str:
        frames.append(data)
        return str(len(frames) - 1)

    def fetch(name: str) -> bytes:
        data, frames[int(name)] = frames[int(name)], b""
        return data

    return Store(keep, fetch)


def as_json(report: Report, store: Store | None = None) -> str:
    return json.dumps(report, default=partial(_fields_of, store))


def _fields_of(store: Store | None, part: Node | Buffered) -> Report:
    """A Node is written without its empty fields."""
    return (
        to_json(part, store) if isinstance(part, Buffered) else {name: own for name, own in vars(part).items() if own}
    )
