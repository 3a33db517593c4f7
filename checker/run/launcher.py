"""Starts kernels, confined or not, and ends them. It imports little, so that a kernel starts while the rest loads."""

import contextlib
import json
import os
import signal
import site
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from checker.errors import Fault, Unusable
from checker.kernel import HEADLESS, SETTINGS_FILE, box

if TYPE_CHECKING:
    from checker.run.parents import KnownParent


START_SECONDS = 120
PROBE_SECONDS = 120
PLAIN = "plain"  # the name of the parent that has run no opening

WAYS_TO_GRADE = (
    "To grade safely, use WSL 2 on Windows, or CI, or a Linux machine through --scheduler.",
    "If you trust every notebook, --no-sandbox runs them here with your own rights.",
)

KEPT_IN_SANDBOX = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "TZ", "PYTHONHOME")
_DROPPED = ("GITHUB_", "ACTIONS_", "JPY_", "PYTEST_", "VIRTUAL_ENV", "DISPLAY", "WAYLAND_DISPLAY", "PYTHONWARNINGS")
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


@dataclass(frozen=True)
class Sandbox:
    """How kernels are to be confined. `require_sandbox` finds the strongest way that works."""

    private: tuple[str, ...] = ()  # closed even where they lie inside a library folder
    abi: int | None = None  # the version of Landlock to use, if not the one that the system claims
    has_listener: bool = True  # whether the server can be asked about each fork


def require_sandbox(private: Iterable[Path | str], *ways_out: str) -> Sandbox:
    """The strongest sandbox that works here, which hides the `private` paths too.

    If there is none, it raises Unusable, with the `ways_out` as the sentences that say what to do.
    """
    if sys.platform != "linux":
        raise Unusable("The sandbox needs Linux.", *ways_out)
    command = [sys.executable, "-P", "-m", "checker.kernel.sandbox"]
    try:
        probe = subprocess.run(command, capture_output=True, text=True, timeout=PROBE_SECONDS)
    except subprocess.TimeoutExpired:
        raise Fault(f"The sandbox could not be tried within {PROBE_SECONDS} seconds.") from None
    if probe.returncode:
        last_words = probe.stderr.strip().rpartition("\n")[2]
        raise Fault(f"The sandbox could not be tried. {last_words}")
    found = json.loads(probe.stdout)
    if "lacks" in found:
        raise Unusable(f"The sandbox needs {found['lacks']}.", *ways_out)
    hidden = (Path.home(), tempfile.gettempdir(), *private)
    return Sandbox(tuple(str(Path(path).resolve()) for path in hidden), **found)


def sandbox_if_any(private: Iterable[Path | str]) -> Sandbox | None:
    try:
        return require_sandbox(private)
    except Unusable:
        return None


@dataclass(frozen=True)
class Kernel:
    """A kernel that has started, and waits for its first cell."""

    pid: int
    connection: Any  # as jupyter_client takes it
    isolation: Sequence[str]
    extra_parts: Sequence[str]  # submodules that are loaded already, but that a notebook must import by name
    box: Path
    parent: int  # the process from which all that it starts descends, orphans too; without a fork, it may be itself
    server: int  # the process whose consent it needs to start any; without a fork, the same
    exit_status: Callable[[], int | None]  # once it has died: as subprocess gives it, or None if its parent died too


class KernelProcess:
    """One `python -m checker.kernel`, which is a server of kernels or a kernel itself."""

    def __init__(self, settings: dict[str, Any]) -> None:
        """The settings say whether to `fork`, its `imports` and `further_imports`, and the `sandbox`."""
        self.fork: bool = settings["fork"]
        self.served = False
        self.root = Path(tempfile.mkdtemp(prefix="check-")).resolve()
        try:
            box.renew(self.root / "box")
            (self.root / SETTINGS_FILE).write_text(
                json.dumps(settings | {"root": str(self.root), "grader": os.getpid()})
            )
            self.log = tempfile.TemporaryFile()  # noqa: SIM115  # closed by stop()
            self.popen = subprocess.Popen(
                [sys.executable, "-P", "-m", "checker.kernel"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self.log,
                cwd=self.root,
                env=environment(self.root, settings["sandbox"]),
                start_new_session=True,  # Ctrl-C reaches us alone, and we tidy up
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same on Windows
            )
        except OSError:
            box.remove(self.root)
            raise

    def tell(self, order: dict[str, Any]) -> None:
        assert self.popen.stdin
        with contextlib.suppress(OSError, ValueError):  # its death shows when we wait for its reply
            self.popen.stdin.write(json.dumps(order).encode() + b"\n")
            self.popen.stdin.flush()

    def reply(self, further_seconds: float = 0) -> dict[str, Any]:
        """Waits for its next line. Raises a Fault if it has died, or takes too long."""
        assert self.popen.stdout
        deadline = threading.Timer(START_SECONDS + further_seconds, self.popen.kill)
        deadline.daemon = True
        deadline.start()
        try:
            message: dict[str, Any] = json.loads(self.popen.stdout.readline())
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
        """Reads the status of a dead kernel from Linux, which has it until the parent is told to reap the kernel."""
        try:
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].split()
        except OSError:
            return None
        is_parent_alive = int(fields[1]) == parent and self.popen.poll() is None
        return os.waitstatus_to_exitcode(int(fields[-1])) if is_parent_alive else None

    def stop(self) -> None:
        """Ends it with all that it has started, and removes its folder."""
        assert self.popen.stdin
        with contextlib.suppress(OSError):
            self.popen.stdin.close()
        if self.fork and self.served:  # the server ends its kernel's tree and proves it
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.popen.wait(30)
        if self.popen.returncode is None:
            _kill_tree(self.popen)
        with contextlib.suppress(OSError):
            box.remove(self.root)
        self.log.close()
        assert self.popen.stdout
        self.popen.stdout.close()


