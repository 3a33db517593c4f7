"""Starts kernels and ends them. It imports little, so that a kernel starts while the rest loads."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from checker.errors import Fault
from checker.guest import box
from checker.run.environment import environment

START_SECONDS = 120


@dataclass(frozen=True)
class Sandbox:
    private: tuple[str, ...] = ()  # closed even where they lie inside a library folder
    abi: int | None = None  # an older Landlock version, to test what stands in for the newer ones


@dataclass(frozen=True)
class Kernel:
    pid: int
    connection: Any  # as jupyter_client takes it
    isolation: Sequence[str]
    box: Path
    server: int  # the process from which all that it starts descends, orphans too; without a fork, it may be itself
    exit_status: Callable[[], int | None]  # once it has died: as subprocess gives it, or None if the server died too


class _Guest:
    """One `python -m checker.guest` process and its scratch folder."""

    def __init__(self, fork: bool, imports: Sequence[str], sandbox: Sandbox | None) -> None:
        self.fork = fork
        self.served = False
        self.root = Path(tempfile.mkdtemp(prefix="check-")).resolve()
        try:
            box.renew(self.root / "box")
            self.log = tempfile.TemporaryFile()  # noqa: SIM115  # closed by stop()
            self.process = self._start(sandbox)
        except OSError:
            box.remove(self.root)
            raise
        settings = {"root": str(self.root), "parent": os.getpid(), "fork": fork, "imports": list(imports)}
        self.tell(json.dumps(settings | {"sandbox": sandbox and asdict(sandbox)}) + "\n")

    def _start(self, sandbox: Sandbox | None) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "checker.guest"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            cwd=self.root,
            env=environment(self.root, sandbox is not None),
            start_new_session=True,  # Ctrl-C reaches us alone, and we tidy up
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same on Windows
        )

    def tell(self, text: str) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError, ValueError):  # a dead guest shows when we wait for its kernel
            self.process.stdin.write(text.encode())
            self.process.stdin.flush()

    def next_kernel(self) -> Kernel:
        assert self.process.stdout
        deadline = threading.Timer(START_SECONDS, self.process.kill)
        deadline.daemon = True
        deadline.start()
        try:
            announced = json.loads(self.process.stdout.readline())
        except ValueError:
            self.log.seek(0)
            last_words = self.log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise Fault(f"The kernel did not start. {last_words}") from None
        finally:
            deadline.cancel()
        self.served = True
        exit_status = partial(self._exit_status_of_fork, announced["pid"]) if self.fork else self.process.wait
        return Kernel(**announced, box=self.root / "box", server=self.process.pid, exit_status=exit_status)

    def _exit_status_of_fork(self, pid: int) -> int | None:
        """The server leaves a dead kernel unreaped until we ask for the next, so Linux still has its status."""
        try:
            status = int(Path(f"/proc/{pid}/stat").read_bytes().split()[-1])
        except OSError:
            return None
        return os.waitstatus_to_exitcode(status) if self.process.poll() is None else None

    def stop(self) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        if self.fork and self.served:  # the server ends its kernel's tree and proves it
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(30)
        if self.process.returncode is None:
            _kill_tree(self.process)
        with contextlib.suppress(OSError):
            box.remove(self.root)
        self.log.close()
        assert self.process.stdout
        self.process.stdout.close()


def _kill_tree(child: "subprocess.Popen[bytes]") -> None:
    """`child` is ours and not yet reaped, so its pid, its descendants and its group are certain."""
    import psutil

    family = []
    with contextlib.suppress(psutil.Error):
        family = psutil.Process(child.pid).children(recursive=True)
    if hasattr(os, "killpg"):
        with contextlib.suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    for process in family:
        with contextlib.suppress(psutil.Error):
            process.kill()
    child.wait()
    if os.name == "nt":  # a folder in use cannot be removed there
        psutil.wait_procs(family, timeout=5)


class Launcher:
    """Hands out fresh kernels, one at a time: forked from a server on Linux, else each a new interpreter."""

    def __init__(self, imports: Sequence[str] = (), sandbox: Sandbox | None = None, cold: bool = False) -> None:
        cold = cold or sys.platform != "linux" or os.environ.get("CHECK_LAUNCHER") == "cold"
        # The sandbox needs the fork server. Cold there means that no library is loaded before the fork.
        self._forks = sandbox is not None or not cold
        self._imports = () if cold and sandbox else imports
        self._sandbox = sandbox
        self._guest: _Guest | None = None
        self._lock = threading.Lock()  # close() may come from another thread
        self.closed = False

    def prepare(self) -> _Guest:
        """Have the next kernel start in the background."""
        with self._lock:
            if self.closed:
                raise Fault("The run was stopped.")
            self._guest = self._guest or _Guest(self._forks, self._imports, self._sandbox)
            return self._guest

    @contextlib.contextmanager
    def kernel(self) -> Iterator[Kernel]:
        guest = self.prepare()
        try:
            kernel = guest.next_kernel()
        except Fault:
            self._discard()
            raise
        try:
            yield kernel
        finally:
            if guest.fork:
                guest.tell("n")  # the server ends this kernel, and forks the next
            else:
                self._discard()

    def _discard(self) -> None:
        with self._lock:
            if self._guest:
                self._guest.stop()
            self._guest = None

    def close(self) -> None:
        self.closed = True
        self._discard()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
