"""A real IPython kernel that also reports what each cell did, and answers questions."""

import _thread
import asyncio
import contextlib
import contextvars
import gc
import importlib
import logging
import secrets
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import zmq
from ipykernel.control import ControlThread
from ipykernel.ipkernel import IPythonKernel
from jupyter_client._version import protocol_version
from jupyter_client.session import Session
from tornado.ioloop import IOLoop
from traitlets.config import Config
from typing_extensions import override
from zmq.eventloop.zmqstream import ZMQStream

from checker.kernel import REQUEST, Report
from checker.kernel.answering import answer_questions
from checker.kernel.cells import CellOutputs, WarningLog, Watcher
from checker.kernel.question import Question, Search
from checker.kernel.reports import as_json, describe_error, in_frames, line_in_cell
from checker.kernel.searching import run_search
from checker.kernel.seeding import Seeder
from checker.kernel.shell import HeadlessShell
from checker.kernel.steps.tracing import Tracer

QUICK_SECONDS = 0.1  # after so long, a request for several cells starts no further one


class _NoThread:
    """Tells ipykernel 7 that there are no subshells, though it looks for their thread's parent at an `await`."""

    parent_thread = threading.main_thread()

    def __bool__(self) -> bool:
        return False


class _UndatedSession(Session):
    @override
    def msg_header(self, msg_type: str) -> dict[str, Any]:
        """Leaves out the date. jupyter_client 7 warns as it makes one, and a notebook may turn warnings into errors."""
        return {"msg_id": self.msg_id, "msg_type": msg_type, "session": self.session, "version": protocol_version}


