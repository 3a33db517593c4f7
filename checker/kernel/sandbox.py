"""What a confined kernel may do. It starts from nothing and adds what ordinary work needs."""

import multiprocessing.heap
import os
import resource
import struct
import sys
from pathlib import Path

from checker.kernel import MAX_FILE_BYTES, MAX_OPEN_FILES, landlock, linux, seccomp

# What a kernel may read: these below each place where software is installed, and the files that libraries consult.
_SOFTWARE = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "share", "pyvenv.cfg")
_SYSTEM_FILES = (
    "/etc/ld.so.cache", "/etc/localtime", "/etc/fonts", "/etc/mime.types", "/etc/os-release", "/etc/passwd",
    "/etc/group", "/etc/nsswitch.conf", "/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/matplotlibrc",
    "/var/cache/fontconfig", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu",
    "/sys/fs/cgroup", "/dev/urandom", "/dev/random", "/dev/zero",
)  # fmt: skip

_TASKS_WITHOUT_GATE = 1024  # for all notebooks together, and whatever else the user starts meanwhile
_CAPABILITY_VERSION_3 = 0x20080522
_CAPABILITY_SETS_BYTES = 24  # the effective, permitted and inheritable sets, of 64 bits each


def guards(abi: int, has_gate: bool) -> list[str]:
    """What a result records."""
    names = [f"landlock-{abi}", "seccomp", "rlimits", "no-capabilities"]
    if abi < landlock.TRUNCATE_ABI:
        names.append("truncate-by-seccomp")
    if not has_gate:
        names += ["weaker-process-limit", *(["weaker-signals"] if abi < landlock.SCOPES_ABI else [])]
    return names


class Confinement:
    """The sandbox's rules. They are worked out once in the server, and applied in each parent of kernels."""

    def __init__(self, private: list[str], abi: int | None = None, has_gate: bool = True) -> None:
        """The `private` paths stay unreadable even inside a library's folder. The rest is as probe.py finds it."""
        self.abi, self.has_gate = abi or landlock.abi(), has_gate
        self.applied = guards(self.abi, has_gate)
        self.filter = seccomp.program(self.abi, has_gate)
        self._max_tasks_of_user = None if has_gate else _count_tasks_of_user() + _TASKS_WITHOUT_GATE
        package = Path(__file__).resolve().parents[1]
        import_folders = [Path(entry).resolve() for entry in sys.path if entry and Path(entry).is_dir()]
        hidden = {Path(path).resolve() for path in private} | _shipped_course_folders(package, import_folders)
        self.libraries = [folder for folder in import_folders if folder not in hidden]
        self.rules = _read_rules([*_system_paths(), *self.libraries, package], hidden)
        tops = (top for top in Path("/").iterdir() if top.name != "proc" and not top.is_symlink())
        self._all_but_processes = [landlock.Rule(str(top), landlock.READ_WRITE) for top in tops]
        self._all_but_processes += [rule for rule in self.rules if rule.path.startswith("/proc/")]

    def apply(self, box: Path) -> int | None:
        """Confine this process, which must have one thread, to writing in `box`. Returns the gate's listener.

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
        listener = seccomp.install(self.filter, with_listener=self.has_gate)
        return listener if self.has_gate else None

    def narrow(self) -> None:
        """Give a kernel a confinement of its own inside its parent's, so that it reaches no other process.

        A path must be allowed by both, so this one can simply allow all but /proc.
        """
        landlock.restrict([*self._all_but_processes, landlock.Rule("/proc/self", landlock.READ)], self.abi)
        if not self.has_gate:
            seccomp.install(seccomp.in_place_of_gate(self.abi))


def _shipped_course_folders(package: Path, import_folders: list[Path]) -> set[Path]:
    """Wherever the course that comes with the checker may be, since it holds its solutions."""
    folders = {folder / package.name / "course" for folder in import_folders}
    if (package.parent / "pyproject.toml").exists():  # an editable checkout
        folders.add(package.parent)
    return folders


def _system_paths() -> list[Path]:
    prefixes = (sys.prefix, sys.base_prefix, "/", "/usr", "/usr/local")
    software = [Path(prefix, name) for prefix in prefixes for name in _SOFTWARE]
    return software + [Path(name) for name in _SYSTEM_FILES]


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
    """Where the machine has a lower limit already, that one stays."""
    limits = {resource.RLIMIT_FSIZE: MAX_FILE_BYTES, resource.RLIMIT_NOFILE: MAX_OPEN_FILES, resource.RLIMIT_CORE: 0}
    limits |= {resource.RLIMIT_NPROC: max_tasks_of_user} if max_tasks_of_user else {}
    for kind, wanted in limits.items():
        _, highest = resource.getrlimit(kind)
        limit = wanted if highest == resource.RLIM_INFINITY else min(wanted, highest)
        resource.setrlimit(kind, (limit, limit))


def _drop_privileges() -> None:
    """Give up every capability, even as root, and the means to gain one by running a program."""
    linux.prctl(linux.SET_NO_NEW_PRIVS, 1)
    this_process = 0
    header = struct.pack("Ii", _CAPABILITY_VERSION_3, this_process)
    linux.call("capset", header, bytes(_CAPABILITY_SETS_BYTES))
