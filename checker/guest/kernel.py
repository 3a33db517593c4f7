"""A real IPython kernel whose replies also carry what each cell did to the watched names."""

import _thread
import asyncio
import logging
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
from ipykernel.control import ControlThread
from ipykernel.ipkernel import IPythonKernel
from jupyter_client.session import Session
from tornado.ioloop import IOLoop
from traitlets.config import Config
from zmq.eventloop.zmqstream import ZMQStream

from checker.guest import REQUEST, observer
from checker.guest.shell import HeadlessShell


class _NoThread:
    """Tells ipykernel 7 that there are no subshells, though it looks for their thread's parent at an `await`."""

    parent_thread = threading.main_thread()

    def __bool__(self) -> bool:
        return False


class ObservedKernel(IPythonKernel):
    _supports_kernel_subshells = False
    shell_class = HeadlessShell
    watcher = observer.Observer()
    modules_at_start: frozenset[str] = frozenset()

    def _skip(self, *args: object, **kwargs: object) -> None:
        pass

    _publish_status = _publish_execute_input = _skip  # nobody listens

    async def do_execute(
        self, code: str, silent: bool, store_history: bool = True, *args: Any, **kwargs: Any
    ) -> dict[str, Any]:
        shell = HeadlessShell.instance()
        if code.startswith(REQUEST):
            report = self._answer(loads(code.removeprefix(REQUEST)), shell.user_ns)
        else:
            shell.before_cell(code)
            try:
                await super().do_execute(code, silent, store_history, allow_stdin=False)
            except BaseException as error:  # such as from the `__str__` of the cell's own error
                shell.error = shell.error or error
            report = {"readings": self.watcher.changes(shell.user_ns, code), "skipped": shell.skipped}
            if shell.error is not None:
                line = observer.line_in_cell(shell.error, shell.user_ns, code)
                report["failure"] = observer.failure(shell.error, line)
        return {"status": "ok", "execution_count": shell.execution_count - 1, "report": dumps(report, default=_fields)}

    def _answer(self, request: dict[str, Any], namespace: dict[str, Any]) -> observer.Report:
        if "watch" in request:
            self.watcher = observer.Observer(request["watch"])
            self.modules_at_start = frozenset(sys.modules if request["modules"] else ())
            return {}
        if "read" in request:
            return {"readings": observer.read(namespace, request["read"])}
        return {"modules": observer.installed_modules(self.modules_at_start)}

    async def interrupt_request(self, stream: Any, ident: Any, parent: Any) -> None:
        if hasattr(signal, "pthread_kill"):  # also wakes a sleep
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        else:
            _thread.interrupt_main()

    def serve(self, box: Path, local_sockets: bool, announce: Callable[[dict[str, Any]], None]) -> None:
        """Until killed. Requests and interrupts come in and replies go out; output goes nowhere."""
        os.chdir(box / "work")
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # but for while a cell runs
        asyncio.set_event_loop(asyncio.SelectorEventLoop())
        context = zmq.Context()
        key = secrets.token_hex(16)
        self.session = Session(key=key.encode())
        # Linux's abstract sockets leave no file, and no path can be too long for them.
        transport, address = ("ipc", f"@check-{secrets.token_hex(12)}") if local_sockets else ("tcp", "127.0.0.1")
        connection: dict[str, Any] = {"transport": transport, "ip": address, "key": key}
        self.iopub_socket = context.socket(zmq.PUB)
        self.control_thread = ControlThread(daemon=True)
        for port, (name, loop) in enumerate((("shell", IOLoop.current()), ("control", self.control_thread.io_loop)), 1):
            socket = context.socket(zmq.ROUTER)
            if local_sockets:
                socket.bind(f"ipc://{address}-{port}")
            connection[f"{name}_port"] = port if local_sockets else socket.bind_to_random_port(f"tcp://{address}")
            setattr(self, f"{name}_stream", ZMQStream(socket, loop))
        self.control_thread.start()
        self.start()
        announce(connection)
        IOLoop.current().start()


def make_kernel() -> ObservedKernel:
    """The slow half of a kernel's start. It opens no thread, loop or socket, so it can precede a fork."""
    sys.modules["debugpy"] = None  # type: ignore[assignment]  # half a second, for a debugger nobody can reach
    config = Config({"HistoryManager": {"enabled": False}})
    kernel = ObservedKernel.instance(config=config, session=Session(), log=logging.Logger("kernel", logging.CRITICAL))
    kernel.shell_channel_thread = _NoThread()
    kernel._execute_sleep = 0  # it lets output get ahead of the reply
    HeadlessShell.instance().go_headless()
    # As in Jupyter, the notebook's folder comes after the standard library and before installed packages.
    sys.path.insert(next((index for index, entry in enumerate(sys.path) if entry.endswith("-packages")), 0), "")
    return kernel


def _fields(node: object) -> dict[str, object]:
    return {name: part for name, part in vars(node).items() if part}