class ReportingKernel(IPythonKernel):
    """Adds a report to the reply for each cell, and handles requests of our own type."""

    shell_class = HeadlessShell
    msg_types = [*IPythonKernel.msg_types, REQUEST]  # ipykernel calls the method of that name
    _supports_kernel_subshells = False

    watcher: Watcher
    modules_at_start: frozenset[str]
    box: Path
    seeder: Seeder
    warning_log: WarningLog
    default_seed: int | None
    given_cells_done = 0  # by the parent that this kernel was forked from
    next_cell: dict[str, Any]  # what is special about it: its `seed`, the `outputs` to keep, and `is_traced`
    tracer: Tracer | None = None

    @override
    def _publish_status(self, *args: object, **kwargs: object) -> None:
        """Nobody listens, and two threads would write to one socket."""

    @override
    async def do_execute(
        self, code: str, silent: bool, store_history: bool = True, *args: Any, **kwargs: Any
    ) -> dict[str, Any]:
        shell = HeadlessShell.instance()
        shell.before_cell(code)
        self.warning_log.take(code)  # those of the calls before it
        shell.models.take(code)
        special, self.next_cell = self.next_cell, {}
        self.seeder.begin(special.get("seed", self.default_seed), shell.user_ns)
        shell.outputs = outputs = CellOutputs(special["outputs"]) if special.get("outputs") else None
        self._trace_next_cell(special.get("is_traced", False))
        try:
            with outputs.keeping(shell.user_ns) if outputs else contextlib.nullcontext():
                await super().do_execute(code, silent, store_history, allow_stdin=False)
        except BaseException as error:  # such as from the `__str__` of the cell's own error
            shell.fail_cell(error)
        shell.outputs = None
        report: Report = {
            "output": outputs.report() if outputs else None,
            "changed": self.watcher.changes(shell.user_ns, code),
            "incidents": shell.surroundings.log.take(shell.error),
            "warnings": self.warning_log.take(code),
            "model_uses": shell.models.take(code),
        }
        if self.tracer:
            report["steps"] = self.tracer.finish(code, {name: shell.user_ns[name] for name in report["changed"]})
        if shell.error is not None:
            report["failure"] = describe_error(shell.error, line_in_cell(shell.error, shell.user_ns, code))
        return {"status": "ok", "execution_count": shell.execution_count - 1, "report": as_json(report)}

    def _trace_next_cell(self, is_traced: bool) -> None:
        shell = HeadlessShell.instance()
        if is_traced or self.tracer:
            self.tracer = self.tracer or Tracer(self.watcher.names)
            shell.ast_transformers = [*([self.tracer] if is_traced else []), shell.surroundings.failed_imports]

    async def check_request(self, stream: Any, ident: Any, parent: dict[str, Any]) -> None:
        """Handles one of our own messages, and always replies."""
        try:
            report = await self._report_for(parent["content"])
        except BaseException as error:  # such as an interrupt while a large value is read
            report = {"failure": describe_error(error)}
        assert self.session
        buffers: list[bytes] = []
        content = {"report": as_json(report, in_frames(buffers))}
        self.session.send(stream, "check_reply", content, parent, ident, [*buffers])

    async def _report_for(self, request: dict[str, Any]) -> Report:
        """Does what one of the requests of run/runner.py asks."""
        shell = HeadlessShell.instance()
        match request:
            case {"begin": job} if self.given_cells_done:  # the parent has begun, with all that its jobs have in common
                self.watcher.names = job["watch"]
                shell.surroundings.uploads[:] = job["uploads"]  # Colab's stand-in may hold this list
            case {"begin": job}:
                self.begin(self.box, job)
            case {"next_cell": special}:
                self.next_cell = special
            case {"cells": cells}:
                return {"cells": await self._run_while_quick(cells)}
            case {"questions": questions, "folder": folder, "files": files}:
                with shell.surroundings.further_files(Path(folder), files):
                    return {"readings": self._answers_to([Question(**fields) for fields in questions])}
            case {"questions": questions}:
                return {"readings": self._answers_to([Question(**fields) for fields in questions])}
            case {"end": True}:
                return {
                    "modules": self._loaded_libraries() if self.modules_at_start else [],
                    "outside_files": shell.surroundings.outside_files(),
                    "has_read_data": shell.surroundings.course_files.has_given_data,
                }
        return {}

    async def _run_while_quick(self, cells: list[dict[str, Any]]) -> list[str]:
        """Runs the first cell, and goes on while they are quick. So the time that this takes is that of one cell."""
        reports: list[str] = []
        deadline = time.monotonic() + QUICK_SECONDS
        for cell in cells:
            self.next_cell = cell["special"]
            reports.append((await self.do_execute(cell["code"], silent=False))["report"])
            if time.monotonic() > deadline:
                break
        return reports

    def begin(self, box: Path, job: dict[str, Any]) -> None:
        """Sets up the surroundings, the watched variables and the seeds of a job, before its first cell."""
        shell = HeadlessShell.instance()
        shell.surroundings.begin(box, job)
        self.watcher, self.warning_log = Watcher(job["watch"]), WarningLog(shell.user_ns)
        warnings.showwarning = self.warning_log.show
        self.modules_at_start = frozenset(sys.modules if job["lists_modules"] else ())
        self.seeder, self.default_seed, self.next_cell = Seeder(job["seed_variable"]), job["seed"], {}

    def run_given_cell(self, code: str, seed: int | None) -> str | None:
        """Runs a cell in a parent, whose event loop must not outlast it. Returns the report, or None if it failed."""
        self.next_cell = {"seed": seed}
        context = contextvars.copy_context()
        with asyncio.Runner() as loop:
            reply = loop.run(self.do_execute(code, silent=False), context=context)
        for variable, value in context.items():  # such as decimal's precision, and NumPy's options
            variable.set(value)
        self.given_cells_done += 1
        return None if HeadlessShell.instance().error else str(reply["report"])

    def _answers_to(self, questions: list[Question]) -> dict[str, Report]:
        shell = HeadlessShell.instance()
        readings: dict[str, Report] = {}
        for question in questions:
            if question.search:
                shell.surroundings.before_cell(question.search)
                search = Search.of(question)
                readings[question.id] = run_search(search, self.seeder, shell.user_ns, self.given_cells_done)
                continue
            if question.is_call:
                self.seeder.begin(self.default_seed if question.seed is None else question.seed, shell.user_ns)
                shell.surroundings.before_question(question, shell.user_ns)
            readings |= answer_questions(shell.user_ns, [question], shell.surroundings.log)
        return readings

    def _loaded_libraries(self) -> list[str]:
        """The modules that the notebook has loaded, in order, without those that lie beside it."""
        new = {name: module for name, module in list(sys.modules.items()) if name not in self.modules_at_start}
        files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in new.items()}
        return [name for name, file in files.items() if file and not file.startswith(str(self.box))]

    @override
    async def interrupt_request(self, stream: Any, ident: Any, parent: Any) -> None:
        if hasattr(signal, "pthread_kill"):  # this also wakes a sleep
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        else:
            _thread.interrupt_main()

    def serve(self, box: Path, local_sockets: bool, announce: Callable[[dict[str, Any]], None]) -> None:
        """Runs until it is killed. `announce` is told how to connect, once the kernel is ready."""
        self.box = box
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # ipykernel heeds it again while it handles a message
        asyncio.set_event_loop(asyncio.SelectorEventLoop())
        key = secrets.token_hex(16)
        assert self.session
        self.session.key = key.encode()
        self.control_thread = ControlThread(daemon=True)
        connection = self._open_sockets(local_sockets, self.control_thread.io_loop)
        self.control_thread.start()
        self.start()
        announce(connection | {"key": key})
        IOLoop.current().start()

    def _open_sockets(self, local_sockets: bool, control_loop: IOLoop) -> dict[str, Any]:
        """Opens the sockets for requests and interrupts, and returns how to connect. Output goes to nobody."""
        context = zmq.Context()
        self.iopub_socket = context.socket(zmq.PUB)
        shell, control = context.socket(zmq.ROUTER), context.socket(zmq.ROUTER)
        if local_sockets:  # Linux's abstract sockets leave no file, and no path can be too long for them
            transport, address, ports = "ipc", f"@check-{secrets.token_hex(12)}", [1, 2]
            shell.bind(f"ipc://{address}-1")
            control.bind(f"ipc://{address}-2")
        else:
            transport, address = "tcp", "127.0.0.1"
            ports = [socket.bind_to_random_port(f"tcp://{address}") for socket in (shell, control)]
        self.shell_stream = ZMQStream(shell, IOLoop.current())
        self.control_stream = ZMQStream(control, control_loop)
        return {"transport": transport, "ip": address, "shell_port": ports[0], "control_port": ports[1]}


