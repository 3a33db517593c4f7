"""What a confined kernel may do. It starts from nothing and adds what ordinary work needs."""

import multiprocessing.heap
import os
import platform
import resource
import struct
import sys
from pathlib import Path

from checker.guest import landlock, linux, seccomp

MAX_FILE_BYTES = 256 * 2**20
MAX_OPEN_FILES = 1024

_SOFTWARE = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "share", "pyvenv.cfg")
_SETTINGS = (
    "/etc/ld.so.cache", "/etc/localtime", "/etc/fonts", "/etc/mime.types", "/etc/os-release", "/etc/passwd",
    "/etc/group", "/etc/nsswitch.conf", "/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/matplotlibrc",
    "/var/cache/fontconfig", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu",
    "/sys/fs/cgroup", "/dev/urandom", "/dev/random", "/dev/zero",
)  # fmt: skip


def shortcoming() -> str | None:
    """What this Linux lacks for the sandbox."""
    if platform.machine() not in seccomp.MACHINES:
        return f"a seccomp filter for {platform.machine()} (there is one for x86_64 and aarch64)"
    if landlock.abi() < landlock.MIN_ABI:
        return f"Landlock {landlock.MIN_ABI} or later (Linux 6.2), where this kernel offers {landlock.abi() or 'none'}"
    if not seccomp.is_available():
        return "seccomp with user notification, which this kernel or container does not offer"
    return None


class Confinement:
    """Worked out once in the server, applied in each kernel."""

    def __init__(self, private: list[str], abi: int | None = None) -> None:
        self.abi = abi or landlock.abi()
        self.applied = [f"landlock-{self.abi}", "seccomp", "rlimits", "no-capabilities"]
        self.filter = seccomp.program(self.abi < landlock.SCOPES_ABI, self.abi < landlock.SOCKET_PATHS_ABI)
        package = Path(__file__).resolve().parents[1]
        self.libraries = [Path(entry).resolve() for entry in sys.path if entry and Path(entry).is_dir()]
        hidden = {Path(path).resolve() for path in private}
        hidden |= {folder / package.name / "course" for folder in self.libraries}
        if (package.parent / "pyproject.toml").exists():  # an editable checkout
            hidden.add(package.parent)
        self.libraries = [folder for folder in self.libraries if folder not in hidden]
        prefixes = (sys.prefix, sys.base_prefix, "/", "/usr", "/usr/local")
        software = [Path(prefix, name) for prefix in prefixes for name in _SOFTWARE]
        roots = {path.resolve() for path in (*software, *self.libraries, package, *map(Path, _SETTINGS))}
        present = [path for path in hidden if path.exists()]
        self.rules = {rule for root in roots if root.exists() for rule in landlock.readable(root, present)}

    def apply(self, box: Path) -> int:
        """Confine this process, which must have one thread. Returns the seccomp listener."""
        resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE_BYTES, MAX_FILE_BYTES))
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(MAX_OPEN_FILES, os.sysconf("SC_OPEN_MAX")),) * 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.environ["CHECK_CONFINED"] = "1"  # for site/sitecustomize.py in subprocesses
        multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]  # not /dev/shm
        linux.prctl(linux.SET_NO_NEW_PRIVS, 1)
        linux.call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))  # root too has none left
        own = [(str(box), landlock.READ_WRITE), (os.devnull, landlock.READ_WRITE), ("/proc/self", landlock.READ)]
        landlock.restrict([*self.rules, *own], self.abi)
        for folder in self.libraries:  # failing here is our fault; a failed import later would be a zero
            os.scandir(folder).close()
        return seccomp.install(self.filter)
