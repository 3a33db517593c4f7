"""Sends a kernel one step at a time, and holds each step to the limits."""

import asyncio
import time
from collections.abc import Awaitable
from typing import Any, TypeVar

from checker.records.observation import Failure, FailureCause
from checker.run.channels import Channels
from checker.run.meter import Meter
from checker.run.reports import CellReply, Reply, RequestReply

GRACE_SECONDS = 1.0  # to obey an interrupt
LOOK_SECONDS = 0.1  # between two looks at the kernel's memory

_Reply = TypeVar("_Reply", bound=Reply)


class KernelLost(Exception):
    """The kernel cannot go on: it has died, is past a limit, or ignores an interrupt."""

    def __init__(self, cause: FailureCause) -> None:
        self.failure = Failure(cause=cause)


class Supervisor:
    def __init__(self, channels: Channels, meter: Meter) -> None:
        self._channels = channels
        self._meter = meter
        self.step_seconds = 0.0  # how long the latest step took

    async def run_cell(self, code: str, seconds: float) -> CellReply:
        return await self._step(self._channels.run_cell(code), seconds, CellReply)

    async def request(self, content: dict[str, Any], seconds: float) -> RequestReply:
        return await self._step(self._channels.request(content), seconds, RequestReply)

    async def _step(self, sending: Awaitable[str], seconds: float, reply_type: type[_Reply]) -> _Reply:
        self.step_seconds = 0
        running = asyncio.ensure_future(sending)
        is_late = not await self._finishes(running, seconds)
        if is_late:
            self._channels.interrupt()
            if not await self._finishes(running, self.step_seconds + GRACE_SECONDS):
                raise KernelLost("timeout")
        try:
            reply = reply_type.model_validate_json(running.result())
        except Exception:  # the notebook's code has broken or forged the kernel's replies
            raise KernelLost("timeout" if is_late else "crash") from None
        self._check_afterwards(reply)
        if is_late:
            line = reply.failure.line if reply.failure else None
            return reply.model_copy(update={"failure": Failure(cause="timeout", line=line)})
        return reply

    async def _finishes(self, running: "asyncio.Future[str]", seconds: float) -> bool:
        """Waits until the step has ended, or has taken so many seconds in all."""
        while self.step_seconds < seconds:
            began = time.monotonic()
            await asyncio.wait([running], timeout=min(seconds - self.step_seconds, LOOK_SECONDS))
            self.step_seconds += time.monotonic() - began
            if running.done():
                return True
            self._check_meanwhile()
        return False

    def _check_meanwhile(self) -> None:
        if not self._meter.is_alive():
            raise KernelLost("crash")
        if self._meter.over_memory():
            raise KernelLost("memory")
        if self._meter.over_disk():
            raise KernelLost("disk")

    def _check_afterwards(self, reply: Reply) -> None:
        if self._meter.peaked() or any(failure.cause == "memory" for failure in reply.failures):
            raise KernelLost("memory")
        if self._meter.over_disk():
            raise KernelLost("disk")
