"""Sends a kernel one step at a time, through nbclient and jupyter_client, and holds each step to the limits."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, TypeVar

import zmq
import zmq.asyncio
from jupyter_client.asynchronous.client import AsyncKernelClient
from nbclient import NotebookClient
from nbformat import NotebookNode
from typing_extensions import override

from checker.errors import Fault
from checker.kernel import REQUEST
from checker.kernel.observation import Failure, FailureCause
from checker.kernel.reports import in_frames
from checker.run import limits
from checker.run.job import Job
from checker.run.launcher import Kernel
from checker.run.recorder import CellReply, Reply, RequestReply
from checker.values.buffers_in_json import Store

GRACE_SECONDS = 1.0  # to obey an interrupt
LOOK_SECONDS = 0.1  # between two looks at the kernel
MAX_WAITING_SECONDS = 600  # that one step may be held up by the machine
MAX_MESSAGE_BYTES = 128 * 2**20

_Reply = TypeVar("_Reply", bound=Reply)
_Received = tuple[str, Store | None]  # a kernel's report as JSON, still unchecked, and its buffers
# Where the machine is shared: how many seconds a step may take at present, before its notebook must run alone.
SharedLimit = Callable[[], float]


class KernelLost(Exception):
    """Through the notebook's doing, the kernel cannot go on: it has died, is past a limit, or ignores an interrupt."""

    def __init__(self, cause: FailureCause) -> None:
        self.failure = Failure(cause=cause)


class MustRunAlone(Exception):
    """A run that shared the machine was slow, met a limit or crashed. It must be made again, alone."""


class Supervisor:
    """Sends cells and requests to one kernel, and watches the kernel until each is answered."""

    def __init__(self, client: AsyncKernelClient, kernel: Kernel, job: Job, shared_limit: SharedLimit | None) -> None:
        """With a `shared_limit`, the machine is shared. Then no limit counts, and meeting one raises MustRunAlone."""
        self._client, self._kernel, self._shared_limit = client, kernel, shared_limit
        self._notebook_client = _SilentNotebookClient(client)
        self._may_signal_itself = limits.sends_signals(job)
        self._meter = limits.Meter(kernel, job.limits.memory_mb)
        self._clock = limits.Clock(self._meter.process, self._may_signal_itself)
        self.longest_step_seconds = 0.0

    @property
    def step_seconds(self) -> float:
        """How much of the student's time the latest step took."""
        return self._clock.seconds

    @property
    def is_on_shared_machine(self) -> bool:
        return self._shared_limit is not None

    async def run_cell(self, code: str, seconds: float) -> CellReply:
        return await self._step(self._notebook_client.run_cell(code), seconds, CellReply)

    async def request(self, content: dict[str, Any], seconds: float) -> RequestReply:
        return await self._step(self._send(content), seconds, RequestReply)

    async def _send(self, content: dict[str, Any]) -> _Received:
        self._client.shell_channel.send(self._client.session.msg(REQUEST, content))
        reply = await self._client.get_shell_msg()
        return str(reply["content"]["report"]), in_frames([bytes(view.obj) for view in reply["buffers"]])

    async def _step(self, sending: Awaitable[_Received], seconds: float, reply_type: type[_Reply]) -> _Reply:
        """Waits for the checked reply to one message. A step that takes longer than `seconds` is interrupted."""
        self._clock.restart()
        running = asyncio.ensure_future(sending)
        is_late = not await self._finishes(running, seconds)
        if is_late:
            if self.is_on_shared_machine:
                raise MustRunAlone
            self._client.control_channel.send(self._client.session.msg("interrupt_request", {}))
            if not await self._finishes(running, self.step_seconds + GRACE_SECONDS):
                raise self._lost("timeout")
        try:
            report, buffers = running.result()
            reply = reply_type.model_validate_json(report, context=buffers)
        except Exception:  # the notebook's code has broken or forged the kernel's replies
            raise self._lost("timeout" if is_late else "crash") from None
        if is_late:
            interrupt = next(iter(reply.failures), Failure(cause="timeout"))
            reply = reply.cut_short(
                Failure(cause="timeout", line=reply.failure and reply.failure.line, frames=interrupt.frames)
            )
        self._check_afterwards(reply)
        self.longest_step_seconds = max(self.longest_step_seconds, self.step_seconds)
        return reply

    async def _finishes(self, running: "asyncio.Future[_Received]", seconds: float) -> bool:
        """Waits until the step has ended, or has taken so many seconds of the student's time."""
        while self.step_seconds < (min(seconds, self._shared_limit()) if self._shared_limit else seconds):
            await asyncio.wait([running], timeout=LOOK_SECONDS)
            if running.done():
                self._clock.finish()
                return True
            self._check_meanwhile()
        return False

    def _check_meanwhile(self) -> None:
        if not self._meter.is_alive():
            limits.require_own_crash(self._kernel.exit_status(), self._may_signal_itself)
            raise self._lost("crash")
        family = self._meter.family()
        self._clock.look(family, self._meter.server)
        if self._meter.over_memory(family):
            raise self._lost("memory")
        if self._meter.over_disk():
            raise self._lost("disk")
        if self._clock.waited_seconds > MAX_WAITING_SECONDS:
            raise Fault(f"The machine is so busy that a cell waited {MAX_WAITING_SECONDS // 60} minutes for its turn.")
        limits.require_room(self._kernel.box)

    def _check_afterwards(self, reply: Reply) -> None:
        if self._meter.peaked() or any(failure.cause == "memory" for failure in reply.failures):
            raise self._lost("memory")
        if self._meter.over_disk():
            raise self._lost("disk")
        limits.require_room(self._kernel.box)
        for failure in reply.failures:
            limits.require_own_error(failure, self._may_signal_itself)

    def _lost(self, cause: FailureCause) -> Exception:
        return MustRunAlone() if self.is_on_shared_machine else KernelLost(cause)


@contextlib.asynccontextmanager
async def connect(kernel: Kernel) -> AsyncIterator[AsyncKernelClient]:
    """A client for the kernel, which takes no larger or more messages than the grader can hold."""
    context = zmq.asyncio.Context()
    context.setsockopt(zmq.MAXMSGSIZE, MAX_MESSAGE_BYTES)
    context.setsockopt(zmq.RCVHWM, 4)
    client = _KernelClient(context=context)
    try:
        client.load_connection_info(kernel.connection)
        client.allow_stdin = False
        yield client
    finally:
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        context.destroy(linger=0)


class _KernelClient(AsyncKernelClient):
    @override
    async def is_alive(self) -> bool:
        return True  # the Meter knows better than a heartbeat


class _SilentNotebookClient(NotebookClient):
    """Runs one cell at a time, and takes its report from the kernel's reply."""

    @override
    def __init__(self, client: AsyncKernelClient) -> None:
        log = logging.Logger("nbclient", logging.CRITICAL)
        super().__init__(NotebookNode(cells=[None]), allow_errors=True, record_timing=False, log=log)
        self.kc = client

    async def run_cell(self, code: str) -> _Received:
        replies = []
        self.on_cell_executed = lambda execute_reply, **_: replies.append(execute_reply)
        await self.async_execute_cell(NotebookNode(cell_type="code", source=code, metadata=NotebookNode()), 0)
        return replies[0]["content"]["report"], None

    @override
    async def _async_poll_output_msg(self, *args: object) -> None:
        """Our kernel publishes no output, so there is none to wait for."""
