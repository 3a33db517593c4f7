"""What a confined kernel may do. It starts from nothing and adds what ordinary work needs.

Run as a program, this finds the strongest sandbox that works on this Linux, and prints it as JSON.
"""

import contextlib
import json
import multiprocessing.heap
import os
import platform
import resource
import struct
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from checker.kernel import MAX_FILE_BYTES, MAX_OPEN_FILES, Report, landlock, linux, seccomp

# What a kernel may read: these below each place where software is installed, and the files that libraries consult.
_SOFTWARE = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "share", "pyvenv.cfg")
_SYSTEM_FILES = (
    "/etc/ld.so.cache", "/etc/localtime", "/etc/fonts", "/etc/mime.types", "/etc/os-release", "/etc/passwd",
    "/etc/group", "/etc/nsswitch.conf", "/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/matplotlibrc",
    "/var/cache/fontconfig", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu",
    "/sys/fs/cgroup", "/dev/urandom", "/dev/random", "/dev/zero",
)  # fmt: skip

_TASKS_WITHOUT_LISTENER = 1024  # for all notebooks together, and whatever else the user starts meanwhile
_CAPABILITY_VERSION_3 = 0x20080522
_CAPABILITY_SETS_BYTES = 24  # the effective, permitted and inheritable sets, of 64 bits each


class Confinement:
    """The sandbox's rules. They are worked out once in the server, and applied in each parent of kernels."""

    def __init__(self, private: list[str], abi: int | None = None, has_listener: bool = True) -> None:
        """The `private` paths stay unreadable even inside a library's folder. `find_strongest` gives the rest."""
        self.abi, self.has_listener = abi or landlock.abi(), has_listener
        self.filter = seccomp.program(self.abi, has_listener)
        self._max_tasks_of_user = None if has_listener else _count_tasks_of_user() + _TASKS_WITHOUT_LISTENER
        package = Path(__file__).resolve().parents[1]
        import_folders = [Path(entry).resolve() for entry in sys.path if entry and Path(entry).is_dir()]
        hidden = {Path(path).resolve() for path in private} | _shipped_course_folders(package, import_folders)
        self.libraries = [folder for folder in import_folders if folder not in hidden]
        prefixes = (sys.prefix, sys.base_prefix, "/", "/usr", "/usr/local")
        software = [Path(prefix, name) for prefix in prefixes for name in _SOFTWARE]
        self.rules = _read_rules([*software, *map(Path, _SYSTEM_FILES), *self.libraries, package], hidden)
        tops = (top for top in Path("/").iterdir() if top.name != "proc" and not top.is_symlink())
        self._all_but_processes = [landlock.Rule(str(top), landlock.READ_WRITE) for top in tops]
        self._all_but_processes += [rule for rule in self.rules if rule.path.startswith("/proc/")]

    @property
    def guards(self) -> list[str]:
        """The names that a result lists under `isolation`."""
        names = [f"landlock-{self.abi}", "seccomp", "rlimits", "no-capabilities"]
        if self.abi < landlock.TRUNCATE_ABI:
            names.append("truncate-by-seccomp")
        if not self.has_listener:
            names += ["weaker-process-limit", *(["weaker-signals"] if self.abi < landlock.SCOPES_ABI else [])]
        return names

    def apply(self, box: Path) -> int | None:
        """Confines this process, which must have one thread, to writing in `box`. Returns the seccomp listener.

        It can read all of /proc, since a rule cannot name the folders there that its kernels will have.
        """
        _limit_resources(self._max_tasks_of_user)
        os.environ["CHECK_CONFINED"] = "1"  # for site/sitecustomize.py in subprocesses
        multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]  # not /dev/shm
        _drop_privileges()
        own_rules = [
            landlock.Rule(str(box), landlock.READ_WRITE),
            landlock.Rule(os.devnull, landlock.READ_WRITE),
            landlock.Rule("/proc", landlock.READ),
        ]
        landlock.restrict([*self.rules, *own_rules], self.abi)
        for folder in self.libraries:  # failing here is our fault; a failed import later would be a zero
            os.scandir(folder).close()
        listener = seccomp.install(self.filter, with_listener=self.has_listener)
        return listener if self.has_listener else None

    def narrow(self) -> None:
        """Gives a kernel a confinement of its own inside its parent's, so that it reaches no other process.

        A path must be allowed by both, so this one can simply allow all but /proc.
        """
        landlock.restrict([*self._all_but_processes, landlock.Rule("/proc/self", landlock.READ)], self.abi)
        if not self.has_listener:
            seccomp.install(seccomp.program_without_listener(self.abi))


