"""A real IPython kernel whose replies also carry what each cell did to the watched names."""

import _thread
import os
import secrets
import signal
import sys
import threading
from collections.abc import Callable
from json import dumps, loads
from pathlib import Path
from typing import Any

import zmq
from ipykernel.iostream import IOPubThread
from ipykernel.ipkernel import IPythonKernel
from ipykernel.kernelapp import IPKernelApp
from traitlets.config import Config

from checker.guest import REQUEST, observer
from checker.guest.shell import HeadlessShell


def make_shell() -> HeadlessShell:
    """The slow half of a kernel's start. It opens no thread or socket, so it can precede a fork."""
    shell = HeadlessShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.go_headless()
    sys.modules["debugpy"] = None  # type: ignore[assignment]  # half a second, for a debugger nobody can reach
    import ipykernel.debugger  # noqa: F401

    return shell


class ObservedKernel(IPythonKernel):
    shell_class = HeadlessShell
    watcher = observer.Observer()

    async def do_execute(
        self, code: str, silent: bool, store_history: bool = True, *args: Any, **kwargs: Any
    ) -> dict[str, Any]:
        shell = HeadlessShell.instance()
        if code.startswith(REQUEST):
            report = self._answer(loads(code.removeprefix(REQUEST)), shell.user_ns)
        else:
            shell.before_cell(code)
            await super().do_execute(code, silent, store_history, allow_stdin=False)
            report = {"readings": self.watcher.changes(shell.user_ns, code), "skipped": shell.skipped}
            if shell.error is not None:
                line = observer.line_in_cell(shell.error, shell.user_ns, code)
                report["failure"] = observer.failure(shell.error, line)
        return {"status": "ok", "execution_count": shell.execution_count - 1, "report": dumps(report, default=_fields)}

    def _answer(self, request: dict[str, Any], namespace: dict[str, Any]) -> observer.Report:
        if "watch" in request:
            self.watcher = observer.Observer(request["watch"])
            return {}
        return {"readings": observer.read(namespace, request["read"])}

    async def interrupt_request(self, stream: Any, ident: Any, parent: Any) -> None:
        if hasattr(signal, "pthread_kill"):  # also wakes a sleep
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        else:
            _thread.interrupt_main()


def _fields(node: object) -> dict[str, object]:
    return {name: part for name, part in vars(node).items() if part}


class _App(IPKernelApp):
    """Without the parts that touch the user's own set-up, or that serve only a person at a screen."""

    def _skip(self, *args: object, **kwargs: object) -> None:
        pass

    load_config_file = init_profile_dir = init_config_files = init_code = init_extensions = _skip
    init_connection_file = write_connection_file = init_heartbeat = init_pdb = init_io = _skip

    def init_path(self) -> None:
        """As in Jupyter, the notebook's folder comes after the standard library and before installed packages."""
        installed = (index for index, entry in enumerate(sys.path) if entry.endswith("-packages"))
        sys.path.insert(next(installed, 0), "")

    def init_iopub(self, context: Any) -> None:
        """The stock one also listens on TCP for the output of subprocesses."""
        socket = context.socket(zmq.XPUB)
        self.iopub_port = self._bind_socket(socket, self.iopub_port)
        self.iopub_thread = IOPubThread(socket, pipe=False)
        self.iopub_thread.start()
        self.iopub_socket = self.iopub_thread.background_socket
        self.shell_channel_thread = None  # it serves subshells, at two thread switches a message


def run_kernel(box: Path, local_sockets: bool, announce: Callable[[dict[str, Any]], None]) -> None:
    """Serve until killed, after announcing how to connect."""
    os.chdir(box / "work")
    app = _App.instance(kernel_class=ObservedKernel, log_level="CRITICAL", parent_handle=0)
    shell = HeadlessShell.instance()
    app.displayhook, app.profile_dir = shell.displayhook, shell.profile_dir
    app.session.key = secrets.token_hex(16).encode()
    if local_sockets:  # Linux's abstract ones, which leave no file and have no long path
        app.transport, app.ip = "ipc", f"@check-{secrets.token_hex(12)}"
        app.shell_port, app.iopub_port, app.stdin_port, app.control_port = range(1, 5)
    app.initialize([])
    shell.kernel = app.kernel
    ports = {f"{name}_port": getattr(app, f"{name}_port") for name in ("shell", "iopub", "control")}
    announce({"transport": app.transport, "ip": app.ip, "key": app.session.key.decode(), **ports})
    app.start()
