"""Jupyter's messages, without the dates that nobody here reads. Those take longer than a short cell."""

import hmac
import json
from typing import Any

from jupyter_client._version import protocol_version
from jupyter_client.session import Session
from typing_extensions import override


class QuickSession(Session):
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
        known = {"header": header, "parent_header": parent, "metadata": metadata, "content": body, "buffers": []}
        return known | {"msg_id": header["msg_id"], "msg_type": header["msg_type"]}
