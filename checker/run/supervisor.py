"""Counts the time that is the student's: their code computes, or it sleeps or waits by its own choice.

Time in which it is ready to run and has no core, waits for the disk, or is stopped, is not theirs. Nor is time in
which the grader itself was stopped. In such stretches, only the processor time that the code really got counts.

Watches a kernel's use of memory and disk from outside.

Sends a kernel one step at a time, and holds each step to the limits.
"""

import asyncio
import contextlib
import os
import re
import sys
import time
from collections.abc import Awaitable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import psutil

from checker.errors import Fault
from checker.kernel.observation import Failure, FailureCause
from checker.run import accidents
from checker.run.channels import Channels, Received
from checker.run.job import Job
from checker.run.launcher import Kernel
from checker.run.recorder import CellReply, Reply, RequestReply
from checker.run.sharing import NeedsMachine, Patience

LONGEST_GAP_SECONDS = 1.0  # between two looks; after a longer one, the grader was stopped or starved
_BUSY_PERCENT = 90
_HELD_UP_ON_LINUX = (b"R", b"D")  # ready to run, or waiting for the disk


class Clock:
    def __init__(self, kernel: psutil.Process, may_stop_itself: bool) -> None:
        self._kernel = kernel
        self._may_stop_itself = may_stop_itself
        self._processor_seconds: dict[int, float] = {}  # by process, at the last look
        self._processor_time_used([kernel])
        self.restart()

    def restart(self) -> None:
        """Call this as a step begins."""
        self.seconds = 0.0  # the student's
        self.waited_seconds = 0.0  # the rest, as far as we were there to see it
        self._last_look = time.monotonic()

    def look(self, family: Sequence[psutil.Process], server: psutil.Process) -> None:
        """Call this many times a second. `family` is the kernel with all that it has started."""
        passed, used = self._time_passed(), self._processor_time_used(family)
        if passed > LONGEST_GAP_SECONDS:
            self.seconds += min(passed, used)
        elif self._is_held_up(family, server):
            self.seconds += min(passed, used)
            self.waited_seconds += max(passed - used, 0)
        else:
            self.seconds += passed

    def finish(self) -> None:
        """Call this as a step ends. Since the last look, there is only its processor time to go by."""
        self.seconds += min(self._time_passed(), self._processor_time_used([self._kernel]))

    def _time_passed(self) -> float:
        before, self._last_look = self._last_look, time.monotonic()
        return self._last_look - before

    def _processor_time_used(self, processes: Sequence[psutil.Process]) -> float:
        used = 0.0
        for process in processes:
            with contextlib.suppress(psutil.Error):
                times = process.cpu_times()
                total = times.user + times.system + times.children_user + times.children_system
                used += max(total - self._processor_seconds.get(process.pid, 0), 0)
                self._processor_seconds[process.pid] = total
        return used

    def _is_held_up(self, family: Sequence[psutil.Process], server: psutil.Process) -> bool:
        # A confined kernel needs the server's consent to start a thread, so a stopped server holds it up too.
        if not self._may_stop_itself and any(map(_is_stopped, (*family, server))):
            return True
        if sys.platform == "linux":
            return any(map(_has_waiting_thread, family))
        return is_machine_busy()


def _is_stopped(process: psutil.Process) -> bool:
    try:
        return process.status() == psutil.STATUS_STOPPED
    except psutil.Error:
        return False


def _has_waiting_thread(process: psutil.Process) -> bool:
    with contextlib.suppress(OSError):
        for thread in Path(f"/proc/{process.pid}/task").iterdir():
            if (thread / "stat").read_bytes().rpartition(b") ")[2].startswith(_HELD_UP_ON_LINUX):
                return True
    return False


def is_machine_busy() -> bool:
    """Other systems do not tell whether a thread is waiting for a core. It may be, if no core has been idle."""
    return psutil.cpu_percent() > _BUSY_PERCENT


MAX_FOLDER_BYTES = 2 * 2**30
DISK_SECONDS = 0.5
_BYTES_PER_ENTRY = 2**14  # so that a flood of empty files counts too


class Meter:
    def __init__(self, kernel: Kernel, memory_mb: int) -> None:
        self.process = psutil.Process(kernel.pid)
        self.server = psutil.Process(kernel.server)
        self._parent = psutil.Process(kernel.parent)
        if kernel.parent not in (self.process.pid, self.process.ppid()):
            raise psutil.NoSuchProcess(kernel.pid)  # the kernel is gone, and another process has its id
        self.box = kernel.box
        self.next_disk_look = time.monotonic() + DISK_SECONDS
        self.limit = memory_mb * 2**20
        if sys.platform == "linux":
            # A backstop between two looks. It counts reserved memory too, so it is set well above the limit.
            cap = self.process.memory_info().data + 2 * self.limit + 2**29
            with contextlib.suppress(psutil.AccessDenied):  # a lower one is in force already
                self.process.rlimit(psutil.RLIMIT_DATA, (cap, cap))

    def is_alive(self) -> bool:
        try:
            return self.process.is_running() and self.process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False

    def peaked(self) -> bool:
        """Whether the kernel itself has been past the limit, however briefly."""
        with contextlib.suppress(OSError, psutil.Error):
            if sys.platform == "linux":
                peak = re.search(rb"\nVmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_bytes())
                return peak is not None and int(peak[1]) * 1024 > self.limit
            return self.process.memory_info().rss > self.limit
        return False

    def family(self) -> list[psutil.Process]:
        """The kernel, and every process that it has started."""
        if _children_of(self._parent.pid) == [self.process.pid] and _children_of(self.process.pid) == []:
            return [self.process]  # as a rule it is alone, and psutil would read about every process on the machine
        try:
            return list({self.process, *self._parent.children(recursive=True)})
        except psutil.Error:
            return [self.process]

    def over_memory(self, family: list[psutil.Process]) -> bool:
        """The quick measure may be too high, so it is confirmed by the exact one."""
        return all(sum(_memory(process, exact) for process in family) > self.limit for exact in (False, True))

    def over_disk(self) -> bool:
        if time.monotonic() < self.next_disk_look:
            return False
        self.next_disk_look = time.monotonic() + DISK_SECONDS
        total, pending = 0, [str(self.box)]
        while pending and total <= MAX_FOLDER_BYTES:
            with contextlib.suppress(OSError), os.scandir(pending.pop()) as entries:
                for entry in entries:
                    total += _BYTES_PER_ENTRY + entry.stat(follow_symlinks=False).st_size
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        return total > MAX_FOLDER_BYTES


def _children_of(pid: int) -> list[int] | None:
    """None where the system does not list them."""
    try:
        lists = [(thread / "children").read_bytes() for thread in Path(f"/proc/{pid}/task").iterdir()]
    except OSError:
        return None
    return [int(child) for listed in lists for child in listed.split()]


def _memory(process: psutil.Process, exact: bool) -> int:
    """The exact figure shares out the pages that forks have in common, and is slow."""
    with contextlib.suppress(psutil.Error):
        if exact and sys.platform == "linux":
            with contextlib.suppress(psutil.AccessDenied):
                return int(process.memory_full_info().pss)
        return int(process.memory_info().rss)
    return 0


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
