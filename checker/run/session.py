"""Talks to one kernel through nbclient, and enforces the limits on each step."""

import asyncio
import contextlib
import json
import logging
import time
from collections.abc import AsyncIterator
from typing import Any, Literal

import zmq
import zmq.asyncio
from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_client.session import Session as KernelSession
from nbclient import NotebookClient
from nbformat import NotebookNode

from checker.guest import REQUEST
from checker.records.base import Record
from checker.records.run import Failure, Reading
from checker.run.launcher import Kernel
from checker.run.meter import Meter

GRACE_SECONDS = 1.0  # to obey an interrupt
LOOK_SECONDS = 0.1
MAX_MESSAGE_BYTES = 128 * 2**20


class Report(Record):
    readings: dict[str, Reading] = {}
    failure: Failure | None = None
    skipped: Literal["install", "colab"] | None = None
    modules: tuple[str, ...] = ()


class KernelLost(Exception):
    def __init__(self, cause: Literal["timeout", "memory", "disk", "crash"]) -> None:
        self.failure = Failure(cause=cause)


class _Client(NotebookClient):
    async def _async_poll_output_msg(self, *args: object) -> None:
        """Our kernel publishes no output, so there is none to wait for."""


class _Messages(KernelSession):
    def deserialize(self, msg_list: Any, content: bool = True, copy: bool = True) -> dict[str, Any]:
        """A signature proves nothing about a kernel that runs a student's code, and dates are slow to parse."""
        header, parent, _, body = map(json.loads, msg_list[1:5])
        return {"msg_type": header["msg_type"], "header": header, "parent_header": parent, "content": body}


class Session:
    def __init__(self, channels: AsyncKernelClient, kernel: Kernel, memory_mb: int) -> None:
        self.channels = channels
        self.meter = Meter(kernel, memory_mb)
        self.reply = ""
        log = logging.Logger("nbclient", logging.CRITICAL)
        self.client = _Client(NotebookNode(cells=[None]), allow_errors=True, record_timing=False, log=log)
        self.client.kc = channels
        self.client.on_cell_executed = self._keep_reply

    def _keep_reply(self, execute_reply: dict[str, Any], **_: object) -> None:
        self.reply = execute_reply["content"].get("report", "")

    async def ask(self, seconds: float, **request: object) -> Report:
        return await self.execute(REQUEST + json.dumps(request), seconds)

    async def execute(self, code: str, seconds: float) -> Report:
        """Run one cell. Raises KernelLost if the kernel cannot go on."""
        cell = NotebookNode(cell_type="code", source=code, metadata=NotebookNode())
        running = asyncio.ensure_future(self.client.async_execute_cell(cell, 0))
        late = not await self._finishes(running, seconds)
        if late:
            self.channels.control_channel.send(self.channels.session.msg("interrupt_request", {}))
            if not await self._finishes(running, GRACE_SECONDS):
                raise KernelLost("timeout")
        try:
            running.result()
            report = Report.model_validate_json(self.reply)
        except Exception:  # the notebook's code has broken or forged the kernel's replies
            raise KernelLost("timeout" if late else "crash") from None
        failures = [report.failure, *(reading.failure for reading in report.readings.values())]
        if self.meter.peaked() or any(failure and failure.cause == "memory" for failure in failures):
            raise KernelLost("memory")
        if self.meter.over_disk():
            raise KernelLost("disk")
        if late:
            line = report.failure.line if report.failure else None
            return report.model_copy(update={"failure": Failure(cause="timeout", line=line)})
        return report

    async def _finishes(self, running: "asyncio.Future[Any]", seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if (await asyncio.wait([running], timeout=min(left, LOOK_SECONDS)))[0]:
                return True
            if not self.meter.is_alive():
                raise KernelLost("crash")
            if self.meter.over_memory():
                raise KernelLost("memory")
            if self.meter.over_disk():
                raise KernelLost("disk")
        return False


class _Channels(AsyncKernelClient):
    async def is_alive(self) -> bool:
        return True  # the Meter knows better than a heartbeat


@contextlib.asynccontextmanager
async def connect(kernel: Kernel, memory_mb: int) -> AsyncIterator[Session]:
    context = zmq.asyncio.Context()
    context.setsockopt(zmq.MAXMSGSIZE, MAX_MESSAGE_BYTES)
    context.setsockopt(zmq.RCVHWM, 4)
    channels = _Channels(context=context, session=_Messages())
    try:
        channels.load_connection_info(kernel.connection)
        channels.allow_stdin = False
        yield Session(channels, kernel, memory_mb)
    finally:
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        context.destroy(linger=0)
