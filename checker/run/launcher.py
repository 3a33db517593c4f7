"""Starts kernels and ends them. It imports little, so that a kernel starts while the rest loads."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from checker.errors import Fault
from checker.guest import box
from checker.run.guest_process import GuestProcess

if TYPE_CHECKING:
    from checker.run.parents import Prepared

PLAIN = "plain"  # the name of the parent that has run no opening


@dataclass(frozen=True)
class Sandbox:
    private: tuple[str, ...] = ()  # closed even where they lie inside a library folder
    abi: int | None = None  # the version of Landlock to use, if not the one that the system claims
    has_gate: bool = True  # whether the server can be asked about each fork


@dataclass(frozen=True)
class Kernel:
    pid: int
    connection: Any  # as jupyter_client takes it
    isolation: Sequence[str]
    extra_parts: Sequence[str]  # submodules that are loaded already, but that a notebook must import by name
    box: Path
    parent: int  # the process from which all that it starts descends, orphans too; without a fork, it may be itself
    server: int  # the process whose consent it needs to start any; without a fork, the same
    exit_status: Callable[[], int | None]  # once it has died: as subprocess gives it, or None if its parent died too


class Launcher:
    """Hands out fresh kernels, one at a time: forked from a server on Linux, else each a new interpreter."""

    def __init__(self, imports: Sequence[str] = (), sandbox: Sandbox | None = None, cold: bool = False) -> None:
        self.is_cold = cold or sys.platform != "linux" or os.environ.get("CHECK_LAUNCHER") == "cold"
        # The sandbox needs the fork server. Cold there means that nothing is loaded or run before the fork.
        self._settings = {
            "fork": sandbox is not None or not self.is_cold,
            "imports": [] if self.is_cold and sandbox else list(imports),
            "sandbox": sandbox and asdict(sandbox),
        }
        self._guest: GuestProcess | None = None
        self._sandbox = sandbox
        self._without_imports: Launcher | None = None
        self._lock = threading.Lock()  # close() may come from another thread
        self.closed = False
        self.parents: dict[str, Prepared] = {}  # by name: each that the present server was asked to make

    def prepare(self) -> GuestProcess:
        """Have the server, or the next kernel, start in the background."""
        with self._lock:
            if self.closed:
                raise Fault("The run was stopped.")
            self._guest = self._guest or GuestProcess(self._settings)
            return self._guest

    def without_imports(self) -> "Launcher":
        """One like this that loads no library ahead. It closes with this one."""
        with self._lock:
            if self.closed:
                raise Fault("The run was stopped.")
            self._without_imports = self._without_imports or Launcher((), self._sandbox, self.is_cold)
            return self._without_imports

    def load(self, modules: Sequence[str]) -> None:
        """Have a server that is waiting for its first kernel import these too."""
        if self._guest and self._guest.fork:
            self._guest.tell({"load": list(modules)})

    def open(self, name: str, opening: dict[str, Any], lay_out: Callable[[Path], None]) -> dict[str, Any]:
        """Have the server make a parent of this name, whose box holds what `lay_out` puts there. Returns its report."""
        guest = self.prepare()
        box.renew(guest.root / name)
        lay_out(guest.root / name)
        guest.tell({"open": name, "opening": opening})
        return self._reply(guest, opening["seconds"])

    @contextlib.contextmanager
    def kernel(self, parent: str = PLAIN) -> Iterator[Kernel]:
        guest = self.prepare()
        if guest.fork:
            guest.tell({"kernel": parent})
        announced: dict[str, Any] = {"parent": guest.process.pid} | self._reply(guest)
        of_fork = partial(guest.exit_status_of_fork, announced["pid"], announced["parent"])
        exit_status = of_fork if guest.fork else guest.process.wait
        try:
            yield Kernel(**announced, box=guest.root / "box", server=guest.process.pid, exit_status=exit_status)
        finally:
            if guest.fork:
                guest.tell({"done": True})  # the server ends this kernel while we go on
            else:
                self._discard()

    def _reply(self, guest: GuestProcess, further_seconds: float = 0) -> dict[str, Any]:
        try:
            return guest.reply(further_seconds)
        except Fault:
            self._discard()
            raise

    def _discard(self) -> None:
        with self._lock:
            if self._guest:
                self._guest.stop()
            self._guest, self.parents = None, {}

    def close(self) -> None:
        self.closed = True
        self._discard()
        if self._without_imports:
            self._without_imports.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
