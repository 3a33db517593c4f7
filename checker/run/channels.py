"""The connection to a kernel, through jupyter_client and nbclient, cut down for speed."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

import zmq
import zmq.asyncio
from jupyter_client.asynchronous.client import AsyncKernelClient
from nbclient import NotebookClient
from nbformat import NotebookNode
from typing_extensions import override

from checker.kernel import REQUEST
from checker.kernel.messages import QuickSession, in_frames
from checker.run.launcher import Kernel
from checker.values.buffers_in_json import Store

MAX_MESSAGE_BYTES = 128 * 2**20


class _SilentNotebookClient(NotebookClient):
    @override
    async def _async_poll_output_msg(self, *args: object) -> None:
        """Our kernel publishes no output, so there is none to wait for."""


class _TrustingSession(QuickSession):
    is_trusting = True  # a signature proves nothing about a kernel that runs a student's code


class _KernelClient(AsyncKernelClient):
    @override
    async def is_alive(self) -> bool:
        return True  # the Meter knows better than a heartbeat


class Received(NamedTuple):
    """A kernel's report, still unchecked."""

    json: str
    buffers: Store | None = None


class Channels:
    def __init__(self, client: AsyncKernelClient) -> None:
        self._client = client
        self._report = ""
        log = logging.Logger("nbclient", logging.CRITICAL)
        notebook = NotebookNode(cells=[None])
        self._notebook_client = _SilentNotebookClient(notebook, allow_errors=True, record_timing=False, log=log)
        self._notebook_client.kc = client
        self._notebook_client.on_cell_executed = self._keep_report

    async def run_cell(self, code: str) -> Received:
        cell = NotebookNode(cell_type="code", source=code, metadata=NotebookNode())
        await self._notebook_client.async_execute_cell(cell, 0)
        return Received(self._report)

    async def request(self, content: dict[str, Any]) -> Received:
        self._client.shell_channel.send(self._client.session.msg(REQUEST, content))
        reply = await self._client.get_shell_msg()
        return Received(str(reply["content"]["report"]), in_frames(reply["buffers"]))

    def interrupt(self) -> None:
        self._client.control_channel.send(self._client.session.msg("interrupt_request", {}))

    def _keep_report(self, execute_reply: dict[str, Any], **_: object) -> None:
        self._report = execute_reply["content"].get("report", "")


@contextlib.asynccontextmanager
async def connect(kernel: Kernel) -> AsyncIterator[Channels]:
    context = zmq.asyncio.Context()
    context.setsockopt(zmq.MAXMSGSIZE, MAX_MESSAGE_BYTES)
    context.setsockopt(zmq.RCVHWM, 4)
    client = _KernelClient(context=context, session=_TrustingSession())
    try:
        client.load_connection_info(kernel.connection)
        client.allow_stdin = False
        yield Channels(client)
    finally:
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        context.destroy(linger=0)
