"""Sends a kernel one step at a time, and holds each step to the limits."""

import asyncio
from collections.abc import Awaitable
from typing import Any, TypeVar

from checker.errors import Fault
from checker.records.job import Job
from checker.records.observation import Failure, FailureCause
from checker.run import accidents
from checker.run.channels import Channels, Received
from checker.run.clock import Clock
from checker.run.launcher import Kernel
from checker.run.meter import Meter
from checker.run.reports import CellReply, Reply, RequestReply
from checker.run.sharing import NeedsMachine, Patience

GRACE_SECONDS = 1.0  # to obey an interrupt
LOOK_SECONDS = 0.1  # between two looks at the kernel
MAX_WAITING_SECONDS = 600  # that one step may be held up by the machine

_Reply = TypeVar("_Reply", bound=Reply)


class KernelLost(Exception):
    """Through the notebook's doing, the kernel cannot go on: it has died, is past a limit, or ignores an interrupt."""

    def __init__(self, cause: FailureCause) -> None:
        self.failure = Failure(cause=cause)


class Supervisor:
    def __init__(self, channels: Channels, kernel: Kernel, job: Job, patience: Patience | None) -> None:
        """With `patience`, the machine is shared. Then no limit counts, and meeting one raises NeedsMachine."""
        self._channels, self._kernel, self._patience = channels, kernel, patience
        self._may_signal_itself = accidents.sends_signals(job)
        self._meter = Meter(kernel, job.limits.memory_mb)
        self._clock = Clock(self._meter.process, self._may_signal_itself)
        self.longest_step_seconds = 0.0

    @property
    def step_seconds(self) -> float:
        """How much of the student's time the latest step took."""
        return self._clock.seconds

    @property
    def is_on_shared_machine(self) -> bool:
        return self._patience is not None

    async def run_cell(self, code: str, seconds: float) -> CellReply:
        return await self._step(self._channels.run_cell(code), seconds, CellReply)

    async def request(self, content: dict[str, Any], seconds: float) -> RequestReply:
        return await self._step(self._channels.request(content), seconds, RequestReply)

    async def _step(self, sending: Awaitable[Received], seconds: float, reply_type: type[_Reply]) -> _Reply:
        self._clock.restart()
        running = asyncio.ensure_future(sending)
        is_late = not await self._finishes(running, seconds)
        if is_late:
            await self._interrupt(running)
        try:
            reply = reply_type.model_validate_json(running.result().json, context=running.result().buffers)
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

    async def _interrupt(self, running: "asyncio.Future[Received]") -> None:
        if self._patience:
            raise NeedsMachine
        self._channels.interrupt()
        if not await self._finishes(running, self.step_seconds + GRACE_SECONDS):
            raise self._lost("timeout")

    async def _finishes(self, running: "asyncio.Future[Received]", seconds: float) -> bool:
        """Waits until the step has ended, or has taken so many seconds of the student's time."""
        while self.step_seconds < (min(seconds, self._patience.seconds) if self._patience else seconds):
            await asyncio.wait([running], timeout=LOOK_SECONDS)
            if running.done():
                self._clock.finish()
                return True
            self._check_meanwhile()
        return False

    def _check_meanwhile(self) -> None:
        if not self._meter.is_alive():
            accidents.require_own_crash(self._kernel.exit_status(), self._may_signal_itself)
            raise self._lost("crash")
        family = self._meter.family()
        self._clock.look(family, self._meter.server)
        if self._meter.over_memory(family):
            raise self._lost("memory")
        if self._meter.over_disk():
            raise self._lost("disk")
        if self._clock.waited_seconds > MAX_WAITING_SECONDS:
            raise Fault(f"The machine is so busy that a cell waited {MAX_WAITING_SECONDS // 60} minutes for its turn.")
        accidents.require_room(self._kernel.box)

    def _check_afterwards(self, reply: Reply) -> None:
        if self._meter.peaked() or any(failure.cause == "memory" for failure in reply.failures):
            raise self._lost("memory")
        if self._meter.over_disk():
            raise self._lost("disk")
        accidents.require_room(self._kernel.box)
        for failure in reply.failures:
            accidents.require_own_error(failure, self._may_signal_itself)

    def _lost(self, cause: FailureCause) -> Exception:
        return NeedsMachine() if self._patience else KernelLost(cause)
