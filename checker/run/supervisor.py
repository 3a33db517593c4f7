"""Sends a kernel one step at a time, through jupyter_client, and holds each step to the limits."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable
from enum import Enum, auto
from typing import Any, TypeVar

import zmq
import zmq.asyncio
from jupyter_client.asynchronous.client import AsyncKernelClient

from checker.errors import Fault
from checker.kernel import REQUEST
from checker.kernel.observation import Failure, FailureCause
from checker.kernel.reports import in_frames
from checker.run import limits
from checker.run.job import Job
from checker.run.launcher import Kernel
from checker.run.recorder import CellReply, Reply, RequestReply
from checker.values.buffers_in_json import Store

QUICK_STEP_SECONDS = 2.0
GRACE_SECONDS = 1.0  # to obey an interrupt
LOOK_SECONDS = 0.1  # between two looks at the kernel
MAX_WAITING_SECONDS = 600  # that one step may be held up by the machine
MAX_MESSAGE_BYTES = 128 * 2**20

_Reply = TypeVar("_Reply", bound=Reply)
_Received = tuple[str, Store | None]  # a kernel's report as JSON, still unchecked, and its buffers


class Way(Enum):
    """How a notebook runs. Beside others, the only limit that counts is the time that one thread has computed."""

    QUICK = auto()  # beside others, with several steps in a message; none may take more than QUICK_STEP_SECONDS
    BESIDE_OTHERS = auto()
    ALONE = auto()


class KernelLost(Exception):
    """Through the notebook's doing, the kernel cannot go on: it has died, is past a limit, or ignores an interrupt."""

    def __init__(self, cause: FailureCause) -> None:
        self.failure = Failure(cause=cause)


class MustRunAlone(Exception):
    """A run met trouble that may be the doing of those beside it."""


class NotQuick(Exception):
    """One of several steps in a message is slow. It takes a run with a message for each to tell which."""


class Supervisor:
    """Sends cells and requests to one kernel, and watches the kernel until each is answered."""

    def __init__(self, client: AsyncKernelClient, kernel: Kernel, job: Job, way: Way) -> None:
        self._client, self._kernel, self.way = client, kernel, way
        self._may_signal_itself = limits.sends_signals(job)
        self._meter = limits.Meter(kernel, job.limits.memory_mb)
        self._clock = limits.Clock(self._meter.process, self._may_signal_itself)
        self.longest_step_seconds = 0.0

    @property
    def step_seconds(self) -> float:
        """How much of the student's time the latest step took."""
        return self._clock.seconds

    async def run_cell(self, code: str, seconds: float) -> CellReply:
        return await self._step(self._send("execute_request", {"code": code, "silent": False}), seconds, CellReply)

    async def request(self, content: dict[str, Any], seconds: float) -> RequestReply:
        return await self._step(self._send(REQUEST, content), seconds, RequestReply)

    async def _send(self, kind: str, content: dict[str, Any]) -> _Received:
        self._client.shell_channel.send(self._client.session.msg(kind, content))
        reply = await self._client.get_shell_msg()
        return str(reply["content"]["report"]), in_frames([bytes(view.obj) for view in reply["buffers"]])

    async def _step(self, sending: Awaitable[_Received], seconds: float, reply_type: type[_Reply]) -> _Reply:
        """Waits for the checked reply to one message. A step that takes longer than `seconds` is interrupted."""
        self._clock.restart()
        running = asyncio.ensure_future(sending)
        is_late = not await self._finishes(
            running, min(seconds, QUICK_STEP_SECONDS) if self.way is Way.QUICK else seconds
        )
        if is_late:
            if self.way is not Way.ALONE and not (self._clock.has_computed and self._meter.has_one_worker()):
                raise MustRunAlone  # it may have waited for another notebook, or for a second core
            if self.way is Way.QUICK:
                raise NotQuick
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
        while self.step_seconds < seconds:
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
        return KernelLost(cause) if self.way is Way.ALONE or cause == "timeout" else MustRunAlone()


@contextlib.asynccontextmanager
async def connect(kernel: Kernel) -> AsyncIterator[AsyncKernelClient]:
    """A client for the kernel, which takes no larger or more messages than the grader can hold."""
    context = zmq.asyncio.Context()
    context.setsockopt(zmq.MAXMSGSIZE, MAX_MESSAGE_BYTES)
    context.setsockopt(zmq.RCVHWM, 4)
    client = AsyncKernelClient(context=context)
    try:
        client.load_connection_info(kernel.connection)
        yield client
    finally:
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        context.destroy(linger=0)
