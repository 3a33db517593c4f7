"""Linux: forks one kernel at a time, and ends all that it started. It never reads a submission."""

import contextlib
import json
import os
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import psutil

from checker.guest import box, linux, sandbox
from checker.guest.gate import Gate
from checker.guest.kernel import ReportingKernel

Reply = Callable[[dict[str, Any]], None]


def serve(kernel: ReportingKernel, root: Path, policy: dict[str, Any] | None, orders: int, reply: Reply) -> None:
    """A byte on `orders` asks for the next kernel. When that pipe closes, even by the grader's death, all ends."""
    linux.prctl(linux.SET_CHILD_SUBREAPER, 1)  # orphans come to us, so none can slip away
    confinement = sandbox.Confinement(**policy) if policy else None
    wanted = True
    try:
        while wanted:
            box.renew(root / "box")
            ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            pid = os.fork()
            if pid == 0:
                _become_kernel(kernel, root / "box", confinement, theirs)
            theirs.close()
            try:
                wanted = _supervise(ours, orders, reply)
            finally:
                ours.close()
                _end_all(pid)
    finally:
        box.remove(root)
    os._exit(0)


def _become_kernel(
    kernel: ReportingKernel, folder: Path, confinement: sandbox.Confinement | None, server: socket.socket
) -> NoReturn:
    try:
        os.setsid()
        linux.prctl(linux.SET_PDEATHSIG, signal.SIGKILL)
        for link in list(Path("/proc/self/fd").iterdir()):
            if int(link.name) > 2 and link.is_fifo():  # the server's own pipes
                os.close(int(link.name))
        if random := sys.modules.get("numpy.random"):
            random.seed()  # or every kernel would draw the same numbers, and a missing seed would not show
        if confinement:
            listener = confinement.apply(folder)
            socket.send_fds(server, [b"gate"], [listener])
            os.close(listener)

        def announce(connection: dict[str, Any]) -> None:
            os.dup2(1, 2)
            isolation = confinement.applied if confinement else []
            server.send(json.dumps({"connection": connection, "pid": os.getpid(), "isolation": isolation}).encode())
            server.close()

        kernel.serve(folder, True, announce)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _supervise(kernel: socket.socket, orders: int, reply: Reply) -> bool:
    """Serves one kernel until the grader is done with it. Returns whether the grader wants another."""
    gate = None
    poller = select.poll()
    poller.register(orders, select.POLLIN)
    poller.register(kernel, select.POLLIN)
    try:
        while True:
            descriptor, event = poller.poll()[0]
            if descriptor == orders:
                return bool(os.read(orders, 1))
            if gate and descriptor == gate.listener:
                _answer_gate(gate, event, poller)
                continue
            # A starting kernel sends its gate if it is confined, and then says how to connect to it.
            message, descriptors, _, _ = socket.recv_fds(kernel, 4096, 1)
            if descriptors:
                gate = Gate(descriptors[0])
                poller.register(gate.listener, select.POLLIN)
            elif message:
                poller.unregister(kernel)
                reply(json.loads(message))
            else:  # it died while starting
                return False
    finally:
        if gate:
            os.close(gate.listener)  # from here on, no fork succeeds


def _answer_gate(gate: Gate, event: int, poller: "select.poll") -> None:
    if event & select.POLLIN:
        gate.decide()
    else:  # every confined process has ended
        poller.unregister(gate.listener)


def _end_all(kernel: int) -> None:
    # The kernel is our child and not yet reaped, so its pid, and a group of that id, can only be its own.
    os.kill(kernel, signal.SIGKILL)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(kernel, signal.SIGKILL)
    os.waitpid(kernel, 0)
    with contextlib.suppress(ChildProcessError):  # the proof that nothing is left
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for process in psutil.Process().children(recursive=True):
                    with contextlib.suppress(psutil.Error):
                        process.kill()
