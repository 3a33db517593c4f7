"""The grader's hold on one `python -m checker.guest`, which is a server of kernels or a kernel itself."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from checker.errors import Fault
from checker.guest import SETTINGS_FILE, box
from checker.run.environment import environment

START_SECONDS = 120


class GuestProcess:
    def __init__(self, settings: dict[str, Any]) -> None:
        """The settings say whether to `fork`, its `imports`, and the `sandbox`."""
        self.fork: bool = settings["fork"]
        self.served = False
        self.root = Path(tempfile.mkdtemp(prefix="check-")).resolve()
        try:
            box.renew(self.root / "box")
            (self.root / SETTINGS_FILE).write_text(
                json.dumps(settings | {"root": str(self.root), "grader": os.getpid()})
            )
            self.log = tempfile.TemporaryFile()  # noqa: SIM115  # closed by stop()
            self.process = self._start(settings["sandbox"])
        except OSError:
            box.remove(self.root)
            raise

    def _start(self, sandbox: dict[str, Any] | None) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "checker.guest"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            cwd=self.root,
            env=environment(self.root, sandbox),
            start_new_session=True,  # Ctrl-C reaches us alone, and we tidy up
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same on Windows
        )

    def tell(self, order: dict[str, Any]) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError, ValueError):  # a dead guest shows when we wait for its reply
            self.process.stdin.write(json.dumps(order).encode() + b"\n")
            self.process.stdin.flush()

    def reply(self, further_seconds: float = 0) -> dict[str, Any]:
        assert self.process.stdout
        deadline = threading.Timer(START_SECONDS + further_seconds, self.process.kill)
        deadline.daemon = True
        deadline.start()
        try:
            message: dict[str, Any] = json.loads(self.process.stdout.readline())
        except ValueError:
            raise Fault(f"The kernel did not start. {self._last_words()}") from None
        finally:
            deadline.cancel()
        self.served = True
        return message

    def _last_words(self) -> str:
        with contextlib.suppress(ValueError):  # another thread has stopped it
            self.log.seek(0)
            return self.log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return ""

    def exit_status_of_fork(self, pid: int, parent: int) -> int | None:
        """The parent leaves a dead kernel unreaped until we are done with it, so Linux still has its status."""
        try:
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].split()
        except OSError:
            return None
        is_parent_alive = int(fields[1]) == parent and self.process.poll() is None
        return os.waitstatus_to_exitcode(int(fields[-1])) if is_parent_alive else None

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