def make_kernel() -> ReportingKernel:
    """Does the slow half of a kernel's start. It opens no thread, loop or socket, so it can come before a fork."""
    sys.modules["debugpy"] = None  # type: ignore[assignment]  # half a second, for a debugger nobody can reach
    config = Config({"HistoryManager": {"enabled": False}})
    session = _UndatedSession(check_pid=False)
    kernel = ReportingKernel.instance(config=config, session=session, log=logging.Logger("kernel", logging.CRITICAL))
    IOLoop.configured_class()  # loads its module
    kernel.shell_channel_thread = _NoThread()
    kernel._execute_sleep = 0  # a pause that lets output get ahead of the reply
    HeadlessShell.instance().go_headless()
    # As in Jupyter, the notebook's folder comes after the standard library and before installed packages.
    sys.path.insert(next((index for index, entry in enumerate(sys.path) if entry.endswith("-packages")), 0), "")
    return kernel


def load_libraries(modules: Iterable[str]) -> list[str]:
    """Imports what notebooks will want, before any of them runs. Returns the extra parts among all that this loaded.

    An extra part is a submodule that a notebook must import by name: `import matplotlib` gives no `matplotlib.pyplot`.
    """
    before = set(sys.modules)
    gc.disable()  # imports make many objects and no garbage
    for module in modules:
        with contextlib.suppress(Exception):  # some can be loaded only by their package
            importlib.import_module(module)
    places = {name: place for place, name in enumerate(sys.modules)}
    new = [name for name in places if name not in before and "." in name and "._" not in name]
    extra_parts = [name for name in new if not _came_with_a_package(name, places) and not _comes_on_first_use(name)]
    gc.freeze()  # later collections pass these objects by; in a fork, they would copy every page
    gc.enable()
    return extra_parts


def _came_with_a_package(module: str, places: Mapping[str, int]) -> bool:
    """Whether a package brought it. A module moves to the end of `sys.modules` once it has loaded, after its parts."""
    packages = (module[:dot] for dot, letter in enumerate(module) if letter == ".")
    return any(places.get(package, 0) > places[module] for package in packages)


def _comes_on_first_use(module: str) -> bool:
    """Whether its package imports it when code first names it, as NumPy does for `numpy.random`."""
    package, _, part = module.rpartition(".")
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        return sys.modules[package].__getattr__(part) is sys.modules[module]
    return False