class Launcher:
    """Hands out fresh kernels, one at a time: forked from a server on Linux, else each a new interpreter."""

    def __init__(self, imports: Sequence[str] = (), sandbox: Sandbox | None = None, cold: bool = False) -> None:
        self.is_cold = cold or sys.platform != "linux" or os.environ.get("CHECK_LAUNCHER") == "cold"
        # The sandbox needs the fork server. Cold there means that nothing is loaded or run before the fork.
        self._settings = {
            "fork": sandbox is not None or not self.is_cold,
            "imports": [] if self.is_cold and sandbox else list(imports),
            "further_imports": [],
            "sandbox": sandbox and asdict(sandbox),
        }
        self._process: KernelProcess | None = None
        self._sandbox = sandbox
        self._without_imports: Launcher | None = None
        self._lock = threading.Lock()  # close() may come from another thread
        self.closed = False
        self.parents: dict[str, KnownParent] = {}  # by name: each that the present server was asked to make

    def prepare(self) -> KernelProcess:
        """Has the server, or the next kernel, start in the background."""
        with self._lock:
            if self.closed:
                raise Fault("The run was stopped.")
            self._process = self._process or KernelProcess(self._settings)
            return self._process

    def without_imports(self) -> "Launcher":
        """One like this that loads no library ahead. It closes with this one."""
        with self._lock:
            if self.closed:
                raise Fault("The run was stopped.")
            self._without_imports = self._without_imports or Launcher((), self._sandbox, self.is_cold)
            return self._without_imports

    def load(self, modules: Sequence[str]) -> None:
        """Has the server import these too, as far as they are installed. No kernel may be running."""
        if not self.is_cold:
            self._settings["further_imports"], self.parents = list(modules), {}
            if self._process:
                self._process.tell({"load": list(modules)})

    def open(self, name: str, opening: dict[str, Any], lay_out: Callable[[Path], None]) -> dict[str, Any]:
        """Has the server make a parent of this name, whose box holds what `lay_out` puts there. Returns its report."""
        process = self.prepare()
        box.renew(process.root / name)
        lay_out(process.root / name)
        process.tell({"open": name, "opening": opening})
        return self._reply(process, opening["seconds"])

    @contextlib.contextmanager
    def kernel(self, parent: str = PLAIN) -> Iterator[Kernel]:
        """A new kernel, forked from the parent of this name where there is a server. It ends with the block."""
        process = self.prepare()
        if process.fork:
            process.tell({"kernel": parent})
        announced: dict[str, Any] = {"parent": process.popen.pid} | self._reply(process)
        of_fork = partial(process.exit_status_of_fork, announced["pid"], announced["parent"])
        exit_status = of_fork if process.fork else process.popen.wait
        try:
            yield Kernel(**announced, box=process.root / "box", server=process.popen.pid, exit_status=exit_status)
        finally:
            if process.fork:
                process.tell({"done": True})  # the server ends this kernel while we go on
            else:
                self._discard()

    def _reply(self, process: KernelProcess, further_seconds: float = 0) -> dict[str, Any]:
        try:
            return process.reply(further_seconds)
        except Fault:
            self._discard()
            raise

    def _discard(self) -> None:
        with self._lock:
            if self._process:
                self._process.stop()
            self._process, self.parents = None, {}

    def close(self) -> None:
        self.closed = True
        self._discard()
        if self._without_imports:
            self._without_imports.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _kill_tree(child: "subprocess.Popen[bytes]") -> None:
    """Kills a child and its descendants. It is not yet reaped, so its pid and its group are certainly its own."""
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


def environment(root: Path, sandbox: dict[str, Any] | None) -> dict[str, str]:
    """The environment variables of a kernel whose box is in `root`."""
    temporary = str(root / "box" / "tmp")
    programs = str(Path(sys.executable).parent)
    libraries = python_path()
    if sandbox:
        variables = {name: os.environ[name] for name in KEPT_IN_SANDBOX if name in os.environ}
        variables |= {
            "HOME": str(root / "box" / "home"),
            "PATH": f"{programs}:/usr/local/bin:/usr/bin:/bin",
            "PYTHONUSERBASE": site.getuserbase(),
            "LANG": "C.UTF-8",
            "CHECK_LANDLOCK": str(sandbox["abi"] or ""),  # for site/sitecustomize.py
        }
        libraries.insert(0, str(Path(box.__file__).with_name("site")))
    else:
        variables = {name: value for name, value in os.environ.items() if not name.startswith(_DROPPED)}
        variables["PATH"] = os.pathsep.join([programs, os.environ.get("PATH", os.defpath)])
    return (
        variables
        | dict.fromkeys(_THREAD_COUNTS, "1")  # equal sums everywhere, and no threads before a fork
        | dict.fromkeys(("TMPDIR", "TEMP", "TMP", "JOBLIB_TEMP_FOLDER"), temporary)
        | {
            HEADLESS: "1",
            "IPYTHONDIR": str(root / "box" / "home" / ".ipython"),
            "LOKY_MAX_CPU_COUNT": "2",
            # Where glibc's own tuning ends. Below it, each of NumPy's temporary arrays is fresh memory, which is slow.
            "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
            "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "PIP_DRY_RUN": "1",  # for an install that is hidden from the shell, such as in a script
            "PIP_NO_INDEX": "1",
            "PYTHONBREAKPOINT": "0",
            "PYTHONHASHSEED": "0",
            "PYTHONPATH": os.pathsep.join(libraries),
            "PYTHONUTF8": "1",
        }
    )


def python_path() -> list[str]:
    """The folders on PYTHONPATH, as absolute paths, since a kernel starts in another folder."""
    return [str(Path(entry).resolve()) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