def _shipped_course_folders(package: Path, import_folders: list[Path]) -> set[Path]:
    """Wherever the course that comes with the checker may be, since it holds its solutions."""
    folders = {folder / package.name / "course" for folder in import_folders}
    if (package.parent / "pyproject.toml").exists():  # an editable checkout
        folders.add(package.parent)
    return folders


def _read_rules(paths: list[Path], hidden: set[Path]) -> set[landlock.Rule]:
    """Rules to read those of the paths that exist, except what is hidden."""
    existing_hidden = [path for path in hidden if path.exists()]
    real_paths = {path.resolve() for path in paths}
    rules: set[landlock.Rule] = set()
    for path in real_paths:
        if path.exists():
            rules.update(landlock.readable(path, existing_hidden))
    return rules


def _count_tasks_of_user() -> int:
    import psutil

    processes = (process.info for process in psutil.process_iter(["uids", "num_threads"]))
    return sum(info["num_threads"] or 1 for info in processes if info["uids"] and info["uids"].real == os.getuid())


def _limit_resources(max_tasks_of_user: int | None) -> None:
    """Limits files, core dumps and tasks. Where the machine has a lower limit already, that one stays."""
    limits = {resource.RLIMIT_FSIZE: MAX_FILE_BYTES, resource.RLIMIT_NOFILE: MAX_OPEN_FILES, resource.RLIMIT_CORE: 0}
    limits |= {resource.RLIMIT_NPROC: max_tasks_of_user} if max_tasks_of_user else {}
    for kind, wanted in limits.items():
        _, highest = resource.getrlimit(kind)
        limit = wanted if highest == resource.RLIM_INFINITY else min(wanted, highest)
        resource.setrlimit(kind, (limit, limit))


def _drop_privileges() -> None:
    """Gives up every capability, even as root, and the means to gain one by running a program."""
    linux.prctl(linux.SET_NO_NEW_PRIVS, 1)
    this_process = 0
    header = struct.pack("Ii", _CAPABILITY_VERSION_3, this_process)
    linux.call("capset", header, bytes(_CAPABILITY_SETS_BYTES))


def find_strongest() -> Report:
    """Confines real processes, to find the `abi` and `has_listener` that work here, or else what the system `lacks`.

    A version number is not enough. Some systems claim a Landlock that they have only in part, and only one listener can
    hold a process: in WSL 2 with mirrored networking, that is taken.
    """
    if platform.machine() not in linux.ARCHITECTURES:
        return {"lacks": f"an x86_64 or aarch64 processor, and this is {platform.machine()}"}
    claimed = landlock.abi()
    if not claimed:
        return {"lacks": "Landlock, which Linux has from version 5.13, and which is absent or turned off here"}
    older = [landlock.SCOPES_ABI - 1, landlock.TRUNCATE_ABI, 1]
    for has_listener in (True, False):
        for abi in [claimed, *(abi for abi in older if abi < claimed)]:
            if _works(abi, has_listener):
                return {"abi": abi, "has_listener": has_listener}
    return {"lacks": "the right to confine a process with Landlock and seccomp, which this system or container denies"}


def _works(abi: int, has_listener: bool) -> bool:
    with tempfile.TemporaryDirectory(prefix="check-") as scratch:
        box, outside = Path(scratch, "box"), Path(scratch, "outside")
        box.mkdir()
        outside.write_bytes(b"kept")
        confinement = Confinement([scratch], abi, has_listener)
        pid = os.fork()
        if pid == 0:
            status = 1
            with contextlib.suppress(BaseException):
                status = 0 if _is_confined_by(confinement, box, outside) else 1
            os._exit(status)
        return os.waitpid(pid, 0)[1] == 0


def _is_confined_by(confinement: Confinement, box: Path, outside: Path) -> bool:
    if listener := confinement.apply(box):
        os.close(listener)  # what the server would be asked is now refused
    confinement.narrow()
    forbidden: list[Callable[[], object]] = [
        outside.read_bytes,
        partial(os.truncate, outside, 0),
        partial(os.kill, os.getppid(), 0),
    ]
    return _succeeds((box / "own").touch) and not any(map(_succeeds, forbidden))


def _succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except OSError:
        return False
    return True


if __name__ == "__main__":
    print(json.dumps(find_strongest()))
